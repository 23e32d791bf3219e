"""The summary of a user's own probabilities in plain words, with the verdict first.

The thresholds here choose words and layout, and change no table. They are judgements.
"""

import math

import numpy as np
import pandas as pd
from scipy.special import expit

from noiselevel.data.table import Table
from noiselevel.measurement.inference.predictions import Judged
from noiselevel.measurement.inference.scoring import score
from noiselevel.measurement.presentation.description import describe
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.parsing.option_names import option
from noiselevel.report.tables import select
from noiselevel.report.terminal import aligned, prose, sections
from noiselevel.report.wording import (
    gain_cell,
    gain_percent,
    listed,
    named_rows,
    percent,
    quoted,
    short_names,
    significant,
)

_LEAST_SHIFT = math.log(1.25)  # a smaller error in the odds is not worth a correction
_REBALANCED = math.log(2)  # rebalancing a rare class at least doubles its odds
_SLOPES = (0.8, 1.25)  # that are near enough to 1
_BALANCED = 0.25  # a rate from here to one half may come from resampling the rows
_FEWEST = 5  # events, below which the intervals mean little
_DETAILED = 4  # columns, beyond which remarks on each would not fit on a screen


def write(table: Table, judged: Judged) -> str:
    rows = select(judged.predictions, loss=CROSS_ENTROPY.name).set_index("column")
    ranking = [str(name) for name in rows["gain"].sort_values(ascending=False, kind="stable").index]
    certain = [prose(*_wrong_certainties(table, judged, name)) for name in ranking]
    faults = [prose(*_faults(judged, name)) for name in ranking]
    few = judged.cases.units(judged.cases.rarer) < _FEWEST
    faultless = "There are too few cases to tell." if few else "No clear error shows."
    return sections(
        [prose(*_verdict(judged, rows.loc[ranking])), *_first(certain)],
        [prose(*describe(table, judged.everyone))],
        ["1. How good are the predictions?", _table(judged, ranking)],
        ["2. Are they calibrated?", *(_first(faults) or [faultless])],
        ["3. Which is best?", prose(*_best(judged, ranking))] if len(ranking) > 1 else [],
    )


def _first(remarks: list[str]) -> list[str]:
    made = list(filter(None, remarks))
    more = len(made) - _DETAILED
    return made if more < 1 else [*made[:_DETAILED], f"The tables show {more} more with faults."]


def _verdict(judged: Judged, rows: pd.DataFrame) -> list[str]:
    if (units := judged.cases.units(judged.cases.rarer)) < _FEWEST:
        return [f"Verdict: inconclusive. It takes {_FEWEST} of each class, and one has {units}."]
    infinite = np.isinf(rows["gain"])
    better, worse = rows["gain_low"] > 0, (rows["gain_high"] < 0) & ~infinite
    phrases = [
        (better, "predicts", "predict", "better than the base rate"),
        (~(better | worse | infinite), "cannot", "cannot", "be told from the base rate"),
        (worse, "predicts", "predict", "worse than the base rate"),
        (infinite, "cannot", "cannot", "be scored by cross-entropy"),
    ]
    words = ["Verdict:"]
    for members, one, several, rest in phrases:
        if names := [quoted(name) for name in rows.index[members]]:
            words.append(f"{listed(names)} {several if names[1:] else one} {rest}.")
    return words


def _table(judged: Judged, ranking: list[str]) -> str:
    lines = [
        ["", "gain in cross-entropy", "if re-", "gain in", "", "average", "calibration"],
        ["", "(95% interval)", "calibrated", "sq. error", "AUC", "precision", "intercept, slope"],
    ]
    for name, short in zip(ranking, short_names(ranking, 14), strict=True):
        entropy, squared = select(judged.predictions, column=name).to_dict("records")
        gain = gain_cell(entropy["gain"], entropy["gain_low"], entropy["gain_high"])
        others = gain_cell(entropy["gain_recalibrated"]), gain_cell(squared["gain"])
        intercept, slope = entropy["calibration_intercept"], entropy["calibration_slope"]
        calibration = f"{intercept:z.2f}, " + ("none" if math.isnan(slope) else f"{slope:z.2f}")
        ranks = f"{entropy['auc']:.3f}", significant(entropy["average_precision"])
        lines.append([short, gain, *others, *ranks, calibration])
    return aligned(lines)


