"""The memory, disk and time that a rule asks a scheduler for.

A rule gives its step's measured need (see docs/benchmarks.md), and a margin is added here. The
margins are judgements. A test on Slurm checks that each job's peak memory stays within them.
"""

import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from noiselevel.data.reading.formats import table_bytes

# Beside the step, a Slurm job holds two Snakemakes of 180 MB resident each, with srun and shells.
# A group on one core asks for the most that any of its steps does, so this counts once.
_SNAKEMAKE_MB = 2 * 180 + 15


class Need(NamedTuple):
    memory: float = 0  # MB
    disk: float = 0  # MB
    seconds: float = 0


def with_margins(need: Need | Callable[[Any], Need]) -> dict[str, Callable[[Any, int], int]]:
    """A rule's resources, from its need or a function that finds that from a job's wildcards.

    Time has the widest margin, for slow nodes. Each attempt asks for more.
    """

    def growing(amount: Callable[[Need], float]) -> Callable[[Any, int], int]:
        def resource(wildcards: Any, attempt: int) -> int:
            return attempt * math.ceil(amount(need(wildcards) if callable(need) else need))

        return resource

    return {
        "mem_mb": growing(lambda own: 1.5 * (own.memory + _SNAKEMAKE_MB)),
        "disk_mb": growing(lambda own: 1.5 * own.disk),
        "runtime": growing(lambda own: 4 * own.seconds / 60),
    }


def table_megabytes(file: str) -> float:
    """The memory in MB to measure a table: 8 times its size as CSV, or 0 if the file is absent."""
    return 8 * table_bytes(Path(file)) / 1e6 if os.path.isfile(file) else 0
