"""Make the labels in a formula, such as "Yes" in `I(smoker == "Yes")`, meet their column's levels.

Reading a table tidies its labels: "Yes" may become "yes", and the code 3 becomes the text "3".
Python would find such a label unequal in every row, and raise no error. So each level takes the
spelling that the formula gives it, and a label that is no level is refused.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import permutations

import pandas as pd

from noiselevel.data.column import is_category
from noiselevel.data.limits import TableError
from noiselevel.data.reading.categories import as_labels
from noiselevel.data.reading.labels import matching_labels
from noiselevel.report.wording import quoted_list

BACKTICKED = re.compile("`([^`]*)`")  # a column's name that is no Python name
_TREATMENT_CODINGS = ("Treatment", "contr.treatment")  # whose argument is the reference level
Spellings = dict[str, dict[str, object]]  # by column and level, the level's label in the formula


def spellings_in(expressions: Iterable[str], frame: pd.DataFrame) -> Spellings:
    """Match each label in these Python expressions with a level of its column in the frame."""
    spellings: Spellings = {}
    for name, label in (pair for expression in expressions for pair in _labels(expression)):
        if name not in frame:  # which formulaic refuses
            continue
        if is_category(frame[name]):
            level = _level(name, label, list(frame[name].cat.categories))
            if (other := spellings.setdefault(name, {}).setdefault(level, label)) != label:
                raise TableError(
                    f"the formula has both {other!r} and {label!r} for one level of {name!r}; "
                    "spell them alike"
                )
        elif isinstance(label, str):
            raise TableError(
                f"the formula has the text {label!r} for {name!r}, which holds numbers or dates. "
                "Write a number without quotes, and a date as its days since 1970"
            )
    return spellings


def respelled(frame: pd.DataFrame, spellings: Spellings) -> pd.DataFrame:
    frame = frame.copy(deep=False)
    for name, labels in spellings.items():
        frame[name] = frame[name].cat.rename_categories(labels)
    return frame


def _level(name: str, label: object, levels: list[str]) -> str:
    text = str(label) if label in levels else as_labels(pd.Series([label])).iloc[0]
    if (level := matching_labels([text], levels)[0]) is None:
        raise TableError(
            f"the formula has {label!r} for {name!r}, whose levels are {quoted_list(levels, 8)}"
        )
    return level


def _labels(expression: str) -> Iterator[tuple[str, object]]:
    """Yield each column's name with a value that it is compared with, or that `C` codes it by."""
    # A name in backticks is parsed as a stand-in, since it may hold any character.
    stand_ins = {name: f"__column_{i}" for i, name in enumerate(BACKTICKED.findall(expression))}
    names = {stand_in: name for name, stand_in in stand_ins.items()}
    tree = ast.parse(BACKTICKED.sub(lambda match: stand_ins[match[1]], expression), mode="eval")
    for column, values in (pair for node in ast.walk(tree) for pair in _pairs(node)):
        if isinstance(column, ast.Name):
            yield from ((names.get(column.id, column.id), value) for value in _constants(values))


def _pairs(node: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Yield the parts of a node that may be a column and one or more of its values."""
    if isinstance(node, ast.Compare):
        yield from permutations([node.left, *node.comparators], 2)
    elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("np.equal", "np.not_equal"):
        yield from permutations(node.args, 2)
    elif isinstance(node, ast.Call) and ast.unparse(node.func) == "C" and node.args:
        for part in ast.walk(node):
            if isinstance(part, ast.keyword) and part.arg in ("levels", "base", "reference"):
                yield node.args[0], part.value
            elif isinstance(part, ast.Call) and ast.unparse(part.func) in _TREATMENT_CODINGS:
                yield from ((node.args[0], reference) for reference in part.args)


def _constants(node: ast.expr) -> list[object]:
    try:
        value = ast.literal_eval(node)
    except ValueError:  # it is computed, as another column is
        return []
    values = value if isinstance(value, list | tuple) else [value]
    return [value for value in values if value is not None]
