"""Populations of weighted rows give the results of published simulations."""

import published
import pytest


@pytest.mark.slow
@pytest.mark.parametrize("estimator", published.CARRIERO)
def test_carrieros_corrections(estimator):
    slope, auc = published.carriero(estimator, 400)
    assert slope == pytest.approx(published.CARRIERO[estimator][0], abs=0.04)
    assert auc == pytest.approx(published.CARRIERO[estimator][1], abs=0.006)


@pytest.mark.slow
@pytest.mark.parametrize("n", published.SAMPLESIZEDEV)
def test_samplesizedevs_measures(n):
    ours = published.samplesizedev(n, 1000)
    assert ours[:3] == pytest.approx(published.SAMPLESIZEDEV[n][:3], rel=0.03)
    # The published net benefits exceed the true model's, which no fitted model can.
    assert ours[3:] == pytest.approx(published.by_brute_force(n, 200)[1:], rel=0.015)
