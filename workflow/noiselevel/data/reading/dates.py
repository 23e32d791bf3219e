"""Read text as dates, and refuse dates whose day, month or century is ambiguous."""

import pandas as pd
import pyarrow as pa

from noiselevel.data.column import Column, first_cell
from noiselevel.data.limits import TableError
from noiselevel.data.notices import Notice

# The formats for each order of day and month, after all separators have been turned into spaces.
_ORDERS = {
    "plain": ["%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d", "%d%b%Y"],
    "day first": ["%d %m %Y"],
    "month first": ["%m %d %Y"],
}
# Those with years of two digits, which `%y` puts in this range.
_SHORT_ORDERS = {
    "year first, from 1969 to 2068": ["%y %m %d"],
    "day first, and years from 1969 to 2068": ["%d %m %y", "%d %b %y", "%d %B %y", "%d%b%y"],
    "month first, and years from 1969 to 2068": ["%m %d %y", "%b %d %y", "%B %d %y"],
}
# A wrong century shifts all dates alike, unless they lie on both sides of that range's ends.
_SURE_SPAN = pd.Timedelta(days=50 * 365)
_CLOCKS = ["ISO8601", "%Y-%m-%d %I:%M %p", "%Y-%m-%d %I:%M:%S %p"]
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_PART = rf"(?:[0-9]{{1,4}}(?:st|nd|rd|th)?|{_MONTH})"
_DAY = rf"{_PART}[-/., ]+{_PART}[-/., ]+{_PART}|[0-9]{{1,2}}{_MONTH}[0-9]{{2,4}}"
DATE = rf"(?i:({_DAY})(?:[T, ]+([0-9]{{1,2}}:[0-9]{{2}}.*))?)"
_DATE = f"^{DATE}$"
_FIX = "write dates as 2024-12-31"


def in_days(column: Column) -> Column:
    """Durations in days, and times in days since 1970."""
    ticks = pa.array(column)
    if pa.types.is_date(ticks.type):
        ticks = ticks.cast(pa.timestamp("ms"))
    a_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[ticks.type.unit]
    days = ticks.cast(pa.int64()).to_numpy(zero_copy_only=False) / a_second / 86400
    return pd.Series(days, column.index, name=f"{column.name} (days)")


def as_dates(text: Column, known_order: str | None = None) -> "tuple[Column, list[Notice]] | None":
    """Read text as times in UTC. Returns them with any notices, or None if they are not dates.

    `known_order` is the order of day, month and year that earlier rows have shown, if any.
    """
    given = text.dropna()
    if given.empty or not given.str.match(_DATE).all():
        return None
    codes, days = pd.factorize(given.str.replace(_DATE, r"\1", regex=True))
    spaced = pd.Series(days).str.replace(r"(?i)([0-9])(?:st|nd|rd|th)", r"\1", regex=True)
    spaced = spaced.str.replace("[-/., ]+", " ", regex=True).replace(
        "(?i)sept ", "sep ", regex=True
    )

    forms = _ORDERS | _SHORT_ORDERS
    orders = _ORDERS if known_order is None else ("plain", known_order)
    readings = {order: _parsed(spaced, forms[order]) for order in orders}
    best = max(readings, key=lambda order: readings[order].count())
    if not readings[best].count():
        readings = {order: _parsed(spaced, forms[order]) for order in _SHORT_ORDERS}
        fitting = [order for order, reading in readings.items() if reading.notna().all()]
        if len(days) <= 10 or not fitting:
            return None  # such as the versions 1.2.10 and 1.3.0
        best = fitting[0]
        if known_order or fitting[1:] or readings[best].max() - readings[best].min() > _SURE_SPAN:
            raise TableError(f"{first_cell(given)}, where the year lacks its century; {_FIX}")
    dates = readings[best].iloc[codes].set_axis(given.index)
    times = dates + _time_of_day(given.str.replace(_DATE, r"\2", regex=True))
    if times.isna().any():
        raise TableError(
            f"{first_cell(given[times.isna()])}, which is not a date in the form of the others; "
            f"{_FIX}, and times as 23:59"
        )
    if best in ("day first", "month first") and known_order is None:
        differ = (readings["day first"] != readings["month first"]).to_numpy()[codes]
        if readings["day first"].count() == readings["month first"].count() and differ.any():
            raise TableError(
                f"{first_cell(given[differ])}, and no row shows whether the day or the month comes "
                f"first; {_FIX}"
            )
    result = pd.Series(pd.NaT, text.index, times.dtype, text.name)
    result[text.notna().to_numpy()] = times.array
    return result, [] if best == "plain" else [Notice("date_order", [text.name], {"order": best})]


def _parsed(text: Column, forms: list[str]) -> Column:
    """Parse each value in the first form that fits. pandas would infer one from the first row."""
    times = pd.Series(pd.NaT, text.index, "datetime64[us, UTC]")
    for form in forms:
        read = pd.to_datetime(text[times.isna()], format=form, errors="coerce", utc=True)
        times = times.fillna(read.dt.as_unit("us"))
    return times


def _time_of_day(text: Column) -> Column:
    codes, clocks = pd.factorize(text)
    tidy = pd.Series(clocks).str.upper().replace({"^$": "0:00", " ?(UTC|GMT)$": ""}, regex=True)
    tidy = tidy.str.replace(r"\s*([AP]M)$", r" \1", regex=True).replace("^(.:)", r"0\1", regex=True)
    since = _parsed("1970-01-01 " + tidy, _CLOCKS) - pd.Timestamp(0, unit="s", tz="UTC")
    return since.iloc[codes].set_axis(text.index)
