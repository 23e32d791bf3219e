"""The steps shared by every estimator that minimises an objective (an M-estimator).

`Minimiser` sets aside data sets with one class, follows separated ones to where their descent
stops, calls the method's own solver on the rest, and gives each fit its status.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from noiselevel.estimators import maximum_likelihood
from noiselevel.estimators.covariance import sandwich_by_class
from noiselevel.estimators.divergence import fit_separated, newton_directions
from noiselevel.estimators.estimator import Cost, Estimator, Fits, Needs, Solution
from noiselevel.estimators.separation import (
    along_single_terms,
    loss_of_one_error,
    separating_directions,
    trial_fit,
)
from noiselevel.estimators.status import Status
from noiselevel.numerics.arrays import Floats, Mask
from noiselevel.numerics.losses import CROSS_ENTROPY, Loss
from noiselevel.numerics.newton import Descent, descend, total_loss
from noiselevel.numerics.points import Points


@dataclass(frozen=True)
class Minimiser(Estimator):
    """An estimator whose objective, perhaps penalised, is symmetric in the two classes."""

    name: str
    label: str
    solve: Callable[[Points], Solution]
    cost: Cost
    loss: Loss | None = None
    needs: Needs = Needs.WEIGHTED_SUMS  # the objective is a sum over the rows
    needs_overlap: bool = True  # whether it has no finite estimate under separation
    in_own_units: bool = False
    is_profiled: bool = field(default=False, compare=False)  # since the fits are the same

    def fit(self, points: Points, rng: np.random.Generator | None = None) -> Fits:
        return self._fit(points, np.ones(points.design.shape[:2], bool))

    def fit_kept(self, points: Points, kept: Mask, rng: np.random.Generator | None = None) -> Fits:
        """Maximum likelihood holds the other terms at 0, so a stack need not be divided."""
        if self.solve is maximum_likelihood.solve and kept.shape[1] > 2:
            return self._fit(points, kept)
        return super().fit_kept(points, kept, rng)

    def _fit(self, points: Points, kept: Mask) -> Fits:
        # The solvers keep their digits when positives are the rarer class.
        swap = (points.positives.sum(axis=1) > points.negatives.sum(axis=1))[:, None]
        if swap.any():
            points = points._replace(
                positives=np.where(swap, points.negatives, points.positives),
                negatives=np.where(swap, points.positives, points.negatives),
            )
        fits, solvable, trial = Fits.blank(points), points.has_both_classes, None
        if self.needs_overlap:
            directions, trial = _separation(points, kept, solvable)
            if (separated := np.any(directions, axis=1)).any():
                found = fit_separated(
                    self, points.take(separated), kept[separated], directions[separated]
                )
                fits.put(separated, found)
            solvable = solvable & ~separated
        if solvable.any():
            fits.put(solvable, self._solved(points.take(solvable), kept[solvable], trial))
        return fits._replace(line=np.where(swap, -fits.line, fits.line))

    def _solved(self, points: Points, kept: Mask, trial: Descent | None) -> Fits:
        if self.solve is maximum_likelihood.solve:
            found, covariance, unbounded = maximum_likelihood.solve(points, kept, trial)
        else:
            found, covariance, unbounded = self.solve(points)
        ok = found.converged & ~unbounded
        failure = np.where(unbounded, Status.UNBOUNDED, Status.NOT_CONVERGED)
        return Fits(
            line=found.beta,  # as in R's glm, a descent that does not converge still predicts
            estimated=ok[:, None] & kept,
            covariance=np.where(ok[:, None, None], covariance, np.nan),
            status=np.where(ok, Status.OK, failure),
            infimum=np.where(unbounded, found.value, np.nan),
        )


def _separation(points: Points, kept: Mask, wanted: Mask) -> tuple[Floats, Descent | None]:
    """A separating direction, or 0, for each `wanted` data set, and the others' trial fits."""
    directions = np.zeros(points.design.shape[:2])
    if points.design.shape[1] > 2:  # this spares a long trial fit
        directions = along_single_terms(points, kept) * wanted[:, None]
    undecided = wanted & ~np.any(directions, axis=1)
    part, kept = points.take(undecided), kept[undecided]
    trial = trial_fit(part, kept)
    found = separating_directions(part, trial, kept)
    if trial is not None:
        separated = np.any(found, axis=1)
        # A trial that is left with ties has found that the separation is not complete.
        if (split := separated & (trial.value < loss_of_one_error(part))).any():
            found[split] = newton_directions(part.take(split), kept[split], found[split])
        trial = Descent._make(values[~separated] for values in trial)
    directions[undecided] = found
    return directions, trial


def _local_minimum(loss: Loss, points: Points) -> Solution:
    """The local minimum reached from maximum likelihood, with a sandwich covariance."""
    start = maximum_likelihood.solve(points).descent.beta
    found = descend(total_loss(loss), points, start, loss, may_diverge=True)
    with np.errstate(invalid="ignore"):
        covariance = sandwich_by_class(points, found.beta, loss).sum(axis=0)
    return Solution(found, covariance)


def local_minimiser(loss: Loss) -> Minimiser:
    """The estimator of a loss that has no solver of its own. The cost is that of focal loss."""
    return Minimiser(loss.name, loss.label, partial(_local_minimum, loss), Cost(4, 3), loss)


MAXIMUM_LIKELIHOOD = Minimiser(
    "cross_entropy", "maximum likelihood", maximum_likelihood.solve, Cost(1, 1), CROSS_ENTROPY
)
