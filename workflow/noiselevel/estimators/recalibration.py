"""Refit a model's intercept, so that its risks add up to the events in the sample as drawn."""

from dataclasses import dataclass

import numpy as np

from noiselevel.estimators.estimator import Estimator, Fits, Link
from noiselevel.estimators.resampling import Resampled
from noiselevel.numerics.arrays import Floats, Index, probabilities
from noiselevel.numerics.points import Points
from noiselevel.numerics.roots import rising_roots


def intercept_shifts(logit: Floats, positives: Floats, negatives: Floats) -> Floats:
    """For each row of logits, the shift after which the risks average to the event rate."""
    weight = np.broadcast_to(positives + negatives, logit.shape)
    odds = positives.sum(axis=-1) / negatives.sum(axis=-1)
    log_odds = np.broadcast_to(np.log(odds), len(logit))

    def excess(models: Index, shift: Floats) -> tuple[Floats, Floats]:
        """The log odds of the mean shifted risk less those of the event rate, and its derivative.

        Log odds keep their digits at any rate, and are nearly linear in the shift.
        """
        q, not_q = probabilities(logit[models] + shift[:, None])
        own = weight[models]
        expected = own * q
        events, others = expected.sum(axis=1), np.vecdot(own, not_q)
        slope = np.vecdot(expected, not_q) * (1 / events + 1 / others)
        return np.log(events / others) - log_odds[models], slope

    return rising_roots(excess, log_odds - logit.max(axis=1) - 1, log_odds - logit.min(axis=1) + 1)


@dataclass(frozen=True)
class Recalibrated(Link):
    estimator: Estimator
    name: str
    label: str

    def __post_init__(self) -> None:
        for shared in ("needs", "cost", "loss", "in_own_units"):
            vars(self)[shared] = getattr(self.estimator, shared)

    def fit(self, points: Points, rng: np.random.Generator | None = None) -> Fits:
        fits = self.estimator.fit(points, rng)
        logits = points.logit(fits.line)
        for index, classifier in fits.classifiers.items():
            logits[index] = classifier.logits(points.design[index])
        exist, shifts = np.all(np.isfinite(logits), axis=1), np.zeros(len(logits))
        shifts[exist] = intercept_shifts(logits[exist], *points.take(exist)[1:])
        fits.shift(shifts)
        if isinstance(self.estimator, Resampled):  # whose error is that of another intercept
            fits.covariance[:, 0] = fits.covariance[:, :, 0] = np.nan
        return fits
