"""The memory, disk and time that a rule asks a scheduler for.

The rules give each step's measured need (see docs/benchmarks.md), and these functions add a margin.
The margins are judgements. A test on Slurm checks that each job's peak memory stays within them.
"""

import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from noiselevel.data.reading.formats import table_bytes

Measured = float | Callable[[Any], float]  # a function takes the job's wildcards
Resource = Callable[[Any, int], int]

# Beside the step, a Slurm job holds two Snakemakes of 180 MB resident each, with srun and shells.
SNAKEMAKE_MB = 2 * 180 + 15


def table_megabytes(file: str) -> float:
    """The memory in MB to measure a table: 8 times its size as CSV, or 0 if the file is absent."""
    return 8 * table_bytes(Path(file)) / 1e6 if os.path.isfile(file) else 0


def megabytes(measured: Measured) -> Resource:
    """A rule's memory request: 1.5 times what the step and Snakemake take, and more on each retry.

    A group on one core asks for the most that any of its steps does, so Snakemake counts once.
    """
    return _growing(measured, 1.5, overhead=SNAKEMAKE_MB)


def disk_megabytes(measured: Measured) -> Resource:
    """A rule's disk request: 1.5 times what was measured, and more on each retry."""
    return _growing(measured, 1.5)


def minutes(measured_seconds: Measured) -> Resource:
    """A rule's time limit: 4 times what was measured, for slow nodes, and more on each retry."""
    return _growing(measured_seconds, 4 / 60)


def keep_to_allocated_cores(workflow: Any) -> None:
    """Inside a Slurm job, run only as many steps at once as the request was sized for.

    The Slurm executor would run one on every CPU that it sees: both threads of its core, or the
    whole node where jobs are not bound to cores.
    """
    allocated = os.environ.get("SLURM_CPUS_PER_TASK")
    if workflow.remote_exec and allocated:
        workflow.register_resource("_cores", min(workflow.cores, int(allocated)))


def lift_local_rate_limit(workflow: Any) -> None:
    """Turn off Snakemake's limit on the rate of jobs in a local run, if it is 100 a second or more.

    Such a limit is never reached, but keeps a timer going for each finished job.
    """
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if workflow.local_exec and limit and limit.max_jobs >= 100 * limit.timespan:
        workflow.scheduler.job_rate_limiter = None


def _growing(measured: Measured, factor: float, overhead: float = 0) -> Resource:
    def resource(wildcards: Any, attempt: int) -> int:
        own = measured(wildcards) if callable(measured) else measured
        return attempt * math.ceil(factor * (own + overhead))

    return resource
