"""The figure `rescaling`: a map of θ's standard error over n and the slope s, with the best s."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import BoundaryNorm, ListedColormap

from noiselevel.post.figures.exact_values import scaling_looks
from noiselevel.report.plots.axes import Scale, finite, n_scale, power_label
from noiselevel.report.plots.files import Drawing
from noiselevel.report.plots.layout import Layout
from noiselevel.report.plots.marks import Panel
from noiselevel.report.plots.style import GREY, Look
from noiselevel.report.tables import select
from noiselevel.study.figures import words
from noiselevel.study.figures.pages import Source, describe_model, paged

_BEST: Look = {"color": "black", "lw": 1.6, "label": "best $s$"}
_THRESHOLD: Look = {"color": "black", "ls": "--", "lw": 1, "label": r"$\sqrt{2\,\ln(n/\lambda_n)}$"}
_BANDS = 7


def _maps(source: Source) -> Iterator[Source]:
    """A source for each map. Scalings share a map if their λ_n grows at the same rate."""
    for setup in source.setups():
        signs = setup["se_map"]["sign"].unique()  # a symmetric X has only 1
        sign = -1 if setup.values("theta")[0] < 0 and -1 in signs else 1
        for growth in setup["se_map"]["lambda_power"].unique():
            names = [name for name, s in source.scalings.items() if s.lambda_power == growth]
            yield setup.among("scaling", names).only(lambda_power=growth, sign=sign)


@paged(_maps, intercept_rule="exact")
def rescaling(source: Source) -> Drawing:
    population, whole_map = source["population"], source["se_map"]
    best = whole_map.drop_duplicates("n")
    slopes = np.log10((population["theta"].abs() * population["sigma"]).replace(0, np.nan))
    shown = finite([slopes, np.log10(best["best_s"]), -0.5, 1.2])
    mapped = np.log10(whole_map["s"])
    low, high = max(shown.min() - 0.2, mapped.min()), min(shown.max() + 0.2, mapped.max())
    y = Scale(r"slope $s = |\,\theta\,|\,\sigma_n$", low, high, log=True)
    layout = Layout(source.style, 1, source.heading, aspect=0.6, tallest=22)
    sizes = np.log10(best["n"].to_numpy(float))
    x = n_scale(best["n"])
    panel = layout.add(replace(x, low=sizes[0], high=sizes[-1]) if np.ptp(sizes) >= 1 else x, y)
    panel.ax.tick_params(axis="x", pad=5)  # its first number is in the corner, near those of y
    _shade(layout, panel, whole_map)

    entries = []
    curves = [("best_s", _BEST)]
    # The threshold is where a normal X stops gaining from a steeper slope.
    if source.values("distribution") == ["normal"] and source.values("link") == ["logit"]:
        symbol = _THRESHOLD["label"].replace("_n", "" if source.lambda_symbol == "λ" else "_n")
        curves.append(("sqrt_2_log_n_over_lambda", _THRESHOLD | {"label": symbol}))
    for column, look in curves:
        if best[column].notna().any():
            panel.line(best["n"], np.log10(best[column]), zorder=4, **look)
            entries.append(look)
    if slopes.notna().any():
        for name, look in scaling_looks(source).items():
            rows, look = select(population, scaling=name), look | {"mfc": "white", "ms": 3.4}
            whole = slopes[rows.index].between(low, high).all()  # its end markers may overhang
            panel.line(rows["n"], slopes[rows.index], clip_on=not whole, zorder=3, **look)
            entries.append(look)
    return layout.finish(
        entries,
        "How fast to rescale. Shading is the large-sample standard error of the maximum "
        "likelihood estimate of θ, as a share of |θ|, at each n and slope s = |θ|σ_n; lighter is "
        "more precise.",
        "Lines with markers are the scalings." if slopes.notna().any() else "With θ = 0, s is 0.",
        "Hatching marks where the error could not be computed."
        if whole_map["log10_relative_se"].isna().any()
        else "",
        describe_model(source),
        _finding(source),
    )


def _shade(layout: Layout, panel: Panel, whole_map: pd.DataFrame) -> None:
    """Draw the standard error as grey bands at round levels, with a colour bar."""
    heights = whole_map.pivot(index="s", columns="n", values="log10_relative_se")
    if heights.isna().any(axis=None):  # left white, a gap would read as the most precise part
        panel.ax.patch.set(hatch="////", hatchcolor=GREY)
    if min(heights.shape) < 2 or heights.isna().all(axis=None):
        return
    least = whole_map["log10_relative_se"].min()
    typical = heights.min().max()  # the bands reach past the best error at every n
    digits = (1, 1.5, 2, 3, 5) if typical - least < 0.8 else (1, 3) if typical - least < 3 else (1,)
    steps = [p + np.log10(d) for p in range(int(least) - 1, int(least) + 9) for d in digits]
    levels = [step for step in steps if step > least][:_BANDS]
    greys = ListedColormap(colormaps["Greys"](np.linspace(0.04, 0.6, _BANDS + 1)))
    filled = panel.ax.contourf(
        np.log10(heights.columns),
        np.log10(heights.index),
        heights,
        levels,
        cmap=greys,
        norm=BoundaryNorm(levels, greys.N, extend="both"),
        extend="both",
        transform=panel.ax.transLimits + panel.ax.transAxes,  # contours are traced in logarithms
    )
    label = r"standard error of $\hat\theta$, over $|\,\theta\,|$"
    bar = layout.figure.colorbar(filled, cax=panel.ax.inset_axes((1.03, 0, 0.03, 1)), label=label)
    layout.fit_to_height(bar.ax.yaxis.label)
    bar.set_ticks(levels, labels=[power_label(level) for level in levels])


def _finding(source: Source) -> str:
    best = source["best_s"]
    known = best.dropna(subset="best_s")
    if known.empty:
        return "At none of the study's sizes was a best slope found."
    ends = [
        f"{words.number(row['best_s'])} at n = {words.given(row['n'])}, where the share is "
        f"{words.number(row['relative_se'])}"
        for _, row in known.iloc[[0, -1]].drop_duplicates("n").iterrows()
    ]
    gaps = " It is missing where no minimum was found." if len(known) < len(best) else ""
    return f"The best slope is {', and '.join(ends)}.{gaps}"
