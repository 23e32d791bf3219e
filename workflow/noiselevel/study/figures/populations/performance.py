"""The figures that mark a measure for each estimator, along one factor of the design."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.patches import Patch

from noiselevel.estimators.registry import estimator_label
from noiselevel.metrics.definitions import CALIBRATION_INTERCEPT, CALIBRATION_SLOPE
from noiselevel.numerics.losses import CROSS_ENTROPY, SQUARED_ERROR, Loss
from noiselevel.report.plots.axes import Scale, Ticks, finite, linear_scale, log_scale
from noiselevel.report.plots.files import Drawing, Page
from noiselevel.report.plots.marks import REFERENCE, Panel
from noiselevel.report.plots.style import GREY, SHADE, Look, colour
from noiselevel.report.tables import select
from noiselevel.report.wording import percent, printable
from noiselevel.study.design import SIZES, aligned, cell_name, describe_populations, design, samples
from noiselevel.study.figures import estimates, words
from noiselevel.study.figures.measures import (
    ESTIMATE_SHARE,
    MODEL_SHARE,
    Measure,
    intervals,
    share_intervals,
    up_to_one,
)
from noiselevel.study.figures.pages import Source
from noiselevel.study.figures.populations import panels
from noiselevel.study.figures.populations.grid import Cells, Grid, grids, has_names
from noiselevel.study.figures.statuses import stacked_bars, status_looks, status_shares
from noiselevel.study.tables import MODELS

_TRUE_RISKS = REFERENCE | {"label": "true risks"}
_BASE_RATE: Look = {"color": GREY, "ls": "-.", "lw": 0.8, "label": "base rate"}
_LINEAR: Look = {"color": "black", "ls": "--", "lw": 0.8, "label": "noise level of a linear logit"}
_AT_TRUTH = REFERENCE | {"label": "noise at truth"}
_SPREAD = (
    "A marker is the median over {samples}, separated ones included. Its thick bar spans their "
    "middle half, and its thin bar their middle 90%, which may go on past the edge."
)
_MEAN = "A marker is the mean over {samples}, on its 95% Monte Carlo interval."
# These are judgements of what is legible.
_SLOPES = (0.1, 20)  # the widest axis of calibration slopes
_INTERCEPT_ROOM = 2  # on its axis, beyond the intercept of a fit to equal classes
_WORST_LOSS = 4  # on its axis, where the base rate's is 1
_THICK, _APART = 2.4, 7  # points: the width of a thick bar, and the most between two estimators
_FILL = 0.7  # the share of the room between two levels that their markers take


class _Shown(NamedTuple):
    """A measure in every cell. Its tables have the index of performance.csv."""

    name: str  # in a caption
    values: pd.DataFrame  # `value` on a bar from `low` to `high`, and any thick one, `p25` to `p75`
    scale: Callable[[pd.DataFrame], Scale]  # the axis for some rows of `marks`
    references: Sequence[tuple[Look, Any]] = ()  # each with its value, or its value in each cell
    write: Callable[[float], str] = words.number  # a value in a caption
    place: Callable[[Any], Any] = lambda values: values  # on the axis
    apart: float = _APART
    is_share: bool = False  # of the samples that the other measures rest on

    @property
    def marks(self) -> pd.DataFrame:
        """The values and the references, as they are put on the axis."""
        lines = {look["label"]: values for look, values in self.references}
        return self.place(self.values.assign(**lines))


def calibration(source: Source) -> list[Page]:
    slope, intercept = CALIBRATION_SLOPE, CALIBRATION_INTERCEPT
    rates = source["performance"]["prevalence"]
    furthest = np.log(rates / (1 - rates)).abs().max() + _INTERCEPT_ROOM
    return _pages(
        source,
        [
            _spread(source, slope.name, slope.label, 0.1, slope.ideal, _SLOPES, log=True),
            _spread(source, intercept.name, intercept.label, 0.5, 0, (-furthest, furthest)),
        ],
        "The calibration of the fitted models in the population. A slope below 1 means that the "
        "predicted risks are too extreme, and a negative intercept that they are too high. The "
        f"slope's axis is logarithmic. {_SPREAD}",
    )


def auc(source: Source) -> list[Page]:
    return _pages(
        source,
        [_spread(source, "auc", "AUC", 0.01, source["performance"]["auc_at_truth"])],
        f"The area under the ROC curve (AUC) of the fitted models in the population. {_SPREAD}",
    )


def risk_error(source: Source) -> list[Page]:
    return _pages(
        source,
        [_spread(source, "risk_error", "risk error", 0.3, log=True)],
        "The risk error of the fitted models, on a logarithmic axis. It is the mean absolute "
        f"difference between predicted and true risks in the population (MAPE). {_SPREAD}",
    )


def _spread(
    source: Source,
    measure: str,
    label: str,
    least_range: float,
    ideal: Any = None,
    limits: tuple[float, float] = (-np.inf, np.inf),
    log: bool = False,
) -> _Shown:
    """A measure of percentiles.csv. Its axis stays within the limits, which separated fits pass."""

    def placed(values: Any) -> Any:
        return np.log10(np.maximum(values, 1e-300)) if log else values

    def scale(marks: pd.DataFrame) -> Scale:
        """Span the thick bars, and as much again of the thin ones, since a few samples are wild."""
        marks = marks.clip(*placed(np.array(limits)))
        core = finite([marks.drop(columns=["low", "high"])])
        reach = max(np.ptp(core), least_range) if len(core) else 0
        ends = finite([marks[["low", "high"]]])
        ends = ends.clip(core.min(initial=np.inf) - reach, core.max(initial=-np.inf) + reach)
        if log:
            return panels.in_decimals(log_scale(label, core, ends, decades=least_range))
        return linear_scale(label, core, ends, least_range=least_range)

    table = select(aligned(source.tables, "percentiles"), measure=measure).drop(columns="measure")
    # A percentile is missing if it lies among the samples that rank as the worst.
    endless = {"p5": -np.inf, "p25": -np.inf, "p75": np.inf, "p95": np.inf}
    table = table.fillna(endless).where(table["p50"].notna())
    values = table.rename(columns={"p5": "low", "p50": "value", "p95": "high"})
    lines = [] if ideal is None else [(_TRUE_RISKS, ideal)]
    return _Shown(f"median {label}", values, scale, lines, place=placed)


def noise_level(source: Source) -> list[Page]:
    return _pages(
        source,
        [_loss(source, loss) for loss in (CROSS_ENTROPY, SQUARED_ERROR)],
        "The expected loss of the fitted models in the population, on a square-root axis. It is 0% "
        "for the true risks and 100% for predicting the base rate. The dashed line is the least "
        "loss of a linear logit in the plain predictors, so the shaded part is what such a model "
        "cannot express. Any more of its loss is what it has not yet learnt, or what it loses by "
        "being fitted to another criterion. "
        f"{_MEAN}",
    )


class _Root(Scale):
    """An axis of shares, on which their square roots are put."""

    def ticks(self, most: int) -> Ticks:
        places = [place for place in super().ticks(most)[0] if place >= 0]
        return places, [f"{100 * place**2:.4g}%" for place in places]


def _loss(source: Source, loss: Loss) -> _Shown:
    """A loss above the truth's, as a share of the base rate's. So it reads alike at any rarity."""
    fits, truth = source["performance"], aligned(source.tables, "population")
    rate, exponent = fits["prevalence"], 1 / loss.noise_exponent
    if loss is CROSS_ENTROPY:
        base, least = -rate * np.log(rate) - (1 - rate) * np.log1p(-rate), "cross_entropy_at_truth"
    else:
        base, least = rate * (1 - rate), "noise_at_truth"
    at_truth = truth[least] ** exponent
    learnable = (base - at_truth).where((fits["auc_at_truth"] > 0.5) & (base > at_truth))

    def scale(marks: pd.DataFrame) -> Scale:
        top = finite([marks["value"]]).clip(max=_WORST_LOSS**0.5).max(initial=1)
        return _Root(f"excess {loss.label}", -0.04 * top, 1.06 * top)

    linear = (truth[f"noise_level_{loss.name}"] ** exponent - at_truth) / learnable
    return _Shown(
        f"excess {loss.label}",
        intervals(fits, f"excess_{loss.name}").div(learnable, axis=0),
        scale,
        [(_BASE_RATE, 1), (_LINEAR, linear), (_AT_TRUTH, 0)],
        partial(percent, digits=2),
        lambda shares: shares.clip(lower=0) ** 0.5,
        apart=1,  # any more would move the n at which two curves cross
    )


def coefficient(source: Source) -> list[Page]:
    fits, cells = source["performance"], design(source.tables)
    bias, covered = intervals(fits, "bias"), share_intervals(fits, "coverage")
    nominal = REFERENCE | {"label": "ideal value"}
    has_estimates = fits.groupby("estimator")["bias"].transform("count") > 0
    lacking = estimates.listing(fits["estimator"][~has_estimates])
    return _pages(
        source,
        [
            _Shown("bias", bias, partial(linear_scale, "bias"), [(nominal, 0)]),
            _Shown(
                "coverage", covered, partial(_share_axis, "coverage"), [(nominal, 0.95)], percent
            ),
        ],
        "The bias of the tested term's log odds ratio ({terms}), and the share of its 95% "
        f"intervals that hold the true value. {_MEAN} Those that gave no estimate are left out, "
        "and an estimator without intervals has no coverage."
        + (f" There are no estimates from {lacking}." if lacking else ""),
        ESTIMATE_SHARE._replace(label="share with an estimate"),
        cells[has_estimates] if has_estimates.any() else cells,
    )


def _share_axis(label: str, marks: pd.DataFrame) -> Scale:
    return up_to_one(linear_scale(label, marks, 0.9, 1))


def _pages(
    source: Source,
    measures: list[_Shown],
    opening: str,
    share: Measure = MODEL_SHARE,
    cells: Cells | None = None,
) -> list[Page]:
    """The measures' pages, with the `share` of samples that they rest on wherever that is low."""
    fits, pages = source["performance"], []
    marks = share_intervals(fits, share.column)
    shares = _Shown(share.label, marks, partial(_share_axis, share.label), is_share=True)
    for grid in grids(source, cells):
        is_low = (grid.fits[share.column] < estimates.NEARLY_ALL).any()
        draw = partial(_page, opening=opening, share=share.column)
        pages += grid.pages(draw, measures + [shares] * int(is_low))
    return pages


