"""What a claim is, and the tables that it is judged on."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from noiselevel.tables import Tables, select

HOLDS, PARTLY, FAILS, UNTESTED = "Holds", "Holds in part", "Does not hold", "Not testable"


class Finding(NamedTuple):
    verdict: str
    text: str


class Untestable(Exception):
    """The settings cannot test a claim; the message says what they lack."""


def regime(scaling: dict[str, Any]) -> str:
    """The post's three kinds of growth, which part at (ln n)^0.5."""
    growth = (scaling["power"], scaling["log_power"])
    if growth == (0, 0):
        return "constant"
    if growth > (0, 0.5):
        return "rapid"
    return "slow" if (0, 0) < growth < (0, 0.5) else "other"


@dataclass(frozen=True)
class Evidence:
    """The tables for one θ and λ, and the scaling that a claim is about."""

    tables: Tables
    regimes: dict[str, str]
    theta: float
    lam: float
    scaling: str

    @property
    def calibration(self) -> str:
        """The one that claims are judged under, unless they say otherwise."""
        return "exact" if "exact" in self.calibrations else self.calibrations[0]

    @property
    def calibrations(self) -> list[str]:
        return list(self.tables["population"]["calibration"].unique())

    def rows(self, table: str, **values: object) -> pd.DataFrame:
        """This scaling's rows by rising n, unless `values` choose others."""
        own = {"scaling": self.scaling, "calibration": self.calibration}
        found = self.tables[table]
        return select(found, **{k: v for k, v in own.items() if k in found} | values)

    def last(self, table: str, **values: object) -> "pd.Series[Any]":
        """The row at the largest n."""
        return self.rows(table, **values).iloc[-1]

    def other(self, kind: str) -> str:
        """A scaling of the given regime, to compare with."""
        for name, its_regime in self.regimes.items():
            if its_regime == kind:
                return name
        raise Untestable(f"It needs a {kind} scaling to compare with.")

    def require_trend(self) -> None:
        n = self.rows("population")["n"]
        if len(n) < 2 or n.max() < 100 * self.lam:
            raise Untestable("It needs two sample sizes, the larger at least 100 λ.")

    def require_effect(self) -> None:
        if self.theta == 0:
            raise Untestable("With θ = 0, rescaling changes nothing in the data.")


class Claim(NamedTuple):
    number: int
    statement: str
    criterion: str
    figures: tuple[str, ...]  # "{}" stands for the scaling's own
    judge: Callable[[Evidence], Finding]
    # The regime whose scalings are each judged; "each" scaling; all "pooled"; or "once" a run.
    scope: str


def power(log10: float) -> str:
    """A number from its logarithm, to three digits, however small."""
    if not math.isfinite(log10):
        return "0" if log10 < 0 else "undefined"
    if -3.5 < log10 < 3:
        return f"{10**log10:.3g}"
    digits, _, carry = f"{10 ** (log10 % 1):.2e}".partition("e")
    return f"{digits.rstrip('0').rstrip('.')}e{math.floor(log10) + int(carry)}"


def size(n: float) -> str:
    """A count, as 316 or 1e12."""
    return power(math.log10(n)) if n % 1000 == 0 or n > 10**6 else str(int(n))


def measured(row: "pd.Series[Any]", measure: str, factor: float = 1) -> str:
    """A performance measure with its Monte Carlo standard error."""
    if math.isnan(row[measure]):
        return "unavailable (too few estimates)"
    return f"{factor * row[measure]:.3g} ± {factor * row[f'{measure}_mcse']:.2g}"
