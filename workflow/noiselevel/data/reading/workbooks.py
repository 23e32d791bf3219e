"""Read the worksheet that holds the outcome, from an Excel or OpenDocument workbook."""

import math
import re
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from typing import IO, Any, NamedTuple
from xml.etree.ElementTree import iterparse
from zipfile import ZipFile, is_zipfile

import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from noiselevel.data.limits import TableError, check_size
from noiselevel.data.reading.formats import MAX_UNPACKED_BYTES
from noiselevel.data.reading.header import (
    ROWS_TO_HEADER,
    find_header,
    header_not_found,
    made_up_names,
    places_of,
)
from noiselevel.report.wording import quoted_list

_MAX_CELLS = 5 * 10**7  # a round number, chosen by judgement to bound memory

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read_workbook(source: IO[bytes], outcome: str, no_header: bool) -> pd.DataFrame:
    _check_sizes(source)
    source.seek(0)
    book = CalamineWorkbook.from_filelike(source)
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    hidden = [sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible]
    tables, seen = {}, []
    for name in (sheet.name for sheet in sheets if sheet.name not in hidden):
        sheet = book.get_sheet_by_name(name)
        rows, merges = sheet.to_python(), merges_of(sheet, source)
        fill_down(rows, merges)
        if no_header and rows:
            rows, merges = [[*made_up_names(len(rows[0]))], *rows], []
        top = [[str(_plain(cell)) for cell in row] for row in rows[:ROWS_TO_HEADER]]
        seen += top
        if (header := find_header(top, outcome)) is not None:
            # A header of two rows ends where the outcome's merged cell does.
            corner = places_of(outcome, top[header])[0], header
            header = next((m.bottom for m in merges if (m.column, m.top) == corner), header)
            header = min(header, len(top) - 1)
            tables[name] = pd.DataFrame(rows[header + 1 :], columns=top[header], dtype=object)
    if not tables:
        unread = f". Hidden sheets are not read: {quoted_list(hidden)}" if hidden else ""
        raise TableError(f"{header_not_found(seen, outcome)}{unread}")
    # A codebook or a summary names the outcome too, but has no value below it twice.
    names = [name for name, table in tables.items() if _repeats(table, outcome)] or list(tables)
    if len(names) > 1:
        raise TableError(
            f"the sheets {quoted_list(names)} each have a column {outcome!r}; hide all but one, or "
            "save that one as a file of its own"
        )
    frame = tables[names[0]].map(lambda cell: math.nan if cell == "" else _plain(cell))
    return frame.set_axis(range(1, len(frame) + 1)).dropna(how="all")


def _plain(cell: object) -> object:
    """A workbook's cell with a whole number as an int, and a duration or time of day in days.

    Such a value keeps its meaning if a stray word turns its column into text.
    """
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else cell
    if isinstance(cell, time):
        cell = datetime.combine(datetime.min, cell) - datetime.min
    return cell / timedelta(days=1) if isinstance(cell, timedelta) else cell


def _repeats(table: pd.DataFrame, outcome: str) -> bool:
    values = table.iloc[:, places_of(outcome, list(table.columns))[0]]
    return not values[values != ""].is_unique


def _check_sizes(source: IO[bytes]) -> None:
    """Refuse a huge sheet. calamine allocates all its cells, and aborts Python if that fails."""
    if not is_zipfile(source):
        return
    with ZipFile(source) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
        check_size(unpacked, MAX_UNPACKED_BYTES, "bytes when unpacked")
        for name in archive.namelist():
            with archive.open(name) as part:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)([0-9]+)"', part.read(4096))
            if corner:
                width = sum(26**i * (letter - 64) for i, letter in enumerate(corner[1][::-1]))
                if width * int(corner[2]) > _MAX_CELLS:
                    raise TableError(
                        f"a sheet reaches cell {corner[1].decode()}{corner[2].decode()}, and the "
                        f"limit is {_MAX_CELLS:,} cells; delete the rows and columns beyond the "
                        "table, or save it as CSV"
                    )


class Merge(NamedTuple):
    """A merged cell's first column, and its first and last row, counted from 0."""

    column: int
    top: int
    bottom: int


def merges_of(sheet: CalamineSheet, source: IO[bytes]) -> list[Merge]:
    """The merged cells, placed as in `sheet.to_python()`, which starts at the first filled cell."""
    if (ranges := sheet.merged_cell_ranges) is None:
        found = list(_in_open_document(source, sheet.name))
    else:
        found = [Merge(left, top, bottom) for (top, left), (bottom, _) in ranges]
    row, column = sheet.start or (0, 0)
    placed = [Merge(m.column - column, m.top - row, m.bottom - row) for m in found]
    return [m for m in placed if 0 <= m.top < sheet.height and 0 <= m.column < sheet.width]


def fill_down(rows: list[list[Any]], merges: list[Merge]) -> None:
    """Copy each merged cell's value down its rows. Copying across would make a title a header."""
    for column, top, bottom in merges:
        for row in rows[top + 1 : bottom + 1]:
            row[column] = rows[top][column]


def _in_open_document(source: IO[bytes], sheet: str) -> Iterator[Merge]:
    """Yield the merged cells of an OpenDocument sheet, which calamine does not report."""
    if not is_zipfile(source):
        return
    with ZipFile(source) as archive:
        if "content.xml" not in archive.namelist():
            return
        name, row = None, 0
        for event, node in iterparse(archive.open("content.xml"), ("start", "end")):
            if event == "start" and node.tag == f"{_TABLE}table":
                name, row = node.get(f"{_TABLE}name"), 0
            elif event == "end" and node.tag == f"{_TABLE}table-row":
                column = 0
                for cell in node if name == sheet else ():
                    if (height := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                        yield Merge(column, row, row + height - 1)
                    column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                row += int(node.get(f"{_TABLE}number-rows-repeated", 1))
                node.clear()
