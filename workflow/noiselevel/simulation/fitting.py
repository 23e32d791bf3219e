"""Fit a stack of a population's samples, and give the fits in the terms' own units."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from noiselevel.estimators.estimator import Estimator
from noiselevel.estimators.likelihood_ratio import likelihood_ratios
from noiselevel.estimators.minimiser import MAXIMUM_LIKELIHOOD
from noiselevel.estimators.models import Lines, Models, OneClassifier
from noiselevel.estimators.redundant_terms import dependence
from noiselevel.estimators.status import Status
from noiselevel.numerics.arrays import Floats
from noiselevel.numerics.points import Points
from noiselevel.populations.population import Population


class Estimates(NamedTuple):
    status: NDArray[np.str_]
    lines: Floats  # (r, k + 1): the models that predict, with the intercept first
    coefficients: Floats  # those of the lines that are estimates, and otherwise NaN
    errors: Floats  # (r, k), of the slopes
    classifier: OneClassifier | None = None  # in place of the line, in a stack of one
    ratios: Floats | None = None  # (r, j, k): the likelihood-ratio statistics of the hypotheses

    @property
    def models(self) -> Models:
        return self.classifier or Lines(self.lines)


@np.errstate(over="ignore", invalid="ignore")  # a user's function may return any number
def fit_stack(
    estimator: Estimator,
    population: Population,
    samples: Points,
    rng: np.random.Generator,
    hypotheses: Floats | None = None,
) -> Estimates:
    """Fit each sample, without the terms that are redundant in it.

    `hypotheses` (j, k) has values of the slopes to test by likelihood ratios, or NaN for no test.
    """
    # Far from 0 a steep fit is ill-conditioned, so terms are centred where the estimator allows.
    units, centres = population.scales, population.centres
    given = samples.rescaled(centres, np.ones_like(units))
    kept = dependence(given).kept
    if estimator.in_own_units:
        centres = np.zeros_like(centres)
        given, units = samples.rescaled(centres, units), np.ones_like(units)
    fits = estimator.fit_kept(given, kept, rng)
    slopes = fits.line[:, 1:]
    lines = np.column_stack([fits.line[:, 0] - slopes @ centres, slopes / units])
    estimated = np.column_stack([fits.status == Status.OK, fits.estimated[:, 1:]])
    coefficients, errors = np.where(estimated, lines, np.nan), fits.errors[:, 1:] / units
    classifier = next(map(OneClassifier, fits.classifiers.values()), None)
    ratios = None
    if hypotheses is not None:
        values = np.insert(hypotheses * units, 0, np.nan, axis=1)
        penalised = estimator != MAXIMUM_LIKELIHOOD
        ratios = likelihood_ratios(given, fits, kept, values, penalised)[..., 1:]
    return Estimates(fits.status, lines, coefficients, errors, classifier, ratios)
