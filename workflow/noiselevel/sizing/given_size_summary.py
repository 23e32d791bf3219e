"""The paragraphs of the summary that only a given size has."""

import math
from collections.abc import Sequence

from noiselevel.report.terminal import aligned, prose
from noiselevel.report.wording import listed, number, percent
from noiselevel.sizing.aims import Aim, Power
from noiselevel.sizing.detectable import Detectable
from noiselevel.sizing.downsampling import Downsampled, estimator_for_parts
from noiselevel.sizing.findings import Findings
from noiselevel.sizing.words import classes, count, exact_count, odds_ratio, of_rarer

_MOST_THRESHOLDS = 6  # that are printed
_NOTABLE_SHIFT = 1  # standard error, at which a 95% interval covers in only 83% of samples


def opening(findings: Findings) -> str:
    population, n, said = findings.simulation.population, findings.n, []
    for aim in (aim for aim in findings.aims if aim.is_asked):
        if not isinstance(aim, Power):
            said.append(_verdict(findings, aim))
        elif findings.detectable:
            said.append(_detectable(findings.detectable, aim))
        else:
            said.append(f"No odds ratio is given for {aim}, since the test cannot be relied on.")
    if findings.shortfalls:
        said.append(f"At this size {listed(findings.shortfalls)}.")
    if population.is_effect_estimated and "power" in findings.performance:
        said.append(
            f"The power below is for the pilot's own odds ratio of {population.term}, which is too "
            "noisy to plan on."
        )
    first = f"{exact_count(n)} rows hold {of_rarer(n, population.prevalence)} on average."
    return "\n".join(filter(None, [first, prose(*said)]))


def _verdict(findings: Findings, aim: Aim) -> str:
    row = findings.performance[aim.name]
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


def net_benefits(findings: Findings) -> str:
    if not (benefits := findings.net_benefits):
        return ""
    rows = [["threshold", "ideal", "median", "middle 90%", "acting on all"]]
    for threshold, *values in benefits[:_MOST_THRESHOLDS]:
        ideal, median, low, high, treat_all = map(number, values)
        fitted = [median, f"{low} to {high}"] if findings.model else ["none", ""]
        rows.append([f"{threshold:.12g}", ideal, *fitted, treat_all])
    more = len(benefits) - _MOST_THRESHOLDS
    rest = [f"  The table `thresholds` has {more:,} more."] if more > 0 else []
    title = "The net benefit of acting where the fitted risk reaches a threshold:"
    return "\n".join([title, aligned(rows), *rest])


def downsampling(findings: Findings) -> str:
    population, parts = findings.simulation.population, findings.downsampled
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
    estimator = estimator_for_parts(findings.simulation.estimator)
    by = "" if estimator is findings.simulation.estimator else f", under {estimator.label}"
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
