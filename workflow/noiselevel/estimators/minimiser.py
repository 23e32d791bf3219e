"""The steps shared by every estimator that minimises an objective (an M-estimator).

`Minimiser` sets aside data sets with one class or with separation, calls the method's own solver on
the rest, and gives each fit its status.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from noiselevel.estimators import maximum_likelihood
from noiselevel.estimators.covariance import sandwich_by_class
from noiselevel.estimators.estimator import Cost, Estimator, Fits, Needs, Solution
from noiselevel.estimators.separation import separated, separated_by_one_term, trial_fit
from noiselevel.estimators.status import Status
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

    def fit(self, points: Points, rng: np.random.Generator | None = None) -> Fits:
        fits = Fits.blank(points)
        status, trial = fits.status, None
        if self.needs_overlap and points.design.shape[1] > 2:  # this spares a long trial fit
            status[(status == Status.OK) & separated_by_one_term(points)] = Status.SEPARATED
        solvable = undecided = status == Status.OK
        # The solvers keep their digits when positives are the rarer class.
        swap = (points.positives.sum(axis=1) > points.negatives.sum(axis=1))[:, None]
        if swap.any():
            points = points._replace(
                positives=np.where(swap, points.negatives, points.positives),
                negatives=np.where(swap, points.positives, points.negatives),
            )
        if self.needs_overlap:
            mixed = points.take(undecided)
            trial = trial_fit(mixed)
            status[np.flatnonzero(undecided)[separated(mixed, trial)]] = Status.SEPARATED
            solvable = status == Status.OK
        if not solvable.any():
            return fits

        is_likelihood, tried = self.solve is maximum_likelihood.solve, solvable[undecided]
        if is_likelihood and trial and trial.converged[tried].all():  # the trial fit is the answer
            solution = maximum_likelihood.solution(Descent._make(part[tried] for part in trial))
        else:
            solution = self.solve(points.take(solvable))
        found, covariance, unbounded = solution
        ok = found.converged & ~unbounded
        failure = np.where(unbounded, Status.UNBOUNDED, Status.NOT_CONVERGED)
        status[solvable] = np.where(ok, Status.OK, failure)
        fitted = np.flatnonzero(solvable)[ok]
        fits.beta[fitted] = np.where(swap[solvable], -found.beta, found.beta)[ok]
        fits.covariance[fitted] = covariance[ok]
        fits.infimum[solvable] = np.where(unbounded, found.value, np.nan)
        return fits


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
