"""Formulas on a population's terms: a truth's further `effects`, and the terms an estimator sees.

A formula's columns are the population's terms, with each category rebuilt from its indicators.
Knots, centres and levels are learnt from one large sample with a fixed seed, so they are the same
in every job and every replicate.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from noiselevel.errors import Refusal
from noiselevel.limits import MAX_POPULATION_TERMS
from noiselevel.numerics.arrays import Floats
from noiselevel.numerics.standardise import independent_columns, rescale
from noiselevel.populations.weighted_rows.construction import best_fit
from noiselevel.populations.weighted_rows.population import Categories, RowPopulation
from noiselevel.populations.weighted_rows.samplers import Source, StatedRows, WithEffects
from noiselevel.report.wording import counted, quoted_list

if TYPE_CHECKING:
    import pandas as pd

    from noiselevel.data.formula import FittedFormula

_LEARNING_ROWS = 2**16  # which put a knot or a centre within about 0.005 standard deviations
_OUTCOME = "y"  # a population's has no name, but a formula may begin with one


@dataclass(frozen=True, eq=False)
class _Formula:
    """pandas and formulaic are slow to import, so nothing is read until it is first needed."""

    text: str
    terms: Sequence[str]  # the population's
    categories: Categories
    source: Source

    @property
    def names(self) -> list[str]:
        """The formula's terms, with a category's levels named as the population names them."""
        labels = self._learnt[1]
        return [name if name in self.terms else name.replace("[T.", "[") for name in labels]

    def values(self, design: Floats) -> Floats:
        """The formula's terms (terms, rows) for one of the population's designs."""
        with _without_row_numbers():
            return np.array(self._learnt[0].values(self._frame(design)))

    @cached_property
    def _learnt(self) -> "tuple[FittedFormula, list[str]]":
        from noiselevel.data.formula import fit_formula
        from noiselevel.data.formula_parser import columns_in

        frame = self._frame(self.source.draw(np.random.default_rng(0), _LEARNING_ROWS)[0])
        header = list(frame.columns)
        for name in columns_in(self.text, _OUTCOME, header)[0]:
            if name not in header:
                raise Refusal(f"there is no predictor {name!r}; choose from {quoted_list(header)}")
        with _without_row_numbers():
            fitted, pairs = fit_formula(self.text, _OUTCOME, header, frame)
        if not 1 <= len(pairs) <= MAX_POPULATION_TERMS:
            raise Refusal(
                f"the formula makes {len(pairs):,} terms, and a population has from 1 to "
                f"{MAX_POPULATION_TERMS}"
            )
        fitted.extend_splines()  # since a population has rows beyond those of any sample
        return fitted, [term.name for term, _ in pairs]

    def _frame(self, design: Floats) -> "pd.DataFrame":
        import pandas as pd

        indicators = {
            f"{name}[{level}]": (name, code)
            for name, levels in self.categories.items()
            for code, level in enumerate(levels[1:], 1)
        }
        columns: dict[str, Floats] = {}
        for term, values in zip(self.terms, design[1:], strict=True):
            name, code = indicators.get(term, (term, 1))
            columns[name] = columns.get(name, 0) + code * values
        coded = {
            name: pd.Categorical.from_codes(columns[name].astype(int), pd.Index(levels))
            for name, levels in self.categories.items()
        }
        return pd.DataFrame(columns | coded, copy=False)


@contextmanager
def _without_row_numbers() -> Iterator[None]:
    try:
        yield
    except Refusal as reason:
        said = "for some values of the predictors. Keep them within its range, as np.clip does"
        raise Refusal(re.sub(r"in row \d+$", said, str(reason))) from None


def effects_on_logit(
    source: WithEffects, terms: Sequence[str], categories: Categories
) -> Callable[[Floats], Floats]:
    """The function of a design that gives what the source's effects add to its true log odds."""
    formulas = {text: _Formula(text, terms, categories, source.copula) for text in source.effects}

    def added(design: Floats) -> Floats:
        logit = np.zeros(design.shape[1])
        for text, formula in formulas.items():
            try:
                logit += math.log(source.effects[text]) * _only_term(formula, design)
            except Refusal as reason:
                raise Refusal(f"in the effect {text!r}, {reason}") from None
        return logit

    return added


def _only_term(formula: _Formula, design: Floats) -> Floats:
    if len(names := formula.names) > 1:
        raise Refusal(
            f"one odds ratio is given for {counted(len(names), 'term')}: {quoted_list(names, 4)}. "
            "Give each its own, as in a:b for a product, or a:I(b == 'level') for one level"
        )
    return formula.values(design)[0]


def allow_real_rows(population: RowPopulation) -> None:
    """Let a population from `storage.load` draw real rows, if it has `effects`.

    That takes the code for formulas, which the jobs of other populations do without.
    """
    if population.stated and isinstance(source := population.stated.source, WithEffects):
        source.added = effects_on_logit(source, population.terms, population.categories)


def seen_through(population: RowPopulation, formula: str) -> RowPopulation:
    """The same population and the same real samples, with a formula's terms as the design.

    Its coefficients are the best logistic fit. A term that those before it imply is left out, as
    the last of a spline's is beside the intercept.
    """
    allow_real_rows(population)
    stated, rows = population.stated, population.rows
    read = _Formula(formula, population.terms, population.categories, stated or rows)
    values = read.values(rows.design)
    kept = independent_columns(rescale(values.T, np.ones(len(rows)), rows.share).points)[1:]
    if not (terms := tuple(compress(read.names, kept))):
        raise Refusal("no term of the formula varies in the population")

    def expand(design: Floats) -> Floats:
        return np.vstack([design[0], read.values(design)[kept]])

    if stated:
        replicas = tuple(replace(own, design=expand(own.design)) for own in stated.replicas)
        stated = StatedRows(_Expanded(stated, expand), np.zeros(1 + len(terms)), replicas)
    rows = replace(rows, design=np.vstack([rows.design[0], values[kept]]))
    place = population.tested_among(terms)
    return RowPopulation(terms, best_fit(rows), place, rows, stated, origin=population)


@dataclass(frozen=True, eq=False)
class _Expanded:
    source: Source
    expand: Callable[[Floats], Floats]

    def draw(self, rng: np.random.Generator, size: int) -> tuple[Floats, Floats]:
        design, logit = self.source.draw(rng, size)
        return self.expand(design), logit
