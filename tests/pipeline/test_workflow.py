import glob
import json
import re
import shutil
import subprocess
import time
from contextlib import suppress

import pandas as pd
import psutil
import pytest

import noiselevel
from running import (
    HEALTH,
    SMALL,
    TABLES,
    assert_same_bytes,
    command,
    copy_project,
    run,
    stable_files,
)

STUDY = {"datasets": [HEALTH]}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a finished study")
    (folder / "output.txt").write_text(run(folder, **STUDY))
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "a copy")


def planned(folder, **settings):
    """The number of jobs of each rule that a run would start."""
    output = run(folder, "--dry-run", **STUDY | settings)
    jobs = {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", output, re.M)}
    return {
        rule: count
        for rule, count in jobs.items()
        if not rule.startswith(("all", "total", "record", "publish"))
    }


def test_outputs(finished):
    results = finished / "results"
    assert re.search(r"Verdicts: .*claims.md\nFigures: ", (finished / "output.txt").read_text())
    assert len((finished / "output.txt").read_text().splitlines()) < 60
    optima = pd.read_csv(results / "tables/optima.csv")
    assert len(optima) == 8 * 2 * (1 + 2 + 2)  # models, losses, methods with their repeats
    claims = (results / "claims.md").read_text()
    assert len(re.findall(r"^## \d+\. ", claims, re.M)) == 11
    assert "**Not testable**. A verdict needs a slow scaling" in claims
    assert all((results / link).exists() for link in re.findall(r"\]\((.*?)\)", claims))
    assert all(file.read_bytes().isascii() for file in results.glob("paper/*.tex"))
    floats = re.findall(r"figure\{1\}\{(.*)\}", (results / "paper/figures.tex").read_text())
    assert {results / name for name in floats} == set(results.glob("figures/*.pdf"))
    assert all(b"/FontFile2" in pdf.read_bytes() for pdf in results.glob("figures/*.pdf"))
    record = json.loads((results / "provenance.json").read_text())
    assert record["settings"]["draws"] == 10**5
    assert record["packages"]["pandas"] == pd.__version__


def test_stored_replicates_are_those_of_the_python_interface(finished):
    stored = pd.read_parquet(finished / TABLES[3]).query(
        "scaling == 'constant' and n == 1000 and calibration == 'exact' "
        "and estimator == 'squared_error'"
    )
    direct = noiselevel.simulate_fits(
        n=1e3, theta=1, lam=10, sigma=1, estimator="squared_error", replicates=300
    )
    pd.testing.assert_frame_equal(stored[direct.columns].reset_index(drop=True), direct)


@pytest.mark.slow
def test_a_killed_run_in_another_order_resumes_to_the_same_bytes(finished, tmp_path):
    reordered = STUDY | {key: SMALL[key][::-1] for key in ("sample_sizes", "scalings")}
    process = psutil.Popen(command(tmp_path, "--cores", 1, **reordered), stderr=subprocess.DEVNULL)

    def cached(name):
        # Jobs remove their folders meanwhile, which Path.glob does not survive on Python 3.11.
        found = glob.glob(f"results/work/**/{name}", root_dir=tmp_path, recursive=True)
        return [tmp_path / path for path in found]

    try:
        deadline = time.monotonic() + 120
        while len(done := cached("fits.npz")) < 2 or not cached(".partial.*"):
            assert time.monotonic() < deadline
            assert process.poll() is None
            time.sleep(0.01)
    finally:
        process.suspend()
        for member in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):  # a job may end by itself
                member.kill()
        process.wait()
    first = min(done, key=lambda file: file.stat().st_mtime)
    made = first.stat().st_mtime_ns

    run(tmp_path, "--unlock", **reordered)
    run(tmp_path, **reordered)
    assert first.stat().st_mtime_ns == made
    assert stable_files(tmp_path).keys() == stable_files(finished).keys()
    assert_same_bytes(stable_files(tmp_path), stable_files(finished))


@pytest.mark.slow
def test_tables_ignore_the_batch_size(tmp_path):
    cell = {"sample_sizes": 1e9, "scalings": [{"name": "a"}], "replicates": 800}
    for size in (250, 1000):
        run(tmp_path / str(size), *TABLES[2:], batch_size=size, **cell)
    assert_same_bytes(stable_files(tmp_path / "250"), stable_files(tmp_path / "1000"))


