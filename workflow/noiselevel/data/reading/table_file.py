"""Read a file of any supported format into a DataFrame. columns.py later interprets its text."""

import bz2
import csv
import gzip
import lzma
import struct
import zlib
from io import BytesIO
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from python_calamine import CalamineError

from noiselevel.data.limits import MAX_BYTES, MAX_ROWS, TableError, check_size
from noiselevel.data.reading.delimited import read_delimited
from noiselevel.data.reading.formats import COMPRESSED, LABELLED, MAX_UNPACKED_BYTES, PARQUET
from noiselevel.data.reading.header import refuse_values_as_names
from noiselevel.data.reading.labelled import read_labelled
from noiselevel.data.reading.signatures import format_of
from noiselevel.data.reading.workbooks import read_workbook
from noiselevel.report.wording import quoted_list

_OPENERS: dict[str, Any] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.input_stream(path, "zstd"),
}
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# What the libraries raise for a file that is damaged, locked or not what its suffix says.
_UNREADABLE = (
    *(OSError, EOFError, ValueError, RuntimeError, BadZipFile, CalamineError, pa.ArrowException),
    *(
        csv.Error,
        lzma.LZMAError,
        struct.error,
        zlib.error,
        OverflowError,
        ParseError,
    ),
)


def read_table(path: Path, outcome: str, no_header: bool = False) -> pd.DataFrame:
    """Read a table. Its index counts rows from 1, unless a Parquet file has a named index."""
    try:
        check_size(path.stat().st_size, MAX_BYTES, "bytes")
        name, stream = _unpacked(path) if path.suffix.lower() in COMPRESSED else (path, None)
        with stream or path.open("rb") as source:
            start = source.read(512)
            if not start:
                raise TableError("the file is empty")
            suffix = format_of(name, start)
            source.seek(0)
            if suffix in PARQUET:
                return _read_parquet(source)
            if suffix in LABELLED:
                return read_labelled(source, suffix)
            # A workbook is known by its first bytes, since many systems export text as .xls.
            is_workbook = start.startswith(_WORKBOOK_STARTS)
            frame = (read_workbook if is_workbook else read_delimited)(source, outcome, no_header)
            refuse_values_as_names(frame, outcome)
            return frame
    except TableError:
        raise
    except _UNREADABLE as error:
        # Some of the libraries add a trace below the cause.
        cause = str(getattr(error, "strerror", None) or error).strip().partition("\n")[0]
        cause = cause or f"it is damaged, or not in the format of its suffix ({error!r})"
        raise TableError(f"cannot read {path}: {cause}") from None


def _unpacked(path: Path) -> tuple[Path, IO[bytes]]:
    """The name and the contents of the one file inside a compressed file."""
    if path.suffix.lower() == ".zip":
        with ZipFile(path) as archive:
            # Leave out folders, and the hidden files that macOS adds.
            names = [n for n in archive.namelist() if n.rpartition("/")[2][:1] not in ("", ".")]
            if len(names) != 1:
                raise TableError(
                    f"{path} holds {quoted_list(names, 9) or 'nothing'}; unpack one table"
                )
            name, stream = names[0], archive.open(names[0])
    else:
        name, stream = path.stem, _OPENERS[path.suffix.lower()](path)
    contents = BytesIO()
    with stream:
        while contents.write(stream.read(2**24)):
            if contents.tell() > MAX_UNPACKED_BYTES:
                raise TableError(
                    f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes for "
                    "a compressed file; unpack it first"
                )
    contents.seek(0)
    return Path(name), contents


def _read_parquet(source: IO[bytes]) -> pd.DataFrame:
    # Spark's dates would otherwise be nanoseconds, which wrap round after the year 2262.
    file = pyarrow.parquet.ParquetFile(source, coerce_int96_timestamp_unit="us")
    check_size(file.metadata.num_rows, MAX_ROWS, "rows")
    frame: pd.DataFrame = file.read().to_pandas(date_as_object=False)
    if not any(frame.index.names):
        frame.index = pd.RangeIndex(1, len(frame) + 1)
    # Arrow restores categories of text, but would return those of numbers as numbers.
    stored = file.schema_arrow.pandas_metadata or {"columns": []}
    coded = [c["name"] for c in stored["columns"] if c["pandas_type"] == "categorical"]
    return frame.astype({name: "category" for name in coded if name in frame})
