"""A pilot table as a population: its own rows, with its fit as the truth.

A fit overstates its effects, and its held-out AUC errs the other way, so the effects are scaled to
the mean of the apparent and the held-out AUC. That is done at the pilot's own event rate. For
another prevalence its cases and controls are reweighted. The odds ratios then stay as they are,
and so, nearly, does the AUC.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, logit

from noiselevel.data.cases import Cases
from noiselevel.data.design import build_design
from noiselevel.data.notices import sentence
from noiselevel.data.table import Table
from noiselevel.data.terms import lower_order_terms
from noiselevel.errors import Refusal
from noiselevel.measurement.checks import CHECKS, giveaways
from noiselevel.measurement.inference.assessment import Assessment, assess
from noiselevel.measurement.inference.dispersion import allow_for_dispersion
from noiselevel.measurement.inference.fits import Fitted, fit_likelihood, fit_table
from noiselevel.measurement.inference.predictions import auc_with_interval
from noiselevel.metrics.intervals import Estimate
from noiselevel.numerics.arrays import Floats
from noiselevel.parsing.option_names import option
from noiselevel.population_entries.assumption import Assumption, tested_place
from noiselevel.population_entries.table_rows import (
    about_higher_order,
    categories_of,
    distinct_rows,
    sentences,
    term_names,
)
from noiselevel.populations.weighted_rows.construction import from_coefficients
from noiselevel.populations.weighted_rows.population import RowPopulation
from noiselevel.populations.weighted_rows.rows import Rows
from noiselevel.populations.weighted_rows.targets import Ranking, Targets, intercept_for
from noiselevel.report.wording import counted

_SIGNS_OF_GROUPS = {
    "copies",
    "partial_copies",
    "repeated_identifier",
    "repeated_unnamed_identifier",
}


@dataclass(frozen=True, eq=False)
class Pilot(Assumption):
    auc: Estimate  # the one that the effects are scaled to, unless the targets have their own
    rate: Estimate  # of events
    cases: int  # the rows that were used, or the cases that they count
    events: int
    verdict: str  # as `measure` words it
    fitted: Floats  # the coefficients before they are scaled, the intercept first
    rows: Rows  # with the fit's log odds, shifted to the pilot's event rate
    by_class: Floats  # (2, rows): the pilot's share that is a case in each row, and a control
    lower_order: list[int]  # the places of the terms that the tested one builds on

    @property
    def estimated_auc(self) -> Estimate:
        return self.auc

    @property
    def estimated_prevalence(self) -> Estimate:
        return self.rate

    def with_estimated_auc(self, auc: float) -> Self:
        return replace(self, auc=self.auc._replace(value=auc))

    @property
    def origin(self) -> str:
        size = f"{counted(self.cases, 'row')} and {counted(self.events, 'event')}"
        return f"from a pilot of {size}, with its fitted effects scaled as the truth"

    def _build(self, targets: Targets) -> RowPopulation:
        rate, design, share = self.rate.value, self.rows.design, self.rows.share
        coefficients = self.fitted
        if targets.auc is None:
            ranking = Ranking(coefficients[1:] @ design[1:], share)
            coefficients = coefficients * ranking.factor_for(self.auc.value, rate)
        if prevalence := targets.prevalence:
            cases, controls = self.by_class
            share = prevalence * cases / cases.sum() + (1 - prevalence) * controls / controls.sum()
        targets = targets._replace(prevalence=prevalence or rate)
        return from_coefficients(
            self.terms, design, share, coefficients, self.tested, targets, self.lower_order
        )


def read_pilot(table: Table, test: str | None, needs_learned: bool) -> Pilot:
    _refuse_groups(table)
    design = build_design(table)
    names, terms, rate = term_names(design), design.terms, _event_rate(design.cases)
    tested = tested_place(names, test)
    main = assess(design)
    _refuse_groups(table := allow_for_dispersion(table, main))
    if found := list(giveaways(table, main)):
        raise Refusal(" ".join(map(sentence, found)))
    cases, events = round(table.count.sum()), round(table.count[table.y].sum())
    if needs_learned and main.verdict != "learned":
        raise Refusal(
            f"the pilot, with {counted(events, 'event')} in {counted(cases, 'row')}, does not show "
            f"that its predictors have any effect: its verdict is {main.verdict}. Give the "
            f"{option('auc')} that you expect of a true model"
        )
    checked = (found for check in CHECKS if check is not giveaways for found in check(table, main))
    notices = sentences([*table.notices, *design.notices, *checked])
    fit = _fit(main)
    auc, verdict = _mean_auc(main, fit), main.verdict
    notices += _about_the_fit(fit, verdict) + about_higher_order(terms[1:], tested)
    fitted = design.to_units @ fit.beta
    del design, main, fit
    values, by_class, _ = distinct_rows(table, terms)
    score, share = fitted[1:] @ values[1:], by_class.sum(axis=0)
    rows = Rows(values, share, score + intercept_for(score, share, rate.value))
    lower_order = lower_order_terms(terms[1:], tested)
    return Pilot(
        names,
        tested,
        notices,
        auc,
        rate,
        cases,
        events,
        verdict,
        fitted,
        rows,
        by_class,
        lower_order,
        categories=categories_of(terms),
    )


def _refuse_groups(table: Table) -> None:
    if table.group is None:
        return
    signs = [sentence(found) for found in table.notices if found.kind in _SIGNS_OF_GROUPS]
    cause = " ".join(signs) or "They vary more than independent trials would."
    raise Refusal(
        f"the pilot's rows seem to depend on each other. {cause} A population's samples are of "
        f"independent rows, so keep one row of each subject, or give the {option('independent')} "
        "option if the rows are separate cases"
    )


def _fit(main: Assessment) -> Fitted:
    """The pilot's maximum-likelihood fit, or its FLAC fit if that has no finite estimate."""
    fit = main.likelihood or fit_likelihood(main.design)
    if not fit.ok and not (fit := fit_table(main.design, "flac", None)).ok:
        raise Refusal("neither maximum likelihood nor FLAC converges on the pilot")
    return fit


