"""What a given size achieves: its detectable effect, the loss by down-sampling, and net benefit.

For the detectable effect, power is simulated on a ladder of effects until two neighbouring rungs
enclose the aim. Between them its normal score is nearly straight in the effect. Power need not keep
rising, since a strong effect separates the classes and inflates the standard error (Hauck and
Donner 1977), so there may be no such effect.

Down-sampling keeps all of the rarer class and a random part of the other. Each sample is fitted
whole and in part, so the comparisons are paired. A fit to a part is judged after its intercept is
corrected for the rows that were dropped.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from noiselevel.estimators.estimator import Estimator
from noiselevel.estimators.minimiser import MAXIMUM_LIKELIHOOD
from noiselevel.estimators.models import Lines, Models
from noiselevel.estimators.resampling import Undersampled
from noiselevel.metrics.decisions import decide, least_logits
from noiselevel.metrics.evaluation import decision_values, excess_risks
from noiselevel.metrics.intervals import Estimate
from noiselevel.numerics.arrays import Z95, Floats, probabilities
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.populations.one_predictor.nodes import crossings
from noiselevel.populations.one_predictor.population import OnePredictor
from noiselevel.populations.one_predictor.product_rule import X_ORDER
from noiselevel.populations.population import Predictions
from noiselevel.populations.weighted_rows.population import SizedRowPopulation
from noiselevel.simulation.replicates import Columns, z_statistic
from noiselevel.sizing.aims import Power
from noiselevel.sizing.description import median_and_middle
from noiselevel.sizing.population import AssumedPopulation
from noiselevel.sizing.simulation import Simulation

_STEP = 1.25  # between rungs, which takes a usual test's power from about 60% to 80%
_MOST_STEPS = 12  # each way from the start, so a factor of 15
_PATIENCE = 3  # rungs without progress, after which the climb ends
_STRAIGHT, _HALVINGS = 1.0, 5  # rungs whose normal scores differ by more get another between them
_STARTS = range(0, -25, -3)  # places, each with about half the effect of the one before
_NEARLY_ALL = 0.9
_STEEPEST_START = 4.0  # logits for each standard deviation of the term, where few events are left
_OF_RARER_RESULT = 10  # samples with the rarer result, at the aim

_RATIOS = (100, 20, 5, 1)  # which add about 1%, 5%, 20% and 100% to a weak effect's variance
_WORTHWHILE = 0.85  # the largest share kept that is worth a row
# Pairs need few samples. The work for each row is about a sixth of a second.
_WORK, _FEWEST_SAMPLES, _MOST_SAMPLES = 1.5e6, 50, 1000
_FEWEST_PAIRS = 10  # of fits, below which a mean loss is mostly chance; a judgement

_ACROSS_THE_STEP = np.array([-5.0, -2, 0, 2, 5])  # standard deviations of the null predictors' part
_LOG_PRECISION = -18.0  # tails that hold less than this, against the rarer class, are left out
_MOST_LOGITS, _FEWEST_MODELS = 2**25, 100  # the first takes about half a second


class PowerAt(NamedTuple):
    log_odds_ratio: float
    power: float
    low: float  # its 95% Monte Carlo interval
    high: float
    no_estimate: float
    samples: int


class Detectable(NamedTuple):
    """The weakest effect that has the wanted power, and the power at each effect that was tried.

    The interval's `low` is the end nearer to no effect.
    """

    log_odds_ratio: Estimate  # NaN if no rung has the power
    curve: list[PowerAt]  # from the weakest effect to the strongest


def detectable_effect(simulation: Simulation, aim: Power, n: int) -> Detectable:
    """Find by simulation the weakest log odds ratio that has the aim's power at n rows.

    Its sign is that of the assumed effect, or positive if the assumed effect is 0.
    """
    ladder = _Ladder(simulation, aim, n)
    start = ladder.find_start()
    ladder.climb(start)
    ladder.descend(start)
    ladder.fill_in()
    curve = [ladder.rungs[place] for place in sorted(ladder.rungs)]
    sizes = _crossing(curve, aim.target)
    return Detectable(Estimate(*(ladder.sign * size for size in sizes)), curve)


class _Ladder:
    """The simulated power at a geometric sequence of effects, called rungs.

    The rung at place k has the first effect times _STEP to the power k.
    """

    def __init__(self, simulation: Simulation, aim: Power, n: int) -> None:
        self._simulation, self._aim, self._n = simulation, aim, n
        self.sign = -1 if simulation.population.theta < 0 else 1
        self.rungs: dict[float, PowerAt] = {}
        # The mean of the statistic up to the critical value, which moves even where power is 0.
        self._progress: dict[float, float] = {}
        null = simulation.without_effect.population.information()
        by_formula = (aim.critical + NormalDist().inv_cdf(aim.target)) / math.sqrt(n * null.slope)
        self._first = min(by_formula, _STEEPEST_START * math.sqrt(null.level / null.slope))
        enough = round(_OF_RARER_RESULT / min(aim.target, 1 - aim.target))
        self._samples = max(simulation.samples_to_describe(n) // 2, enough)

    def _at(self, place: float) -> PowerAt | None:
        """Simulate and store the power at this place's effect; None if it cannot be simulated."""
        if place not in self.rungs:
            theta = self.sign * self._first * _STEP**place
            simulation = self._simulation.varied(self._simulation.population.with_effect(theta))
            if not simulation.can_draw(self._n):
                return None
            fits = simulation.fit(self._n, self._samples, "detectable")
            statistic = np.nan_to_num(z_statistic(fits))
            self._progress[place] = float(np.minimum(statistic, self._aim.critical).mean())
            failed = float(np.mean(np.isnan(fits["theta_hat"])))
            self.rungs[place] = PowerAt(theta, *self._aim.estimate(fits), failed, self._samples)
        return self.rungs[place]

    def find_start(self) -> int:
        """The place to start from: the first of `_STARTS` at which under 90% of the fits fail.

        Failing that, it is the last of them. The formula's effect can be far too high for a rare
        term, so that nearly every fit fails.
        """
        for place in _STARTS:
            if (rung := self._at(place)) and rung.no_estimate < _NEARLY_ALL:
                break
        return place

    def climb(self, start: int) -> None:
        """Simulate stronger effects until the power is clearly enough, or they no longer help."""
        best = start
        for place in range(start, start + _MOST_STEPS + 1):
            if not (rung := self._at(place)) or rung.low > self._aim.target:
                return
            best = max(best, place, key=self._progress.__getitem__)
            if place - best >= _PATIENCE:
                return

    def descend(self, start: int) -> None:
        """Simulate weaker effects until the power is clearly too low, and not from failed fits."""
        target = self._aim.target
        for place in range(start, start - _MOST_STEPS - 1, -1):
            if not (rung := self._at(place)) or rung.no_estimate == 1:
                return
            above = self.rungs.get(place + 1)
            is_rising = above is not None and above.low > rung.high
            if rung.high < target * (1 if is_rising else 1 - rung.no_estimate):
                return

    def fill_in(self) -> None:
        for _ in range(_HALVINGS):
            places = sorted(self.rungs)
            met = [self.rungs[place].power >= self._aim.target for place in places]
            if not any(met) or met[0]:
                return
            below, above = places[met.index(True) - 1 : met.index(True) + 1]
            if _score(self.rungs[above])[0] - _score(self.rungs[below])[0] <= _STRAIGHT:
                return
            self._at((below + above) / 2)


