"""Stand-ins for `Simulation` whose curves of chance against n are known, and cost almost nothing.

The uneven ones are those of a rare binary X, with Poisson events and the expected non-events.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from typing import Any, cast

import numpy as np
from scipy import optimize, special

from noiselevel.estimators.status import Status
from noiselevel.numerics.arrays import Floats, Mask
from noiselevel.simulation.replicates import Columns
from noiselevel.sizing.aims import Aim
from noiselevel.sizing.search import Found, search
from noiselevel.sizing.simulation import Progress, Simulation
from noiselevel.sizing.trials import Trials, between, neighbour

COST = 500  # the work for a sample, as with one predictor
CORRELATION = 0.8  # of a sample's result with its control variate, about as for a real power


@dataclass(frozen=True)
class Known(Aim):
    """`curve(n)` gives each condition's chance, and `guess` is the formula's answer."""

    curve: Callable[[int], Sequence[float]]
    guess: float
    name = label = column = "chance"
    is_chance = True

    def __str__(self) -> str:
        return "a known chance"

    def conditions(self, fits: Columns) -> list[Mask]:
        return [fits["luck"] < special.ndtri(chance) for chance in self.curve(int(fits["n"][0]))]

    def formula(self, population: object) -> float:
        return self.guess

    def truth(self) -> int:
        sizes = between(self.guess / 4, self.guess * 8).tolist()
        return neighbour(next(n for n in sizes[::-1] if min(self.curve(n)) < self.target), 1)

    def search(self, seed: int, **options: Any) -> Found:
        return search(Trials(cast(Simulation, StandIn(seed)), [self]), **options)


class StandIn:
    population = SimpleNamespace(least_n=3, predictors=1, rarer_share=0.5, theta=0.0)
    is_classifier = False

    def __init__(self, seed: int) -> None:
        self.seed, self.rng = seed, np.random.default_rng([1, 1, seed])
        self.work, self.progress = 0, Progress(False)

    def can_draw(self, n: int) -> bool:
        return True

    def affordable(self, n: int, work: float) -> int:
        return int(work / COST)

    def fit(self, n: int, count: int, purpose: str, metrics: object, judges: object) -> Columns:
        self.work += count * COST
        scores, own = self.rng.standard_normal((count, 2)), self.rng.standard_normal(count)
        luck = CORRELATION * scores[:, 0] + math.sqrt(1 - CORRELATION**2) * own
        unused = {"theta_hat": own, "se_theta": own, "status": np.array([Status.OK]).repeat(count)}
        return unused | {"n": np.full(count, n), "luck": luck, "scores": scores}


def power(chance: float, answer: float) -> Known:
    distance = 1.96 + special.ndtri(chance)
    return Known(
        chance, lambda n: [special.ndtr(distance * math.sqrt(n / answer) - 1.96)], 0.95 * answer
    )


def median_slope(answer: float, spread: float) -> Known:
    """The slope is normal, with a bias that falls as 1/n and this spread at the answer."""

    def curve(n: int) -> Sequence[float]:
        mean, sd = 1 - 0.1 * answer / n, spread * math.sqrt(answer / n)
        return special.ndtr([(mean - 0.9) / sd, (1.1 - mean) / sd])

    return Known(0.5, curve, 0.7 * answer)


def binary(
    chance: float,
    guess: int,
    prevalence: float,
    odds_ratio: float,
    share: float,
    conditions: Callable[[Floats, Floats, Floats], list[Mask]],
) -> Known:
    mass, effect = np.array([share, 1 - share]), np.array([math.log(odds_ratio), 0])
    intercept = optimize.brentq(lambda k: mass @ special.expit(k + effect) - prevalence, -50, 50)
    risk = special.expit(intercept + effect)

    def poisson(mean: float) -> tuple[Floats, Floats]:
        reach = 6 * math.sqrt(mean) + 6
        counts = np.arange(max(1, int(mean - reach)), mean + reach, dtype=float)
        return counts, np.exp(counts * math.log(mean) - mean - special.gammaln(counts + 1))

    @cache
    def curve(n: int) -> Sequence[float]:
        if n > 10 * guess:
            return [0.999] * len(curve(guess))
        (a, of_a), (c, of_c) = map(poisson, n * mass * risk)
        b, d = n * mass * (1 - risk)
        theta, se = (
            np.log(a[:, None] * d / (b * c)),
            np.sqrt(1 / a[:, None] + 1 / b + 1 / c + 1 / d),
        )
        return [
            min(float(of_a @ holds @ of_c), 1) for holds in conditions(theta, se, effect[0] / theta)
        ]

    return Known(chance, curve, guess)


SMOOTH = {
    "80% power": power(0.8, 14_650),
    "95% power": power(0.95, 334.5),
    "median slope": median_slope(5395, 0.095),
    "median slope, nearly level": median_slope(5395, 0.25),
}
UNEVEN = {
    "a step": Known(0.5, lambda n: [0.3 if n < 900 else 0.45 if n < 1000 else 0.6], 700),
    "binary X, power": binary(
        0.8, 150_000, 0.01, 0.2, 0.01, lambda theta, se, slope: [np.abs(theta) > 1.96 * se]
    ),
    "binary X, assurance": binary(
        0.5, 350_000, 0.001, 0.1, 0.1, lambda theta, se, slope: [np.abs(slope - 1) <= 0.15]
    ),
    "binary X, median slope": binary(
        0.5, 20_000, 0.01, 0.3, 0.05, lambda theta, se, slope: [slope >= 0.9, slope <= 1.1]
    ),
}
