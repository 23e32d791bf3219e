"""Classifiers, chains and formulas in a study: their jobs, refusals and tables."""

import shutil

import numpy as np
import pandas as pd
import pytest

import noiselevel
from in_process import check, jobs_of, run_jobs, workflow_in
from noiselevel.errors import SettingsError
from noiselevel.pipeline.settings.schema import load
from running import ROOT

CURVED = {
    "name": "curved",
    "predictors": [{"name": "a", "odds_ratio": 2}, {"name": "b", "odds_ratio": 1.5}],
    "effects": {"I(b**2)": 1.5},
    "prevalence": 0.1,
}
TREE = {
    "name": "tree",
    "model": "sklearn.tree.DecisionTreeClassifier",
    "parameters": {"min_samples_leaf": "20", "ccp_alpha": "1e-4"},
}
STUDY = {"populations": [CURVED], "estimators": [TREE], "sample_sizes": [3000], "replicates": 20}


def test_parameters_keep_their_types():
    weights = {"class_weight": {"0": "1", "1": "2.5"}, "splitter": "best", "flag": "false"}
    given = TREE | {"parameters": TREE["parameters"] | weights}
    (entry,) = load(STUDY | {"estimators": [given]}).estimators
    assert repr(list(entry.parameters.values())) == "[20, 0.0001, {0: 1, 1: 2.5}, 'best', False]"


def test_a_model_fits_only_the_replicates_asked_for_in_jobs_of_a_million_rows(tmp_path):
    jobs = jobs_of(tmp_path, STUDY | {"sample_sizes": [3000, 120_000]}).values()
    fitting = [job.arguments for job in jobs if job.step == "replicate_own"]
    ranges = [(*own["sample_sizes"], own["start"], own["stop"]) for own in fitting]
    assert ranges == [(3000, 0, 20), (120_000, 0, 8), (120_000, 8, 16), (120_000, 16, 20)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (TREE | {"model": "absent.Model"}, "No module named 'absent'. Install it"),
        (TREE | {"parameters": {"max_depth": "-1"}}, "'max_depth' parameter .* must be an int"),
        (TREE | {"conda": "absent.yaml"}, "absent.yaml', which cannot be read"),
        ({"name": "mine", "method": "firth", "formula": "a + c"}, "'c'"),
    ],
)
def test_a_fault_is_refused_before_any_job(tmp_path, entry, cause):
    with pytest.raises(SettingsError, match=cause):
        check(tmp_path, STUDY | {"estimators": [entry]})


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"populations": []}, "has a model, so it needs `populations`"),
        ({"estimators": [TREE | {"method": "firth"}]}, "give one of"),
        ({"estimators": [{"name": "firth", "resample": "smote"}]}, "another name"),
        ({"estimators": [{"name": "ridge", "parameters": {"penalty": 1}}]}, "further keys"),
    ],
)
def test_an_entry_that_makes_no_sense_is_refused(changes, cause):
    with pytest.raises(SettingsError, match=cause):
        load(STUDY | changes)


def tables_of(folder, settings, *names):
    with workflow_in(folder, settings) as workflow:
        run_jobs(workflow, skipped={"tabulate", "plot", "typeset"})
    (made,) = folder.glob("results/work/summarize/*/*/*")
    return [(pd.read_csv if "csv" in name else pd.read_parquet)(made / name) for name in names]


@pytest.mark.slow
def test_every_table_holds_classifiers_and_formulas(tmp_path):
    right = {"name": "right", "method": "firth", "formula": ". + I(b**2)"}
    blind = {"name": "blind", "method": "cross_entropy", "formula": "b"}
    settings = STUDY | {"estimators": [TREE, right, blind]}
    names = "performance.csv", "terms.csv", "thresholds.csv", "replicates.parquet"
    tables = tables_of(tmp_path, settings, *names)
    performance, terms, thresholds, fits = (table.set_index("estimator") for table in tables)
    assert list(terms.loc["right", "target"]) == pytest.approx(np.log([2, 1.5, 1.5]))
    assert (terms.loc["right", "bias"].abs() < 4 * terms.loc["right", "bias_mcse"]).all()
    assert terms.loc["tree", ["bias", "coverage", "power", "kept_share"]].isna().all(axis=None)
    assert performance.loc["blind", ["target", "bias"]].isna().all()
    assert (performance["model_share"] == 1).all()
    assert list(performance["auc"].sort_values().index) == ["blind", "tree", "right"]
    best = thresholds["net_benefit_at_truth"]
    assert ((thresholds["net_benefit"] > -0.01) & (thresholds["net_benefit"] < best)).all()
    for entry in (TREE, right):
        alone = noiselevel.simulate_fits(
            n=3000, population=CURVED, estimator=entry, replicates=20, prediction=True
        )
        assert list(fits.loc[entry["name"], "auc"]) == pytest.approx(list(alone["auc"]))


@pytest.mark.slow
def test_boosting_and_maximum_likelihood_match_plain_scikit_learn(tmp_path):
    shutil.copy(ROOT / "tests/reference/clinic.yaml", tmp_path)
    effects = {"I(age**2)": 1.25, "male:hypertension": 2.5, "I(crp > 2)": 3}
    parameters = {"max_depth": 2, "learning_rate": 0.05, "min_samples_leaf": 50}
    boosting = {"name": "boosting", "model": "sklearn.ensemble.HistGradientBoostingClassifier"}
    settings = {
        "populations": [{"name": "curved", "file": "clinic.yaml", "effects": effects}],
        "estimators": ["cross_entropy", boosting | {"parameters": parameters}],
        "sample_sizes": [5000],
        "replicates": 30,
    }
    (found,) = tables_of(tmp_path, settings, "performance.csv")
    reference = pd.read_csv(ROOT / "tests/reference/learners.csv", comment="#")
    reference = reference.query("n == 5000 and estimator != 'forest'")
    columns = {"auc": "mean_auc"} | {name: name for name in ("risk_error", "excess_squared_error")}
    for name, theirs in columns.items():
        gaps = np.abs(found[name].to_numpy() - reference[theirs].to_numpy())
        assert (gaps < 3.5 * found[f"{name}_mcse"]).all()
