"""The terms of a model. Each has one coefficient, and knows the variable that it comes from.

A numeric variable gives one term. A category gives an indicator for each level except its
reference level, which is known as treatment coding. A formula gives terms of its own. If rows with
gaps are kept, each gap is filled and gets an indicator, which is the missing-indicator method.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from noiselevel.data.column import Column, is_category
from noiselevel.numerics.arrays import Mask
from noiselevel.report.wording import short_names


@dataclass(frozen=True)
class Term:
    variable: str  # what is tested as one: a column of the table, or a formula's spline or product
    level: str | None = None  # of a category: the level that this term indicates
    reference: str | None = None  # of a category: the level that the others are compared with
    is_basis: bool = False  # of a spline or a polynomial, so its coefficient means nothing alone

    @property
    def references(self) -> tuple[tuple[str, str], ...]:
        """The (variable, reference level) pair of each category in the term."""
        return () if self.reference is None else ((self.variable, self.reference),)

    @property
    def is_level(self) -> bool:
        """Whether the term is a level of one category, and not a number or a product."""
        return self.level is not None

    @property
    def suffix(self) -> str:
        """The part of the name that tells the terms of one variable apart."""
        return "" if self.level is None else f"[{self.level}]"

    @property
    def name(self) -> str:
        return self.variable + self.suffix

    def values(self, column: Column) -> Column:
        """The term's value in each row, given its variable's column."""
        return column if self.level is None else column == self.level


@dataclass(frozen=True)
class Gap(Term):
    """The indicator that a variable has no value."""

    shared_with: tuple[str, ...] = ()  # the other variables that are empty in the same rows

    @property
    def suffix(self) -> str:
        return " (missing)"

    def values(self, column: Column) -> Column:
        return column.isna()


@dataclass(frozen=True)
class FormulaTerm(Term):
    label: str = ""  # formulaic's name for it
    baselines: tuple[tuple[str, str], ...] = ()  # a product of categories has several
    columns: frozenset[str] = frozenset()  # of the table, from which it is computed
    is_linear: bool = False  # whether it is one column as it is, or with another zero and unit

    @property
    def references(self) -> tuple[tuple[str, str], ...]:
        return self.baselines

    @property
    def is_level(self) -> bool:
        return len(self.baselines) == len(self.columns) == 1

    @property
    def name(self) -> str:
        return self.label


INTERCEPT = Term("(intercept)")


def terms_of(column: Column, y: Mask) -> list[Term]:
    """The terms of one predictor. A category's reference is its first level with both outcomes."""
    name = str(column.name)
    if not is_category(column):
        return [Term(name)]
    rates = pd.Series(y).groupby(column.reset_index(drop=True), observed=True).mean()
    if len(rates) < 2:
        return []
    reference = rates.index[int(rates.between(0, 1, inclusive="neither").argmax())]
    return [Term(name, level, reference) for level in rates.index.drop(reference)]


def gap_terms(columns: list[Column]) -> list[Term]:
    """An indicator for each column with gaps. Those that are empty in the same rows share one."""
    by_gaps = defaultdict(list)
    for column in (column for column in columns if column.hasnans):
        by_gaps[np.packbits(column.isna()).tobytes()].append(str(column.name))
    return [Gap(first, shared_with=tuple(others)) for first, *others in by_gaps.values()]


def lower_order_terms(terms: Sequence[Term], place: int) -> list[int]:
    """The places of the terms that a formula's term builds on, as `age:sex` does on age and sex.

    Those are the terms that use only some of its columns. A function of one column, such as its
    square, builds on that column's linear term.
    """
    if not isinstance(term := terms[place], FormulaTerm):
        return []
    return [
        other_place
        for other_place, other in enumerate(terms)
        if isinstance(other, FormulaTerm)
        and other.columns <= term.columns
        and (other.columns != term.columns or (other.is_linear and not term.is_linear))
    ]


def short_term_names(terms: Sequence[Term], width: int = 32) -> list[str]:
    stems = [term.name.removesuffix(term.suffix) for term in terms]
    return short_names(stems, width, [term.suffix for term in terms])
