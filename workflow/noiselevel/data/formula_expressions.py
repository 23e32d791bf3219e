"""The expression in one factor of a formula, such as `log(crp + 1)`, as a tree of allowed calls.

No text is ever run as Python: `evaluate` calls only the functions in `_FUNCTIONS`. Each of those
works row by row, or is a transform that keeps what the fitted rows decided. So a row's value never
depends on the rows that are predicted with it.
"""

import ast
import operator as op
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from formulaic.transforms import TRANSFORMS

from noiselevel.data.limits import TableError
from noiselevel.report.wording import counted

BASES = ("bs", "cr", "cc", "poly")
_STATEFUL = (*BASES, "center", "scale")
_NAMED = (*_STATEFUL, "C", "I", "log", "log2", "log10", "exp")
_CONTRASTS = {name: TRANSFORMS[name] for name in ("Treatment", "Sum")} | {
    f"contr.{name}": getattr(TRANSFORMS["contr"], name)
    for name in ("treatment", "sum", "helmert", "diff", "poly")
}
_NUMPY = {  # a ufunc with a signature, such as matmul, works across rows
    f"np.{name}": value
    for name, value in vars(np).items()
    if isinstance(value, np.ufunc) and value.signature is None and value.nout == 1
} | {"np.where": np.where, "np.clip": np.clip}
_CALLABLE = {name: TRANSFORMS[name] for name in _NAMED} | _CONTRASTS | _NUMPY | {"abs": np.abs}
# Operators go by the names of their nodes in Python's syntax tree.
COMPARISONS = {"Eq": op.eq, "NotEq": op.ne, "Lt": op.lt, "LtE": op.le, "Gt": op.gt, "GtE": op.ge}
_OPERATORS: dict[str, Any] = COMPARISONS | {"Add": op.add, "Sub": op.sub, "Mult": op.mul}
_OPERATORS |= {"Div": op.truediv, "FloorDiv": op.floordiv, "Mod": op.mod, "Pow": op.pow}
_OPERATORS |= {"USub": op.neg, "UAdd": op.pos, "Invert": op.invert}
_OPERATORS |= {"BitAnd": op.and_, "BitOr": op.or_, "BitXor": op.xor}
_FUNCTIONS: dict[str, Any] = (
    _CALLABLE | _OPERATORS | {"list": lambda *items: [*items], "dict": dict}
)


@dataclass(frozen=True)
class Lookup:
    name: str  # the column's own
    typed: str = field(repr=False)


@dataclass(frozen=True)
class Call:
    function: str
    arguments: list[object]  # each is an expression: a `Lookup`, a `Call` or a constant
    keywords: dict[str, object] = field(default_factory=dict)
    state: dict[str, Any] = field(default_factory=dict, repr=False)  # such as a spline's knots


def expression_of(node: ast.AST, meaning: Callable[[str], object], is_setting: bool) -> object:
    """The expression for a syntax tree, each of whose names means a `Lookup` or a label.

    A setting, such as a spline's knots, may hold lists but no column.
    """

    def each(*nodes: Any, is_setting: bool = is_setting) -> list[object]:
        return [expression_of(node, meaning, is_setting) for node in nodes]

    match node:
        case ast.Constant(value):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return -number  # which may be a level
        case ast.Name(name):
            if not isinstance(found := meaning(name), Lookup) or not is_setting:
                return found
            if found.typed in _CONTRASTS:
                return Call(found.typed, [])
            raise TableError(f"a setting in the formula is {name}; it must be a constant")
        case ast.UnaryOp(sign, value) if type(sign).__name__ in _OPERATORS:
            return Call(type(sign).__name__, each(value))
        case ast.BinOp(a, sign, b) | ast.Compare(a, [sign], [b]):
            if type(sign).__name__ in _OPERATORS:
                return Call(type(sign).__name__, each(a, b))
        case ast.List(items) | ast.Tuple(items) if is_setting:
            return Call("list", each(*items))
        case ast.Dict(keys, values) if is_setting and all(keys):
            pairs = (Call("list", each(*pair)) for pair in zip(keys, values, strict=True))
            return Call("dict", [Call("list", [*pairs])])
        case ast.Call(func, arguments, keywords):
            if (name := ast.unparse(func)) not in _CALLABLE:
                raise TableError(
                    f"the formula has no function {name!r}; choose from {', '.join(_NAMED)} "
                    "and NumPy's, such as np.sqrt. Put an unusual column name in `backticks`"
                )
            data = _data_arguments(name, len(arguments), {str(k.arg) for k in keywords})
            given = each(*arguments[:data]) + each(*arguments[data:], is_setting=True)
            is_fixed = is_setting or name != "np.clip"
            named = {str(k.arg): each(k.value, is_setting=is_fixed)[0] for k in keywords}
            return Call(name, given, named)
    raise TableError(
        f"the formula cannot use {ast.unparse(node)}. A term comes from each row's own values, by "
        "functions, arithmetic and single comparisons, as in I((age > 40) & (age < 60))"
    )


def _data_arguments(function: str, count: int, keywords: set[str]) -> int:
    """How many of a call's first arguments may hold columns. The others are settings."""
    if function in (*_STATEFUL, "C", *_CONTRASTS):
        return int(function not in _CONTRASTS)
    # NumPy would write into one more argument, and np.where with fewer gives the rows' positions.
    needed = 3 if function in ("np.where", "np.clip") else getattr(_CALLABLE[function], "nin", 1)
    is_clip = function == "np.clip" and count < 3 and keywords <= {"a_min", "a_max", "min", "max"}
    if (keywords or count != needed) and not is_clip:
        raise TableError(f"the formula's {function} takes {counted(needed, 'unnamed argument')}")
    return count


def parts(expression: object) -> Iterator[object]:
    """Yield an expression and all those within it."""
    yield expression
    if isinstance(expression, Call):
        for argument in (*expression.arguments, *expression.keywords.values()):
            yield from parts(argument)


def columns_of(expression: object) -> list[str]:
    return [part.name for part in parts(expression) if isinstance(part, Lookup)]


def evaluate(expression: object, frame: pd.DataFrame) -> Any:
    """An expression's value in some rows. The first rows that a transform meets fill its state."""
    if not isinstance(expression, Call):
        return frame[expression.name] if isinstance(expression, Lookup) else expression
    arguments = [evaluate(argument, frame) for argument in expression.arguments]
    keywords = {key: evaluate(value, frame) for key, value in expression.keywords.items()}
    state = {"_state": expression.state} if expression.function in _STATEFUL else {}
    return _FUNCTIONS[expression.function](*arguments, **keywords, **state)
