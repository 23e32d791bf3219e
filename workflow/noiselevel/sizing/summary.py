"""Word the findings as the text that `size` prints, a paragraph to a function."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from noiselevel.inputs.option_names import option
from noiselevel.metrics.definitions import AUC, METRICS
from noiselevel.report.terminal import aligned, prose
from noiselevel.report.wording import counted, listed, number, percent
from noiselevel.sizing import given_size_summary
from noiselevel.sizing.aims import Power, metrics_for
from noiselevel.sizing.crossing import PRECISION
from noiselevel.sizing.description import RISK_ERROR, Performance
from noiselevel.sizing.findings import Findings
from noiselevel.sizing.safeguards import Coverage, Level, Safeguard, safeguards_for
from noiselevel.sizing.search import Found
from noiselevel.sizing.words import achieved, count, odds_ratio, of_rarer, rows_and_events

_INAPPLICABLE = "does not apply to so strong an effect"
_USABLE_INTERCEPT = 0.5  # predicted odds that are off by a factor of 1.6


def summarise(findings: Findings) -> str:
    at_that_size = [prose(_cautions(findings)), _performance(findings), _fitted_models(findings)]
    if found := findings.found:
        first = findings.without_safeguards
        is_by_safeguard = isinstance(found.crossing.deciding, Safeguard)
        on_pilot = findings.allowance or findings.pilot_range
        paragraphs = [
            _answer(findings, found),
            prose(setback(first)) if first and is_by_safeguard else "",
            *(prose(str(part)) for part in (on_pilot, findings.separation) if part),
            *at_that_size,
            _comparison(findings),
        ]
    else:
        paragraphs = [
            given_size_summary.opening(findings),
            prose(_pilots_luck(findings)),
            *at_that_size,
            given_size_summary.net_benefits(findings),
            given_size_summary.downsampling(findings),
        ]
    return "\n\n".join(filter(None, [*paragraphs, _assumptions(findings)])) + "\n"


def setback(first: Findings) -> str:
    """How the safeguards failed at the answer of a search without them."""
    size = count(first.n)
    return f"What you asked for seems met from {size} rows, but there {listed(first.shortfalls)}."


def _answer(findings: Findings, found: Found) -> str:
    population, aims, crossing = findings.simulation.population, findings.aims, found.crossing
    n, rate, deciding = findings.n, population.prevalence, crossing.deciding
    if found.is_bound:
        return f"{rows_and_events(n, rate)} are enough; fewer cannot be simulated.\n" + prose(
            f"That size gives {listed(map(str, aims))}. Fewer rows may do, but with "
            f"{population.predictors} predictors a fit to them would rest on rows that a compact "
            "sample does not keep."
        )
    said = [f"That is for {deciding}."]
    if others := [str(aim) for aim in aims if aim is not deciding]:
        said = [f"The most demanding aim is {deciding}. That size also gives {listed(others)}."]
    said.append(
        f"The 95% Monte Carlo interval is {count(crossing.low)} to {count(crossing.high)} rows, "
        f"from {found.samples:,} simulated samples."
    )
    if not crossing.precise:
        said.append(f"The search reached its limit of work before that was ±{PRECISION:.0%}.")
    if n == population.least_n:
        said.append("No smaller size was tried, as it would have no more rows than coefficients.")
    first = f"You need {count(n)} rows, with {of_rarer(n, rate)} expected."
    if allowance := findings.allowance:
        first = prose(
            f"Plan for {rows_and_events(n, rate)}: the pilot only shows that you need from "
            f"{count(round(allowance.least))} to {count(n)}."
        )
    return f"{first}\n{prose(*said)}"


def _pilots_luck(findings: Findings) -> str:
    """A given size is judged at a pilot's own AUC, though a search may plan for a lower one."""
    asked = [aim for aim in findings.aims if aim.is_asked]
    if not (metrics_for(asked) and (auc := findings.simulation.population.pilot_auc)):
        return ""
    return (
        f"That takes the pilot's AUC of {auc.value:.3f} as true. It may have been lucky, so also "
        f"try {option('auc')} at the lower end of its 95% interval, {auc.low:.3f}."
    )


def _cautions(findings: Findings) -> str:
    """A warning if an aim for the slope is judged on models whose intercept is far off."""
    row = findings.model.get("calibration_intercept")
    is_for_slope = metrics_for([aim for aim in findings.aims if aim.is_asked])
    if not (is_for_slope and row and abs(row.median) > _USABLE_INTERCEPT):
        return ""
    return (
        f"The predicted risks will be too {'high' if row.median < 0 else 'low'}: the median "
        f"calibration intercept is {row.median:.2f}, which no aim for the slope checks. "
        "Correct the intercept, or choose another estimator."
    )


