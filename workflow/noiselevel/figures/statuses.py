"""What became of the replicates."""

from itertools import product

import numpy as np
from matplotlib.figure import Figure

from noiselevel.figures import marks
from noiselevel.figures.pages import Page, against_n, by_pair, titled
from noiselevel.figures.style import ESTIMATORS, STATUSES, legend
from noiselevel.tables import Tables, select


def pages(tables: Tables) -> list[Page]:
    return by_pair(_page, tables, across=True)


def _page(tables: Tables) -> Figure:
    table = tables["performance"].rename(columns=lambda name: name.removeprefix("share_"))
    scalings = list(table["scaling"].unique())
    panels = list(product(table["calibration"].unique(), ESTIMATORS))
    figure = titled("Share of replicates with each status", table, height=1.2 + 0.9 * len(panels))
    labels = [f"{ESTIMATORS[name]['label']}\n({calibration})" for calibration, name in panels]
    grid = against_n(figure, table["n"], labels, scalings, sharey=True)
    grid[0, 0].set_ylim(0, 1)
    for (i, j), ax in np.ndenumerate(grid):
        rows = select(table, calibration=panels[i][0], estimator=panels[i][1], scaling=scalings[j])
        marks.status_bars(ax, rows.set_index("n"))
    legend(figure, marks.status_keys([status for status in STATUSES if status in table]), 5)
    return figure
