"""A study of `populations`: its settings, what a change reruns, its refusals and its results."""

import json
import re
import shutil
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from in_process import check, jobs_of, workflow_in
from noiselevel.errors import SettingsError
from noiselevel.pipeline.jobs.hashing import Wildcards
from noiselevel.pipeline.settings.schema import load
from noiselevel.result_folders.hashes import file_hash
from running import OWN_FILE, ROOT, run, stable_files

CLINIC = ROOT / "tests/reference/clinic.yaml"
PLAIN = {"name": "plain", "prevalence": 0.02, "auc": 0.78, "predictors": 2}
STUDY = {
    "populations": [PLAIN, {"name": "clinic", "file": "clinic.yaml"}],
    "sample_sizes": [1000],
    "estimators": ["cross_entropy"],
    "replicates": 20,
}


@pytest.fixture
def folder(tmp_path):
    shutil.copy(CLINIC, tmp_path)
    return tmp_path


def plan(folder, **changes):
    return jobs_of(folder, STUDY | changes)


def new_work(before, after):
    """The number of new jobs that build or fit, by step and population."""
    jobs = (job for name, job in after.items() if name not in before)
    costly = (job for job in jobs if job.step in ("populate", "replicate"))
    return Counter(f"{job.step} {job.place.split('/')[3]}" for job in costly)


@pytest.mark.parametrize(
    "change, work",
    [
        ({"thresholds": [0.1]}, ["replicate plain", "replicate clinic"]),
        ({"sample_sizes": [1000, 2000]}, ["replicate plain", "replicate clinic"]),
        ({"estimators": ["cross_entropy", "firth"]}, ["replicate plain", "replicate clinic"]),
        (
            {"populations": [PLAIN | {"prevalence": [0.01, 0.02]}]},
            ["populate plain", "replicate plain"],
        ),
        ({"populations": [PLAIN | {"predictors": [2, 4]}]}, ["populate plain", "replicate plain"]),
        (
            {"populations": [PLAIN | {"correlation": [0, 0.3]}]},
            ["populate plain", "replicate plain"],
        ),
        ({"populations": [PLAIN | {"events": [20, 40]}]}, ["replicate plain"]),
    ],
)
def test_an_addition_refits_nothing_else(folder, change, work):
    assert new_work(plan(folder), plan(folder, **change)) == Counter(work)


def test_an_edited_file_reruns_its_population_alone(folder):
    before = plan(folder)
    edited = CLINIC.read_text().replace("prevalence: 0.02", "prevalence: [0.02, 0.1]")
    (folder / "clinic.yaml").write_text(edited)
    assert new_work(before, plan(folder)) == {"populate clinic": 2, "replicate clinic": 2}


def sizes_of(folder, **settings):
    with workflow_in(folder, settings) as workflow:
        study = workflow.STUDY
        return [study.sizes(Wildcards(scenario=name))["sample_sizes"] for name in study.scenarios]


def test_automatic_sizes_follow_each_populations_own_events(folder):
    (folder / "clinic.yaml").write_text(CLINIC.read_text().replace(": 0.02", ": 2e-8"))
    pd.DataFrame({"x": [0, 1], "p": [1e-4, 3e-4]}).to_csv(folder / "t.csv", index=False)
    populations = [*STUDY["populations"], {"name": "table", "file": "t.csv", "risk": "p"}]
    clinic, plain, table = sizes_of(folder, populations=populations)
    assert (clinic[::2], table[::2]) == ([10**9, 10**10, 10**11], [10**5, 10**6, 10**7])
    assert plain == [1000, 3162, 10**4, 31623, 10**5]
    settings = load({"populations": populations}, folder)
    assert [entry.name for entry in settings.estimators] == ["cross_entropy", "firth"]
    check(folder, {"populations": STUDY["populations"]})


def test_an_entrys_sizes_prevail_and_count_the_rarer_outcome(folder):
    common = PLAIN | {"name": "common", "prevalence": 0.9, "events": [10, 25]}
    found = sizes_of(folder, populations=[common, PLAIN], events_per_term=2.5)
    assert found == [[100, 250], [250]]


GENERATOR = """
import numpy as np

def draw(n, rng, intercept, kind):
    x = rng.normal(size=(n, 1))
    return x, 1 / (1 + np.exp(-intercept - np.loadtxt("slope.txt") * x[:, 0]))
"""


