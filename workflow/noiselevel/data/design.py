"""Turn a prepared table into the terms, weighted points and sampling design of a regression."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from noiselevel.data.cases import Cases, one_of_each
from noiselevel.data.encoder import Encoder, learn_encoder
from noiselevel.data.limits import TableError
from noiselevel.data.notices import Notice
from noiselevel.data.table import Table
from noiselevel.data.terms import INTERCEPT, Gap, Term
from noiselevel.numerics.arrays import Floats, Index, Mask
from noiselevel.numerics.points import Points
from noiselevel.numerics.standardise import decorrelate, independent_columns, rescale


@dataclass(frozen=True)
class Design:
    """The design matrix and the sampling design, with a point for each distinct row of a table."""

    terms: list[Term]  # the intercept first
    points: Points  # for fitting: standardised, and with nearly collinear terms decorrelated
    to_units: Floats  # the matrix that turns coefficients for `points` into those of the terms
    by_term: Points  # the points before decorrelation, so that each column is one term
    with_redundant: Points  # `by_term` and the redundant terms, for a fit that shrinks them all
    cases: Cases  # each point's count, weight and group, and whether it is held out by time
    place: Index  # the point of each of the table's rows
    spreads: Floats  # each term's standard deviation, or 1 if the term is an indicator
    encoder: Encoder  # which gives the terms' values in new rows, with the redundant terms
    kept: Mask  # the columns of `with_redundant` that are not redundant
    all_to_units: Floats  # `to_units`, for coefficients of `with_redundant`

    @property
    def redundant(self) -> list[Term]:
        """The terms that are left out, since the others imply them."""
        return list(compress(self.encoder.terms, ~self.kept[1:]))

    @property
    def notices(self) -> list[Notice]:
        """A notice that names the redundant terms, if any, except indicators of missing values."""
        names = [term.name for term in self.redundant if not isinstance(term, Gap)]
        return [Notice("redundant", names)] if names else []

    @property
    def events(self) -> int:
        """The number of cases in the rarer class. In a group, copies of a row count once."""
        cases = self.cases
        return cases.units(cases.rarer) if cases.group is None else int(cases.rarer.sum())

    def logit(self, coefficients: Floats) -> Floats:
        """The logit of each point, under one vector of coefficients for `points`."""
        return self.points.logit(coefficients[None])[0]


def design_matrix(table: Table, rows: Index) -> tuple[Encoder, Floats]:
    """The encoder of a table's terms, and their values (rows, terms) in the given rows."""
    options = table.options
    return learn_encoder(
        table.columns,
        table.variables,
        table.y,
        rows,
        formula=options.formula,
        outcome=table.outcome,
        header=table.header,
    )


def build_design(table: Table) -> Design:
    place, cases = table.distinct()
    encoder, X = design_matrix(table, one_of_each(place))
    spreads = np.array([1, *(_spread(x, cases) for x in X.T)])
    every = rescale(X, cases.y.astype(float), cases.mass)
    del X
    kept = independent_columns(every.points, encoder.precedence)
    if not kept[1:].any():
        raise TableError("no term of the model varies between the rows")
    scaled = every.with_columns(kept)
    points, to_units = decorrelate(scaled)
    return Design(
        terms=[INTERCEPT, *compress(encoder.terms, kept[1:])],
        points=points,
        to_units=to_units,
        by_term=scaled.points,
        with_redundant=every.points,
        cases=cases,
        place=place,
        spreads=spreads[kept],
        encoder=encoder,
        kept=kept,
        all_to_units=every.to_units,
    )


def _spread(x: Floats, cases: Cases) -> float:
    low, high = x.min(), x.max()
    if high == low or (high - low == 1 and ((x == low) | (x == high)).all()):
        return 1.0
    share = (x - low) / (high - low)  # since a square in extreme units may overflow
    return float((high - low) * np.sqrt(cases.mean((share - cases.mean(share)) ** 2)))
