"""What a user's function reads is an input of its jobs, and what it writes is not."""

import json
import os
import re
import shutil
import sqlite3
import sys
from contextlib import closing
from importlib import metadata
from textwrap import indent

import pandas as pd
import pytest

from in_process import jobs_of
from noiselevel.result_folders.hashes import file_hash
from noiselevel.result_folders.opened import Inputs
from running import ROOT, TABLES, call, run

# In a process of its own, since an audit hook cannot be removed.
JOB = """
from pathlib import Path
from noiselevel.estimators.user_file import load_function
from noiselevel.pipeline.steps.watching import recording
with recording(Path("../opened.json")):
    fit = load_function("mine.py", "fit")
    fit()
    open("pilot.csv").close()  # the job's own reading
    Path("data.txt").write_text(Path("edit").read_text()) if Path("edit").exists() else None
    fit()
"""
FILES = {
    "study/data.txt": "1",
    "study/pilot.csv": "x,y",
    "study/helper.py": "",
    "study/priors/a.txt": "",
    "study/fit.sh": "",
    "lab/models/__init__.py": "",
    "lab/models/k.py": "",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture
def study(tmp_path, monkeypatch):
    write(tmp_path, FILES)
    monkeypatch.chdir(tmp_path / "study")
    pd.DataFrame({"x": [1]}).to_parquet("prior.parquet")
    with closing(sqlite3.connect("prior.db")) as database:
        database.execute("create table t (x)")
    return tmp_path / "study"


def read_by(study, body):
    """The files that exist among those that a function with this body is recorded to read."""
    head = "import glob, os, subprocess, sys, tempfile\nfrom pathlib import Path\n"
    (study / "mine.py").write_text(f"{head}def fit():\n{indent(body, '    ')}")
    call([sys.executable, "-P", "-c", JOB], env=os.environ | {"PYTHONPATH": str(ROOT / "workflow")})
    return sorted(name for name, sha256 in record_in(study)["files"].items() if sha256)


def record_in(study):
    return json.loads((study.parent / "opened.json").read_text())


def changes(study):
    return sorted(Inputs(with_libraries=True).changes(study.parent / "opened.json"))


@pytest.mark.parametrize(
    "body, files",
    [
        ("open('data.txt').read(); Path('pilot.csv')", ["data.txt"]),
        ("open('data.txt', 'r+').read()", ["data.txt"]),
        ("os.chdir('priors'); open('a.txt'); os.chdir('..')", ["priors/a.txt"]),
        ("import helper", ["helper.py"]),
        (
            "sys.path.append('../lab'); import models.k",
            ["../lab/models/__init__.py", "../lab/models/k.py"],
        ),
        ("import pyarrow.parquet as pq; pq.read_table('prior' + '.parquet')", ["prior.parquet"]),
        (
            "import pyarrow.csv as c\n"
            "c.read_csv(Path('data.txt'), c.ReadOptions(column_names='x'))",
            ["data.txt"],
        ),
        ("import sqlite3; sqlite3.connect('prior.db').execute('select * from t')", ["prior.db"]),
        ("subprocess.run(['sh', 'fit.sh']); os.system('cat data.txt')", ["data.txt", "fit.sh"]),
        (
            "import threading as t\n"
            "(w := t.Thread(target=open, args=['data.txt'])).start(); w.join()",
            ["data.txt"],
        ),
        ("import sklearn.datasets as d, noiselevel; d.load_iris(); noiselevel.fit", []),
        ("open('log.txt', 'a').write('x'); open('log.txt').read()", []),
        (
            "import pyarrow as a, pyarrow.parquet as pq\n"
            "pq.write_table(a.table({'x': [os.urandom(9)]}), 'prior.parquet')\n"
            "open('prior.parquet')",
            [],
        ),
        (
            "with tempfile.TemporaryDirectory() as t, tempfile.NamedTemporaryFile(dir='.'):\n"
            "    subprocess.run('echo 1 > data.txt', shell=True, cwd=t); open(t + '/data.txt')\n"
            "open('data.txt')",
            ["data.txt"],
        ),
    ],
)
def test_the_record_has_what_was_read_and_nothing_else(study, body, files):
    assert read_by(study, body) == files
    assert changes(study) == []
    for name in files:
        with open(name, "ab") as stream:
            stream.write(b" ")
    assert changes(study) == files


@pytest.mark.parametrize(
    "body, new, change",
    [
        ("try: open('later')\nexcept OSError: pass", "later", "later"),
        ("Path('later.csv').exists()", "later.csv", "later.csv"),
        ("try: import later\nexcept ImportError: pass", "later.py", "later.py"),
        ("os.listdir('priors')", "priors/b.csv", "priors/*"),
        ("[open(name) for name in glob.glob('*.txt')]", "more.txt", "./*.txt"),
    ],
)
def test_a_file_that_was_looked_for_counts_once_it_exists(study, body, new, change):
    read_by(study, body)
    write(study, {"report.html": "", "results/x": "", "unused.py": ""})
    assert changes(study) == []
    write(study, {new: ""})
    assert changes(study) == [change]


def test_an_edit_while_the_job_runs_is_not_taken_for_its_own_writing(study):
    write(study, {"edit": "2"})
    read_by(study, "import numpy; numpy.loadtxt('data.txt')")
    assert changes(study) == ["data.txt"]


def test_a_link_that_is_pointed_elsewhere_is_a_change(study):
    (link := study / "current").symlink_to("data.txt")
    assert read_by(study, "open('current')") == ["current"]
    link.unlink()
    link.symlink_to("pilot.csv")
    assert changes(study) == ["current"]


def test_a_librarys_version_counts_unless_conda_pins_it(study):
    read_by(study, "import joblib")
    record = record_in(study)
    assert record["libraries"]["joblib"] == metadata.version("joblib")
    record["libraries"]["joblib"] = "0.1"
    (file := study.parent / "opened.json").write_text(json.dumps(record))
    assert changes(study) == ["joblib"]
    assert Inputs(with_libraries=False).changes(file) == {}


CODE = """
import numpy as np
SLOPE = np.loadtxt("slope.txt")
def fit(X, y, weights, rng):
    return 0, [SLOPE + (np.loadtxt("large.txt") if weights.sum() > 2500 else 0)]
"""
STUDY = {
    "sample_sizes": [2000, 3000],
    "scalings": [{"name": "a"}],
    "calibrations": ["exact"],
    "analyses": ["estimators"],
    "replicates": 20,
    "figures": {"formats": ["png"]},
    "estimators": ["ridge", {"name": "mine", "file": "mine.py", "real_rows": False}],
}


@pytest.fixture
def folder(tmp_path):
    write(tmp_path, {"mine.py": CODE, "slope.txt": "1", "large.txt": "10"})
    return tmp_path


def slopes(folder, *options):
    run(folder, TABLES[3], *options, **STUDY)
    fits = pd.read_parquet(folder / TABLES[3]).query("estimator == 'mine' and status == 'ok'")
    return sorted(set(fits["theta_hat"]))


def planned_fits(folder):
    output = run(folder, "--dry-run", TABLES[3], **STUDY)
    return sorted(re.findall(r"Fitting replicates: .*/(\w+)/(\w+)_nulls0_from0$", output, re.M))


@pytest.mark.slow
def test_an_edit_refits_the_jobs_that_read_the_file(folder):
    assert slopes(folder) == [1, 11]
    assert planned_fits(folder) == []
    write(folder, {"large.txt": "20"})
    assert planned_fits(folder) == [("mine", "n3000")]
    assert slopes(folder, "--rerun-triggers", "mtime") == [1, 21]


@pytest.mark.slow
def test_no_loss_of_records_or_work_hides_an_edit(folder):
    assert slopes(folder) == [1, 11]
    losses = [["results/opened", ".snakemake"], [".snakemake"], ["results/work"], []]
    for slope, lost in zip((2, 3, 4, 1), losses, strict=True):
        write(folder, {"slope.txt": str(slope)})
        for name in lost:
            shutil.rmtree(folder / name)
        assert "--touch would pass" in run(folder, "--touch", succeeds=False, **STUDY)
        assert slopes(folder, "--rerun-triggers", "mtime") == [slope, slope + 10]


@pytest.mark.slow
def test_an_unchanged_study_has_nothing_to_do_after_an_edit_a_move_or_a_clearing(folder):
    run(folder, **STUDY)
    write(folder, {"large.txt": "20"})
    assert "No report was made" in run(folder, "--report", "r.html", succeeds=False, **STUDY)
    run(folder, **STUDY)
    record = json.loads((folder / "results/provenance.json").read_text())
    hashes = {name: file_hash(folder / name) for name in ("large.txt", "slope.txt")}
    assert record["estimators"]["mine"]["imports"] == hashes
    assert "Nothing to be done" in run(folder, **STUDY)
    shutil.rmtree(folder / "results/work/replicate_own")
    moved = folder.rename(folder.with_name(f"{folder.name} moved"))
    assert "Nothing to be done" in run(moved, **STUDY)


@pytest.mark.slow
def test_fits_from_both_sides_of_an_edit_are_not_published(folder):
    # The job that goes first, at the larger n, has another process make the edit.
    edit = "    if weights.sum() > 2500: __import__('os').system('sh edit')\n    return"
    # It is made once and whole, or a job of the second run could find the file empty.
    once = {"edit": "if [ -e next.txt ]; then mv next.txt slope.txt; fi", "next.txt": "2"}
    write(folder, {"mine.py": CODE.replace("    return", edit), **once})
    output = run(folder, TABLES[3], "--cores", 1, succeeds=False, **STUDY)
    assert "slope.txt changed during the run" in output
    assert not (folder / TABLES[3]).exists()
    assert slopes(folder) == [2, 12]


def test_a_job_keeps_its_name_once_it_has_written_its_record(folder, monkeypatch):
    """Each job on a cluster finds its hash again, while others are finishing."""
    monkeypatch.chdir(folder)

    def own_job():
        return next(job for job in jobs_of(folder, STUDY).values() if job.step == "replicate_own")

    hashes = []
    for slope in ("1", "2", "3", "2"):
        write(folder, {"slope.txt": slope})
        job = own_job()
        (record,) = job.records
        write(folder, {record: json.dumps({"files": {"slope.txt": file_hash("slope.txt")}})})
        assert own_job().hash == job.hash
        hashes.append(job.hash)
    assert len(set(hashes)) == 3 and hashes[1] == hashes[3]
