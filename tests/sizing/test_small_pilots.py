"""A pilot that is too small to fix the size gets a range, and a size that allows for its luck."""

import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

from noiselevel import sample_size
from noiselevel.api.size_population import read_rows
from noiselevel.errors import Refusal
from noiselevel.sizing.follow_ups import PilotRange, RoughSize, allow_for_luck

NEEDED = 2220  # for a slope of 0.9, in the population that `pilot` draws from


def pilot(seed, rows=200):
    """Eight normal predictors with equal effects, a prevalence of 0.1 and a true AUC of 0.665."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 8))
    y = rng.random(rows) < expit(-2.34 + 0.61 * X.sum(axis=1) / math.sqrt(8))
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def size(frame, **asked):
    return sample_size(population=frame, outcome="y", progress=False, **asked)


@pytest.mark.slow
def test_a_lucky_pilot_gets_a_size_that_is_enough_and_is_described_at_it():
    found = size(pilot(7), calibration_slope=0.9)
    assert found.allowance.least < found.allowance.n < NEEDED / 2 and found.n > NEEDED
    first = found.summary.splitlines()[0]
    assert first.startswith(f"Plan for {found.n:,} rows ({found.events:.0f} events)")
    assert first.endswith(f"from {found.allowance.least:.0f} to {found.n:,}.")
    assert found.n_low <= found.n <= found.n_high < 1.1 * found.n
    assert found.auc == pytest.approx(found.pilot_range.auc.low, abs=0.005)
    assert f"a true AUC of {found.auc:.3f}" in " ".join(found.summary.split())
    slope = found.performance.set_index("quantity").loc["calibration_slope", "value"]
    assert slope == pytest.approx(0.9, abs=0.015)
    # Eight stated predictors with that AUC and prevalence have none of the pilot's rows.
    stated = sample_size(prevalence=found.prevalence, auc=found.auc, predictors=8, n=found.n)
    model = stated.model.set_index("quantity")
    assert model.loc["calibration_slope", "median"] == pytest.approx(0.9, abs=0.02)


def test_the_range_adds_the_errors_in_the_auc_and_the_rate_in_squares():
    frame = pilot(7)
    population = read_rows(frame, {"outcome": "y"}, None, [], True)
    rate = frame.y.mean()
    low, high = expit(sm.Logit(frame.y, np.ones(200)).fit(disp=0).conf_int().iloc[0])
    up, down = (math.log(rate * (1 - rate) / (p * (1 - p))) for p in (low, high))
    ends = PilotRange(population.pilot_auc, RoughSize(1500, 0, 0), RoughSize(800, 0, 0))
    allowance = allow_for_luck(population, 1000, ends)
    assert allowance.least == pytest.approx(1000 / math.exp(math.hypot(math.log(0.8), down)))
    planned = allowance.planned.prevalence
    top = 1500 * rate * (1 - rate) / (planned * (1 - planned))
    assert top == pytest.approx(1000 * math.exp(math.hypot(math.log(1.5), up)), rel=0.005)


@pytest.mark.parametrize(("most", "is_wide"), [(1590, False), (1610, True)])
def test_with_a_known_prevalence_a_factor_of_two_between_the_ends_decides(most, is_wide):
    population = read_rows(pilot(7), {"outcome": "y", "prevalence": 0.05}, None, [], True)
    ends = PilotRange(population.pilot_auc, RoughSize(most, 0, 0), RoughSize(800, 0, 0))
    allowance = allow_for_luck(population, 1000, ends)
    assert (allowance is not None) == is_wide
    if is_wide:
        assert (allowance.least, allowance.planned.prevalence) == pytest.approx((800, 0.05))


@pytest.mark.slow
def test_a_power_allows_for_an_event_rate_that_few_events_leave_open():
    asked = {"test": "x0", "odds_ratio": 1.5, "power": 0.8, "auc": 0.665}
    found, known = size(pilot(2), **asked), size(pilot(2), **asked, prevalence=0.07)
    assert known.allowance is None and known.summary.startswith("You need")
    assert found.allowance.n == pytest.approx(known.n, rel=0.06)
    assert found.n == pytest.approx(1.6 * known.n, rel=0.1)  # 14 events allow a rate of 0.042


@pytest.mark.slow
def test_a_pilot_whose_auc_could_be_one_half_has_no_safe_size():
    with pytest.raises(Refusal, match=r"any size to be safe.*\(0\.500 to .*Give the `auc`"):
        size(pilot(58).filter(["x0", "y"]), calibration_slope=0.9)


def test_a_given_size_says_that_it_trusts_the_pilot():
    found = size(pilot(7), n=1000, calibration_slope=0.9)
    assert "`auc` at the lower end of its 95% interval, 0.663" in " ".join(found.summary.split())
