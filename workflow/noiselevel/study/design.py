"""The design of a study of populations: the factors that tell its cells apart, and their words.

A *cell* is a variant of a population at one size. The columns before `estimator` identify it.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import pandas as pd

from noiselevel.estimators.registry import estimator_label
from noiselevel.report.wording import counted, listed, number, printable, size
from noiselevel.study.outputs import POPULATION_KEY
from noiselevel.study.tables import Tables

SIZES = ("events_per_term", "events", "n")
_FORMS = {
    "population": "{}",
    "estimator": "{}",
    "auc_at_truth": "true AUC {}",
    "predictors": "{} predictors",
    "terms": "{} terms",
    "n": "n = {}",
    "events": "{} events",
    "events_per_term": "{} events a term",
}
_MOST_LISTED = 5  # values of one factor in a sentence; more are given as a range


def design(tables: Tables) -> pd.DataFrame:
    """The cell and the estimator of each row of performance.csv."""
    table = tables["performance"]
    return table[[*table.columns[: list(table).index("estimator") + 1]]]


def aligned(tables: Tables, name: str) -> pd.DataFrame:
    """A table's own columns, with the index of the rows of performance.csv that they belong to."""
    cells, table = design(tables), tables[name]
    key = [column for column in cells if column in table]
    joined = cells[key].reset_index(names="#").merge(table, on=key)
    return joined.set_index("#").drop(columns=key)


def variant_columns(cells: pd.DataFrame) -> list[str]:
    return [column for column in cells.columns if column not in (*SIZES, "estimator")]


def factors(cells: pd.DataFrame, chosen: Collection[str] = ()) -> list[str]:
    """The columns that tell these variants apart, and last the column of their sizes.

    A column that follows from the others is left out, as the AUC that a correlation leads to is.
    The `chosen` columns are tried first, and the prevalence and the AUC last.
    """
    found: list[str] = []
    told_apart = 1
    ranked = sorted(
        variant_columns(cells), key=lambda c: (c not in chosen, c in POPULATION_KEY[1:])
    )
    for column in ranked:
        if (more := len(cells[[*found, column]].drop_duplicates())) > told_apart:
            found, told_apart = [*found, column], more
    sizes = [column for column in SIZES if column in cells and cells[column].notna().all()]
    return [*found, min(sizes, key=lambda column: column not in chosen)]


def level(column: str, value: Any) -> str:
    """A factor's value, as on an axis."""
    if column == "estimator":
        return estimator_label(value)
    if pd.isna(value):  # another population's factor
        return "none"
    if isinstance(value, str) or pd.api.types.is_bool(value):
        return printable(str(value), 60)
    if column == "prevalence":
        return f"{_short(100 * value, 100)}%" if value >= 1e-5 else _short(value, 1)
    if column == "auc_at_truth":
        return _short(value, 1)
    if value % 1:
        return number(value, 6)
    return f"{value:,.0f}" if value < 10**7 else size(value)


def phrase(column: str, levels: str) -> str:
    """A factor at these levels: "prevalence 2%", "3 or 6 predictors" or "1 event a term"."""
    form = _FORMS.get(column, f"{column} {{}}")
    if levels == "1" and form.startswith("{} "):
        form = form.replace("s", "", 1)
    return form.format(levels)


def cell_name(cell: Mapping[Any, Any], columns: Iterable[str]) -> str:
    """Some of a cell's columns in words: "clinic, prevalence 2%, true AUC 0.78"."""
    return ", ".join(phrase(c, level(c, cell[c])) for c in columns if pd.notna(cell[c]))


def all_levels(cells: pd.DataFrame) -> list[str]:
    """A phrase for each column, with every value that it has."""
    phrases = []
    for column in cells.columns:
        values = list(dict.fromkeys(level(column, v) for v in sorted(cells[column].dropna())))
        if len(values) > _MOST_LISTED and pd.api.types.is_numeric_dtype(cells[column]):
            values = [f"{values[0]} to {values[-1]}"]
        phrases += [phrase(column, listed(values, "or"))] if values else []
    return phrases


def describe_populations(tables: Tables, cells: pd.DataFrame) -> str:
    """The sentence of a caption that states the populations of these cells."""
    variants = cells[variant_columns(cells)].drop(columns="predictors", errors="ignore")
    variants = variants.assign(terms=aligned(tables, "population")["terms"])
    named = [
        f"{name} ({'; '.join(all_levels(own.drop(columns='population')))})"
        for name, own in variants.groupby("population", sort=False)
    ]
    which = "population is" if len(named) == 1 else "populations are"
    return f"The {which} {listed(named, most=_MOST_LISTED)}."


def samples(tables: Tables) -> str:
    return counted(tables["performance"]["replicates"].iloc[0], "sample")


def _short(value: float, limit: float) -> str:
    """A number to three significant digits, or as many more as keep it below `limit`.

    A number that has only four digits keeps them, since the user probably typed it.
    """
    if float(f"{value:.4g}") == float(f"{value:.12g}"):
        return number(value, 4)
    return number(value, next(d for d in range(3, 17) if float(f"{value:.{d}g}") < limit))
