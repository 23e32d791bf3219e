"""Recognise columns that would mislead as predictors: identifiers, constants, weights and counts.

A frequency table lists each combination of the predictors once for each outcome. So if its column
of counts is not named, most rows with an event match a row without one.
"""

import re

import numpy as np
import pandas as pd

from noiselevel.data.column import Column, is_category, numbers
from noiselevel.data.limits import TableError
from noiselevel.data.notices import Notice
from noiselevel.data.reading.categories import are_mostly_distinct, are_padded_codes
from noiselevel.parsing.option_names import option

PREVIEW = 1000  # rows, which settle most questions about a column
_FEWEST_NUMBERED = 10  # fewer consecutive values may well be doses
_NEIGHBOURS = 14  # adjacent values, which come with 7 ties by chance, and none once in 1,000
_MOST_COPIES = 20  # of each row, on average
_STRATA, _ROWS_A_STRATUM = 10, 20  # survey weights take few values, each in many rows

# Patterns of names. Each is matched against all the words of a name, by `is_named`.
ROW_NUMBER = r"|unnamed[ \d]+|index|idx|level 0|row|row ?(number|num|no|name|names)|index level \d+"
# No spelling tells `famid` from `humid`, so the units that run into "id" have to be listed.
IDENTIFIER = (
    r"(.* )?(id|uuid|guid|identifier)|id .*|[psue]id|mrn|seqn|idcode|gvkey"
    r"|(patient|pat|pt|subject|u?subj|participant|person|respondent|customer|client|user|member"
    r"|hh|household|account|case|record|study|transaction|order) ?(id|number|num|no|nr)"
    r"|(fam|family|school|class|teacher|clinic|hosp|hospital|site|cent(er|re)|cluster|firm)id"
    r"|patient|subject|participant|respondent"
)
COUNT = r"n|counts?|freq|frequency|(n |num |number of )?(cases|trials)|total"
SURVEY_WEIGHT = (
    r"(sample|sampling|samp|survey|design|final|p|pop|per|hh|llcp) ?(weights?|wt|wgt)"
    r"|wt(mec|int|ss)\w*|pwgtp"
)
WEIGHT = r"weights?|wt|wgt"  # of a row in a survey, or of a body

_PAIRED = 0.5  # the share of the rarer class's rows that must match a row of the other class
_FEWEST_ROWS = 8  # in fewer, columns are crossed by chance
_STACKED = 3  # tables one below another, which only a name such as `count` can show
_IMBALANCE = 3  # times as many of one class, which a predictor seldom shows between matching rows


def has_identifiers_name(column: Column) -> bool:
    """Whether a column has an identifier's name, no decimals and more than a few values."""
    if not is_named(column, f"{ROW_NUMBER}|{IDENTIFIER}"):
        return False
    decimals = (numbers(column.iloc[:PREVIEW]) % 1 > 0).any()
    return not decimals and column.nunique() > min(_FEWEST_NUMBERED, max(2, len(column) / 2))


def has_identifiers_values(column: Column, others: list[Column]) -> bool:
    """Whether an interpreted column holds mostly unique labels, or serial numbers.

    `others` are the outcome and the predictors. A serial number repeats only if they repeat too.
    """
    if is_category(column):
        return are_mostly_distinct(column)
    if (column.iloc[:PREVIEW] % 1 > 0).any():
        return False
    distinct = np.unique(column.dropna())
    if len(distinct) < max(_NEIGHBOURS, column.count() / _MOST_COPIES) or (distinct % 1).any():
        return False
    # Measured values would be tied half as often as they are neighbours.
    gaps = np.diff(distinct)
    most_ties = (np.sum(gaps == gaps.min()) - _NEIGHBOURS) / 10
    return all(
        (other.groupby(column.to_numpy()).nunique(dropna=False) - 1).sum() <= most_ties
        for other in others
    )


def can_predict(identifier: Column) -> bool:
    """Whether an identifier would be accepted as a predictor: as numbers, or labels that recur."""
    first = identifier.iloc[:PREVIEW]
    is_text = is_category(first) or numbers(first).hasnans or are_padded_codes(first.astype("str"))
    return not (is_text and are_mostly_distinct(identifier))


