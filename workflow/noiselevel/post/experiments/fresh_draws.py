"""The post's method: a search for the noise level in which every evaluation takes new draws.

The post does not name its optimiser. This module uses CMA-ES, which tolerates a noisy objective.
The start, step and bounds of the search are this project's choices.
"""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from noiselevel.estimators.status import Status
from noiselevel.metrics.risk import log_sample_risk
from noiselevel.numerics.arrays import LN10, Floats
from noiselevel.numerics.losses import Loss
from noiselevel.numerics.points import Points
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.nodes import Line
from noiselevel.populations.one_predictor.sampling.compact import CompactSampler
from noiselevel.post.experiments.cma_es import Searches
from noiselevel.post.experiments.monte_carlo import log10_noise
from noiselevel.post.experiments.optima import Optimum, log10_true_noise

GENERATION = 20  # about three times CMA-ES's default: a larger generation averages out noise
# The search runs over θ' in units of max(1, |θ|), and decades of odds from the true λ/(n - λ).
_START, _STEP = (0.0, 0.5), 0.5
_BOUND = np.array([10.0, 6.0])
_NARROWEST = 1e-6  # a step so small ends a search early; equal values alone do not
_TOGETHER = 10  # streams whose searches share the cost of each generation's intercepts
_DRAWN_AHEAD = 30  # generations whose samples are drawn in one call


class FreshDraws:
    def __init__(self, model: Model, draws: int, max_evaluations: int) -> None:
        self._model, self._sampler = model, CompactSampler(model, draws)
        self._generations = max_evaluations // GENERATION

    def optima(
        self, losses: Sequence[Loss], streams: Sequence[np.random.Generator]
    ) -> dict[Loss, list[Optimum]]:
        """A search under each loss for each random stream.

        A stream gives every loss the same draws (common random numbers), to compare them better.
        """
        found: dict[Loss, list[Optimum]] = {loss: [] for loss in losses}
        for first in range(0, len(streams), _TOGETHER):
            together = streams[first : first + _TOGETHER]
            ends, used = self._search(losses, together)
            samples = [self._sampler.draw(rng, 1) for rng in together]
            searched = zip(product(losses, samples), ends, used, strict=True)
            for (loss, sample), point, generations in searched:
                found[loss].append(self._result(loss, point, int(generations), sample))
        return found

    def _search(
        self, losses: Sequence[Loss], streams: Sequence[np.random.Generator]
    ) -> tuple[Floats, Floats]:
        """Where each search ends, and after how many generations; by loss, then by stream."""
        count = len(losses) * len(streams)
        searches = Searches(np.tile(_START, (count, 1)), _STEP, _BOUND, GENERATION)
        supplies = [self._generations_of_samples(rng) for rng in streams]
        ends, used, going = searches.means, np.zeros(count), np.ones(count, bool)
        for samples in zip(*supplies, strict=True):
            normals = np.array(
                [rng.standard_normal((GENERATION, 2)) for rng in streams] * len(losses)
            )
            lines = self._lines(searches.ask(normals).reshape(-1, 2)).reshape(normals.shape)
            tried = zip(product(losses, samples), lines, strict=True)
            searches.tell(np.array([log_sample_risk(s, own, loss) for (loss, s), own in tried]))
            ends[going] = searches.means[going]
            used += going
            going &= searches.widths > _NARROWEST
        return ends, used

    def _generations_of_samples(self, rng: np.random.Generator) -> Iterator[Points]:
        for first in range(0, self._generations, _DRAWN_AHEAD):
            count = GENERATION * min(_DRAWN_AHEAD, self._generations - first)
            samples = self._sampler.draw(rng, count)
            for start in range(0, count, GENERATION):
                yield samples.take(slice(start, start + GENERATION))

    def _lines(self, points: Floats) -> Floats:
        """The intercept and slope of each point of the search.

        A rough intercept only relabels the points, since a result has its own line's λ.
        """
        model = self._model
        slope = points[:, 0] * max(1, abs(model.theta)) * model.sigma
        log_odds = model.log_odds + points[:, 1] * LN10
        return np.column_stack([model.candidate_intercepts(slope, log_odds, rough=True), slope])

    def _result(self, loss: Loss, point: Floats, generations: int, sample: Points) -> Optimum:
        """The `Optimum` at a search's end, on new draws, as the lowest value seen is biased."""
        model, line = self._model, Line(*self._lines(point[None])[0])
        on_bound = bool(np.any(np.abs(point) > 0.98 * _BOUND))
        one_class = not (sample.positives.any() and sample.negatives.any())
        return Optimum(
            status=Status.ONE_CLASS if one_class else Status.ON_BOUND if on_bound else Status.OK,
            theta_opt=line.slope / model.sigma,
            log10_lambda_opt=model.log10_lambda(line),
            log10_noise_level=log10_noise(model, sample, loss, line),
            log10_noise_at_truth=log10_noise(model, sample, loss),
            log10_true_noise_at_opt=log10_true_noise(model, loss, line),
            positives=int(sample.positives.sum()),
            evaluations=generations * GENERATION,
            on_bound=on_bound,
        )
