"""The summary of a fitted model in plain words, with the verdict first.

The thresholds here choose words and layout, and change no table. They are judgements.
"""

import math
from collections.abc import Hashable
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from noiselevel.data.design import Design
from noiselevel.data.notices import Notice, sentence
from noiselevel.data.preparation.rare_levels import may_be_codes
from noiselevel.data.table import Table
from noiselevel.data.terms import short_term_names
from noiselevel.measurement.inference.assessment import LEVEL, SMALL_GAIN, Assessment
from noiselevel.measurement.inference.coefficients import are_too_few, evidence, strongest
from noiselevel.measurement.inference.cross_validation import why_no_folds
from noiselevel.measurement.inference.effects import Effects
from noiselevel.measurement.inference.giveaways import has_leak, leading_variables
from noiselevel.measurement.presentation.description import describe
from noiselevel.numerics.losses import SQUARED_ERROR
from noiselevel.parsing.option_names import option
from noiselevel.report.terminal import aligned, prose, sections
from noiselevel.report.wording import (
    counted,
    gain_cell,
    gain_with_interval,
    in_full,
    listed,
    p_cell,
    p_value,
    percent,
    quoted,
    quoted_list,
    short_names,
    significant,
)

Row = dict[Hashable, Any]

_UNITS = {"cross_entropy": "cross-entropy (nats)", "squared_error": "root squared error"}
_HIDDEN_SIGNAL = {
    "outliers": "a few rows hide what the others teach",
    "curve": "the signal is curved",
    "category": "a column of codes is fitted as a number",
    "pooled_levels": "many levels are too rare to be fitted",
}
_SCREEN = 40  # lines
_TERMS_SHOWN = range(10, 2, -1)  # the most that fit on the screen
_NAME_WIDTH = 36  # characters, which leave room for the other columns
_REFERENCES_SHOWN = 4
_THRESHOLDS_SHOWN = 3
_READABLE = (0.01, 5)  # the log odds ratios that are shown for one unit
_UNRANKED = 0.55  # an AUC below which a model hardly ranks the rows
_FEW_EVENTS = 100  # below this, want of events is the usual reason for an unclear answer


def write(
    table: Table,
    main: Assessment,
    notices: list[Notice],
    losses: pd.DataFrame,
    effects: Effects,
    basis: list[Notice],
    thresholds: pd.DataFrame,
) -> str:
    """The text of a fitted model's summary, with fewer terms shown if it would overflow a screen.

    `notices` are those of the checks, and `basis` says which rows the effects come from.
    """
    rows = losses.to_dict("records")
    by_kind = groupby(notices, key=lambda found: found.kind)
    remarks = [prose(*map(sentence, of_one_kind)) for _, of_one_kind in by_kind]
    left_out = map(sentence, main.design.notices)
    opening = [
        [prose(*_verdict(table, main, rows[0], notices)), *remarks],
        [prose(*describe(table, main.design.cases), *left_out)],
        ["1. How low can the loss go?", _loss_table(main, rows), prose(_predictor(main))],
    ]
    has_effects = not (effects.is_exact and has_leak(notices))
    answers = {"What would more data buy?": _more_data(effects.precision)} if has_effects else {}
    if has_effects and SQUARED_ERROR.name in set(effects.coefficients["estimator"]):
        answers["What would squared error cost?"] = _efficiency(effects.precision)
    if table.options.thresholds is not None and main.held_out:
        answers["What would acting on it do?"] = _decisions(thresholds)
    closing = [
        [f"{number}. {question}", prose(answer)]
        for number, (question, answer) in enumerate(answers.items(), 3)
    ]
    caveats = [*map(sentence, basis), _separation(effects)]
    if not has_effects:
        caveats[-1] = (
            f"{quoted_list([term.name for term in effects.separating], 6)} can tell every row's "
            "outcome, whatever the other coefficients are. So the data determine no odds ratio, "
            "and those in coefficients.csv and the figure come from Firth's penalty."
        )
    elif has_leak(notices):
        caveats.append("Beside what gives the outcome away, the other odds ratios mean little.")
    heading = ["2. What are the effects?", prose(*caveats)]
    coded = {column.name for column in table.columns if may_be_codes(column)}
    # Weaker terms give way to notices, since coefficients.csv has every term but no notice.
    for most in _TERMS_SHOWN:
        shown = _effects(effects.design, effects.main, most, coded) if has_effects else []
        summary = sections(*opening, [*heading, *shown], *closing)
        if len(summary.splitlines()) <= _SCREEN:
            break
    return summary