@pytest.mark.slow
def test_a_design_has_its_factors_as_columns_and_follows_what_its_generator_reads(folder):
    (folder / "world.py").write_text(GENERATOR)
    (folder / "slope.txt").write_text("1")
    parameters = {"intercept": [0, -1], "kind": "a b"}
    mine = {"name": "mine", "file": "world.py", "parameters": parameters, "events": 100}
    plain = PLAIN | {"predictors": [2, 3], "effects": {"x1:x2": 1.5}}
    study = {"populations": [mine, plain], "events_per_term": 5, "estimators": ["firth"]}
    study |= {"replicates": 10}
    tables = [f"results/tables/{name}" for name in ("terms.csv", "replicates.parquet")]
    run(folder, *tables, **study)

    key = ["parameter_intercept", "predictors", "n", "events", "events_per_term"]
    expected = [
        [0, np.nan, 200, 100, np.nan],
        [-1, np.nan, 330, 100, np.nan],  # the mean of expit(x - 1) is 0.3033
        [np.nan, 2, 500, np.nan, 5],
        [np.nan, 3, 750, np.nan, 5],
    ]
    for table in (pd.read_csv(folder / tables[0]), pd.read_parquet(folder / tables[1])):
        assert list(table)[3:9] == [*key, "estimator"]
        np.testing.assert_array_equal(table[key].drop_duplicates(), expected)

    before = jobs_of(folder, study)
    (folder / "slope.txt").write_text("2")
    jobs = [job for name, job in jobs_of(folder, study).items() if name not in before]
    assert [job.place.split("/")[3] for job in jobs if job.step == "populate"] == ["mine"] * 2


