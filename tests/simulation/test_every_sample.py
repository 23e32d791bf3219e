"""Every sample counts: one with a redundant term, a separated one, and one that keeps no term."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.linalg import null_space
from scipy.optimize import linprog, minimize
from scipy.special import expit

import noiselevel
from noiselevel.estimators.registry import METHODS, build_estimator
from noiselevel.numerics.points import Points
from noiselevel.simulation.fitting import fit_stack
from running import ROOT

RARE_TERM = {
    "prevalence": 0.1,
    "predictors": [
        {"name": "age", "odds_ratio": 2},
        {"name": "rare", "distribution": "binary:0.001", "odds_ratio": 3},
    ],
}
ALWAYS_FINITE = ("firth", "flic", "flac", "ridge")


class InOwnUnits:
    """Stands in for the population, of which a fit needs only the terms' units and centres."""

    def __init__(self, terms):
        self.scales, self.centres = np.ones(terms), np.full(terms, 0.25)


def awkward_samples(seed, count):
    """Small samples whose terms are often rare, constant, duplicated or sums of others."""
    rng = np.random.default_rng(seed)
    n = int(rng.integers(12, 60))
    age, rare = rng.normal(size=(count, n)), 1.0 * (rng.random((count, n)) < 1.5 / n)
    common = 1.0 * (rng.random((count, n)) < rng.choice([0.5, 0.97], (count, 1)))
    extras = np.array([age, 2 * age - common, np.full_like(age, 3), rng.normal(size=(count, n))])
    extra = extras[rng.integers(4, size=count), np.arange(count)]
    logit = rng.choice([-2, -1, 1.5], (count, 1)) + rng.choice([0.5, 4], (count, 1)) * age + rare
    y = 1.0 * (rng.random((count, n)) < expit(logit))
    return Points(np.stack([np.ones_like(age), age, rare, common, extra], axis=1), y, 1 - y)


def kept_by_rank(X):
    kept = []
    for j in range(X.shape[1]):
        if np.linalg.matrix_rank(X[:, [*kept, j]]) > len(kept):
            kept.append(j)
    return kept


def rows_apart(X, y):
    """The largest set of rows that a hyperplane classifies perfectly, by one linear programme."""
    m, k = X.shape
    signed = X * (2 * y - 1)[:, None]
    bounds = [(None, None)] * k + [(0, 1)] * m
    cost = np.r_[np.zeros(k), -np.ones(m)]
    return linprog(cost, np.hstack([-signed, np.eye(m)]), np.zeros(m), bounds=bounds).x[k:] > 0.5


def losses(name, X, y, w, beta):
    logit = X @ beta
    q, entropy = expit(logit), np.logaddexp(0, np.where(y == 1, -logit, logit))
    if name == "squared_error":
        return w @ (y - q) ** 2
    if name == "focal":
        return w @ (np.abs(y - q) ** 2 * entropy)
    if name == "ridge":
        return w @ entropy + beta[1:] @ beta[1:] / 2
    if name not in ALWAYS_FINITE:
        return w @ entropy
    return w @ entropy - np.linalg.slogdet((X.T * w * q * (1 - q)) @ X)[1] / 2  # Firth's


def by_statsmodels(X, y, w, offset=None):
    return sm.GLM(y, X, sm.families.Binomial(), var_weights=w, offset=offset).fit(tol=1e-13).params


def independent_fit(name, X, y, w, start):
    """The coefficients by statsmodels, or the minimum that SciPy reaches from near `start`."""
    if name not in ("squared_error", "focal", *ALWAYS_FINITE):
        return by_statsmodels(X, y, w)
    found = minimize(lambda b: losses(name, X, y, w, b), start, jac="3-point", tol=1e-10).x
    if name == "flic":
        found[0] = by_statsmodels(X[:, :1], y, w, X[:, 1:] @ found[1:])[0]
    if name == "flac":
        v = expit(X @ found) * expit(-X @ found)
        half = v * np.einsum("ij,ij->i", X @ np.linalg.inv((X.T * v) @ X), X) / 2
        marked = np.column_stack([np.tile(X, (3, 1)), np.repeat([0, 1, 1], len(y))])
        found = by_statsmodels(marked, np.r_[y, y, 1 - y], np.r_[w, half, half])[:-1]
    return found


