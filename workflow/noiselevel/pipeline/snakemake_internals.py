"""Everything that the workflow needs of Snakemake beyond its documented interface.

No other file reaches into Snakemake. Any minor version may change these parts, so pyproject.toml
admits only the one against which they were checked.
"""

import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from snakemake.settings.types import DeploymentMethod
from snakemake_interface_common.exceptions import WorkflowError
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo

from noiselevel.errors import SettingsError
from noiselevel.pipeline.settings.reading import default_files, read_layers


class Declaration(NamedTuple):
    """The directives of a rule, as the Snakefile gave them."""

    name: str
    inputs: list[Any]
    outputs: list[str]
    call: object  # its `params.call`
    environment: Callable[[Any], Path]  # a job's `conda` file, once the workflow has been read


class Snakemake:
    """The Snakemake that is reading the workflow, either alone or as a module of another."""

    def __init__(self, workflow: Any) -> None:
        self._workflow, self._module = workflow, workflow.modifier
        self.uses_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
        self.is_cluster_job: bool = workflow.remote_exec

    # While the Snakefile is read.

    def given_settings(self, home: Path, config: dict[str, Any]) -> tuple[list[Path], Any]:
        """The files and the values, which are read afresh as Snakemake's reading changes them."""
        if self._module.skip_configfile:  # another workflow has passed `config`
            return [], config
        given = self._workflow.config_settings
        defaults = [] if given.replace_workflow_config else default_files(home, Path())
        files = [*defaults, *given.configfiles]
        return files, read_layers(files, given.config_args)

    def study_folder(self) -> Path:
        """The folder that holds results/, which for a module is its `prefix`."""
        modifier = self._module.path_modifier
        while modifier:
            if modifier.modifies_prefixes:
                raise SettingsError(
                    "noiselevel cannot be used with `replace_prefix`, since the folders of a study "
                    "must stay together. Give the module a `prefix` in its place."
                )
            modifier = modifier.inner_modifier
        return Path(self._module.path_modifier.modify("results", "output")).parent

    def declarations(self) -> Iterator[Declaration]:
        """The rules so far, under the names that they have in workflow/rules/."""
        for name, proxy in self._module.rule_proxies._rules.items():
            rule = proxy.rule
            # A constraint may hold braces of its own, as in {hash,[0-9a-f]{16}}.
            outputs = [re.sub(r",([^{}]|\{\d+\})*\}", "}", file) for file in rule.output]
            environment = partial(self._environment, rule)
            yield Declaration(name, list(rule.input), outputs, rule.params.get("call"), environment)

    def _environment(self, declared: Any, wildcards: Any) -> Path:
        # Each `use rule` reads a module anew, and gives an environment only to the rules it names.
        for rule in self._workflow.rules:
            if (rule.snakefile, rule.lineno) == (declared.snakefile, declared.lineno):
                file = rule.conda_env(wildcards) if callable(rule.conda_env) else rule.conda_env
                return Path(rule.basedir.get_path_or_uri(secret_free=True), file)
        raise SettingsError(f"The rule {declared.name} of noiselevel is needed, so use it too.")

    def keep_to_allocated_cores(self) -> None:
        """Inside a Slurm job, run only as many steps at once as the request was sized for.

        The Slurm executor would run one on every CPU that it sees: both threads of its core, or the
        whole node where jobs are not bound to cores.
        """
        if self.is_cluster_job and (allocated := os.environ.get("SLURM_CPUS_PER_TASK")):
            self._workflow.register_resource("_cores", min(self._workflow.cores, int(allocated)))

    # While Snakemake finds the jobs.

    @property
    def local_cores(self) -> int | None:
        """The cores that run the jobs, or None on a cluster."""
        return self._workflow.resource_settings.cores if self._workflow.local_exec else None

    def is_target(self, file: Path) -> bool:
        return str(file) in self._workflow.dag.targetfiles

    def force(self, file: Path) -> None:
        """Have the file made, as --forcerun does. A rule has no way to call its output stale."""
        self._workflow.dag.forcefiles.add(str(file))

    def surround_run(self, begin: Callable[[], None], finish: Callable[[], None]) -> None:
        """Call `begin` before the first job, and `finish` if every job succeeds.

        Snakemake skips a module's `onstart` and `onsuccess`, so these join the main workflow's.
        """
        onstart, onsuccess = self._workflow._onstart, self._workflow._onsuccess

        def start(log: object) -> None:
            begin()
            onstart(log)

        def succeed(log: object) -> None:
            finish()
            onsuccess(log)

        self._workflow._onstart, self._workflow._onsuccess = start, succeed

    # During the run.

    @property
    def only_touches(self) -> bool:
        return self._workflow.touch

    def lift_local_rate_limit(self) -> None:
        """In a local run, turn off a limit on the rate of jobs that is 100 a second or more.

        Such a limit is never reached, but keeps a timer going for each finished job.
        """
        limit = self._workflow.scheduling_settings.max_jobs_per_timespan
        if self._workflow.local_exec and limit and limit.max_jobs >= 100 * limit.timespan:
            self._workflow.scheduler.job_rate_limiter = None

    def show_progress_only(self) -> None:
        """Quieten the terminal, unless the user has asked for more. The log keeps every line."""
        wanted = self._workflow.output_settings
        if not (wanted.verbose or wanted.printshellcmds):
            for handler in logging.getLogger("snakemake.logging").handlers:
                if handler.name == "DefaultStreamHandler":
                    handler.addFilter(_ProgressOnly())

    def cancel_remaining_jobs(self) -> None:
        """Cancel every job that is still on the cluster, after an error or a Ctrl-C.

        An executor takes the jobs off its list while it asks the scheduler after them, so a Ctrl-C
        in that moment cancels none.
        """
        scheduler = self._workflow.scheduler
        for job in list(scheduler.running):
            executor = scheduler.get_executor(job)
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


class _ProgressOnly(logging.Filter):
    """Of Snakemake's lines about jobs that go well, keep the count at each tenth of the way."""

    def __init__(self) -> None:
        self._tenths = 0

    def filter(self, record: logging.LogRecord) -> bool:
        event = getattr(record, "event", None)
        if event == "progress":
            reached = 10 * record.__dict__["done"] // record.__dict__["total"]
            further, self._tenths = reached > self._tenths, max(reached, self._tenths)
            return further
        if record.levelno > logging.INFO:
            return not str(record.msg).startswith(_ROUTINE)
        return event not in _ABOUT_JOBS and not str(record.msg).startswith(_ROUTINE)


_ABOUT_JOBS = ("job_info", "job_started", "job_finished", "group_info", "run_info")
_ROUTINE = (
    "Select jobs",
    "Touching output",
    "Activating conda",
    "Provided cores",
    "Rules claiming",
)