@pytest.mark.parametrize(
    "change, message",
    [
        ({"theta": 2, "lambda": 5}, "theta, lambda would have no effect"),
        ({"analyses": ["noise_level"]}, "analyses would have no effect"),
        ({"populations": [], "thresholds": 0.1}, "thresholds applies only to `populations`"),
        ({"populations": [], "events": 5}, "events applies only to `populations`"),
        ({"events": 5}, "sample_sizes and events both set the sizes"),
        ({"populations": [PLAIN | {"events": 5, "events_per_term": 5}]}, "both set the sizes"),
        ({"populations": [PLAIN | {"events": 1e14}]}, "events is 1e+14, which makes n = 5e+15"),
        ({"populations": [PLAIN | {"events": [1, 1.001]}]}, "as 1 does; leave one out"),
        ({"populations": [PLAIN | {"predictors": [2, 300]}]}, "300 terms"),
        ({"thresholds": [5]}, "a threshold is 5"),
        ({"populations": [PLAIN, PLAIN]}, "'plain' is a duplicate"),
        ({"populations": [{"name": "a", "file": "lost.yaml"}]}, "lost.yaml cannot be read"),
        ({"populations": [{"name": "a", "file": "lost.csv", "risk": "p"}]}, "cannot be read"),
        ({"replicates": 10**6, "sample_sizes": list(range(2, 600))}, "the limit is 1,000,000,000"),
        ({"populations": [PLAIN | {"correlation": np.eye(150).tolist()}]}, "in a `file`"),
        ({"populations": [PLAIN | {"test": "weight"}]}, "weight"),
        ({"populations": [PLAIN | {"predictors": 5, "correlation": -0.5}]}, "correlation"),
        (
            {"populations": [PLAIN], "estimators": ["smote"], "sample_sizes": [100, 1e9]},
            "plain (prevalence 0.02, auc 0.78): The estimator smote cannot be simulated",
        ),
        (
            {
                "populations": [PLAIN],
                "estimators": [{"name": "mine", "file": str(OWN_FILE), "real_rows": True}],
                "sample_sizes": [1e9],
            },
            "mine cannot be simulated",
        ),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_job(folder, change, message):
    with pytest.raises(SettingsError, match=re.escape(message)):
        check(folder, STUDY | change)


def test_only_a_long_run_says_what_it_has_to_do(folder):
    def forecast(cores, **changes):
        with workflow_in(folder, STUDY | {"populations": [PLAIN]} | changes) as workflow:
            return " ".join((workflow.STUDY.forecast(cores) or "").split())

    assert not forecast(1)
    long = {"replicates": 10**5, "sample_sizes": [100, 1000]}
    said = r"has 2 cells and 200,000 fits to do. They should take about \d minutes on 2 cores."
    assert re.search(said, forecast(2, **long))


def test_real_rows_ask_for_more_than_counts_do(folder):
    changes = {"estimators": ["cross_entropy", "smote"], "sample_sizes": [1e6], "replicates": 250}
    job = {"scenario": "plain/prevalence0.02_auc0.78_predictors2", "batch": "n1000000_nulls0_from0"}
    with workflow_in(folder, STUDY | changes | {"populations": [PLAIN]}) as workflow:
        need = workflow.STUDY.need_to_fit
        counts, rows = (need(Wildcards(job, estimator=name)) for name in changes["estimators"])
    assert rows.seconds > 10 * counts.seconds and rows.memory > counts.memory + 8 * 3


@pytest.mark.slow
def test_a_folder_switches_between_the_kinds_of_study(folder):
    posts = {"analyses": ["estimators"], "sample_sizes": [1000], "scalings": [{"name": "a"}]}
    run(folder, **posts)
    before = stable_files(folder)

    own = STUDY | {"populations": STUDY["populations"][1:]}
    said = run(folder, "--report", "report.html", "--report-after-run", **own)
    assert "judges none of the post's claims" in said and "Verdicts" not in said
    assert "judges none of the post" in (folder / "report.html").read_text()
    assert not {"results/claims.md", "results/figures/scalings.png"} & set(stable_files(folder))
    record = json.loads((folder / "results/provenance.json").read_text())
    assert record["populations"] == {"clinic": {"sha256": file_hash(CLINIC)}}
    assert "theta" not in record["settings"]
    assert "Nothing to be done" in run(folder, **own)

    (inside := folder / "results/work/clinic.yaml").write_bytes(CLINIC.read_bytes())
    misplaced = own | {"populations": [{"name": "clinic", "file": str(inside)}]}
    assert "is an input" in run(folder, succeeds=False, **misplaced)

    run(folder, **posts)
    assert stable_files(folder) == before


def clinic_measures(tables):
    """As in tests/reference/clinic.csv, where a separated sample counts as the worst."""
    fits = pd.read_parquet(tables / "replicates.parquet")
    ok = fits.status == "ok"
    slope = fits.calibration_slope.where(ok, -np.inf)
    shares = {
        "separated": fits.status == "separated",
        "assurance": (slope >= 0.85) & (slope <= 1.15),
        "power": ok & (abs(fits.coefficient_diabetes) > 1.959964 * fits.se_diabetes),
        "mean_auc": fits.auc.where(ok),
        "risk_error": fits.risk_error.where(ok),
    }
    found = pd.DataFrame(shares).groupby(fits.n).mean()
    decisions = pd.read_csv(tables / "thresholds.csv", index_col="n")
    found["median_slope"] = slope.groupby(fits.n).median()
    return found.join(decisions[["sensitivity", "net_benefit"]])


@pytest.mark.slow
def test_the_clinic_gives_the_results_of_full_data(folder):
    """At one n, with so many replicates that each allowance is over two standard errors."""
    settings = {"sample_sizes": [3000], "replicates": 6000, "batch_size": 3000, "thresholds": 0.05}
    targets = ["results/tables/replicates.parquet", "results/tables/thresholds.csv"]
    run(folder, *targets, **STUDY | settings | {"populations": STUDY["populations"][1:]})
    found = clinic_measures(folder / "results/tables").loc[3000]
    expected = pd.read_csv(CLINIC.with_suffix(".csv"), comment="#", index_col="n").loc[3000]
    allowed = {"median_slope": 0.007, "mean_auc": 0.002}
    allowed |= dict.fromkeys(["separated", "assurance", "power"], 0.015)
    for name, value in found.items():
        assert abs(value - expected[name]) <= allowed.get(name, 0.03 * expected[name]), name


@pytest.mark.slow
def test_a_run_says_what_it_noticed_in_a_pilot_and_where_an_estimator_always_failed(tmp_path):
    rng = np.random.default_rng(0)
    age, size = rng.normal(60, 10, 2000).round(), rng.normal(size=2000)
    died = rng.random(2000) < 1 / (1 + np.exp(2 - 0.08 * (age - 60) - size))
    age[:60] = -999
    pd.DataFrame({"age": age, "size": size, "died": died}).to_csv(tmp_path / "p.csv", index=False)
    code = "def fit(X, y, weights, rng):\n    return 0, 1e200 * X[0, [0, 1]]"
    (tmp_path / "two_terms.py").write_text(code)
    pilot = {"name": "pilot", "file": "p.csv", "outcome": "died"}
    study = STUDY | {"estimators": [{"name": "mine", "file": "two_terms.py", "function": "fit"}]}

    output = run(tmp_path, **study | {"populations": [PLAIN, pilot]})
    notes = pd.read_csv(tmp_path / "results/tables/population.csv", index_col=0)["notes"]
    assert "'age' is -999" in notes["pilot"] and pd.isna(notes["plain"])
    assert "About pilot: 'age' is -999" in output
    assert not re.search(r"\d{20}", (tmp_path / "results/paper/performance.tex").read_text())

    wide = PLAIN | {"predictors": 3}
    output = run(tmp_path, succeeds=False, **study | {"populations": [wide, pilot]})
    assert "mine gave no estimate on any sample of plain. It raised ValueError" in output