def _page(grid: Grid, measures: list[_Shown], opening: str, share: str) -> Drawing:
    assert grid.x
    x, source, page = grid.x, grid.source, grid.cells.index
    layout = grid.layout(len(measures), aspect=0.9, tallest=19)
    names = grid.names(layout) if has_names(grid.cells, x) else None
    for number, measure in enumerate(measures):
        table = measure.marks.loc[page]
        shares = grid.fits[share] if not measure.is_share else pd.Series(1, page)
        is_firm = shares >= estimates.FEW
        scale = measure.scale(table[is_firm] if is_firm.any() else table)
        table = table.assign(share=shares)

        def axes(cells: Cells, scale: Scale = scale) -> tuple[Scale, Scale]:
            levels = (cells if x in SIZES else grid.cells)[x]  # populations may differ in sizes
            return (scale, names) if names else (panels.factor_axis(x, levels), scale)

        for panel, cells in grid.add_panels(layout, axes, not number):
            marks = table.loc[cells.index].assign(at=_places(grid, cells[x]))
            for look, _ in measure.references:
                _reference(panel, marks.groupby("at")[look["label"]].first(), look, bool(names))
            _draw(
                grid, panel, marks.sort_values("at"), layout.panel_width, measure.apart, bool(names)
            )
            if marks["value"].isna().all():
                panel.note("no values")
    references = {look["label"]: look for measure in measures for look, _ in measure.references}
    open_keys = panels.open_keys(grid.fits, share)
    tested = aligned(source.tables, "population")["test"][page].unique()
    return layout.finish(
        [*([] if x == "estimator" else panels.legend_keys(grid)), *references.values(), *open_keys],
        opening.format(samples=samples(source.tables), terms=printable(", ".join(tested), 80))
        if not measures[0].is_share
        else "",
        f"The {measures[-1].name} is the share of samples that the figure's measures rest on, with "
        "its 95% interval."
        if measures[-1].is_share
        else "",
        describe_populations(source.tables, grid.cells),
        "A sample that gave no model ranks as the worst in a percentile, and is left out of a mean."
        if (grid.fits[MODELS] < 1).any()
        else "",
        estimates.OPEN_MARKERS if open_keys else "",
        panels.without_models(grid),
        *(_finding(grid, measure, share) for measure in measures if not measure.is_share),
    )


