"""The figures whose panels each hold one cell's curves against a risk."""

from functools import partial

import numpy as np
import pandas as pd

from noiselevel.report.plots.axes import Scale, log_scale
from noiselevel.report.plots.files import Drawing, Page
from noiselevel.report.plots.layout import Layout
from noiselevel.report.plots.marks import REFERENCE, Panel, pale
from noiselevel.report.plots.style import GREY, Look
from noiselevel.report.wording import percent
from noiselevel.study.design import aligned, describe_populations, samples
from noiselevel.study.figures import estimates
from noiselevel.study.figures.pages import Source
from noiselevel.study.figures.populations import panels
from noiselevel.study.figures.populations.grid import Cells, Grid, grids
from noiselevel.study.tables import MODELS, resting

_RARE = 0.15  # below this prevalence, a linear axis would crowd the risks that matter
_MOST_BANDS = 5  # in a panel; a judgement
_NET_BENEFIT = Scale("net benefit / prevalence", -0.2, 1.03)
_TRUTH: Look = REFERENCE | {"color": "black", "label": "true risks", "zorder": 3}
_ALL: Look = {"color": GREY, "ls": "-.", "lw": 0.9, "label": "treat all", "zorder": 3}
_NONE: Look = {"color": GREY, "lw": 0.6, "label": "treat none", "zorder": 1}
_MEANS = "Each curve is the mean over {}, less any that gave no model."


def decision_curves(source: Source) -> list[Page]:
    curves = aligned(source.tables, "decision_curves")
    return [partial(_decision_page, curves, grid) for grid in grids(source, x=None)]


def _decision_page(table: pd.DataFrame, grid: Grid) -> Drawing:
    def axes(cells: Cells) -> tuple[Scale, Scale]:
        return _risk_axis("risk threshold", cells, table["threshold"]), _NET_BENEFIT

    layout = grid.layout(1, aspect=0.75, tallest=15)
    for panel, cells in grid.add_panels(layout, axes, True):
        prevalence, once = cells["prevalence"].iloc[0], table.loc[cells.index[:1]]
        panel.ax.axhline(0, **_NONE)
        for column, look in (("net_benefit_treat_all", _ALL), ("net_benefit_at_truth", _TRUTH)):
            panel.ax.plot(once["threshold"], once[column] / prevalence, **look)
        _draw(grid, panel, cells, table["threshold"], table["net_benefit"] / prevalence)
    return _finish(
        layout,
        grid,
        [_TRUTH, _ALL, _NONE],
        "Decision curves. They show the net benefit in the population of treating everyone whose "
        "predicted risk reaches the threshold. It is divided by the prevalence, so that treating "
        "every event and nobody else gives 1. Below 0 a model does more harm than treating nobody, "
        f"and its curve may leave the panel. {_MEANS}",
    )


def thresholds(source: Source) -> list[Page]:
    draw = partial(_threshold_page, aligned(source.tables, "decision_curves"))
    rates = ["sensitivity", "specificity"]
    return [page for grid in grids(source, x=None) for page in grid.pages(draw, rates)]


def _threshold_page(table: pd.DataFrame, grid: Grid, rates: list[str]) -> Drawing:
    def axes(rate: str, cells: Cells) -> tuple[Scale, Scale]:
        return _risk_axis("risk threshold", cells, table["threshold"]), Scale(rate, -0.03, 1.03)

    layout = grid.layout(len(rates), aspect=0.65, tallest=12)
    for rate in rates:
        for panel, cells in grid.add_panels(layout, partial(axes, rate), rate == rates[0]):
            for threshold in (cells["prevalence"].iloc[0], 0.5):
                panel.ax.axvline(threshold, zorder=1.2, **REFERENCE)
            _draw(grid, panel, cells, table["threshold"], table[rate])
    return _finish(
        layout,
        grid,
        [REFERENCE | {"label": "the prevalence, and 0.5"}],
        f"The {' and '.join(rates)} in the population of flagging everyone whose predicted risk "
        "reaches the threshold. Dotted lines mark the prevalence, and 0.5, which takes its place "
        f"for a fit to equal classes. {_MEANS}",
    )


