"""Read the real Snakefile in this process, to see its jobs or to run them here, which is quick."""

import tempfile
from contextlib import chdir, contextmanager
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import yaml
from snakemake.api import SnakemakeApi
from snakemake.settings.types import ConfigSettings, ResourceSettings

from noiselevel.pipeline.steps import Files
from running import ROOT


@contextmanager
def workflow_in(folder, settings, home=ROOT):
    """The Snakefile's names, such as STUDY and JOBS, with `folder` as the working directory."""
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file, chdir(folder):
        yaml.safe_dump(settings, file)
        file.flush()
        given = ConfigSettings(configfiles=[Path(file.name)])
        with SnakemakeApi() as api:
            read = api.workflow(ResourceSettings(cores=1), given, snakefile=home / "Snakefile")
            names = SimpleNamespace(**read._workflow.globals)
        assert names.RESULTS.originals  # asking for them finds every job
        yield names


def jobs_of(folder, settings, home=ROOT):
    """Every job that the settings ask for, by its hash."""
    with workflow_in(folder, settings, home) as workflow:
        return workflow.JOBS.by_hash


def check(folder, settings):
    """Make the checks that come before a run's first job."""
    with workflow_in(folder, settings) as workflow:
        workflow.STUDY.check(workflow.TOOLCHAIN)


class _AnyName(Files):
    """Outputs in one folder, under whatever names the step asks for."""

    def named(self, name):
        return self[0].with_name(name)


def run_jobs(workflow, skipped):
    """Run every job but those of the `skipped` steps."""
    for job in workflow.JOBS.by_hash.values():
        if job.step not in skipped:
            output = Path(job.file(Path(job.place).name))  # which `tabulate` takes unasked
            output.parent.mkdir(parents=True)
            step = import_module(f"noiselevel.pipeline.steps.{job.step}")
            step.run(Files(map(Path, job.inputs)), _AnyName([output]), **job.arguments)
