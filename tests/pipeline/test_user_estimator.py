"""A user's estimator, through the real workflow."""

import os
import py_compile
import re

import pandas as pd
import pytest

import noiselevel
from running import OWN_FILE, TABLES, run

OWN_CODE = OWN_FILE.read_text()
MINE = {"name": "mine", "file": "my code.py", "function": "fit"}
STUDY = {
    "sample_sizes": [2000],
    "scalings": [{"name": "a", "scale": 2}],
    "calibrations": ["exact"],
    "lambda": 40,
    "analyses": ["estimators"],
    "replicates": 20,
    "estimators": ["ridge", MINE],
}


def planned_fits(folder, **changes):
    output = run(folder, "--dry-run", **STUDY | changes)
    return re.findall(r"Fitting replicates: .*/(\w+)/\w+_from0$", output, re.M)


@pytest.mark.slow
def test_it_runs_beside_the_built_in_ones_and_reruns_alone(tmp_path):
    (tmp_path / "my code.py").write_text(OWN_CODE)
    output = run(tmp_path, **STUDY)
    fits = pd.read_parquet(tmp_path / TABLES[3]).set_index(["estimator", "replicate"])
    mine, ridge = fits.loc["mine"], fits.loc["ridge"]
    odd = mine["positives"] % 2 == 1
    assert list(mine["status"]) == ["error" if is_odd else "ok" for is_odd in odd]
    columns = ["theta_hat", "kappa_hat", "auc", "calibration_slope"]
    pd.testing.assert_frame_equal(mine[~odd][columns], ridge[~odd][columns], rtol=1e-5)
    summary = pd.read_csv(tmp_path / TABLES[2]).set_index("estimator").loc["mine"]
    assert summary["share_error"] == odd.mean()
    assert summary[["coverage", "asymptotic_se"]].isna().all()
    (log,) = tmp_path.glob("results/logs/replicate_own/**/*.log")
    assert "ValueError: an odd number of positives" in log.read_text()
    assert f"mine raised an error on {100 * odd.mean():g}% of samples. It raised ValueE" in output

    assert planned_fits(tmp_path, estimators=["ridge", MINE, "flic"]) == ["flic"]
    (tmp_path / "my code.py").write_text(OWN_CODE.replace("C=1", "C=2"))
    assert planned_fits(tmp_path) == ["mine"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "code, cause",
    [
        ("\nimport no_such_library", "my code.py, line 2, cannot be loaded: ModuleNotFoundError"),
        ("def fit(:", "cannot be loaded: SyntaxError"),
        ("def fitt(): pass", "has no function called 'fit'"),
    ],
)
def test_a_file_that_cannot_be_loaded_stops_the_run_before_any_job(tmp_path, code, cause):
    (tmp_path / "my code.py").write_text(code)
    output = run(tmp_path, succeeds=False, **STUDY)
    assert cause in output
    assert "Traceback" not in output
    assert not (tmp_path / "results").exists()


@pytest.mark.slow
def test_an_edit_to_a_module_that_it_imports_reruns_it(tmp_path):
    files = {
        "my code.py": "import helper\ndef fit(*sample):\n    return 0, [helper.slope()]",
        "helper.py": "import sys\nsys.path.append('lib')\n"
        "def slope():\n    from tools.values import SLOPE\n    return SLOPE",
        "lib/tools/__init__.py": "",
        "lib/tools/values.py": "SLOPE = 3",
        "unused.py": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    def estimates():
        run(tmp_path, TABLES[3], **STUDY | {"estimators": [MINE]})
        return set(pd.read_parquet(tmp_path / TABLES[3])["theta_hat"])

    assert estimates() == {3}
    (tmp_path / "unused.py").write_text("EDITED = True")
    assert planned_fits(tmp_path, estimators=[MINE]) == []
    (tmp_path / "lib/tools/values.py").write_text("SLOPE = 4.5")
    assert estimates() == {4.5}


@pytest.mark.slow
def test_a_function_that_forgets_the_weights_gets_real_rows_or_is_refused(tmp_path):
    (tmp_path / "my code.py").write_text(
        "import noiselevel\n"
        "def fit(X, y, weights, rng):\n"
        "    found = noiselevel.fit(X, y)\n"
        "    return found.intercept, found.coef"
    )
    run(tmp_path, TABLES[2], **STUDY | {"estimators": [MINE]})
    (row,) = pd.read_csv(tmp_path / TABLES[2]).itertuples()
    assert abs(row.bias) < 4 * row.bias_mcse < 0.2

    huge = {"sample_sizes": [2000, 1e9], "estimators": [MINE]}
    output = run(tmp_path, TABLES[2], succeeds=False, **STUDY | huge)
    assert "mine cannot be simulated at n = 1,000,000,000" in output
    assert "ignores `weights`" in output
    assert "Traceback" not in output


@pytest.mark.slow
def test_a_function_that_always_fails_does_not_finish_the_study(tmp_path):
    (tmp_path / "my code.py").write_text("def fit(*sample):\n    return misspelt")
    output = run(tmp_path, succeeds=False, **STUDY)
    assert "mine gave no estimate on any sample. It raised NameError: name 'misspelt'" in output
    assert not (tmp_path / "results/provenance.json").exists()


@pytest.mark.slow
def test_huge_coefficients_are_summarised_and_typeset(tmp_path):
    code = "def fit(X, y, weights, rng):\n    return 0, [rng.choice([1e200, 3e200])], [1e300]"
    (tmp_path / "my code.py").write_text(code)
    run(tmp_path, **STUDY)
    fits = pd.read_parquet(tmp_path / TABLES[3]).query("estimator == 'mine'")
    summary = pd.read_csv(tmp_path / TABLES[2]).set_index("estimator").loc["mine"]
    assert summary["rmse"] == pytest.approx(
        1e200 * ((fits["theta_hat"] / 1e200) ** 2).mean() ** 0.5
    )
    assert ")e200" in (tmp_path / "results/paper/performance.tex").read_text()


def test_estimators_in_two_folders_each_import_their_own_helper(tmp_path):
    code = "import helper\ndef fit(X, y, weights, rng):\n    return 0, [helper.SLOPE]"
    for slope in (1, 2):
        (folder := tmp_path / f"version{slope}").mkdir()
        (folder / "mine.py").write_text(code)
        (folder / "helper.py").write_text(f"SLOPE = {slope}")
    entries = [
        {"file": str(tmp_path / f"version{v}/mine.py"), "function": "fit"} for v in (1, 2, 1)
    ]
    slopes = [noiselevel.fit([0, 1, 2], [0, 1, 0], entry).coef[0] for entry in entries]
    assert slopes == [1, 2, 1]


@pytest.mark.slow
def test_a_helpers_stale_bytecode_is_not_run(tmp_path):
    code = "import helper\ndef fit(X, y, weights, rng):\n    return 0, [helper.SLOPE]"
    (tmp_path / "my code.py").write_text(code)
    (helper := tmp_path / "helper.py").write_text("SLOPE = 1")
    py_compile.compile(helper, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    before = helper.stat()
    helper.write_text("SLOPE = 2")
    os.utime(helper, ns=(before.st_atime_ns, before.st_mtime_ns))
    run(tmp_path, TABLES[3], **STUDY | {"estimators": [MINE]})
    assert set(pd.read_parquet(tmp_path / TABLES[3])["theta_hat"]) == {2}