def calibration_curves(source: Source) -> list[Page]:
    table = aligned(source.tables, "calibration_curves")
    shown = table.assign(p50=table["p50"].where(table["share_predicting"] >= estimates.FEW))
    divided = grids(source, overlaid=_MOST_BANDS, x=None, spare=True)
    return [partial(_calibration_page, shown, grid) for grid in divided]


def _calibration_page(table: pd.DataFrame, grid: Grid) -> Drawing:
    def axes(cells: Cells) -> tuple[Scale, Scale]:
        alike = grid.cells[grid.cells["prevalence"].isin(cells["prevalence"])]
        risks = table["predicted"].where(table["p50"].notna())
        return _risk_axis("predicted risk", alike, risks), _risk_axis("true risk", alike, risks)

    layout = grid.layout(1, aspect=0.9, tallest=22)
    is_alone = all(len(cells) <= 1 for row in grid.rows for cells in row)
    edges, held = (["p5", "p95"], "90%") if is_alone else (["p25", "p75"], "half")
    for panel, cells in grid.add_panels(layout, axes, True):
        ends = panel.x.place([panel.x.low, panel.x.high])
        panel.ax.plot(ends, ends, **_TRUTH)
        for index, name in cells["estimator"].items():
            own, colour = table.loc[[index]], grid.looks[name]["color"]
            band = own[edges].where(own["p50"].notna())
            fill: Look = {"color": pale(colour, 0.85), "lw": 0, "zorder": 0.5}
            panel.ax.fill_between(own["predicted"], *band.to_numpy().T, **fill)
            # One band may cover another, but not its edges.
            panel.ax.plot(own["predicted"], band, color=pale(colour), lw=0.4, zorder=1)
        _draw(grid, panel, cells, table["predicted"], table["p50"])
    return _finish(
        layout,
        grid,
        [_TRUTH],
        "Calibration curves: the mean true risk of those to whom a fitted model gives a predicted "
        f"risk. A curve is the median over {{}}, in a band that holds their middle {held}. It "
        "covers the risks that at least half of the samples' models predict. Where it lies below "
        "the dotted line, those risks are too high.",
    )


def _risk_axis(label: str, cells: Cells, risks: "pd.Series[float]") -> Scale:
    if cells["prevalence"].min() >= _RARE:
        return Scale(label, 0, 1)
    shown = np.log10(risks.loc[cells.index]), np.log10(cells["prevalence"])
    return panels.in_decimals(log_scale(label, *shown))


def _draw(
    grid: Grid, panel: Panel, cells: Cells, risks: "pd.Series[float]", values: "pd.Series[float]"
) -> None:
    """Draw each estimator's values against the risks, with staggered markers."""
    fits, shares = grid.fits.loc[cells.index, ["estimator", "replicates", MODELS]], []
    fits = fits[resting(fits, MODELS) >= 2]
    if fits.empty:
        panel.note("no models")
    for turn, (index, name, _, share) in enumerate(fits.itertuples()):
        look: Look = grid.looks[name] | ({"mfc": "white"} if share < estimates.FEW else {})
        if share < estimates.NEARLY_ALL:
            shares.append((look["color"], percent(share)))
        every = (turn, max(len(cells), 4))
        panel.ax.plot(risks.loc[[index]], values.loc[[index]], lw=0.9, markevery=every, **look)
    for line, (colour, text) in enumerate(shares):
        place: Look = {"xycoords": "axes fraction", "textcoords": "offset fontsize", "va": "top"}
        note = panel.ax.annotate(text, (1, 0.9), (-0.3, -1.1 * line), ha="right", **place)
        note.set(color=colour, size="small", bbox={"fc": "white", "lw": 0, "pad": 0.5})


def _finish(layout: Layout, grid: Grid, references: list[Look], opening: str) -> Drawing:
    open_keys, tables = panels.open_keys(grid.fits), grid.source.tables
    return layout.finish(
        [*panels.legend_keys(grid), *references, *open_keys],
        opening.format(samples(tables)),
        "Where under 95% of the samples gave a model, that share stands at the right in the "
        "curve's colour."
        if (grid.fits[MODELS] < estimates.NEARLY_ALL).any()
        else "",
        "Its markers are open if most samples gave no model." if open_keys else "",
        describe_populations(tables, grid.cells),
        panels.without_models(grid),
    )
