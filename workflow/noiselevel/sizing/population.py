"""The interface of a population that `size` assumes. Unlike a study's, it does not change with n.

`assumed_predictor.py` has one predictor beside null ones. `assumed_rows.py` has weighted rows, for
a stated population or a table.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple, Self

from noiselevel.estimators.estimator import Cost, Needs
from noiselevel.metrics.intervals import Estimate
from noiselevel.numerics.arrays import Floats
from noiselevel.numerics.points import Points
from noiselevel.populations.population import Population

_FEW_EVENTS = 4  # for each predictor; measured with ten normal predictors


class Information(NamedTuple):
    """Fisher information for each row of the population."""

    level: float  # about the log odds of a typical row: the mean of p(1 - p)
    slope: float  # about θ, if every other coefficient is estimated too
    signal: float  # about a factor on all effects, which is what the calibration slope measures


class Sampling(ABC):
    """How samples of one size are drawn for one kind of estimator."""

    population: Population

    @abstractmethod
    def work(self, cost: Cost, every_row: bool) -> float:
        """The work of one fit to a compact sample or `every_row`, as `Simulation.work` counts."""

    @property
    def may_separate_falsely(self) -> bool:
        """Whether a compact sample can be separated when its full data would not be."""
        return False

    @property
    def extra_if_separated(self) -> float:
        """The further work to recognise a separated sample, as a multiple of a usual sample's."""
        return 0

    @abstractmethod
    def scores(self, samples: Points, is_whole: bool) -> Floats:
        """Control variates (samples, any width): uncorrelated, each with mean 0 and variance 1."""


class AssumedPopulation(ABC):
    prevalence: float
    theta: float  # the log odds ratio for one unit of the tested term
    predictors: int  # the number of terms beside the intercept

    @property
    @abstractmethod
    def term(self) -> str:
        """The name of the tested term, fit to be printed."""

    @property
    @abstractmethod
    def auc(self) -> float:
        """The AUC of the true risks."""

    @property
    @abstractmethod
    def cross_entropy(self) -> float:
        """The expected log loss of the best logistic model."""

    @property
    @abstractmethod
    def at_any_size(self) -> Population:
        """One population to judge fits on, whatever the size of their samples."""

    @property
    @abstractmethod
    def assumptions(self) -> str:
        """Sentences that say what is assumed."""

    @abstractmethod
    def with_effect(self, theta: float) -> Self:
        """A copy with this log odds ratio for the tested term, and the same prevalence.

        The other terms keep their effects.
        """

    @abstractmethod
    def information(self) -> Information: ...

    @abstractmethod
    def sampling(self, n: int, needs: Needs, false_separation: float) -> Sampling | None:
        """How to draw samples of n rows for an estimator with these needs.

        The result is None if no samples would give that estimator the fits of full data. The share
        `false_separation` of samples may be separated when full data would not be.
        """

    def why_unfit(self, n: int, needs: Needs) -> str | None:
        """Why `sampling` gives None, as text that begins "at n"; None if no cause is known here."""
        return None

    @property
    def is_effect_estimated(self) -> bool:
        """Whether the tested term's effect is only a pilot's estimate."""
        return False

    @property
    def pilot_auc(self) -> Estimate | None:
        """The AUC with its interval, if the effects are only as large as a pilot suggests."""
        return None

    def with_pilot_auc(self, auc: float) -> Self:
        """The population as if its pilot had given this AUC. A tested effect that was set stays."""
        return self

    @property
    def pilot_prevalence(self) -> Estimate | None:
        """The prevalence with its interval, if it is only a pilot's event rate."""
        return None

    def with_pilot_prevalence(self, prevalence: float) -> Self:
        """The population with its pilot reweighted to this event rate."""
        return self

    def separation_by_term(self, n: int, kept: float) -> dict[str, float]:
        """The chance that each term alone separates n rows, if the terms are the user's own.

        The share `kept` of the non-events is fitted.
        """
        return {}

    @property
    def can_predict(self) -> bool:
        """Whether any term has an effect."""
        return self.auc > 0.5 + 1e-9

    @property
    def rarer_share(self) -> float:
        return min(self.prevalence, 1 - self.prevalence)

    def has_few_events(self, n: int) -> bool:
        """Whether n rows hold under `_FEW_EVENTS` of the rarer class for each predictor.

        Firth's fit to most such samples needs further starts.
        """
        return n * self.rarer_share < _FEW_EVENTS * self.predictors

    @property
    def least_n(self) -> int:
        """The smallest sample size to try: one row more than there are coefficients."""
        return self.predictors + 2
