"""Populations of weighted rows give the results of published simulations."""

import published
import pytest

import noiselevel
from two_classes import two_normal_classes

# Carriero and others (doi 10.1002/sim.10320), scenario 6: the median calibration slope and AUC.
CARRIERO = {
    "cross_entropy": (0.897, 0.840),
    "undersampled": (0.537, 0.817),
    "oversampled": (0.723, 0.837),
    "smote": (0.620, 0.836),
}


@pytest.mark.slow
@pytest.mark.parametrize("estimator", CARRIERO)
def test_carrieros_corrections(estimator):
    entry = {"file": two_normal_classes(), "risk": "risk", "weights": "weight"}
    fits = noiselevel.simulate_fits(
        population=entry, n=1797, estimator=estimator, replicates=400, prediction=True
    )
    slope, auc = fits[["calibration_slope", "auc"]].median()
    assert slope == pytest.approx(CARRIERO[estimator][0], abs=0.04)
    assert auc == pytest.approx(CARRIERO[estimator][1], abs=0.006)


@pytest.mark.slow
@pytest.mark.parametrize("n", published.SAMPLESIZEDEV)
def test_samplesizedevs_measures(n):
    ours = published.samplesizedev(n, 1000)
    assert ours[:3] == pytest.approx(published.SAMPLESIZEDEV[n][:3], rel=0.03)
    # The published net benefits exceed the true model's, which no fitted model can.
    assert ours[3:] == pytest.approx(published.by_brute_force(n, 200)[1:], rel=0.015)
