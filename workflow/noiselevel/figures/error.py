"""The error of θ̂ against n, beside its asymptotic standard error."""

from itertools import product

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from noiselevel.figures import marks
from noiselevel.figures.axes import compression_keys, decades_axis, finite
from noiselevel.figures.estimates import interval_keys, intervals
from noiselevel.figures.pages import Page, against_n, by_pair, titled
from noiselevel.figures.style import ESTIMATORS, key, legend
from noiselevel.numerics.arrays import Z95
from noiselevel.tables import MODEL, Tables, select

# Dividing by the normal's quartile puts a median error on a standard error's scale.
_MEASURES = {"rmse": ("RMSE", 1), "median_absolute_error": ("median error / 0.674", 0.6745)}
_LINES = {
    name: {
        "color": ESTIMATORS[name]["color"],
        "lw": 0.9,
        "ls": dash,
        "label": f"asymptotic SE, {ESTIMATORS[name]['label']}",
    }
    for name, dash in (("cross_entropy", "-"), ("squared_error", "--"))
}


def pages(tables: Tables) -> list[Page]:
    return by_pair(_page, tables, across=True)


def _page(tables: Tables) -> Figure:
    table = tables["performance"].merge(tables["population"], on=MODEL)
    theory = {
        "cross_entropy": table["log10_se_theta"],
        "squared_error": table["log10_se_theta"] - table["log10_squared_error_efficiency"] / 2,
    }
    scalings, calibrations = (list(table[c].unique()) for c in ("scaling", "calibration"))
    panels = list(product(_MEASURES, calibrations))
    figure = titled(r"Error of $\hat\theta$", table, height=1.3 + 1.65 * len(panels))
    labels = [f"{_MEASURES[measure][0]}\n({calibration})" for measure, calibration in panels]
    grid = against_n(figure, table["n"], labels, scalings, sharey="row")
    for axes, (measure, calibration) in zip(grid, panels, strict=True):
        rows = select(table, calibration=calibration)
        value = np.log10(rows[measure] / _MEASURES[measure][1])
        half = Z95 * rows[f"{measure}_mcse"] / rows[measure] / np.log(10)
        tame = rows[
            rows["log10_expected_positives"] >= min(0, rows["log10_expected_positives"].max())
        ]
        core = finite([value - half, value + half, *(line[tame.index] for line in theory.values())])
        shown: list[ArrayLike] = [core, *(line[rows.index] for line in theory.values())]
        for ax, scaling in zip(axes, scalings, strict=True):
            decades_axis(ax, shown, (core.min(), core.max()))
            own = select(rows, scaling=scaling)
            intervals(ax, own, (value - half, value, value + half))
            for estimator, line in theory.items():
                mine = select(own, estimator=estimator)
                marks.line(ax, mine, line[mine.index], **_LINES[estimator])
    lines = [key(**look) for look in _LINES.values()]
    legend(figure, [*interval_keys(), *compression_keys(grid.flat), *lines], 3)
    return figure