def as_fitted(estimator, sample, kept, seed):
    """The rows that an estimator fits, which it may have resampled."""
    sample = sample.with_terms(np.isin(np.arange(5), kept))
    if hasattr(estimator, "resample"):
        sample = estimator.resample(sample, np.random.default_rng(seed))
    w = (sample.positives + sample.negatives)[0]
    return sample.design[0].T[w > 0], 1.0 * (sample.positives[0] > 0)[w > 0], w[w > 0]


def check(name, sample, seed):
    """Compare one fit with an independent one, and return what kind of sample it was."""
    estimator, y = build_estimator(name), sample.positives[0]
    fit = fit_stack(estimator, InOwnUnits(4), sample, np.random.default_rng(seed))
    status, line, beta = fit.status[0], fit.lines[0], fit.coefficients[0]
    too_few = name == "smote" and 0 < min(y.sum(), (1 - y).sum()) <= 5
    if too_few or y.min() == y.max():
        assert status == ("error" if too_few else "one_class") and np.isnan(line).all()
        return "no model"
    kept = kept_by_rank(sample.design[0].T)
    X, y, w = as_fitted(estimator, sample, kept, seed)
    still = kept_by_rank(X)
    X, kept = X[:, still], np.array(kept)[still]
    assert np.isfinite(line).all() and not np.delete(line, kept).any()
    assert np.isnan(np.delete(beta, kept)).all()

    apart = np.zeros(len(y), bool) if name in ALWAYS_FINITE else rows_apart(X, y)
    assert (status == "separated") == apart.any()
    assert (np.abs(y - expit(X @ line[kept]))[apart] < 1e-6).all()
    if name not in ALWAYS_FINITE and np.isnan(beta).all() and not apart.any():
        # Squared error steepens into a step. Another loss can be flat to within rounding error.
        assert status == ("unbounded" if name == "squared_error" else "not_converged")
        loss = partial(losses, name, X, y, w)
        assert loss(line[kept]) == pytest.approx(minimize(loss, line[kept]).fun, abs=1e-6)
        assert expit(-np.abs(X @ line[kept]).max()) < 1e-5
        return status
    if name == "squared_error" and np.isnan(beta).all():  # it may be unbounded on the rest
        return "complete" if apart.all() else "partial"
    assert status in ("ok", "separated")
    finite = np.zeros(len(kept), bool)
    if not apart.all():
        finite = np.abs(null_space(X[~apart])).sum(axis=1) < 1e-8
        used, start = kept_by_rank(X[~apart]), line[kept]
        if name in ("flic", "flac"):
            firth = fit_stack(build_estimator("firth"), InOwnUnits(4), sample, None)
            start = firth.lines[0, kept]
        start = np.linalg.lstsq(X[~apart][:, used], X[~apart] @ start)[0]
        expected = np.zeros(len(kept))
        expected[used] = independent_fit(
            name, X[~apart][:, used], y[~apart], w[~apart], start * 1.001
        )
        assert beta[kept][1:][finite[1:]] == pytest.approx(expected[1:][finite[1:]], 2e-3, 2e-3)
        assert apart.any() or beta[0] == pytest.approx(expected[0], 2e-3, 2e-3)
    assert (np.isfinite(beta[kept]) == finite)[1:].all()
    return "complete" if apart.all() else "partial" if apart.any() else "ok"


@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.PerfectSeparationWarning")
@pytest.mark.parametrize("name", [name for name in METHODS if not name.endswith("_cv")])
@pytest.mark.parametrize("seeds", [range(6), pytest.param(range(6, 40), marks=pytest.mark.slow)])
def test_awkward_samples_get_the_status_and_coefficients_of_an_independent_fit(name, seeds):
    kinds = set()
    for seed in seeds:
        samples = awkward_samples(seed, 6)
        kinds |= {check(name, samples.take(slice(i, i + 1)), seed) for i in range(6)}
    assert kinds >= ({"ok"} if name in ALWAYS_FINITE else {"partial", "complete"})


@pytest.mark.parametrize("name", ["cross_entropy", "firth", "flac", "ridge", "balanced"])
def test_a_sample_gets_the_same_fit_in_a_stack_as_alone(name):
    samples, estimator = awkward_samples(1, 40), build_estimator(name)
    together = fit_stack(estimator, InOwnUnits(4), samples, None)
    for i in range(40):
        alone = fit_stack(estimator, InOwnUnits(4), samples.take(slice(i, i + 1)), None)
        for part in ("lines", "coefficients", "errors"):
            found, expected = getattr(together, part)[i], getattr(alone, part)[0]
            assert found == pytest.approx(expected, rel=1e-5, abs=1e-6, nan_ok=True)


