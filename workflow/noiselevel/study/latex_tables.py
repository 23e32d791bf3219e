"""The LaTeX table of the estimators' performance, with rows grouped by scenario or population."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pandas as pd

from noiselevel.estimators.registry import estimator_label
from noiselevel.report.latex import TableRow, table
from noiselevel.report.tables import select
from noiselevel.report.wording import counted, measured, number, percent, significant, size
from noiselevel.study.design import (
    SIZES,
    aligned,
    cell_name,
    design,
    level,
    samples,
    variant_columns,
)
from noiselevel.study.scenario import KEY
from noiselevel.study.tables import ESTIMATES, MODELS, Tables, describe, resting

_CASE = [column for column in KEY if column != "scaling"]
_NONE = "none"
# The two lines of each column's header.
_SIZES = {"n": ("", "n"), "events": ("", "Events"), "events_per_term": ("Events", "a term")}
_INTERCEPT, _SLOPE = ("Calibration", "intercept"), ("Calibration", "slope")
_TYPICAL = {
    _INTERCEPT: "median_calibration_intercept",
    _SLOPE: "median_calibration_slope",
    ("", "AUC"): "auc",
    ("", "Risk error"): "risk_error",
}
_SPREAD = {_SLOPE: "calibration_slope", ("", "AUC"): "auc", ("", "Brier score"): "brier"}
_QUARTILES = ["p50", "p25", "p75"]
_DECIMALS = {_TYPICAL[_INTERCEPT]: 3, _TYPICAL[_SLOPE]: 3, "calibration_slope": 2, "auc": 4}
_MOST_DECIMALS = 7  # a number that needs more is written with a power of ten


def performance(tables: Tables) -> str:
    def row(fits: Any) -> list[str]:
        measures = (
            _NONE if math.isnan(fits[name]) else measured(fits, name) for name in ("bias", "rmse")
        )
        return [
            fits["scaling"],
            estimator_label(fits["estimator"]),
            percent(fits[ESTIMATES]),
            *measures,
            or_none(fits["coverage"], percent),
        ]

    rows = select(tables["performance"], n=tables["performance"]["n"].max())
    caption = (
        f"The estimators of θ on {size(rows['replicates'].iloc[0])} samples of size n = "
        f"{size(rows['n'].iloc[0])}. Bias, root mean squared error and the coverage of the 95% "
        "interval are over the samples that gave an estimate, and ± gives a Monte Carlo "
        "standard error."
    )
    if set(rows["link"]) != {"logit"}:
        caption += " Under a wrong link they are measured from the estimator's large-sample limit."
    if rows["null_predictors"].any():
        caption += " Null predictors are fitted beside X, and have no effect."
    header = [["Scaling", "Estimator", "Estimates", "Bias", "RMSE", "Coverage"]]
    groups: list[list[TableRow]] = []
    for count in sorted(rows["null_predictors"].unique()):
        suffix = f", {counted(count, 'null predictor')}" if rows["null_predictors"].any() else ""
        groups += by_case(select(rows, null_predictors=count), row, suffix)
    return table("performance", caption + _gaps(rows), "llrrrr", header, groups)


def population_performance(tables: Tables) -> str:
    """Two tables for a study of the user's populations: the typical model, and the spread."""
    fits, spread = tables["performance"], aligned(tables, "percentiles")
    typical = {("", "Models"): fits[MODELS].map(percent)} if (fits[MODELS] < 1).any() else {}
    for header, name in _TYPICAL.items():
        typical[header] = _entries(tables, fits[[name, f"{name}_mcse"]], name, "{} ± {}")
    quartiles = {
        header: _entries(tables, select(spread, measure=name)[_QUARTILES], name, "{} ({}, {})")
        for header, name in _SPREAD.items()
    }
    return _by_design(
        tables,
        "performance",
        typical,
        f"The fitted models in the population, from {samples(tables)} of each size. The "
        "calibration intercept and slope are medians, and the AUC and the risk error (the mean "
        "absolute difference from the true risks) are means. All are over the samples that gave a "
        "model, separated ones included, and one that gave none ranks as the worst in a median. "
        "± gives a Monte Carlo standard error.",
    ) + _by_design(
        tables,
        "spread",
        quartiles,
        f"The median and the quartiles of the fitted models' measures, over {samples(tables)} of "
        "each size. A sample that gave no model ranks as the worst.",
    )


