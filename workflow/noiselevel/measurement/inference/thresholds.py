"""The table of thresholds: how well flagging each risk at or above a threshold does.

Everything in it is a function of three shares: the event rate, the sensitivity and the false
positive rate. Each share gets Wilson's interval at its effective sample size. Net benefit's
interval is built from those three by the method of variance estimates recovery (MOVER; Zou and
Donner, 2008), so it too keeps a width when a share is 0 or 1. The PPV is the threshold at which the
same decisions would have no net benefit, so its limits are where net benefit's are 0, as in
Fieller's method for a ratio.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from noiselevel.data.cases import Cases
from noiselevel.metrics.decisions import decide, default_thresholds, least_logits, odds
from noiselevel.metrics.intervals import wilson_interval
from noiselevel.numerics.arrays import Z95, Floats, Mask

_MEASURES = ("sensitivity", "specificity", "ppv", "net_benefit")
_COLUMNS = [f"{name}{end}" for name in _MEASURES for end in ("", "_low", "_high")]


class _Sizes(NamedTuple):
    """What one class's effective sample size rests on, whatever the threshold."""

    most: float  # Kish's size, which allows for the weights alone
    cautious: float  # Kish's size if the cases of a group were all alike
    few_groups: float  # the factor that turns a normal interval into Student's

    @classmethod
    def of(cls, cases: Cases, rows: Mask) -> "_Sizes":
        most = replace(cases, group=None).effective_units(rows)
        cautious = cases.effective_units(rows)
        if cases.group is None:
            return cls(most, cautious, 1)
        # Rare events fall unevenly into groups, so the degrees of freedom are the effective ones.
        quantile = stdtrit(cautious - 1, 0.975) if cautious >= 2 else math.nan
        return cls(most, cautious, (Z95 / quantile) ** 2)

    def effective(self, share: float, variance: float) -> float:
        """The size of a simple sample in which the share would have this variance."""
        if not variance > 0 or math.isnan(
            self.few_groups
        ):  # a share of 0 or 1, or under two groups
            return self.cautious
        return min(share * (1 - share) / variance, self.most) * self.few_groups


def threshold_table(
    cases: Cases, logit: Floats | None, thresholds: Sequence[float] | None = None
) -> pd.DataFrame:
    """The table of sensitivity, specificity, PPV and net benefit at each threshold, with intervals.

    If `logit` is None, only the net benefit of treating everyone has a value.
    """
    risks = np.unique(np.array(thresholds, float)) if thresholds else default_thresholds(cases.rate)
    found = decide(cases.predictions(np.zeros(len(cases.y)) if logit is None else logit), risks)
    table = pd.DataFrame(np.nan, range(len(risks)), _COLUMNS)
    if logit is not None:
        sizes = _Sizes.of(cases, cases.y), _Sizes.of(cases, ~cases.y)
        flagged = (logit >= least for least in least_logits(risks))
        limits = [_limits(cases, sizes, *rule) for rule in zip(flagged, odds(risks), strict=True)]
        for name, (low, high) in zip(_MEASURES, np.transpose(limits, (1, 2, 0)), strict=True):
            value = getattr(found, name)
            # Rounding must not put a value outside its limits, and one that is NaN has none.
            table[name], table[f"{name}_low"] = value, np.minimum(low, value)
            table[f"{name}_high"] = np.maximum(high, value)
    table.insert(0, "threshold", risks)
    return table.assign(net_benefit_treat_all=found.net_benefit_treat_all)


def _limits(
    cases: Cases, sizes: tuple[_Sizes, _Sizes], flagged: Mask, harm: float
) -> list[tuple[float, float]]:
    """The 95% limits of sensitivity, specificity, PPV and net benefit for the `flagged` rows.

    `harm` is the cost of a false positive, counted in true positives.
    """
    shares, low, high, correlation = _three_shares(cases, sizes, flagged)
    rate, sensitivity, false_rate = shares
    # Net benefit is rate · sensitivity - harm · (1 - rate) · false_rate. Each row holds one of its
    # two products, with that product's gradient in the three shares.
    products = np.array([rate * sensitivity, (1 - rate) * false_rate])
    gradients = np.array([[sensitivity, rate, 0], [-false_rate, 0, 1 - rate]])
    worst, best = np.array([*low[:2], high[2]]), np.array([*high[:2], low[2]])
    moves = (gradients * (limits - shares) for limits in (worst, best))
    downward, upward = (move @ correlation @ move.T for move in moves)

    contrast = np.array([1, -harm])
    fall, rise = (math.sqrt(max(contrast @ side @ contrast, 0)) for side in (downward, upward))
    benefit = contrast @ products
    ppv = _least_share(products, downward), 1 - _least_share(products[::-1], upward[::-1, ::-1])
    return [(low[1], high[1]), (1 - high[2], 1 - low[2]), ppv, (benefit - fall, benefit + rise)]


def _three_shares(
    cases: Cases, sizes: tuple[_Sizes, _Sizes], flagged: Mask
) -> tuple[Floats, Floats, Floats, Floats]:
    """The event rate, sensitivity and false positive rate, their two limits and correlations."""
    shares, influence = np.empty(3), np.empty((3, len(flagged)))
    everyone = np.ones_like(flagged)
    for i, (hit, among) in enumerate(
        [(cases.y, everyone), (flagged, cases.y), (flagged, ~cases.y)]
    ):
        hits, misses = cases.mass @ (hit & among), cases.mass @ (~hit & among)
        shares[i] = hits / (hits + misses)
        influence[i] = among * (hit - shares[i]) / (hits + misses)
    covariance = cases.covariance_of_sum(influence)
    variances = np.diag(covariance)
    with np.errstate(divide="ignore", invalid="ignore"):
        # A design that fixes the rate leaves it no variance, and so an interval of no width.
        rate_size = shares[0] * (1 - shares[0]) / variances[0] * (Z95 / cases.quantile) ** 2
        correlation = np.nan_to_num(covariance / np.sqrt(np.outer(variances, variances)))
    np.fill_diagonal(correlation, 1)
    counts = [rate_size, *map(_Sizes.effective, sizes, shares[1:], variances[1:])]
    return shares, *wilson_interval(shares, np.array(counts)), correlation


def _least_share(pair: Floats, covariance: Floats) -> float:
    """The lower confidence limit of a / (a + b), for `pair` = (a, b), by Fieller's method."""
    (aa, ab), (_, bb) = np.outer(pair, pair) - covariance
    if aa <= 0:  # a itself may be 0
        return 0.0
    return float(aa / (aa + ab + math.sqrt(max(ab**2 - aa * bb, 0))))
