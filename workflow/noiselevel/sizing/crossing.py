"""Estimate where the aims come to be met, by drawing curves that agree with the trials.

Each condition's curve of chance against ln n is a Gaussian process (Rasmussen and Williams 2006):
a parabola, plus the wiggles of an Ornstein-Uhlenbeck process, which can climb a step without
swinging elsewhere. The wiggles' height is drawn from its posterior. So smooth trials give nearly
smooth curves, and rough trials give curves that may jump and fall wherever no size was tried. Each
draw has a last size at which it rises through the aims, and those sizes give the answer.
"""

from typing import NamedTuple

import numpy as np

from noiselevel.limits import MAX_N
from noiselevel.numerics.arrays import Floats, Index
from noiselevel.sizing.aims import Aim
from noiselevel.sizing.trials import Trials, neighbour, rounded_up

PRECISION = 0.03  # of the interval, on each side of the answer, unless a caller asks for less
_CURVES = 1000
# The prior, which was tuned on the known curves of `benchmarks/size.py --known`. It is in log
# odds, which rise by about 1 for each unit of x.
_PARABOLA = np.array([4.0, 4.0, 0.2])  # the spread of each coefficient
_HEIGHTS = {0.005: 30, 0.06: 1, 0.15: 1, 0.3: 1, 0.7: 1, 2.0: 1}  # of wiggles, with their weights


class Crossing(NamedTuple):
    n: int
    low: int  # the 95% Monte Carlo interval
    high: int
    closed: bool  # whether that interval ends within the sizes that were considered
    deciding: Aim
    precise: bool  # whether it is as narrow as was asked


def find_crossing(
    trials: Trials, sizes: Index, x: Floats, precision: float
) -> tuple[Crossing, Floats]:
    """The median and middle 95% of the plausible answers among `sizes`, and all of those answers.

    `x` is each size's place on the curves' axis. Trials of other sizes are ignored.
    """
    held, effective_size = _pooled(trials, sizes)
    rng = np.random.default_rng([trials.simulation.seed, len(trials.done)])
    conditions = zip(held, effective_size, trials.chances, strict=True)
    margins = np.array([_plausible_margins(x, *condition, rng) for condition in conditions])
    answers = _last_rises(sizes, margins.min(axis=0))

    quantiles = np.quantile(answers, [0.5, 0.025, 0.975], method="inverted_cdf")
    n, low, high = (rounded_up(min(end, sizes[-1])) for end in quantiles)
    # The curve may jump anywhere between two sizes that were tried, so the interval holds that gap.
    tried = sizes[effective_size[0] > 0]
    if tried[0] < n <= tried[-1]:
        low, high = (
            min(low, neighbour(tried[tried < n][-1], 1)),
            max(high, int(tried[tried >= n][0])),
        )
    closed_below = low > sizes[0] or sizes[0] == trials.least
    closed_above = quantiles[-1] <= sizes[-1] or sizes[-1] == MAX_N
    closed = bool(closed_below and closed_above)
    # Below 34 rows, 3% is less than a row, and one row on each side will do.
    precise = closed and max(n - low, high - n) <= max(precision * n, 1)
    before = max(int(np.searchsorted(sizes, n)) - 1, 0)
    deciding = trials.owners[margins[:, before].mean(axis=1).argmin()]
    return Crossing(n, low, high, closed, deciding, precise), answers


def _pooled(trials: Trials, sizes: Index) -> tuple[Floats, Floats]:
    """Total the trials at each size: the effective samples in which each condition held, and all.

    Both arrays are (conditions, sizes). The trials share one gain from their control variates. A
    small trial's own gain varies with its share, and so would bias the curve as a weight.
    """
    near = [trial for trial in trials.done if trial.n in sizes]
    samples = np.array([trial.samples * (sizes == trial.n) for trial in near])
    gain = np.sum([trial.effective_size for trial in near], axis=0)[:, None] / samples.sum()
    return gain * (np.array([trial.share for trial in near]).T @ samples), gain * samples.sum(
        axis=0
    )


def _last_rises(sizes: Index, margins: Floats) -> Floats:
    """For each curve, a column of `margins`, the sample size at which it last rises through 0.

    That is the first size if it is never below 0, and just beyond the last if it ends below 0.
    """
    fails = margins < 0
    answers = np.where(fails[-1], sizes[-1] + 1.0, sizes[0])
    rising = np.flatnonzero(fails.any(axis=0) & ~fails[-1])
    last = len(sizes) - 1 - fails[::-1, rising].argmax(axis=0)
    below, above = margins[last, rising], margins[last + 1, rising]
    answers[rising] = sizes[last] + np.diff(sizes)[last] * below / (below - above)
    return answers


def _plausible_margins(
    x: Floats, held: Floats, effective_size: Floats, chance: float, rng: np.random.Generator
) -> Floats:
    """Posterior draws (x, curves) of how far a condition's chance exceeds the required `chance`.

    At each x the condition `held` in so many of `effective_size` samples, which is 0 if x is
    untried. The scale is the arcsine of the root, on which a share's error does not depend on the
    share. It is stretched to match log odds near the chance. A quarter of a sample of each result
    removes its bias, to first order.
    """
    tried = effective_size > 0
    share = (held[tried] + 0.25) / (effective_size[tried] + 0.5)
    scale = np.sqrt(chance * (1 - chance)) / 2
    seen = (np.arcsin(np.sqrt(share)) - np.arcsin(np.sqrt(chance))) / scale
    variance = 1 / (4 * effective_size[tried] * scale**2)
    terms = np.vander(x, len(_PARABOLA), increasing=True) * _PARABOLA
    trend = terms @ terms[tried].T
    kernel = np.exp(-np.abs(x[:, None] - x))
    heights = np.array(list(_HEIGHTS))

    # These have an entry for each height.
    with_tried = trend + heights[:, None, None] ** 2 * kernel[:, tried]
    among_tried = with_tried[:, tried] + np.diag(variance)
    misfit = np.linalg.solve(among_tried, seen) @ seen
    log_evidence = -(misfit + np.linalg.slogdet(among_tried).logabsdet) / 2
    weights = np.exp(log_evidence - log_evidence.max()) * list(_HEIGHTS.values())
    drawn = rng.choice(len(heights), _CURVES, p=weights / weights.sum())

    # Matheron's rule: draw each curve and its trials freely, then correct it by the real trials.
    wiggles = np.linalg.cholesky(kernel) @ rng.standard_normal((len(x), _CURVES))
    curves = terms @ rng.standard_normal((len(_PARABOLA), _CURVES)) + heights[drawn] * wiggles
    noise = np.sqrt(variance)[:, None] * rng.standard_normal((len(seen), _CURVES))
    missed = seen[:, None] - curves[tried] - noise
    for height in np.unique(drawn):
        these = drawn == height
        curves[:, these] += with_tried[height] @ np.linalg.solve(
            among_tried[height], missed[:, these]
        )
    return curves