def _verdict(table: Table, main: Assessment, row: Row, notices: list[Notice]) -> list[str]:
    cases = main.design.cases
    test = f"A {main.test.name} of the predictors gives {p_value(main.test.p_value)}."
    if reason := why_no_folds(cases):
        return [f"Verdict: inconclusive, because {reason}.", test]
    if row["verdict"] == "inconclusive":
        opening = f"Verdict: inconclusive, because {_reason(main, [*notices, *table.notices])}."
    elif row["verdict"] == "no_gain":
        opening = (
            f"Verdict: no gain. The test finds nothing, and the gain is under {SMALL_GAIN:.0%}."
        )
    else:
        opening = f"Verdict: learned{', but perhaps from a leak' if has_leak(notices) else ''}."
    where = "held-out rows" if cases.later is None else "the last quarter"
    if main.gain.value < -1:
        result = f"loss is {significant(1 - main.gain.value, 2)} times the base rate's"
    else:
        result = f"gain is {gain_with_interval(*main.gain)} of the base rate's cross-entropy"
    model = (
        f"On {where} the model's {result}, with an AUC of {row['auc']:.2f} and an average "
        f"precision of {significant(row['average_precision'], 2)}."
    )
    if cases.later is not None and main.gain.value > 0 and row["auc"] < _UNRANKED:
        model += " So it gains by following the change in the event rate, and not by ranking rows."
    units, what = _rarer_units(main)
    if row["verdict"] == "no_gain" and units < _FEW_EVENTS:
        test += f" More than {units} {what} might yet show an effect."
    is_unchosen = table.options.predictors is None and table.options.formula is None
    if row["verdict"] == "learned" and is_unchosen and not has_leak(notices):
        names = [table.dates.get(name, name) for name in leading_variables(main)]
        test += (
            f" The predictions follow {listed(map(repr, names))} most closely, and the gain holds "
            f"only if {'they are' if names[1:] else 'that is'} known before the outcome."
        )
    return [opening, model, test]


def _reason(main: Assessment, notices: list[Notice]) -> str:
    """Why the verdict is inconclusive."""
    if main.gain.low > 0:  # as with nearly as many terms as groups, where the test has no power
        return "the held-out rows show a gain that the test cannot confirm"
    if kinds := [found.kind for found in notices if found.rules_out_no_gain]:
        return _HIDDEN_SIGNAL.get(kinds[0], "what is noted below may hide a gain")
    if main.test.p_value < LEVEL:
        return "there is signal that this fit does not turn into better predictions"
    units, what = _rarer_units(main)
    if units >= _FEW_EVENTS and main.is_shrunk:
        return "the test finds nothing, and a shrunk fit cannot rule out a gain"
    if units >= _FEW_EVENTS:
        return f"the test finds nothing, and yet a gain of {SMALL_GAIN:.0%} cannot be ruled out"
    return f"{units} {what} are too few to tell a gain from chance"


def _rarer_units(main: Assessment) -> tuple[int, str]:
    cases = main.design.cases.cautious
    name = "events" if cases.events_are_rarer else "non-events"
    return cases.units(cases.rarer), name if cases.group is None else f"groups with {name}"


