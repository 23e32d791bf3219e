"""Small studies whose tables several test files read."""

import json
import shutil
from functools import cache

import pytest

from in_process import run_jobs, workflow_in

_CHEAP = {"repeats": 3, "max_evaluations": 40, "replicates": 50}
STUDIES = {
    "usual": _CHEAP | {"sample_sizes": [1e3, 1e9], "max_evaluations": 200},
    "models": _CHEAP
    | {
        "sample_sizes": [1e3, 1e6],
        "distributions": ["normal", "uniform"],
        "links": ["logit", "probit"],
        "calibrations": ["exact"],
        "scalings": [{"name": "growing", "lambda_power": 0.25}],
        "analyses": ["estimators"],
    },
    "corrections": _CHEAP
    | {
        "sample_sizes": [300, 1000],
        "lambda": 40,
        "calibrations": ["exact"],
        "scalings": [{"name": "constant"}],
        "analyses": ["estimators"],
        "null_predictors": [0, 9],
        "estimators": [
            "cross_entropy",
            "balanced",
            {"name": "five", "method": "undersampled", "ratio": 5},
            {"name": "l2", "method": "ridge", "penalty": 1},
        ],
    },
    "two_populations": {
        "populations": [
            {"name": "plain", "prevalence": [0.05, 0.999], "auc": 0.75, "predictors": 2},
            {
                "name": "NA",
                "prevalence": 0.1,
                "test": "=smoker",
                "predictors": [
                    {"name": "null", "distribution": "binary:0.5", "odds_ratio": 3},
                    {"name": "=smoker", "distribution": "binary:0.2", "odds_ratio": 2},
                ],
            },
        ],
        "sample_sizes": [100, 1e9],
        "estimators": ["cross_entropy"],
        "thresholds": [0.1, 0.3],
        "replicates": 300,
        "batch_size": 250,
    },
    "crossed": {
        "populations": [
            {"name": "plain", "prevalence": [0.02, 0.3], "auc": [0.7, 0.9], "predictors": 2},
            {"name": "a_long_name_of_a_cohort", "prevalence": 1e-7, "auc": 0.8, "predictors": 1},
            {"name": "NA", "prevalence": 0.9, "auc": 0.75, "predictors": 1},
        ],
        "sample_sizes": [200, 600],
        "replicates": 20,
        "estimators": [
            "cross_entropy",
            "balanced",
            {"name": "k", "method": "smote", "neighbours": 100},
        ],
    },
    "awkward": _CHEAP
    | {
        "sample_sizes": [20],
        "theta": [0, -30],
        "lambda": 0.001,
        "calibrations": ["lognormal"],
        "scalings": [{"name": "NA_" + "W" * 36 + "_"}],
        "draws": 10,
        "repeats": 1,
        "replicates": 1,
        "analyses": ["noise_level", "estimators"],
    },
}


def _tabulate(folder, settings):
    results = folder / "results"
    with workflow_in(folder, settings) as workflow:
        run_jobs(workflow, skipped=["plot", "judge", "typeset"])
        (results / "tables").mkdir()
        for name, original in workflow.RESULTS.originals.items():
            if name.startswith("tables/"):
                shutil.copy(original, results / name)
        (results / "provenance.json").write_text(json.dumps(workflow.RESULTS.record))
    return results


@pytest.fixture(scope="session")
def results_of(tmp_path_factory):
    """The results folder of one of STUDIES, with its tables and provenance, made on first use."""
    return cache(lambda name: _tabulate(tmp_path_factory.mktemp(name), STUDIES[name]))
