"""No row of a user's table is ever below results/. The rows are known by their bytes and digits."""

import base64
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest

from background import in_background
from noiselevel.result_folders.manifest import PRIVATE
from running import TABLES, command, run

PILOT = {"name": "pilot", "file": "t.csv", "outcome": "y", "predictors": ["a", "b"]}
RISKS = {"name": "risks", "file": "t.csv", "risk": "p", "predictors": ["a", "b"]}
MINE = {"name": "mine2", "file": "mine.py", "real_rows": True}
STUDY = {
    "populations": [PILOT],
    "sample_sizes": [300],
    "estimators": ["cross_entropy", MINE],
    "replicates": 20,
    "figures": {"formats": ["png"]},
}
TALKATIVE = """
def fit(X, y, weights, rng):
    print(X.tolist())
    if y.sum() % 2:
        raise ValueError(f"cannot fit {X[0].tolist()}")
    return 0, [1, 1]
"""


@pytest.fixture
def folder(tmp_path):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 600))
    p = 1 / (1 + np.exp(1.5 - a - b))
    table = pd.DataFrame({"a": a, "b": b, "p": p, "y": (rng.random(600) < p).astype(int)})
    table.to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "mine.py").write_text(TALKATIVE)
    return tmp_path


def holders(folder, *patterns):
    """The names of the files that hold a value of the table's column a, in binary or as text."""
    values = pd.read_csv(folder / "t.csv", float_precision="round_trip")["a"].to_numpy()
    # Without the last byte and digits, in which readers of CSV may differ.
    marks = [value.tobytes()[1:] for value in values]
    marks += [f"{abs(value):.12f}"[:11].encode() for value in values]
    found = set()
    for file in (f for p in patterns for f in folder.glob(p) if f.is_file()):
        data = file.read_bytes()
        data += b"".join(map(base64.b64decode, re.findall(rb"base64,([\w+/]+=*)", data)))
        if any(mark in data for mark in marks):
            found.add(file.name if file.suffix != ".log" else "log")
    return found


@pytest.mark.slow
def test_rows_and_what_a_function_says_of_them_stay_private(folder):
    output = run(folder, TABLES[2], **STUDY)
    assert holders(folder, "results/**/*") == set()
    assert holders(folder, f"{PRIVATE}/**/*") == {"population.npz", "log"}
    assert (folder / PRIVATE / ".gitignore").read_text() == "*\n"
    assert re.search(r"mine2 raised an error .* It raised ValueError: cannot fit \[-?#\.#", output)


@pytest.mark.slow
def test_a_whole_study_and_its_report_hold_no_row_and_refit_nothing(folder):
    dataset = PILOT | {"estimators": ["firth", {"name": "loud", "file": "mine.py"}]}
    judged = {"name": "judged", "file": "t.csv", "outcome": "y", "predictions": "p"}
    study = STUDY | {"populations": [PILOT, RISKS], "datasets": [dataset, judged]}
    run(folder, "--report", "report.html", "--report-after-run", **study)
    assert (folder / "report.html").exists()
    assert holders(folder, "results/**/*", "report.html") == set()
    assert "Nothing to be done" in run(folder, **study)

    shutil.rmtree(folder / ".snakemake")
    more = {"estimators": [*STUDY["estimators"], "firth"]}
    output = run(folder, "--dry-run", **study | more)
    assert re.findall(r"Fitting replicates: .*/(\w+)/\w+_from0$", output, re.M) == ["firth"] * 2


@pytest.mark.slow
def test_a_failed_run_leaves_no_row(folder):
    (folder / "mine.py").write_text(TALKATIVE.replace("y.sum() % 2", "True"))
    assert "mine2 gave no estimate" in run(folder, succeeds=False, **STUDY)
    assert holders(folder, "results/**/*") == set()

    # Without its header, the refusal quotes the first row as the columns' names.
    (folder / "bare.csv").write_text((folder / "t.csv").read_text().partition("\n")[2])
    dataset = {"name": "d", "file": "bare.csv", "outcome": "y"}
    output = run(folder, "results/datasets/d/summary.txt", succeeds=False, datasets=[dataset])
    assert "Cannot measure" in output
    assert holders(folder, f"{PRIVATE}/logs/measure/**/*") == {"log"}
    assert holders(folder, "results/**/*") == set()


@pytest.mark.slow
def test_an_interrupted_run_leaves_no_row(folder):
    wait = "print(X.tolist(), flush=True); open('begun', 'w'); __import__('time').sleep(600)"
    (folder / "mine.py").write_text(TALKATIVE.replace("print(X.tolist())", wait))
    with in_background(command(folder, "--cores", 1, **STUDY)) as study:
        study.until((folder / "begun").exists)
        assert holders(folder, "results/**/*") == set()  # as a kill would leave it
        study.press_ctrl_c()
        study.finish(succeeds=False)
    assert holders(folder, "results/**/*") == set()


@pytest.mark.slow
def test_the_rows_that_an_earlier_release_cached_are_deleted(folder):
    row = json.dumps(pd.read_csv(folder / "t.csv").iloc[0].tolist())
    old = "0123456789abcdef"
    left = [
        f"work/populate/dropped/as_given/{old}/population.npz",
        f"work/summarize/dropped/as_given/{old}/terms.csv",
        f"logs/replicate_own/dropped/as_given/n300/mine/0/{old}.log",
        "logs/record.log",
    ]
    for name in left:
        (folder / "results" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "results" / name).write_text(row)
    (mine := folder / "results/work/notes.txt").write_text("mine")
    assert holders(folder, "results/**/*") == {"population.npz", "terms.csv", "log"}
    run(folder, TABLES[0], sample_sizes=[1000], scalings=[{"name": "a"}])
    assert holders(folder, "results/**/*") == set()
    assert mine.read_text() == "mine"
