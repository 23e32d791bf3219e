"""Weighted rows as a `Population`, with the choice of which samples serve an estimator."""

import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np

from noiselevel.estimators.estimator import Needs
from noiselevel.estimators.models import Lines, Models
from noiselevel.numerics.arrays import Floats, Index
from noiselevel.numerics.losses import LOSSES
from noiselevel.numerics.points import blocks
from noiselevel.populations.population import (
    COMPACT,
    Pointwise,
    Predictions,
    Sampler,
    most_real_rows,
)
from noiselevel.populations.weighted_rows.reduction import reduced, systematic_rows
from noiselevel.populations.weighted_rows.rows import Rows
from noiselevel.populations.weighted_rows.samplers import CountSampler, RowSampler, StatedRows
from noiselevel.populations.weighted_rows.targets import Ranking, intercept_for

# These are judgements. benchmarks/weighted_rows.py compares the samples with full data.
_FEWEST_ROWS, _MOST_ROWS = 2048, 25_600  # in the usual reduction
_ROWS_A_PAIR = 6  # of terms, since the information matrix has an entry for each
_FINER = 8  # times as many, for samples with few events
_MOST_FINE_VALUES = 10**7
_TOLERANCE = 0.025  # of variance added
_FEW_TO_REBALANCE = 5  # events a term, below which a row drawn for both classes can matter
_CUT_OFF = 5  # a generous count of the events that a step function can isolate, for each term
_MOST_REPEATED = 0.05  # of the events, for a method that looks for their nearest neighbours
_STACKED_LOGITS = 52_000  # that are judged at once; this affects only speed

Categories = Mapping[str, Sequence[str]]  # each one's levels, with the reference first


