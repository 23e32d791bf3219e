"""Why squared error through a sigmoid has several minima."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator

from noiselevel.figures.pages import Page
from noiselevel.figures.style import ESTIMATORS, GREY, SHADE, VERMILION, WIDTH, Look, key, legend
from noiselevel.tables import Tables, select

_CURVES = {
    "value": r"loss $\ell(z)$ of a positive",
    "first": r"first derivative $d\ell/dz$",
    "second": r"second derivative $d^2\ell/dz^2$",
}
_MARK: Look = {"ls": "", "mec": "black", "mew": 0.6}
_PLACES: dict[str, Look] = {
    "global": _MARK | {"marker": "*", "ms": 10, "color": VERMILION, "label": "global minimum"},
    "local": _MARK | {"marker": "o", "ms": 5, "color": "white", "label": "local minimum"},
    "truth": _MARK | {"marker": "P", "ms": 6, "color": "black", "mec": "white", "label": "truth"},
}


def pages(tables: Tables) -> list[Page]:
    return [partial(_page, tables["loss_curves"], tables["loss_surfaces"])]


def _page(curves: pd.DataFrame, surfaces: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(WIDTH, 6.8))
    top, bottom = figure.subfigures(2, 1, False, height_ratios=[1, 2.1]).flat
    top.suptitle("Each loss against the logit")
    losses = list(curves["loss"].unique())
    concave = curves.loc[curves["second"] < 0, "logit"]
    for ax, (column, label) in zip(top.subplots(1, 3), _CURVES.items(), strict=True):
        ax.axvspan(concave.min(), concave.max(), color=SHADE, lw=0)
        ax.axhline(0, color=GREY, lw=0.5)
        for loss, dash in zip(losses, ("-", "--"), strict=True):
            rows = select(curves, loss=loss)
            ax.plot(rows["logit"], rows[column], color=ESTIMATORS[loss]["color"], ls=dash)
        ax.set(
            xlabel="logit $z$", ylabel=label, xlim=(curves["logit"].min(), curves["logit"].max())
        )

    n, positives = surfaces[["n", "positives"]].iloc[0]
    bottom.suptitle(
        f"Total loss above its minimum, on one sample with {positives} positives in {n}"
    )
    grid = bottom.subplots(2, 2, sharex=True, height_ratios=[2, 1])
    for (ax, below), loss in zip(grid.T, losses, strict=True):
        _surface(ax, below, select(surfaces, loss=loss), ESTIMATORS[loss]["color"])
        ax.set_title(ESTIMATORS[loss]["label"])
    entries = [
        *(
            key(color=ESTIMATORS[loss]["color"], ls=dash, label=ESTIMATORS[loss]["label"])
            for loss, dash in zip(losses, ("-", "--"), strict=True)
        ),
        Patch(color=SHADE, label="squared error is concave"),
        *(key(**look) for look in _PLACES.values()),
    ]
    legend(figure, entries, 6)
    return figure


def _surface(ax: Axes, below: Axes, surface: pd.DataFrame, colour: str) -> None:
    """The surface, and below it the floor of its valley."""
    surface = surface.assign(value=surface["value"] - surface["value"].min())
    minima = select(surface, kind="minimum").sort_values("value")
    heights = select(surface, kind="grid").pivot(index="logit", columns="slope", values="value")
    floor = heights.min()
    # Even steps to well above the ridge between the minima, or across a likelihood's usual range.
    between = floor.loc[minima["slope"].min() : minima["slope"].max()]
    span = 2.5 * between.max() if len(minima) > 1 else 10
    levels = np.asarray(MaxNLocator(10, steps=[1, 2, 2.5, 5]).tick_values(0, span))
    filled = ax.contourf(
        heights.columns, heights.index, heights, levels, cmap="cividis_r", extend="max"
    )
    ax.figure.colorbar(filled, ax=ax, ticks=levels[::2], format="%g")
    below.plot(floor.index, floor, color=colour)
    for name, rows in {"global": minima[:1], "local": minima[1:]}.items():
        ax.plot(rows["slope"], rows["logit"], **_PLACES[name])
        below.plot(rows["slope"], rows["value"], **_PLACES[name])
    truth = select(surface, kind="truth")
    ax.plot(truth["slope"], truth["logit"], **_PLACES["truth"])
    ax.set(xscale="log", ylabel=f"logit at $x = {surface['pivot'].iloc[0]:g}$")
    below.set(xlabel="slope", ylabel="least over the logit", ylim=(-0.08 * span, span))
    below.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    below.xaxis.set_major_formatter("{x:g}")
