"""A scenario is everything that defines a study's model except the sample size n.

The fields of Scenario are the one list of those settings. The tables' key columns follow from them.
"""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

from noiselevel.populations.distribution_text import from_family, read_distribution
from noiselevel.populations.distributions import Distribution
from noiselevel.populations.links import LINKS
from noiselevel.populations.one_predictor.model import Model

Row = dict[str, Any]  # of a table, by column
Scenarios = list[dict[str, Any]]  # as JSON, in which form they travel in a job's command


@dataclass(frozen=True)
class Scaling:
    """How the effect, and the number of positives, grow with n."""

    name: str
    scale: float = 1
    power: float = 0
    log_power: float = 0
    lambda_power: float = 0

    def sigma(self, n: float) -> float:
        return float(self.scale * n**self.power * math.log(n) ** self.log_power)

    def lambda_n(self, lam: float, n: float) -> float:
        return float(lam * n**self.lambda_power)


@dataclass(frozen=True)
class Predictor:
    """A distribution as the settings give it: a built-in name, or a name for a SciPy family."""

    name: str
    family: str | None = None
    parameters: tuple[tuple[str, float], ...] = ()

    def build(self) -> Distribution:
        if self.family is None:
            return read_distribution(self.name)
        return from_family(self.name, self.family, self.parameters)


@dataclass(frozen=True)
class Scenario:
    scaling: Scaling
    distribution: Predictor
    link: str
    theta: float
    lam: float
    calibration: str  # the intercept rule

    def at(self, n: float) -> Model:
        return Model(
            n,  # type: ignore[arg-type]  # a curve over n passes through fractions
            self.theta,
            self.scaling.lambda_n(self.lam, n),
            self.scaling.sigma(n),
            self.calibration,
            self.distribution.build(),
            LINKS[self.link],
        )

    @property
    def key(self) -> dict[str, Any]:
        """The values that tell this scenario from the others of a study, by column."""
        values = (getattr(self, part.name) for part in fields(self))
        return dict(zip(KEY, (getattr(v, "name", v) for v in values), strict=True))

    def columns(self, n: int) -> Row:
        """The leading columns of a table's row for this scenario at size n."""
        return {"scaling": None} | self.at(n).columns | self.key

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        given = values["distribution"]
        predictor = Predictor(**given | {"parameters": tuple(map(tuple, given["parameters"]))})
        nested: dict[str, Any] = {
            "scaling": Scaling(**values["scaling"]),
            "distribution": predictor,
        }
        return cls(**values | nested)


KEY = ["lambda" if part.name == "lam" else part.name for part in fields(Scenario)]


def models(scenarios: Scenarios, *sample_sizes: int) -> Iterator[tuple[Row, Model]]:
    """Each scenario's model at each n, with the leading columns of its rows."""
    for n in sample_sizes:
        for scenario in map(Scenario.from_json, scenarios):
            yield scenario.columns(n), scenario.at(n)