@dataclass(frozen=True, eq=False)
class RowPopulation:
    """A population that is the same at every n. `at` gives it a sample size."""

    terms: tuple[str, ...]
    coefficients: Floats  # the true ones, or the best logistic fit if the truth is not logistic
    tested: int  # the position among the terms of the one that θ refers to
    rows: Rows
    stated: StatedRows | None = None  # if not None, the rows only stand for these
    categories: Categories = field(default_factory=dict)  # whose terms are called NAME[LEVEL]
    origin: "RowPopulation | None" = None  # whose samples it shares, under a formula's terms

    @property
    def has_tested(self) -> bool:
        """False if a formula has left out the tested term, so that another stands in its place."""
        origin = self.origin or self
        return self.terms[self.tested] == origin.terms[origin.tested]

    def tested_among(self, terms: Sequence[str]) -> int:
        """The tested term's place among a formula's terms, or 0 if the formula leaves it out."""
        tested = self.terms[self.tested]
        return terms.index(tested) if tested in terms else 0

    def at(self, n: int) -> "SizedRowPopulation":
        return SizedRowPopulation(self, n)

    @property
    def prevalence(self) -> float:
        return self.rows.prevalence

    @cached_property
    def auc(self) -> float:
        """The AUC of the true risks."""
        return Ranking(self.rows.logit, self.rows.share).auc(1, self.prevalence)

    def mean_losses(self, logit: Floats) -> dict[str, float]:
        """The expected value of each loss, if the rows are given these logits."""
        events, others = self.rows.outcomes
        return {
            name: float(
                events @ np.exp(loss.log_value(-logit)) + others @ np.exp(loss.log_value(logit))
            )
            for name, loss in LOSSES.items()
        }

    @cached_property
    def coarse(self) -> Rows:
        """The rows that most compact samples are drawn from, and that fits are judged on."""
        return reduced(self.rows, self.coefficients, self.coarse_size)

    @cached_property
    def fine(self) -> Rows:
        return reduced(self.rows, self.coefficients, self.fine_size)

    def for_planning(self) -> "RowPopulation":
        """A copy whose reductions are not raked, which is quick, and close enough to plan jobs."""
        rough = replace(self)
        for name, size in (("coarse", self.coarse_size), ("fine", self.fine_size)):
            if 2 * size < len(self.rows):
                chosen, share = systematic_rows(self.rows, size)
                vars(rough)[name] = replace(self.rows.take(chosen), share=share / share.sum())
        return rough

    @property
    def coarse_size(self) -> int:
        return min(max(_ROWS_A_PAIR * len(self.terms) ** 2, _FEWEST_ROWS), _MOST_ROWS)

    @property
    def fine_size(self) -> int:
        most = max(_MOST_FINE_VALUES // len(self.terms), self.coarse_size)
        return min(_FINER * self.coarse_size, most)

    @cached_property
    def location_and_scale(self) -> tuple[Floats, Floats]:
        """Each term's mean and standard deviation, with the rows weighted by their information.

        The standard deviations are rounded to powers of 2, so that dividing by them loses no digit.
        """
        centre, spread = self.coarse.moments(self.coarse.information)
        return centre, np.exp2(np.round(np.log2(np.where(spread > 0, spread, 1))))

    @cached_property
    def name(self) -> str:
        """The text that seeds the population's samples: its terms and rounded effects.

        The rounding keeps a last digit from changing the samples.
        """
        if self.origin:
            return self.origin.name
        effects = self.coefficients * np.append(1, self.location_and_scale[1])
        return repr((self.terms, [f"{effect:z.5f}" for effect in effects]))

    @lru_cache(maxsize=8)  # noqa: B019
    def with_prevalence(self, prevalence: float) -> "RowPopulation":
        """The same population with its intercept moved to give this prevalence."""
        shift = intercept_for(self.rows.logit, self.rows.share, prevalence)
        coefficients = np.append(self.coefficients[0] + shift, self.coefficients[1:])
        stated = self.stated and self.stated.shifted(shift)
        return replace(
            self, coefficients=coefficients, rows=self.rows.shifted(shift), stated=stated
        )


@dataclass(frozen=True)
class SizedRowPopulation:
    source: RowPopulation
    n: int
    judging_rows: Rows | None = None  # by default, fits are judged on a reduction of the rows

    @property
    def coefficients(self) -> Floats:
        return self.source.coefficients

    @property
    def tested(self) -> int:
        return self.source.tested

    @property
    def drawn_terms(self) -> int:
        return len((self.source.origin or self.source).terms)

    @property
    def scales(self) -> Floats:
        return self.source.location_and_scale[1]

    @property
    def centres(self) -> Floats:
        return self.source.location_and_scale[0] / self.scales

    def stream(self, seed: int, *purpose: str | int) -> np.random.Generator:
        digest = hashlib.sha256(repr((seed, self.source.name, self.n, purpose)).encode()).digest()
        return np.random.default_rng(int.from_bytes(digest))

    def compact_sampler(self, needs: Needs = Needs.WEIGHTED_SUMS) -> Sampler:
        """A sampler of counts at a reduced set of rows, for an estimator with these needs.

        It draws every row instead where that is as cheap, or where no reduction is accurate.
        """
        if (rows := self.counted_rows(needs)) is None:
            return self.row_sampler()
        source = self.source
        finer = "" if rows is source.coarse else "_all_rows" if rows is source.rows else "_fine"
        return CountSampler(rows, self.n, self.scales, COMPACT + finer)

    def counted_rows(self, needs: Needs) -> Rows | None:
        """The rows at which a compact sample counts its cases, or None if it draws every row."""
        rows = self.rows_for(needs)
        return None if rows is None or self.n <= len(rows) / 2 else rows

    def row_sampler(self) -> Sampler:
        source = self.source.stated or self.source.rows
        return RowSampler(source, self.n, self.scales, self.drawn_terms)

    def why_unfit_for(self, needs: Needs) -> str | None:
        if needs.distinct_rows and (share := self.repeated_events()) > _MOST_REPEATED:
            return (
                f"at n = {self.n:,}. There {share:.0%} of the events would repeat a row of the "
                "table, so it would learn from copies that real data do not have. Lower n, or "
                "state the population"
            )
        most = most_real_rows(len(self.scales))
        if self.n <= most or needs.every_row or self.rows_for(needs):
            return None
        cause = f"about {self._events():.2g} informative events are too few for its terms"
        if needs is Needs.OUTERMOST_ROWS:
            cause = "the risks are so small that its fit turns on single rows"
        return (
            f"at n = {self.n:,}. There {cause}, so it needs real rows, and those are drawn only "
            f"up to n = {most:,}. Change n or the prevalence"
        )

    def _events(self) -> float:
        """The informative events in a sample, n·E[p(1 - p)], which discounts near-certain ones."""
        return float(self.n * self.source.coarse.share @ self.source.coarse.information)

    def rows_for(self, needs: Needs) -> Rows | None:
        """The smallest set of rows whose counts give the fits that full data would, or None."""
        source, terms, events = self.source, len(self.source.terms), self._events()
        is_table = source.stated is None
        if is_table and source.coarse is source.rows:
            return source.rows
        # A fit strays by about √(terms / events) logits, and so rests on ever fewer of the rows.
        wanted = terms * math.exp(min(terms / events, 50)) / _TOLERANCE
        if needs is Needs.OUTERMOST_ROWS and self._smooth_gain() < _CUT_OFF * (terms + 1):
            wanted = math.inf
        is_thinned = needs is Needs.REBALANCED_SUMS and events < _FEW_TO_REBALANCE * terms
        if wanted <= source.coarse_size and not is_thinned:
            return source.coarse
        if wanted <= source.fine_size:
            return source.fine
        return source.rows if is_table else None

    def _smooth_gain(self) -> float:
        """The total squared error that the true risks save over the prevalence, in n rows.

        For comparison, a step function saves 1 for each event that it isolates.
        """
        rows = self.source.coarse
        return self.n * rows.prevalence * (1 - rows.prevalence) - self._events()

    def repeated_events(self) -> float:
        """The expected share of the rarer class that shares its row with another of its class."""
        if self.source.stated:
            return 0.0
        rows = self.source.rows
        rarer = rows.outcomes[int(rows.log_odds > 0)]
        return float(rarer @ -np.expm1(-(self.n - 1) * rarer) / rarer.sum())

    def pilot(self) -> "SizedRowPopulation":
        """A similar population that is small enough to draw in full, to test compact samples.

        Its n is at most a few times a compact sample's rows, with a similar number of events.
        """
        source, rate = self.source, self.source.prevalence
        n = min(4 * source.coarse_size, most_real_rows(len(source.terms)), self.n)
        rarer = min(rate, 1 - rate)
        events = 4 ** math.ceil(math.log2(max(self.n * rarer, 4 * len(source.terms))) / 2)
        share = min(events / n, max(round(rarer, 2), 1 / 8))
        return source.with_prevalence(share if rate <= 0.5 else 1 - share).at(n)

    def judged_on(self, rows: Rows) -> "SizedRowPopulation":
        return replace(self, judging_rows=rows)

    def _rows_to_judge(self, models: Models) -> Rows:
        """The coarse rows are raked for lines. They put a forest's AUC 0.002 off."""
        source = self.source
        return self.judging_rows or (source.coarse if isinstance(models, Lines) else source.fine)

    def predictions(self, models: Models) -> Iterator[tuple[Index, Predictions]]:
        existing, rows = np.flatnonzero(models.exist), self._rows_to_judge(models)
        size = max(_STACKED_LOGITS // len(rows), 1)
        for start in range(0, len(existing), size):
            chosen = existing[start : start + size]
            yield chosen, Predictions(models.logits(chosen, rows.design), *rows.outcomes)

    def means(self, models: Models, functions: Sequence[Pointwise]) -> Floats:
        rows = self._rows_to_judge(models)
        means = np.full((len(functions), len(models.exist)), np.nan)
        for chosen, stack in self.predictions(models):
            for some in blocks(len(chosen), len(rows)):
                values = [function(rows.logit, stack.logit[some]) for function in functions]
                means[:, chosen[some]] = np.vecdot(values, rows.share)
        return means