def _event_rate(cases: Cases) -> Estimate:
    return _on_logit_scale(cases.rate, cases.quantile * cases.error_of_mean(cases.y.astype(float)))


def _on_logit_scale(share: float, reach: float) -> Estimate:
    """A share with its interval, whose half-width `reach` is carried to the logit scale."""
    ends = expit(logit(share) + np.array([-reach, reach]) / (share * (1 - share)))
    return Estimate(share, *ends.tolist())


def _mean_auc(main: Assessment, fit: Fitted) -> Estimate:
    """The mean of the apparent and the held-out AUC, with a 95% interval.

    The interval uses DeLong's error of the held-out AUC, on the logit scale. Values below 0.5 are
    raised to 0.5, since no true AUC is lower.
    """
    design, held_out = main.design, main.held_out
    apparent = auc_with_interval(design.cases, design.logit(fit.beta))
    if held_out is None:  # too few events to show anything
        return Estimate(max((apparent.value + 0.5) / 2, 0.5), 0.5, 1.0)
    held = auc_with_interval(held_out.cases, held_out.logit)
    if (mean := (apparent.value + held.value) / 2) > 1 - 1e-9:
        raise Refusal(
            "the pilot's predictors together tell every outcome without error. A column that is "
            f"known only after the event belongs under {option('exclude')}"
        )
    return Estimate(*np.maximum(_on_logit_scale(mean, held.high - held.value), 0.5).tolist())


def _about_the_fit(fit: Fitted, verdict: str) -> list[str]:
    said = []
    if fit.estimator == "flac":
        said.append("Maximum likelihood has no finite estimate, so the pilot's fit is FLAC's.")
    if verdict != "learned":
        said.append(
            f"The pilot's verdict is {verdict}, so chance may decide which effects are large."
        )
    return said
