"""What must also hold before an aim counts as met.

A standard error is worth nothing if its interval misses, nor is power if the test rejects a true
null, nor a median calibration slope if single slopes are wild. Each safeguard is itself an aim, so
the same search can find the size at which it holds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from noiselevel.errors import Refusal
from noiselevel.metrics.intervals import Estimate, quantiles
from noiselevel.numerics.arrays import Z95, Floats, Mask
from noiselevel.report.wording import percent
from noiselevel.simulation.replicates import Columns, Judge, are_classifiers
from noiselevel.sizing.aims import Aim, CalibrationSlope, Power, StandardError, metrics_for, share
from noiselevel.sizing.simulation import Simulation

_LEAST_COVERAGE = 0.9  # twice the nominal share of misses, as the test may have twice its level
_LEAST_LEVEL = 0.01  # a stricter test is checked at this level, as its errors are too rare to see
_USABLE_SLOPES, _SHARE_IN_TAIL = (0.5, 1.5), 0.05  # a judgement of what can still be used


class Safeguard(Aim):
    is_chance = True

    def holds(self, fits: Columns) -> bool:
        return self.estimate(fits).value >= self.target

    def shortfall(self, fits: Columns) -> str:
        """A clause that says how the safeguard fails in these fits."""
        return f"the {self.label} is {percent(self.estimate(fits).value, decimals=1)}"


class Coverage(Safeguard):
    name, label, column = "coverage", "chance that the 95% interval covers", "covers"

    def __str__(self) -> str:
        return (
            f"a 95% interval for {self.term} that covers in at least {self.target:.0%} of samples"
        )

    def conditions(self, fits: Columns) -> list[Floats]:
        """For each sample, 1 if its interval covers the true effect and 0 if it misses.

        A sample with no interval scores the target itself, and so tips neither way.
        """
        return [np.nan_to_num(fits[self.column], nan=self.target)]

    def estimate(self, fits: Columns) -> Estimate:
        covers = fits[self.column][np.isfinite(fits[self.column])]
        return share(covers == 1) if len(covers) else Estimate()

    def shortfall(self, fits: Columns) -> str:
        if np.isnan(fits[self.column]).all():
            return "no sample gives a 95% interval"
        return super().shortfall(fits)


@dataclass(frozen=True)
class Level(Safeguard):
    alpha: float
    name, label, column = "level", "chance of keeping a true null", "null_statistic"

    def __str__(self) -> str:
        return (
            f"a test at level {self.alpha:g} that rejects a true null in at most "
            f"{200 * self.alpha:g}% of samples"
        )

    def rejects(self, fits: Columns) -> Mask:
        return fits[self.column] > -NormalDist().inv_cdf(self.alpha / 2)

    def conditions(self, fits: Columns) -> list[Mask]:
        return [~self.rejects(fits)]

    def holds(self, fits: Columns) -> bool:
        return self.column in fits and super().holds(fits)

    def shortfall(self, fits: Columns) -> str:
        if self.column not in fits:
            return "the events are too few to simulate the test under a true null"
        rate = percent(float(self.rejects(fits).mean()), decimals=1)
        return f"a test at level {self.alpha:g} rejects a true null in {rate} of samples"


class SlopeRange(Safeguard):
    name, column = "slope_range", "calibration_slope"
    label = "chance of a usable slope, worse side"

    def __str__(self) -> str:
        low, high = _USABLE_SLOPES
        return f"usable calibration slopes, whose middle 90% lies within {low} to {high}"

    def conditions(self, fits: Columns) -> list[Mask]:
        low, high = _USABLE_SLOPES
        return [fits[self.column] >= low, fits[self.column] <= high]

    def estimate(self, fits: Columns) -> Estimate:
        """The share of slopes of at least 0.5, or the share of at most 1.5 if that is smaller."""
        return min(map(share, self.conditions(fits)))

    def shortfall(self, fits: Columns) -> str:
        slopes = fits[self.column]
        if not len(known := slopes[~np.isnan(slopes)]):
            return "no sample gives a calibration slope"
        low, high = quantiles(known, [_SHARE_IN_TAIL, 1 - _SHARE_IN_TAIL])
        said = f"the middle 90% of slopes is {low:z.2f} to {high:z.2f}"
        if len(known) < len(slopes):
            lacking = percent(1 - len(known) / len(slopes), decimals=1)
            said += f", and {lacking} of samples give none"
        return said


def safeguards_for(aims: Sequence[Aim]) -> list[Safeguard]:
    """The safeguards that these aims bring with them."""
    safeguards: list[Safeguard] = []
    for aim in (aim for aim in aims if aim.is_asked):
        if isinstance(aim, Power) and aim.alpha < 0.5:
            level = max(aim.alpha, _LEAST_LEVEL)
            safeguards.append(Level(1 - 2 * level, level))
        elif isinstance(aim, StandardError):
            safeguards.append(Coverage(_LEAST_COVERAGE, term=aim.term))
        elif isinstance(aim, CalibrationSlope):
            safeguards.append(SlopeRange(1 - _SHARE_IN_TAIL))
    return safeguards


def tests_level(aims: Sequence[Aim]) -> bool:
    return any(isinstance(aim, Level) for aim in aims)


def fits_for(
    simulation: Simulation,
    aims: Sequence[Aim],
    n: int,
    samples: int,
    purpose: str,
    metrics: Sequence[str] = (),
    judges: Sequence[Judge] = (),
) -> Columns:
    """Simulate fits to samples of n rows, with every column that these aims need.

    Any `metrics` that are given are computed in place of those that the aims need.
    """
    fits = simulation.fit(n, samples, purpose, metrics or metrics_for(aims), judges=judges)
    _require_standard_errors(simulation, aims, fits)
    error, se = np.abs(fits["theta_hat"] - simulation.population.theta), fits["se_theta"]
    fits[Coverage.column] = np.where(np.isfinite(se), error <= Z95 * se, np.nan)
    if tests_level(aims) and simulation.without_effect.can_draw(n):
        fits[Level.column] = simulation.null_statistics(n, samples, purpose)
    return fits


def _require_standard_errors(simulation: Simulation, aims: Sequence[Aim], fits: Columns) -> None:
    reported = fits["se_theta"][~np.isnan(fits["theta_hat"])]
    needing = [aim.name for aim in aims if aim.is_asked and aim.column == "se_theta"]
    if needing and (are_classifiers(fits).any() or (len(reported) and np.isnan(reported).all())):
        raise Refusal(
            f"{simulation.estimator.label} reports no standard error, which "
            f"the aim {needing[0]!r} needs. Choose another estimator, or an aim for calibration"
        )