def test_a_second_run_does_nothing_even_from_a_copy_of_the_code_with_other_comments(
    folder, tmp_path
):
    home = copy_project(tmp_path / "code")
    for name in ("noiselevel/populations/one_predictor/model.py", "rules/publish.smk"):
        file = home / "workflow" / name
        file.write_text("# A remark.\n" + file.read_text().replace('"""One', '"""A single'))
    assert "Nothing to be done" in run(folder, home=home, **STUDY)


CHANGES = [
    ({"sample_sizes": ["1e3", "1e6", "1e9"]}, 2, 2, 2),
    ({"theta": [1, 2]}, 4, 4, 4),
    ({"lambda": [3, 10], "links": ["logit", "probit"]}, 12, 12, 12),
    ({"distributions": ["normal", "t5"]}, 4, 4, 4),
    ({"scalings": [*SMALL["scalings"], {"name": "slow", "log_power": 0.25}]}, 2, 2, 2),
    ({"scalings": [{"name": "constant"}, {"name": "rapid", "power": 0.2}]}, 2, 2, 2),
    ({"replicates": 1000}, 0, 0, 4),
    ({"max_evaluations": 60}, 0, 4, 0),
    ({"seed": 1}, 4, 4, 4),
]


@pytest.mark.parametrize(
    "change, simulate, optimize, replicate",
    [CHANGES[0], *(pytest.param(*case, marks=pytest.mark.slow) for case in CHANGES[1:])],
)
def test_a_setting_reruns_what_depends_on_it(folder, change, simulate, optimize, replicate):
    jobs = planned(folder, **change)
    assert [jobs.get(rule, 0) for rule in ("simulate", "optimize", "replicate")] == [
        simulate,
        optimize,
        3 * replicate,  # a job for each estimator
    ]
    assert "judge" in jobs
    assert "measure" not in jobs


@pytest.mark.slow
def test_an_edit_reruns_what_imports_it(folder, tmp_path):
    home = copy_project(tmp_path / "code")

    def after_editing(module):
        with (home / "workflow/noiselevel" / module).open("a") as stream:
            stream.write("EDITED = True\n")
        return planned(folder, home=home)

    assert after_editing("post/figures/optima.py") == {"plot": 1, "typeset": 1}
    plots = {"plot", "plot_estimators", "plot_loss_shape"}
    assert set(after_editing("report/plots/style.py")) == {*plots, "typeset", "measure"}
    jobs = after_editing("estimators/firth/penalised_likelihood.py")
    assert (jobs["replicate"], "simulate" in jobs) == (12, False)


@pytest.mark.slow
def test_what_is_removed_leaves_the_results_and_the_report(folder):
    own = folder / "results/figures/mine.png"
    own.write_text("not the workflow's")
    run(folder, "--report", "before.html", **STUDY)
    before = (folder / "before.html").read_text()
    assert all(
        text in before for text in ("rapid.png", "coefficients.csv", "Only under Monte Carlo")
    )

    settings = {"scalings": SMALL["scalings"][:1]}
    assert "No report" in run(folder, "--report", "stale.html", succeeds=False, **settings)
    assert "\nreplicate " not in run(folder, **settings)
    assert set(pd.read_parquet(folder / TABLES[3])["scaling"]) == {"constant"}
    assert [name for name in stable_files(folder) if "rapid" in name or "health" in name] == []
    assert own.exists()
    assert not (folder / "results/datasets").exists()
    run(folder, "--report", "after.html", **settings)
    assert "rapid.png" not in (folder / "after.html").read_text()


@pytest.mark.slow
def test_a_failed_job_shows_its_cause(folder):
    name = "{n} it's $(x) </b>"  # it must pass through Snakemake and the shell as text
    output = run(folder, succeeds=False, datasets=[HEALTH | {"outcome": name}])
    assert f"there is no column {name!r}; the columns are 'hlthp'" in output
    assert not (folder / "results/provenance.json").exists()


@pytest.mark.slow
def test_a_data_set_takes_the_designs_and_publishes_only_its_own_tables(folder):
    (folder / "scores.csv").write_text("y,p,n\n1,0.2,30\n0,0.2,70\n1,0.02,20\n0,0.02,880\n0,-9,5\n")
    options = {"outcome": "y", "predictions": "p", "counts": "n", "missing": -9}
    run(folder, datasets=[{"name": "own", "file": "scores.csv", **options}])
    own = folder / "results/datasets/own"
    tables = [path.stem for path in sorted(own.glob("*.csv"))]
    assert tables == ["calibration", "predictions", "thresholds"]
    assert "50 events in 1,000 cases" in (own / "summary.txt").read_text()
