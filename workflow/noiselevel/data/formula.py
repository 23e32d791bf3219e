"""Fit a formula's terms to some rows, and give their values in any others.

Each factor is evaluated here. formulaic gets the values under safe names, codes the categories and
multiplies the factors. The user's words are then put back into the terms' names.

Reading a table tidies its labels: "Yes" may become "yes", and the code 3 becomes the text "3". A
formula's label would then be unequal in every row, with no error. So each level takes the spelling
that the formula gives it, and a comparison with a label that is no level is refused.
"""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from formulaic import ModelSpec, SimpleFormula
from formulaic.errors import DataMismatchWarning, FormulaicError

from noiselevel.data.column import is_category
from noiselevel.data.formula_parser import (
    BASES,
    COMPARISONS,
    Call,
    Factor,
    Lookup,
    Parser,
    columns_of,
    evaluate,
    parts,
    refusal,
)
from noiselevel.data.limits import MAX_TERMS, MAX_VALUES, TableError, check_size
from noiselevel.data.reading.categories import OTHER, as_labels
from noiselevel.data.reading.labels import matching_labels
from noiselevel.data.terms import FormulaTerm
from noiselevel.numerics.arrays import Floats
from noiselevel.report.wording import listed, quoted_list

_PREVIEW = MAX_TERMS + 50  # rows, enough to show that a number was made a category by mistake
_SAFE_NAME = re.compile(r"(?<![^:])_factor\d+_(?![^:[])")  # as in _factor0_[T.west]:_factor1_

Spellings = dict[str, dict[str, object]]  # by column and level, the level's label in the formula


Factors = dict[str, Factor]  # by their safe names


@dataclass(frozen=True)
class FittedFormula:
    """A formula with what the fitted rows decided, such as knots, centres and levels."""

    specification: ModelSpec
    factors: Factors
    spellings: Spellings

    def values(self, frame: pd.DataFrame) -> list[Floats]:
        """The values of each term but the intercept in new rows."""
        try:
            matrix = _matrix(self.specification, self.factors, respelled(frame, self.spellings))
        except DataMismatchWarning as mismatch:
            coded = (self.factors[factor.expr] for factor in self.specification.factor_contrasts)
            calls = [factor.label for factor in coded if isinstance(factor.expression, Call)]
            cause = f"{listed(calls, 'or')} was fitted to no such level as {_unknown(mismatch)}"
            raise TableError(f"the formula's {cause}") from None
        return [values for _, values in _terms(matrix, self.factors, frame)]

    def extend_splines(self) -> None:
        """Let B-splines go on beyond the fitted rows, as R's do, unless the formula says how."""
        for part in (part for factor in self.factors.values() for part in parts(factor.expression)):
            if isinstance(part, Call) and part.function == "bs":
                part.keywords.setdefault("extrapolation", "extend")


def fit_formula(
    text: str, outcome: str, header: Sequence[str], frame: pd.DataFrame
) -> tuple[FittedFormula, list[tuple[FormulaTerm, Floats]]]:
    """Learn a formula's knots, centres and levels from some columns of a table with this header.

    Returns the fitted formula, and each term but the intercept with its values.
    """
    formula, factors, spellings = _read(text, outcome, header, frame)
    frame = respelled(frame, spellings)
    try:
        _check_width(formula, factors, frame)
        matrix = _matrix(formula, factors, frame)
    except DataMismatchWarning as mismatch:
        raise TableError(f"the formula's list of levels lacks {_unknown(mismatch)}") from None
    return FittedFormula(matrix.model_spec, factors, spellings), [*_terms(matrix, factors, frame)]


def categories_in(
    text: str, outcome: str, header: Sequence[str], frame: pd.DataFrame
) -> dict[str, set[object]]:
    """The frame's columns that a formula takes as categories, each with the levels that it names.

    Those include the columns of numbers that stand alone in `C(...)`.
    """
    _, factors, spellings = _read(text, outcome, header, frame)
    levels: dict[str, set[object]] = {name: set(named) for name, named in spellings.items()}
    for name, numbers in coded_columns([factor.expression for factor in factors.values()]):
        levels.setdefault(name, set()).update(numbers)
    return levels


