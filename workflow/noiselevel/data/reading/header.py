"""Find the header among a table's first rows: the row that names the outcome."""

import re
from collections.abc import Sequence

import pandas as pd

from noiselevel.data.limits import TableError
from noiselevel.data.reading.labels import folded
from noiselevel.parsing.option_names import option
from noiselevel.report.wording import quoted_list

ROWS_TO_HEADER = 30  # that are searched, judged to be enough for a title and notes


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def places_of(name: str, row: Sequence[str]) -> list[int]:
    """The positions of a name in a row, or else of the cells that differ from it only in case."""
    places = [place for place, cell in enumerate(row) if folded(cell) == folded(name)]
    return [place for place in places if row[place].strip() == name.strip()] or places


def column_names(frame: pd.DataFrame) -> list[str]:
    return [str(name).strip() for name in frame.columns]


def only_place(names: list[str], wanted: object) -> int:
    wanted = str(wanted).strip()
    places = places_of(wanted, names)
    if not places:
        raise TableError(f"there is no column {wanted!r}; the columns are {quoted_list(names)}")
    if len(places) > 1:
        raise TableError(f"more than one column is called {wanted!r}")
    return places[0]


def with_index_columns(frame: pd.DataFrame, wanted: Sequence[str]) -> pd.DataFrame:
    """The frame, in which each wanted name that only its index has becomes a column."""
    in_index = [name for name in frame.index.names if name in wanted and name not in frame]
    return frame.reset_index(in_index) if in_index else frame


def find_header(rows: Sequence[Sequence[str]], outcome: str) -> int | None:
    matches = [number for number, row in enumerate(rows) if places_of(outcome, row)]
    # A title above may name the outcome too, and a row below may hold its name as a value.
    widest = max((_filled(rows[number]) for number in matches), default=0)
    return next((number for number in matches if 2 * _filled(rows[number]) > widest), None)


def made_up_names(width: int) -> list[str]:
    """The names of the columns in a file with no header, which are those that R gives."""
    return [f"V{number}" for number in range(1, width + 1)]


def refuse_values_as_names(frame: pd.DataFrame, outcome: str) -> None:
    """Refuse a header that is a row of data, since it holds an outcome and mostly values."""
    names = column_names(frame)
    counted = [[str(start + place) for place in range(len(names))] for start in (0, 1)]

    def is_value(place: int) -> bool:
        return bool(frame.iloc[:, place].astype("str").str.strip().eq(names[place]).any())

    if names in counted or not is_value(places_of(outcome, names)[0]):  # pandas counts its columns
        return
    is_number = [bool(re.fullmatch(r"\W*\d[\W\deE]*", name)) for name in names]  # or a date
    if 2 * sum(is_number[place] or is_value(place) for place in range(len(names))) > len(names):
        raise TableError(
            f"the row that has {outcome!r} holds values, and not names: {quoted_list(names, 6)}. "
            f"{_how_to_name()}. Otherwise give the outcome's column another name"
        )


def _how_to_name() -> str:
    return (
        f"If the file has no header, give the {option('no_header')} option, which calls its "
        "columns V1, V2 and so on, and remove any lines above the data"
    )


def header_not_found(rows: Sequence[Sequence[str]], outcome: str) -> TableError:
    if not any(map(_filled, rows)):
        return TableError("the file is empty")
    names = max(rows, key=_filled)
    if len(names) == 1:
        return TableError(
            f"there is no column {outcome!r}, and most rows have only one cell. In a text file, "
            "separate the cells by commas, semicolons, tabs, bars or spaces"
        )
    advice = "" if names[0] == "V1" else f". {_how_to_name()}"
    return TableError(
        f"there is no column {outcome!r}; the columns are {quoted_list(names)}{advice}"
    )
