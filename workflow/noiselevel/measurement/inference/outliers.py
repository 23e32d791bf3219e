"""Find numeric codes for missing values, such as -999, and outliers that decide the verdict.

The table is assessed again without the suspect values, as a sensitivity analysis. Codes are always
reported, and outliers only if they change the gain or turn an odds ratio round. The thresholds were
set by judgement, and tried on the simulated tables of the tests.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from noiselevel.data.column import Column, is_category
from noiselevel.data.design import Design, build_design
from noiselevel.data.limits import TableError
from noiselevel.data.notices import Notice
from noiselevel.data.preparation.missing_values import MOST
from noiselevel.data.table import Table
from noiselevel.measurement.inference.assessment import Assessment, assess
from noiselevel.measurement.inference.coefficients import covariance_of, errors_of
from noiselevel.measurement.inference.cross_validation import why_no_folds
from noiselevel.measurement.inference.fits import fit_likelihood
from noiselevel.measurement.inference.scoring import score
from noiselevel.metrics.intervals import Estimate
from noiselevel.numerics.arrays import Z95, Floats, Mask
from noiselevel.numerics.losses import CROSS_ENTROPY

# Up to this share of the rows are outliers if past a gap of so many times the rest's range.
_BLOCK, _GAP = 0.1, 3.0
_FEW, _FEW_SHARE = 3, 0.01  # the least number and share of the rows at each end that may be far
_FEWEST_ROWS = 30  # in a shorter table, no bulk stands apart from the few
# A change of gain is reported if it exceeds both this difference and this share of the gain.
_POINTS, _PART = 0.02, 0.2

_UNSIGNED = [
    *(9, 99.9, 999.9, 99.99),
    *(int(digit * length) for digit in "789" for length in range(2, 10)),
    *(10**length - less for length in range(2, 10) for less in (2, 3)),  # 98, 997, …
]
_CUSTOMARY = [-1, -7, -8, *_UNSIGNED, *(-code for code in _UNSIGNED)]
_REPEATED = 3  # rows, or times the usual number, which a far measurement would not share
_REMOTE = 10  # times the range; a nearer pile of values may be a real zero or a big city
_SCALE = 10  # values; with fewer, a column is a rating, a small count or a list of prices


class Suspect(NamedTuple):
    """Some rows of one column, which hold either codes for missing values or outliers."""

    column: Column
    rows: Mask
    is_code: bool

    def as_typed(self, dates: dict[str, str]) -> tuple[str, list[str]]:
        """The column's name and its suspect values, as the option `missing` takes them."""
        name, values = str(self.column.name), np.unique(self.column[self.rows])
        if name in dates:
            return dates[name], [str(np.datetime64(int(day), "D")) for day in values]
        return name, [f"{value:.15g}" for value in values]


def find_outliers(table: Table, main: Assessment) -> tuple[list[Notice], Assessment | None]:
    """Look for missing-value codes and influential outliers, and assess the table without them.

    Returns a list of at most one notice, and that assessment, or None if it took no new folds.
    """
    suspects = _suspects(table, main.design)
    codes = [suspect for suspect in suspects if suspect.is_code]
    far = suspects[len(codes) :]
    # As the option `missing` would, keep the rows with codes if they are too many to lose.
    as_gaps = bool(codes) and np.average(~_any(codes), weights=table.count) < MOST
    rest, dropped = (_with_gaps(table, codes), []) if as_gaps else (table, codes)
    without = _assess_without(rest, dropped, main) if codes and main.folds else None
    suspects, before = codes, without or main
    if far and main.folds and main.gain.value <= 1 - _PART:  # or no outlier can be hiding much
        after = _assess_without(rest, dropped + far, main)
        if after and (_matters(before, after) or _turned(far, main, after)):
            suspects, without = codes + far, after
    if not suspects:
        return [], None
    turned = _turned(suspects, main, without) if without else {}
    suspects.sort(key=lambda suspect: suspect.column.name not in turned)
    details: dict[str, object] = {"suspects": suspects, "dates": table.dates, "turned": turned}
    if without:
        details |= {"gain": without.gain, "verdict": without.verdict, "as_gaps": as_gaps}
    hides_signal = without is not None and without.verdict == "learned" != main.verdict
    names, rows = [s.column.name for s in suspects], table.columns[0].index[_any(suspects)].unique()
    refitted = without if without and without.folds else None
    return [Notice("outliers", names, details, rows, hides_signal)], refitted


def _any(suspects: list[Suspect]) -> Mask:
    return np.any([suspect.rows for suspect in suspects], axis=0)


def _suspects(table: Table, design: Design) -> list[Suspect]:
    """The codes in each numeric column, followed by the outliers in each."""
    suspects = []
    places = {term.name: place for place, term in enumerate(design.terms)}
    redundant = {term.name for term in design.redundant}
    for column in table.columns:
        if is_category(column) or column.name in redundant:
            continue
        values, present = column.to_numpy(), column.notna().to_numpy()
        coded, far = np.zeros((2, len(values)), bool)
        coded[present] = find_codes(values[present])
        far[present & ~coded] = _outlying(values[present & ~coded])
        # A decorrelated term shows the values that are far from what the other columns imply.
        if (place := places.get(str(column.name))) and not coded.any():
            decorrelated, plain = design.points.design[0, place], design.by_term.design[0, place]
            if not np.array_equal(decorrelated, plain):
                far[present] |= _outlying(decorrelated[design.place[present]])
        suspects += [Suspect(column, coded, True), Suspect(column.mask(coded), far, False)]
    return sorted((s for s in suspects if s.rows.any()), key=lambda suspect: not suspect.is_code)


