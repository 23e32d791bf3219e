"""A model's terms as a Wilkinson formula, such as `bs(age, df=4) + sex * smoker`, by formulaic.

formulaic evaluates the calls in a formula as Python. A column's name is only ever looked up, and
only mathematical functions may be called, so a name that is pasted into a formula cannot run.
"""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from formulaic import Formula, ModelSpec, SimpleFormula
from formulaic.errors import DataMismatchWarning, FormulaicError
from formulaic.parser.types import Factor

from noiselevel.data.formula_labels import (
    BACKTICKED,
    Spellings,
    coded_columns,
    respelled,
    spellings_in,
)
from noiselevel.data.limits import MAX_TERMS, MAX_VALUES, TableError, check_size
from noiselevel.data.reading.header import places_of
from noiselevel.numerics.arrays import Floats
from noiselevel.report.wording import listed

_BASES = ("bs", "cr", "cc", "poly")
_FUNCTIONS = (*_BASES, "C", "I", "center", "scale", "log", "log2", "log10", "exp")
_CALLABLE = {
    *_FUNCTIONS,
    *(f"np.{name}" for name, value in vars(np).items() if isinstance(value, np.ufunc)),
    *("np.where", "np.clip", "abs", "Treatment", "Sum"),
    *(f"contr.{coding}" for coding in ("treatment", "sum", "helmert", "diff", "poly")),
}
_PREVIEW = MAX_TERMS + 50  # rows, enough to show that a number was made a category by mistake


def outcome_in(text: str) -> str | None:
    """The name on the left of a formula's tilde, if it has one."""
    left = [str(term).strip("`") for term in getattr(_formula(text, [""]), "lhs", ())]
    if left[1:]:
        raise TableError("the formula must have one outcome on the left of its ~")
    return left[0] if left else None


def columns_in(text: str, outcome: str, others: Sequence[str]) -> list[str]:
    """The columns that a formula uses. A dot stands for the `others`."""
    factors = (factor for term in _parsed(text, outcome, others) for factor in term.factors)
    return list(dict.fromkeys(name for factor in factors for name in _names(factor)))


def categories_in(text: str, outcome: str, frame: pd.DataFrame) -> dict[str, set[object]]:
    """The frame's columns that a formula takes as categories, each with the levels that it names.

    Those include the columns of numbers that stand alone in `C(...)`.
    """
    formula, typed = _with_typed_names(text, outcome, frame)
    expressions = _expressions(formula)
    levels: dict[str, set[object]] = {
        name: set(named) for name, named in spellings_in(expressions, typed).items()
    }
    for name, numbers in coded_columns(expressions):
        levels.setdefault(name, set()).update(numbers)
    return {
        str(own): levels[name] for own, name in zip(frame, typed, strict=True) if name in levels
    }


class Description(NamedTuple):
    """The description of one column of a formula's design matrix, as a `FormulaTerm` holds it."""

    variable: str
    label: str
    is_basis: bool
    baselines: tuple[tuple[str, str], ...]
    columns: frozenset[str]


@dataclass(frozen=True)
class FittedFormula:
    """A formula with what the fitted rows decided, such as knots, centres and levels."""

    specification: ModelSpec
    names: list[str]  # of the frame's columns, as the formula spells them
    spellings: Spellings
    terms: list[Description]  # of each term but the intercept

    def values(self, frame: pd.DataFrame) -> list[Floats]:
        """The terms' values in new rows, which have the fitted frame's columns in its order."""
        frame = respelled(frame.set_axis(self.names, axis="columns"), self.spellings)
        try:
            matrix = _matrix(self.specification, frame)
        except DataMismatchWarning as mismatch:
            coded = self.specification.factor_contrasts
            calls = [f.expr for f in coded if f.eval_method is Factor.EvalMethod.PYTHON]
            cause = f"{listed(calls, 'or')} was fitted to no such level as {_unknown(mismatch)}"
            raise TableError(f"the formula's {cause}") from None
        return [values for _, values in _terms(matrix, frame)]


def fit_formula(text: str, outcome: str, frame: pd.DataFrame) -> tuple[FittedFormula, list[Floats]]:
    """Learn a formula's knots, centres and levels from these rows.

    Returns the fitted formula, and the values of each term but the intercept.
    """
    formula, frame = _with_typed_names(text, outcome, frame)
    frame = respelled(frame, spellings := spellings_in(_expressions(formula), frame))
    try:
        _check_width(formula, frame)
        matrix = _matrix(formula, frame)
    except DataMismatchWarning as mismatch:
        raise TableError(f"the formula's list of levels lacks {_unknown(mismatch)}") from None
    terms = _terms(matrix, frame)
    descriptions = [description for description, _ in terms]
    fitted = FittedFormula(matrix.model_spec, list(frame.columns), spellings, descriptions)
    return fitted, [values for _, values in terms]


def _with_typed_names(
    text: str, outcome: str, frame: pd.DataFrame
) -> tuple[SimpleFormula, pd.DataFrame]:
    """The parsed formula, and the frame with its columns named as the formula spells them."""
    names = list(frame.columns)
    for typed in columns_in(text, outcome, [""]):  # as in any option, letter case may differ
        for place in places_of(typed, names):
            names[place] = typed
    return _parsed(text, outcome, names), frame.set_axis(names, axis="columns")


def _expressions(formula: SimpleFormula) -> list[str]:
    factors = (factor for term in formula for factor in term.factors)
    return [f.expr for f in factors if f.eval_method is Factor.EvalMethod.PYTHON]


