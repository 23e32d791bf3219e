"""What `size` assumes with a file: weighted rows, from stated predictors or from a table."""

import math
from functools import cache, cached_property, partial
from typing import Self

import numpy as np

from noiselevel.estimators.estimator import Cost, Needs
from noiselevel.limits import MAX_N
from noiselevel.metrics.intervals import Estimate
from noiselevel.numerics.arrays import Floats, probabilities
from noiselevel.numerics.points import Points
from noiselevel.population_entries.assumption import Assumption
from noiselevel.population_entries.formulas import seen_through
from noiselevel.populations.weighted_rows.population import RowPopulation, SizedRowPopulation
from noiselevel.populations.weighted_rows.rows import Rows
from noiselevel.populations.weighted_rows.targets import Targets
from noiselevel.report.wording import counted, number, printable
from noiselevel.sizing.population import AssumedPopulation, Information, Sampling

_DEPENDENT = 1e-6  # the part of a direction, or of a variance, that is left by rounding error

_SHARED_DESIGN = 0.4  # of the work for each value, if samples share their rows; measured
_NAME_WIDTH = 40  # characters, so that the tables of the summary fit a terminal
_FORMULA_WIDTH = 200  # characters that the summary quotes
_LEAST_SEARCHED = 7000  # Firth's further starts take as long on any smaller number of values


class ScoreVariates:
    """Computes control variates from the likelihood's score, for samples drawn from `rows`.

    The score at the true coefficients is a sum over independent rows, so its moments at any n
    follow from one row's. To first order it decides the fit. Three of its directions matter most:
    the excess of events, the true logit, which moves the calibration slope, and the efficient score
    of the tested term, which moves its estimate. Its squared length in the other directions
    measures overfitting.
    """

    def __init__(self, population: RowPopulation, rows: Rows) -> None:
        centres, scales = population.location_and_scale
        self._centres = np.append(0, centres / scales)
        self._line = population.coefficients * np.append(1, scales)  # for drawn values
        design = rows.design / np.append(1, scales)[:, None] - self._centres[:, None]
        q, not_q = probabilities(population.coefficients @ rows.design)
        events, others = rows.outcomes
        # At each row, its share times the second, third and fourth moments of y - q.
        second, third, fourth = (events * not_q**k + others * (-q) ** k for k in (2, 3, 4))
        variances, axes = np.linalg.eigh((design * second) @ design.T)
        whitening = (axes / np.sqrt(variances)).T
        colouring, unit = (axes * np.sqrt(variances)).T, np.eye(len(design))
        directions = colouring[:, 0], colouring[:, 1:] @ self._line[1:]
        linear = _orthonormal([*directions, whitening @ unit[1 + population.tested]])
        fitted = _orthonormal(list(directions))
        self._linear, self._rest = linear @ whitening, (unit - fitted.T @ fitted) @ whitening
        self._freedom = len(design) - len(fitted)
        length = np.square(self._rest @ design).sum(axis=0)
        self._skew = self._linear @ (design @ (third * length))
        self._excess = fourth @ length**2 - self._freedom * (self._freedom + 2)

    def of(self, samples: Points, n: int) -> Floats:
        """The control variates of each sample of n rows: uncorrelated, of mean 0 and variance 1."""
        q, not_q = probabilities(samples.logit(self._line[None]))
        score = samples.sum(samples.positives * not_q - samples.negatives * q)
        score = (score - score[:, :1] * self._centres) / math.sqrt(n)
        linear, covariance = score @ self._linear.T, self._skew / math.sqrt(n)
        length = np.square(score @ self._rest.T).sum(axis=1) - self._freedom
        variance = 2 * self._freedom + self._excess / n - covariance @ covariance
        if variance < _DEPENDENT:  # one term leaves no other direction
            return linear
        return np.column_stack([linear, (length - linear @ covariance) / math.sqrt(variance)])


def _orthonormal(directions: list[Floats]) -> Floats:
    """An orthonormal basis by Gram-Schmidt, without any direction that adds nothing."""
    basis: list[Floats] = []
    for direction in directions:
        rest = direction - sum((direction @ each) * each for each in basis)
        if np.linalg.norm(rest) > _DEPENDENT * np.linalg.norm(direction):
            basis.append(rest / np.linalg.norm(rest))
    return np.array(basis)


