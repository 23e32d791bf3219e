"""Read a file of any supported format into a DataFrame. columns.py later interprets its text."""

import bz2
import csv
import gzip
import lzma
import re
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
from noiselevel.data.reading.workbooks import read_workbook
from noiselevel.report.wording import quoted_list

# First bytes that no table in text starts with, by the usual suffix of their format.
_STARTS = {
    ".xlsx": rb"PK\x03\x04|\xd0\xcf\x11\xe0",  # any workbook
    ".parquet": rb"PAR1\x15",
    ".dta": rb"<stata_dta>",
    ".sav": rb"\$FL[23]@\(#\)",
    ".sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    ".xpt": rb"HEADER RECORD\*{7}LIB",
    ".cport": rb"\*\*COMPRESSED\*\*",
    ".rds": rb"RD[ABX][23]\n|[BX]\n\x00",
    ".json": rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[\[{])',
    ".xml": rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)\b",
    ".feather": rb"ARROW1\x00|FEA1\x00",
    ".h5": rb"\x89HDF",
    ".sqlite": rb"SQLite format 3\x00",
    ".pkl": rb"\x80[\x02-\x05]",
    ".npy": rb"\x93NUMPY",
    ".mat": rb"MATLAB [57]\.[03] MAT-file",
    ".pdf": rb"%PDF-",
    ".rtf": rb"\{\\rtf",
    ".png": rb"\x89PNG|\xff\xd8\xff",
    ".7z": rb"7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar[ \x00]",
    ".gz": rb"\x1f\x8b|BZh[1-9]1AY&SY|\xfd7zXZ|\x28\xb5\x2f\xfd",
}
_NOT_READ = {
    "an R data file": ".rds .rda .rdata",
    "a JSON file": ".json .jsonl .ndjson",
    "an HTML or XML file": ".xml .html .htm",
    "a Feather or Arrow file": ".feather .arrow",
    "an HDF5 file": ".h5 .hdf5",
    "an SQLite database": ".sqlite .sqlite3",
    "a DuckDB database": ".duckdb",
    "an Access database": ".mdb .accdb",
    "a dBase file": ".dbf",
    "a Python pickle": ".pkl .pickle",
    "a NumPy file": ".npy .npz",
    "a MATLAB file": ".mat",
    "an ARFF file": ".arff",
    "an Avro or ORC file": ".avro .orc",
    "a SAS CPORT file": ".cport",
    "a SAS catalog of formats": ".sas7bcat",
    "a JMP table": ".jmp",
    "a PDF file": ".pdf",
    "an Apple Numbers file": ".numbers",
    "a Word or other text document": ".doc .docx .odt .rtf",
    "an image": ".png .jpg .jpeg",
    "a 7z, RAR or tar archive": ".7z .rar .tar .tgz",
}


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


def format_of(name: Path, start: bytes) -> str:
    """The suffix that stands for a file's format. Its first bytes count for more than its name."""
    given = name.suffix.lower()
    found = next((suffix for suffix, form in _STARTS.items() if re.match(form, start)), given)
    # Many formats are zip or gzip files inside, so only the name tells them apart.
    for suffix in (given, found) if found in (".xlsx", ".gz") else (found,):
        for kind, suffixes in _NOT_READ.items():
            if suffix in suffixes.split():
                raise TableError(
                    f"{name.name} is {kind}, which is not read; save the table as CSV or Parquet"
                )
    if found == ".gz":
        raise TableError(f"{name.name} is compressed, which its name does not say; unpack it first")
    return found
