"""Find the columns that give the outcome away, as one that is known only afterwards does.

Several columns are judged together by their held-out gain. One column is judged by how it ranks
the rows, which also shows when an outlier spoils the fit or no rows can be held out.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from noiselevel.data.cases import Cases, totals
from noiselevel.data.column import Column, as_floats, is_category
from noiselevel.data.notices import Notice
from noiselevel.data.preparation.missing_values import filled
from noiselevel.measurement.inference.assessment import EVENTS_A_TERM, SMALL_GAIN, Assessment
from noiselevel.measurement.inference.cross_validation import validate_ridge
from noiselevel.measurement.inference.effects import Effects
from noiselevel.measurement.inference.prediction_model import held_out_model
from noiselevel.metrics.definitions import AUC
from noiselevel.numerics.arrays import Floats, Index, Mask
from noiselevel.numerics.losses import CROSS_ENTROPY

# All are judgements. A gain, an AUC and a correlation of gaps that honest predictors seldom reach:
_GAIN, _AUC, _CORRELATION = 0.9, 0.98, 0.7
_FEW = 10  # variables; a fit that needs more, as on an image's pixels, points to none of them
_NAMED, _MINOR = 3, 0.05  # the most leading variables, and the least that each adds to their R²
_ROUNDING = 1e-9  # the share of a variance that may be rounding error


def has_leak(notices: list[Notice]) -> bool:
    return any(found.kind.startswith("giveaway") for found in notices)


def _parts(main: Assessment, rows: Index, cases: Cases) -> Iterator[tuple[str, Floats]]:
    """Each variable's part of the logit, about its mean, in the cross-validated estimator's fit."""
    design = main.design
    variables = np.array([term.variable for term in design.encoder.terms])
    slopes = held_out_model(main).line[1:] / design.all_to_units.diagonal()[1:]
    for name in dict.fromkeys(variables.tolist()):
        own = np.flatnonzero(variables == name)
        part = slopes[own] @ design.with_redundant.design[0][np.ix_(1 + own, rows)]
        yield name, part - cases.mean(part)


def leading_variables(main: Assessment) -> list[str]:
    """The few variables whose parts of the logit best explain the fitted risks, the best first.

    No table shows whether a column was known beforehand, so its owner is told which to check. They
    are chosen by forward selection, since correlated columns can have large parts that cancel.
    """
    assert main.held_out is not None
    rows, cases = main.design.cases.thinned()
    risk = expit(main.held_out.in_sample[rows])
    shown = {term.variable for term in main.design.terms}  # and not called redundant
    names, parts = zip(
        *(pair for pair in _parts(main, rows, cases) if pair[0] in shown), strict=True
    )
    values = np.array([*parts, risk - cases.mean(risk)]) * np.sqrt(cases.mass)
    left = values @ values.T  # the covariances that the chosen parts leave unexplained
    floor, chosen = _ROUNDING * left.diagonal()[:-1], list[str]()
    least = _MINOR * left[-1, -1]
    while len(chosen) < _NAMED:
        own = left.diagonal()[:-1]
        explained = left[-1, :-1] ** 2 / np.where(own > floor, own, np.inf)
        if explained[best := int(explained.argmax())] <= least and chosen:
            break
        chosen.append(names[best])
        left -= np.outer(left[best], left[best]) / (own[best] or 1)
    return chosen


def tell_together(main: Assessment) -> list[str]:
    """The few variables that give the outcome away in held-out rows, or an empty list.

    Those that move the logit most are pruned by backward elimination.
    """
    if (folds := main.folds) is None or main.gain.value < _GAIN:
        return []
    points, (rows, cases) = main.design.with_redundant, main.design.cases.thinned()
    variables = np.array([term.variable for term in main.design.encoder.terms])
    spreads = {name: cases.mean(part**2) for name, part in _parts(main, rows, cases)}

    def gain(names: list[str]) -> float:
        design = points.design[:, np.r_[True, np.isin(variables, names)]]
        return validate_ridge(points._replace(design=design), folds).score(CROSS_ENTROPY).gain.value

    names = sorted(spreads, key=spreads.__getitem__, reverse=True)[:_FEW]
    if (most := gain(names)) < _GAIN:
        return []
    for name in names[::-1]:
        if (rest := [other for other in names if other != name]) and gain(rest) > most - SMALL_GAIN:
            names = rest
    return names


def tell_exactly(effects: Effects) -> list[str]:
    """The few variables that separate more rows than chance could, or an empty list.

    A ridge fit misses them if the outcome lies in a small difference, as between two dates.
    """
    terms = effects.separating
    is_few = len(terms) <= min(_FEW, effects.design.events / EVENTS_A_TERM)
    return [*dict.fromkeys(t.variable for t in terms)] if effects.is_exact and is_few else []


def gaps_tell(gaps: Mask, cases: Cases) -> bool:
    covariance = np.cov(gaps, cases.y, aweights=cases.count, ddof=0)
    is_correlated = covariance[0, 1] ** 2 >= _CORRELATION**2 * covariance.diagonal().prod()
    return bool(is_correlated) or _ranks_too_well(gaps.astype(float), cases)


def values_tell(column: Column, cases: Cases) -> bool:
    """Whether the outcome is told by a column's number, or by the rate at each of its levels."""
    scores = as_floats(filled(column))
    if is_category(column):
        level = scores.astype(np.intp)
        events, size = (totals(level, cases.count * rows) for rows in (cases.rarer, True))
        # A level's only event is no evidence, or else any fine category would tell the outcome.
        scores = (np.where(events > 1, events, 0) / np.maximum(size, 1))[level]
    return _ranks_too_well(scores, cases)


def _ranks_too_well(scores: Floats, cases: Cases) -> bool:
    auc = AUC.compute(cases.predictions(scores))
    return max(auc, 1 - auc) >= _AUC
