"""A measurement reports every registered metric and runs every registered check."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.metrics import average_precision_score, brier_score_loss, roc_auc_score

from noiselevel import measure
from noiselevel.data.notices import WORDING, Notice
from noiselevel.measurement.checks import CHECKS, check
from noiselevel.metrics.definitions import METRICS, Metric
from tables import simulated, words

FRAME = simulated(2000, intercept=-3)[["a", "b", "y"]]


def brier(predictions):
    logit, positives, negatives = predictions
    total = positives @ expit(-logit) ** 2 + negatives @ expit(logit) ** 2
    return total / predictions.weight.sum()


@pytest.mark.parametrize("weighted", [False, True])
def test_the_held_out_metrics_match_their_peers(weighted):
    weights = np.random.default_rng(1).lognormal(size=2000) if weighted else np.ones(2000)
    frame = FRAME.assign(day=np.arange(2000), w=weights)
    result = measure(frame, "y", ["a", "b"], time="day", weights="w")

    def regress(rows, X, **more):
        family = sm.families.Binomial()
        return sm.GLM(1.0 * rows["y"], X, family, var_weights=rows["w"], **more).fit(tol=1e-12)

    earlier, later = frame[:1500], frame[1500:]
    beta = regress(earlier, sm.add_constant(earlier[["a", "b"]])).params
    logit = (sm.add_constant(later[["a", "b"]]) @ beta).to_numpy()
    expected = {
        "auc": roc_auc_score(later["y"], logit, sample_weight=later["w"]),
        "calibration_intercept": regress(later, np.ones(500), offset=logit).params.iloc[0],
        "calibration_slope": regress(later, sm.add_constant(logit)).params.iloc[1],
        "average_precision": (
            precision := average_precision_score(later["y"], logit, sample_weight=later["w"])
        ),
        "brier": brier_score_loss(later["y"], expit(logit), sample_weight=later["w"]),
    }
    assert result.metrics.to_dict() == pytest.approx(expected, abs=1e-7)
    for name in ("auc", "average_precision"):
        assert result.metrics[name] == result.losses[name].iloc[0]
    assert f"{expected['auc']:.2f} and an average precision of {precision:.2g}." in words(result)


def test_the_average_precision_of_given_predictions_is_beside_their_auc():
    q = expit(FRAME["a"] - 3)
    auc, precision = (peer(FRAME["y"], q) for peer in (roc_auc_score, average_precision_score))
    assert f"{auc:.3f} {precision:.3g}" in words(measure(FRAME.assign(q=q), "y", predictions="q"))


def test_the_metrics_are_missing_where_no_rows_are_held_out():
    few = FRAME.assign(y=np.arange(2000) < 5)
    for result in (measure(few, "y"), measure(FRAME.assign(q=0.1), "y", predictions="q")):
        assert list(result.metrics.index) == list(METRICS)
        assert result.metrics.isna().all()


def test_a_new_metric_is_reported_for_predictions_and_for_a_fit(monkeypatch):
    monkeypatch.setitem(METRICS, "mine", Metric("mine", "my score", brier, ideal=None))
    q = expit(FRAME["a"] - 3)
    judged = measure(FRAME.assign(q=q), "y", predictions="q").predictions
    assert judged["mine"].tolist() == pytest.approx([brier_score_loss(FRAME["y"], q)] * 2)
    assert 0 < measure(FRAME, "y").metrics["mine"] < FRAME["y"].var()


def test_the_brier_score_takes_predictions_of_0_and_1_as_they_are():
    q = expit(4 * FRAME["a"] - 3).round(1)
    judged = measure(FRAME.assign(q=q), "y", predictions="q").predictions
    assert judged["brier"][0] == pytest.approx(brier_score_loss(FRAME["y"], q), rel=1e-12)


@pytest.mark.parametrize(("rules_out", "verdict"), [(False, "no_gain"), (True, "inconclusive")])
def test_a_new_check_is_worded_and_may_rule_out_no_gain(rules_out, verdict, request):
    @check(negative="{column} is negative in {count} rows.")
    def negative(table, main):
        column = table.columns[0]
        yield Notice("negative", [column.name], {"count": sum(column < 0)}, (), rules_out)

    request.addfinalizer(lambda: (CHECKS.remove(negative), WORDING.pop("negative")))
    result = measure(FRAME.assign(y=np.arange(2000) % 4 == 0), "y")
    assert f"'a' is negative in {sum(FRAME['a'] < 0)} rows." in words(result)
    assert result.losses["verdict"].iloc[0] == verdict