def _outlying(values: Floats) -> Mask:
    """Mark the values that lie far beyond the central 98%, or past a wide gap at either end.

    Far means by more than the range of that 98%, which is 7 SDs from a normal's mean.
    """
    if len(values) < _FEWEST_ROWS:
        return np.zeros(len(values), bool)
    few = max(_FEW, math.ceil(_FEW_SHARE * len(values)))
    ordered = np.sort(values)
    low, high = ordered[[few, -few - 1]]
    far = ((values < 2 * low - high) | (values > 2 * high - low)) & (high > low)
    return far | (values > _before_gap(ordered)) | (-values > _before_gap(-ordered[::-1]))


def _before_gap(ordered: Floats) -> float:
    """The last sorted value before a wide gap near the top, or infinity if there is no such gap.

    Values that were recorded in other units leave such a gap.
    """
    top = ordered[-math.ceil(_BLOCK * len(ordered)) - 1 :]
    reach = top[:-1] - ordered[len(ordered) // 100]
    gaps = np.flatnonzero((np.diff(top) > _GAP * reach) & (reach > 0))
    return top[gaps[0]] if len(gaps) else math.inf


def _with_gaps(table: Table, codes: list[Suspect]) -> Table:
    masked = {column.name: column.mask(rows) for column, rows, _ in codes}
    return table.with_columns([masked.get(column.name, column) for column in table.columns])


def _assess_without(table: Table, suspects: list[Suspect], main: Assessment) -> Assessment | None:
    kept = ~_any(suspects) if suspects else np.ones(len(table.y), bool)
    rest = table.take(kept)
    if rest.y.all() or not rest.y.any():
        return None
    try:
        without = assess(build_design(rest), known=_gain_in(kept, main))
    except TableError:  # as when another column varies in those rows alone
        return None
    return None if why_no_folds(without.design.cases) else without


def _gain_in(rows: Mask, main: Assessment) -> Estimate | None:
    """The main fit's held-out gain in some of the table's rows, unless the design rests on all."""
    held_out, cases = main.held_out, main.design.cases
    if held_out is None or cases.later is not None or cases.classes_fixed:
        return None
    pieces = np.isin(held_out.row, main.design.place[rows])
    part = held_out.cases.take(pieces)
    return score(part, held_out.logit[pieces], part.log_odds, CROSS_ENTROPY).gain


def _matters(main: Assessment, without: Assessment) -> bool:
    change = abs(without.gain.value - main.gain.value)
    return without.verdict != main.verdict or change > max(_POINTS, _PART * abs(without.gain.value))


def _turned(suspects: list[Suspect], main: Assessment, without: Assessment) -> dict[str, str]:
    """Say what the suspects do to their columns' effects, if they decide them.

    They may reverse an effect that is clear without them, or be all that tells it from the others.
    """

    def z_scores(found: Assessment) -> "pd.Series[float]":
        design, fitted = found.design, found.likelihood or fit_likelihood(found.design)
        errors = errors_of(design, fitted, covariance_of(design, fitted))
        return pd.Series(design.to_units @ fitted.beta / errors, [t.name for t in design.terms])

    is_turned = z_scores(main).apply(np.sign) * z_scores(without) < -Z95
    changes = dict.fromkeys(is_turned.index[is_turned], "That reverses its odds ratio.")
    for term in without.design.redundant:
        changes[term.name] = (
            "Elsewhere other terms imply it, so its odds ratio and theirs rest on that difference."
        )
    return {name: changes[name] for s in suspects if (name := str(s.column.name)) in changes}


def find_codes(values: Floats) -> Mask:
    """Mark the values that look like codes for a missing value, such as -999.

    A code is customary or often repeated, and stands well apart from the other values.
    """
    distinct, counts = np.unique(values, return_counts=True)
    customary = np.isin(distinct, _CUSTOMARY)
    repeated = counts >= _REPEATED * np.where(customary, 1, np.median(counts))
    plain = np.flatnonzero(~customary)
    if len(plain) > _SCALE:  # each end is judged against the values inside it
        plain = plain[int(repeated[plain[0]]) : len(plain) - int(repeated[plain[-1]])]
    if len(plain) < 2:
        return np.zeros(len(values), bool)
    low, high = distinct[plain[[0, -1]]]
    gap = np.maximum(low - distinct, distinct - high)
    if len(plain) < _SCALE:
        is_scale = (np.diff(distinct[plain]) == 1).all()
        coded = customary & (gap > 1) & (gap >= (high - low) * (1 if is_scale else _REMOTE))
    else:
        spread = np.ptp(np.quantile(distinct[plain], [0.25, 0.75]))
        impossible = (distinct < 0) & (low >= 0) & (gap > 2)
        coded = repeated & (gap > np.where(customary, spread / 2, _REMOTE * (high - low)))
        coded |= customary & (impossible | (gap > high - low))
    # One 9 above a column of small counts is as likely to be real.
    return np.isin(values, distinct[coded & ((counts > 1) | (np.abs(distinct) > 90))])
