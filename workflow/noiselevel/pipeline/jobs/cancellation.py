"""Leave no job in a scheduler's queue when a run ends early."""

from contextlib import suppress
from typing import Any

from snakemake_interface_common.exceptions import WorkflowError
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo


def cancel_remaining_jobs(workflow: Any) -> None:
    """Cancel every job that is still on the cluster, after an error or a Ctrl-C (`onerror`).

    An executor takes the jobs off its list while it asks the scheduler after them, so a Ctrl-C
    in that moment cancels none.
    """
    for job in list(workflow.scheduler.running):
        executor = workflow.scheduler.get_executor(job)
        if submission := _submission(executor, job):
            with suppress(WorkflowError):  # a scheduler may object that it is already cancelled
                executor.cancel_jobs([submission])


def _submission(executor: Any, job: Any) -> SubmittedJobInfo | None:
    """The executor's record of a job that it submitted to the cluster, or None for a local job."""
    # The Slurm executor has put the jobs back on its list by now.
    for submission in getattr(executor, "active_jobs", []):
        if submission.job is job:
            return submission
    # The generic one has lost them, but it files each job's id under its outputs.
    ids = getattr(executor, "external_jobid", {})
    return next((SubmittedJobInfo(job, ids[file]) for file in job.output if file in ids), None)
