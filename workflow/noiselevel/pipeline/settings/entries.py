"""The settings that have keys of their own: a scaling, a distribution, a data set and `figures`."""

import math
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from noiselevel.data.options import Options
from noiselevel.inputs.fields import (
    AS_LIST,
    DISTINCT_NAMES,
    Label,
    Name,
    Named,
    Real,
    Several,
    Strict,
    one_of,
)
from noiselevel.pipeline.settings.estimator_entry import EstimatorEntry
from noiselevel.populations.distributions import DISTRIBUTIONS
from noiselevel.study.outputs import FORMATS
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


class DistributionEntry(Named):
    name: Name
    """`normal`, `uniform`, `laplace`, `exponential` or `t5`, each with mean 0 and variance 1, or
    your own name for a `family`. A bare name will do for an entry."""
    family: str | None = None
    """A continuous or discrete family of scipy.stats with a finite mean, such as `gamma`. It is
    neither centred nor scaled."""
    parameters: dict[str, Real] = {}
    """The family's parameters, such as `{a: 2}`."""

    @property
    def predictor(self) -> Predictor:
        return Predictor(self.name, self.family, tuple(sorted(self.parameters.items())))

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


class Dataset(Strict):
    name: Name
    """The name of its folder in results/datasets/."""
    file: str
    """The table, relative to the study's folder."""
    outcome: Label
    """The column of events."""
    predictors: Annotated[list[Label], AS_LIST, Field(min_length=1)] | None = None
    """The columns to predict from. By default they are all others, except identifiers and
    constants."""
    positive: Label | None = None
    """The label of an event. It is not needed for 0/1, true/false or yes/no."""
    prevalence: Annotated[Real, Field(gt=0, lt=1)] | None = None
    """The population's event rate, if the table is a case-control sample."""
    group: Label | None = None
    """A column that says which rows belong to one subject."""
    time: Label | None = None
    """A column of times. The last quarter of the rows is predicted from the earlier ones."""
    counts: Label | None = None
    """A column that says how many cases each row stands for."""
    trials: Label | None = None
    """A column of numbers of trials. The outcome is then the number of events among them."""
    weights: Label | None = None
    """A column of survey weights."""
    missing: Annotated[list[Label], AS_LIST] | None = None
    """Values that mean missing. `pdays=999` adds one to that column, and a bare value replaces
    NA, ? and the like in all columns."""
    predictions: Annotated[list[Label], AS_LIST, Field(min_length=1)] | None = None
    """Columns of your own model's probabilities. They are judged, and no model is fitted."""
    exclude: Annotated[list[Label], AS_LIST] | None = None
    """Columns to leave out of the predictors."""
    categorical: Annotated[list[Label], AS_LIST] | None = None
    """Columns whose numbers are the codes of categories."""
    formula: str | None = None
    """The model's terms, such as `bs(age, df=4) + sex * smoker`."""
    independent: bool = False
    """If true, the rows are real, separate cases, so no copies or groups are looked for."""
    gaps: str | None = None
    """Whether to `drop` or `keep` rows that lack a predictor. By default they are dropped if they
    are few."""
    no_header: bool = False
    """If true, the text or workbook has no row of names, so its columns are called V1, V2 and so
    on."""
    estimators: Annotated[list[EstimatorEntry], AS_LIST, DISTINCT_NAMES] | None = None
    """The fits in coefficients.csv. By default they are `cross_entropy` and `firth`."""
    thresholds: Annotated[list[Real], AS_LIST] | None = None
    """The risks at which one would act. By default they are multiples of the event rate."""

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

    @model_validator(mode="after")
    def _check_room(self) -> Self:
        if 72 * self.width < _LEAST_WIDTH * self.font_size:
            raise ValueError(
                f"a font_size of {self.font_size:g} points needs a width of at least "
                f"{math.ceil(100 * _LEAST_WIDTH * self.font_size / 72) / 100:g} inches"
            )
        return self
