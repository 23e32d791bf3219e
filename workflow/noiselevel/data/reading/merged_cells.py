"""Find the cells of a workbook that are merged over several rows, and fill those rows."""

from collections.abc import Iterator
from typing import IO, Any, NamedTuple
from xml.etree.ElementTree import iterparse
from zipfile import ZipFile, is_zipfile

from python_calamine import CalamineSheet

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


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
