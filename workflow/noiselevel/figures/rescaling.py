"""How fast to rescale: θ's standard error over n and s."""

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure

from noiselevel.figures import marks
from noiselevel.figures.axes import power_label
from noiselevel.figures.pages import Page, against_n, by_pair, titled
from noiselevel.figures.style import Look, key, legend, scaling_looks
from noiselevel.tables import Tables, only, select

_BEST: Look = {"color": "black", "lw": 1.6, "label": "best $s$"}
_THRESHOLD: Look = {"color": "black", "ls": "--", "lw": 1, "label": r"$\sqrt{2\,\ln(n/\lambda)}$"}
_BANDS = 9


def pages(tables: Tables) -> list[Page]:
    return by_pair(_page, tables)


def _page(tables: Tables) -> Figure:
    population, whole_map = tables["population"], tables["se_map"]
    calibrations = list(population["calibration"].unique())
    looks = scaling_looks(list(population["scaling"].unique()))
    slope = population["theta"].abs() * population["sigma"]
    figure = titled("How fast to rescale", population, height=4.2)
    titles = [f"{name} calibration" for name in calibrations]
    grid = against_n(figure, whole_map["n"], [r"slope $s = |\theta|\sigma_n$"], titles, sharey=True)

    least = whole_map["log10_relative_se"].min()
    steps = [
        p + np.log10(d) for p in range(int(least) - 2, int(least) + 4) for d in (1, 1.4, 2, 3, 5)
    ]
    levels = [step for step in steps if step > least][:_BANDS]
    greys = ListedColormap(colormaps["Greys"](np.linspace(0, 0.6, _BANDS + 1)))
    norm = BoundaryNorm(levels, greys.N, extend="both")
    for ax, calibration in zip(grid[0], calibrations, strict=True):
        own = only(tables, calibration=calibration)
        heights = own["se_map"].pivot(index="s", columns="n", values="log10_relative_se")
        filled = ax.contourf(
            np.log10(heights.columns),
            heights.index,
            heights,
            levels,
            cmap=greys,
            norm=norm,
            extend="both",
        )
        # Below the map the error only grows.
        ax.fill_between(np.log10(heights.columns), 1e-300, heights.index[0], color=greys(1.0), lw=0)
        best = own["se_map"].drop_duplicates("n")
        marks.line(ax, best, best["best_s"], zorder=4, **_BEST)
        marks.line(ax, best, best["sqrt_2_log_n_over_lambda"], zorder=4, **_THRESHOLD)
        for name, look in looks.items():
            rows = select(own["population"], scaling=name)
            marks.line(
                ax, rows, slope[rows.index].where(slope > 0), **look, mec="white", ms=4.5, mew=0.4
            )
        ax.set_yscale("log")
        ax.set_ylim(min(0.1, slope[slope > 0].min() / 1.5), max(30, 1.5 * slope.max()))
    bar = figure.colorbar(filled, ax=grid, label=r"standard error of $\hat\theta$, over $|\theta|$")
    bar.set_ticks(levels, labels=[power_label(level) for level in levels])
    scaling_keys = [key(**look) for look in looks.values() if slope.any()]
    legend(figure, [key(**_BEST), key(**_THRESHOLD), *scaling_keys], 5)
    return figure
