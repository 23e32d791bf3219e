"""`predictions` beside scikit-learn and statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score

from noiselevel import measure
from noiselevel.measurement.presentation import figure
from noiselevel.report.plots.style import Style
from tables import simulated, words

FRAME = simulated(2000, intercept=-3).assign(
    true=lambda f: expit(-3 + f["a"] - 0.5 * f["b"]),
    balanced=lambda f: expit(f["a"] - 0.5 * f["b"]),
    rough=lambda f: expit(-3 + 2 * f["a"]).round(2).clip(0.01, 0.99),  # with many ties
    w=np.random.default_rng(1).lognormal(size=2000),
)
COLUMNS = ["true", "balanced", "rough"]
SCORES = {"cross_entropy": log_loss, "squared_error": brier_score_loss}


def gain(loss, y, q, weights=None):
    base = np.full(len(y), np.average(y, weights=weights))
    return 1 - SCORES[loss](y, q, sample_weight=weights) / SCORES[loss](
        y, base, sample_weight=weights
    )


@pytest.mark.parametrize("weighted", [False, True])
def test_every_column_matches_its_peer(weighted):
    result = measure(FRAME, "y", predictions=COLUMNS, weights="w" if weighted else None)
    y, weights = 1.0 * FRAME["y"], FRAME["w"] if weighted else None
    assert len(result.predictions) == 6
    for row in result.predictions.to_dict("records"):
        q, family = FRAME[row["column"]], sm.families.Binomial()
        line = sm.GLM(y, sm.add_constant(logit(q)), family, var_weights=weights).fit()
        shift = sm.GLM(y, np.ones(len(y)), family, offset=logit(q), var_weights=weights).fit()
        expected = {
            "gain": gain(row["loss"], y, q, weights),
            "auc": roc_auc_score(y, q, sample_weight=weights),
            "calibration_intercept": shift.params.iloc[0],
            "calibration_slope": line.params.iloc[1],
            "gain_recalibrated": gain(row["loss"], y, line.predict(), weights),
        }
        assert {name: row[name] for name in expected} == pytest.approx(expected)


def test_intervals_match_the_bootstraps():
    result = measure(FRAME, "y", predictions=["true", "rough"])
    rng, draws = np.random.default_rng(0), []
    for _ in range(300):
        y, first, second = (
            FRAME[["y", "true", "rough"]].to_numpy(float)[rng.integers(2000, size=2000)].T
        )
        risks = [-np.log(np.where(y, q, 1 - q)).mean() for q in (first, second, y.mean())]
        areas = [(pd.Series(q).rank()[y == 1].mean()) / (1 - y).sum() for q in (first, second)]
        draws.append(
            [1 - risks[0] / risks[2], (risks[1] - risks[0]) / risks[2], -np.diff(areas)[0]]
        )
    one, pair = result.predictions.iloc[0], result.comparisons.iloc[0]
    halves = [
        row[f"{name}_high"] - row[name]
        for row, name in ((one, "gain"), (pair, "gain_difference"), (pair, "auc_difference"))
    ]
    assert halves == pytest.approx(1.96 * np.std(draws, axis=0), rel=0.12)
    assert pair["gain_difference"] == pytest.approx(one["gain"] - result.predictions["gain"][2])


def test_rebalanced_scores_get_a_correction_that_works():
    text = words(measure(FRAME, "y", predictions=COLUMNS))
    assert text.startswith("Verdict: 'true' predicts better")
    assert "'rough' varies too much" in text
    assert "'true' is too" not in text
    remark = text.partition("'balanced' is too high")[2]
    assert "Rebalancing" in remark
    factor = float(remark.partition("Divide its odds by ")[2].partition(",")[0])
    corrected = FRAME["balanced"] / (FRAME["balanced"] + factor * (1 - FRAME["balanced"]))
    assert corrected.mean() == pytest.approx(FRAME["y"].mean(), rel=0.005)


def test_a_certain_and_wrong_prediction_is_named():
    row = FRAME["y"].idxmax()
    frame = FRAME.assign(true=FRAME["true"].mask((FRAME["a"] < -2.5) | (FRAME.index == row), 0))
    result = measure(frame, "y", predictions="true")
    assert f"'true' is certain and wrong in row {row}," in words(result)
    assert "On the other rows" in words(result)
    entropy, squared = result.predictions["gain"]
    assert entropy == -np.inf
    assert squared == pytest.approx(gain("squared_error", frame["y"], frame["true"]))


def test_the_gain_on_the_other_rows_is_given_however_many_are_wrong():
    frame = FRAME.round(1)  # as a forest of ten trees would predict
    wrong = frame["y"] & (frame["true"] == 0)
    y, q = frame["y"][~wrong], frame["true"][~wrong]
    expected = 1 - log_loss(y, q) / log_loss(y, np.full(len(y), frame["y"].mean()))
    text = words(measure(frame, "y", predictions="true"))
    shown = text.partition("On the other rows its gain is ")[2].partition("%")[0]
    assert float(shown) == pytest.approx(100 * expected, abs=0.06)
    assert f"leaving out {wrong.sum() / frame['y'].sum():.1%} of the events." in text


def test_no_gain_is_given_if_the_other_rows_are_of_one_class():
    frame = FRAME.assign(true=FRAME["true"].mask(FRAME["y"], 0))
    text = words(measure(frame, "y", predictions="true"))
    assert "certain and wrong" in text
    assert "On the other rows" not in text


@pytest.mark.parametrize(
    "values, auc, recalibrated",
    [(0.3, 0.5, 0), (FRAME["y"], 1, 1), (0.2 + 0.1 * FRAME["y"], 1, 1), (~FRAME["y"], 0, 1)],
    ids=["constant", "perfect", "separating", "backwards"],
)
def test_predictions_without_a_slope(values, auc, recalibrated):
    result = measure(FRAME.assign(q=values), "y", predictions=["q", "true"])
    row = result.predictions.iloc[0]
    assert [row["auc"], row["gain_recalibrated"]] == pytest.approx([auc, recalibrated], abs=1e-9)
    assert np.isnan(row["calibration_slope"])
    assert "nan" not in result.summary


@pytest.mark.parametrize("value", [1.2, -0.1, "high"])
def test_a_value_that_is_no_probability_is_refused(value):
    frame = FRAME.assign(true=FRAME["true"].astype(object).mask(FRAME.index == 7, value))
    with pytest.raises(ValueError, match=f"'true' has '?{value}'? in row 7"):
        measure(frame, "y", predictions="true")


@pytest.mark.parametrize("values, marked", [(FRAME["true"], False), (FRAME["a"] > 1, True)])
def test_the_figure_explains_certain_predictions(values, marked):
    with Style().applied():
        (legend,) = figure.page(measure(FRAME.assign(q=values), "y", predictions="q")).legends
    assert ("predicted 0 or 1" in [text.get_text() for text in legend.texts]) == marked


def test_equal_scores_are_copies_only_if_their_outcomes_agree():
    leaves = FRAME.groupby(pd.qcut(FRAME["a"], 60))["true"].transform("mean")
    assert not measure(FRAME.assign(tree=leaves), "y", predictions="tree").notices
    once, twice = (measure(pd.concat([FRAME] * k), "y", predictions="true") for k in (1, 2))
    assert twice.predictions["gain_low"][0] == pytest.approx(once.predictions["gain_low"][0], 0.01)