def _score(rung: PowerAt) -> tuple[float, float]:
    """The normal quantile of the power, and its variance. Half a sample keeps both finite."""
    power = (rung.power * rung.samples + 0.5) / (rung.samples + 1)
    score = NormalDist().inv_cdf(power)
    return score, power * (1 - power) / rung.samples / NormalDist().pdf(score) ** 2


def _crossing(curve: list[PowerAt], target: float) -> Estimate:
    """The least absolute effect at which the interpolated power reaches the target.

    The interval is Fieller's: it holds the effects whose power cannot be told from the target.
    """
    if not any(rung.power >= target for rung in curve):
        return Estimate()
    sizes = [abs(rung.log_odds_ratio) for rung in curve]
    scores, variances = np.array(list(map(_score, curve))).T
    between = np.geomspace(sizes[0], sizes[-1], 500 * len(sizes))
    weights = np.array([np.interp(between, sizes, own) for own in np.eye(len(sizes))])
    margin = scores @ weights - NormalDist().inv_cdf(target)
    reach = Z95 * np.sqrt(variances @ weights**2)
    best = sizes[int(scores.argmax())]  # half a sample can leave its score just short of the aim
    value, low, high = (between[margin + side * reach >= 0] for side in (0, 1, -1))
    return Estimate(
        float(value.min(initial=best)),
        0.0 if margin[0] + reach[0] >= 0 else float(low.min(initial=best)),
        float(high.min(initial=math.inf)),
    )


