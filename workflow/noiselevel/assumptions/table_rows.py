"""The term names and the distinct rows of a pilot table or a table of true risks."""

from collections.abc import Sequence

import numpy as np

from noiselevel.data.cases import dense_ranks, one_of_each, totals
from noiselevel.data.design import Design, design_matrix
from noiselevel.data.limits import check_size
from noiselevel.data.table import Table
from noiselevel.data.terms import Term
from noiselevel.limits import MAX_POPULATION_TERMS
from noiselevel.numerics.arrays import Floats, Index


def term_names(design: Design) -> tuple[str, ...]:
    names = tuple(term.name for term in design.terms[1:])
    check_size(len(names), MAX_POPULATION_TERMS, "terms, counting the levels of categories")
    return names


def distinct_rows(
    table: Table, terms: Sequence[Term], logit: Floats | None = None
) -> tuple[Floats, Floats, Index]:
    """Merge a table's equal rows, and return their design, shares and one original row of each.

    Rows are merged if they agree in the terms, and in the logit if there is one. They are sorted
    by their values, so shuffling a table changes no sample. `terms` begins with the intercept.
    """
    encoder, X = design_matrix(table, one_of_each(table.pattern))
    values = [x for term, x in zip(encoder.terms, X.T, strict=True) if term in terms]
    # Different patterns can have equal terms, through a formula or pooled levels.
    place = dense_ranks(dense_ranks(*values)[table.pattern], logit)
    rows = one_of_each(place)
    design, patterns = np.ones((len(terms), len(rows))), table.pattern[rows]
    for own, x in zip(design[1:], values, strict=True):
        own[:] = x[patterns]
    mass = totals(place, table.count * (table.weight / table.weight.max()))
    return design, mass / mass.sum(), rows
