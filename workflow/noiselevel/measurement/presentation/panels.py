"""The panels of calibration and of the decision curve, for a model or for a user's predictions.

Their rates are on the logit scale, so that rare ones are spread out.
"""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from scipy.special import expit, logit

from noiselevel.metrics.decisions import decide, default_thresholds
from noiselevel.populations.population import Predictions
from noiselevel.report.plots.marks import REFERENCE
from noiselevel.report.plots.style import GREY, Look, key, unjoined

_GRID = 200  # thresholds
_MARGIN = 0.5  # in logits, beyond the outermost thresholds
_MOST_MARKED = 12  # thresholds, past which their markers would hide the curve

_SMALLEST_DECIMAL = 1e-5  # past this, every tick is a power of ten


_ONE_CLASS: Look = {"mfc": "white", "ls": "", "ms": 4}
_CERTAIN: Look = {"color": "0.9", "lw": 0, "zorder": 0}
_FARTHEST = 35  # a logit, at which a double cannot tell the rate from 1
_RATES = ["predicted", "observed", "observed_low", "observed_high"]


def draw_calibration(ax: Axes, tables: Sequence[tuple[pd.DataFrame, Look]]) -> list[Artist]:
    """Draw each table of calibration in its look. Returns the entries for the legend."""
    logits = [logit(table[_RATES].to_numpy(float)) for table, _ in tables]
    every = np.concatenate(logits)
    shown = every[np.isfinite(every)].clip(-_FARTHEST, _FARTHEST)
    margin = max(0.35, 0.09 * np.ptp(shown))
    ends = (shown.min() - margin, shown.max() + margin)
    # No logit scale reaches a certain prediction, so it is drawn this far from the edge.
    inset = 0.03 * (ends[1] - ends[0])
    for values, (_, look) in zip(logits, tables, strict=True):
        predicted, observed, low, high = values.T
        predicted, both = predicted.clip(ends[0] + inset, ends[1] - inset), np.isfinite(observed)
        ax.vlines(predicted[both], low[both], high[both], color=look["color"], lw=0.9)
        ax.plot(predicted[both], observed[both], **unjoined(look))
        limit = np.where(observed < 0, high, low)[~both]
        ax.plot(predicted[~both], limit, color=look["color"], marker="D", **_ONE_CLASS)
    ax.plot(ends, ends, **REFERENCE)
    ax.set(xlim=ends, ylim=ends, box_aspect=1)
    ax.set(xlabel="predicted rate (dotted: perfect)", ylabel="observed rate")
    ticks = rate_ticks(ends[0] + 2 * inset, ends[1] - 2 * inset)  # clear of the margins
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks(list(ticks), list(ticks.values()))
    entries: list[Artist] = []
    if np.isinf(every[:, 1]).any():
        entries.append(
            key(color="black", marker="D", label="one class only: 95% limit", **_ONE_CLASS)
        )
    for end, inward, certain in ((ends[0], 1, every[:, 0].min()), (ends[1], -1, every[:, 0].max())):
        if abs(certain) > _FARTHEST:
            ax.axvspan(end, end + 2 * inward * inset, **_CERTAIN)
            entries.append(Patch(label="predicted 0 or 1", **_CERTAIN))
    return entries


_TREAT_ALL: Look = {"color": GREY, "ls": "--", "lw": 1.0, "label": "treat all"}


class Curve(NamedTuple):
    points: Predictions
    table: pd.DataFrame  # its rows of thresholds.csv
    look: Look


def draw_decisions(ax: Axes, curves: Sequence[Curve]) -> list[Artist]:
    """Draw curves of the same cases, the first with its intervals. Returns the legend's entries."""
    first = curves[0]
    rate = first.points.positives.sum() / first.points.weight.sum()
    chosen = logit(first.table["threshold"].to_numpy())
    spanned = np.concatenate([chosen, logit(default_thresholds(rate))])
    grid = np.union1d(np.linspace(spanned.min() - _MARGIN, spanned.max() + _MARGIN, _GRID), chosen)
    grid = grid[expit(grid) < 1]
    power = max(2, -math.floor(math.log10(rate)))
    cases = 10.0**power  # among which there is at least one event
    marked = np.isin(grid, chosen) & (len(chosen) <= _MOST_MARKED)
    for points, _, look in reversed(curves):  # so that the first lies on top
        found = decide(points, expit(grid))
        ax.plot(grid, cases * found.net_benefit, lw=1.0, markevery=marked, **look)
    highest = rate  # which perfect predictions would reach
    if marked.any():
        low, high = first.table["net_benefit_low"], first.table["net_benefit_high"]
        ax.vlines(chosen, cases * low, cases * high, color=first.look["color"], lw=0.9)
        highest = max(rate, high.max())
    (everyone,) = ax.plot(grid, cases * found.net_benefit_treat_all, zorder=1.5, **_TREAT_ALL)
    nobody = ax.axhline(0, label="treat none", zorder=1.5, **REFERENCE)
    # Treating all falls without bound, so only a little of the negative side is shown.
    ax.set(xlim=grid[[0, -1]], ylim=(-0.2 * cases * highest, 1.05 * cases * highest))
    among = f"{10**power:,}" if power <= 6 else f"$10^{{{power}}}$"
    ax.set(xlabel="threshold risk", ylabel=f"net benefit per {among} cases")
    ticks = rate_ticks(grid[0], grid[-1])
    ax.set_xticks(list(ticks), list(ticks.values()))
    ax.locator_params(axis="y", nbins=7, steps=[1, 2, 5, 10])
    return [everyone, nobody]


def rate_ticks(low: float, high: float) -> dict[float, str]:
    """The labels of round rates by their logits, well spaced between the logits `low` and `high`.

    They are all percentages, or all powers of ten if the axis reaches extreme rates.
    """
    decimal = max(-low, high) < -logit(_SMALLEST_DECIMAL)
    digits = (1, 3, 2, 5, 4) if decimal else (1,)
    ticks = {0.0: "50%" if decimal else "½"} if low < 0 < high else {}
    for digit, power in product(digits, range(1, 16)):
        rate = digit * 10.0**-power
        if decimal:
            labels = [f"{100 * share:.{max(power - 2, 0)}f}%" for share in (rate, 1 - rate)]
        else:
            labels = [f"$10^{{-{power}}}$", f"$1 - 10^{{-{power}}}$"]
        place = math.log(rate / (1 - rate))
        for at, label in zip((place, -place), labels, strict=True):
            if low < at < high and all(abs(at - tick) > (high - low) / 5.5 for tick in ticks):
                ticks[at] = label
    return ticks
