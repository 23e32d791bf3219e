"""Fit one estimator to samples of the assumed population, at any n that the search asks for.

This also decides which sizes can be simulated faithfully, and counts the work that has been done.
Work stands for time but is counted from the samples' sizes, so that a seed gives the same answer on
any machine. Its unit is one value in a sample that maximum likelihood fits, or about 60 ns.
"""

import math
import sys
import time
from collections.abc import Sequence
from functools import cache, cached_property, partial

import numpy as np

from noiselevel.estimators.estimator import Estimator, Needs
from noiselevel.estimators.status import Status
from noiselevel.estimators.user_function import UserFunction
from noiselevel.limits import MAX_N
from noiselevel.metrics.evaluation import metric_values
from noiselevel.numerics.arrays import Floats
from noiselevel.populations.population import REAL, Population, Sampler, most_real_rows
from noiselevel.report.progress_line import ProgressLine
from noiselevel.report.wording import counted
from noiselevel.simulation.real_rows import why_real_rows
from noiselevel.simulation.replicates import (
    Columns,
    Judge,
    Stacks,
    fit_samples,
    one_by_one,
    z_statistic,
)
from noiselevel.sizing.population import AssumedPopulation, Sampling
from noiselevel.sizing.words import count

_PAUSE = 3.0  # seconds before the first line
_MOST_FOR_CLASSIFIER = 10**5  # rows, at which a forest's smallest trial takes ten minutes
_LEAST_FOR_CLASSIFIER = 2e6  # work, since 100 trees take a tenth of a second on any sample
_WORTH_A_WARNING = 60  # seconds

# The samples that describe one size are the first of these counts whose work is within the first
# limit, which is under a second, or failing that within the second limit.
_TO_DESCRIBE = ((1e7, (2000, 1000, 500, 250)), (6e7, (250, 100, 50)))
# A falsely separated sample does not reject, so this share hides as small a share of rejections.
_FALSE_SEPARATION_UNDER_NULL = 0.08


class Progress:
    def __init__(self, shown: bool) -> None:
        self.stage, self._samples = "Searching", 0
        self.line = ProgressLine(_PAUSE if shown else math.inf)
        self.expected = 0  # samples in all, if their time is to be foretold
        self._shown, self._last = shown, math.inf

    def advance(self, n: int, samples: int) -> None:
        self._samples += samples
        # The second sample is timed, since the first also loads libraries.
        now, last, self._last = time.monotonic(), self._last, time.monotonic()
        if self._samples == 2 and self._shown and (now - last) * self.expected > _WORTH_A_WARNING:
            print(
                f"A sample of {count(n)} rows takes {now - last:.2g} s, and about {self.expected} "
                f"are needed: roughly {counted(round((now - last) * self.expected / 60), 'minute')}"
                ", and more if they must be larger.",
                file=sys.stderr,
            )
        self.line(f"{self.stage}: {self._samples:,} samples so far, now of {count(n)} rows")


