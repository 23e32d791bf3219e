"""Interpret each column as numbers, times or categories. An ambiguous column is refused."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from noiselevel.data.column import Column, first_cell, is_category, relabelled
from noiselevel.data.limits import TableError
from noiselevel.data.notices import Notice
from noiselevel.data.reading.categories import (
    are_padded_codes,
    as_category,
    as_labels,
    in_order,
    refuse_stray_values,
)
from noiselevel.data.reading.dates import as_dates, in_days
from noiselevel.data.reading.header import column_names, only_place, places_of
from noiselevel.data.reading.labels import merge_spellings
from noiselevel.numerics.arrays import Floats
from noiselevel.parsing.option_names import option
from noiselevel.report.wording import quoted_list

_MISSING = ("NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", ".", "?", "*")
# An empty cell, or a spreadsheet's error in any language, such as #DIV/0! or #WERT!.
_NO_VALUE = r"|#[^a-z ]+[!?]|#N/[AD]|#NV|Err:5[0-9]{2}"
_ISO_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"


def markers_by_column(
    frame: pd.DataFrame, missing: Sequence[object] | None
) -> dict[str, list[str]]:
    """Each column's markers of a missing value.

    An entry such as pdays=999 adds a marker to one column. Any others replace the usual markers.
    """
    names, shared = column_names(frame), []
    own: dict[str, list[str]] = {name: [] for name in names}
    for entry in (str(entry).strip() for entry in missing or ()):
        # A name and a value may each hold an equals sign.
        cuts = [(entry[: sign.start()], entry[sign.end() :]) for sign in re.finditer("=", entry)]
        if named := [(name, value) for name, value in cuts if name and places_of(name, names)]:
            name, value = named[-1]
            own[names[only_place(names, name)]].append(value.strip())
        elif cuts and not any(
            c.astype("str").str.strip().eq(entry).any() for _, c in frame.items()
        ):
            raise TableError(
                f"{option('missing')} has {entry!r}, but there is no column {cuts[0][0]!r} and no "
                f"cell with that text; the columns are {quoted_list(names)}"
            )
        else:
            shared.append(entry)
    is_replaced = missing is not None and (shared or not missing)
    return {name: [*(shared if is_replaced else _MISSING), *own[name]] for name in names}


def cleaned(column: Column, missing: Sequence[object] | None = None) -> Column:
    """Trim text, and turn empty cells, errors and the markers of a missing value into NaN."""
    markers = _MISSING if missing is None else [str(marker).strip() for marker in missing]
    codes = _numeric_codes(*markers)
    if isinstance(column.dtype, pd.ArrowDtype) and column.dtype.kind in "OSUV":
        column = pd.Series(pa.array(column).to_pandas().array, column.index, name=column.name)
    if is_category(column):
        levels = column.cat.categories.to_series()
        labels = cleaned(levels if levels.dtype.kind in "OSU" else as_labels(levels), missing)
        return relabelled(column, labels)
    if column.dtype.kind in "iuf" and len(codes):
        if "32" in str(column.dtype) and column.dtype.kind == "f":
            codes = codes.astype(np.float32)  # 99.9 is a different number in single precision
        return column.mask(np.isin(column.to_numpy(float, na_value=np.nan), codes))
    if column.dtype.kind == "M" and (days := [m for m in markers if re.match(_ISO_DAY, m)]):
        times = pd.to_datetime(days, format="ISO8601", errors="coerce", utc=True)
        return column.mask(in_days(column).isin(in_days(times.to_series())))
    if column.dtype.kind in "biufmM":
        return column
    if not _is_text(column):
        column = pd.Series([*map(_decoded, column)], column.index, object, column.name)
    given = column.astype("str")
    text = given.str.strip()
    absent = text.isin(markers) | text.str.fullmatch(f"(?:{_NO_VALUE})")
    if len(codes):
        bare = _unformatted(text.mask(absent))
        for mark in ",.":  # 9,000 may not be 9, so it is matched once it has been interpreted
            if not _proves_decimal(bare, mark):
                bare = bare.mask(bare.str.fullmatch(_grouped(mark)))
        absent |= _as_numbers(bare).isin(codes)
    if absent.any():
        return text.mask(absent)
    return given if given.equals(text) else text  # so that a large table is not held twice


@cache  # since every column of a wide table asks for the same
def _numeric_codes(*markers: str) -> Floats:
    return _as_numbers(pd.Series(markers, dtype="str")).dropna().to_numpy()


def _decoded(value: object) -> object:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else value


def _as_numbers(text: Column) -> Column:
    """Each value that is a number, with either decimal mark, and NaN for the others."""
    if (numbers := _cast(text, pa.float64())) is not None:
        return numbers
    plain = text.str.fullmatch(r"[-+]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?")
    return text.where(plain).str.replace(",", ".").astype("float64[pyarrow]").astype(float)


def _unformatted(text: Column) -> Column:
    """Drop a currency sign that all values share, and thousands separators that they prove."""
    if _cast(text, pa.float64()) is not None:  # which is far quicker than the searches below
        return text
    if found := re.search("[$€£¥]", "".join(text.dropna().iloc[:1])):
        sign = f" ?[{found[0]}] ?"
        if text.dropna().str.fullmatch(f"(?:-?{sign}[-0-9.,]+|[-0-9.,]+{sign})").all():
            text = text.str.replace(sign, "", regex=True)
    for separator, mark in (",.", ".,"):
        if text.str.contains(separator, regex=False).any():
            # After a separator, a second one or a decimal mark leaves no doubt.
            is_proven = text.str.contains(f"[{separator}][0-9]{{3}}[.,]").any()
            number = rf"[-+]?(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{separator}][0-9]{{3}})+)"
            if is_proven and text.dropna().str.fullmatch(f"{number}(?:[{mark}][0-9]+)?").all():
                return text.str.replace(separator, "", regex=False)
    return text


def without_thousands(text: Column, mark: str) -> Column:
    return text.mask(text.str.fullmatch(_grouped(mark)), text.str.replace(mark, "", regex=False))


def _is_text(column: Column) -> bool:
    return isinstance(column.dtype, pd.StringDtype)


def _cast(text: Column, kind: pa.DataType) -> "Column | None":
    try:
        values = pa.array(text).cast(kind).to_pandas()
    except pa.ArrowInvalid:
        return None
    return pd.Series(values.array, text.index, name=text.name)


def _grouped(mark: str) -> str:
    return rf"[-+]?[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}"


def _proves_decimal(text: Column, mark: str) -> bool:
    """Whether some value has `mark` where a thousands separator could not stand."""
    return any(
        (part.str.contains(mark, regex=False) & ~part.str.fullmatch(_grouped(mark))).any()
        for part in (text.iloc[:1000], text)
    )


def interpret(
    columns: list[Column],
    delimiter: str | None = None,
    categorical: Collection[Hashable] = (),
    numeric: Collection[Hashable] = (),
    unused: Sequence[Column] = (),
) -> tuple[list[Column], list[Notice]]:
    """Convert each cleaned column to floats, times or a categorical.

    The columns named in `categorical` become categories whatever they hold. Those named in
    `numeric` are meant as numbers or times, so neither zeros nor few values make them categories.
    A text file's `delimiter` and the table's `unused` columns may show its decimal mark.
    """
    texts = {i: c for i, c in enumerate(columns) if _is_text(c) and c.name not in categorical}
    padded = [i for i, c in texts.items() if c.name not in numeric and are_padded_codes(c)]
    bare = {i: _unformatted(c) for i, c in texts.items() if i not in padded}
    numbers, notices = _numbers(bare, delimiter, unused)
    typed = []
    for i, column in enumerate(columns):
        if i in numbers:
            column = numbers[i]
        elif column.name in categorical:
            column = column if is_category(column) else as_labels(column)
        elif i not in padded:
            column, found = _by_type(column, column.name not in numeric)
            notices += found
        if _is_text(column):
            column = as_category(column)
        if is_category(column):
            column, found = merge_spellings(column)
            column = in_order(column)
            notices += found
        typed.append(column)
    return typed, notices


def _parsed(text: Column) -> "tuple[str, Column] | None":
    """The commoner mark and the numbers that it gives as a decimal one, if all are numbers."""
    if (parsed := _cast(text, pa.float64())) is not None:
        return ".", parsed
    if (parsed := _cast(text.str.replace(",", "."), pa.float64())) is None:
        return None
    rarer, mark = sorted(",.", key=lambda mark: text.str.contains(mark, regex=False).sum())
    return None if text.str.fullmatch(_grouped(rarer)).any() else (mark, parsed)


def _numbers(
    columns: dict[int, Column], delimiter: str | None, unused: Sequence[Column]
) -> tuple[dict[int, Column], list[Notice]]:
    """Convert those columns of text that hold only numbers, with either decimal mark."""
    found = {i: parsed for i, text in columns.items() if (parsed := _parsed(text))}
    numbers, grouped = {i: values for i, (_, values) in found.items()}, defaultdict(list)

    # 1.234 and 1,234 are decimals or thousands according to what the rest of the table does.
    proven = {i: mark for i, (mark, _) in found.items() if _proves_decimal(columns[i], mark)}
    witnesses = [(mark, columns[i]) for i, mark in proven.items()] or [
        (parsed[0], text)
        for text in filter(_is_text, unused)
        if (parsed := _parsed(text)) and _proves_decimal(text, parsed[0])
    ]
    decimal = {mark for mark, _ in witnesses} or ({"."} if delimiter == "," else set())
    for i, (mark, _) in found.items():
        text = columns[i]
        if i in proven or not (marked := text.str.contains(mark, regex=False)).any():
            continue
        # A point is the usual decimal mark, but between tabs 850 beside 2.536 may mean 2536.
        is_usual = delimiter is None or (delimiter != ";" and marked[text.notna()].all())
        if decimal == {mark} or (not decimal and mark == "." and is_usual):
            continue
        if not decimal or any(_proves_decimal(other, mark) for _, other in witnesses):
            raise TableError(
                f"{first_cell(text[marked])}, where {mark!r} could mark decimals or thousands; "
                "save it without thousands separators, or with another number of decimals"
            )
        numbers[i] = _as_numbers(without_thousands(text, mark))
        grouped[mark].append(text.name)
    return numbers, [Notice("thousands", names, {"mark": mark}) for mark, names in grouped.items()]


def _by_type(column: Column, may_be_category: bool) -> tuple[Column, list[Notice]]:
    if not _is_text(column):
        stays = is_category(column) or column.dtype.kind in "mM"
        return column if stays else column.astype(float), []
    for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):  # the quick way, for ISO 8601
        if (times := _cast(column, kind)) is not None:
            return times, []
    if (dates := as_dates(column)) is not None:
        return dates
    refuse_stray_values(column, may_be_category)
    return column, []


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
) -> list[Notice]:
    """A notice on measurements with named values, since 99 may be an age or mean "Refused".

    Columns with the same names for their values, as a questionnaire's scales have, come together.
    """
    sharing = defaultdict(list)
    for column in columns:
        own = labels.get(column.name)
        if column.dtype.kind == "f" and own and (named := _names(column, own)):
            sharing[tuple(named.items())].append(column.name)
    names = [name for alike in sharing.values() for name in alike]
    return [Notice("labelled_numbers", names, {"names_by_labels": sharing})] if names else []


def _names(codes: Column, labels: ValueLabels) -> dict[str, str]:
    """The labels in use that say more than their number: "1. Married", but not "18 years"."""
    used = {f"{code:.15g}": labels[code] for code in sorted(labels.keys() & codes.unique())}
    units = pd.Series({code: label.removeprefix(code) for code, label in used.items()}, dtype="str")
    restated = (units != pd.Series(used, dtype="str")) & units.duplicated(keep=False)
    return {code: used[code] for code in units.index[~restated & (units != "")]}
