"""Decide whether a column with value labels holds the codes of categories, or measurements."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from noiselevel.data.column import Column, relabelled
from noiselevel.data.findings import Finding
from noiselevel.data.reading.categories import as_labels

ValueLabels = Mapping[Any, str]  # by their codes


def with_labels(codes: Column, labels: ValueLabels, is_categorical: bool) -> Column:
    """A category in the order of its codes, or the numbers if most of them have no name."""
    may_measure = codes.dtype.kind in "iuf" and not is_categorical
    if not labels or (may_measure and 2 * len(_names(codes, labels)) <= codes.nunique()):
        return codes
    column = codes.astype("category").cat.as_ordered()
    levels = column.cat.categories.to_series()
    names = levels.map(labels.get).astype("str")
    # Codes that share a label stay apart, as they do in a model fitted by the file's own program.
    names = names.mask(names.duplicated(keep=False), names + " (" + as_labels(levels) + ")")
    return relabelled(column, names.fillna(as_labels(levels)))


def about_labelled_numbers(
    columns: list[Column], labels: Mapping[Hashable, ValueLabels]
) -> list[Finding]:
    """Findings on measurements with named values, since 99 may be an age or mean "Refused".

    Columns with the same names for their values, as a questionnaire's scales have, share one.
    """
    sharing = defaultdict(list)
    for column in columns:
        if column.dtype.kind == "f" and (own := labels.get(column.name)):
            sharing[tuple(_names(column, own).items())].append(column.name)
    return [
        Finding("labelled_numbers", names, {"labels": dict(pairs)})
        for pairs, names in sharing.items()
        if pairs
    ]


def _names(codes: Column, labels: ValueLabels) -> dict[str, str]:
    """The labels in use that say more than their number: "1. Married", but not "18 years"."""
    used = {f"{code:.15g}": labels[code] for code in sorted(labels.keys() & codes.unique())}
    units = pd.Series({code: label.removeprefix(code) for code, label in used.items()}, dtype="str")
    restated = (units != pd.Series(used, dtype="str")) & units.duplicated(keep=False)
    return {code: used[code] for code in units.index[~restated & (units != "")]}
