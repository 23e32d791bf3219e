"""The figures `calibration`, `auc`, `risk_error` and `statuses`, each against the sample size."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.patches import Patch

from noiselevel.estimators.registry import estimator_label
from noiselevel.metrics import definitions
from noiselevel.report.plots.axes import Scale, linear_scale, log_scale
from noiselevel.report.plots.files import Drawing
from noiselevel.report.plots.layout import Layout
from noiselevel.report.plots.marks import REFERENCE, Panel, shifts
from noiselevel.report.plots.style import Look
from noiselevel.report.tables import select
from noiselevel.report.wording import counted, percent
from noiselevel.study.figures import estimates, words
from noiselevel.study.figures.measures import MODEL_SHARE, Measure, shares_to_show
from noiselevel.study.figures.pages import Source, batches, paged
from noiselevel.study.figures.populations import panels
from noiselevel.study.figures.populations.panels import in_decimals, size_axis
from noiselevel.study.figures.statuses import stacked_bars, status_looks, status_shares
from noiselevel.study.population_names import sample_size
from noiselevel.study.tables import MODELS

_APART = 8  # points between the markers, where there is one n and so room for them


def _median(metric: definitions.Metric, least_range: float) -> Measure:
    name = f"median {metric.label}"
    return Measure(f"median_{metric.name}", "", metric.label, name, least_range, metric)


_SLOPE = _median(definitions.CALIBRATION_SLOPE, 0.2)
_INTERCEPT = _median(definitions.CALIBRATION_INTERCEPT, 0.5)
_AUC = Measure("auc", "", "AUC", "mean AUC", 0.01, definitions.AUC)
_RISK_ERROR = Measure("risk_error", "", "risk error", "mean risk error", 0.7, log=True)


@paged(panels.side_by_side, panels.ESTIMATOR_BATCHES)
def calibration(source: Source) -> Drawing:
    return _page(
        source,
        [_SLOPE, _INTERCEPT],
        "The median calibration slope and intercept of the fitted models in the population, "
        "against the sample size. A slope below 1 means that the predicted risks are too extreme, "
        "and a negative intercept that they are too high.",
    )


@paged(panels.side_by_side, panels.ESTIMATOR_BATCHES)
def auc(source: Source) -> Drawing:
    return _page(
        source,
        [_AUC],
        "The mean area under the ROC curve (AUC) of the fitted models in the population, against "
        "the sample size.",
    )


@paged(panels.side_by_side, panels.ESTIMATOR_BATCHES)
def risk_error(source: Source) -> Drawing:
    return _page(
        source,
        [_RISK_ERROR],
        "The risk error of the fitted models against the sample size, on logarithmic axes. It is "
        "the mean absolute difference between predicted and true risks in the population (MAPE), "
        "averaged over the samples.",
    )


def _page(source: Source, measures: Sequence[Measure], opening: str) -> Drawing:
    table, titles = source["performance"], panels.titles(source)
    drawn = [*measures, *shares_to_show(table, MODEL_SHARE)]
    across = len(drawn) if len(titles) == 1 and source.style.wide else len(titles)
    layout = Layout(source.style, across, source.heading, aspect=0.75, tallest=15)
    scales = [_scale(measure, table) for measure in drawn]
    rows = layout.grid(size_axis(source.values("n")), scales, titles)
    for measure, row in zip(drawn, rows, strict=True):
        for panel, own in zip(row, panels.columns(source), strict=True):
            if ideals := _ideals(measure, own["performance"]):
                panel.ax.axhline(ideals[0], zorder=1.2, **REFERENCE)
            _draw(panel, measure.intervals(own["performance"]), source.looks)
            if not measure.is_share:
                panels.mark_if_empty(panel, own)
    entries = panels.legend_keys(source)
    if measures[0].metric:
        entries.append(REFERENCE | {"label": "true risks"})
    open_keys = panels.open_keys(source)
    return layout.finish(
        [*entries, *open_keys],
        opening,
        panels.describe(source),
        f"Each marker rests on {counted(table['replicates'].iloc[0], 'sample')}, separated ones "
        "included. Bars are 95% Monte Carlo intervals, and markers are moved slightly sideways to "
        "keep them apart.",
        "A sample that gave no model ranks as the worst in a median, and is left out of a mean."
        if (table[MODELS] < 1).any()
        else "",
        "A marker is open if most samples gave no model." if open_keys else "",
        panels.without_models(table),
        *(_finding(source, measure) for measure in measures),
    )


def _ideals(measure: Measure, table: pd.DataFrame) -> list[float]:
    """The measure's values for the true risks of these variants."""
    if measure.metric is None:
        return []
    ideal = measure.metric.ideal
    return table["auc_at_truth"].unique().tolist() if ideal is None else [ideal]


