"""Build a population from stated predictors, from rows and coefficients, or from rows and risks."""

from collections.abc import Sequence
from dataclasses import astuple, replace
from typing import NamedTuple

import numpy as np

from noiselevel.errors import Refusal
from noiselevel.estimators.minimiser import MAXIMUM_LIKELIHOOD
from noiselevel.estimators.status import Status
from noiselevel.numerics.arrays import Floats
from noiselevel.numerics.points import Points
from noiselevel.numerics.standardise import independent_columns, rescale
from noiselevel.parsing.numbers import read_prevalence
from noiselevel.populations.weighted_rows.copula import Copula
from noiselevel.populations.weighted_rows.generator import Generator
from noiselevel.populations.weighted_rows.population import RowPopulation
from noiselevel.populations.weighted_rows.reduction import systematic_rows
from noiselevel.populations.weighted_rows.rows import Rows
from noiselevel.populations.weighted_rows.samplers import StatedRows, WithEffects
from noiselevel.populations.weighted_rows.targets import Ranking, Targets, intercept_for

_NO_EFFECT = 1e-9  # a standardised slope below which a fit to risks shows only rounding error
# For a generator. These are judgements, which keep the error of a rate of 2% near 0.1% of it.
_PARTS, _REPLICAS = 32, 8
_DRAWN_A_PART, _VALUES_A_PART, _KEPT_A_PART = 2**16, 2**21, 2**12
_FEWEST_EFFECTIVE = 1000  # rows, which give the rate of events to 3%


class Move(NamedTuple):
    """What brings log odds to their targets: a factor on them, and a line that is then added."""

    factor: float
    line: Floats

    def of(self, rows: Rows) -> Rows:
        return replace(rows, logit=self.factor * rows.logit + self.line @ rows.design)


def from_copula(
    terms: Sequence[str], copula: Copula, slopes: Floats, tested: int, targets: Targets
) -> RowPopulation:
    """Build the population of stated predictors whose log odds ratios are `slopes`.

    The targets must include the prevalence.
    """
    # This needs SciPy, which is slow to import.
    from noiselevel.populations.weighted_rows.importance_sampling import weighted_rows

    found = []

    def truth(design: Floats, share: Floats) -> Floats:
        found.append(_on_target(design, share, np.append(0, slopes), tested, targets))
        return found[-1] @ design

    rows, replicas = weighted_rows(copula, truth, is_curved=False)
    replicas = [replace(own, logit=found[-1] @ own.design) for own in replicas]
    stated = StatedRows(copula, found[-1], tuple(replicas))
    return RowPopulation(tuple(terms), found[-1], tested, rows, stated)


def from_effects(
    terms: Sequence[str], source: WithEffects, slopes: Floats, tested: int, targets: Targets
) -> RowPopulation:
    """As `from_copula`, for a truth with further effects, which is not logistic in the terms."""
    from noiselevel.populations.weighted_rows.importance_sampling import weighted_rows

    line, moves = np.append(0, slopes), []

    def as_stated(design: Floats, share: Floats) -> Rows:
        return Rows(design, share, line @ design + source.added(design))

    def truth(design: Floats, share: Floats) -> Floats:
        moves.append(move_for(rows := as_stated(design, share), tested, targets))
        return moves[-1].of(rows).logit

    rows, replicas = weighted_rows(source.copula, truth, is_curved=True)
    move = moves[-1]
    moved = tuple(move.of(as_stated(own.design, own.share)) for own in replicas)
    stated = StatedRows(source, move.factor * line + move.line, moved, move.factor)
    return RowPopulation(tuple(terms), best_fit(rows), tested, rows, stated)


