"""What is lost if all of the rarer class is kept, with only a random part of the other.

This is a case-control design. Each sample is fitted whole and in part, so the comparisons are
paired. A fit to a part is judged after its intercept is corrected for the rows that were dropped.
"""

import math
from typing import NamedTuple

import numpy as np

from noiselevel.estimators.estimator import Estimator
from noiselevel.estimators.minimiser import MAXIMUM_LIKELIHOOD
from noiselevel.estimators.models import Lines
from noiselevel.estimators.resampling import Undersampled
from noiselevel.metrics.evaluation import excess_risks
from noiselevel.metrics.intervals import Estimate
from noiselevel.numerics.arrays import Z95, Floats
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.simulation.replicates import LINES, Columns
from noiselevel.sizing.simulation import Simulation

_RATIOS = (100, 20, 5, 1)  # which add about 1%, 5%, 20% and 100% to a weak effect's variance
_WORTHWHILE = 0.85  # the largest share kept that is worth a row
# Pairs need few samples. The work for each row is about a sixth of a second.
_WORK, _FEWEST_SAMPLES, _MOST_SAMPLES = 1.5e6, 50, 1000
_FEWEST_PAIRS = 10  # of fits, below which a mean loss is mostly chance; a judgement


class Downsampled(NamedTuple):
    """What down-sampling the commoner class to one ratio costs: a row of downsampling.csv.

    Each loss is a mean over the samples in which both fits give it, with its Monte Carlo interval.
    """

    ratio: float  # rows of the commoner class for each of the rarer
    rows: float  # expected, of both classes
    share_kept: float  # of the commoner class
    intercept_shift: float  # to add to a fit to the rows that are kept
    se_rise: float  # as a share of the standard error with every row
    se_rise_low: float
    se_rise_high: float
    log_loss_rise: float  # as a share of the best model's log loss
    log_loss_rise_low: float
    log_loss_rise_high: float
    auc_fall: float
    auc_fall_low: float
    auc_fall_high: float
    effect_shift: float  # of the tested term's log odds ratio, in standard errors with every row
    effect_shift_low: float
    effect_shift_high: float
    estimate_lost: float  # the share of the `samples` whose part gives no estimate
    samples: int  # that give an estimate with every row


def estimator_for_parts(estimator: Estimator) -> Estimator:
    """The estimator for down-sampled data: this one if likelihood-based, or maximum likelihood.

    The correction of the intercept is exact only for the likelihood.
    """
    return estimator if estimator.loss is CROSS_ENTROPY else MAXIMUM_LIKELIHOOD


def downsampled(simulation: Simulation, n: int) -> list[Downsampled] | None:
    """Simulate what down-sampling n rows loses, at each ratio that drops enough rows to matter.

    The result is None if that cannot be simulated.
    """
    population, estimator = simulation.population, estimator_for_parts(simulation.estimator)
    rate, drops_events = population.rarer_share, population.prevalence > 0.5
    shares = {ratio: ratio * rate / (1 - rate) for ratio in _RATIOS}
    if not (shares := {ratio: kept for ratio, kept in shares.items() if kept <= _WORTHWHILE}):
        return []
    # Samples that serve a fit to every row may be too coarse for a fit to a few of them.
    paired = Simulation(population, Undersampled(1), simulation.seed, simulation.progress)
    if not paired.can_draw(n):
        return None
    work = _WORK / estimator.cost[population.predictors > 1]
    samples = min(max(paired.affordable(n, work), _FEWEST_SAMPLES), _MOST_SAMPLES)

    def fit(method: Estimator) -> Columns:
        fits = paired.fit(n, samples, "down-sampling", ["auc"], method)
        return fits | excess_risks(population.at_any_size, Lines(fits[LINES]))

    whole, rows = fit(estimator), []
    if (ok := ~np.isnan(whole["theta_hat"])).sum() < _FEWEST_PAIRS:
        return None
    for ratio, kept in shares.items():
        part = fit(Undersampled(ratio, True, drops_events, estimator=estimator))
        more_loss = part["excess_cross_entropy"] - whole["excess_cross_entropy"]
        rows.append(
            Downsampled(
                ratio,
                n * rate * (1 + ratio),
                kept,
                -math.log(kept) if drops_events else math.log(kept),
                *_mean(part["se_theta"] / whole["se_theta"] - 1),
                *_mean(more_loss / population.cross_entropy),
                *_mean(whole["auc"] - part["auc"]),
                *_mean((part["theta_hat"] - whole["theta_hat"]) / whole["se_theta"]),
                float(np.mean(np.isnan(part["theta_hat"][ok]))),
                int(ok.sum()),
            )
        )
    return rows


def _mean(losses: Floats) -> Estimate:
    """The mean of the finite losses with its 95% interval, or NaN if there are too few of them.

    A median would understate the loss, since small losses are skewed and often negative.
    """
    if len(known := losses[np.isfinite(losses)]) < _FEWEST_PAIRS:
        return Estimate()
    mean, reach = float(known.mean()), Z95 * float(known.std(ddof=1)) / math.sqrt(len(known))
    return Estimate(mean, mean - reach, mean + reach)
