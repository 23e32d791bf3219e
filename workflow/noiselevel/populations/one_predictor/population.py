"""The one-predictor model as a `Population`: X has the whole effect, beside any null predictors.

The first term is σX, so that its coefficient is θ. The null predictors are independent standard
normals, so any fitted combination of them is one normal V times the norm of their coefficients.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from noiselevel.estimators.estimator import Needs
from noiselevel.estimators.models import Lines, Models
from noiselevel.numerics.arrays import Floats, Index
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.nodes import log_chances
from noiselevel.populations.one_predictor.product_rule import ProductRule, product_rules
from noiselevel.populations.one_predictor.sampling.compact import CompactSampler
from noiselevel.populations.one_predictor.sampling.layouts import layout_for, why_unfit
from noiselevel.populations.one_predictor.sampling.null_predictors import NullSampler, RowSampler
from noiselevel.populations.one_predictor.sampling.pooling import Layout
from noiselevel.populations.population import Pointwise, Predictions, Sampler, most_real_rows

# A fit's excess risk is about 1/n under cross-entropy, and the rarer class's rate times that under
# squared error. Tails whose log mass is this much less cannot matter.
_LOG_PRECISION = -18.0
# Judgements. The first gives a pilot some fifteen rows for each point of a compact sample with one
# predictor. With many events it has up to the second, so that nearly all of them are pooled.
_PILOT_ROWS, _PILOT_ROWS_FOR_EVENTS = 4**6, 4**7
_PILOT_SHARE = 1 / 8  # of the rarer class at most, unless the model's own share is larger


@dataclass(frozen=True)
class OnePredictor:
    model: Model
    null_predictors: int = 0
    # The `Layout`'s density of points. By default, it is high enough for most estimators.
    density: float | None = None

    @property
    def n(self) -> int:
        return self.model.n

    @property
    def coefficients(self) -> Floats:
        return np.array([self.model.kappa, self.model.theta, *[0] * self.null_predictors])

    @property
    def tested(self) -> int:
        return 0

    @property
    def drawn_terms(self) -> int:
        return 1 + self.null_predictors

    @property
    def scales(self) -> Floats:
        return np.array([self.model.sigma, *[1] * self.null_predictors])

    @property
    def centres(self) -> Floats:
        return np.array([self.model.centre, *[0] * self.null_predictors])

    def stream(self, seed: int, *purpose: str | int) -> np.random.Generator:
        return self.model.stream(seed, *purpose)

    @cached_property
    def _layout(self) -> Layout:
        if self.density is None:
            return layout_for(self.model, self.null_predictors)
        return Layout(self.model, self.density)

    def compact_sampler(self, needs: Needs = Needs.WEIGHTED_SUMS) -> Sampler:
        if self.null_predictors:
            return NullSampler(self._layout, self.null_predictors)
        return CompactSampler(self.model, self.n)

    def row_sampler(self) -> Sampler:
        return RowSampler(self.model, self.null_predictors)

    def why_unfit_for(self, needs: Needs) -> str | None:
        nulls = self.null_predictors
        if needs is Needs.FRESH_ROWS:
            return "with the post's model, which judges only lines. State a population for it"
        if nulls and (reason := why_unfit(self._layout, nulls, needs)):
            return f"with null_predictors = {nulls} for {self.model}. {reason}"
        return None

    def pilot(self) -> "OnePredictor":
        """A similar population that is small enough to draw in full, to test compact samples.

        Its rows and events are rounded to powers of 4, so that many models share one.
        """

        def rounded_up(count: float) -> int:
            return 4 ** math.ceil(math.log2(max(count, 4)) / 2)

        rate, nulls = math.exp(self.model.log_rate()), self.null_predictors
        share = min(rate, 1 - rate)
        for_events = min(self.n * share / _PILOT_SHARE, _PILOT_ROWS_FOR_EVENTS)
        wanted = max(_PILOT_ROWS, for_events, 4 * self._layout.width if nulls else 0)
        n = min(rounded_up(min(self.n, wanted)), most_real_rows(nulls + 1))
        rarer = min(rounded_up(self.n * share), n * max(round(share, 2), _PILOT_SHARE))
        events = rarer if rate <= 0.5 else n - rarer
        model = replace(self.model, n=n, lam=events, intercept_rule="exact")
        return OnePredictor(model, nulls, self._layout.density if nulls else None)

    def reduced(self, models: Models) -> tuple[Floats, Floats]:
        """Each fitted model's intercept and slope on X, and the norm of its null coefficients."""
        assert isinstance(models, Lines), "only a line reduces to an integral in two dimensions"
        coefficients = models.coefficients
        lines = coefficients[:, :2] * [1, self.model.sigma]
        return lines, np.linalg.norm(coefficients[:, 2:], axis=1)

    def product_rules(self, models: Models) -> Iterator[ProductRule]:
        """Quadrature nodes over X and V for the fitted models that are finite."""
        (lines, norm), model = self.reduced(models), self.model
        finite = np.flatnonzero(np.isfinite(lines).all(axis=1) & np.isfinite(norm))
        log_mass = _LOG_PRECISION - abs(model.log_odds) - math.log(model.n)
        cuts = model.truth_cuts
        for rule in product_rules(model.distribution, lines[finite], norm[finite], cuts, log_mass):
            yield rule._replace(rows=finite[rule.rows])

    def predictions(self, models: Models) -> Iterator[tuple[Index, Predictions]]:
        for rule in self.product_rules(models):
            log_weight = rule.log_x_weight + rule.log_v_weight
            log_not_p, log_p = log_chances(self.model.true_log_odds(rule.x))
            parts = np.broadcast_arrays(
                rule.logit, np.exp(log_weight + log_p), np.exp(log_weight + log_not_p)
            )
            yield rule.rows, Predictions(*(part.reshape(len(rule.rows), -1) for part in parts))

    def means(self, models: Models, functions: Sequence[Pointwise]) -> Floats:
        means = np.full((len(functions), len(models.exist)), np.nan)
        for rule in self.product_rules(models):
            truth = self.model.true_log_odds(rule.x)
            means[:, rule.rows] = [rule.mean(function(truth, rule.logit)) for function in functions]
        return means
