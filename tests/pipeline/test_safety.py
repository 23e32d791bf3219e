"""Through the real commands: no stale result, no lost file and no misread setting."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress

import pandas as pd
import psutil
import pytest

from running import ROOT, TABLES, call, command, run

POPULATION, OPTIMA = TABLES[:2]
CELL = {"sample_sizes": [1000], "scalings": [{"name": "a"}], "calibrations": ["lognormal"]}
TINY = "sample_sizes: [1000]\nscalings: [{name: a}]\ncalibrations: [exact]\n"
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--cores", "1", "-s", ROOT / "Snakefile"]
NOISELEVEL = [sys.executable, "-c", "from noiselevel.cli import main; main()", "run"]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT / "workflow")}
each_command = pytest.mark.parametrize(
    "start", [SNAKEMAKE, NOISELEVEL], ids=["snakemake", "noiselevel"]
)


def in_folder(start, folder, *options, succeeds=True):
    return call([*start, *options, "-d", folder], succeeds, env=ENVIRONMENT)


def write_table(file, names=("x",), rows=60):
    file.parent.mkdir(parents=True, exist_ok=True)
    columns = {name: [i * (j + 3) % 11 for i in range(rows)] for j, name in enumerate(names)}
    pd.DataFrame(columns | {"y": [int(i % 7 == 0) for i in range(rows)]}).to_csv(file, index=False)


def frozen_job(process, step):
    """Stop Snakemake's job for this step once it has begun, and return its process."""
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline and process.poll() is None:
        for child in process.children(recursive=True):
            try:
                words = child.cmdline()
            except psutil.Error:
                continue
            if "noiselevel.pipeline.steps" in words and f'"step": "{step}"' in " ".join(words):
                child.suspend()
                return child
        time.sleep(0.005)
    raise AssertionError(f"no {step} job was seen")


@pytest.mark.slow
@pytest.mark.parametrize("step", ["optimize", pytest.param("tabulate", marks=pytest.mark.slow)])
def test_a_job_that_outlives_snakemake_replaces_nothing(tmp_path, step):
    old = command(tmp_path, "--cores", 1, OPTIMA, theta=1, **CELL)
    process = psutil.Popen(old, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        orphan = frozen_job(process, step)
    finally:
        process.kill()
        process.wait()
    try:
        run(tmp_path, "--unlock", theta=2, **CELL)
        run(tmp_path, POPULATION, OPTIMA, theta=2, **CELL)
    finally:
        orphan.resume()
    with suppress(psutil.NoSuchProcess):  # it may be reaped between two looks
        while orphan.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.05)

    assert "Nothing to be done" in run(tmp_path, POPULATION, OPTIMA, theta=2, **CELL)
    for table in (POPULATION, OPTIMA):
        assert set(pd.read_csv(tmp_path / table)["theta"]) == {2}


@pytest.mark.slow
def test_earlier_settings_come_back_and_the_cache_does_not_grow(tmp_path):
    for theta in (1, 2, 1):
        run(tmp_path, POPULATION, theta=theta, **CELL)
        assert set(pd.read_csv(tmp_path / POPULATION)["theta"]) == {theta}
    assert len(list(tmp_path.glob("results/work/tabulate/*/*"))) == 1


@pytest.mark.slow
def test_a_report_is_refused_once_its_data_has_changed(tmp_path):
    file = tmp_path / "data{1}.csv"  # braces are a wildcard to Snakemake
    dataset = "{name: d, file: 'data{1}.csv', outcome: y, predictors: [no, 1_2, 1.50]}"
    write_table(file, ["no", "1_2", "1.50"])
    (tmp_path / "config.yaml").write_text(
        f"{TINY}analyses: estimators\nreplicates: 2\nseed: 010\ndatasets: [{dataset}]"
    )
    in_folder(SNAKEMAKE, tmp_path)
    terms = pd.read_csv(tmp_path / "results/datasets/d/coefficients.csv")["term"]
    assert list(terms[1:4]) == ["no", "1_2", "1.50"]
    assert json.loads((tmp_path / "results/provenance.json").read_text())["settings"]["seed"] == 10
    assert not (tmp_path / OPTIMA).exists()
    in_folder(SNAKEMAKE, tmp_path, "--report", tmp_path / "before.html")

    before = file.stat()
    write_table(file, ["no", "1_2", "1.50"], rows=61)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    output = in_folder(SNAKEMAKE, tmp_path, "--report", tmp_path / "after.html", succeeds=False)
    assert "the results come from other data" in output
    assert not (tmp_path / "after.html").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    "place, linked",
    [
        ("results/datasets/d/calibration.csv", False),
        ("results/tables/population.csv", True),
        ("results/work/mine.csv", False),
    ],
)
def test_an_input_is_never_overwritten(tmp_path, place, linked):
    write_table(tmp_path / place)
    contents = (tmp_path / place).read_bytes()
    (tmp_path / "link.csv").symlink_to(place)
    dataset = {"name": "d", "file": "link.csv" if linked else place, "outcome": "y"}
    output = run(tmp_path, succeeds=False, datasets=[dataset], **CELL)
    assert "lies where the run writes its own files" in output
    assert (tmp_path / place).read_bytes() == contents


