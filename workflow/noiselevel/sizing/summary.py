"""Word the answer as the text that `size` prints, a paragraph to a function."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from noiselevel.metrics.definitions import AUC, METRICS
from noiselevel.parsing.option_names import option
from noiselevel.report.terminal import aligned, prose
from noiselevel.report.wording import counted, listed, number, percent
from noiselevel.sizing.aims import Aim, Power, metrics_for
from noiselevel.sizing.answer import Answer
from noiselevel.sizing.crossing import PRECISION
from noiselevel.sizing.description import RISK_ERROR, Performance
from noiselevel.sizing.given_size import Detectable, Downsampled, estimator_for_parts
from noiselevel.sizing.safeguards import Coverage, Level, Safeguard, safeguards_for
from noiselevel.sizing.search import Found
from noiselevel.sizing.words import (
    achieved,
    classes,
    count,
    exact_count,
    odds_ratio,
    of_rarer,
    rows_and_events,
)

_INAPPLICABLE = "does not apply to so strong an effect"
_USABLE_INTERCEPT = 0.5  # predicted odds that are off by a factor of 1.6

_MOST_THRESHOLDS = 6  # that are printed
_NOTABLE_SHIFT = 1  # standard error, at which a 95% interval covers in only 83% of samples


def summarise(answer: Answer) -> str:
    at_that_size = [prose(_cautions(answer)), _performance(answer), _fitted_models(answer)]
    if found := answer.found:
        first = answer.without_safeguards
        is_by_safeguard = isinstance(found.crossing.deciding, Safeguard)
        on_pilot = answer.allowance or answer.pilot_range
        paragraphs = [
            _answer(answer, found),
            prose(setback(first)) if first and is_by_safeguard else "",
            *(prose(str(part)) for part in (on_pilot, answer.separation) if part),
            *at_that_size,
            _comparison(answer),
        ]
    else:
        paragraphs = [
            opening(answer),
            prose(_pilots_luck(answer)),
            *at_that_size,
            net_benefits(answer),
            downsampling(answer),
        ]
    return "\n\n".join(filter(None, [*paragraphs, _assumptions(answer)])) + "\n"


def setback(first: Answer) -> str:
    """How the safeguards failed at the answer of a search without them."""
    size = count(first.n)
    return f"What you asked for seems met from {size} rows, but there {listed(first.shortfalls)}."


def _answer(answer: Answer, found: Found) -> str:
    population, aims, crossing = answer.simulation.population, answer.aims, found.crossing
    n, rate, deciding = answer.n, population.prevalence, crossing.deciding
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
    if allowance := answer.allowance:
        first = prose(
            f"Plan for {rows_and_events(n, rate)}: the pilot only shows that you need from "
            f"{count(round(allowance.least))} to {count(n)}."
        )
    return f"{first}\n{prose(*said)}"


def _pilots_luck(answer: Answer) -> str:
    """A given size is judged at a pilot's own AUC, though a search may plan for a lower one."""
    asked = [aim for aim in answer.aims if aim.is_asked]
    if not (metrics_for(asked) and (auc := answer.simulation.population.pilot_auc)):
        return ""
    return (
        f"That takes the pilot's AUC of {auc.value:.3f} as true. It may have been lucky, so also "
        f"try {option('auc')} at the lower end of its 95% interval, {auc.low:.3f}."
    )


def _cautions(answer: Answer) -> str:
    """A warning if an aim for the slope is judged on models whose intercept is far off."""
    row = answer.model.get("calibration_intercept")
    is_for_slope = metrics_for([aim for aim in answer.aims if aim.is_asked])
    if not (is_for_slope and row and abs(row.median) > _USABLE_INTERCEPT):
        return ""
    return (
        f"The predicted risks will be too {'high' if row.median < 0 else 'low'}: the median "
        f"calibration intercept is {row.median:.2f}, which no aim for the slope checks. "
        "Correct the intercept, or choose another estimator."
    )


