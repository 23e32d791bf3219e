"""Fit a table by any estimator, and find which coefficients separation makes infinite.

Under separation (Albert and Anderson, 1984), the points at which the classes still overlap
determine the other coefficients.
"""

from typing import NamedTuple

import numpy as np

from noiselevel.data.design import Design
from noiselevel.data.limits import TableError
from noiselevel.data.terms import Term
from noiselevel.errors import Refusal
from noiselevel.estimators.estimator import Estimator, Fits
from noiselevel.estimators.minimiser import MAXIMUM_LIKELIHOOD, Minimiser
from noiselevel.estimators.registry import build_estimator, entry_names
from noiselevel.estimators.separation import (
    estimable,
    needed_terms,
    overlapping,
    resumed,
    short_descent,
    weighted_only,
)
from noiselevel.estimators.status import Status
from noiselevel.estimators.tuning import Tuned
from noiselevel.measurement.inference.cross_validation import assign_folds
from noiselevel.numerics.arrays import Floats, Mask, invert_definite, scaled_rows
from noiselevel.numerics.points import Points
from noiselevel.numerics.standardise import unit_variance

_SEED = 0  # so that an estimator that draws at random gives a table the same fit every time


class Fitted(NamedTuple):
    """An estimator's fit to a whole table."""

    estimator: str  # its name in the tables
    method: Estimator
    fits: Fits
    points: Points  # in the units of the fit; under separation, only those that overlap
    separated: bool

    @property
    def beta(self) -> Floats:
        return self.fits.line[0]

    @property
    def ok(self) -> bool:
        return not self.separated and self.fits.status[0] == Status.OK


def fit_likelihood(design: Design) -> Fitted:
    """Fit by maximum likelihood. Under separation, give the limits of the finite coefficients."""
    points, name = design.points, MAXIMUM_LIKELIHOOD.name
    trial, part, kept = short_descent(points), points, np.ones(len(design.terms), bool)
    overlap = overlapping(points, trial)
    if (separated := overlap is not points) and overlap.has_both_classes[0]:
        kept, part, trial = resumed(overlap, trial)
    if not trial.converged[0]:
        return fit_table(design, name, overlap if separated else None)
    fits = Fits.blank(part)._replace(line=trial.beta, covariance=invert_definite(trial.hessian)[0])
    fits.estimated[:] = True
    return Fitted(name, MAXIMUM_LIKELIHOOD, fits.widened(kept), overlap, separated)


def fit_table(design: Design, entry: object, overlap: Points | None) -> Fitted:
    """Fit a table by an estimator's entry. Under separation, `overlap` has the points that overlap.

    An estimator that minimises a sum of losses is then fitted to those points, which gives the
    limits of the coefficients that stay finite.
    """
    name, method, points = entry_names([entry])[0], build_estimator(entry), design.points
    if overlap is not None and minimises_loss(method):
        part = overlap if overlap.positives.any() else points  # complete separation has none
        return Fitted(name, method, _fit_part(part, method), overlap, separated=True)
    if method.in_own_units:
        points = _in_own_units(design)
    try:
        if isinstance(method, Tuned):  # the table's own folds keep each group together
            fits = method.fit_on_folds(
                points, *assign_folds(design.cases).stacked(points.design)[1:]
            )
        else:
            fits = method.fit(points, np.random.default_rng(_SEED))
    except Refusal as reason:
        raise TableError(f"the estimator {name} cannot fit this table: {reason}") from None
    return Fitted(name, method, fits.all_or_nothing(), points, separated=False)


def minimises_loss(method: Estimator) -> bool:
    """Whether the method minimises the sum of its `loss`, with no penalty and no rebalancing."""
    return isinstance(method, Minimiser) and method.needs_overlap and method.loss is not None


def _in_own_units(design: Design) -> Points:
    units, size = scaled_rows(design.to_units)
    values = np.linalg.inv(units).T @ design.points.design[0] / size[:, None]
    # Undoing the standardisation leaves rounding error, and an indicator should be exactly 0 or 1.
    whole = np.round(values)
    is_whole = np.abs(values - whole).max(axis=1) <= 1e-12 * np.abs(values).max(axis=1)
    return design.points._replace(design=np.where(is_whole[:, None], whole, values)[None])


def _fit_part(points: Points, estimator: Estimator) -> Fits:
    """A fit in which a term that these points cannot determine gets the coefficient 0."""
    kept = estimable(points)
    return estimator.fit(weighted_only(points).with_terms(kept)).all_or_nothing().widened(kept)


def diverging(design: Design, overlap: Points) -> Mask:
    """Mark the terms that the overlapping points do not determine, whose estimates are infinite."""
    units = scaled_rows(design.to_units)[0]
    return np.linalg.norm(units @ overlap.null_space(), axis=1) > 1e-7


def separating_terms(design: Design, overlap: Points) -> list[Term]:
    """A minimal set of terms that accounts for all of the separation."""
    suspects = np.flatnonzero(diverging(design, overlap)[1:]) + 1
    by_term = overlap._replace(design=design.by_term.design)
    # The last suspects are dropped first, so those that follow the outcome most closely lead.
    cases, values = design.cases, unit_variance(design.by_term).points.design[0, suspects]
    closeness = np.abs(values @ (cases.mass * cases.y)).astype(np.float32)
    suspects = suspects[np.argsort(-closeness, kind="stable")]
    return [design.terms[j] for j in needed_terms(design.by_term, by_term, suspects)]
