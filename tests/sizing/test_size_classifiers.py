"""`size` for a classifier, and for an estimator with a formula."""

import pytest
from sklearn.linear_model import LogisticRegression

import noiselevel
from noiselevel.errors import Refusal
from running import HEALTH

ONE = {"prevalence": 0.2, "auc": 0.8, "predictors": 3, "progress": False}
UNPENALISED = LogisticRegression(C=1e9)


@pytest.mark.slow
def test_a_logistic_classifier_needs_the_rows_that_maximum_likelihood_does():
    slow = noiselevel.sample_size(**ONE, calibration_slope=0.9, estimator=UNPENALISED)
    exact = noiselevel.sample_size(**ONE, calibration_slope=0.9)
    assert slow.n == pytest.approx(exact.n, rel=0.25)
    assert "odds ratio of" not in slow.summary and "no estimate" not in slow.summary


@pytest.mark.slow
def test_a_formula_lets_a_fit_reach_a_curved_truth():
    population = {"predictors": 1, "effects": {"I(x1**2)": 2}, "prevalence": 0.1, "auc": 0.8}

    def auc(**keys):
        estimator = {"method": "firth", **keys}
        found = noiselevel.sample_size(
            population=population, n=10**6, estimator=estimator, progress=False
        )
        return found.model.set_index("quantity").loc["auc", "median"]

    assert auc(formula="x1 + I(x1**2)") == pytest.approx(0.8, abs=1e-3) and auc() < 0.76


@pytest.mark.slow
def test_what_a_classifier_cannot_answer_is_refused_with_the_cause():
    with pytest.raises(Refusal, match="reports no standard error"):
        noiselevel.sample_size(**ONE, power=0.8, estimator=UNPENALISED)
    with pytest.raises(Refusal, match="would repeat a row of the table"):
        noiselevel.sample_size(
            population=HEALTH["file"], outcome="hlthp", calibration_slope=0.9, estimator=UNPENALISED
        )
