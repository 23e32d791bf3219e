"""The interface of a population: its true coefficients, samples, and points to score a fit on.

`simulation` and `metrics` work through this interface, so a new kind of population gets every
estimator and metric. A population comes with the size n of its samples, since in a study the
intercept and the effect change with n.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from noiselevel.estimators.estimator import Needs
from noiselevel.estimators.models import Models
from noiselevel.limits import BLOCK
from noiselevel.numerics.arrays import Floats, Index
from noiselevel.numerics.points import Points

_CHUNK_ENTRIES = 2e6  # 16 MB of designs, of which a fit holds several copies

REAL, COMPACT = "real", "compact"

Pointwise = Callable[[Floats, Floats], Floats]  # of the true log odds and the predicted logit


class Predictions(NamedTuple):
    """One fitted model's logits at m points, with the weight of each outcome there.

    In a population the two weights are a point's share of it, times p and times 1 - p. In a table
    they count the events and non-events in a row. A *stack* has the logits (r, m) of r models,
    with weights that they share (m,) or their own (r, m).
    """

    logit: Floats
    positives: Floats
    negatives: Floats

    @property
    def weight(self) -> Floats:
        return self.positives + self.negatives

    def each(self) -> Iterator["Predictions"]:
        """The models of a stack, one at a time."""
        return map(Predictions, *np.broadcast_arrays(*self))


class Sampler(Protocol):
    """Draws samples as weighted points. Each term is divided by the population's scale for it."""

    chunk: int  # the number of samples to ask for at a time; it divides BLOCK
    kind: str  # REAL if each row is a point of its own. Only samplers of one kind share samples

    def draw(self, rng: np.random.Generator, count: int) -> Points: ...


class Population(Protocol):
    """A population with k terms beside the intercept."""

    def __hash__(self) -> int: ...

    @property
    def n(self) -> int: ...

    @property
    def coefficients(self) -> Floats:
        """The k + 1 true coefficients in the terms' own units, with the intercept first."""

    @property
    def tested(self) -> int:
        """The position among the terms of the one whose coefficient is called θ."""

    @property
    def drawn_terms(self) -> int:
        """How many terms a sample is drawn with, before any formula makes others of them."""

    @property
    def scales(self) -> Floats:
        """(k,): the factors that turn drawn values into the terms in their own units."""

    @property
    def centres(self) -> Floats:
        """(k,): drawn values near the informative points. Centring there conditions a fit well."""

    def stream(self, seed: int, *purpose: str | int) -> np.random.Generator:
        """Random numbers that depend on the seed, the population and their purpose alone."""

    def compact_sampler(self, needs: Needs = Needs.WEIGHTED_SUMS) -> Sampler:
        """A sampler whose cost does not grow with n, since one point can stand for many rows."""

    def row_sampler(self) -> Sampler: ...

    def why_unfit_for(self, needs: Needs) -> str | None:
        """Why compact samples would mislead an estimator with these needs, if they would."""

    def pilot(self) -> "Population":
        """A population with similar compact samples, whose n is small enough to draw in full."""

    def predictions(self, models: Models) -> Iterator[tuple[Index, Predictions]]:
        """Yield the predictions of the models that exist in stacks, each after their numbers."""

    def means(self, models: Models, functions: Sequence[Pointwise]) -> Floats:
        """The population mean (functions, models) of each function of true and predicted logits.

        A model that does not exist gets NaN.
        """


def most_real_rows(terms: int) -> int:
    """The largest n at which every row is drawn. A fit then takes about a second."""
    return min(10**6, 2 * 10**7 // terms)


def samples_at_a_time(entries: float) -> int:
    """How many samples of `entries` values each to draw at once, within a limit on memory.

    The number divides BLOCK, so that the samples do not depend on how the work is batched.
    """
    fitting = max(_CHUNK_ENTRIES / entries, 1)
    return max(count for count in range(1, BLOCK + 1) if BLOCK % count == 0 and count <= fitting)
