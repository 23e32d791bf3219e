"""Decide whether text that holds digits is a category, and put a category's levels in order."""

import re

import pandas as pd

from noiselevel.data.column import Column, first_cell, relabelled
from noiselevel.data.limits import MAX_LEVELS, TableError
from noiselevel.data.reading.dates import DATE
from noiselevel.data.reading.labels import TRUTH

OTHER = "(other)"  # the level that a category's rarest labels are pooled in
FEW = 12  # different numbers, by judgement: enough for a scale of 0 to 10, or for the months
_PLAIN = r"[-+]?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?"
# A number with any sign, separator, symbol or unit, or else an ISO date.
_MEASURE = (
    "\\W{0,3}[0-9][0-9.,' \u00a0\u202f]*(?:[eE][-+]?[0-9]+)?"
    "(?:[^0-9 ]{0,8}|[a-z][^0-9]{0,7})"  # 120 mm Hg, but not the address 12 Main St
    "|[0-9]{4}-[0-9]{2}-[0-9]{2}.*"
)
_SUFFIXED = "[0-9]{4,}[-/]?[A-Z]+"  # a code such as 10442B, which would pass for a measure


class StrayValue(TableError):
    """A column of numbers or dates holds something else. Its caller adds the fixes that it has."""

    def __init__(self, cause: str, marker: str, may_be_category: bool) -> None:
        super().__init__(cause)
        self.marker = marker  # the entry of `missing` that would name the stray value
        self.may_be_category = may_be_category


def are_mostly_distinct(labels: Column) -> bool:
    return labels.nunique() > max(labels.count() / 2, 5)


def as_labels(values: Column) -> Column:
    """Values as text, with 1 for 1.0. Three zeros stay, since 1.000 may be a thousand."""
    return values.astype("str").str.replace(r"^(-?[0-9]+)[.,](?:00?|0{4,})$", r"\1", regex=True)


def are_padded_codes(text: Column) -> bool:
    """Whether text is digits that are padded with zeros, as 01 to 12 are, but not 7, 08 and 0.5."""
    if not all(part.dropna().str.isdecimal().all() for part in (text.iloc[:1000], text)):
        return False
    widths = text.str.len()
    return bool(widths.min() > 1 and text[widths == widths.min()].str.startswith("0").any())


def refuse_stray_values(text: Column, few_are_labels: bool) -> None:
    """Refuse a column that could not be parsed, if most of it looks like numbers or dates.

    With `few_are_labels`, a few recurring values such as 0, 1, 2 and 3+ pass as a category. So
    do codes of which only some are numbers, as tickets, diagnoses and ZIP codes are.
    """
    counts = text.value_counts()
    labels = counts.index.to_series()
    dated = labels.str.fullmatch(DATE) & labels.str.contains("[0-9]{4}")
    measured = dated | labels.str.fullmatch(_MEASURE)
    rows = counts[measured].sum()
    coded = (labels.str.contains("[0-9]") & ~measured) | labels.str.fullmatch(_SUFFIXED)
    is_distinct = are_mostly_distinct(text)
    # Notes such as "about 12" look like codes, so it takes many unless the numbers do too.
    is_serial = is_distinct and labels[measured & ~coded].str.isdecimal().all()
    has_codes = coded.sum() > (1 if is_serial else FEW) and dated.mean() <= 0.5
    if few_are_labels and (has_codes or measured.sum() <= min(FEW, rows / 2)):
        return
    if measured.mean() <= 0.5 and 2 * rows <= counts.sum():
        return
    # The value to show is one that breaks the loosest of the forms that most others have.
    forms = [measured, labels.str.replace(",", ".").str.fullmatch(_PLAIN)]
    forms = [dated] if dated.mean() > 0.5 else [*forms, labels.str.fullmatch(_PLAIN)]
    odd = next((labels[~form] for form in forms if not form.all()), labels)
    strays = text[text.isin(odd)]
    raise StrayValue(
        f"{first_cell(strays)} among numbers or dates. Write numbers in one plain form without "
        "units or thousands separators, and dates as 2024-12-31, or leave the column out",
        f"{text.name}={strays.iloc[0]}" if len(odd) <= FEW else "",
        few_are_labels and not is_distinct,
    )


def as_category(text: Column) -> Column:
    column = text.astype("category")
    labels = column.cat.categories.to_series().str.lower()
    if not labels.isin(TRUTH).all():
        return column
    if labels.nunique() > 2:  # TRUE in some rows, and 1 in others
        labels = labels.map(TRUTH).astype("str").str.lower()
    return relabelled(column, labels)


def in_order(column: Column) -> Column:
    """Sort a category's levels, unless they have an order of their own."""
    levels = column.cat.categories
    if column.cat.ordered or len(levels) > 10 * MAX_LEVELS:  # so many are slow to sort
        return column
    return column.cat.reorder_categories(pd.Index(sorted(levels, key=_natural), dtype="str"))


def _natural(label: str) -> tuple[object, ...]:
    """A key that sorts numbers by value: -1, 2, 10; <5, 5-9, >9; ward 2, ward 10."""
    ungrouped = re.sub(r"(?<=[0-9]),(?=[0-9]{3}\b)", "", label)
    if start := re.match(r"(\W*?)(-?(?:[0-9]*[.,])?[0-9]+(?:e[-+]?[0-9]+)?)", ungrouped):
        side = bool(re.search("[>≥]", start[1])) - bool(re.search("[<≤]", start[1]))
        return 0, float(start[2].replace(",", ".")), side, label
    parts = re.split("([0-9]+)", label)
    return 1, [float(part) if i % 2 else part for i, part in enumerate(parts)], label