def from_generator(source: Generator, tested: int, targets: Targets) -> RowPopulation:
    """Build the population of a user's function from many of its rows, of which few are kept.

    They are drawn in independent parts, and each is thinned to the rows that matter most. So the
    parts are replicas, whose spread shows the error of the whole.
    """
    width = 1 + len(source.terms)
    size = min(_DRAWN_A_PART, _VALUES_A_PART // width)
    parts: list[Rows] = []
    for seed in range(_PARTS):
        design, logit = source.draw(np.random.default_rng(seed), size)
        drawn = Rows(design, np.full(size, 1 / size), logit)
        if not parts:  # which rows matter depends on the targets, but only roughly
            rough = move_for(drawn, tested, targets._replace(effect=None))
        kept, start = min(_KEPT_A_PART, size // 4), (seed + 0.5) / _PARTS
        chosen, share = systematic_rows(rough.of(drawn), kept, start)
        parts.append(replace(drawn.take(chosen), share=share / share.sum()))
    design, share, logit = map(np.hstack, zip(*map(astuple, parts), strict=True))
    rows = Rows(design, share / _PARTS, logit)
    move = move_for(rows, tested, targets)
    rows, replicas = move.of(rows), tuple(map(move.of, parts))
    _require_enough(rows, source.terms, _PARTS * size)
    stated = StatedRows(source, move.line, replicas[:_REPLICAS], move.factor)
    return RowPopulation(source.terms, best_fit(rows), tested, rows, stated)


def _require_enough(rows: Rows, terms: Sequence[str], drawn: int) -> None:
    """Refuse a generator whose rows cannot stand for it, or cannot decide every coefficient."""
    read_prevalence(rows.prevalence)
    rarer = rows.outcomes[int(rows.log_odds > 0)]
    if (effective := rarer.sum() ** 2 / (rarer @ rarer)) < _FEWEST_EFFECTIVE:
        raise Refusal(
            f"its events rest on about {effective:,.0f} of {drawn:,} rows, too few to stand for "
            "it. Let the function make commoner events, or state the population"
        )
    kept = independent_columns(rescale(rows.design[1:].T, np.ones(len(rows)), rows.share).points)
    if not kept.all():
        raise Refusal(
            f"the term {terms[int(kept[1:].argmin())]!r} is constant, or the others imply it; "
            "leave it out. The intercept is added for you"
        )


def from_coefficients(
    terms: Sequence[str],
    design: Floats,
    share: Floats,
    coefficients: Floats,
    tested: int,
    targets: Targets,
    lower_order: Sequence[int] = (),
) -> RowPopulation:
    """Build the population of a table's distinct rows, with a logistic model as the truth.

    `design` is (terms + 1, rows). The coefficients are first moved to meet the targets.
    `lower_order` has the places of the terms that the tested one builds on.
    """
    prevalence = targets.prevalence or Rows(design, share, coefficients @ design).prevalence
    targets = targets._replace(prevalence=prevalence)
    true = _on_target(design, share, coefficients, tested, targets, lower_order)
    return RowPopulation(tuple(terms), true, tested, Rows(design, share, true @ design))


def from_risks(
    terms: Sequence[str], rows: Rows, tested: int, targets: Targets, lower_order: Sequence[int] = ()
) -> RowPopulation:
    """Build the population of a table's distinct rows, with their risks moved to the targets.

    The true log odds need not be linear in the terms.
    """
    rows = move_for(rows, tested, targets, lower_order).of(rows)
    return RowPopulation(tuple(terms), best_fit(rows), tested, rows)


def move_for(rows: Rows, tested: int, targets: Targets, lower_order: Sequence[int] = ()) -> Move:
    """The move to the targets. Their effect is the tested term's in the best logistic fit."""
    if targets == Targets():
        return Move(1.0, np.zeros(len(rows.design)))
    prevalence, factor = targets.prevalence or rows.prevalence, 1.0
    if targets.auc is not None:
        factor = Ranking(rows.logit, rows.share).factor_for(targets.auc, prevalence)
    direction = _direction(rows.design, rows.share, tested, lower_order)

    def tilted(slope: float) -> Move:
        score = factor * rows.logit + slope * direction @ rows.design[1:]
        intercept = intercept_for(score, rows.share, prevalence)
        return Move(factor, np.append(intercept, slope * direction))

    if (effect := targets.effect) is None:
        return tilted(0)
    from scipy.optimize import newton  # slow to import, and only `size` sets an effect

    def excess(slope: float) -> float:
        return float(best_fit(tilted(slope).of(rows))[1 + tested] - effect)

    # Under a wrong model, the best fit moves by a little more or less than the truth does.
    return tilted(newton(excess, -excess(0)))


def _on_target(
    design: Floats,
    share: Floats,
    coefficients: Floats,
    tested: int,
    targets: Targets,
    lower_order: Sequence[int] = (),
) -> Floats:
    prevalence, auc, effect = targets
    assert prevalence is not None
    slopes = coefficients[1:].copy()
    if auc is not None:
        slopes *= Ranking(slopes @ design[1:], share).factor_for(auc, prevalence)
    if effect is not None:
        slopes += (effect - slopes[tested]) * _direction(design, share, tested, lower_order)
        slopes[tested] = effect  # without rounding error, since 0 is the null hypothesis
    return np.append(intercept_for(slopes @ design[1:], share, prevalence), slopes)


def _direction(design: Floats, share: Floats, tested: int, lower_order: Sequence[int]) -> Floats:
    """How every slope moves when the tested one rises by 1.

    Raising the slope of age:sex alone would also change the effect of sex at every age but 0. So
    the log odds move along the tested term's residual from its least-squares regression on the
    lower-order terms. That keeps their average effects, wherever a column has its zero.
    """
    direction = np.eye(len(design) - 1)[tested]
    if lower_order:
        values = design[1:][[tested, *lower_order]]
        values = (values - (values @ share)[:, None]) * np.sqrt(share)
        spread = np.linalg.norm(values[1:], axis=1)
        explained = np.linalg.lstsq(values[1:].T / spread, values[0])[0] / spread
        direction[list(lower_order)] = -explained
    return direction


def best_fit(rows: Rows) -> Floats:
    """The coefficients of least expected cross-entropy, which maximum likelihood tends to."""
    centre, spread = rows.moments(rows.information)
    design, positives, negatives = rows.points
    standard = (design - np.append(0, centre)[:, None]) / np.append(1, spread)[:, None]
    fits = MAXIMUM_LIKELIHOOD.fit(Points(standard, positives, negatives))
    if fits.status[0] != Status.OK:
        raise Refusal("no logistic model with finite coefficients fits its risks best")
    slopes = np.where(np.abs(fits.beta[0, 1:]) < _NO_EFFECT, 0, fits.beta[0, 1:]) / spread
    return np.append(fits.beta[0, 0] - slopes @ centre, slopes)
