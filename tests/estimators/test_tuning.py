"""Tuned ridge and the tuned lasso, against glmnet and the conditions of a minimum."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import noiselevel
from noiselevel.estimators.penalised_path import SIZES
from noiselevel.estimators.registry import build_estimator
from noiselevel.estimators.tuning import Choice, fit_penalised, tune
from noiselevel.numerics.points import Points
from noiselevel.numerics.standardise import unit_variance
from running import ROOT

REFERENCE = ROOT / "tests/reference"
TUNED = pytest.mark.parametrize("name", ["ridge_cv", "lasso_cv"])


def as_points(X, y, weights=1.0):
    return Points(np.c_[np.ones(len(X)), X].T[None], *(weights * c[None] for c in (y, 1 - y)))


def sample(seed, rows=300, terms=5, intercept=-2):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, terms)) + rng.normal(size=(rows, 1)) / 2
    return X, 1.0 * (rng.random(rows) < expit(intercept + X[:, 0] - X[:, -1] / 2))


@TUNED
@pytest.mark.parametrize("outcome", ["rare", "separated"])
def test_the_path_and_the_chosen_penalty_are_glmnets(name, outcome):
    rows, paths = (pd.read_csv(REFERENCE / f"{file}.csv") for file in ("small_table", "glmnet"))
    path = paths.query("outcome == @outcome and method == @name")
    X = np.c_[rows[["x1", "x2", "x3"]], rows.x1 * rows.x3, rows.x1**2, rows.x2**2]
    given, method = as_points(X, rows[outcome].to_numpy()), build_estimator(name)
    points, to_units = unit_variance(given)
    lines = path.loc[:, "intercept":].to_numpy()
    for penalty, expected in zip(path.penalty, lines, strict=True):
        (line,), converged = fit_penalised(points, method.power, Choice(penalty, np.zeros(7)))
        assert converged
        assert to_units @ line == pytest.approx(expected, rel=1e-4, abs=1e-9)
        assert np.array_equal(line == 0, expected == 0)

    members = np.arange(len(X)) % 10 == np.arange(10)[:, None]
    folds = Points.on_design(points.design, members * points.positives, members * points.negatives)
    (choice,) = tune(folds, method.power, [None])
    assert choice.penalty == pytest.approx(path.penalty[path.chosen].item())
    fitted = method.fit_on_folds(given, *folds[1:]).line
    assert fitted == pytest.approx(lines[path.chosen], rel=1e-4, abs=1e-9)


@TUNED
@pytest.mark.parametrize("seed", range(12))
def test_awkward_samples_get_the_minimum_for_some_penalty(name, seed):
    """The samples are wide or separated, with a copy, a constant, a rare level and odd weights."""
    rng = np.random.default_rng(seed)
    X, y = sample(seed, *rng.choice([(25, 30), (60, 3), (200, 8)]), intercept=rng.choice([-2, 3]))
    y[:4] = 1, 1, 0, 0
    X = np.c_[X, X[:, 0], np.full(len(y), 0.1), np.arange(len(y)) == 0, y if seed % 3 else -X[:, 1]]
    weights = rng.choice([1, 0.01, 1e9]) * rng.uniform(0.5, 2, len(y))
    fitted = noiselevel.fit(X, y, name, weights)
    assert fitted.status == "ok" and fitted.coef[-3] == 0 and np.isnan(fitted.se).all()

    share, X, coef = weights / weights.sum(), np.delete(X, -3, 1), np.delete(fitted.coef, -3)
    residuals = share * (y - expit(fitted.intercept + X @ coef))
    spread = np.sqrt(share @ (X - share @ X) ** 2)
    scores, slopes = residuals @ (X - share @ X) / spread, coef * spread
    assert residuals.sum() == pytest.approx(0, abs=1e-6)
    if build_estimator(name).power == SIZES:
        assert scores[coef != 0] == pytest.approx(
            np.abs(scores).max() * np.sign(slopes[coef != 0]), abs=1e-6
        )
    else:
        assert scores == pytest.approx(scores @ slopes / (slopes @ slopes) * slopes, abs=1e-6)


@TUNED
def test_units_do_not_matter(name):
    X, y = sample(0)
    units = np.array([1e-150, 1e150, 1, -3, 1e-3])
    plain, scaled = (noiselevel.fit(given, y, name) for given in (X, (X + 1e4) * units))
    assert scaled.coef * units == pytest.approx(plain.coef, rel=1e-6)
    assert 0.3 < plain.coef[0] < noiselevel.fit(X, y).coef[0]


@TUNED
def test_a_weight_is_dealt_to_the_folds_as_its_rows_would_be(name):
    X, y = sample(1, 60)
    counts = np.random.default_rng(0).integers(1, 6, 60)
    rows = noiselevel.fit(X.repeat(counts, 0), y.repeat(counts), name)
    assert noiselevel.fit(X, y, name, counts).coef == pytest.approx(rows.coef, rel=1e-6)


@TUNED
def test_a_balanced_row_keeps_its_weight_in_one_fold(name):
    """An event that was spread over the folds would predict itself, and seem to need no penalty."""
    X, y = sample(0, 1000, 12)[0], np.arange(1000) < 20
    balanced, copied = (
        noiselevel.fit(X, y, f"{name}:resample={how}") for how in ("balanced", "oversampled")
    )
    assert np.linalg.norm(balanced.coef) < np.linalg.norm(copied.coef) / 2
    risk = balanced.predict(X)
    assert risk[y].mean() + risk[~y].mean() == pytest.approx(1)


@TUNED
def test_one_event_gives_the_base_rate_and_two_are_cross_validated(name):
    X = np.c_[np.r_[4, 4.5, np.linspace(-1, 1, 38)]]
    one, two = (noiselevel.fit(X, np.arange(40) < events, name) for events in (1, 2))
    assert (one.intercept, one.coef[0]) == (pytest.approx(logit(1 / 40)), 0)
    assert two.coef[0] > 1
    assert noiselevel.fit(X, np.zeros(40), name).status == "one_class"


@TUNED
def test_one_wild_value_does_not_flatten_the_other_terms(name):
    X, y = sample(2, 1000)
    before = noiselevel.fit(X, y, name).coef[0]
    X[np.argmin(y), 1:3] = 1e4, -1e4
    assert noiselevel.fit(X, y, name).coef[0] == pytest.approx(before, rel=0.2)


@TUNED
def test_a_huge_sample_is_shrunk_by_no_more_than_its_error(name):
    X, _ = sample(3, 200)
    rng, risk = np.random.default_rng(0), expit(X @ [1, 0.5, 0, 0, -1] - 4)
    events = rng.binomial(10**10, risk)
    rows, y, weights = np.r_[X, X], np.arange(400) < 200, np.r_[events, 10**10 - events]
    tuned, plain = (noiselevel.fit(rows, y, each, weights) for each in (name, "cross_entropy"))
    assert (np.abs(tuned.coef - plain.coef) < 3 * plain.se).all()


@TUNED
@pytest.mark.slow
def test_compact_samples_give_what_glmnet_gives_on_full_ones(name):
    known = pd.read_csv(REFERENCE / "tuned.csv", index_col="method").loc[name.removesuffix("_cv")]
    fits = noiselevel.simulate_fits(
        population=REFERENCE / "clinic.yaml",
        n=3000,
        estimator=name,
        replicates=250,
        prediction=True,
    )
    assert set(fits["sample_kind"]) == {"compact"}
    # The tolerances allow for the Monte Carlo error of so few replicates.
    slopes = fits["calibration_slope"].quantile([0.25, 0.5, 0.75]).to_numpy()
    assert slopes == pytest.approx(known["slope_p25":"slope_p75"].to_numpy(), abs=0.06)
    assert fits["auc"].mean(skipna=False) == pytest.approx(known["mean_auc"], abs=0.003)
    assert fits["risk_error"].mean(skipna=False) == pytest.approx(known["risk_error"], rel=0.06)
    kept = (fits.filter(like="coefficient_") != 0).sum(axis=1)
    assert kept.mean() == pytest.approx(known["terms_kept"], abs=0.4)
