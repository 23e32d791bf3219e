"""Make the labels in a formula, such as "Yes" in `I(smoker == "Yes")`, meet their column's levels.

Reading a table tidies its labels: "Yes" may become "yes", and the code 3 becomes the text "3".
Python would find such a label unequal in every row, and raise no error. So each level takes the
spelling that the formula gives it, and a comparison with a label that is no level is refused.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import permutations
from typing import NoReturn

import pandas as pd

from noiselevel.data.column import is_category
from noiselevel.data.limits import TableError
from noiselevel.data.reading.categories import OTHER, as_labels
from noiselevel.data.reading.labels import matching_labels
from noiselevel.report.wording import quoted_list

BACKTICKED = re.compile("`([^`]*)`")  # a column's name that is no Python name
Spellings = dict[str, dict[str, object]]  # by column and level, the level's label in the formula


def spellings_in(expressions: Iterable[str], frame: pd.DataFrame) -> Spellings:
    """Match the labels in these Python expressions with the levels of the frame's categories."""
    levels = {str(name): list(c.cat.categories) for name, c in frame.items() if is_category(c)}
    spellings: Spellings = {name: {} for name in levels}
    trees = [*map(_tree, expressions)]
    for name, label in (pair for tree in trees for pair in _comparisons(tree)):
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
    for nodes in (list(ast.walk(tree)) for tree in trees):
        beside = {node.id for node in nodes if isinstance(node, ast.Name)}
        for label in (label for node in nodes for label in _constant(node)):
            for name in (name for name in spellings if name in beside or isinstance(label, str)):
                if (same := _level(label, levels[name])) and same.lower() == _text(label).lower():
                    spellings[name].setdefault(same, label)
    return spellings


def coded_columns(expressions: Iterable[str]) -> Iterator[tuple[str, list[object]]]:
    """Yield each column that stands alone in `C(...)`, with the labels that are given for it."""
    trees = [*map(_tree, expressions)]
    compared = [pair for tree in trees for pair in _comparisons(tree)]
    for node in (node for tree in trees for node in ast.walk(tree)):
        match node:
            case ast.Call(ast.Name("C"), [ast.Name(name), *_]):
                within = [label for part in ast.walk(node) for label in _constant(part)]
                yield name, within + [label for column, label in compared if column == name]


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


def _tree(expression: str) -> ast.AST:
    """An expression's syntax tree, in which a name in backticks is a name like any other."""
    stand_ins = {name: f"__column_{i}" for i, name in enumerate(BACKTICKED.findall(expression))}
    names = {stand_in: name for name, stand_in in stand_ins.items()}
    tree = ast.parse(BACKTICKED.sub(lambda match: stand_ins[match[1]], expression), mode="eval")
    for node in (node for node in ast.walk(tree) if isinstance(node, ast.Name)):
        node.id = names.get(node.id, node.id)
    return tree


def _comparisons(tree: ast.AST) -> Iterator[tuple[str, object]]:
    """Yield each column's name with a constant that it is compared with."""
    for node in (node for node in ast.walk(tree) if isinstance(node, ast.Compare)):
        for column, other in permutations([node.left, *node.comparators], 2):
            if isinstance(column, ast.Name):
                yield from ((column.id, label) for label in _constant(other))


def _constant(node: ast.AST) -> list[object]:
    """The node's value in a list, if it is one text or number, and otherwise an empty list."""
    if not isinstance(node, ast.Constant | ast.UnaryOp):
        return []
    try:
        value = ast.literal_eval(node)
    except ValueError:  # as in -age
        return []
    return [value] if isinstance(value, str | int | float) else []
