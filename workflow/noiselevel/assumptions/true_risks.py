"""A table of rows with their true risks, which need not follow a logistic model."""

from dataclasses import dataclass

import numpy as np

from noiselevel.assumptions.assumption import Assumption, tested_place
from noiselevel.assumptions.table_rows import (
    about_higher_order,
    distinct_rows,
    sentences,
    term_names,
)
from noiselevel.data.cases import totals
from noiselevel.data.design import build_design
from noiselevel.data.table import Table
from noiselevel.data.terms import lower_order_terms
from noiselevel.populations.weighted_rows.construction import from_risks
from noiselevel.populations.weighted_rows.population import RowPopulation
from noiselevel.populations.weighted_rows.rows import Rows
from noiselevel.populations.weighted_rows.targets import Targets

_DECIMALS = 12  # of a logit; multiplying equal risks by different counts disturbs later ones


@dataclass(frozen=True, eq=False)
class TrueRisks(Assumption):
    rows: Rows
    lower_order: list[int]  # the places of the terms that the tested one builds on

    @property
    def origin(self) -> str:
        return (
            "from the rows of the table, with its risks as the truth and their best logistic fit "
            "as the ideal model"
        )

    def population(self, targets: Targets) -> RowPopulation:
        return from_risks(self.terms, self.rows, self.tested, targets, self.lower_order)


def read_risks(table: Table, test: str | None) -> TrueRisks:
    """Build the Assumption for a table whose rows come with their true risks.

    Rows with equal terms and different risks stay apart, as if a predictor were unmeasured.
    """
    design = build_design(table)
    names, terms, findings = term_names(design), design.terms, [*table.findings, *design.findings]
    del design
    events, others = (
        totals(table.source, table.count * side)[table.source] for side in (table.y, ~table.y)
    )
    logit = np.log(events / others)
    values, by_class, rows = distinct_rows(table, terms, logit.round(_DECIMALS))
    tested = tested_place(names, test)
    said = sentences(findings) + about_higher_order(terms[1:], tested)
    lower_order = lower_order_terms(terms[1:], tested)
    return TrueRisks(
        names, tested, said, Rows(values, by_class.sum(axis=0), logit[rows]), lower_order
    )
