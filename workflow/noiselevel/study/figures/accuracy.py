"""The figures `error` and `coverage`: how well each estimator finds θ as n grows.

Both have a column for each scaling, and a row for each distribution or else each link. A marker
is one estimator's measure at one n, on a bar that is its 95% Monte Carlo interval. A row in
which many samples give no estimate has their share in a further row below it.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from noiselevel.estimators.registry import estimator_label
from noiselevel.report.plots.axes import Scale, finite, linear_scale, log_scale
from noiselevel.report.plots.files import Drawing
from noiselevel.report.plots.layout import Layout
from noiselevel.report.plots.marks import REFERENCE, Panel, shifts
from noiselevel.report.plots.style import GREY, Look, marker_keys
from noiselevel.report.tables import select
from noiselevel.report.wording import percent
from noiselevel.study.figures import estimates, words
from noiselevel.study.figures.measures import (
    ESTIMATE_SHARE,
    HEADROOM,
    RMSE,
    share_intervals,
    shares_to_show,
)
from noiselevel.study.figures.pages import Source, batches, describe_model, paged, scaling_columns
from noiselevel.study.tables import ESTIMATES, MODEL, resting

# On a page. These are judgements of what can be told apart.
_MOST_ESTIMATORS, _MOST_ROWS, _MOST_ROWS_WITH_SHARES = 4, 5, 3
_ESTIMATOR_BATCHES = estimates.by_null_predictors, batches("estimator", _MOST_ESTIMATORS)
_THEORY: Look = {"color": GREY, "lw": 0.8, "label": "large-sample standard error"}


def _row_column(source: Source) -> str:
    """The column of the tables whose values are the rows of a page."""
    return "distribution" if len(source.values("distribution")) > 1 else "link"


def _stacked(source: Source) -> Iterator[Source]:
    """Divide the source so that several distributions, or else links, share a page."""
    column = _row_column(source)
    for setup in source.side_by_side(column):
        has_shares = shares_to_show(setup["performance"], ESTIMATE_SHARE)
        for own in batches(column, _MOST_ROWS_WITH_SHARES if has_shares else _MOST_ROWS)(setup):
            shown = own.values(column)
            lone = len(shown) == 1 < len(setup.values(column))  # a lone row gets no label
            yield own.headed(words.setting_label(column, shown[0])) if lone else own


def _error_setups(source: Source) -> Iterator[Source]:
    """Divide the figure `error` into pages, with one for each distribution if λ grows with n.

    The second row of panels then shows λ_n × MSE, and so cannot show another distribution.
    """
    return source.side_by_side() if _lambda_grows(source) else _stacked(source)


@paged(_error_setups, *_ESTIMATOR_BATCHES, intercept_rule="exact")
def error(source: Source) -> Drawing:
    table, looks, grows = source["performance"], source.looks, _lambda_grows(source)
    with np.errstate(divide="ignore"):
        errors = RMSE.intervals(table).assign(theory=np.log10(table["asymptotic_se"]))
    measures = [(_error_scale(r"RMSE of $\hat\theta$", errors), errors)]
    if grows:
        logs = ("low", "value", "high", "theory")  # the columns that hold logarithms of an RMSE
        scaled = errors.assign(**{c: 2 * errors[c] + np.log10(table["lambda_n"]) for c in logs})
        measures.append((_error_scale(r"$\lambda_n \times \mathrm{MSE}$", scaled), scaled))
    layout, cells = _draw(source, *measures)
    for panel, own in cells:
        for name in reversed(looks):  # where lines coincide, the first is on top
            line = select(own, estimator=name)
            panel.line(line["n"], line["theory"], **_THEORY | {"color": looks[name]["color"]})
        if grows and panel.y == measures[-1][0]:
            panel.ax.axhline(1, zorder=1, **REFERENCE)

    entries = [*marker_keys(looks.values()), *estimates.open_keys(table, ESTIMATES)]
    arranged = _arrangement(source)
    sentences = [f"The root mean squared error (RMSE) of each estimator of θ, {arranged}."]
    if table["asymptotic_se"].notna().any():
        entries.append(_THEORY)
        sentences.append(
            "Lines are large-sample standard errors, which leave out any bias. Estimators that "
            "share one show one line."
        )
        if without := _lacking(table, "asymptotic_se"):
            sentences.append(f"There is no line for {estimates.listing(without)}.")
    sentences += [
        describe_model(source),
        estimates.describe_markers(source),
        _at_largest(source, "RMSE", table["rmse"]),
    ]
    if grows:
        sentences += [
            "The second row multiplies the mean squared error by the number of positives λ_n, so "
            "it levels off where the error falls as 1/√λ_n; the dotted line is at 1.",
            _at_largest(source, "product", table["lambda_n"] * table["rmse"] ** 2),
        ]
    return layout.finish(entries, *sentences)


def _error_scale(label: str, table: pd.DataFrame) -> Scale:
    """An axis that holds the best estimator at every n, though others may be off the scale."""
    best, theory = finite([table.groupby(MODEL)["value"].min()]), finite([table["theory"]])
    top = (best.max() if len(best) else theory.min(initial=np.inf)) + HEADROOM
    return log_scale(label, finite([table["value"], theory]).clip(max=top))


def _without_intervals(source: Source) -> list[str]:
    table = source.study["performance"]
    return _lacking(table[resting(table, ESTIMATES) >= 2], "model_se")


def _coverage_setups(source: Source) -> Iterator[Source]:
    """Divide the figure `coverage` into pages, without the estimators that have no intervals.

    If none has any, all are kept, and the empty panels say so.
    """
    kept = list(set(source.values("estimator")) - set(_without_intervals(source)))
    return _stacked(source.among("estimator", kept) if kept else source)


@paged(_coverage_setups, *_ESTIMATOR_BATCHES, intercept_rule="exact")
def coverage(source: Source) -> Drawing:
    table, looks, without = source["performance"], source.looks, _without_intervals(source)
    marks = table.assign(**share_intervals(table, "coverage"), share=table[ESTIMATES])
    y = linear_scale("coverage", table["coverage"], 0.9, 1)
    layout, cells = _draw(source, (y, marks))
    for panel, _ in cells:
        panel.ax.axhline(0.95, **REFERENCE)
    nominal = REFERENCE | {"label": "nominal 95%"}
    return layout.finish(
        [*marker_keys(looks.values()), *estimates.open_keys(table, ESTIMATES), nominal],
        "The share of intervals, each an estimate ± 1.96 of its standard errors, that hold θ, "
        f"{_arrangement(source)}.",
        describe_model(source),
        estimates.describe_markers(source),
        f"There are no standard errors, and so no intervals, for {estimates.listing(without)}."
        if without
        else "",
        _at_largest(source, "coverage", table["coverage"], percent),
    )


def _lambda_grows(source: Source) -> bool:
    return any(scaling.lambda_power for scaling in source.scalings.values())


def _lacking(table: pd.DataFrame, column: str) -> list[str]:
    """The estimators that have no value at all in this column."""
    counts = table.groupby("estimator", sort=False)[column].count()
    return counts.index[counts == 0].tolist()


def _draw(
    source: Source, *measures: tuple[Scale, pd.DataFrame]
) -> tuple[Layout, list[tuple[Panel, pd.DataFrame]]]:
    """Draw each table's `value` on a bar from `low` to `high`, and below them any low shares.

    Returns each of the measures' panels with its data.
    """
    column, looks = _row_column(source), source.looks
    names = source.values(column)
    rows = []
    for name in names:
        fits = select(source["performance"], **{column: name})
        rows += [(y, table.loc[fits.index], name) for y, table in measures]
        for share in shares_to_show(fits, ESTIMATE_SHARE):
            rows.append((share.scale(fits), share.intervals(fits), name))
    scales, tables, row_names = zip(*rows, strict=True)
    aspect, tallest = (1.5, 13) if len(rows) < 3 else (0.5, 9)  # tall panels keep markers apart
    layout, columns = scaling_columns(
        source, scales, row_names if names[1:] else (), aspect=aspect, tallest=tallest
    )
    cells = [
        (panel, select(table, scaling=own.values("scaling")[0]))
        for own, panels in columns
        for panel, table in zip(panels, tables, strict=True)
    ]
    # With only one n, there is room to set the estimators well apart.
    apart = np.multiply(shifts(len(looks)), 1 if len(source.values("n")) > 1 else 8)
    for panel, table in cells:
        for (name, look), shift in zip(looks.items(), apart, strict=True):
            marks = select(table, estimator=name)
            panel.bars(marks["n"], marks["low"], marks["high"], shift, look["color"])
            for part, own_look in estimates.filled_and_open(marks, look | {"ms": 3}):
                panel.points(part["n"], part["value"], shift, **own_look)
        if table["value"].isna().all():
            why = estimates.why_missing(table)
            panel.ax.text(0.04, 0.06, why, transform=panel.ax.transAxes, color=GREY)
    return layout, [cell for cell in cells if cell[0].y.label != ESTIMATE_SHARE.label]


def _arrangement(source: Source) -> str:
    column = _row_column(source)
    rows = f" and a row for each {column}" if len(source.values(column)) > 1 else ""
    said = f"with a column for each scaling{rows}. Markers for the same n are set side by side"
    if shares_to_show(source["performance"], ESTIMATE_SHARE):
        said += ". Where under 95% of samples give an estimate, a row below shows their share"
    return said


def _at_largest(
    source: Source, name: str, measure: pd.Series, write: Callable[[float], str] = words.number
) -> str:
    """A sentence with a measure at the largest n: for each estimator, or else for each row."""
    where, last = words.at_largest(source["performance"].assign(value=measure))
    if last["value"].isna().all():
        return f"At {where} no {name} can be given."
    groups = last["estimator"].map(estimator_label)
    if len(source.values(_row_column(source))) > 1:
        leading = last.dropna(subset="value")["estimator"].iloc[0]
        last, groups = select(last, estimator=leading), last[_row_column(source)]
        name += f" of {estimator_label(leading)}"
    parts = []
    for group, own in last.groupby(groups, sort=False):
        values = {
            r["scaling"]: estimates.qualified(r, "value", ESTIMATES, write)
            for _, r in own.iterrows()
        }
        parts.append(f"for {group}, {words.named(values)}")
    return f"At {where} the {name} is: {'; '.join(parts)}."
