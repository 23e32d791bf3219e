"""The terms, distinct rows and notes of a pilot table, and the population of a table of risks.

True risks need not follow a logistic model.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from noiselevel.data.cases import dense_ranks, one_of_each, totals
from noiselevel.data.column import Column, is_category
from noiselevel.data.design import Design, build_design, design_matrix
from noiselevel.data.limits import TableError, check_size
from noiselevel.data.notices import Notice, sentence
from noiselevel.data.preparation.missing_values import kept_gaps
from noiselevel.data.preparation.rare_levels import (
    FEWEST_IN_POPULATION,
    join_rare_levels,
    level_sizes,
)
from noiselevel.data.table import Table
from noiselevel.data.terms import Term, lower_order_terms
from noiselevel.limits import MAX_POPULATION_TERMS
from noiselevel.measurement.inference.outliers import Suspect
from noiselevel.numerics.arrays import Floats, Index
from noiselevel.parsing.option_names import option
from noiselevel.population_entries.assumption import Assumption, tested_place
from noiselevel.populations.weighted_rows.construction import from_risks
from noiselevel.populations.weighted_rows.population import RowPopulation
from noiselevel.populations.weighted_rows.rows import Rows
from noiselevel.populations.weighted_rows.targets import Targets
from noiselevel.report.wording import counted, quoted, quoted_list

_DECIMALS = 12  # of a logit; multiplying equal risks by different counts disturbs later ones


def without_rare_levels(table: Table, test: str | None) -> Table:
    """Join each rare level to its category's commonest, unless `test` or the formula names it.

    Such a level is often a slip or a private remark, and yet its term could decide a size.
    """
    columns, test = {str(column.name): column for column in table.columns}, (test or "").casefold()
    named: dict[str, set[object]] = {name: set() for name, c in columns.items() if is_category(c)}
    if (formula := table.options.formula) is not None:
        from noiselevel.data.formula import categories_in  # formulaic is slow to import

        names = {table.variables[key].name: column.array for key, column in columns.items()}
        named = categories_in(formula, table.outcome, table.header, pd.DataFrame(names))

    def is_named(name: str, level: object) -> bool:
        label = f"{level:.15g}" if isinstance(level, float) else level
        endings = (f"[{coding}{label}]".casefold() for coding in ("", "T."))
        return level in named[name] or (name.casefold() in test and any(e in test for e in endings))

    kept, notices = [], []
    for name, column in columns.items():
        found: list[Notice] = []
        if name in named and not _is_grid(table, column):
            column, found = join_rare_levels(column, table.count, partial(is_named, name))
        notices += found
        # A formula needs its columns, and its design leaves out the terms that are constant.
        if not found or formula is not None or column.nunique() > 1:
            kept.append(column)
        elif name.casefold() == test or (not kept and name == [*columns][-1]):
            raise TableError(f"{name!r} is left with one level. {sentence(found[0])}")
        else:
            notices.append(Notice("constant", [name]))
    if not notices:
        return replace(table, columns=kept)
    earlier = [found for found in table.notices if found.kind != "kept_gaps"]
    return replace(table.with_columns(kept), notices=[*earlier, *notices, *kept_gaps(kept)])


def _is_grid(table: Table, column: Column) -> bool:
    """Whether a table of risks lists all of a column's levels in a few rows, as a grid does."""
    if not table.options.outcome_is_risk or column.hasnans:
        return False
    return bool(level_sizes(column, table.count).max() < FEWEST_IN_POPULATION)


def term_names(design: Design) -> tuple[str, ...]:
    names = tuple(term.name for term in design.terms[1:])
    check_size(len(names), MAX_POPULATION_TERMS, "terms, counting the levels of categories")
    return names


def categories_of(terms: Iterable[Term]) -> dict[str, list[str]]:
    """The levels of each category among a table's plain terms, with the reference first."""
    levels: dict[str, list[str]] = {}
    for term in terms:
        if term.level is not None:
            levels.setdefault(term.variable, [str(term.reference)]).append(str(term.level))
    return levels


def sentences(notices: Iterable[Notice]) -> list[str]:
    """Word a table's notices, and say what its gaps mean for the samples that are drawn."""
    said = []
    for found in notices:
        if found.kind == "kept_gaps":
            said.append(
                f"Samples have the table's gaps in {quoted_list(found.columns, 6)}, and every fit "
                "and test uses those rows, with an indicator for each gap. To plan for complete "
                f"cases alone, set the table's {option('gaps')} option to 'drop'."
            )
        elif found.kind in ("merged_spellings", "case_sensitive_labels"):
            done = "merged" if found.kind == "merged_spellings" else "kept apart"
            said.append(
                f"In {quoted(found.columns[0])}, labels that are spelled nearly alike are {done}."
            )
        elif found.kind == "labelled_numbers":
            said.append(sentence(replace(found, details={})))  # a label may be one row's
        elif found.kind == "shared_value":
            said.append(
                f"Rows with the same {found.columns[0]!r} share their outcomes. If that column "
                "marks subjects, keep one row of each, since samples are of independent rows."
            )
        elif found.kind == "outliers":
            said += [_unusual(s, found.details["dates"]) for s in found.details["suspects"]]
            said.append("Those rows are in the population, and `measure` names them.")
        else:
            said.append(sentence(found))
        if found.kind == "missing_values":
            said.append("A sample's size does not count such rows, so allow for losing them.")
    return said


def _unusual(suspect: Suspect, dates: dict[str, str]) -> str:
    """Count a column's outliers or codes. A code is quoted only if enough rows share it."""
    name, codes = suspect.as_typed(dates)
    rows = suspect.column.index[suspect.rows].nunique()  # a row of trials is listed twice
    if not suspect.is_code:
        return f"{name!r} is far out in {counted(rows, 'row')}."
    is_shared = len(codes) == 1 and rows >= FEWEST_IN_POPULATION
    said, code = (f"is {codes[0]}", codes[0]) if is_shared else ("has an odd value", "VALUE")
    return (
        f"{name!r} {said} in {counted(rows, 'row')}, which looks like a code for a missing value; "
        f"if so, give {f'{name}={code}'!r} as the {option('missing')} option."
    )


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

    The shares are (2, rows): as events, and as non-events.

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
    mass = table.count * (table.weight / table.weight.max())
    by_class = np.array([totals(place, mass * side) for side in (table.y, ~table.y)])
    return design, by_class / by_class.sum(), rows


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

    def _build(self, targets: Targets) -> RowPopulation:
        return from_risks(self.terms, self.rows, self.tested, targets, self.lower_order)


def read_risks(table: Table, test: str | None) -> TrueRisks:
    """Build the Assumption for a table whose rows come with their true risks.

    Rows with equal terms and different risks stay apart, as if a predictor were unmeasured.
    """
    design = build_design(table)
    names, terms, notices = term_names(design), design.terms, [*table.notices, *design.notices]
    del design
    events, others = (
        totals(table.source, table.count * side)[table.source] for side in (table.y, ~table.y)
    )
    logit = np.log(events / others)
    values, by_class, rows = distinct_rows(table, terms, logit.round(_DECIMALS))
    tested = tested_place(names, test)
    said = sentences(notices) + about_higher_order(terms[1:], tested)
    lower_order = lower_order_terms(terms[1:], tested)
    distinct = Rows(values, by_class.sum(axis=0), logit[rows])
    return TrueRisks(names, tested, said, distinct, lower_order, categories=categories_of(terms))
