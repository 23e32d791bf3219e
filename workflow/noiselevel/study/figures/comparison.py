"""The figures `estimators` and `predictors`, which compare the estimators at the largest n.

A page shows one model, with a row for each estimator and a panel for each measure. `estimators`
has a page for each number of null predictors, and `predictors` a marker for each within a row.
"""

from collections.abc import Iterator, Mapping, Sequence

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.colors import to_hex

from noiselevel.estimators.registry import estimator_label
from noiselevel.numerics.arrays import Z95
from noiselevel.report.plots.files import Drawing
from noiselevel.report.plots.layout import Layout
from noiselevel.report.plots.marks import REFERENCE, Panel
from noiselevel.report.plots.style import GREY, SHADE, Look, colour, marker_keys
from noiselevel.report.tables import select
from noiselevel.report.wording import counted, listed
from noiselevel.study.figures import estimates, words
from noiselevel.study.figures.measures import (
    ESTIMATE_SHARE,
    EXPLAINED,
    MEASURES,
    MODEL_SHARE,
    Measure,
    shares_to_show,
)
from noiselevel.study.figures.pages import Source, batches, describe_model, paged
from noiselevel.study.tables import ESTIMATES, MODEL, resting

Series = Mapping[int, Look]  # by the number of null predictors, from the top of a row down
# The sizes and colours below are judgements of what is legible.
_MOST_ESTIMATORS, _MOST_WITH_SERIES = 20, 12  # rows on a page
_FILL = 0.8  # the share of a row that its markers take
_ROW, _MARKER, _TALLEST_ROW = 1.35, 0.47, 3  # heights, in font sizes
_PALEST = 0.8  # a place on the colour map, beyond which a marker is lost on white
_ROUNDING = 1e-9  # a smaller change is rounding error, even where the Monte Carlo error is 0


def _models(source: Source) -> Iterator[Source]:
    n = max(source.values("n"))
    for setup in source.with_intercept_rule("exact").only(n=n).setups():
        for own in setup.each("scaling").values():
            yield own.headed(*own.scaling_labels(), f"$n = {words.math_number(n)}$")


@paged(_models, estimates.by_null_predictors, batches("estimator", _MOST_ESTIMATORS))
def estimators(source: Source) -> Drawing:
    where, table = words.at_largest(source["performance"])
    count = table["null_predictors"].iloc[0]
    return _page(
        source,
        {count: {"color": colour(0), "marker": "o", "ms": 4, "label": "estimators"}},
        f"The estimators compared on the same samples of size {where}, with a row for each.",
        *(_range(table, measure) for measure in MEASURES),
        f"The true probabilities have an AUC of {words.number(table['auc_at_truth'].iloc[0])}.",
        "With X as the only predictor, a fit's AUC depends only on the sign of its slope."
        if count == 0
        else "",
    )


def _range(table: pd.DataFrame, measure: Measure) -> str:
    """A sentence with the least and greatest values, and the estimators that have them."""
    known = table.dropna(subset=measure.column)
    if known.empty:
        return f"No {measure.name} can be given."
    values = known[measure.column]
    least, greatest = words.number(values.min()), words.number(values.max())

    def owned(value: str) -> str:
        owners = known[values.map(words.number) == value]
        if len(owners) == len(table) > 1 and owners[measure.share].min() >= estimates.FEW:
            return f"{value} for every estimator"
        return f"{value} for {listed(_named(row, measure.share) for _, row in owners.iterrows())}"

    if least == greatest:
        return f"The {measure.name} is {owned(least)}."
    return f"The {measure.name} runs from {owned(least)} to {owned(greatest)}."


def _named(row: pd.Series, share: str) -> str:
    label, count = estimator_label(row["estimator"]), counted(resting(row, share), "sample")
    return f"{label} (only {count})" if row[share] < estimates.FEW else label


def _series(counts: list[int]) -> Series:
    """A look for each number of null predictors, in colours that are ordered as the numbers are."""
    palette = matplotlib.colormaps[matplotlib.rcParams["image.cmap"]]
    shades = palette(np.linspace(0, _PALEST, len(counts)))
    return {
        count: {"color": to_hex(shade), "marker": "o", "label": counted(count, "null predictor")}
        for count, shade in zip(counts, shades, strict=True)
    }


