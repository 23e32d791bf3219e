"""Read the text of a Wilkinson formula, such as `bs(age, df=4) + sex * smoker`.

formulaic expands the operators, but sees none of the user's words. Each name and label is replaced
by a safe name before the text is split, and then so is each factor, as in `_factor0_ + _factor1_`.

A factor, such as `log(crp + 1)`, is a tree of allowed calls. No text is ever run as Python:
`evaluate` calls only the functions in `_FUNCTIONS`. Each of those works row by row, or keeps what
the fitted rows decided. So a row's value never depends on the rows that are predicted with it.
"""

import ast
import operator as op
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from formulaic import Formula, SimpleFormula
from formulaic.parser import DefaultFormulaParser, DefaultOperatorResolver
from formulaic.parser.types import ASTNode, FormulaParser, Token
from formulaic.transforms import TRANSFORMS

from noiselevel.data.limits import TableError
from noiselevel.data.reading.header import places_of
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

_WORD = re.compile(
    r"""`[^`]*` | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*'
    | (?<![\w.]) (?!(?:True|False|None|and|or|not|in|is|if|else)(?![\w.]))
      [^\W\d][\w.]*+ (?!\s*(?:\(|=(?!=)))  # a bare name, unless it is a function's or a keyword
    """,
    re.VERBOSE,
)
_BACKTICKS = "Put an unusual column name in `backticks`"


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


class Factor(NamedTuple):
    label: str  # as it stands in a term's name
    expression: object


