"""Quantiles are NumPy's, and go on to make sense where some values are infinite."""

import numpy as np
import pytest

from noiselevel.metrics.intervals import quantiles


@pytest.mark.parametrize("count", [1, 2, 7, 1000])
def test_finite_values_have_numpys_quantiles(count):
    rng = np.random.default_rng(count)
    values, shares = rng.standard_cauchy(count).round(1), [0, 0.5, 1, *rng.random(20)]
    assert quantiles(values, shares) == pytest.approx(np.quantile(values, shares), abs=1e-12)


def test_a_quantile_next_to_an_infinite_value_is_infinite():
    values, shares = np.array([np.inf, 1, -np.inf, 3, np.inf]), [0.1, 0.25, 0.375, 0.5, 0.6, 0.9]
    assert quantiles(values, shares) == [-np.inf, 1, 2, 3, np.inf, np.inf]


def test_huge_values_do_not_overflow():
    assert quantiles(np.array([-1.6e308, 1.6e308]), [0.5, 0.75]) == pytest.approx([0, 8e307])


def test_a_missing_value_leaves_no_quantile():
    assert np.isnan(quantiles(np.array([1, np.nan, 2, 3]), [0, 0.5])).all()
