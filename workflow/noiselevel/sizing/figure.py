"""The figure of `size`: each aim against n, with the answer or the given size marked."""

import math
import re

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import NullLocator

from noiselevel.report.plots.style import (
    BLUE,
    SHADE,
    VERMILION,
    WIDTH,
    Look,
    StyledFigure,
    key,
    legend,
)
from noiselevel.sizing.aims import Aim
from noiselevel.sizing.answer import Answer
from noiselevel.sizing.words import classes, count, exact_count, of_rarer

_CURVE: Look = {"color": BLUE, "marker": "o"}
_ANSWER: Look = {"color": VERMILION, "lw": 1.0}
_INTERVAL = "#F2CFB3"  # the answer's colour, mixed with white
_GAPS = {"wspace": 0.06, "hspace": 0.06}  # as a share of a panel
_LONG = 1e7  # from here a label in full would crowd its neighbours
_PAD = 0.08  # the room beyond the outermost values, as a share of their range


def page(curve: pd.DataFrame, answer: Answer) -> Figure:
    n, aims, found = answer.n, answer.aims, answer.found
    prevalence = answer.simulation.population.prevalence
    down = 1 if len(aims) < 4 else 2
    across = math.ceil(len(aims) / down)
    figure = StyledFigure(figsize=(WIDTH if across > 1 else 0.7 * WIDTH, 0.7 + 2.6 * down))
    verdict = "" if not found else " are enough" if found.is_bound else " are needed"
    verdict = " allow for the pilot's luck" if answer.allowance else verdict
    figure.suptitle(f"{exact_count(n)} rows{verdict}, with {of_rarer(n, prevalence)}")
    panels = figure.subplots(down, across, squeeze=False, gridspec_kw=_GAPS)
    for spare in panels.flat[len(aims) :]:
        spare.remove()
    for ax, aim in zip(panels.flat, aims, strict=False):
        rows = curve[curve["aim"] == aim.name]
        _measure(ax, aim, rows)
        if found and len(aims) > 1 and aim is found.crossing.deciding:
            ax.set_title("This aim decides", color=VERMILION)
        if found:
            ax.axvspan(found.crossing.low, found.crossing.high, color=_INTERVAL, lw=0, zorder=0.7)
        ax.axvline(n, **_ANSWER, zorder=0.8)
        _sizes(ax, rows["n"].tolist(), n, prevalence, every=2 if across < 3 else 4)
    entries: list[Artist] = [key(label="simulated, with 95% interval", **_CURVE)]
    if any(aim.is_asked for aim in aims):
        entries.append(Patch(color=SHADE, label="meets the aim"))
    entries.append(key(label="answer" if found else "your size", **_ANSWER))
    if found:
        entries.append(Patch(color=_INTERVAL, label="its 95% interval"))
    legend(figure, entries, 4 if across > 1 else 2)
    return figure


def _measure(ax: Axes, aim: Aim, rows: pd.DataFrame) -> None:
    """Plot an aim's simulated values and intervals against n, and shade those that meet it.

    A median is infinite, and so not drawn, where most samples give no estimate.
    """
    values = rows["value"].to_numpy()
    shown = np.isfinite(values)
    ends = rows[["low", "high"]].to_numpy()[shown]
    seen = np.concatenate([values[shown], ends.ravel(), [aim.target]])
    seen = seen[np.isfinite(seen)] if np.isfinite(seen).any() else np.array([0, 1])
    pad = _PAD * (np.ptp(seen) or abs(seen[0]) or 1)
    bottom, top = seen.min() - pad, seen.max() + pad
    if aim.is_asked:
        ax.axhspan(*aim.bounds, color=SHADE, lw=0, zorder=0.5)
    ax.vlines(rows["n"][shown], *ends.clip(bottom, top).T, color=BLUE, lw=0.9)
    ax.plot(rows["n"][shown], values[shown], **_CURVE)
    ax.set(ylim=(bottom, top), ylabel=aim.label)


def _sizes(ax: Axes, sizes: list[int], answer: int, prevalence: float, every: int) -> None:
    """Set up a panel's x axes, with rows below and the rarer class's expected count above.

    The ticks are at one in `every` of the simulated sizes, including the answer.
    """
    ticks = sizes[sizes.index(answer) % every :: every]
    margin = math.exp(_PAD * math.log(sizes[-1] / sizes[0]) or 1)
    ax.set(xscale="log", xlim=(sizes[0] / margin, sizes[-1] * margin), xlabel="rows")
    events = ax.secondary_xaxis("top")
    events.set_xlabel(f"expected {classes(prevalence)[0]}s")
    for axis, scale in ((ax.xaxis, 1), (events.xaxis, min(prevalence, 1 - prevalence))):
        axis.set_ticks(ticks, _labels([n * scale for n in ticks]))
        axis.set_minor_locator(NullLocator())


def _labels(values: list[float]) -> list[str]:
    """Tick labels for rising counts: all in full, or all with a power of ten if any is huge."""
    if values[-1] < _LONG:
        return [count(value) for value in values]
    return [re.sub(r"\.?0*e\+0?", "e", f"{value:.2e}") for value in values]
