"""The slow checks, which need conda or Slurm. .ci/run provides both."""

import json
import uuid

import pandas as pd
import pytest
import yaml

import slurm
from background import eventually, in_background
from running import (
    HEALTH,
    OWN_FILE,
    ROOT,
    TABLES,
    assert_same_bytes,
    call,
    command,
    run,
    stable_files,
)

STUDY = {
    "datasets": [HEALTH],
    "scalings": [{"name": "rapid", "power": 0.25}],
    "estimators": ["cross_entropy", "squared_error", {"name": "mine", "file": str(OWN_FILE)}],
}
POPULATIONS = {
    "populations": [HEALTH],
    "sample_sizes": [1e9],
    "estimators": ["cross_entropy", {"name": "mine", "file": str(OWN_FILE), "real_rows": False}],
    "replicates": 20,
}
STUDIES = {"post": STUDY, "populations": POPULATIONS}
ONE_CELL = {"sample_sizes": ["1e3"], "scalings": [{"name": "constant"}]}
PROFILES = {
    # The test cluster keeps no accounts, and there is no need to wait for it.
    "slurm": [
        *("--slurm-status-command", "squeue"),
        *("--slurm-init-seconds-before-status-checks", "2"),
        "--slurm-no-account",
        *("--default-resources", "slurm_partition=debug"),
    ],
    "generic": [
        "--cluster-generic-submit-cmd",
        "sbatch --parsable --output=/dev/null --mem={resources.mem_mb} --time={resources.runtime}",
    ],
}


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """The folder of each kind of study, run without conda or a cluster."""
    folders = {kind: tmp_path_factory.mktemp(kind) for kind in STUDIES}
    for kind, folder in folders.items():
        run(folder, **STUDIES[kind])
    return folders


@pytest.mark.conda
def test_conda_installs_the_pins_and_gives_the_same_tables(local, tmp_path):
    for kind, settings in STUDIES.items():
        folder = tmp_path / f"the {kind} study"
        run(folder, "--sdm", "conda", "--conda-prefix", tmp_path.parent / "envs", **settings)
        for name in stable_files(local[kind]):
            read = {"csv": pd.read_csv, "parquet": pd.read_parquet}.get(name.rpartition(".")[2])
            if read:
                found, expected = read(folder / name), read(local[kind] / name)
                pd.testing.assert_frame_equal(found, expected, rtol=1e-6, atol=1e-12, obj=name)

    installed = [
        {
            "conda-forge::{name}=={version}={build}".format(**json.loads(file.read_text()))
            for file in env.glob("*.json")
        }
        for env in tmp_path.parent.glob("envs/*/conda-meta")
    ]
    pinned = [set(file.read_text().split()) for file in ROOT.glob("envs/*.pin.txt")]
    assert set(map(frozenset, installed)) >= set(map(frozenset, pinned))


@pytest.mark.conda
def test_a_model_runs_in_its_own_conda_environment(tmp_path):
    """LightGBM is installed nowhere else, and takes every core unless it is told not to."""
    usual = yaml.safe_load((ROOT / "envs/numpy.yaml").read_text())
    usual["dependencies"] += ["lightgbm", "scikit-learn"]
    (tmp_path / "boosting.yaml").write_text(yaml.safe_dump(usual))
    model = {"name": "trees", "model": "lightgbm.LGBMClassifier", "conda": "boosting.yaml"}
    model["parameters"] = {"n_estimators": 30, "num_leaves": 4, "learning_rate": "1e-1"}
    study = {
        "populations": [{"name": "plain", "predictors": 2, "prevalence": 0.1, "auc": 0.8}],
        "estimators": [model],
        "sample_sizes": [2000],
        "replicates": 5,
    }
    assert "No module named 'lightgbm'" in run(tmp_path, succeeds=False, **study)
    run(tmp_path, TABLES[2], "--sdm", "conda", "--conda-prefix", tmp_path.parent / "envs", **study)
    (row,) = pd.read_csv(tmp_path / TABLES[2]).itertuples()
    assert row.share_ok == 1 and 0.77 < row.auc < 0.8


@pytest.fixture
def folder(tmp_path):
    """Jobs are known by their folder, and Slurm remembers those of earlier test runs."""
    return tmp_path / uuid.uuid4().hex


def on_slurm(profile, folder, *options, **settings):
    cluster = ["--profile", ROOT / "profiles" / profile, *PROFILES[profile]]
    cluster += ["--seconds-between-status-checks", 2]
    return in_background(command(folder, *cluster, *options, **settings))


@pytest.mark.slurm
@pytest.mark.parametrize(
    "profile, kind", [("slurm", "post"), ("generic", "post"), ("slurm", "populations")]
)
def test_a_cluster_gives_the_same_bytes_within_the_memory_it_asks_for(local, folder, profile, kind):
    memory, local = slurm.PeakMemory(), local[kind]
    with on_slurm(profile, folder, "--retries", 0, **STUDIES[kind]) as study:
        study.until(lambda: memory.sample() or study.poll() is not None)
        study.finish()
    assert stable_files(folder).keys() == stable_files(local).keys()
    assert_same_bytes(stable_files(folder), stable_files(local))

    jobs = slurm.jobs(folder)
    assert 4 <= len(jobs) <= 12
    used = [(round(memory.mebibytes[job.id]), job.mebibytes) for job in jobs]
    print("Peak and requested MiB:", used)
    # The lower bound shows that each job was seen: Snakemake alone takes more.
    assert all(100 < peak <= request for peak, request in used), used
    assert memory.most_steps == 1  # as the requests assume


@pytest.mark.slurm
@pytest.mark.parametrize("profile", PROFILES)
def test_a_killed_job_is_retried_with_more_memory(folder, profile):
    target = "results/tables/best_s.csv"
    with on_slurm(profile, folder, target, **ONE_CELL) as study:
        victim, *_ = study.until(lambda: slurm.jobs(folder, "RUNNING"))
        call(["scancel", victim.id])
        study.finish()
    assert (folder / target).exists()
    assert [job.id for job in slurm.jobs(folder, "CANCELLED")] == [victim.id]
    assert 2 * victim.mebibytes in [job.mebibytes for job in slurm.jobs(folder, "COMPLETED")]


@pytest.mark.slurm
@pytest.mark.parametrize("profile", PROFILES)
def test_ctrl_c_empties_the_queue(folder, profile):
    """Four jobs of minutes each, so that on a small machine some are still waiting."""
    target = ["results/tables/replicates.parquet", "--group-components", "replicates=1"]
    work = {"replicates": 400_000, "batch_size": 100_000}
    watch = slurm.PeakMemory()
    with on_slurm(profile, folder, *target, **ONE_CELL, **work) as study:
        study.until(lambda: watch.sample() or watch.most_steps)
        study.press_ctrl_c()
        study.finish(succeeds=False)
    assert eventually(lambda: not slurm.jobs(folder, "PENDING,RUNNING,COMPLETING"))
    assert len(slurm.jobs(folder, "CANCELLED")) >= 4