def _wrong_certainties(table: Table, judged: Judged, name: str) -> list[str]:
    """Name the rows in which a column predicts exactly 0 or 1, and is wrong."""
    cases, logit = judged.cases, judged.recalibrations[name].given
    sound = logit != np.where(cases.y, -np.inf, np.inf)
    if sound.all():
        return []
    column = next(column for column in table.columns if column.name == name)
    wrong = column.to_numpy() == ~table.y
    wrong = wrong if table.later is None else wrong & table.later
    words = [
        f"{quoted(name)} is certain and wrong in {named_rows(column.index[wrong])}, so its "
        "cross-entropy is infinite."
    ]
    rest = cases.take(sound)
    if np.isfinite(logit).any() and rest.y.any() and not rest.y.all():
        gain = score(rest, logit[sound], judged.everyone.base_logit, CROSS_ENTROPY).gain
        # The worst rows are left out, so the reader must know how much of each class they are.
        lost = [
            f"{percent(cases.mass[rows & ~sound].sum() / cases.mass[rows].sum(), 1)} of the {kind}"
            for kind, rows in (("events", cases.y), ("non-events", ~cases.y))
            if (rows & ~sound).any()
        ]
        words.append(
            f"On the other rows its gain is {gain_percent(gain.value)}, which flatters it by "
            f"leaving out {listed(lost)}."
        )
    return words


def _faults(judged: Judged, name: str) -> list[str]:
    """Describe a column's clear errors of calibration, and how to correct them."""
    cases, corrected = judged.cases, judged.recalibrations[name]
    shift, slope, words = corrected.intercept, corrected.slope, []
    if np.isinf(corrected.given).all():
        return [f"{quoted(name)} holds only 0 and 1, which are labels and not probabilities."]
    if cases.units(cases.rarer) < _FEWEST:
        return []
    if abs(shift.value) > _LEAST_SHIFT and not shift.low <= 0 <= shift.high:
        gain = score(cases, corrected.shifted, judged.everyone.base_logit, CROSS_ENTROPY).gain.value
        words.append(
            f"{quoted(name)} is too {'high' if shift.value < 0 else 'low'}: it averages "
            f"{percent(cases.mean(expit(corrected.given)), digits=3)}, and the event rate is "
            f"{percent(cases.rate, digits=3)}."
        )
        if gain > 0:
            words += _correction(shift.value, cases.rate, gain)
    if slope.high < 0:
        words.append(
            f"{quoted(name)} ranks the cases backwards, as if it were for the other class."
        )
    elif slope.high < 1 and slope.value < _SLOPES[0]:
        words.append(f"{quoted(name)} varies too much, as an overfitted model does.")
    elif slope.low > 1 and slope.value > _SLOPES[1]:
        words.append(f"{quoted(name)} varies too little, as a model that was shrunk too far does.")
    return words


def _correction(shift: float, rate: float, gain: float) -> list[str]:
    factor = significant(math.exp(abs(shift)))
    how = (
        f"Divide its odds by {factor}, which turns p into p / (p + {factor} (1 - p))"
        if shift < 0
        else f"Multiply its odds by {factor}, which turns p into p / (p + (1 - p) / {factor})"
    )
    correction = f"{how}, and its gain becomes {gain_percent(gain)}."
    if abs(shift) < _REBALANCED:
        return [correction]
    if _BALANCED < rate < 1 - _BALANCED:
        return [
            f"If these rows were rebalanced, give the {option('prevalence')}. If not:",
            correction,
        ]
    cause = "Rebalancing, by class weights or resampling, moves scores in this way."
    return [cause, correction] if (shift < 0) == (rate < 0.5) else [correction]


def _best(judged: Judged, ranking: list[str]) -> list[str]:
    best, second = ranking[:2]
    pairs = select(judged.comparisons, loss=CROSS_ENTROPY.name)
    row = pairs[pairs["column"].isin([best, second]) & pairs["other"].isin([best, second])].iloc[0]
    sign = 1 if row["column"] == best else -1
    gain, area = (
        [sign * row[f"{name}_difference{end}"] for end in ("", "_low", "_high")]
        for name in ("gain", "auc")
    )
    if math.isnan(gain[0]):
        lead = f"Cross-entropy is infinite for both {quoted(best)} and {quoted(second)}."
    else:
        clearly = "clearly better" if min(gain[1:]) > 0 else "not clearly better"
        points = " to ".join(significant(100 * end) for end in sorted(gain[1:]))
        lead = f"{quoted(best)} is {clearly} than {quoted(second)}" + (
            f", by {significant(100 * gain[0])} points of gain ({points})."
            if max(map(abs, gain)) < 2  # as gains below -100% are not given
            else "."
        )
    if max(map(abs, area)) < 0.0005:
        return [lead, "Their AUCs are the same."]
    ends = " to ".join(f"{end:z.3f}" for end in sorted(area[1:]))
    return [lead, f"Their AUCs differ by {area[0]:z.3f} ({ends})."]
