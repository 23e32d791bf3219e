"""Every setting of config.yaml with its default and limits, as a pydantic model."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from noiselevel.errors import SettingsError
from noiselevel.estimators.registry import ESTIMATORS, METHODS
from noiselevel.limits import BLOCK, MAX_NULL_PREDICTORS, MAX_SLOPE
from noiselevel.numerics.losses import LOSSES
from noiselevel.parsing.fields import (
    AS_LIST,
    DISTINCT_NAMES,
    Real,
    Several,
    Strict,
    Whole,
    explain,
    one_of,
)
from noiselevel.parsing.numbers import read_thresholds
from noiselevel.pipeline.settings.automatic import (
    AUTO,
    POPULATION_ESTIMATORS,
    POSTS_SIZES,
)
from noiselevel.pipeline.settings.batches import Batch, batches
from noiselevel.pipeline.settings.entries import Dataset, DistributionEntry, Figures, ScalingEntry
from noiselevel.pipeline.settings.estimator_entry import DISTINCT_LABELS, EstimatorEntry
from noiselevel.pipeline.settings.variants import varying_factors
from noiselevel.population_entries.entry import PopulationEntry
from noiselevel.population_entries.sizes import EventCounts, RowCounts, Sizes, sizes_in
from noiselevel.populations.distributions import DISTRIBUTIONS
from noiselevel.populations.links import LINKS
from noiselevel.populations.one_predictor.model import INTERCEPT_RULES, allows_lognormal
from noiselevel.study.outputs import ANALYSES, POPULATION_KEY, check_places
from noiselevel.study.scenario import Scenario

# Each is over ten times what examples/cluster.yaml needs.
MAX_JOBS = 70_000
MAX_FITS = 10**9
MAX_EVALUATIONS = 10**9
_MOST_INLINE = 60_000  # characters; Linux allows a command twice as many
_NONE_AS_EMPTY = BeforeValidator(lambda value: [] if value is None else value)
# These describe the post's models and experiments, which a study of `populations` does not have.
_POSTS_OWN = (
    *("theta", "lam", "distributions", "links", "calibrations", "scalings", "analyses"),
    *("null_predictors", "draws", "max_evaluations", "repeats"),
)
_POPULATIONS_OWN = ("thresholds", "events", "events_per_term")


class Settings(Strict):
    seed: Whole = Field(default=20150312, ge=0)
    """The seed of every random draw. Exact results do not depend on it."""
    theta: Several[Real] = [1]
    """The true effect θ, or a list of them. The slope θσ_n must stay within ±1e4 at every n."""
    lam: Several[Annotated[Real, Field(gt=0)]] = Field(default=[10], alias="lambda")
    """The expected number of events λ, or a list of them. It must stay below n at every n."""
    distributions: Annotated[
        list[DistributionEntry], Field(min_length=1), AS_LIST, DISTINCT_NAMES
    ] = [DistributionEntry(name="normal")]
    """The distributions of the predictor X."""
    links: Several[Annotated[str, one_of(LINKS)]] = ["logit"]
    """The links of the true model. The fitted model is always logistic."""
    calibrations: Several[Annotated[str, one_of(INTERCEPT_RULES)]] = list(INTERCEPT_RULES)
    """How the intercept κ is set. `exact` solves for λ, and `lognormal` is the post's approximate
    formula. A model without a normal X and the logit link is run once, under `exact`."""
    populations: Annotated[list[PopulationEntry], _NONE_AS_EMPTY, DISTINCT_NAMES] = []
    """Your own populations, which take the place of the post's models and analyses."""
    thresholds: Annotated[Several[Real], AfterValidator(read_thresholds)] | None = None
    """With `populations`, the risks at which decisions are judged. By default they are a few
    multiples of each prevalence. Give up to 1,000, each above 0 and below 1."""
    sample_sizes: RowCounts = AUTO
    """The numbers of rows, n. `auto` runs from 1e2 to 1e12. With `populations` it is five half
    powers of ten for each, from 1e3 or from about 20 of its expected events."""
    events: EventCounts | None = None
    """With `populations` and in place of `sample_sizes`, the expected numbers of the rarer
    outcome."""
    events_per_term: EventCounts | None = None
    """Like `events`, but for each term of the population."""
    scalings: Annotated[list[ScalingEntry], Field(min_length=1), DISTINCT_NAMES] = [
        ScalingEntry(name="constant"),
        ScalingEntry(name="slow", log_power=0.25),
        ScalingEntry(name="rapid", power=0.25),
    ]
    """How the effect, and the expected number of events, change with n."""
    analyses: Several[Annotated[str, one_of(ANALYSES)]] = list(ANALYSES)
    """The parts to run: the post's experiment, the fits of many samples, and the shapes of the
    losses."""
    estimators: Annotated[
        list[EstimatorEntry], Field(min_length=1), AS_LIST, DISTINCT_NAMES, DISTINCT_LABELS
    ] = AUTO
    """What is fitted to each sample. `auto` is `cross_entropy` and `firth`, and also
    `squared_error` if there are no `populations`."""
    null_predictors: Several[Annotated[Whole, Field(ge=0, le=MAX_NULL_PREDICTORS)]] = [0]
    """How many further standard normal predictors are fitted, which have no effect. It may be a
    list."""
    draws: Whole = Field(default=10**5, ge=10, le=10**13)
    """The number of (X, Y) pairs in one Monte Carlo estimate of the noise level."""
    max_evaluations: Whole = Field(default=600, ge=20, le=10**5)
    """The budget of one noisy optimisation. It is rounded down to a multiple of 20."""
    repeats: Whole = Field(default=5, ge=1, le=1000)
    """How many times each Monte Carlo estimate and optimisation is repeated."""
    replicates: Whole = Field(default=1000, ge=1, le=10**6)
    """How many samples of each size an estimator is fitted to."""
    batch_size: Whole = Field(default=1000, ge=BLOCK, le=10**5, multiple_of=BLOCK)
    """The most replicates of a model in one job. It changes no result."""
    figures: Figures = Figures()
    """The size, type and formats of the figures."""
    datasets: Annotated[list[Dataset], _NONE_AS_EMPTY, DISTINCT_NAMES] = []
    """Your own tables, to be measured as by `noiselevel measure`."""

    @field_validator("populations")
    @classmethod
    def _add_stated_levels(cls, entries: list[PopulationEntry], info: ValidationInfo) -> Any:
        """Add to each entry the levels of the factors in its file, since they decide the jobs."""
        if (
            len(json.dumps([e.model_dump(mode="json", exclude_none=True) for e in entries]))
            > _MOST_INLINE
        ):
            raise ValueError(
                "it is too long to pass to a job, so state each population in a `file`"
            )
        stated = [entry.with_file(info.context or Path()) for entry in entries]
        return [
            entry.model_copy(update={key: getattr(whole, key) for key in whole.levels})
            for entry, whole in zip(entries, stated, strict=True)
        ]

    @field_validator("sample_sizes", mode="wrap")
    @classmethod
    def _choose_sizes(cls, value: Any, check: Callable[[Any], Any], info: ValidationInfo) -> Any:
        if value == AUTO and info.data.get("populations"):
            return []  # since each has its own
        return check(POSTS_SIZES if value == AUTO else value)

    @field_validator("estimators", mode="before")
    @classmethod
    def _choose_estimators(cls, value: Any, info: ValidationInfo) -> Any:
        if value != AUTO:
            return value
        return POPULATION_ESTIMATORS if info.data.get("populations") else list(ESTIMATORS)

    def in_effect(self) -> dict[str, Any]:
        """The settings that this kind of study uses, by their keys in config.yaml."""
        unused = _POSTS_OWN if self.populations else ("populations", *_POPULATIONS_OWN)
        used = self.model_dump(by_alias=True, exclude=set(unused))
        return used | {"sample_sizes": self.sample_sizes or AUTO}

    def sizes_of(self, entry: PopulationEntry) -> Sizes:
        return sizes_in(entry) or sizes_in(self) or Sizes()

    def scenarios(self) -> Iterator[list[Scenario]]:
        """The scenarios, in groups that differ in their intercept rule alone and share jobs."""
        for entry, distribution, link, theta, lam in product(
            self.scalings, self.distributions, self.links, self.theta, self.lam
        ):
            yield [
                Scenario(entry.scaling, distribution.predictor, link, theta, lam, calibration)
                for calibration in self._calibrations(distribution, link)
            ]

    def _calibrations(self, distribution: DistributionEntry, link: str) -> list[str]:
        allowed = allows_lognormal(distribution.predictor.build(), LINKS[link])
        return self.calibrations if allowed else ["exact"]

    @property
    def groups(self) -> int:
        """The number of populations, or of groups of scenarios. Each has jobs of its own."""
        if self.populations:
            return sum(entry.variant_count for entry in self.populations)
        return _crossed(self.scalings, self.distributions, self.links, self.theta, self.lam)

    @property
    def models(self) -> int:
        if self.populations:
            return sum(e.variant_count * len(self.sizes_of(e).values) for e in self.populations)
        kinds = sum(len(self._calibrations(*k)) for k in product(self.distributions, self.links))
        return kinds * _crossed(self.theta, self.lam, self.scalings, self.sample_sizes)

    @property
    def fits(self) -> int:
        """The number of fits in the whole study."""
        if "estimators" not in self.analyses:
            return 0
        return _crossed(self.estimators, self.null_predictors) * self.replicates * self.models

    @property
    def _fitting_jobs(self) -> int:
        """The number of jobs that fit replicates, or the least, if sizes follow from events."""
        counts = [(self.groups, self.sample_sizes)]
        if self.populations:
            given = ((entry.variant_count, self.sizes_of(entry)) for entry in self.populations)
            counts = [(count, sizes.at_least) for count, sizes in given]
        return sum(
            count * len(self.batches(estimator, nulls, sizes))
            for (count, sizes), estimator, nulls in product(
                counts, self.estimators, self.null_predictors
            )
            if "estimators" in self.analyses
        )

    def batches(self, estimator: EstimatorEntry, nulls: int, sizes: Sequence[int]) -> list[Batch]:
        """The batches of replicates, one for each job, in which an estimator fits one scenario."""
        is_own, every_row = estimator.is_own, estimator.needs.every_row
        quick = not (nulls or self.populations or is_own or every_row)
        return list(batches(sizes, self.replicates, self.batch_size, quick, is_own and every_row))

    @model_validator(mode="after")
    def _put_in_order(self) -> Self:
        built_in = list(DISTRIBUTIONS)
        self.distributions.sort(
            key=lambda d: (len(built_in) if d.family else built_in.index(d.name), d.name)
        )
        methods = [*METHODS, None]
        self.estimators.sort(key=lambda e: (methods.index(e.method), e.name != e.method, e.name))
        self.links.sort(key=list(LINKS).index)
        self.scalings.sort(key=lambda s: (s.power, s.log_power, s.scale, s.lambda_power, s.name))
        self.datasets.sort(key=lambda dataset: dataset.name)
        self.populations.sort(key=lambda population: population.name)
        return self

    @property
    def _factors(self) -> list[str]:
        """The columns of a study of populations that its figures can be divided by."""
        if not self.populations:
            return []
        varying = [name for entry in self.populations for name in varying_factors(entry)]
        sizes = {self.sizes_of(entry).key for entry in self.populations}
        events = [key for key in ("events", "events_per_term") if key in sizes]
        return [*POPULATION_KEY, *dict.fromkeys(varying), "n", *events, "estimator"]

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        """Refuse a setting that would have no effect, so that nobody thinks it had one."""
        check_places(self.figures.places, self._factors)
        if not self.populations:
            for key in (key for key in _POPULATIONS_OWN if getattr(self, key)):
                hint = "; a data set takes its own thresholds" if key == "thresholds" else ""
                raise ValueError(f"{key} applies only to `populations`{hint}")
            for entry in (entry for entry in self.estimators if entry.model or entry.formula):
                key = "model" if entry.model else "formula"
                raise ValueError(
                    f"the estimator {entry.name} has a {key}, so it needs `populations`"
                )
            return self
        sizes_in(self)  # which refuses two kinds
        usual = Settings()
        if self.analyses == ["estimators"]:  # it says what is done anyway
            usual.analyses = self.analyses
        changed = [key for key in _POSTS_OWN if getattr(self, key) != getattr(usual, key)]
        if keys := [Settings.model_fields[key].alias or key for key in changed]:
            raise ValueError(
                f"{', '.join(keys)} would have no effect, since `populations` takes the place of "
                "the post's models and analyses; leave out one or the other"
            )
        self.analyses = ["estimators"]
        return self

    @model_validator(mode="after")
    def _check_work(self) -> Self:
        jobs, evaluations = 2 * self.groups + self._fitting_jobs, 0
        if "noise_level" in self.analyses:
            jobs += self.groups * 3 * len(self.sample_sizes)
            evaluations = self.models * len(LOSSES) * self.repeats * self.max_evaluations
        for count, limit, what, remedy in (
            (self.fits, MAX_FITS, "fits", "lower replicates"),
            (evaluations, MAX_EVALUATIONS, "evaluations", "lower repeats or max_evaluations"),
            (jobs, MAX_JOBS, "jobs", "raise batch_size"),
        ):
            if count > limit:
                raise ValueError(
                    f"the study's {self.models:,} models need {count:,} {what}, and the limit is "
                    f"{limit:,}; {remedy}, or split the study"
                )
        return self

    @model_validator(mode="after")
    def _check_models(self) -> Self:
        if self.populations:
            return self
        theta = max(self.theta, key=abs)
        for scaling, n in product((entry.scaling for entry in self.scalings), self.sample_sizes):
            if (lambda_n := scaling.lambda_n(self.lam[-1], n)) >= n:
                raise ValueError(
                    f"lambda is {self.lam[-1]:.15g}: it must lie strictly between 0 and n, and "
                    f"under the scaling {scaling.name!r} it expects {lambda_n:.6g} positives at "
                    f"n = {n}"
                )
            if (slope := abs(theta) * scaling.sigma(n)) > MAX_SLOPE:
                raise ValueError(
                    f"theta {theta:g} with scalings entry {scaling.name!r} gives |theta| * sigma_n "
                    f"= {slope:.6g} at n = {n:g}; the limit is {MAX_SLOPE:g}"
                )
        return self


def _crossed(*lists: Sized) -> int:
    return math.prod(map(len, lists))


_ENTRIES: dict[object, type[BaseModel]] = {
    "scalings": ScalingEntry,
    "distributions": DistributionEntry,
    "estimators": EstimatorEntry,
    "figures": Figures,
    "datasets": Dataset,
    "populations": PopulationEntry,
}


def load(config: Mapping[str, Any], folder: Path = Path()) -> Settings:
    """Check a folder's settings. The error names each key, its value and what is allowed."""
    try:
        given = {key: value for key, value in config.items() if key != "pathvars"}
        return Settings.model_validate(given, context=folder)
    except ValidationError as error:
        problems = (
            explain(problem, _ENTRIES.get(next(iter(problem["loc"]), None), Settings))
            for problem in error.errors()[:10]
        )
        raise SettingsError("\n  ".join(["The settings cannot be used:", *problems])) from None
