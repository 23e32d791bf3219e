"""The scalings side by side, from exact values alone."""

import numpy as np
from matplotlib.figure import Figure

from noiselevel.figures import marks
from noiselevel.figures.axes import compression_keys, decades_axis
from noiselevel.figures.pages import Page, against_n, by_pair, titled
from noiselevel.figures.style import DASHES, calibration_keys, key, legend, scaling_looks
from noiselevel.tables import Tables, select

_PANELS = {
    "log10_sigma": r"rescaling $\sigma_n$",
    "log10_noise_at_truth": "noise level (root squared error)",
    "log10_gain_over_zero": "share of the risk saved over predicting 0",
    "log10_se_theta": r"standard error of $\hat\theta$",
}


def pages(tables: Tables) -> list[Page]:
    return by_pair(_page, tables)


def _page(tables: Tables) -> Figure:
    table = tables["population"].assign(log10_sigma=lambda rows: np.log10(rows["sigma"]))
    calibrations = list(table["calibration"].unique())
    looks = scaling_looks(list(table["scaling"].unique()))
    figure = titled("The scalings compared", table, height=5.6)
    grid = against_n(figure, table["n"], ["", ""], ["", ""])
    # The lognormal calibration runs off by thousands of decades; the rest sets the even range.
    tame = table[table["log10_expected_positives"] > np.log10(table["lambda"]) - 2]
    for ax, (column, label) in zip(grid.flat, _PANELS.items(), strict=True):
        core = (tame if len(tame) else table)[column]
        decades_axis(ax, [table[column]], (core.min(), core.max()))
        ax.set_ylabel(label)
        for order, (name, look) in enumerate(looks.items()):
            for calibration in calibrations:
                rows = select(table, scaling=name, calibration=calibration)
                # Open markers of falling size keep curves that coincide visible.
                size = {"ms": max(6 - 1.5 * order, 3), "mfc": "none", "lw": 1}
                marks.line(ax, rows, rows[column], ls=DASHES[calibration], **look, **size)
    entries = [key(mfc="none", **look) for look in looks.values()]
    legend(figure, [*entries, *calibration_keys(calibrations), *compression_keys(grid.flat)], 3)
    return figure