def _loss_table(main: Assessment, rows: list[Row]) -> str:
    held_out = "held out" if main.design.cases.later is None else "last quarter"
    lines = [["", "base rate", held_out, "gain (95% interval)", "gain in sample"]]
    for row in rows:
        gain = gain_cell(row["gain"], row["gain_low"], row["gain_high"])
        levels = [significant(row[name], 4) for name in ("base_rate", "cross_validated")]
        lines.append([_UNITS[row["loss"]], *levels, gain, gain_cell(row["gain_in_sample"])])
    return aligned(lines)


def _predictor(main: Assessment) -> str:
    """A sentence that says why a ridge fit made the predictions, or warns that none are held out.

    It is empty if the held-out predictions are maximum likelihood's.
    """
    if main.folds is None:
        return "The gain in sample is optimistic, and may be chance."
    if not main.is_shrunk:
        return ""
    if main.likelihood is None:
        rarer = "events" if main.design.cases.events_are_rarer else "non-events"
        cause = (
            f"With {main.design.events:,} {rarer} for {counted(len(main.design.terms) - 1, 'term')}"
        )
    else:
        cause = "As some folds have no finite estimate"
    return f"{cause}, a ridge fit that is tuned in each fold makes the predictions."


def _separation(effects: Effects) -> str:
    if not effects.separating:
        return ""
    names = [term.name for term in effects.separating]
    return (
        f"Rows are separated by {quoted_list(names, 6)}, so "
        "there is no finite maximum-likelihood estimate. These are Firth's. They lean towards "
        "a rate of one half, so for a small group they can be high without any event."
    )


def _effects(design: Design, table: pd.DataFrame, most: int, coded: set[Hashable]) -> list[str]:
    shown, rank = strongest(table, design.terms, most), evidence(table)
    short, after, lines = short_term_names(design.terms, _NAME_WIDTH), [], []
    for term, row in zip(shown, table.iloc[shown].to_dict("records"), strict=True):
        counts = "" if pd.isna(row["rows"]) else f"{row['events']:,} of {row['rows']:,}"
        odds_ratio = _odds_ratio(row, is_indicator=design.spreads[term] == 1)
        lines.append((rank[term], row["p_value"], short[term], odds_ratio, counts))
    curves = _curves(design, table)[:most]
    names = short_names(list(curves.index), _NAME_WIDTH)
    for name, (terms, p) in zip(names, curves.to_numpy(), strict=True):
        lines.append((p, p, name, f"a curve of {counted(terms, 'term')}", ""))
    lines.sort(key=lambda line: np.nan_to_num(line[0], nan=2))
    cells = [[name, odds, p_cell(p), counts] for _, p, name, odds, counts in lines]
    heading = ["", "odds ratio (95% interval)", "p-value", "events" * any(c[3] for c in cells)]
    if few := table["term"][are_too_few(table)].tolist():
        after.append(f"There are too few rows for an odds ratio in {quoted_list(few, 2)}.")
    if (slopes := len(design.terms) - 1 - len(few)) > (count := len(shown) + curves["terms"].sum()):
        which = "other " if few else ""
        after.append(f"Of the {which}{slopes} terms, these {count} have the most evidence.")
    if len(curves):
        after.append("A curve has no single odds ratio, and its p-value tests all its terms.")
    if codes := [name for j in shown if (name := design.terms[j].name) in coded]:
        after.append(
            f"The few whole numbers in {in_full(codes)} are taken as amounts; if they are codes, "
            f"use {option('categorical')}."
        )
    by_variable = dict(pair for j in shown for pair in design.terms[j].references)
    references = [f"{quoted(level)} for {quoted(name)}" for name, level in by_variable.items()]
    if references:
        more = ", and others" if len(references) > _REFERENCES_SHOWN else ""
        after.append(f"Levels are compared with {', '.join(references[:_REFERENCES_SHOWN])}{more}.")
    after.append(_joint_tests(table.iloc[shown]))
    if design.cases.group is not None and table["se"].iloc[shown].isna().any():
        after.append("A term with no interval cannot be told from the group that it rests on.")
    return [aligned([heading, *cells]) if cells else "", prose(*after)]


