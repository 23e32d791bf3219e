"""Read the files of Stata, SPSS and SAS, whose numbers may be codes with value labels."""

import re
import warnings
from io import SEEK_END
from typing import IO, Any

import numpy as np
import pandas as pd

from noiselevel.data.column import Column
from noiselevel.data.limits import MAX_ROWS, check_size
from noiselevel.data.reading.formats import SAS, STATA

# A time is a number with a display format. Each entry has the formats' names, the seconds in their
# unit, and the day that they count from, which a duration lacks. pyreadstat's own conversion would
# turn 25 hours into one, and the formats that it knows depend on its version.
_Times = list[tuple[str, int, str | None]]
_SPSS_TIMES: _Times = [
    ("[AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR", 1, "1582-10-14"),
    ("[DM]?TIME", 1, None),
]
_SAS_TIMES: _Times = [
    ("DATE|(DDMMYY|MMDDYY|YYMMDD)[BCDNPS]?|(WEEK|WORD)DAT[EX]", 86400, "1960-01-01"),
    ("MONYY|JULIAN|(B|E|IS)8601DA", 86400, "1960-01-01"),
    ("DATETIME|DATEAMPM|DTDATE|MDYAMPM|(B|E|IS)8601D[NT]", 1, "1960-01-01"),
    ("TIME|TIMEAMPM|HHMM|MMSS|(B|E|IS)8601TM", 1, None),
]
# pandas reads older text as Latin-1, which has control characters where Windows has punctuation.
_WINDOWS = {byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0xA0)}


def read_labelled(source: IO[bytes], suffix: str) -> pd.DataFrame:
    """Read a table's codes, with NaN for the values that the file declares as missing.

    Each column's value labels are in the frame's `attrs`.
    """
    # A transport file states no encoding, and Stata's files often break theirs. Latin-1 takes any
    # byte, and `_from_bytes` decodes the text that is used.
    as_bytes = {"encoding": "ISO-8859-1"} if suffix in (*STATA, ".xpt") else {}
    _, metadata = _read(source, suffix, metadataonly=True, **as_bytes)
    check_size(metadata.number_rows or 0, MAX_ROWS, "rows")
    if suffix == ".xpt" and source.seek(0, SEEK_END) % 80:  # it does not say how many rows it has
        raise EOFError("the file ends within one of its records of 80 bytes")
    if suffix in STATA:
        frame, labels = _read_stata(source, metadata.variable_to_label)
    else:
        frame, _ = _read(source, suffix, disable_datetime_conversion=True, **as_bytes)
        labels, times = metadata.variable_value_labels, _SAS_TIMES if suffix in SAS else _SPSS_TIMES
        for name, column in frame.items():
            if column.dtype.kind in "iuf":
                form = metadata.original_variable_types[name] or ""
                frame[name] = _with_times(column, form, times)
            elif as_bytes:
                frame[name] = column.map(_from_bytes, na_action="ignore")
        frame = frame.rename(columns=_from_bytes) if as_bytes else frame
    frame = frame.set_axis(range(1, len(frame) + 1))
    frame.attrs["value_labels"] = {
        name: {
            code: text.strip().translate(_WINDOWS) for code, text in given.items() if text.strip()
        }
        for name, given in labels.items()
    }
    return frame


def _read_stata(source: IO[bytes], sets: dict[str, str]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """pandas reads any text and all of Stata's dates, but hides which labels a column has."""
    source.seek(0)
    with (
        warnings.catch_warnings(action="ignore", category=UnicodeWarning),
        pd.read_stata(source, convert_categoricals=False, iterator=True) as reader,
    ):
        frame, labels = reader.read(), reader.value_labels()  # type: ignore[attr-defined]
    return frame, {_from_bytes(c): labels.get(name, {}) for c, name in sets.items()}


def _from_bytes(text: str) -> str:
    return text.encode("latin-1").decode(errors="backslashreplace")


def _read(source: IO[bytes], suffix: str, **options: object) -> tuple[pd.DataFrame, Any]:
    import pyreadstat  # slow to import, and most tables do not need it

    readers: dict[str, Any] = {
        ".dta": pyreadstat.read_dta,
        ".sav": pyreadstat.read_sav,
        ".zsav": pyreadstat.read_sav,
        ".por": pyreadstat.read_por,
        ".sas7bdat": pyreadstat.read_sas7bdat,
        ".xpt": pyreadstat.read_xport,
    }
    source.seek(0)
    try:
        return readers[suffix](source, **options)
    except (pyreadstat.ReadstatError, UnicodeError) as error:
        raise ValueError(
            f"{error}; it is damaged or encrypted, has text in another encoding than it states, "
            f"or is not a {suffix} file"
        ) from None


def _with_times(column: Column, display_format: str, times: _Times) -> Column:
    for names, seconds, origin in times:
        if re.fullmatch(f"(?i:{names})[0-9.]*", display_format):
            spans = (column.to_numpy(float) * seconds * 1000).round().astype("timedelta64[ms]")
            return pd.Series(np.datetime64(origin) + spans if origin else spans, column.index)
    return column
