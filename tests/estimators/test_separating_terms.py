"""The separated points and the terms that they need, beside one plain linear programme."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import linprog

from noiselevel.estimators import separation
from noiselevel.estimators.minimiser import MAXIMUM_LIKELIHOOD
from noiselevel.estimators.separation import needed_terms, overlapping
from noiselevel.numerics.standardise import standardise


def separated_rows(X, y):
    """Maximise the number of rows with a margin of 1, when no row may be on the wrong side."""
    signed = np.column_stack([np.ones(len(y)), X]) * np.where(y, 1, -1)[:, None]
    rows, terms = signed.shape
    cost = np.r_[np.zeros(terms), -np.ones(rows)]
    bounds = [(None, None)] * terms + [(0, 1)] * rows
    found = linprog(cost, np.hstack([-signed, np.eye(rows)]), np.zeros(rows), bounds=bounds)
    return found.x[terms:] > 0.5


@pytest.mark.parametrize("seed", range(5))
def test_a_reference_level_without_events_needs_no_linear_programme(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    x, level = rng.normal(size=300), rng.choice(3, 300, p=[0.04, 0.48, 0.48])
    y = (rng.random(300) < 0.3 + 0.1 * np.sign(x)) & (level > 0)
    X = np.column_stack([x, level == 1, level == 2])
    points, _ = standardise(X, 1.0 * y, np.ones(len(y)))
    monkeypatch.delattr(separation, "separating_direction")
    fits = MAXIMUM_LIKELIHOOD.fit(points)
    logit = points.logit(fits.line)[0]
    expected = sm.Logit(y[level > 0], X[level > 0]).fit(disp=0).fittedvalues
    assert fits.status[0] == "separated"
    assert logit[level > 0] == pytest.approx(expected, abs=1e-6)
    assert np.exp(logit[level == 0]).sum() == pytest.approx(1e-8 * y.sum(), rel=1e-3)


@pytest.mark.parametrize("seed", range(24))
def test_the_terms_explain_all_of_the_separation_and_none_is_spare(seed):
    rng = np.random.default_rng(seed)
    X = np.hstack([rng.normal(size=(70, 2)), rng.random((70, 8)) < np.geomspace(0.1, 0.5, 8)])
    y = rng.random(70) < 0.15
    if seed % 3:  # separated by two columns, either completely or within one level
        y = np.where((X[:, -1] == 1) | (seed % 3 == 1), X[:, 0] + X[:, 1] > 0.5, y)
    points, expected = standardise(X, 1.0 * y, np.ones(70)).points, separated_rows(X, y)
    overlap = overlapping(points)
    assert list((overlap.positives + overlap.negatives)[0] == 0) == list(expected)
    if not expected.any():
        assert overlap is points
        return
    suspects = np.flatnonzero(np.linalg.norm(overlap.null_space()[1:], axis=1) > 1e-7) + 1
    needed = [term - 1 for term in needed_terms(points, overlap, suspects)]
    assert separated_rows(X[:, needed], y).sum() == expected.sum()
    for spare in needed:
        assert separated_rows(X[:, [j for j in needed if j != spare]], y).sum() < expected.sum()