def _read(
    text: str, outcome: str, header: Sequence[str], frame: pd.DataFrame
) -> tuple[SimpleFormula, Factors, Spellings]:
    parser = Parser(text, header)
    factors = parser.used(formula := parser.terms(outcome, list(frame.columns)))
    return formula, factors, spellings_in([f.expression for f in factors.values()], frame)


def _check_width(formula: SimpleFormula, factors: Factors, frame: pd.DataFrame) -> None:
    """Refuse too many terms on the evidence of a few rows, before they fill the memory."""
    if len(frame) > _PREVIEW:
        width, few = 0, frame.sample(_PREVIEW, random_state=0)
        with suppress(TableError):  # a few rows may lack a level or a range that the table has
            width = _matrix(formula, deepcopy(factors), few).shape[1] - 1  # a copy learns the knots
        check_size(width, MAX_TERMS, "or more terms in its formula")
        check_size(width * len(frame), MAX_VALUES, "values (rows times terms)")


def _terms(
    matrix: Any, factors: Factors, frame: pd.DataFrame
) -> Iterator[tuple[FormulaTerm, Floats]]:
    """Yield each term but the intercept, with its values."""
    references = dict(_references(matrix.model_spec))
    for product, places in matrix.model_spec.term_indices.items():
        names = [factor.expr for factor in product.factors]
        variable = _restored(":".join(names), factors)
        expressions = [factors[name].expression for name in names if name in factors]
        calls = {p.function for e in expressions for p in parts(e) if isinstance(p, Call)}
        term = FormulaTerm(
            variable,
            is_basis=not calls.isdisjoint([*BASES, "contr.poly"]),
            label=variable,
            columns=frozenset(name for each in expressions for name in columns_of(each)),
            is_linear=len(expressions) == 1 and calls <= {"center", "scale"},
        )
        if not places:  # a category of one level would vanish unseen, but a constant is reported
            yield term, np.zeros(len(frame))
        for place in places if product.degree else ():
            safe = matrix.columns[place]
            # Every number is a float by now, but a code should be named as it was typed.
            label = re.sub(r"(?<=\d)\.0(?=\])", "", _restored(safe, factors))
            values = np.asarray(matrix.iloc[:, place], float)
            if not (finite := np.isfinite(values)).all():
                row = frame.index[~finite][0]
                raise TableError(f"the formula's term {label!r} is not a number in row {row}")
            # formulaic writes T. before a level only if it has left a reference level out.
            coded = (name for name in names if name in references and f"{name}[T." in safe)
            baselines = tuple((factors[name].label, references[name]) for name in coded)
            yield replace(term, label=label, baselines=baselines), values


def _restored(label: str, factors: Factors) -> str:
    return _SAFE_NAME.sub(
        lambda name: factors[name[0]].label if name[0] in factors else name[0], label
    )


def _references(specification: ModelSpec) -> Iterator[tuple[str, str]]:
    """Yield each categorical factor with its reference level, if one is coded by zeros alone."""
    for factor, contrasts in specification.factor_contrasts.items():
        for level, codes in zip(
            contrasts.levels, np.asarray(contrasts.get_coding_matrix()), strict=True
        ):
            if not codes.any():
                yield factor.expr, str(level).removesuffix(".0" if isinstance(level, float) else "")


def _matrix(formula: SimpleFormula | ModelSpec, factors: Factors, frame: pd.DataFrame) -> Any:
    """The design matrix. A level with no coding raises a DataMismatchWarning as an error.

    formulaic would only warn, and code that level as the reference.
    """
    strictly = warnings.catch_warnings(action="error", category=DataMismatchWarning)
    rows, values = frame.reset_index(drop=True), {}
    with np.errstate(all="ignore"), strictly:
        for name, (label, expression) in factors.items():
            try:
                values[name] = evaluate(expression, rows)
            except Exception as error:  # of any kind, since the settings are the user's
                raise refusal(error, f"Unable to evaluate {label}: ") from None
        try:
            return formula.get_model_matrix(rows[[]], context=values, na_action="ignore")
        except (FormulaicError, ValueError, TypeError) as error:
            raise refusal(error) from None


def _unknown(mismatch: DataMismatchWarning) -> str:
    """The levels that formulaic's warning lists, without the names of NumPy's types."""
    levels = str(mismatch).partition("{")[2].rpartition("}")[0]
    return re.sub(r"np\.\w+\((.*?)(?:\.0)?\)", r"\1", levels)[:80]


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
