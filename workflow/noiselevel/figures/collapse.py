"""The collapse of λ_opt moves with the number of draws."""

import numpy as np
from matplotlib.figure import Figure

from noiselevel.figures import marks
from noiselevel.figures.axes import power_label
from noiselevel.figures.pages import Page, against_n, by_pair, titled
from noiselevel.figures.style import key, legend, scaling_looks
from noiselevel.tables import Tables, select


def pages(tables: Tables) -> list[Page]:
    return by_pair(_page, tables, across=True)


def _page(tables: Tables) -> Figure:
    table = tables["collapse"]
    scalings, calibrations = (list(table[c].unique()) for c in ("scaling", "calibration"))
    looks = scaling_looks([f"{power_label(np.log10(m))} draws" for m in table["draws"].unique()])
    title = r"Share of fixed samples with $\lambda_\mathrm{opt} < \lambda/100$"
    figure = titled(title, table, height=1.2 + 1.5 * len(calibrations))
    labels = [f"share collapsed\n({name})" for name in calibrations]
    grid = against_n(figure, table["n"], labels, scalings, sharey=True)
    grid[0, 0].set_ylim(-0.06, 1.06)
    for (i, j), ax in np.ndenumerate(grid):
        for draws, look in zip(table["draws"].unique(), looks.values(), strict=True):
            rows = select(table, calibration=calibrations[i], scaling=scalings[j], draws=draws)
            marks.line(ax, rows, rows["share_collapsed"], **look)
            horizon = np.log10(draws * rows["lambda"].iloc[0])
            ax.axvline(horizon, **marks.HORIZON | {"color": look["color"]})
    horizon_key = key(**marks.HORIZON, label=r"$n = \mathrm{draws} \times \lambda$")
    legend(figure, [*(key(**look) for look in looks.values()), horizon_key])
    return figure
