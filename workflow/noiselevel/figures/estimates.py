"""A performance measure of each estimator against n, with its Monte Carlo interval."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from noiselevel.figures import marks
from noiselevel.figures.style import ESTIMATORS, key
from noiselevel.tables import select

Interval = tuple[Any, Any, Any]  # low, value and high, each a Series over the whole table


def intervals(ax: Axes, rows: pd.DataFrame, interval: Interval) -> None:
    for (estimator, look), shift in zip(ESTIMATORS.items(), (-0.14, 0, 0.14), strict=True):
        own = select(rows, estimator=estimator)
        x = np.log10(own["n"]) + shift
        low, value, high = (part[own.index] for part in interval)
        ax.vlines(x, low, high, color=look["color"], lw=0.7)
        marks.points(ax, x, value, own["share_ok"] >= 0.5, look | {"ms": 2.8})
    if interval[1][rows.index].isna().all():
        ax.text(0.5, 0.25, "no estimates", transform=ax.transAxes, ha="center")


def interval_keys() -> list[Any]:
    return [
        *(key(ls="", **look) for look in ESTIMATORS.values()),
        key(color="black", marker="|", ms=8, ls="", label="95% Monte Carlo interval"),
        marks.open_key("most samples gave no estimate"),
    ]
