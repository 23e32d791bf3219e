"""Recognise columns that would mislead as predictors: identifiers, constants and survey weights."""

import re

import numpy as np

from noiselevel.data.column import Column, is_category, numbers
from noiselevel.data.findings import Finding
from noiselevel.data.limits import TableError
from noiselevel.data.reading.categories import are_mostly_distinct, are_padded_codes
from noiselevel.inputs.option_names import option

PREVIEW = 1000  # rows, which settle most questions about a column
_FEWEST_NUMBERED = 10  # fewer consecutive values may well be doses
_NEIGHBOURS = 14  # adjacent values, which come with 7 ties by chance, and none once in 1,000
_MOST_COPIES = 20  # of each row, on average
_STRATA, _ROWS_A_STRATUM = 10, 20  # survey weights take few values, each in many rows

# Patterns of names. Each is matched against all the words of a name, by `is_named`.
ROW_NUMBER = r"|unnamed[ \d]+|index|idx|level 0|row|row ?(number|num|no|name|names)|index level \d+"
IDENTIFIER = (
    r"(.* )?(id|uuid|guid|identifier)|id .*|[psue]id|mrn|seqn|idcode|gvkey"
    r"|(patient|pat|pt|subject|u?subj|participant|person|respondent|customer|client|user|member"
    r"|hh|household|account|case|record|study|transaction|order) ?(id|number|num|no|nr)"
    r"|patient|subject|participant|respondent"
)
COUNT = r"n|counts?|freq|frequency|(n |num |number of )?(cases|trials)|total"
SURVEY_WEIGHT = (
    r"(sample|sampling|samp|survey|design|final|p|pop|per|hh|llcp) ?(weights?|wt|wgt)"
    r"|wt(mec|int|ss)\w*|pwgtp"
)
WEIGHT = r"weights?|wt|wgt"  # of a row in a survey, or of a body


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


def without_constants(columns: list[Column]) -> tuple[list[Column], list[Finding]]:
    is_constant = [c.iloc[:PREVIEW].nunique() <= 1 and c.nunique() <= 1 for c in columns]
    varying, constant = partition(columns, is_constant)
    partly_empty = [column for column in constant if 0 < column.count() < len(column)]
    return varying, about("constant", constant) + about("constant_or_empty", partly_empty)


def about(kind: str, columns: list[Column]) -> list[Finding]:
    """One finding that names the columns, or no finding if there are no columns."""
    return [Finding(kind, [column.name for column in columns])] if columns else []
