"""Read the files of Stata, SPSS and SAS, whose numbers may be codes with value labels."""

import re
from collections.abc import Mapping
from io import SEEK_END
from typing import IO, Any

import numpy as np
import pandas as pd

from noiselevel.data.column import Column, relabelled
from noiselevel.data.limits import MAX_ROWS, check_size
from noiselevel.data.reading.categories import as_labels
from noiselevel.data.reading.formats import SAS, STATA
from noiselevel.data.reading.labels import folded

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


def read_labelled(source: IO[bytes], suffix: str, outcome: str) -> pd.DataFrame:
    """Read a table, with NaN for the values that the file declares as missing."""
    _, metadata = _read(source, suffix, metadataonly=True)
    check_size(metadata.number_rows or 0, MAX_ROWS, "rows")
    if suffix == ".xpt" and source.seek(0, SEEK_END) % 80:  # it does not say how many rows it has
        raise EOFError("the file ends within one of its records of 80 bytes")
    if suffix in STATA:
        # pandas converts all of Stata's dates, but does not tell which labels a column has.
        source.seek(0)
        frame = pd.read_stata(source, convert_categoricals=False)
    else:
        frame, _ = _read(source, suffix, disable_datetime_conversion=True)
        times = _SAS_TIMES if suffix in SAS else _SPSS_TIMES
        for name, column in frame.select_dtypes("number").items():
            frame[name] = _with_times(column, metadata.original_variable_types[name] or "", times)
    for name, labels in metadata.variable_value_labels.items():
        # In a 0/1 outcome, 1 is the event by any label, as it is in Stata.
        if not (folded(name) == folded(outcome) and frame[name].dropna().isin([0, 1]).all()):
            frame[name] = _with_labels(frame[name], labels)
    return frame.set_axis(range(1, len(frame) + 1))


def _read(source: IO[bytes], suffix: str, **options: bool) -> tuple[pd.DataFrame, Any]:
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
    except pyreadstat.ReadstatError as error:
        raise ValueError(f"{error}; it is damaged, encrypted or not a {suffix} file") from None


def _with_times(column: Column, display_format: str, times: _Times) -> Column:
    for names, seconds, origin in times:
        if re.fullmatch(f"(?i:{names})[0-9.]*", display_format):
            spans = (column.to_numpy(float) * seconds * 1000).round().astype("timedelta64[ms]")
            return pd.Series(np.datetime64(origin) + spans if origin else spans, column.index)
    return column


def _with_labels(codes: Column, labels: Mapping[object, str]) -> Column:
    """Replace a column's codes by their value labels. If all have one, the codes give the order."""
    column = codes.astype("category").cat.as_ordered()
    levels = column.cat.categories.to_series()
    names = levels.map(lambda code: labels.get(code) or None).astype("str")
    if names.isna().all():
        return codes
    # Codes that share a label stay apart, as they do in a model fitted by the file's own program.
    names = names.mask(names.duplicated(keep=False), names + " (" + as_labels(levels) + ")")
    column = relabelled(column, names.fillna(as_labels(levels)))
    # Ages with one label, for "Refused", are numbers and a word, and are judged as text would be.
    return column if names.notna().all() or codes.dtype.kind == "O" else column.astype("str")