def _places(grid: Grid, levels: "pd.Series[Any]") -> Any:
    """Where these levels of the factor `x` lie along its axis."""
    if grid.x in SIZES:
        return levels
    every = pd.Index(grid.cells[str(grid.x)].unique())
    ordered = every if has_names(grid.cells, grid.x) else every.sort_values()
    return ordered.get_indexer(pd.Index(levels))


def _reference(panel: Panel, values: "pd.Series[float]", look: Look, horizontal: bool) -> None:
    """Draw a line across the panel, or through each level if its value differs between them."""
    along, scale = (panel.y, panel.x) if horizontal else (panel.x, panel.y)
    at, placed = values.index.to_numpy(), scale.place(values)
    if values.round(6).nunique() == 1:
        at, placed = along.place([along.low, along.high]), np.full(2, np.nanmax(placed))
    panel.ax.plot(*((placed, at) if horizontal else (at, placed)), zorder=1.2, **look)
    if look is _LINEAR:
        shade = panel.ax.fill_betweenx if horizontal else panel.ax.fill_between
        shade(at, placed, color=SHADE, lw=0, zorder=0)


def _draw(
    grid: Grid, panel: Panel, marks: pd.DataFrame, width: float, apart: float, horizontal: bool
) -> None:
    """Draw the estimators side by side at each level. The panel is `width` points wide."""
    series = [(marks, {"color": colour(0), "marker": "o", "label": "estimators"})]
    if grid.x != "estimator":
        owners = marks.groupby(grid.cells["estimator"], sort=False)
        series = [
            (owners.get_group(n), look) for n, look in grid.looks.items() if n in owners.groups
        ]
    step = _FILL / len(series)
    if isinstance(panel.x, panels.Levels):
        step = min(step * panel.x.gap * width, apart) / panel.zoom
    else:  # lines lead the eye from a name across the panels
        panel.ax.set_axisbelow(True)
        panel.ax.grid(axis="y", color=SHADE)
    bars = [("low", "high", 0.7), ("p25", "p75", _THICK)][: 1 + ("p25" in marks)]
    for index, (own, look) in enumerate(series):
        at, shift = own["at"], step * (index - (len(series) - 1) / 2)
        if horizontal:
            at, shift = at + shift, 0
        else:
            joining = {"color": look["color"], "ls": look.get("ls", "-"), "lw": 0.7}
            panel.joining_line(at, own["value"], shift, **joining)
        for low, high, thickness in bars:
            panel.bars(at, own[low], own[high], shift, look["color"], thickness, horizontal)
        for part, filled in estimates.filled_and_open(own.assign(at=at), look):
            panel.points(part["at"], part["value"], shift, horizontal, **filled)


