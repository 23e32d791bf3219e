"""Choose the rows that give the odds ratios, when rows with gaps were kept for the predictions.

An indicator for a gap predicts well, but leaves the rows with that gap unadjusted for the missing
variable (Groenwold and others, 2012). So odds ratios come from complete cases wherever those are
enough.
"""

from noiselevel.data.design import Design, build_design
from noiselevel.data.findings import Finding
from noiselevel.data.limits import TableError
from noiselevel.data.table import Table
from noiselevel.data.terms import Gap
from noiselevel.measurement.inference.cross_validation import Progress
from noiselevel.measurement.inference.effects import Effects, estimate_effects
from noiselevel.measurement.inference.fits import Fitted, fit_likelihood
from noiselevel.report.wording import counted, quoted_list


def effects_despite_gaps(
    table: Table, design: Design, likelihood: Fitted, progress: Progress
) -> tuple[Effects, list[Finding]]:
    """Estimate the effects from the complete cases if possible, and otherwise from every row.

    Also returns a finding that says which, if any row has a gap. `design` and `likelihood` are for
    every row.
    """
    entries, findings, complete = table.options.estimators, [], table.complete
    if not complete.all():
        part = table.take(complete)
        try:
            narrow = _complete_design(part, design)
            effects = estimate_effects(narrow, fit_likelihood(narrow), entries, progress)
        except TableError as error:
            findings = [Finding("partly_adjusted", details={"cause": str(error)})]
        else:
            gapped = [column.name for column in table.columns if column.hasnans]
            details = {"cases": part.count.sum(), "events": part.count @ part.y}
            return _marked(effects, False), [Finding("complete_cases", gapped, details)]
    effects = estimate_effects(design, likelihood, entries, progress)
    return _marked(effects, is_partly_adjusted=bool(findings)), findings


def _complete_design(part: Table, whole: Design) -> Design:
    """The design of the complete cases, or a TableError that says why they will not do."""
    if part.y.all() or not part.y.any():
        raise TableError("the complete cases lack a class")
    narrow = build_design(part)
    kept = {term.variable for term in narrow.terms}
    wanted = [term.variable for term in whole.terms if not isinstance(term, Gap)]
    if lost := [name for name in dict.fromkeys(wanted) if name not in kept]:
        raise TableError(f"the complete cases say nothing of {quoted_list(lost, 3)}")
    # They need an event for each term, and as many times more as the table is larger than they are.
    shrinkage = max(whole.events / narrow.events, whole.cases.count.sum() / part.count.sum())
    if narrow.events < min(shrinkage * (len(narrow.terms) - 1), whole.events):
        cases = counted(part.count.sum(), "complete case")
        raise TableError(f"{cases} cannot support {counted(len(narrow.terms) - 1, 'term')}")
    return narrow


def _marked(effects: Effects, is_partly_adjusted: bool) -> Effects:
    marked = effects.coefficients.assign(partly_adjusted=is_partly_adjusted)
    return effects._replace(coefficients=marked)
