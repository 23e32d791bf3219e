"""How often the 95% interval for θ covers it."""

import numpy as np
from matplotlib.figure import Figure

from noiselevel.figures import marks
from noiselevel.figures.estimates import interval_keys, intervals
from noiselevel.figures.pages import Page, against_n, by_pair, titled
from noiselevel.figures.style import key, legend
from noiselevel.numerics.arrays import Z95
from noiselevel.tables import Tables, select


def pages(tables: Tables) -> list[Page]:
    return by_pair(_page, tables, across=True)


def _page(tables: Tables) -> Figure:
    table = tables["performance"]
    value, half = table["coverage"], Z95 * table["coverage_mcse"]
    interval = ((value - half).clip(lower=0), value, (value + half).clip(upper=1))
    scalings, calibrations = (list(table[c].unique()) for c in ("scaling", "calibration"))
    title = r"Coverage of the 95% interval for $\theta$"
    figure = titled(title, table, height=1.3 + 1.8 * len(calibrations))
    grid = against_n(figure, table["n"], [f"coverage ({c})" for c in calibrations], scalings)
    for (i, j), ax in np.ndenumerate(grid):
        rows = select(table, calibration=calibrations[i], scaling=scalings[j])
        intervals(ax, rows, interval)
        ax.axhline(0.95, **marks.REFERENCE)
        low = min(0.9, interval[0][rows.index].min())
        ax.set_ylim(low - 0.05 * (1 - low), 1 + 0.05 * (1 - low))
    legend(figure, [*interval_keys(), key(**marks.REFERENCE, label="nominal 95%")], 3)
    return figure