def _curves(design: Design, table: pd.DataFrame) -> pd.DataFrame:
    """The number of `terms` and the `p_value` of each spline or polynomial, the clearest first."""
    bases = table[[term.is_basis for term in design.terms]].groupby("variable", sort=False)
    terms, first = bases.size(), bases[["p_value", "joint_p_value"]].first()
    p = first["joint_p_value"].where(terms > 1, first["p_value"])
    return pd.DataFrame({"terms": terms, "p_value": p}).sort_values("p_value", kind="stable")


def _joint_tests(shown: pd.DataFrame) -> str:
    tests = shown.dropna(subset="joint_p_value").groupby("variable")["joint_p_value"].first()
    clearest = tests.nsmallest(_REFERENCES_SHOWN).items()
    results = [f"{p_value(p)} for {quoted(variable)}" for variable, p in clearest]
    return f"Joint tests give {listed(results)}." if results else ""


def _odds_ratio(row: Row, is_indicator: bool) -> str:
    """The odds ratio for one unit, or for a power of ten of units if that is more readable.

    Even one unit is stated, since that shows a column of codes to be fitted as a number.
    """
    reach, step = max(abs(row["low"]), abs(row["high"])), 1.0
    if not is_indicator and 0 < reach < math.inf and not _READABLE[0] < reach < _READABLE[1]:
        step = 10.0 ** math.floor(math.log10(2 / reach))
    logs = [step * row[name] for name in ("estimate", "low", "high")]
    choices = [[_odds(log, d) for log in logs] for d in range(4 if step * reach < 0.1 else 3, 16)]
    # With the fewest digits that tell each limit from the estimate, and from no effect.
    apart = (shown for shown in choices if not {shown[0], "1"} & set(shown[1:]))
    ratio, low, high = next(apart, choices[0])
    interval = "" if math.isnan(reach) else f" ({low} to {high})"
    return ratio + interval + ("" if is_indicator else f" per {significant(step)}")


def _odds(log_odds: float, digits: int) -> str:
    if abs(log_odds) > math.log(1e99):
        return "over 1e99" if log_odds > 0 else "under 1e-99"
    return significant(math.exp(log_odds), digits)


def _span(values: "pd.Series[float]", digits: int = 3) -> str:
    low, high = percent(values.min(), digits=digits), percent(values.max(), digits=digits)
    return low if low == high else f"{low} to {high}"


def _efficiency(precision: pd.DataFrame) -> str:
    least = precision["squared_error_efficiency"].min()
    if not least > 1e-3:
        return "If the model is right, it would need over 1,000 times the data to be as precise."
    if least > 0.99:
        return "If the model is right, it would be about as precise as cross-entropy."
    return (
        f"If the model is right, its efficiency is {_span(precision['squared_error_efficiency'])}: "
        f"it would need up to {significant(1 / least)} times the data to be as precise."
    )


def _more_data(precision: pd.DataFrame) -> str:
    events, non_events = (
        _span(precision[f"se_10x_{more}"] / precision["se"], 2) for more in ("events", "non_events")
    )
    return (
        f"Standard errors would be {events} of their size with ten times the events, and "
        f"{non_events} with ten times the non-events."
    )


def _decisions(thresholds: pd.DataFrame) -> str:
    said = []
    for row in thresholds[:_THRESHOLDS_SHOWN].to_dict("records"):
        acting = f"Acting at a risk of {percent(row['threshold'], digits=3)}"
        if math.isnan(row["ppv"]):
            said.append(f"{acting} flags no row.")
            continue
        said.append(
            f"{acting} finds {percent(row['sensitivity'])} of the events, and "
            f"{percent(row['ppv'])} of those flagged are events. Its net benefit is "
            f"{significant(row['net_benefit'])}, against "
            f"{significant(row['net_benefit_treat_all'])} for acting on all."
        )
    if len(thresholds) > _THRESHOLDS_SHOWN:
        said.append("thresholds.csv has the other thresholds.")
    return " ".join(said)