def _performance(findings: Findings) -> str:
    simulation, table, rows = findings.simulation, findings.performance, []
    separation, one_class, failed = (table[q] for q in ("separation", "one_class", "no_estimate"))
    for aim in findings.aims:
        # The next table has the medians that no aim asks for.
        if isinstance(aim, Coverage | Level) or not (aim.is_asked or aim.is_chance):
            continue
        row, label = table[aim.name], aim.label
        value, low, high = (achieved(aim, part) for part in (row.value, row.low, row.high))
        if isinstance(aim, Power) and not findings.found:
            label = f"power for {simulation.population.term} as assumed, at level {aim.alpha:g}"
        if not aim.is_chance and np.isnan(findings.fits[aim.column]).any():
            label += ", with none as the worst"
        rows.append([label, f"{value} ({low} to {high})"])
    at_most = ", at most" if simulation.overstates_separation(findings.n) else ""
    rows.append([f"chance of separation{at_most}", _chance(separation)])
    if one_class.value:
        rows.append(["chance of one class only", _chance(one_class)])
    if failed.value != separation.value:
        term = simulation.population.term
        rows.append([f"chance of no estimate for {term}{at_most}", _chance(failed)])
    if covers := table.get(Coverage.name):
        if_any = ", if there is one" if covers.samples < failed.samples else ""
        rows.append([Coverage.label + if_any, _chance(covers)])
    for guard in safeguards_for(findings.aims):
        if isinstance(guard, Level) and (rejects := table.get("type_1_error")):
            label = f"chance of rejecting a true null at level {guard.alpha:g}"
            rows.append([label, _chance(rejects)])
    new = "new " if findings.found else ""
    title = f"In {failed.samples:,} {new}samples of that size, with 95% Monte Carlo intervals:"
    return "\n".join([title, aligned(rows)])


def _chance(row: Performance) -> str:
    shown = (percent(rate, decimals=1) for rate in (row.value, row.low, row.high))
    return "{} ({} to {})".format(*shown)


def _fitted_models(findings: Findings) -> str:
    if not findings.model:
        return ""
    population, typical = findings.simulation.population, findings.model.get("log_odds_ratio")
    scale = abs(population.theta) or ((typical.high - typical.low) / 2 if typical else 1)
    looks: dict[str, tuple[str, Callable[[float], str]]] = {
        "log_odds_ratio": (f"odds ratio of {population.term}", partial(odds_ratio, scale=scale)),
        "se": ("standard error of its log", number),
        RISK_ERROR: ("mean absolute error of its risks", number),
    }
    for name, metric in METRICS.items():
        label = f"true {metric.label}" if metric is AUC else metric.label
        looks[name] = label, metric.show
    rows = [["", "ideal", "median", "middle 90%"]]
    for row in findings.model.values():
        label, show = looks[row.quantity]
        ideal = "" if math.isnan(row.ideal) else show(row.ideal)
        rows.append([label, ideal, show(row.median), f"{show(row.low)} to {show(row.high)}"])
    with_estimate, with_model = (
        1 - findings.performance[lacking].value for lacking in ("no_estimate", "no_model")
    )
    which = f", in the {percent(with_model)} of samples that give one" if with_model < 1 else ""
    lines = [f"The fitted model{which}:", aligned(rows)]
    if 0 < with_estimate < with_model:
        lines.append(f"The odds ratio rests on the {percent(with_estimate)} that estimate it.")
    return "\n".join(lines)


def _comparison(findings: Findings) -> str:
    rate = findings.simulation.population.prevalence
    rows = [
        [rule, _INAPPLICABLE if math.isnan(n) else _by_rule(n, rate)]
        for rule, n, _ in findings.comparisons
    ]
    return "\n".join(["For comparison:", aligned(rows)])


def _by_rule(n: float, prevalence: float) -> str:
    """A rule's size with every digit, since it is a minimum that a reviewer may check."""
    if n >= 1e9:
        return rows_and_events(n, prevalence)
    return f"{counted(n, 'row')} ({of_rarer(n, prevalence)})"


def _assumptions(findings: Findings) -> str:
    simulation = findings.simulation
    reason = simulation.why_real_rows(findings.n)
    return prose(
        simulation.population.assumptions,
        f"The estimator is {findings.estimator_label}, with no selection of predictors.",
        "A separated sample is judged by its predictions and its finite coefficients.",
        f"A sample with no value counts against {'the aim' if findings.found else 'any aim'}.",
        f"{reason}, so every row was drawn." if reason else "",
    )
