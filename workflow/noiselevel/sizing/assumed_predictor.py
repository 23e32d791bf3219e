"""What `size` assumes without a file: one predictor X with the whole effect, beside null ones."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from noiselevel.errors import Refusal
from noiselevel.estimators.estimator import Cost, Needs
from noiselevel.limits import MAX_N, MAX_SLOPE
from noiselevel.metrics.by_quadrature.discrimination import auc_of_x
from noiselevel.numerics.arrays import Floats, probabilities
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.numerics.points import Points
from noiselevel.numerics.quadrature import QuadratureError
from noiselevel.numerics.roots import bisect
from noiselevel.populations.distributions import DISTRIBUTIONS, Distribution
from noiselevel.populations.one_predictor.best_line import log_risk
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.nodes import Line, Nodes
from noiselevel.populations.one_predictor.population import OnePredictor
from noiselevel.populations.one_predictor.sampling.layouts import (
    layout_for_one,
    may_separate_falsely,
)
from noiselevel.populations.one_predictor.sampling.pooling import Layout
from noiselevel.sizing.population import AssumedPopulation, Information, Sampling

_HALVINGS = 24  # which give θ to seven digits, on a grid that no rounding error moves
_USUAL_WIDTH = 250  # points in a compact sample with one predictor
_TIED_COST = 35  # measured for a sample that a discrete X separates, which takes a linear programme


@dataclass(frozen=True)
class AssumedPredictor(AssumedPopulation):
    prevalence: float
    theta: float
    distribution: Distribution
    predictors: int  # X and the null predictors

    def at(self, n: int) -> Model:
        return Model(n, self.theta, n * self.prevalence, 1.0, distribution=self.distribution)

    @cached_property
    def model(self) -> Model:
        """One model to stand for every n, in quantities that do not depend on n."""
        return self.at(MAX_N)

    @property
    def term(self) -> str:
        return "X"

    @property
    def auc(self) -> float:
        return auc_of_x(self.model)

    @property
    def cross_entropy(self) -> float:
        return math.exp(log_risk(self.model, CROSS_ENTROPY))

    @property
    def at_any_size(self) -> OnePredictor:
        return OnePredictor(self.model, self.predictors - 1)

    @property
    def assumptions(self) -> str:
        x, nulls = self.distribution, self.predictors - 1
        scale = " with variance 1" if x.name in DISTRIBUTIONS else ""
        subject = "One more predictor is" if nulls == 1 else f"{nulls} more predictors are"
        others = f" {subject} normal, independent and of no effect." if nulls else ""
        return (
            f"Assumed: independent rows, a prevalence of {self.prevalence}, and log odds that are "
            f"linear in X. X is {x.name}{scale}, and carries the whole effect.{others} Real "
            "predictors can need far more or fewer rows, so give them as a FILE: a pilot table or "
            "a stated population."
        )

    def with_effect(self, theta: float) -> Self:
        return replace(self, theta=theta)

    def information(self) -> Information:
        level, slope, _ = self.whole_information
        return Information(level, slope, self.theta**2 * slope)

    @cached_property
    def whole_information(self) -> tuple[float, float, float]:
        """One row's Fisher information about the intercept and about θ, and the centre of X.

        The centre is X's mean weighted by p(1 - p). With X centred there, the two estimates are
        uncorrelated.
        """

        def log_weight(nodes: Nodes) -> Floats:
            return nodes.log_chances.sum(axis=0)  # of p(1 - p)

        def integrands(nodes: Nodes) -> list[Floats]:
            return [log_weight(nodes), log_weight(nodes) + np.log1p(nodes.offset**2)]

        line = Line(self.model.kappa, self.theta)
        nodes = self.model.nodes(integrands, [line])
        weight = np.exp(nodes.log_scale + nodes.log_weight + log_weight(nodes))
        mean = np.average(nodes.offset, weights=weight)
        slope = weight @ (nodes.offset - mean) ** 2
        return float(weight.sum()), float(slope), float(nodes.centre + mean)

    def sampling(self, n: int, needs: Needs, false_separation: float) -> Sampling | None:
        if self.predictors == 1:
            return _PooledSampling(self, n, needs, None)
        layout = layout_for_one(self.at(n), self.predictors - 1, needs, false_separation)
        return None if layout is None else _PooledSampling(self, n, needs, layout)


class _PooledSampling(Sampling):
    """How samples of n rows are drawn for one predictor X beside any null predictors.

    The `layout` says how the null predictors are pooled, and is None if there are none.
    """

    population: OnePredictor

    def __init__(
        self, assumed: AssumedPredictor, n: int, needs: Needs, layout: Layout | None
    ) -> None:
        self._needs = needs
        self._assumed, self._layout, self._nulls = assumed, layout, assumed.predictors - 1
        density = layout.density if layout else None
        self.population = OnePredictor(assumed.at(n), self._nulls, density)

    def work(self, cost: Cost, every_row: bool) -> float:
        width = self._layout.width if self._layout else _USUAL_WIDTH
        points = self.population.n if every_row else width
        # With enough events a fit seldom needs further starts, unless it seeks out steps.
        is_plain = self._needs is Needs.WEIGHTED_SUMS and not self._assumed.has_few_events(
            self.population.n
        )
        factor = min(cost) if self._nulls and is_plain else cost[bool(self._nulls)]
        return factor * points * (self._nulls + 2)

    @property
    def may_separate_falsely(self) -> bool:
        return self._layout is not None and may_separate_falsely(self._layout, self._nulls)

    @property
    def extra_if_separated(self) -> float:
        return _TIED_COST if self._nulls and self._assumed.distribution.has_ties else 0

    def scores(self, samples: Points, is_whole: bool) -> Floats:
        """Two control variates for each sample: the likelihood's gradient at the truth.

        Each is scaled to variance 1, and has mean 0. The first measures a sample's excess of
        events, and the second how much larger their X is than expected.
        """
        model = self.population.model
        p, not_p = probabilities(model.true_log_odds(samples.x))
        residuals = samples.positives * not_p - samples.negatives * p
        level, slope, centre = self._assumed.whole_information
        sums = np.column_stack([residuals.sum(axis=1), np.vecdot(residuals, samples.x - centre)])
        return sums / [math.sqrt(model.n * level), math.sqrt(model.n * slope)]


def theta_for_auc(auc: float, prevalence: float, distribution: Distribution) -> float:
    """The positive θ that gives this AUC. The AUC rises with θ, but ties keep it below 1."""

    def auc_at(theta: float) -> float:
        return AssumedPredictor(prevalence, theta, distribution, 1).auc

    # This is a hundredth or less of the θ that a normal X would need.
    theta = 2.0 ** math.floor(math.log2((auc - 0.5) / distribution.spread / 32))
    while auc_at(theta) >= auc:
        theta /= 2
    reached = 0.5
    while 2 * theta <= MAX_SLOPE:
        try:
            reached = auc_at(2 * theta)
        except QuadratureError:  # the line has become a step between two values of X
            break
        if reached >= auc:
            return bisect(lambda trial: auc_at(trial) >= auc, theta, 2 * theta, _HALVINGS)
        theta *= 2
    digits = 2 + max(1, math.ceil(-math.log10(max(1 - reached, 1e-12))))
    cause = ", since tied values count half" if distribution.is_discrete else ""
    raise Refusal(
        f"auc is {auc}, but at a prevalence of {prevalence:g} no odds ratio gives "
        f"{distribution.name} an AUC above {reached:.{digits}g}{cause}"
    )
