"""Make the labels in a formula, such as "Yes" in `I(smoker == "Yes")`, meet their column's levels.

Reading a table tidies its labels: "Yes" may become "yes", and the code 3 becomes the text "3".
Python would find such a label unequal in every row, and raise no error. So each level takes the
spelling that the formula gives it, and a comparison with a label that is no level is refused.
"""

from collections.abc import Iterator
from itertools import permutations
from typing import NoReturn

import pandas as pd

from noiselevel.data.column import is_category
from noiselevel.data.formula_expressions import COMPARISONS, Call, Lookup, columns_of, parts
from noiselevel.data.limits import TableError
from noiselevel.data.reading.categories import OTHER, as_labels
from noiselevel.data.reading.labels import matching_labels
from noiselevel.report.wording import quoted_list

Spellings = dict[str, dict[str, object]]  # by column and level, the level's label in the formula


def spellings_in(expressions: list[object], frame: pd.DataFrame) -> Spellings:
    """Match the labels in these expressions with the levels of the frame's categories."""
    levels = {str(name): list(c.cat.categories) for name, c in frame.items() if is_category(c)}
    spellings: Spellings = {name: {} for name in levels}
    for name, label in _comparisons(expressions):
        if name in levels:
            level = _level(label, levels[name]) or _refuse(name, label, levels[name])
            if (other := spellings[name].setdefault(level, label)) != label:
                raise TableError(
                    f"the formula has both {other!r} and {label!r} for one level of {name!r}; "
                    "spell them alike"
                )
        elif name in frame and isinstance(label, str):
            raise TableError(
                f"the formula has the text {label!r} for {name!r}, which holds numbers or dates. "
                "Write a number without quotes, and a date as its days since 1970"
            )
    # Any other constant may be a label too, as in Treatment("Yes"). Text is tried on every
    # category, so that two of them can still be compared. A number is tried on those beside it.
    for expression in expressions:
        beside = columns_of(expression)
        for label in _constants(expression):
            for name in (name for name in spellings if name in beside or isinstance(label, str)):
                if (same := _level(label, levels[name])) and same.lower() == _text(label).lower():
                    spellings[name].setdefault(same, label)
    return spellings


def coded_columns(expressions: list[object]) -> Iterator[tuple[str, list[object]]]:
    """Yield each column that stands alone in `C(...)`, with the labels that are given for it."""
    for part in (part for expression in expressions for part in parts(expression)):
        match part:
            case Call("C", [Lookup(name), *_]):
                compared = (label for column, label in _comparisons(expressions) if column == name)
                yield name, [*_constants(part), *compared]


def respelled(frame: pd.DataFrame, spellings: Spellings) -> pd.DataFrame:
    frame = frame.copy(deep=False)
    for name, labels in spellings.items():
        frame[name] = frame[name].cat.rename_categories(labels)
    return frame


def _text(label: object) -> str:
    return label if isinstance(label, str) else as_labels(pd.Series([label])).iloc[0]


def _level(label: object, levels: list[str]) -> str | None:
    return matching_labels([_text(label)], levels)[0]


def _refuse(name: str, label: object, levels: list[str]) -> NoReturn:
    pooled = f". Its rarest labels are pooled as {OTHER!r}" if OTHER in levels else ""
    raise TableError(
        f"the formula has {label!r} for {name!r}, whose levels are {quoted_list(levels, 8)}{pooled}"
    )


def _comparisons(expressions: list[object]) -> Iterator[tuple[str, object]]:
    """Yield each column's name with a constant that it is compared with."""
    for part in (part for expression in expressions for part in parts(expression)):
        if isinstance(part, Call) and part.function in COMPARISONS:
            for column, label in permutations(part.arguments):
                if isinstance(column, Lookup) and isinstance(label, str | int | float):
                    yield column.name, label


def _constants(expression: object) -> list[object]:
    return [part for part in parts(expression) if isinstance(part, str | int | float)]