def _performance(answer: Answer) -> str:
    simulation, table, rows = answer.simulation, answer.performance, []
    separation, one_class, failed = (table[q] for q in ("separation", "one_class", "no_estimate"))
    for aim in answer.aims:
        # The next table has the medians that no aim asks for.
        if isinstance(aim, Coverage | Level) or not (aim.is_asked or aim.is_chance):
            continue
        row, label = table[aim.name], aim.label
        value, low, high = (achieved(aim, part) for part in (row.value, row.low, row.high))
        if isinstance(aim, Power) and not answer.found:
            label = f"power for {simulation.population.term} as assumed, at level {aim.alpha:g}"
        if not aim.is_chance and np.isnan(answer.fits[aim.column]).any():
            label += ", with none as the worst"
        rows.append([label, f"{value} ({low} to {high})"])
    at_most = ", at most" if simulation.overstates_separation(answer.n) else ""
    rows.append([f"chance of separation{at_most}", _chance(separation)])
    if one_class.value:
        rows.append(["chance of one class only", _chance(one_class)])
    # A classifier has no coefficient, and a formula may leave the term out.
    if failed.value != separation.value and (failed.value < 1 or not answer.model):
        term = simulation.population.term
        rows.append([f"chance of no estimate for {term}{at_most}", _chance(failed)])
    if covers := table.get(Coverage.name):
        if_any = ", if there is one" if covers.samples < failed.samples else ""
        rows.append([Coverage.label + if_any, _chance(covers)])
    for guard in safeguards_for(answer.aims):
        if isinstance(guard, Level) and (rejects := table.get("type_1_error")):
            label = f"chance of rejecting a true null at level {guard.alpha:g}"
            rows.append([label, _chance(rejects)])
    new = "new " if answer.found else ""
    title = f"In {failed.samples:,} {new}samples of that size, with 95% Monte Carlo intervals:"
    return "\n".join([title, aligned(rows)])


def _chance(row: Performance) -> str:
    shown = (percent(rate, decimals=1) for rate in (row.value, row.low, row.high))
    return "{} ({} to {})".format(*shown)


def _fitted_models(answer: Answer) -> str:
    if not answer.model:
        return ""
    population, typical = answer.simulation.population, answer.model.get("log_odds_ratio")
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
    for row in answer.model.values():
        label, show = looks[row.quantity]
        ideal = "" if math.isnan(row.ideal) else show(row.ideal)
        rows.append([label, ideal, show(row.median), f"{show(row.low)} to {show(row.high)}"])
    with_estimate, with_model = (
        1 - answer.performance[lacking].value for lacking in ("no_estimate", "no_model")
    )
    which = f", in the {percent(with_model)} of samples that give one" if with_model < 1 else ""
    lines = [f"The fitted model{which}:", aligned(rows)]
    if 0 < with_estimate < with_model:
        lines.append(f"The odds ratio rests on the {percent(with_estimate)} that estimate it.")
    return "\n".join(lines)


def _comparison(answer: Answer) -> str:
    rate = answer.simulation.population.prevalence
    rows = [
        [rule, _INAPPLICABLE if math.isnan(n) else _by_rule(n, rate)]
        for rule, n, _ in answer.comparisons
    ]
    return "\n".join(["For comparison:", aligned(rows)])


def _by_rule(n: float, prevalence: float) -> str:
    """A rule's size with every digit, since it is a minimum that a reviewer may check."""
    if n >= 1e9:
        return rows_and_events(n, prevalence)
    return f"{counted(n, 'row')} ({of_rarer(n, prevalence)})"


def _assumptions(answer: Answer) -> str:
    simulation = answer.simulation
    reason = simulation.why_real_rows(answer.n)
    return prose(
        simulation.population.assumptions,
        f"The estimator is {answer.estimator_label}, with no selection of predictors.",
        "A separated sample is judged by its predictions and its finite coefficients.",
        f"A sample with no value counts against {'the aim' if answer.found else 'any aim'}.",
        f"{reason}, so every row was drawn." if reason else "",
    )


def opening(answer: Answer) -> str:
    population, n, said = answer.simulation.population, answer.n, []
    for aim in (aim for aim in answer.aims if aim.is_asked):
        if not isinstance(aim, Power):
            said.append(_verdict(answer, aim))
        elif answer.detectable:
            said.append(_detectable(answer.detectable, aim))
        else:
            said.append(f"No odds ratio is given for {aim}, since the test cannot be relied on.")
    if answer.shortfalls:
        said.append(f"At this size {listed(answer.shortfalls)}.")
    if population.is_effect_estimated and "power" in answer.performance:
        said.append(
            f"The power below is for the pilot's own odds ratio of {population.term}, which is too "
            "noisy to plan on."
        )
    first = f"{exact_count(n)} rows hold {of_rarer(n, population.prevalence)} on average."
    return "\n".join(filter(None, [first, prose(*said)]))


def _verdict(answer: Answer, aim: Aim) -> str:
    row = answer.performance[aim.name]
    is_close = any(row.low < bound < row.high for bound in aim.bounds)
    doubt = ", though by less than Monte Carlo error" if is_close else ""
    return f"The aim of {aim} is {'met' if row.met else 'not met'}{doubt}."


