"""Test that no predictor has any effect, by a test that is valid for the table at hand.

Independent cases get the likelihood ratio, or with few events a permutation test of the score.
Under groups or weights it is the generalised score test (Boos, 1992).
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtrc, fdtrc

from noiselevel.data.cases import Cases
from noiselevel.data.design import Design
from noiselevel.estimators.maximum_likelihood import flat_line
from noiselevel.measurement.inference.fits import Fitted
from noiselevel.numerics.arrays import Floats, Mask
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.numerics.newton import Searches, Steps, descend, total_loss
from noiselevel.numerics.points import Points
from noiselevel.numerics.standardise import unit_variance

_SETTLED = 1e-8  # nats left to gain, which ends the search where classes are separated
_MOST_STEPS = 40  # a separated table that is still moving has a p-value of 0 by then
PERMUTATIONS = 1999  # so that a p-value near 0.05 has a standard error of 0.005
# The sandwich is trusted alone once each term rests on so many draws of the rarer class. With
# fewer it is too small whenever a rare level happens to lack events. Chosen by simulation.
_MANY_UNITS = 20
_ROUNDING = 1e-9  # a variance under this share of that for independent cases counts as none


class Test(NamedTuple):
    name: str
    p_value: float


def test_predictors(design: Design, likelihood: Fitted | None) -> Test:
    """Test that no predictor has an effect, by the test that suits the sampling design.

    `likelihood` is the maximum-likelihood fit, or None if the events are too few for it.
    """
    points, cases = design.points, design.cases.cautious
    fitted = likelihood
    if cases.classes_fixed:  # sampling by outcome leaves the unweighted test exact, and strongest
        cases, fitted = replace(cases, weight=np.ones(len(cases.y)), classes_fixed=False), None
        points = _counted(points, cases)
    if not cases.is_simple:
        return Test("design-based score test", _generalised_score(points, cases))
    if likelihood is None:
        every = _counted(design.with_redundant, cases)
        return Test("permutation score test", _permuted_score(every, cases))
    return Test("likelihood-ratio test", _likelihood_ratio(points, fitted))


def _counted(points: Points, cases: Cases) -> Points:
    return Points(points.design, (cases.count * cases.y)[None], (cases.count * ~cases.y)[None])


def _likelihood_ratio(points: Points, likelihood: Fitted | None) -> float:
    flat, least = flat_and_least(points, likelihood)
    return float(chdtrc(points.design.shape[1] - 1, max(2 * (flat - least), 0)))


def flat_and_least(points: Points, likelihood: Fitted | None) -> tuple[float, float]:
    """The total cross-entropy of the base rate, and the least of any line.

    `likelihood` only saves time. It is a fit to these points by their first terms, or by all.
    """

    def settled(_: Searches, steps: Steps) -> Mask:
        return steps.decrement < _SETTLED

    objective, start = total_loss(CROSS_ENTROPY), flat_line(points)
    flat = CROSS_ENTROPY.terms(points.logit(start), *points[1:]).value[0]
    if likelihood and np.isfinite(likelihood.beta).all():
        start[0, : len(likelihood.beta)] = likelihood.beta
        points = likelihood.points._replace(design=points.design)  # separated points cost nothing
    return flat, descend(objective, points, start, max_steps=_MOST_STEPS, give_up=settled).value[0]


def _permuted_score(points: Points, cases: Cases) -> float:
    """The permutation p-value of the score test that no predictor has an effect.

    The statistic is Rao's, with a ridge of terms / cases on the correlations. That vanishes in a
    long table, and in a wide one it keeps the directions that are only noise from taking over.
    """
    values, total = unit_variance(points).points.design[0, 1:], cases.units()
    correlation = (values * (cases.count / total)) @ values.T
    root = np.linalg.cholesky(correlation + len(values) / total * np.eye(len(values)))
    whitened = np.linalg.solve(root, values).T
    observed = np.square((cases.count * cases.rarer) @ whitened).sum()

    rng, size = np.random.default_rng(0), cases.units(cases.rarer)
    chosen = np.concatenate([rng.choice(total, size, replace=False) for _ in range(PERMUTATIONS)])
    rows = np.searchsorted(np.cumsum(cases.count), chosen, side="right")
    members = (np.ones(len(rows)), rows, size * np.arange(PERMUTATIONS + 1))
    permuted = np.square(csr_array(members, (PERMUTATIONS, len(whitened))) @ whitened).sum(axis=1)
    as_large = np.count_nonzero(permuted >= observed - _ROUNDING * size)
    return float((1 + as_large) / (1 + PERMUTATIONS))


def _generalised_score(points: Points, cases: Cases) -> float:
    """The p-value of the generalised score test that no predictor has an effect.

    With many independent units (groups, or else cases), the score is compared with its sandwich
    covariance. With few, it is compared with a modelled covariance. The sandwich then only corrects
    the statistic's distribution, as Rao and Scott (1984) do, and the larger p-value is kept.
    """
    centred = unit_variance(points).points.design[0, 1:]
    terms, residual = len(centred), np.where(cases.y, 1 - cases.rate, -cases.rate)
    spread = (centred * cases.mass) @ centred.T / cases.mass.sum()
    floor = _ROUNDING * (cases.count @ (cases.weight * residual) ** 2) * spread
    scores = centred * residual
    score, free = scores @ cases.mass, cases.units(cases.rarer) - 1
    if cases.group is not None:  # uncentred, a few groups' scores would count signal as variance
        scores -= (score / cases.mass.sum())[:, None]
    sandwich = cases.covariance_of_sum(scores) + floor
    if min(_effective_units(cases, centred), free / terms) >= _MANY_UNITS:
        groups = cases.units()
        hotelling = score @ np.linalg.solve(sandwich, score)
        ratio = hotelling * (groups - terms) / ((groups - 1) * terms)
        return float(fdtrc(terms, groups - terms, ratio))
    modelled = _modelled_covariance(cases, centred, residual, spread) + floor
    statistic = float(score @ np.linalg.solve(modelled, score))
    design_effects = np.linalg.solve(modelled, sandwich)
    corrected = _rao_scott(statistic, design_effects, math.inf if cases.group is None else free)
    return max(float(chdtrc(terms, statistic)), corrected)


def _effective_units(cases: Cases, centred: Floats) -> float:
    """The least, over the terms, of the effective number of groups or cases of the rarer class.

    It is Kish's size for the term's weighted squares, times the rarer class's share of the units.
    """
    fewest = math.inf
    for values in centred:
        if cases.group is None:
            shares = cases.weight * values**2
            size = (cases.count @ shares) ** 2 / (cases.count @ shares**2)
        else:
            shares = np.bincount(cases.group, cases.mass * values**2)
            size = shares.sum() ** 2 / (shares @ shares)
        fewest = min(fewest, size)
    return fewest * cases.units(cases.rarer) / cases.units()


def _modelled_covariance(cases: Cases, centred: Floats, residual: Floats, spread: Floats) -> Floats:
    """The score's covariance, if the predictors were drawn without regard to outcomes and weights.

    Each group's total residual multiplies what its rows have in common, and each case's own
    residual multiplies the rest.
    """
    alone = cases.count @ (cases.weight * residual) ** 2
    if cases.group is None:
        return alone * spread
    together = cases.covariance_of_sum(residual[None].copy())[0, 0]
    mass, squares = (np.bincount(cases.group, cases.mass * w) for w in (1, cases.weight))
    totals = np.array([np.bincount(cases.group, cases.mass * row) for row in centred])
    free = np.sum(mass - squares / mass)  # the cases beyond one a group
    within = (cases.mass.sum() * spread - (totals / mass) @ totals.T) / max(free, 1)
    # Where a term varies only within groups, chance can make its common part negative.
    root = np.linalg.cholesky(spread)
    shares, directions = np.linalg.eigh(np.linalg.solve(root, np.linalg.solve(root, within).T))
    shares, directions = shares.clip(0, 1), root @ directions
    return (directions * (together * (1 - shares) + alone * shares)) @ directions.T


def _rao_scott(statistic: float, design_effects: Floats, free: float) -> float:
    """The p-value of a weighted sum of χ² variables, by Satterthwaite's approximation.

    `free` is the degrees of freedom of the covariance that gave the design effects.
    """
    if not free:
        return 1.0
    total = np.trace(design_effects)
    terms = total**2 / np.trace(design_effects @ design_effects)
    if math.isinf(free):
        return float(chdtrc(terms, terms * statistic / total))
    return float(fdtrc(terms, terms * free, statistic / total))