@pytest.mark.parametrize("name", ["cross_entropy", "balanced", "oversampled"])
@pytest.mark.parametrize("unit", [1, 1e-3, 50])
@pytest.mark.parametrize("non_events", [1e5, 1e13])
def test_where_the_descent_stops_depends_on_neither_rarity_nor_units(name, unit, non_events):
    # The third point is a level that has 1% of the non-events, and none of the 30 events.
    design = np.array([[[1, 1, 1], [0, 1, 0], [0, 0, unit]]], float)
    sample = Points(design, np.array([[10.0, 20, 0]]), non_events * np.array([[0.5, 0.49, 0.01]]))
    fit = fit_stack(build_estimator(name), InOwnUnits(2), sample, np.random.default_rng(0))
    # At the reference's odds the level would hold 1/150 of the events, and it is left with 1e-8.
    assert fit.lines[0, 2] * unit == pytest.approx(np.log(1e-8 * 150), abs=0.02)
    assert fit.coefficients[0, 1] == pytest.approx(np.log(2 / 0.98), abs=0.02)
    assert fit.status[0] == "separated" and np.isnan(fit.coefficients[0, 2])


def test_an_unbounded_fit_predicts_its_step():
    x = np.array([[0.0, 1, 2, 3, 4, 5, 6, 7]])
    y = np.array([[0.0, 1, 0, 0, 0, 0, 1, 1]])
    for sign in (1, -1):
        sample = Points.on_line(sign * x, y, 1 - y)
        fits = build_estimator("squared_error").fit(sample)
        assert fits.status[0] == "unbounded" and np.isnan(fits.beta).all()
        assert expit(sample.logit(fits.line)) == pytest.approx(1.0 * (x > 5.5), abs=2e-8)


@pytest.mark.parametrize("name", ["rare_term", pytest.param("clinic", marks=pytest.mark.slow)])
def test_every_sample_is_judged_as_by_glm(name):
    known = pd.read_csv(ROOT / "tests/reference/every_sample.csv", index_col=0).loc[name]
    population = RARE_TERM if name == "rare_term" else ROOT / "tests/reference/clinic.yaml"
    fits = noiselevel.simulate_fits(
        population=population, n=known["n"], replicates=known["replicates"], prediction=True
    )
    assert (fits["status"] == "separated").mean() == pytest.approx(
        known["share_separated"], abs=0.04
    )
    slopes = fits["calibration_slope"].quantile([0.25, 0.5, 0.75]).to_numpy()
    assert slopes == pytest.approx(known[["slope_p25", "slope_p50", "slope_p75"]], abs=0.04)
    assert fits["auc"].mean(skipna=False) == pytest.approx(known["mean_auc"], abs=0.003)
    assert fits["risk_error"].mean(skipna=False) == pytest.approx(known["risk_error"], rel=0.04)
    power = (fits["coefficient_age"].abs() > 1.96 * fits["se_age"]).mean()
    assert power == pytest.approx(known["power_age"], abs=0.02)


@pytest.mark.slow
def test_a_users_function_gets_only_the_terms_that_vary():
    def own(X, y, weights, rng):
        model = noiselevel.fit(X, y, "firth", weights)  # which refuses a constant column
        return model.intercept, model.coef, model.se

    theirs, ours = (
        noiselevel.simulate_fits(population=RARE_TERM, n=1000, replicates=30, estimator=estimator)
        for estimator in (own, "firth")
    )
    assert 0 < ours["coefficient_rare"].isna().sum() < 30 and set(ours["status"]) == {"ok"}
    pd.testing.assert_frame_equal(theirs, ours, rtol=1e-4)


@pytest.mark.parametrize(
    "truth", [{"theta": 1, "lam": 10, "sigma": 1}, {"population": RARE_TERM}], ids=["post", "rows"]
)
def test_a_fit_that_keeps_no_term_has_half_an_auc_and_the_highest_slope(truth):
    def base_rate(X, y, weights, rng):
        return np.log(weights @ y / (weights @ (1 - y))), np.zeros(X.shape[1])

    fits = noiselevel.simulate_fits(
        **truth, n=200, replicates=5, estimator=base_rate, prediction=True
    )
    assert fits["auc"].to_numpy() == pytest.approx(0.5)
    assert (fits["calibration_slope"] == np.inf).all()
    assert np.isfinite(fits["calibration_intercept"]).all()
