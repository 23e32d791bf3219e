"""Marks that several figures share."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from noiselevel.figures.style import GREY, STATUSES, Look, key

REFERENCE: Look = {"color": GREY, "ls": ":", "lw": 1.0}
HORIZON: Look = {"color": GREY, "ls": "-.", "lw": 0.7}


def line(ax: Axes, table: pd.DataFrame, values: ArrayLike, **look: Any) -> None:
    """Values against n. A lone value still shows, as a dash."""
    if np.isfinite(np.asarray(values, dtype=float)).sum() == 1:
        look = {"marker": "_", "ms": 14, "mew": look.get("lw", 1.2)} | look
    ax.plot(np.log10(table["n"]), values, **look)


def spread(
    ax: Axes, table: pd.DataFrame, values: ArrayLike, solid: ArrayLike, shift: float, look: Look
) -> None:
    """Each repeat as a point, on a line over their range. Points that are not `solid` are open."""
    x = np.log10(table["n"].to_numpy(float)) + shift
    ranges = pd.Series(np.asarray(values)).groupby(x).agg(["min", "max"])
    ax.vlines(ranges.index, ranges["min"], ranges["max"], color=look["color"], lw=0.5)
    points(ax, x, values, solid, look)


def points(ax: Axes, x: ArrayLike, y: ArrayLike, solid: ArrayLike, look: Look) -> None:
    x, y, solid = np.broadcast_arrays(x, y, solid)
    ax.plot(x[solid], y[solid], ls="", zorder=3, **look)
    ax.plot(x[~solid], y[~solid], ls="", mfc="white", zorder=3, **look)


def open_key(label: str) -> Any:
    return key(color=GREY, marker="o", mfc="white", ls="", label=label)


def status_bars(ax: Axes, shares: pd.DataFrame, base: float = 0, height: float = 1) -> None:
    """Stacked bars from shares indexed by n, with a column for each status."""
    x = np.log10(shares.index.to_numpy(float))
    width = min(0.42, 0.85 * np.diff(x).min()) if len(x) > 1 else 0.3
    bottom = np.full(len(x), float(base))
    for status in (status for status in STATUSES if status in shares):
        share = height * shares[status].to_numpy()
        seen = share > 0  # an empty bar would still be drawn as a hairline
        ax.bar(
            x[seen], share[seen], width, bottom=bottom[seen], color=STATUSES[status]["color"], lw=0
        )
        bottom += share


def status_keys(seen: ArrayLike) -> list[Patch]:
    return [Patch(**look) for status, look in STATUSES.items() if status in np.asarray(seen)]
