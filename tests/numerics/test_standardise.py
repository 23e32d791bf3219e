"""Which columns of a design the earlier ones imply."""

import numpy as np
import pytest

from noiselevel.numerics.standardise import independent_columns, rescale


@pytest.mark.parametrize("seed", range(10))
def test_a_nearly_collinear_column_does_not_hide_which_one_is_implied(seed):
    a, b, c, noise, last = np.random.default_rng(seed).normal(size=(5, 200))
    X = np.column_stack([a, b, c, a + b, c + last + 2e-6 * noise, last])
    points = rescale(X, np.arange(200.0) % 2, np.ones(200)).points
    assert np.flatnonzero(~independent_columns(points)).tolist() == [4]  # after the intercept
