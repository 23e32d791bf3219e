"""Read delimited text, such as CSV, after finding its encoding, delimiter and header."""

import csv
import re
from collections.abc import Iterable
from io import BytesIO, StringIO, TextIOWrapper
from itertools import islice, product
from statistics import mode
from typing import IO, Any

import chardet
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from noiselevel.data.limits import MAX_ROWS, TableError, check_size
from noiselevel.data.reading.header import (
    ROWS_TO_HEADER,
    find_header,
    header_not_found,
    made_up_names,
    places_of,
)

_DELIMITERS = ",;\t|"
# Given more to choose from, a detector confuses Windows-1252 with its neighbours.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def read_delimited(source: IO[bytes], outcome: str, no_header: bool) -> pd.DataFrame:
    data = _as_utf8(source.read())
    lines = list(islice(TextIOWrapper(BytesIO(data), "utf-8", newline=""), 3 * ROWS_TO_HEADER))
    if no_header:
        header = _header_for(lines)
        data, lines = header.encode() + data, [header, *lines]
    start, delimiter = _find_delimiter(lines, outcome)
    reader = _cells(lines[start:], delimiter)
    names = [name.replace("\r\n", "\n") for name in next(reader)]
    above = "".join(lines[: start + reader.line_num]).encode()
    # The header or the rows may end in delimiters that the other lacks.
    named = max(place + 1 for place, name in enumerate(names) if name.strip())
    width = max(named, _usual_width(reader))
    frame = _rows(pa.py_buffer(data)[len(above) :], delimiter, width)
    # R quotes its row names, which tells them from the cells that a stray comma would shift.
    may_be_r = delimiter.isspace() or data.startswith(b'"', len(above))
    for place in range(len(names), width):
        if len(extra := frame[place][frame[place].str.strip() != ""]):
            if not (may_be_r and width == named + 1 and frame[0].is_unique):
                row = extra.index[0]
                raise _ragged(row, delimiter.join(frame.loc[row]), named, width)
            names.insert(0, "")  # R's write.table gives its row names no heading
    frame = frame.iloc[:, : len(names)].set_axis(names[:width], axis="columns")
    if data.find(b'"', len(above)) >= 0:
        _refuse_open_quotes(frame, delimiter, width, min(places_of(outcome, names), default=0))
    frame.attrs["delimiter"] = delimiter
    return frame


def _find_delimiter(lines: list[str], outcome: str) -> tuple[int, str]:
    """The header's line, and the delimiter that sets the outcome's name apart in it.

    A sniffer goes by the rows, where decimal commas, lists and free text can mislead it.
    """
    starts, spaced = range(min(len(lines), ROWS_TO_HEADER)), _usual_width(_cells(lines, " "))
    rows: dict[tuple[int, str], list[str]] = {}
    # Titles have spaces too, so those come last, and only in a line that suits most rows.
    for marks in (_DELIMITERS, " "):
        for start, mark in product(starts, marks):
            row = next(_cells(lines[start:], mark))
            if mark != " " or spaced - len(row) in (0, 1):
                rows[start, mark] = row
        if (found := find_header([*rows.values()], outcome)) is not None:
            return [*rows][found]
    raise header_not_found([*rows.values()], outcome)


def _cells(lines: Iterable[str], delimiter: str) -> Any:
    if delimiter != " ":
        return csv.reader(lines, delimiter=delimiter)
    # As in R, any run of white space is one delimiter, and a backslash escapes a quote.
    trimmed = (line.strip().replace("\t", " ") + "\n" for line in lines)
    return csv.reader(trimmed, delimiter=" ", skipinitialspace=True, escapechar="\\")


def _usual_width(rows: Iterable[list[str]]) -> int:
    return mode([len(row) for row in rows if "".join(row).strip()] or [1])


def _header_for(lines: list[str]) -> str:
    """A line of names. A comma is a late choice of delimiter, since it may mark decimals."""
    widths = {mark: _usual_width(_cells(lines, mark)) for mark in "\t;|, "}
    delimiter = next((mark for mark, width in widths.items() if width > 1), ",")
    return delimiter.join(made_up_names(widths[delimiter])) + "\n"


def _as_utf8(data: bytes) -> bytes:
    # The whole file is examined, since the first accent may come in the last row.
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    # A file that mixes two encodings would give each accented label two spellings.
    utf8 = re.search(rb"[\xc2\xc3][\x80-\xbf]", data) if found == "Windows-1252" else None
    encoding = "utf-8" if utf8 or not found else found
    try:
        return data.decode(encoding).encode()
    except UnicodeDecodeError as error:
        line, other = (1 + data.count(b"\n", 0, n) for n in (error.start, utf8 and utf8.start()))
        mixture = f", though line {other} has UTF-8" if utf8 else ""
        raise TableError(
            f"line {line} has the bytes {data[error.start : error.start + 2].hex(' ')}, which are "
            f"not {encoding.upper()}{mixture}. So the file is not text in just one of UTF-8, "
            "UTF-16 and Windows-1252; save it as CSV UTF-8"
        ) from None


def _rows(data: pa.Buffer, delimiter: str, width: int) -> pd.DataFrame:
    if delimiter == " ":  # Arrow takes each space for a delimiter
        text = StringIO()
        csv.writer(text).writerows(_cells(TextIOWrapper(BytesIO(data), "utf-8"), " "))
        data, delimiter = pa.py_buffer(text.getvalue().encode()), ","
    ragged = []

    def skip_if_blank(row: Any) -> str:
        if not row.text.strip(_DELIMITERS + " \x1a"):
            return "skip"
        ragged.append(_ragged(row.number, row.text, width, row.actual_columns))
        return "error"

    schema = pa.schema((str(place), pa.large_string()) for place in range(width))
    batches, count = [], 0
    try:
        for batch in pyarrow.csv.open_csv(
            data if data.size else pa.py_buffer(b"\n"),
            pyarrow.csv.ReadOptions(column_names=schema.names, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, invalid_row_handler=skip_if_blank
            ),
            pyarrow.csv.ConvertOptions(column_types=schema),
        ):
            batches.append(batch)
            check_size(count := count + len(batch), MAX_ROWS, "rows or more")
    except pa.ArrowInvalid as error:
        raise (ragged[0] if ragged else error) from None
    frame: pd.DataFrame = pa.Table.from_batches(batches, schema).to_pandas()
    return frame.set_axis(range(1, count + 1)).set_axis(range(width), axis="columns")


def _ragged(row: int, text: str, expected: int, found: int) -> TableError:
    return TableError(
        f"row {row} is {text!r:.80}. Expected {expected} columns, got {found}; give every row a "
        "cell for each name in the header, quote text that holds the delimiter, and remove notes"
    )


def _refuse_open_quotes(frame: pd.DataFrame, delimiter: str, width: int, outcome: int) -> None:
    """Refuse a quote that is never closed. It is valid CSV, but one cell swallows later rows."""
    labels = set(frame.iloc[:, outcome].unique())
    for name, column in frame.items():
        for row, cell in column[column.str.contains("[\r\n]")].items():
            for fields in _cells(cell.splitlines()[1:3], delimiter):
                if len(fields) == width and fields[outcome] in labels:
                    raise TableError(
                        f"column {name!r} opens a quote in row {row} that takes in the rows "
                        "below it; close the quote or remove it"
                    )
