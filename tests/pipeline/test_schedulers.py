"""The generic profile with the documented commands: on a real SGE, and on mocks of PBS and LSF.

The workflow is one job that waits to be released, so that nothing depends on timing.
"""

import os
import re
import sys
from pathlib import Path

import psutil
import pytest

import mock_scheduler
from background import eventually, in_background
from running import ROOT, call, run

PROFILE = ROOT / "profiles/generic"
SNAKEFILE = f"""
import sys
sys.path.insert(0, "{ROOT / "workflow"}")
from noiselevel.pipeline.snakemake_internals import Snakemake

rule hold:
    output: "done"
    resources: mem_mb=400, runtime=15, attempt=lambda wildcards, attempt: attempt
    shell:
        "echo {{resources.attempt}} > done; echo $$ > pid; mv pid started; "
        "for _ in $(seq 3000); do [ -e release ] && break; sleep 0.1; done; "
        "[ ! -e fail{{resources.attempt}} ]"

onerror:
    Snakemake(workflow).cancel_remaining_jobs()
"""
LSF = pytest.param("LSF", marks=pytest.mark.slow)  # the same steps as PBS, with other replies
SCHEDULERS = ["PBS", LSF, pytest.param("SGE", marks=pytest.mark.sge)]
UNINFORMED = "(Collecting of scheduler job information is turned off)"


def documented(scheduler):
    manual = (ROOT / "docs/cluster.md").read_text()
    return re.search(rf"^\| {scheduler} \| `(.+)` \|$", manual, re.M)[1].replace("QUEUE", "debug")


@pytest.fixture
def mocks(tmp_path):
    return tmp_path / "mocks"


@pytest.fixture
def study(tmp_path):
    folder = tmp_path / "study"
    folder.mkdir()
    (folder / "Snakefile").write_text(SNAKEFILE)
    yield folder
    (folder / "release").touch()


@pytest.fixture
def scheduler(request, mocks, monkeypatch):
    if request.param == "SGE":
        commands = Path(os.environ["SGE_DIR"], "bin")
    else:
        mock_scheduler.install(commands := mocks, request.param)
    monkeypatch.setenv("PATH", f"{commands}:{os.defpath}")
    return request.param


def snakemake(study, submit, *options):
    """From the checkout, with the profile's relative path, as the docs have it."""
    arguments = [sys.executable, "-m", "snakemake", "-s", study / "Snakefile", "-d", study]
    arguments += ["--profile", "profiles/generic", "--seconds-between-status-checks", 1]
    return in_background([*arguments, "--cluster-generic-submit-cmd", submit, *options], cwd=ROOT)


def running_job(run, study):
    run.until((study / "started").exists)
    return psutil.Process(int((study / "started").read_text()))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.slow
@pytest.mark.parametrize("scheduler", SCHEDULERS, indirect=True)
def test_a_killed_job_and_then_a_failed_one_are_retried(scheduler, study):
    """Each leaves an output behind, which must not pass for success."""
    (study / "fail2").touch()
    with snakemake(study, documented(scheduler)) as run:
        job = running_job(run, study)
        name = run.until(lambda: re.search(r"external jobid '\D*([\w.]+)", run.output))[1]
        call(["bkill" if scheduler == "LSF" else "qdel", name])
        assert eventually(lambda: has_ended(job))
        (study / "release").touch()
        run.finish()
    assert (study / "done").read_text() == "3\n"


@pytest.mark.slow
@pytest.mark.parametrize("scheduler", SCHEDULERS, indirect=True)
def test_ctrl_c_cancels_the_job(scheduler, study):
    with snakemake(study, documented(scheduler)) as run:
        job = running_job(run, study)
        run.press_ctrl_c()
        run.finish(succeeds=False)
    assert eventually(lambda: has_ended(job))


@pytest.mark.slow
@pytest.mark.parametrize("scheduler", ["PBS"], indirect=True)
def test_ctrl_c_during_a_query_cancels_the_job(scheduler, study, mocks):
    with snakemake(study, documented(scheduler)) as run:
        job = running_job(run, study)
        (mocks / "slow").touch()
        run.until((mocks / "asked").exists)
        run.press_ctrl_c()
        run.finish(succeeds=False)
    assert eventually(lambda: has_ended(job))