class Simulation:
    """Draws samples of the population at any n, fits the estimator, and counts the work.

    The share `false_separation` of samples may be separated when full data would not be.
    """

    def __init__(
        self,
        population: AssumedPopulation,
        estimator: Estimator,
        seed: int,
        progress: Progress,
        false_separation: float = 0,
    ) -> None:
        self.population, self.estimator, self.progress = population, estimator, progress
        self.seed = seed
        self._false_separation = false_separation
        self.is_classifier = estimator.needs is Needs.FRESH_ROWS
        self.most_real_rows = most_real_rows(population.predictors)
        if self.is_classifier:
            self.most_real_rows = min(self.most_real_rows, _MOST_FOR_CLASSIFIER)
        self.work = 0.0  # so far
        self.needs_null = False  # whether a size must also be one at which the null can be drawn
        self.has_estimate = False  # whether the estimator has given one on any sample
        self.obstacle: str | None = None  # why it needs real rows at a size that has too many
        self.least_unfit = MAX_N  # of the sizes tried, at which no samples are faithful
        # The search returns to the same sizes many times.
        self._find_sampling = cache(self._sampling_if_faithful)
        self._sampler, self.why_real_rows = cache(self._make_sampler), cache(self._try_estimator)

    def varied(
        self, population: AssumedPopulation | None = None, estimator: Estimator | None = None
    ) -> "Simulation":
        """A new simulation, with another population or estimator."""
        population, estimator = population or self.population, estimator or self.estimator
        return Simulation(population, estimator, self.seed, self.progress, self._false_separation)

    def _sampling_if_faithful(self, n: int) -> Sampling | None:
        return self.population.sampling(n, self.estimator.needs, self._false_separation)

    def _sampling(self, n: int) -> Sampling:
        if (sampling := self._find_sampling(n)) is None:
            raise AssertionError(f"samples of {n} rows cannot be simulated")
        return sampling

    def _at(self, n: int) -> Population:
        return self._sampling(n).population

    def _try_estimator(self, n: int) -> str | None:
        return why_real_rows(self.estimator, self._at(n))

    def _make_sampler(self, n: int) -> Sampler:
        if self.why_real_rows(n):
            return self._at(n).row_sampler()
        return self._at(n).compact_sampler(self.estimator.needs)

    def can_draw(self, n: int) -> bool:
        """Whether samples of n rows can be drawn that give this estimator the fits of full data."""
        if self._find_sampling(n) is None:
            self.least_unfit = min(self.least_unfit, n)
            return False
        if n > self.most_real_rows and (reason := self.why_real_rows(n)):
            self.obstacle = reason
            return False
        return not self.needs_null or self.without_effect.can_draw(n)

    def overstates_separation(self, n: int) -> bool:
        return not self.why_real_rows(n) and self._sampling(n).may_separate_falsely

    def cost(self, n: int) -> float:
        """The work for one sample."""
        work = self._sampling(n).work(self.estimator.cost, bool(self.why_real_rows(n)))
        return max(work, _LEAST_FOR_CLASSIFIER) if self.is_classifier else work

    def affordable(self, n: int, work: float) -> int:
        return int(work / self.cost(n))

    def samples_to_describe(self, n: int) -> int:
        choices = [(count, work) for work, counts in _TO_DESCRIBE for count in counts]
        within = (count for count, work in choices if count <= self.affordable(n, work))
        return next(within, choices[-1][0])

    def fit(
        self,
        n: int,
        count: int,
        purpose: str,
        metrics: Sequence[str] = (),
        estimator: Estimator | None = None,
        judges: Sequence[Judge] = (),
    ) -> Columns:
        """Fits to `count` samples, which are the same samples for the same n, count and purpose.

        The further column `scores` holds the control variates of `Sampling.scores`.
        """
        scores = []

        def with_scores(stacks: Stacks) -> Stacks:
            for first, points in stacks:
                scores.append(self._sampling(n).scores(points, self._sampler(n).kind == REAL))
                yield first, points
                self.progress.advance(n, len(points.positives))

        method = estimator or self.estimator
        seed, stacks = self._samples(n, count, purpose, method)
        if metrics:  # One model stands for every n, so that its tables of metrics are built once.
            judges = [partial(metric_values, self.population.at_any_size, names=metrics), *judges]
        fits = fit_samples(self._at(n), seed, with_scores(stacks), method, *judges)
        separated = int(np.sum(fits["status"] == Status.SEPARATED))
        self.work += (count + separated * self._sampling(n).extra_if_separated) * self.cost(n)
        self.has_estimate |= estimator is None and bool((fits["status"] == Status.OK).any())
        return fits | {"scores": np.concatenate(scores)}

    def null_statistics(self, n: int, count: int, purpose: str) -> Floats:
        """The test's statistic |z|, in samples in which the tested term has no effect."""
        null = self.without_effect
        samples = null._samples(n, count, purpose, self.estimator)
        fits = fit_samples(null._at(n), *samples, self.estimator)
        self.work += count * null.cost(n)
        return z_statistic(fits)

    @cached_property
    def without_effect(self) -> "Simulation":
        """A simulation of the null hypothesis."""
        null, allowed = self.population.with_effect(0.0), _FALSE_SEPARATION_UNDER_NULL
        return Simulation(null, self.estimator, self.seed, self.progress, allowed)

    def _samples(self, n: int, count: int, purpose: str, method: Estimator) -> tuple[int, Stacks]:
        """A seed for an estimator that draws at random, and the samples."""
        sampler, rng = self._sampler(n), self._at(n).stream(self.seed, "size", purpose)
        stacks = (
            (first, sampler.draw(rng, min(sampler.chunk, count - first)))
            for first in range(0, count, sampler.chunk)
        )
        is_own = isinstance(method.fitter, UserFunction)
        return int(rng.integers(2**63)), one_by_one(stacks) if is_own else stacks