def _check_width(formula: SimpleFormula, frame: pd.DataFrame) -> None:
    """Refuse too many terms on the evidence of a few rows, before they fill the memory."""
    if len(frame) > _PREVIEW:
        width = _matrix(formula, frame.sample(_PREVIEW, random_state=0), quietly=True).shape[1] - 1
        check_size(width, MAX_TERMS, "or more terms in its formula")
        check_size(width * len(frame), MAX_VALUES, "values (rows times terms)")


def _terms(matrix: Any, frame: pd.DataFrame) -> list[tuple[Description, Floats]]:
    """The description and the values of each term but the intercept."""
    terms, references = [], dict(_references(matrix.model_spec))
    for variable, places in matrix.model_spec.term_indices.items():
        factors = [factor.expr for factor in variable.factors]
        is_basis = any(map(_is_basis, variable.factors))
        columns = frozenset(name for factor in variable.factors for name in _names(factor))
        if not places:  # a category of one level would vanish unseen, but a constant is reported
            name = ":".join(factors)
            terms.append((Description(name, name, False, (), columns), np.zeros(len(frame))))
        for place in places if variable.degree else ():
            # Every number is a float by now, but a code should be named as it was typed.
            name = re.sub(r"(?<=\d)\.0(?=\])", "", matrix.columns[place])
            values = np.asarray(matrix.iloc[:, place], float)
            if not (finite := np.isfinite(values)).all():
                row = frame.index[~finite][0]
                raise TableError(f"the formula's term {name!r} is not a number in row {row}")
            # formulaic writes T. before a level only if it has left a reference level out.
            baselines = tuple(
                (f, references[f]) for f in references if f in factors and f"{f}[T." in name
            )
            description = Description(":".join(factors), name, is_basis, baselines, columns)
            terms.append((description, values))
    return terms


def _references(specification: ModelSpec) -> Iterator[tuple[str, str]]:
    """Yield each categorical factor with its reference level, if one is coded by zeros alone."""
    for factor, contrasts in specification.factor_contrasts.items():
        for level, codes in zip(
            contrasts.levels, np.asarray(contrasts.get_coding_matrix()), strict=True
        ):
            if not codes.any():
                yield factor.expr, str(level).removesuffix(".0" if isinstance(level, float) else "")


def _is_basis(factor: Factor) -> bool:
    if factor.eval_method is not Factor.EvalMethod.PYTHON:
        return False
    nodes = list(ast.walk(_syntax(factor)))
    called = {ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)}
    return not called.isdisjoint(_BASES) or "contr.poly" in map(ast.unparse, nodes)


def _syntax(factor: Factor) -> ast.AST:
    """The Python syntax tree of a formula's factor, with 0 in place of each name in backticks."""
    return ast.parse(BACKTICKED.sub("(0)", factor.expr), mode="eval")


def _formula(text: str, others: Sequence[str]) -> Any:
    try:
        return Formula(text, _context={"__formulaic_variables_available__": list(others)})
    except (FormulaicError, SyntaxError) as error:
        raise _refusal(error) from None


def _parsed(text: str, outcome: str, others: Sequence[str]) -> SimpleFormula:
    formula = _formula(text, others)
    if [str(term).strip("`").lower() for term in getattr(formula, "lhs", ())] == [outcome.lower()]:
        formula = formula.rhs
    if not isinstance(formula, SimpleFormula):
        raise TableError(f"the formula must be one list of terms, with or without '{outcome} ~'")
    if all(term.degree for term in formula):
        raise TableError("the formula must keep its intercept, so leave out its 0 or -1")
    return formula


def _names(factor: Factor) -> Iterator[str]:
    """The columns in one factor, such as `bs(age, df=4)`."""
    if factor.eval_method is Factor.EvalMethod.LOOKUP:
        yield factor.expr
    elif factor.eval_method is Factor.EvalMethod.PYTHON:
        yield from BACKTICKED.findall(factor.expr)
        yield from _variables(_syntax(factor))


def _variables(node: ast.AST) -> Iterator[str]:
    parts = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Call | ast.Attribute):
        function = ast.unparse(node.func if isinstance(node, ast.Call) else node)
        if function not in _CALLABLE:
            raise TableError(
                f"the formula has no function {function!r}; choose from {', '.join(_FUNCTIONS)} "
                "and NumPy's, such as np.sqrt. Put an unusual column name in `backticks`"
            )
        parts = parts[1:]
    if isinstance(node, ast.Name) and node.id not in ("Treatment", "Sum"):
        yield node.id
    for part in parts:
        yield from _variables(part)


def _matrix(formula: SimpleFormula | ModelSpec, frame: pd.DataFrame, quietly: bool = False) -> Any:
    """The design matrix. A level with no coding raises a DataMismatchWarning as an error.

    formulaic would only warn, and code that level as the reference.
    """
    strictly = warnings.catch_warnings(action="error", category=DataMismatchWarning)
    try:
        with np.errstate(all="ignore"), strictly:
            rows = frame.reset_index(drop=True)
            return formula.get_model_matrix(rows, context={}, na_action="ignore")
    except (FormulaicError, ValueError, TypeError) as error:
        if quietly:  # a few rows may lack a level or a range that the whole table has
            return np.empty((0, 0))
        raise _refusal(error) from None


def _unknown(mismatch: DataMismatchWarning) -> str:
    """The levels that formulaic's warning lists, without the names of NumPy's types."""
    levels = str(mismatch).partition("{")[2].rpartition("}")[0]
    return re.sub(r"np\.\w+\((.*?)(?:\.0)?\)", r"\1", levels)[:80]


def _refusal(error: Exception) -> TableError:
    cause = str(error).partition("\n")[0].rstrip(".")
    return TableError(f"cannot use the formula: {cause}")