@pytest.mark.slow
@pytest.mark.parametrize("scheduler", ["PBS", LSF], indirect=True)
def test_a_scheduler_that_is_down_has_not_lost_the_job(scheduler, study, mocks):
    with snakemake(study, documented(scheduler)) as run:
        running_job(run, study)
        (mocks / "down").touch()
        run.until(lambda: "cannot connect" in run.output)
        (study / "release").touch()
        run.finish()
    assert (study / "done").read_text() == "1\n"


@pytest.mark.sge
@pytest.mark.parametrize("scheduler", ["SGE"], indirect=True)
def test_a_job_in_sges_error_state_is_deleted(scheduler, study):
    with snakemake(study, "qsub -o /no/such/folder/log", "--retries", 0) as run:
        run.finish(succeeds=False)
        assert "can't open output file" in run.output
    assert call(["qstat"]) == ""


@pytest.mark.parametrize(
    "state, information, status",
    [
        ("Eqw", "Job is in error state", "failed"),
        ("Eqw", UNINFORMED, "failed"),
        ("Ehqw", UNINFORMED, "failed"),
        ("qw", UNINFORMED, "running"),  # the fault was a node's, and the job has another try
        ("r", UNINFORMED, "running"),
    ],
)
def test_an_sge_job_with_an_error_is_deleted_only_if_stuck(state, information, status, tmp_path):
    """The mock replies as Grid Engine 8.1.9 does. Job 112 is another job, which is stuck."""
    details = f"error reason          1:      it failed\nscheduling info:            {information}"
    listing = f"    112 0.5 a.sh me Eqw 01/31/2026\n     12 0.5 E.sh me {state} 01/31/2026"
    qstat = f'if [ "$1" = -j ]; then echo "{details}"; else echo "{listing}"; fi'
    for name, script in {"qstat": qstat, "qdel": "echo deleted $1"}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    asked = [PROFILE / "status.sh", 'Your job 12 ("E.sh") has been submitted']
    said = call(asked, cwd=tmp_path, env={"PATH": f"{tmp_path}:{os.defpath}"})
    assert said.splitlines()[-1] == status
    assert ("it failed\ndeleted 12\n" in said) == (status == "failed")


@pytest.mark.sge
@pytest.mark.parametrize("scheduler", ["SGE"], indirect=True)
def test_the_study_runs_within_sges_limits(scheduler, tmp_path):
    """Even if the submit command names no shell."""
    submit = documented(scheduler).replace("-S /bin/sh", "")
    options = ["--profile", PROFILE, "--cluster-generic-submit-cmd", submit, "--retries", 0]
    options += ["--seconds-between-status-checks", 1]
    one_cell = {"sample_sizes": ["1e3"], "scalings": [{"name": "constant"}]}
    run(tmp_path, "results/figures/constant.png", *options, **one_cell)
    assert (tmp_path / "results/figures/constant.png").exists()


@pytest.mark.slow
def test_another_scheduler_needs_its_own_status_command(study):
    (study / "release").touch()
    with snakemake(study, "echo ticket-7; sh") as run:
        run.finish(succeeds=False)
        assert "Cannot tell which scheduler has the job 'ticket-7'" in run.output
    own = ["--cluster-generic-status-cmd", "echo success #"]
    with snakemake(study, "echo ticket-7; sh", *own, "--forceall") as run:
        run.finish()


@pytest.mark.parametrize(
    "reply, installed, cancelled",
    [
        ("Job <12> is submitted to default queue <q1>.", "", "bkill 12"),
        ('Your job 12 ("snakejob.3.sh") has been submitted', "squeue", "qdel 12"),
        ("12.pbs01.example.org", "squeue", "qdel 12.pbs01.example.org"),
        ("Submitted batch job 12", "qconf", "scancel 12"),
        ("Submitted batch job 12 on cluster c2", "", "scancel 12 c2"),
        ("12;c2", "", "scancel 12 c2"),
        ("12", "squeue", "scancel 12"),
        ("12", "qconf", "qdel 12"),
        ("12", "qconf squeue", None),  # a guess might cancel some other job
        ("", "squeue", None),
    ],
)
def test_a_reply_leads_to_the_right_job(reply, installed, cancelled, tmp_path):
    for name in ["bkill", "qdel", "scancel", *installed.split()]:
        (tmp_path / name).write_text(f"#!/bin/sh\necho {name} $1 $SLURM_CLUSTERS\n")
        (tmp_path / name).chmod(0o755)
    said = call([PROFILE / "cancel.sh", reply], env={"PATH": str(tmp_path)})
    assert said.startswith(f"{cancelled}\n" if cancelled else "Cannot tell")
