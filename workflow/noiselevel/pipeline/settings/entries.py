"""The settings that have keys of their own: a scaling, a distribution, a data set and `figures`."""

import math
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from noiselevel.data.options import DECLARED, Options
from noiselevel.parsing.fields import (
    AS_LIST,
    DISTINCT_NAMES,
    Label,
    Name,
    Real,
    Several,
    Strict,
    one_of,
)
from noiselevel.pipeline.settings.estimator_entry import EstimatorEntry
from noiselevel.population_entries.entry import table_keys
from noiselevel.populations.distribution_text import split_family
from noiselevel.populations.distributions import DISTRIBUTIONS
from noiselevel.study.outputs import FORMATS, PLACES
from noiselevel.study.scenario import Predictor, Scaling

_LEAST_WIDTH = 20  # of a figure, in font sizes: two panels with their axes need that much


class ScalingEntry(Strict):
    name: Name
    """What the tables and figures call the scaling."""
    scale: Real = Field(default=1, ge=1e-100, le=1e100)
    """The constant factor in σ_n = scale · n^power · (ln n)^log_power."""
    power: Real = Field(default=0, ge=-5, le=5)
    """The power of n in σ_n."""
    log_power: Real = Field(default=0, ge=-20, le=20)
    """The power of ln n in σ_n."""
    lambda_power: Real = Field(default=0, ge=-5, le=5)
    """λ · n^lambda_power events are expected, so 1 makes λ a prevalence."""

    @property
    def scaling(self) -> Scaling:
        return Scaling(**self.model_dump())


class DistributionEntry(Strict):
    name: Name
    """`normal`, `uniform`, `laplace`, `exponential` or `t5`, each with mean 0 and variance 1, or
    your own name for a `family`. Text such as `t5`, `binary:0.1` or `gamma:a=2` will do for an
    entry, which is then named after its family."""
    family: str | None = None
    """A continuous or discrete family of scipy.stats with a finite mean, such as `gamma`, or
    `binary` with a `share`. It is neither centred nor scaled."""
    parameters: dict[str, Real] = {}
    """The family's parameters, such as `{a: 2}`."""

    @property
    def predictor(self) -> Predictor:
        return Predictor(self.name, self.family, tuple(sorted(self.parameters.items())))

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if ":" not in value:
            return {"name": value}
        family, parameters = split_family(value)
        return {"name": family, "family": family, "parameters": dict(parameters)}

    @model_validator(mode="after")
    def _check(self) -> Self:
        built_in = self.name in DISTRIBUTIONS
        if not built_in and self.family is None:
            raise ValueError(
                f"choose from {', '.join(DISTRIBUTIONS)}, or give a family of scipy.stats, as in "
                "{name: skewed, family: gamma, parameters: {a: 2}}"
            )
        if built_in and (self.family or self.parameters):
            raise ValueError(f"{self.name} is built in, so give this one another name and a family")
        self.predictor.build()
        return self


class Dataset(table_keys(name for name in DECLARED if name != "estimators")):  # type: ignore[misc]
    name: Name
    """The name of its folder in results/datasets/."""
    file: str
    """The table, relative to the study's folder."""
    outcome: Label
    """The column of events."""
    estimators: Annotated[list[EstimatorEntry], AS_LIST, DISTINCT_NAMES] | None = Field(
        default=None, description=DECLARED["estimators"].meaning
    )

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        Options(**self.options(Path()))
        return self

    def options(self, folder: Path) -> dict[str, Any]:
        """The options of `measure`, with any estimator's file relative to the study's folder."""
        options = self.model_dump(exclude={"name", "file"})
        if self.estimators:
            options["estimators"] = [entry.for_job(folder) for entry in self.estimators]
        return options


class Figures(Strict):
    width: Real = Field(default=7, ge=2, le=20)
    """In inches. 3.4 fits one column of a journal."""
    font_size: Real = Field(default=9, ge=4, le=24)
    """In points. The figure must be at least 20 times as wide."""
    formats: Several[Annotated[str, one_of(FORMATS)]] = ["pdf", "png"]
    """The file formats to write."""
    style: Annotated[str, Field(min_length=1)] | None = None
    """A matplotlib style file, relative to the study's folder."""
    x: str | None = None
    """With `populations`, the factor on the axis: `estimator`, or a column that comes before it in
    performance.csv. By default it is the size, or with fewer than three sizes the factor with the
    most levels."""
    rows: str | None = None
    """Likewise, the factor that has a row of panels for each level."""
    columns: str | None = None
    """Likewise, the factor that has a column of panels for each level."""

    @property
    def places(self) -> dict[str, str]:
        return self.model_dump(include=set(PLACES), exclude_none=True)

    @model_validator(mode="after")
    def _check_room(self) -> Self:
        if 72 * self.width < _LEAST_WIDTH * self.font_size:
            raise ValueError(
                f"a font_size of {self.font_size:g} points needs a width of at least "
                f"{math.ceil(100 * _LEAST_WIDTH * self.font_size / 72) / 100:g} inches"
            )
        return self
