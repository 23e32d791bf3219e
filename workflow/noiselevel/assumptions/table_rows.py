"""The terms, the distinct rows and the notes of a pilot table or a table of true risks."""

from collections.abc import Iterable, Sequence

import numpy as np

from noiselevel.data.cases import dense_ranks, one_of_each, totals
from noiselevel.data.design import Design, design_matrix
from noiselevel.data.findings import Finding, sentence
from noiselevel.data.limits import check_size
from noiselevel.data.table import Table
from noiselevel.data.terms import Term, lower_order_terms
from noiselevel.inputs.option_names import option
from noiselevel.limits import MAX_POPULATION_TERMS
from noiselevel.numerics.arrays import Floats, Index
from noiselevel.report.wording import quoted_list


def term_names(design: Design) -> tuple[str, ...]:
    names = tuple(term.name for term in design.terms[1:])
    check_size(len(names), MAX_POPULATION_TERMS, "terms, counting the levels of categories")
    return names


def sentences(findings: Iterable[Finding]) -> list[str]:
    """Word a table's findings, and say what its gaps mean for the samples that are drawn."""
    said = []
    for found in findings:
        if found.kind == "kept_gaps":
            said.append(
                f"Samples have the table's gaps in {quoted_list(found.columns, 6)}, and every fit "
                "and test uses those rows, with an indicator for each gap. To plan for complete "
                f"cases alone, set the table's {option('gaps')} option to 'drop'."
            )
        else:
            said.append(sentence(found))
        if found.kind == "missing_values":
            said.append("A sample's size does not count such rows, so allow for losing them.")
    return said


def about_higher_order(terms: Sequence[Term], tested: int) -> list[str]:
    """A sentence if other terms build on the tested one, so that it is not its column's effect."""
    higher = [term.name for j, term in enumerate(terms) if tested in lower_order_terms(terms, j)]
    if not higher:
        return []
    return [
        f"The model also has {quoted_list(higher, 3)}, so the odds ratio of {terms[tested].name!r} "
        "is not its overall effect. In an interaction, it is the effect where the other columns "
        "are 0 or at their reference level."
    ]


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
