"""The squared error of every step function of one predictor, by sorting and cumulative sums.

Step functions are the limits of ever steeper lines. Values omit the positives' total weight, so
predicting 1 for a group costs its negatives less its positives, and predicting 0 costs nothing.
"""

import numpy as np

from noiselevel.estimators.divergence import LAST_LOSS
from noiselevel.numerics.arrays import Floats, Index, Mask
from noiselevel.numerics.points import Points

# These constants are judgements. benchmarks/fits.py counts the global minima that are missed.
_THRESHOLDS = 3  # the best steps that are smoothed into starts
_SPANS = (2, 5, 14)  # observations on each side over which a smoothed step rises
_RISE = 6.0  # logits over that width: from a rate of 5% to one of 95%


class StepFunctions:
    """Every rising or falling step of each data set. `least` is the value of the best one."""

    def __init__(self, points: Points) -> None:
        ordered = _in_order(points)
        self._x, positives, negatives = self._ordered = ordered
        # The weight of one observation, so that scaling all weights changes nothing.
        self.unit = np.where(positives > 0, positives, np.inf).min(axis=1)
        self._count = np.cumsum(positives + negatives, axis=1) / self.unit[:, None]
        falling, least_falling, at_falling = _falling_steps(ordered)
        rising, least_rising, at_rising = _falling_steps(ordered[..., ::-1])
        self._values = np.concatenate([falling, rising[:, ::-1]], axis=1)  # a column for each gap
        self.least = np.minimum(least_falling, least_rising)
        self._rises = least_rising < least_falling
        self._through = np.where(self._rises, self._x.shape[1] - 1 - at_rising, at_falling)

    def best_lines(self, sets: Mask) -> Floats:
        """Lines just steep enough to predict within 1e-8 of the best step, at every point."""
        x, positives, negatives = self._ordered[:, sets]
        through = np.take_along_axis(x, self._through[sets, None], axis=1)
        events, others = (np.sum(own, axis=1, where=x == through) for own in (positives, negatives))
        sure, sign = -np.log(LAST_LOSS), np.where(self._rises[sets], 1, -1)
        logit = np.clip(np.log(events / others), -sure, sure)
        up = sign[:, None] * (x - through)
        above, below = (np.min(way, axis=1, where=way > 0, initial=np.inf) for way in (up, -up))
        slope = sign * np.maximum((sure - logit) / above, (sure + logit) / below)
        return np.column_stack([logit - slope * through[:, 0], slope])

    def smoothed(self) -> tuple[Floats, Floats]:
        """Starting lines of several slopes through the best steps, and the steps' errors."""
        x, count = self._x, self._count
        sets, gaps = np.arange(len(x)), x.shape[1] - 1
        lines, values = [], []
        for column in np.argsort(self._values, axis=1, kind="stable")[:, :_THRESHOLDS].T:
            rises, gap = np.divmod(column, gaps)
            threshold = (x[sets, gap] + x[sets, gap + 1]) / 2
            here = count[sets, gap, None]
            for span in _SPANS:
                low = np.minimum(np.sum(count <= here - span, axis=1), gap)
                high = np.clip(np.sum(count < here + span, axis=1), gap + 1, gaps)
                with np.errstate(divide="ignore", invalid="ignore"):
                    slope = (2 * rises - 1) * _RISE / (x[sets, high] - x[sets, low])
                    lines.append(np.column_stack([-slope * threshold, slope]))
                values.append(self._values[sets, column])
        return np.stack(lines, axis=1), np.stack(values, axis=1)


def _in_order(points: Points) -> Floats:
    """The x, positives and negatives (3, r, m) of each data set, sorted by x."""
    present = points.positives + points.negatives > 0
    # Padding joins the largest x, so that it opens no false gap.
    largest = np.where(present, points.x, -np.inf).max(axis=1, keepdims=True)
    x = np.where(present, points.x, largest)
    order = np.argsort(x, axis=1, kind="stable")
    parts = (x, points.positives, points.negatives)
    return np.array([np.take_along_axis(part, order, axis=1) for part in parts])


def _falling_steps(ordered: Floats) -> tuple[Floats, Floats, Index]:
    """The squared error of predicting 1 below each gap between sorted x values, and 0 above it.

    Also returns the least error of any falling step, and the point that this step passes through.
    Errors omit the positives' total weight. A gap that is not a local minimum gets infinity.
    """
    x, positives, negatives = ordered
    ends_tie = np.ones(x.shape, bool)
    ends_tie[:, :-1] = x[:, 1:] != x[:, :-1]
    earlier_positives, tied_positives = _running_totals(positives, ends_tie)
    earlier_negatives, tied_negatives = _running_totals(negatives, ends_tie)
    before_point = earlier_negatives - earlier_positives
    after_point = before_point + tied_negatives - tied_positives

    # A step may also pass through a value of x, and predict the rate of the points tied there.
    # Counted from before that point, its gain keeps its digits among 1e15 negatives.
    with np.errstate(invalid="ignore"):
        on_point = before_point - tied_positives**2 / (tied_positives + tied_negatives)
    on_point[~(ends_tie & np.isfinite(on_point))] = np.inf

    follows_positive = ends_tie[:, :-1] & (tied_positives[:, :-1] > 0)
    may_precede_negative = (negatives[:, 1:] > 0) | ~ends_tie[:, 1:]
    gaps = np.where(follows_positive & may_precede_negative, after_point[:, :-1], np.inf)
    return gaps, on_point.min(axis=1, initial=0), on_point.argmin(axis=1)


def _running_totals(weight: Floats, ends_tie: Mask) -> tuple[Floats, Floats]:
    """For each sorted point, the total weight at smaller x, and the weight so far at its own x."""
    running = np.cumsum(weight, axis=1)
    before_tie = np.zeros_like(running)
    before_tie[:, 1:] = np.maximum.accumulate(running * ends_tie, axis=1)[:, :-1]
    return before_tie, running - before_tie
