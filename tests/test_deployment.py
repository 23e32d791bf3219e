"""The slow checks, which need conda or Slurm. .ci/run provides both."""

import json

import pandas as pd
import pytest

from running import HEALTH, ROOT, assert_same_bytes, call, run, stable_files

STUDY = {"datasets": [HEALTH]}


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    run(folder, **STUDY)
    return folder


@pytest.mark.conda
def test_conda_installs_the_pins_and_gives_the_same_tables(local, tmp_path):
    run(tmp_path / "a study", "--sdm", "conda", "--conda-prefix", tmp_path / "envs", **STUDY)
    installed = [
        {
            "conda-forge::{name}=={version}={build}".format(**json.loads(file.read_text()))
            for file in env.glob("*.json")
        }
        for env in tmp_path.glob("envs/*/conda-meta")
    ]
    pinned = [set(file.read_text().split()) for file in ROOT.glob("envs/*.pin.txt")]
    assert set(map(frozenset, installed)) == set(map(frozenset, pinned))

    for name in stable_files(local):
        read = {"csv": pd.read_csv, "parquet": pd.read_parquet}.get(name.rpartition(".")[2])
        if read:
            found, expected = read(tmp_path / "a study" / name), read(local / name)
            pd.testing.assert_frame_equal(found, expected, rtol=1e-6, atol=1e-12, obj=name)


@pytest.mark.slurm
@pytest.mark.parametrize(
    "profile, options",
    [
        (
            "slurm",
            # The test cluster keeps no accounts, and there is no need to wait for it.
            [
                *("--slurm-status-command", "squeue"),
                *("--slurm-init-seconds-before-status-checks", "2"),
                "--slurm-no-account",
                *("--default-resources", "slurm_partition=debug"),
            ],
        ),
        (
            "generic",
            [
                "--cluster-generic-submit-cmd",
                "sbatch --parsable --output=/dev/null "
                "--mem={resources.mem_mb} --time={resources.runtime}",
            ],
        ),
    ],
)
def test_a_cluster_gives_the_same_bytes(local, tmp_path, profile, options):
    def submitted():
        return len(call(["squeue", "--noheader", "--states=all"]).splitlines())

    before = submitted()
    run(tmp_path, "--profile", ROOT / "profiles" / profile, *options, "--retries", 0, **STUDY)
    assert 4 <= submitted() - before <= 12
    assert stable_files(tmp_path).keys() == stable_files(local).keys()
    assert_same_bytes(stable_files(tmp_path), stable_files(local))
