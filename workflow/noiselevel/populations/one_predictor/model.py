"""The one-predictor model, in which Y | X ~ Bernoulli(F(θσX + κ)) for a link F.

The intercept κ is not a parameter. An intercept rule sets it so that λ of n rows are expected to be
events, either exactly or by a lognormal approximation.
"""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from noiselevel.limits import MAX_N, MAX_SLOPE
from noiselevel.numerics.arrays import LN10, Floats, softplus
from noiselevel.numerics.quadrature import TOLERANCE, QuadratureError
from noiselevel.populations.distributions import NORMAL, Distribution
from noiselevel.populations.links import LOGIT, Link, inverse
from noiselevel.populations.one_predictor import intercept
from noiselevel.populations.one_predictor.nodes import (
    COARSE_TRANSITION,
    Integrands,
    Line,
    Nodes,
    adaptive_nodes,
    crossings,
    find_centre,
)

INTERCEPT_RULES = ("exact", "lognormal")  # the setting and the column call these `calibration`
_MOST_STEPS = 100  # enough to halve a bracket down to rounding; one or two are usual


def allows_lognormal(distribution: Distribution, link: Link) -> bool:
    return distribution is NORMAL and link is LOGIT


@dataclass(frozen=True)
class Model:
    n: int
    theta: float
    lam: float  # the positives expected at this n
    sigma: float
    intercept_rule: str = "exact"
    distribution: Distribution = NORMAL
    link: Link = LOGIT

    def __post_init__(self) -> None:
        if not 2 <= self.n <= MAX_N:
            raise ValueError(f"n is {self.n}; it must be from 2 to {MAX_N:g}")
        if not 0 < self.lam < self.n:
            raise ValueError(f"lam is {self.lam}; it must lie strictly between 0 and n = {self.n}")
        if not 0 < self.sigma < math.inf:
            raise ValueError(f"sigma is {self.sigma}; it must be positive and finite")
        if not abs(self.slope) <= MAX_SLOPE:
            raise ValueError(f"theta * sigma is {self.slope}; its size is limited to {MAX_SLOPE:g}")
        if (rule := self.intercept_rule) not in INTERCEPT_RULES:
            raise ValueError(f"calibration is {rule!r}; choose from {', '.join(INTERCEPT_RULES)}")
        if rule == "lognormal" and not allows_lognormal(self.distribution, self.link):
            raise ValueError("calibration 'lognormal' is for a normal X under the logit link only")
        if self.n % 1 == 0:  # so that 1e3 and 1000 give the same rows
            object.__setattr__(self, "n", int(self.n))

    def __str__(self) -> str:
        return (
            f"{self.distribution.name} X under the {self.link.name} link, with n = {self.n:g}, "
            f"theta = {self.theta:g}, lambda_n = {self.lam:g} and sigma = {self.sigma:g}"
        )

    @property
    def columns(self) -> dict[str, float | str]:
        """The model as the leading columns of a table."""
        return {
            "n": self.n,
            "theta": float(self.theta),
            "lambda": float(self.lam),
            "sigma": float(self.sigma),
            "calibration": self.intercept_rule,
            "distribution": self.distribution.name,
            "link": self.link.name,
            "lambda_n": float(self.lam),
        }

    @property
    def slope(self) -> float:
        return self.theta * self.sigma

    @property
    def log_odds(self) -> float:
        return math.log(self.lam) - math.log(self.n - self.lam)

    @property
    def truth(self) -> Line:
        """The true intercept and slope. Under the logit link this line gives the true log odds."""
        return Line(self.kappa, self.slope)

    @cached_property
    def kappa(self) -> float:
        slope, log_odds = np.array([[self.slope], [self.log_odds]])
        (kappa,) = self.candidate_intercepts(slope, log_odds, self.link)
        return self._refined(kappa) if self.intercept_rule == "exact" else float(kappa)

    def _refined(self, kappa: float) -> float:
        """Refine a κ whose rate is right to a few digits, by Newton's method on adaptive nodes.

        For a steep line and a discrete X the rate is a staircase in κ, so bisection is a safeguard.
        """
        rarer, target = -1 if self.log_odds > 0 else 1, -softplus(np.array(abs(self.log_odds)))
        low, high, reach = -math.inf, math.inf, 10 + abs(self.slope) * self.distribution.spread
        longest = 1e-2 if self.distribution.is_discrete else math.inf  # the longest final step
        for _ in range(_MOST_STEPS):
            line = Line(kappa, self.slope)
            nodes = adaptive_nodes(self.distribution, self.link, line, _both_classes)
            log_rate, derivative = intercept.log_rate_and_derivative(
                self.link, nodes.at(line), nodes.log_weight + nodes.log_scale, rarer
            )
            deficit = float(rarer * (target - log_rate))  # positive if κ must rise
            step = deficit / max(float(derivative), 1e-300)
            if derivative * max(1, abs(kappa)) < 1e-5:  # a flat part of the staircase
                if abs(deficit) < TOLERANCE:
                    break
            elif abs(step) < min(1e-6 + 1e-13 * abs(kappa), longest):
                return float(kappa + step) + 0.0  # the error left is about the step's square
            low, high = (kappa, high) if deficit > 0 else (low, kappa)
            kappa += min(max(step, -reach), reach)
            if not low < kappa < high:
                kappa = (low + high) / 2
                if not low < kappa < high:
                    break
        raise QuadratureError("the number of positives does not determine κ to enough digits")

    @cached_property
    def centre(self) -> float:
        """An x among the points that carry the most information about the slope."""
        return find_centre(self.distribution, self.link, self.truth)

    @property
    def truth_cuts(self) -> Floats:
        """Panel edges that resolve the true probability's rise. It is 1/2 at the middle edge."""
        return crossings(self.slope, self.kappa, inverse(self.link, COARSE_TRANSITION))

    def true_log_odds(self, x: Floats) -> Floats:
        return self.link.log_odds(self.kappa + self.slope * x)

    def nodes(self, integrands: Integrands, lines: Sequence[Line] = ()) -> Nodes:
        """Quadrature nodes over X that are accurate for these integrands and fitted lines."""
        return adaptive_nodes(self.distribution, self.link, self.truth, integrands, lines)

    def log_rate(self) -> float:
        """ln of the event rate, E[p]."""
        return _log_rate(self.nodes(_both_classes))

    def candidate_intercepts(
        self, slope: Floats, log_odds: Floats, link: Link = LOGIT, rough: bool = False
    ) -> Floats:
        """The κ that the intercept rule gives lines with these slopes and rates."""
        if self.intercept_rule == "lognormal":
            return intercept.lognormal_intercepts(slope, log_odds)
        return intercept.exact_intercepts(self.distribution, link, slope, log_odds, rough)

    def log10_lambda(self, line: Line) -> float:
        """log10 of the expected events λ for which the intercept rule gives this line, or NaN."""
        if self.intercept_rule == "lognormal":
            log_rate = line.kappa + line.slope**2 / 2
        else:
            try:
                log_rate = _log_rate(adaptive_nodes(self.distribution, LOGIT, line, _both_classes))
            except QuadratureError:
                return math.nan
        return math.log10(self.n) + log_rate / LN10

    def stream(self, seed: int, *purpose: str | int) -> np.random.Generator:
        """Random numbers that depend on the seed, every field of the model and their purpose."""
        parts = [seed, *(_stream_name(getattr(self, part.name)) for part in fields(self)), *purpose]
        digest = hashlib.sha256("/".join(map(str, parts)).encode()).digest()
        return np.random.default_rng(int.from_bytes(digest))


def _stream_name(value: object) -> str:
    if isinstance(value, str | Distribution | Link):
        return str(value)
    # Numbers are cut to 12 digits, so that a platform's last digit in pow() changes nothing.
    return f"{float(value) + 0.0:.12g}"  # type: ignore[arg-type]


def _both_classes(nodes: Nodes) -> list[Floats]:
    return list(nodes.log_chances)


def _log_rate(nodes: Nodes) -> float:
    """ln E[p], computed from the rarer class to keep its precision."""
    log_negatives, log_positives = map(nodes.log_mean, nodes.log_chances)
    return log_positives if log_positives < log_negatives else math.log1p(-math.exp(log_negatives))