@paged(_models, batches("estimator", _MOST_WITH_SERIES))
def predictors(source: Source) -> Drawing:
    where, table = words.at_largest(source["performance"])
    counts = sorted(table["null_predictors"].unique().tolist())
    fewest, most = (
        select(table, null_predictors=count).set_index("estimator")
        for count in (counts[0], counts[-1])
    )
    return _page(
        source,
        _series(counts),
        f"The effect of the number of predictors on each estimator, at {where}. Within an "
        "estimator's row, the number rises from the top marker to the bottom one.",
        f"What follows compares {counts[0]} with {counted(counts[-1], 'null predictor')}, and "
        "counts a rise or fall only if it is beyond Monte Carlo error.",
        *(_changes(fewest, most, measure) for measure in MEASURES),
    )


def _changes(fewest: pd.DataFrame, most: pd.DataFrame, measure: Measure) -> str:
    """For how many estimators a measure rises or falls, and for which it moves the furthest."""
    change = (most[measure.column] - fewest[measure.column]).dropna()
    if change.empty:
        return f"The {measure.name} cannot be compared."
    variance = sum(rows[f"{measure.column}_mcse"] ** 2 for rows in (fewest, most))
    clear = change[change.abs() > Z95 * pd.Series(variance)[change.index] ** 0.5 + _ROUNDING]
    compared = counted(len(change), "estimator")
    if clear.empty:
        return f"The {measure.name} shows no clear change for the {compared} compared."
    ways = {"rises": (clear > 0).sum(), "falls": (clear < 0).sum()}
    tally = listed(f"{way} for {total}" for way, total in ways.items() if total)
    name = str(clear.abs().idxmax())
    before, after = (
        estimates.qualified(rows.loc[[name]].iloc[0], measure.column, measure.share)
        for rows in (fewest, most)
    )
    return (
        f"The {measure.name} {tally} of {compared}, and moves furthest for "
        f"{estimator_label(name)}, from {before} to {after}."
    )


def _page(source: Source, series: Series, opening: str, *findings: str) -> Drawing:
    """Draw a page that compares estimators on one model. A model's pages share their scales."""
    table, names = source["performance"], source.values("estimator")
    whole_model = select(source.study["performance"], **table[MODEL].iloc[0])
    shares = shares_to_show(table, ESTIMATE_SHARE, MODEL_SHARE)
    across = 2 if not source.style.wide else 3 if shares else 4
    layout = Layout(source.style, across, source.heading)
    height = min(max(_ROW, _MARKER * len(series)), _TALLEST_ROW)
    y = layout.named_rows([estimator_label(name) for name in names], height)
    for measure in (*MEASURES, *shares):
        panel = layout.add(measure.scale(whole_model), y, measure.title)
        _stripe(panel, len(names))
        if (ideal := measure.ideal(table)) is not None:
            panel.ax.axvline(ideal, zorder=1.2, **REFERENCE)
        _draw(panel, measure, table, names, series)
    entries = marker_keys(series.values()) if len(series) > 1 else []
    entries += [REFERENCE | {"label": "true probabilities"}, *estimates.open_keys(table, ESTIMATES)]
    return layout.finish(
        entries,
        opening,
        EXPLAINED,
        "The rest show the shares of samples that these measures rest on." if shares else "",
        describe_model(source),
        estimates.describe_markers(source),
        "The other measures include separated samples.",
        *findings,
    )


def _stripe(panel: Panel, rows: int) -> None:
    """Shade every other row of a panel, to lead the eye from a name across the panels."""
    for row in range(0, rows, 2):
        panel.ax.axhspan(row - 0.5, row + 0.5, color=SHADE, lw=0, zorder=0)
    panel.ax.tick_params(axis="y", length=0)
    panel.ax.spines["left"].set_visible(False)


def _draw(
    panel: Panel, measure: Measure, table: pd.DataFrame, names: Sequence[str], series: Series
) -> None:
    marks = measure.intervals(table)
    offsets = _FILL * ((np.arange(len(series)) + 0.5) / len(series) - 0.5)
    for (count, look), offset in zip(series.items(), offsets, strict=True):
        own = select(marks, null_predictors=count)
        own = own.assign(y=own["estimator"].map(names.index) + offset)
        for part, filled in estimates.filled_and_open(own, look):
            panel.horizontal_intervals(*(part[c] for c in ("y", "value", "low", "high")), **filled)
    for row, name in enumerate(names):
        own = select(marks, estimator=name)
        if own["value"].isna().all():
            why = estimates.why_missing(own) if measure.log else "none"
            place = panel.ax.get_yaxis_transform()
            panel.ax.text(0.04, row, why, transform=place, color=GREY, va="center", size="small")