class Downsampled(NamedTuple):
    """What down-sampling the commoner class to one ratio costs: a row of downsampling.csv.

    Each loss is a mean over the samples in which both fits give it, with its Monte Carlo interval.
    """

    ratio: float  # rows of the commoner class for each of the rarer
    rows: float  # expected, of both classes
    share_kept: float  # of the commoner class
    intercept_shift: float  # to add to a fit to the rows that are kept
    se_rise: float  # as a share of the standard error with every row
    se_rise_low: float
    se_rise_high: float
    log_loss_rise: float  # as a share of the best model's log loss
    log_loss_rise_low: float
    log_loss_rise_high: float
    auc_fall: float
    auc_fall_low: float
    auc_fall_high: float
    effect_shift: float  # of the tested term's log odds ratio, in standard errors with every row
    effect_shift_low: float
    effect_shift_high: float
    estimate_lost: float  # the share of the `samples` whose part gives no estimate
    samples: int  # that give an estimate with every row


def estimator_for_parts(estimator: Estimator) -> Estimator:
    """The estimator for down-sampled data: this one if likelihood-based, or maximum likelihood.

    The correction of the intercept is exact only for the likelihood.
    """
    return estimator if estimator.loss is CROSS_ENTROPY else MAXIMUM_LIKELIHOOD


def downsampled(simulation: Simulation, n: int) -> list[Downsampled] | None:
    """Simulate what down-sampling n rows loses, at each ratio that drops enough rows to matter.

    The result is None if that cannot be simulated.
    """
    population, estimator = simulation.population, estimator_for_parts(simulation.estimator)
    rate, drops_events = population.rarer_share, population.prevalence > 0.5
    shares = {ratio: ratio * rate / (1 - rate) for ratio in _RATIOS}
    if not (shares := {ratio: kept for ratio, kept in shares.items() if kept <= _WORTHWHILE}):
        return []
    # Samples that serve a fit to every row may be too coarse for a fit to a few of them.
    paired = Simulation(population, Undersampled(1), simulation.seed, simulation.progress)
    if not paired.can_draw(n):
        return None
    work = _WORK / estimator.cost[population.predictors > 1]
    samples = min(max(paired.affordable(n, work), _FEWEST_SAMPLES), _MOST_SAMPLES)

    def fit(method: Estimator) -> Columns:
        judge = partial(excess_risks, population.at_any_size)
        return paired.fit(n, samples, "down-sampling", ["auc"], method, [judge])

    whole, rows = fit(estimator), []
    if (ok := ~np.isnan(whole["theta_hat"])).sum() < _FEWEST_PAIRS:
        return None
    for ratio, kept in shares.items():
        part = fit(Undersampled(ratio, True, drops_events, estimator=estimator))
        more_loss = part["excess_cross_entropy"] - whole["excess_cross_entropy"]
        rows.append(
            Downsampled(
                ratio,
                n * rate * (1 + ratio),
                kept,
                -math.log(kept) if drops_events else math.log(kept),
                *_mean(part["se_theta"] / whole["se_theta"] - 1),
                *_mean(more_loss / population.cross_entropy),
                *_mean(whole["auc"] - part["auc"]),
                *_mean((part["theta_hat"] - whole["theta_hat"]) / whole["se_theta"]),
                float(np.mean(np.isnan(part["theta_hat"][ok]))),
                int(ok.sum()),
            )
        )
    return rows