@pytest.mark.slow
@each_command
def test_every_file_of_settings_applies(tmp_path, start):
    files = {"config": f"{TINY}theta: 5\nlambda: 3", "a": "theta: 2", "b": "sample_sizes: 500"}
    for name, text in files.items():
        (tmp_path / f"{name}.yaml").write_text(text)
    again = ["--configfile"] if start is NOISELEVEL else []  # Snakemake's own option takes a list
    given = ["--configfile", tmp_path / "a.yaml", *again, tmp_path / "b.yaml"]
    in_folder(start, tmp_path, POPULATION, *given)
    table = pd.read_csv(tmp_path / POPULATION)
    assert table[["scaling", "n", "theta", "lambda"]].to_numpy().tolist() == [["a", 500, 2, 3]]


@pytest.mark.slow
@pytest.mark.parametrize(
    "start, text, options, cause",
    [
        (
            SNAKEMAKE,
            "scalings:\n  - name: a\n    name: b\n",
            [],
            "config.yaml, line 3: 'name' is given twice",
        ),
        (SNAKEMAKE, "seed: 2024-13-31", [], "seed is 2024-13-31: it must be a number"),
        (NOISELEVEL, "seed: 2024-13-31", ["--configfile", "FILE"], "it must be a number"),
        (SNAKEMAKE, "", ["--config", "replicates=1.000"], "could mark decimals or thousands"),
        (
            NOISELEVEL,
            "replicates: 1e6\nbatch_size: 1e5\ntheta: [1, 2, 3, 4]",
            [],
            "limit is 1,000,000,000",
        ),
        (
            SNAKEMAKE,
            "datasets: [{name: d, file: gone.csv, outcome: y}]",
            [],
            "'gone.csv', which cannot be",
        ),
    ],
)
def test_bad_settings_stop_before_any_job(tmp_path, start, text, options, cause):
    (tmp_path / "config.yaml").write_text(text)
    options = [tmp_path / "config.yaml" if option == "FILE" else option for option in options]
    output = in_folder(start, tmp_path, *options, succeeds=False)
    assert cause in output
    assert "Traceback" not in output
    assert not (tmp_path / "results").exists()


@pytest.mark.slow
def test_a_model_that_cannot_be_integrated_is_refused_before_any_job(tmp_path):
    heavy = {"name": "heavy", "family": "t", "parameters": {"df": 2}}
    output = run(tmp_path, POPULATION, succeeds=False, theta=0, distributions=[heavy], **CELL)
    assert "heavy X under the logit link" in output
    assert "an expectation is infinite" in output
    assert not (tmp_path / "results").exists()
    assert "Traceback" not in output


@pytest.mark.slow
@pytest.mark.parametrize("start, locked", [(SNAKEMAKE, "."), (NOISELEVEL, "results")])
def test_a_read_only_folder_is_named(tmp_path, start, locked):
    (tmp_path / "config.yaml").write_text(TINY)
    (tmp_path / locked).mkdir(exist_ok=True)
    (tmp_path / locked).chmod(0o555)
    if os.geteuid() == 0:  # root writes anywhere, unless it gives up that right
        if not shutil.which("setpriv"):
            pytest.skip("root needs setpriv to meet a read-only folder")
        start = ["setpriv", "--bounding-set", "-dac_override", *start]
    output = in_folder(start, tmp_path, succeeds=False)
    assert "read-only" in output
    assert "Traceback" not in output
