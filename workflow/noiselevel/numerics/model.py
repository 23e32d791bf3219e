"""One population: X ~ N(0, 1) and Y | X ~ Bernoulli(expit(θσX + κ))."""

import hashlib
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from noiselevel.limits import MAX_N, MAX_SLOPE
from noiselevel.numerics.arrays import LN10
from noiselevel.numerics.calibration import CALIBRATIONS


@dataclass(frozen=True)
class Model:
    n: int
    theta: float
    lam: float
    sigma: float
    calibration: str = "exact"

    def __post_init__(self) -> None:
        if not 2 <= self.n <= MAX_N:
            raise ValueError(f"n is {self.n}; it must be from 2 to {MAX_N:g}")
        if not 0 < self.lam < self.n:
            raise ValueError(f"lam is {self.lam}; it must lie strictly between 0 and n = {self.n}")
        if not 0 < self.sigma < math.inf:
            raise ValueError(f"sigma is {self.sigma}; it must be positive and finite")
        if not abs(self.slope) <= MAX_SLOPE:
            raise ValueError(f"theta * sigma is {self.slope}; its size is limited to {MAX_SLOPE:g}")
        if self.calibration not in CALIBRATIONS:
            raise ValueError(
                f"calibration is {self.calibration!r}; choose from {', '.join(CALIBRATIONS)}"
            )
        if self.n % 1 == 0:  # so that 1e3 and 1000 name the same streams and rows
            object.__setattr__(self, "n", int(self.n))

    @property
    def slope(self) -> float:
        return self.theta * self.sigma

    @property
    def log_odds(self) -> float:
        return math.log(self.lam) - math.log(self.n - self.lam)

    @cached_property
    def kappa(self) -> float:
        line = np.array([[self.slope], [self.log_odds]])
        return float(CALIBRATIONS[self.calibration].kappa(*line)[0])

    @property
    def columns(self) -> dict[str, float | str]:
        """The model as the leading columns of a table."""
        return {
            "n": self.n,
            "theta": float(self.theta),
            "lambda": float(self.lam),
            "sigma": float(self.sigma),
            "calibration": self.calibration,
        }

    def log10_lambda(self, slope: float, kappa: float) -> float:
        """log10 of the λ' that a fitted line stands for, under this model's calibration."""
        return math.log10(self.n) + CALIBRATIONS[self.calibration].log_rate(slope, kappa) / LN10

    def stream(self, seed: int, *purpose: str | int) -> np.random.Generator:
        """Random numbers that depend on the seed, the model and their purpose alone."""
        # σ is cut to 12 digits, so that a platform's last digit in pow() changes nothing.
        numbers = (float(self.theta) + 0.0, float(self.lam), f"{self.sigma:.12g}")
        name = "/".join(map(str, (seed, self.n, *numbers, self.calibration, *purpose)))
        return np.random.default_rng(int.from_bytes(hashlib.sha256(name.encode()).digest()))