def _entries(tables: Tables, numbers: pd.DataFrame, name: str, form: str) -> "pd.Series[str]":
    """A measure's entries. If it has no set decimals, a variant's least value gets three digits."""
    cells, first = design(tables), numbers.iloc[:, 0]
    variants = [cells[column] for column in variant_columns(cells)]
    least = first.where(first > 0).groupby(variants, dropna=False).transform("min").fillna(1)

    def written(value: float, places: int) -> str:
        if math.isfinite(value) and places <= _MOST_DECIMALS and abs(value) < 10**_MOST_DECIMALS:
            return f"{value:z.{places}f}"
        return number(value) if math.isfinite(value) else significant(value)

    def entry(values: Any, least: float) -> str:
        places = _DECIMALS.get(name, 2 - math.floor(math.log10(least)))
        return (
            _NONE if math.isnan(values[0]) else form.format(*(written(v, places) for v in values))
        )

    return pd.Series(list(map(entry, numbers.to_numpy(), least)), numbers.index)


def _by_design(
    tables: Tables, label: str, columns: Mapping[tuple[str, str], "pd.Series[str]"], caption: str
) -> str:
    """A table with a heading for each variant, and below it a row for each size and estimator.

    What all of the variants share is in the caption.
    """
    cells = design(tables)
    variant = variant_columns(cells)
    varying = [column for column in variant if cells[column].nunique(dropna=False) > 1]
    sizes = [column for column in SIZES if column in cells]
    entries = pd.concat([cells["estimator"].map(estimator_label), *columns.values()], axis=1)
    groups: list[list[TableRow]] = []
    for _, own in cells.groupby(variant, sort=False, dropna=False):
        groups.append([cell_name(own.iloc[0].to_dict(), varying)] if varying else [])
        for _, cell in own.groupby("n"):
            leading = [
                level(str(c), n) if pd.notna(n) else "" for c, n in cell[sizes].max().items()
            ]
            for row in entries.loc[cell.index].to_numpy():
                groups[-1].append([*leading, *row])
    shared = cell_name(cells.iloc[0].to_dict(), [c for c in variant if c not in varying])
    caption += f" Throughout: {shared}." if shared else ""
    if entries.iloc[:, 1:].map(lambda entry: _NONE in entry).any(axis=None):
        caption += f" An entry is {_NONE} where too few samples gave a model."
    header = list(
        zip(*(_SIZES[column] for column in sizes), ("", "Estimator"), *columns, strict=True)
    )
    alignment = "r" * len(sizes) + "l" + "r" * len(columns)
    return table(label, caption, alignment, header, groups, stubs=len(sizes))


def _gaps(rows: pd.DataFrame) -> str:
    """The sentence that explains the table's empty cells, if it has any."""
    enough = resting(rows, ESTIMATES) >= 2
    reasons = {
        "there are fewer than two estimates": ~enough,
        "the estimator's limit is not known": enough & rows["target"].isna(),
        "it needs standard errors that the estimator does not give": enough
        & rows["model_se"].isna(),
    }
    found = [reason for reason, applies in reasons.items() if applies.any()]
    return f" An entry is {_NONE} where {', or where '.join(found)}." if found else ""


def by_case(
    rows: pd.DataFrame, row: Callable[[Any], list[str]], suffix: str = ""
) -> Iterator[list[TableRow]]:
    """Group the rows under a heading for each scenario. The scalings share a group."""
    for values, own in rows.groupby(_CASE, sort=False):
        heading = describe(dict(zip(_CASE, values, strict=True)), _CASE)
        yield [heading + suffix, *map(row, own.to_dict("records"))]


def or_none(value: float, form: Callable[[float], str]) -> str:
    return _NONE if math.isnan(value) else form(value)
