"""The commands keep to one BLAS thread, since each reserves memory. A step has its rule's."""

import os
import sys

import pytest

import mock_scheduler
from running import ROOT, call

THREADS = "{pool['num_threads'] for pool in threadpoolctl.threadpool_info()}"
VARIABLES = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"]
SNAKEFILE = f"""
import numpy, threadpoolctl
with open("job" if workflow.remote_exec else "main", "w") as file:
    print({THREADS}, file=file)

rule step:
    output: "step"
    threads: 2
    shell: "printenv {" ".join(VARIABLES)} > step"
"""
# The command, which says how many threads it has when it ends or becomes Snakemake.
COMMAND = f"""
import atexit, sys, threadpoolctl
from noiselevel.cli import main
def report():
    print("threads:", {THREADS}, flush=True)
atexit.register(report)
sys.addaudithook(lambda event, _: event == "os.exec" and report())
main()
"""

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2,
    reason="needs OpenBLAS, and CPUs for two threads",
)


@pytest.fixture
def noiselevel(tmp_path, monkeypatch):
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    (tmp_path / "config.yaml").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "workflow"))
    for name in VARIABLES:
        monkeypatch.setenv(name, "2")
    return [sys.executable, "-c", COMMAND]


@pytest.mark.slow
def test_run_has_one_thread_and_a_step_has_its_rules(noiselevel, tmp_path):
    assert "threads: {1}" in call([*noiselevel, "run", "--snakefile", "Snakefile", "--cores", "2"])
    assert (tmp_path / "main").read_text() == "{1}\n"
    assert (tmp_path / "step").read_text().split() == ["2"] * len(VARIABLES)


@pytest.mark.slow
@pytest.mark.usefixtures("noiselevel")
def test_snakemake_has_one_thread_in_a_submitted_job(tmp_path, monkeypatch):
    mock_scheduler.install(tmp_path / "mocks", "PBS")
    monkeypatch.setenv("PATH", f"{tmp_path / 'mocks'}:{os.defpath}")
    options = ["--profile", ROOT / "profiles/generic", "--cluster-generic-submit-cmd", "qsub"]
    options += ["--seconds-between-status-checks", "1", "--cores", "2"]
    call([sys.executable, "-m", "snakemake", *options])
    assert (tmp_path / "main").read_text() == "{2}\n"
    assert (tmp_path / "job").read_text() == "{1}\n"
    assert (tmp_path / "step").read_text().split() == ["2"] * len(VARIABLES)


@pytest.mark.slow
def test_measure_has_one_thread(noiselevel):
    arguments = [
        ROOT / "tests/reference/small_table.csv",
        "--outcome",
        "rare",
        "--predictors",
        "x1",
    ]
    assert "threads: {1}" in call([*noiselevel, "measure", *arguments])


def test_size_has_one_thread(noiselevel):
    arguments = ["--prevalence", "0.1", "--odds-ratio", "2", "--power", "0.8"]
    assert "threads: {1}" in call([*noiselevel, "size", *arguments])