class AssumedRows(AssumedPopulation):
    def __init__(
        self, assumption: Assumption, targets: Targets, formula: str | None = None
    ) -> None:
        """The `formula` gives the terms that the estimator sees."""
        self.assumption, self.targets, self._formula = assumption, targets, formula
        source = assumption.population(targets)
        self.source = source = source if formula is None else seen_through(source, formula)
        self.prevalence = targets.prevalence or source.prevalence
        self.predictors = len(source.terms)
        fitted = float(source.coefficients[1 + source.tested])
        self.theta = fitted if targets.effect is None or formula else targets.effect
        self.variates = cache(partial(ScoreVariates, source))  # for the rows that are drawn from

    @property
    def term(self) -> str:
        return printable(self.source.terms[self.source.tested], _NAME_WIDTH)

    @property
    def auc(self) -> float:
        return self.source.auc

    @property
    def pilot_auc(self) -> Estimate | None:
        sets_every_effect = self.targets.effect is not None and self.predictors == 1
        return None if self.targets.auc or sets_every_effect else self.assumption.estimated_auc

    @cached_property
    def cross_entropy(self) -> float:
        best = self.source.coefficients @ self.source.rows.design
        return self.source.mean_losses(best)["cross_entropy"]

    @property
    def at_any_size(self) -> SizedRowPopulation:
        return self.source.at(MAX_N)

    @property
    def assumptions(self) -> str:
        said = (
            f"Assumed: independent rows, a prevalence of {number(self.prevalence)}, a true AUC of "
            f"{self.auc:.3f}, and {counted(self.predictors, 'term')} {self.assumption.origin}."
        )
        if self._formula:
            said += f" They are those of the formula {printable(self._formula, _FORMULA_WIDTH)}."
        if self.targets.effect is not None:
            said += f" The odds ratio of {self.term} is set to {math.exp(self.targets.effect):.6g}"
            scaled = f", after all effects were scaled to an AUC of {self.targets.auc}"
            said += f"{scaled}." if self.targets.auc else "."
        return " ".join([said, *self.assumption.notices])

    def with_effect(self, theta: float) -> Self:
        return type(self)(self.assumption, self.targets._replace(effect=theta), self._formula)

    def with_pilot_auc(self, auc: float) -> Self:
        return type(self)(self.assumption.with_estimated_auc(auc), self.targets, self._formula)

    @property
    def pilot_prevalence(self) -> Estimate | None:
        return None if self.targets.prevalence else self.assumption.estimated_prevalence

    def with_pilot_prevalence(self, prevalence: float) -> Self:
        return type(self)(
            self.assumption, self.targets._replace(prevalence=prevalence), self._formula
        )

    def separation_by_term(self, n: int, kept: float) -> dict[str, float]:
        """For each term, the approximate chance that it alone separates a sample of n rows.

        A term separates a sample if one class has only the term's least or largest value. The
        share `kept` of the non-events is fitted.
        """
        masses = (mass * [1, kept] for mass in self._away_from_ends)
        with np.errstate(divide="ignore"):
            lacking, one_class = (np.exp(n * np.log1p(-mass)) for mass in masses)
        chances = (lacking - one_class).max(axis=(1, 2))
        return dict(zip(self.source.terms, chances.tolist(), strict=True))

    @cached_property
    def _away_from_ends(self) -> tuple[Floats, Floats]:
        """The population's shares that lie above each term's minimum and below its maximum.

        They are split by class, as (terms, 2 ends, 2 classes). The second result is each class's
        whole share.
        """
        rows = self.source.rows
        outcomes = np.column_stack(rows.outcomes)
        away = [[(x > x.min()) @ outcomes, (x < x.max()) @ outcomes] for x in rows.design[1:]]
        return np.minimum(away, 1), np.minimum(outcomes.sum(axis=0), 1)

    def information(self) -> Information:
        return self._information

    @cached_property
    def _information(self) -> Information:
        source, rows = self.source, self.source.coarse
        q, not_q = probabilities(source.coefficients @ rows.design)
        weight = rows.share * q * not_q
        scales = source.location_and_scale[1]
        terms = rows.design[1:] / scales[:, None]
        terms -= (terms @ weight / weight.sum())[:, None]
        matrix, slopes = (terms * weight) @ terms.T, source.coefficients[1:] * scales
        slope = scales[source.tested] ** 2 / np.linalg.inv(matrix).diagonal()[source.tested]
        return Information(float(weight.sum()), float(slope), float(slopes @ matrix @ slopes))

    def why_unfit(self, n: int, needs: Needs) -> str | None:
        return self.source.at(n).why_unfit_for(needs)

    @property
    def is_effect_estimated(self) -> bool:
        return self.targets.effect is None and self.assumption.estimated_auc is not None

    def sampling(self, n: int, needs: Needs, false_separation: float) -> Sampling | None:
        return None if self.why_unfit(n, needs) else _RowSampling(self, n, needs)


class _RowSampling(Sampling):
    population: SizedRowPopulation

    def __init__(self, assumed: AssumedRows, n: int, needs: Needs) -> None:
        self._assumed, self.population = assumed, assumed.source.at(n)
        self._needs, self._rows = needs, self.population.counted_rows(needs)

    def work(self, cost: Cost, every_row: bool) -> float:
        assumed, n, rows = self._assumed, self.population.n, self._rows
        points = n if every_row or rows is None else _SHARED_DESIGN * len(rows)
        values = points * (assumed.predictors + 1)
        if assumed.has_few_events(n) or self._needs is Needs.OUTERMOST_ROWS:
            for_starts = max(cost.several_predictors - cost.one_predictor, 0)
            return cost.one_predictor * values + for_starts * max(values, _LEAST_SEARCHED)
        return cost.one_predictor * values

    def scores(self, samples: Points, is_whole: bool) -> Floats:
        rows = self._assumed.source.rows if is_whole or self._rows is None else self._rows
        return self._assumed.variates(rows).of(samples, self.population.n)