def _scale(measure: Measure, table: pd.DataFrame) -> Scale:
    """A measure's axis, which spans the values for which most samples gave a model, if any."""
    if measure.is_share:
        return measure.scale(table)
    marks = measure.intervals(table)
    if (is_firm := marks["share"] >= estimates.FEW).any():
        marks = marks[is_firm]
    if measure.log:
        return in_decimals(log_scale(measure.label, marks["value"], decades=measure.least_range))
    shown = marks[["low", "value", "high"]], _ideals(measure, table)
    return linear_scale(measure.label, *shown, least_range=measure.least_range)


def _draw(panel: Panel, marks: pd.DataFrame, looks: dict[str, Look]) -> None:
    moves = shifts(len(looks))
    if marks["n"].nunique() == 1:
        moves = [_APART * (index - (len(looks) - 1) / 2) for index in range(len(looks))]
    for (name, look), shift in zip(looks.items(), moves, strict=True):
        own = select(marks, estimator=name).sort_values("n")
        joining = {"color": look["color"], "ls": look.get("ls", "-"), "lw": 0.9}
        panel.joining_line(own["n"], own["value"], shift, **joining)
        panel.bars(own["n"], own["low"], own["high"], shift, look["color"])
        for part, filled in estimates.filled_and_open(own, look):
            panel.points(part["n"], part["value"], shift, **filled)


def _finding(source: Source, measure: Measure) -> str:
    """A caption's sentence with the measure's range over the estimators, at the least and most n.

    It describes the page's first column of panels.
    """
    known = panels.columns(source)[0]["performance"].dropna(subset=measure.column)
    if known.empty:
        return ""

    def owned(row: pd.Series) -> str:
        value = estimates.qualified(row, measure.column, MODELS)
        return f"{value} ({estimator_label(row['estimator'])})"

    ranges = []
    for n in sorted({known["n"].min(), known["n"].max()}):
        ranked = select(known, n=n).sort_values(measure.column)
        least, greatest = owned(ranked.iloc[0]), owned(ranked.iloc[-1])
        values = least if len(ranked) == 1 else f"between {least} and {greatest}"
        ranges.append(f"{values} at {sample_size(n)}")
    start = f"For {title}, the" if (title := panels.titles(source)[0]) else "The"
    return f"{start} {measure.name} is {', and '.join(ranges)}."


@paged(panels.side_by_side, batches("estimator", 5))
def statuses(source: Source) -> Drawing:
    table, titles, names = source["performance"], panels.titles(source), source.values("estimator")
    looks = status_looks(status_shares(table).sum())
    layout = Layout(source.style, len(titles), source.heading, aspect=0.4, tallest=7)
    scales = [Scale("share of fits", 0, 1)] * len(names)
    labels = [estimator_label(name) for name in names]
    rows = layout.grid(size_axis(source.values("n")), scales, titles, labels)
    for name, row in zip(names, rows, strict=True):
        for panel, own in zip(row, panels.columns(source), strict=True):
            fits = select(own["performance"], estimator=name).set_index("n").sort_index()
            stacked_bars(panel, status_shares(fits), looks)
    least = table.groupby("estimator", sort=False)["share_ok"].min()
    shares = {estimator_label(str(name)): percent(share) for name, share in least.items()}
    return layout.finish(
        [Patch(**look) for look in looks.values()],
        f"What became of {counted(table['replicates'].iloc[0], 'sample')} of each size, with a row "
        "for each estimator. No sample is redrawn or dropped.",
        panels.describe(source),
        f"The least share of samples with a finite fit is {words.named(shares)}.",
    )