def refuse_weights(column: Column) -> None:
    """Refuse a column that is named as survey weights, or as a weight with only a few values."""
    strata = min(_STRATA, len(column) // _ROWS_A_STRATUM)
    if is_named(column, SURVEY_WEIGHT) or (
        is_named(column, WEIGHT)
        and column.nunique() <= strata
        and (numbers(column.drop_duplicates()) > 0).all()
    ):
        raise TableError(
            f"column {column.name!r} looks like survey weights. If so, give it as the "
            f"{option('weights')} option. Otherwise name it among the {option('predictors')}, or "
            f"in the {option('exclude')} option"
        )


def is_named(column: Column, pattern: str) -> bool:
    """Whether the words of a column's name, in lower case, match the whole regular expression.

    `PatientID`, `patient_id` and `Patient.Id` all give "patient id".
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(column.name))
    words = " ".join(re.findall(r"[^\W_]+", spaced.casefold()))
    return re.fullmatch(pattern, words) is not None


def partition(columns: list[Column], out: list[bool]) -> tuple[list[Column], list[Column]]:
    """The columns to keep, and the columns that are marked as `out`."""
    pairs = list(zip(columns, out, strict=True))
    return [c for c, goes in pairs if not goes], [c for c, goes in pairs if goes]


def without_constants(columns: list[Column]) -> tuple[list[Column], list[Notice]]:
    is_constant = [c.iloc[:PREVIEW].nunique() <= 1 and c.nunique() <= 1 for c in columns]
    varying, constant = partition(columns, is_constant)
    partly_empty = [column for column in constant if 0 < column.count() < len(column)]
    return varying, about("constant", constant) + about("constant_or_empty", partly_empty)


def about(kind: str, columns: list[Column]) -> list[Notice]:
    """One notice that names the columns, or no notice if there are no columns."""
    return [Notice(kind, [column.name for column in columns])] if columns else []


def refuse_counts(y: Column, columns: list[Column], suspects: list[Column]) -> None:
    """Refuse the table if a column of `suspects` seems to count cases, as in a frequency table."""
    suspects = [column for column in suspects if _may_count(column.iloc[:PREVIEW])]
    if not suspects:
        return
    # Row numbers and percentages differ in every row, so they are no part of a combination.
    factors = [column for column in columns if 2 * column.nunique() <= len(y)]
    rng = np.random.default_rng(0)
    hashes = {
        id(factor): rng.integers(2**64, size=len(y), dtype=np.uint64)[pd.factorize(factor)[0]]
        for factor in factors
    }
    whole = sum(hashes.values(), np.zeros(len(y), np.uint64))
    for suspect in suspects:
        cells = pd.Index(whole - hashes.get(id(suspect), 0))
        others = [factor for factor in factors if factor is not suspect]
        listings = _STACKED if is_named(suspect, COUNT) else 1
        if _pair_up(cells, y, listings) and _counts_cases(suspect, y, others):
            raise TableError(
                "the table looks like counts: its rows list combinations of the other columns, "
                f"with each outcome. If {suspect.name!r} is the number of cases in each row, give "
                f"it as the {option('counts')} option. If each row is one case, give the "
                f"{option('independent')} option"
            )


def _may_count(column: Column) -> bool:
    values = numbers(column)
    whole = is_named(column, COUNT) or (values % 1 == 0).all()
    return bool(whole and (values >= 0).all() and values.max() > 1)


def _pair_up(cells: "pd.Index[int]", y: Column, listings: int) -> bool:
    """Whether the two classes hold much the same combinations of predictors, as in a count table.

    `cells` identifies each row's combination. A class may list each `listings` times on average.
    """
    rarer, commoner = sorted((cells[y == value] for value in (0, 1)), key=len)
    is_list = all(len(part) <= listings * part.nunique() for part in (rarer, commoner))
    return is_list and rarer.nunique() > 1 and rarer.isin(commoner).mean() >= _PAIRED


def _counts_cases(suspect: Column, y: Column, factors: list[Column]) -> bool:
    fewer, more = sorted(numbers(suspect[y == value]).median() for value in (0, 1))
    # The rows of a matched study pair up too, but by one column with a value for each pair.
    crossed = len(y) >= _FEWEST_ROWS and all(4 * factor.nunique() <= len(y) for factor in factors)
    likely = is_named(suspect, COUNT) or crossed or more > _IMBALANCE * max(fewer, 1)
    return likely and _may_count(suspect)


def restates(column: Column, outcome: Column, roles: dict[str, Column]) -> bool:
    """Whether a column gives the counts as shares, or the trials' event rate or non-events."""
    if any(c.dtype.kind != "f" for c in (column, outcome, roles.get("trials", column))):
        return False
    if "trials" in roles:
        rate = outcome / roles["trials"].where(roles["trials"] > 0)
        return column.equals(roles["trials"] - outcome) or _proportional(column, rate)
    counts = roles["counts"]
    return counts.dtype.kind == "f" and _proportional(column, counts)


def _proportional(column: Column, other: Column) -> bool:
    """Whether one column is a multiple of the other, but for rounding."""
    both = np.column_stack([column, other])
    both = both[np.isfinite(both).all(axis=1)]
    if len(both) < 4 or not np.ptp(both, axis=0).all():
        return False
    first, second = (both / np.abs(both).max(axis=0)).T
    return bool(np.abs(first - second).max() < 0.02 * np.ptp(second))