def _finding(grid: Grid, measure: _Shown, share: str) -> str:
    """A caption's sentence with the range over the estimators, at each end of the first panel."""
    cells = next(cells for row in grid.rows for cells in row if len(cells))
    known = grid.fits.loc[cells.index].assign(value=measure.values["value"]).dropna(subset="value")
    if known.empty:
        return ""

    def owned(row: pd.Series) -> str:
        value = estimates.qualified(row, "value", share, measure.write)
        return f"{value} ({estimator_label(row['estimator'])})"

    ranges, x = [], str(grid.x)
    ends = (
        [known] if x == "estimator" else [own for _, own in known.groupby(cells[x], dropna=False)]
    )
    for own in ends[:: max(len(ends) - 1, 1)]:
        ranked = own.sort_values("value")
        least, greatest = owned(ranked.iloc[0]), owned(ranked.iloc[-1])
        values = least if len(ranked) == 1 else f"between {least} and {greatest}"
        where = cell_name(cells.loc[own.index].iloc[0].to_dict(), [x])
        ranges.append(values if x == "estimator" or not where else f"{values} at {where}")
    start = "In the first panel, the" if len(cells) < len(grid.cells) else "The"
    return f"{start} {measure.name} is {', and '.join(ranges)}."


def statuses(source: Source) -> list[Page]:
    return [partial(_status_page, grid) for grid in grids(source, x="estimator")]


def _status_page(grid: Grid) -> Drawing:
    shares, layout = status_shares(grid.fits), grid.layout(1, aspect=1, tallest=15)
    looks, axes = status_looks(shares.sum()), (Scale("share of fits", 0, 1), grid.names(layout))
    for panel, cells in grid.add_panels(layout, lambda _: axes, True):
        own = shares.loc[cells.index].set_axis(_places(grid, cells["estimator"]))
        stacked_bars(panel, own, looks, horizontal=True)
    least = grid.fits.groupby("estimator", sort=False)["share_ok"].min()
    finite_fits = {estimator_label(str(name)): percent(share) for name, share in least.items()}
    return layout.finish(
        [Patch(**look) for look in looks.values()],
        f"What became of {samples(grid.source.tables)} for each estimator. No sample is redrawn or "
        "dropped.",
        describe_populations(grid.source.tables, grid.cells),
        f"The least share of samples with a finite fit is {words.named(finite_fits)}.",
    )