def _detectable(detectable: Detectable, aim: Power) -> str:
    (value, near, far), curve = detectable
    if not curve:
        return f"The odds ratios that might give {aim} cannot be simulated at this size."
    weakest, strongest = curve[0].log_odds_ratio, curve[-1].log_odds_ratio
    if math.isnan(value):
        best = max(curve, key=lambda rung: rung.power)
        said = (
            f"No odds ratio from {odds_ratio(weakest)} to {odds_ratio(strongest)} gives {aim}. The "
            f"most is {percent(best.power)}, at {odds_ratio(best.log_odds_ratio)}"
        )
        lacking = f", where {percent(best.no_estimate)} of samples give no estimate"
        return f"{said}{lacking if best.no_estimate else ''}."
    low, high = (odds_ratio(end, scale=abs(value)) for end in sorted((near, far)))
    which = "smallest odds ratio above 1" if value > 0 else "largest odds ratio below 1"
    return (
        f"The {which} that gives {aim} is {odds_ratio(value)}, with a 95% Monte Carlo interval of "
        f"{low} to {high}."
    )


def net_benefits(answer: Answer) -> str:
    if not (benefits := answer.net_benefits):
        return ""
    rows = [["threshold", "ideal", "median", "middle 90%", "acting on all"]]
    for threshold, *values in benefits[:_MOST_THRESHOLDS]:
        ideal, median, low, high, treat_all = map(number, values)
        fitted = [median, f"{low} to {high}"] if answer.model else ["none", ""]
        rows.append([f"{threshold:.12g}", ideal, *fitted, treat_all])
    more = len(benefits) - _MOST_THRESHOLDS
    rest = [f"  The table `thresholds` has {more:,} more."] if more > 0 else []
    title = "The net benefit of acting where the fitted risk reaches a threshold:"
    return "\n".join([title, aligned(rows), *rest])


def downsampling(answer: Answer) -> str:
    population, parts = answer.simulation.population, answer.downsampled
    rarer, commoner = classes(population.prevalence)
    if parts is None:
        return f"There are too few {rarer}s to simulate what is lost by dropping {commoner}s."
    if not parts:
        return ""
    rows = [["for each", "rows", "share kept", "add to logit", "standard error", "log loss", "AUC"]]
    for part in parts:
        kept = [count(part.rows), number(part.share_kept), f"{part.intercept_shift:+.3f}"]
        changes = [
            _mean_change(100 * part.se_rise, 100 * part.se_rise_high, 1, "%"),
            _mean_change(100 * part.log_loss_rise, 100 * part.log_loss_rise_high, 3, "%"),
            _mean_change(-part.auc_fall, -part.auc_fall_low, 4),
        ]
        rows.append([count(part.ratio), *kept, *changes])
    corrected = "wq / (wq + 1 - q)" if population.prevalence <= 0.5 else "q / (q + w - wq)"
    notes = [f"These fits are corrected: with the share w kept, a risk q becomes {corrected}."]
    if any("±" in cell for row in rows for cell in row):
        notes.append("± marks a 95% Monte Carlo interval.")
    if any(part.estimate_lost for part in parts):
        lost = ["lost", *(percent(part.estimate_lost) for part in parts)]
        rows = [[*row, cell] for row, cell in zip(rows, lost, strict=True)]
        notes.append("A fit is lost if the kept rows give no estimate, and the means leave it out.")
    notes.append(_moved_effect(parts, population.term))
    estimator = estimator_for_parts(answer.simulation.estimator)
    by = "" if estimator is answer.simulation.estimator else f", under {estimator.label}"
    title = f"The mean change from keeping every {rarer} and a few random {commoner}s for each"
    return "\n".join([prose(f"{title}{by}:"), aligned(rows), prose(*notes)])


def _moved_effect(parts: Sequence[Downsampled], term: str) -> str:
    """A warning for the mildest down-sampling that clearly biases the tested term's estimate."""
    for part in parts:
        if max(part.effect_shift_low, -part.effect_shift_high) > _NOTABLE_SHIFT:
            return (
                f"Keeping {count(part.ratio)} for each moves the log odds ratio of {term} by "
                f"{part.effect_shift:+.1f} of the whole sample's standard errors. Slopes move "
                "if the model is wrong or the rows are few, and the correction cannot undo it."
            )
    return ""


def _mean_change(mean: float, high: float, decimals: int, unit: str = "") -> str:
    """Write a mean ± the half-width of its interval, whose upper end is `high`, as in +12% ± 4.

    Both are rounded to the half-width's first digit. If that lies beyond `decimals` places, the
    mean is written alone, to that many places.
    """
    if not math.isfinite(mean):
        return "unknown"
    if not (reach := round(high - mean, decimals)):
        return f"{mean:+z.{decimals}f}{unit}"
    shown = max(0, -math.floor(math.log10(reach)))
    return f"{mean:+z.{shown}f}{unit} ± {high - mean:.{shown}f}"
