"""Read the sheet of a workbook that holds the outcome."""

import re
from typing import IO
from zipfile import ZipFile, is_zipfile

import pandas as pd
from python_calamine import SheetTypeEnum, SheetVisibleEnum

from noiselevel.measurement.limits import TableError, check_size, quoted_list
from noiselevel.measurement.reading.formats import MAX_UNPACKED_BYTES
from noiselevel.measurement.reading.header import ROWS_TO_HEADER, find_header, no_header, place_of

_MAX_CELLS = 5 * 10**7


def read_workbook(source: IO[bytes], outcome: str) -> pd.DataFrame:
    _check_sizes(source)
    source.seek(0)
    with pd.ExcelFile(source, "calamine") as file:
        shown = [
            sheet.name
            for sheet in file.book.sheets_metadata
            if (sheet.typ, sheet.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        ]
        # Each cell keeps its own type. An error, such as #DIV/0!, comes as an empty cell.
        sheets = pd.read_excel(
            file, shown, header=None, dtype=object, keep_default_na=False, na_values=[""]
        )
    tables, seen = {}, []
    for name, cells in sheets.items():
        top = cells.head(ROWS_TO_HEADER).fillna("").map(str).to_numpy().tolist()
        seen += top
        if (header := find_header(top, outcome)) is not None:
            tables[name] = cells.iloc[header + 1 :].set_axis(top[header], axis="columns")
    if not tables:
        raise no_header(seen, outcome)
    # A codebook or a summary names the outcome too, but has no value below it twice.
    names = [name for name, table in tables.items() if _repeats(table, outcome)] or list(tables)
    if len(names) > 1:
        raise TableError(
            f"the sheets {quoted_list(names)} each have a column {outcome!r}; hide all but one, or "
            "save that one as a file of its own"
        )
    frame = tables[names[0]]
    return frame.set_axis(range(1, len(frame) + 1)).dropna(how="all").infer_objects()


def _repeats(table: pd.DataFrame, outcome: str) -> bool:
    return not table.iloc[:, place_of(outcome, list(table.columns)) or 0].dropna().is_unique


def _check_sizes(source: IO[bytes]) -> None:
    """The library holds a sheet's whole rectangle, and aborts Python if that does not fit."""
    if not is_zipfile(source):
        return
    with ZipFile(source) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
        check_size(unpacked, MAX_UNPACKED_BYTES, "bytes when unpacked")
        for name in archive.namelist():
            with archive.open(name) as part:
                corner = re.search(rb'<dimension ref="(?:\w+:)?([A-Z]+)([0-9]+)"', part.read(4096))
            if corner:
                width = sum(26**i * (letter - 64) for i, letter in enumerate(corner[1][::-1]))
                if width * int(corner[2]) > _MAX_CELLS:
                    raise TableError(
                        f"a sheet reaches cell {corner[1].decode()}{corner[2].decode()}, and the "
                        f"limit is {_MAX_CELLS:,} cells; delete the rows and columns beyond the "
                        "table, or save it as CSV"
                    )