def _mean(losses: Floats) -> Estimate:
    """The mean of the finite losses with its 95% interval, or NaN if there are too few of them.

    A median would understate the loss, since small losses are skewed and often negative.
    """
    if len(known := losses[np.isfinite(losses)]) < _FEWEST_PAIRS:
        return Estimate()
    mean, reach = float(known.mean()), Z95 * float(known.std(ddof=1)) / math.sqrt(len(known))
    return Estimate(mean, mean - reach, mean + reach)


class NetBenefit(NamedTuple):
    """The net benefit at one threshold: of the truth, of the fitted models, and of treating all.

    The unit is true positives for each case. Acting on no case has a net benefit of 0.
    """

    threshold: float
    ideal: float  # of the true risks
    median: float
    low: float  # the middle 90%
    high: float
    treat_all: float


class NetBenefits:
    """A judge that keeps the net benefits of the models that it is shown, and summarises them."""

    def __init__(self, assumed: AssumedPopulation, thresholds: Sequence[float] | None) -> None:
        self._assumed, self._thresholds = assumed, np.array(thresholds or ())
        self._population, self._most = assumed.at_any_size, math.inf
        self._values: list[Floats] = []
        if isinstance(self._population, SizedRowPopulation):
            # A decision can turn on a few rows that the reduction misses, so fewer models meet all.
            rows = self._population.source.rows
            self._population = self._population.judged_on(rows)
            self._most = max(_MOST_LOGITS // len(rows), _FEWEST_MODELS)

    def __call__(self, models: Models) -> dict[str, Floats]:
        wanted = models.exist & (len(self._values) + np.cumsum(models.exist) <= self._most)
        if len(self._thresholds) and wanted.any():
            self._values += list(self._of(models.take(np.flatnonzero(wanted))))
        return {}

    def _of(self, models: Models) -> Floats:
        population, thresholds = self._population, self._thresholds
        if isinstance(population, OnePredictor):
            return np.column_stack([_by_quadrature(population, models, t) for t in thresholds])
        return decision_values(population, models, thresholds)["net_benefit"]

    def rows(self) -> Iterator[NetBenefit]:
        if not len(self._thresholds):
            return
        assumed, population = self._assumed, self._population
        if isinstance(population, SizedRowPopulation):
            rows = population.source.rows
            ideal = decide(Predictions(rows.logit, *rows.outcomes), self._thresholds).net_benefit
        else:
            (ideal,) = self._of(Lines(population.coefficients[None]))
        by_threshold = np.array([ideal, *self._values]).T
        by_threshold[np.abs(by_threshold) < 1e-12 * assumed.rarer_share] = 0  # only rounding error
        for threshold, values in zip(self._thresholds.tolist(), by_threshold, strict=True):
            spread = median_and_middle(values[1:]) if self._values else [math.nan] * 3
            treat_all = (assumed.prevalence - threshold) / (1 - threshold)
            yield NetBenefit._make([threshold, float(values[0]), *spread, treat_all])


def _by_quadrature(population: OnePredictor, lines: Models, threshold: Floats) -> Floats:
    """Each line's net benefit at one threshold, by integrating over X.

    The decision is a step in X, which the usual nodes would miss by a few percent, so panels end at
    the step. The null predictors blur it into a normal distribution function.
    """
    from scipy.special import ndtr  # slow to import, and only needed with thresholds

    model, (on_x, blur) = population.model, population.reduced(lines)
    offset, slope = on_x[:, 0] - least_logits(threshold), on_x[:, 1]
    blur = np.maximum(blur, 1e-14)
    at_step = crossings(slope / blur, offset / blur, _ACROSS_THE_STEP)
    cuts = np.hstack([np.tile(model.truth_cuts, (len(blur), 1)), at_step])
    x, log_weight = model.distribution.nodes(cuts, _LOG_PRECISION - abs(model.log_odds), X_ORDER)
    flagged = ndtr((offset[:, None] + slope[:, None] * x) / blur[:, None])
    p, not_p = probabilities(model.true_log_odds(x))
    return np.vecdot(np.exp(log_weight) * flagged, p - not_p * threshold / (1 - threshold))
