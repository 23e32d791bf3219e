"""An aim counts as met only where the interval, the test or the single slopes can be trusted."""

import math

import numpy as np
import pytest

from noiselevel import sample_size, simulate_fits
from noiselevel.errors import Refusal


def replicates(n, prevalence, theta, estimator, **options):
    """From the study's streams, which the search does not use."""
    return simulate_fits(
        n=n, theta=theta, lam=n * prevalence, sigma=1, estimator=estimator, **options
    )


def words(found):
    return " ".join(found.summary.split())


@pytest.mark.slow
def test_a_standard_error_whose_interval_never_covers_is_refused():
    with pytest.raises(Refusal, match=r"no n up to 1e15 gives a 95% interval.*covers is 1\d\.\d%"):
        sample_size(prevalence=0.001, odds_ratio=3, se=0.2, estimator="focal")


@pytest.mark.slow
def test_a_standard_error_waits_until_its_interval_covers():
    found = sample_size(prevalence=0.01, odds_ratio=2, se=0.5, estimator="balanced")
    fits = replicates(found.n, 0.01, math.log(2), "balanced", replicates=10_000)
    covered = (fits["theta_hat"] - math.log(2)).abs() <= 1.96 * fits["se_theta"]
    assert covered.mean() == pytest.approx(0.9, abs=0.012)
    assert "most demanding aim is a 95% interval for X that covers" in words(found)


@pytest.mark.slow
def test_power_waits_until_the_test_keeps_its_level():
    found = sample_size(prevalence=0.001, odds_ratio=3, power=0.8, estimator="balanced")
    fits = replicates(found.n, 0.001, 0, "balanced", replicates=10_000)
    assert (fits["theta_hat"].abs() > 1.96 * fits["se_theta"]).mean() == pytest.approx(
        0.1, abs=0.012
    )
    assert "rejects a true null in at most 10%" in words(found)


@pytest.mark.slow
@pytest.mark.parametrize("alpha", [0.05, pytest.param(1e-6, marks=pytest.mark.slow)])
def test_power_from_too_small_a_standard_error_is_refused(alpha):
    def overconfident(X, y, weights, rng):
        events = weights @ y
        return 0, [weights @ (y * X[:, 0]) / events], [0.5 / math.sqrt(events)]

    with pytest.raises(Refusal, match="no n up to 1e15 gives a test at level"):
        sample_size(
            prevalence=1e-4, odds_ratio=1.5, power=0.8, alpha=alpha, estimator=overconfident
        )


@pytest.mark.slow
def test_a_median_slope_waits_until_single_slopes_are_usable(tmp_path):
    asked = {"prevalence": 0.1, "odds_ratio": 2.72, "calibration_slope": 0.9}
    found = sample_size(**asked, estimator="firth", out=tmp_path)
    slopes = replicates(found.n, 0.1, 1, "firth", replicates=6000, prediction=True)
    low, high = np.quantile(slopes["calibration_slope"].fillna(np.inf), [0.05, 0.95])
    assert low > 0.5
    assert high == pytest.approx(1.5, abs=0.04)
    assert "middle 90% lies within 0.5 to 1.5" in words(found)
    assert set(found.curve["aim"]) == {"calibration_slope", "slope_range"}