class Parser:
    """One formula, whose names are matched with a table's `header`, in any letter case."""

    def __init__(self, text: str, header: Sequence[str]) -> None:
        self.header = header
        self.factors: dict[str, Factor] = {}  # by their safe names
        self._safe_names: dict[str, str] = {}  # by the factors' expressions
        self._typed: dict[str, str] = {}  # the text that each safe name stands for
        self._spellings: dict[str, str] = {}  # of the columns that the formula names
        with self._refusing():
            plain = FormulaParser(DefaultOperatorResolver())
            tokens = list(plain.get_tokens(_WORD.sub(self._safe_word, text)))
        tilde = next((i for i, token in enumerate(tokens) if token.token[0] == "~"), -1)
        if tilde > 1:
            raise TableError("the formula must have one outcome on the left of its ~")
        self.outcome = self._restored(tokens[0].token).strip("`") if tilde == 1 else None
        self._tokens = tokens[max(tilde, 0) :]

    def terms(self, outcome: str, dot: Sequence[str], check: bool = False) -> SimpleFormula:
        """The terms, in safe names. `check` refuses any part of the formula that does nothing."""
        with self._refusing():
            words = [*map(self._safe_token, self._tokens)]
            if "." in words:
                every = " + ".join(self._safe_column(name) for name in dot)
                words = [f"({every})" if word == "." else word for word in words]
            formula = Formula(text := " ".join(words))
            is_other = self.outcome is not None and not places_of(self.outcome, [outcome])
            if is_other or not isinstance(formula, SimpleFormula):
                raise TableError(
                    f"the formula must be one list of terms, with or without '{outcome} ~'"
                )
            if all(term.degree for term in formula):
                raise TableError("the formula must keep its intercept, so leave out its 0 or -1")
            nodes = [DefaultFormulaParser().get_ast(text)] if check else []
            while nodes:
                if isinstance(node := nodes.pop(), ASTNode):
                    self._refuse_idle(node)
                    nodes += node.args
        return formula

    def used(self, formula: SimpleFormula) -> dict[str, Factor]:
        """The factors of some terms, by their safe names."""
        names = (factor.expr for term in formula for factor in term.factors)
        return {name: self.factors[name] for name in names if name in self.factors}

    def _refuse_idle(self, node: Any) -> None:
        """Refuse to remove an absent term, or a product that only gives back one of its sides."""
        if (symbol := node.operator.symbol) in ("+", "~"):
            return
        sides = [[*side.to_terms()] for side in node.args]
        if symbol == "-":
            present = sides[0] if sides[1:] else []
            for term in (self._restored(str(term)) for term in sides[-1] if term not in present):
                alike = get_close_matches(term, [self._restored(str(t)) for t in present], 1)
                advice = f"Did you mean '- {alike[0]}'?" if alike else "Leave it out"
                cause = "does nothing, since no such term comes before it"
                raise TableError(f"the formula's '- {term}' {cause}. {advice}")
        elif {*node.to_terms()} in map(set, sides):
            sums = [" + ".join(map(str, side)) for side in sides]
            part = f" {symbol} ".join(f"({text})" if " + " in text else text for text in sums)
            base, power = sums if symbol in ("**", "^") else (min(sums, key=len), 2)
            advice = f"For a power of a number, write I({base}**{power})"
            raise TableError(
                f"the formula's '{part}' does nothing, since a term crossed with itself is that "
                f"term. {advice if base in self.factors else 'Leave out what is repeated'}"
            )

    def _safe_word(self, match: re.Match[str]) -> str:
        word, name = match[0], f"_word{len(self._typed)}_"
        self._typed[name] = repr(ast.literal_eval(word)) if word[0] in "'\"" else word
        return f" {name} "

    def _meaning(self, word: str) -> object:
        """The label or the column that a word stands for. An unknown name is left as it is."""
        if (typed := self._restored(word))[0] in "'\"":
            return ast.literal_eval(typed)
        places = places_of(typed := typed.strip("`"), self.header)
        name = self.header[places[0]] if len(places) == 1 else typed
        self._spellings.setdefault(name, typed)
        return Lookup(name, typed)

    def _safe_token(self, token: Token) -> str:
        if token.kind not in (Token.Kind.NAME, Token.Kind.PYTHON):
            # Any text between two % is an operator's token, and formulaic would run it if alone.
            if not re.fullmatch(r"in|[\d.]+|[-+*/:^~|()[\]]+", token.token):
                raise TableError(f"the formula cannot use {token.token}. {_BACKTICKS}")
            return token.token.replace("in", "%in%")
        is_name, typed = token.kind is Token.Kind.NAME, self._restored(token.token)
        if is_name:
            expression = self._meaning(token.token)
        else:
            tree = ast.parse(token.token, mode="eval").body
            expression = expression_of(tree, self._meaning, is_setting=False)
        if not columns_of(expression):
            raise TableError(f"the formula's {typed} uses no column. {_BACKTICKS}")
        return self._safe_factor(typed, Factor(typed.strip("`") if is_name else typed, expression))

    def _safe_column(self, name: str) -> str:
        label = self._spellings.get(name, name)
        typed = label if label.isidentifier() else f"`{label}`"
        return self._safe_factor(typed, Factor(label, Lookup(name, label)))

    def _safe_factor(self, typed: str, factor: Factor) -> str:
        name = self._safe_names.setdefault(repr(factor.expression), f"_factor{len(self.factors)}_")
        self.factors.setdefault(name, factor)
        self._typed.setdefault(name, typed)
        return name

    def _restored(self, text: str) -> str:
        return re.sub(r"_(word|factor)\d+_", lambda name: self._typed.get(name[0], name[0]), text)

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        """Give any error in the user's own words."""
        try:
            yield
        except TableError as error:
            raise TableError(self._restored(str(error))) from None
        except Exception as error:  # formulaic meets an unpaired bracket with an AttributeError
            raise TableError(self._restored(str(refusal(error)))) from None


def refusal(error: Exception, place: str = "") -> TableError:
    cause = str(error).partition("\n")[0].rstrip(".")
    return TableError(f"cannot use the formula: {place}{cause}")


def columns_in(text: str, outcome: str, header: Sequence[str]) -> tuple[list[str], list[str]]:
    """Check a formula, and list the columns that it names and those that only its dot stands for.

    The dot may stand for any column of the `header` here, so `. - id` is no error even though an
    identifier is never a default predictor.
    """
    parser = Parser(text, header)

    def columns(formula: SimpleFormula) -> list[str]:
        factors = parser.used(formula).values()
        return [*dict.fromkeys(name for f in factors for name in columns_of(f.expression))]

    every = parser.terms(outcome, header, check=True)
    named = [name for name in columns(parser.terms(outcome, [""])) if name]
    return named, [name for name in columns(every) if name not in named]
