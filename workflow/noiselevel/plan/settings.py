"""The settings, with their defaults and limits."""

import math
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from noiselevel.figures import STUDY_FIGURES
from noiselevel.limits import BLOCK, MAX_N, MAX_SLOPE

MAX_CELLS = 2000
MAX_PAIRS = 64
MAX_BATCHES = 20_000


class SettingsError(SystemExit):
    """It ends the run with its message alone; Snakemake would add a traceback to any other."""


def _number(value: Any) -> Any:
    """YAML reads 1e6 as text, and pydantic would read true as 1."""
    if isinstance(value, bool):
        raise ValueError("it must be a number")
    try:
        return float(value) if isinstance(value, str) and not value.isdecimal() else value
    except ValueError:
        raise ValueError("it must be a number, or a list such as [1, 2] where allowed") from None


def _distinct_sorted(values: list[Any]) -> list[Any]:
    _refuse_repeats(values, "each value may appear once")
    return sorted(values)


def _refuse_repeats(values: list[Any], rule: str) -> None:
    for value, count in Counter(values).items():
        if count > 1:
            raise ValueError(f"{value!r} is a duplicate; {rule}")


def _safe_name(name: str) -> str:
    rest = name.replace("_", "").replace("-", "")
    if not (rest.isascii() and rest.isalnum() and name[0].isalpha() and len(name) <= 40):
        raise ValueError("a name starts with a letter and has up to 40 letters, digits, _ or -")
    return name


def _distinct_names(entries: list[Any]) -> list[Any]:
    _refuse_repeats([entry.name.lower() for entry in entries], "names must differ, ignoring case")
    return entries


T = TypeVar("T")
Whole = Annotated[int, BeforeValidator(_number)]
Real = Annotated[float, BeforeValidator(_number), AfterValidator(lambda value: value + 0.0)]
Name = Annotated[str, AfterValidator(_safe_name)]
# YAML turns a column called 2020 into a number, and the label yes into true.
Label = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, int | float) else v)]
_AS_LIST = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
# Sorted, so that nothing downstream depends on the order of the grid.
Several = Annotated[list[T], Field(min_length=1), _AS_LIST, AfterValidator(_distinct_sorted)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, validate_default=True)


class Scaling(_Strict):
    name: Name
    scale: Real = Field(default=1, ge=1e-100, le=1e100)
    power: Real = Field(default=0, ge=-5, le=5)
    log_power: Real = Field(default=0, ge=-20, le=20)

    def sigma(self, n: int) -> float:
        return float(self.scale * n**self.power * math.log(n) ** self.log_power)


class Dataset(_Strict):
    name: Name
    file: str
    outcome: Label
    predictors: Annotated[list[Label], _AS_LIST, Field(min_length=1)] | None = None
    positive: Label | None = None
    prevalence: Annotated[Real, Field(gt=0, lt=1)] | None = None


class Settings(_Strict):
    seed: Whole = Field(default=20150312, ge=0)
    theta: Several[Real] = [1]
    lam: Several[Annotated[Real, Field(gt=0)]] = Field(default=[10], alias="lambda")
    calibrations: Several[Literal["lognormal", "exact"]] = ["lognormal", "exact"]
    sample_sizes: Several[Annotated[Whole, Field(ge=2, le=MAX_N)]] = [
        *(316, 3162, 31623),
        *(10**power for power in range(2, 13)),
    ]
    scalings: Annotated[list[Scaling], Field(min_length=1), AfterValidator(_distinct_names)] = [
        Scaling(name="constant"),
        Scaling(name="slow", log_power=0.25),
        Scaling(name="rapid", power=0.25),
    ]
    draws: Whole = Field(default=10**5, ge=10, le=10**13)
    max_evaluations: Whole = Field(default=600, ge=20, le=10**5)
    repeats: Whole = Field(default=5, ge=1, le=1000)
    replicates: Whole = Field(default=1000, ge=1, le=10**6)
    batch_size: Whole = Field(default=1000, ge=BLOCK, le=10**5, multiple_of=BLOCK)
    datasets: Annotated[
        list[Dataset],
        BeforeValidator(lambda value: [] if value is None else value),
        AfterValidator(_distinct_names),
    ] = []

    @property
    def cases(self) -> int:
        """The models in one (n, scaling) cell."""
        return len(self.theta) * len(self.lam) * len(self.calibrations)

    @property
    def models(self) -> int:
        return self.cases * len(self.sample_sizes) * len(self.scalings)

    @property
    def fits(self) -> int:
        """Replicates in all, times the three estimators."""
        return 3 * self.replicates * self.models

    def batches(self) -> list[tuple[int, int]]:
        """Ranges of replicates that double up to `batch_size`.

        The boundaries ignore `replicates`, so raising it only ever adds batches.
        """
        ranges, start = [], 0
        while start < self.replicates:
            ranges.append((start, start + min(max(start, BLOCK), self.batch_size)))
            start = ranges[-1][1]
        return ranges

    @model_validator(mode="after")
    def _check_grid(self) -> Self:
        self.scalings.sort(key=lambda s: (s.power, s.log_power, s.scale, s.name))
        self.datasets.sort(key=lambda dataset: dataset.name)
        cells = len(self.sample_sizes) * len(self.scalings)
        for what, count, limit in (
            ("sample_sizes and scalings make {} cells", cells, MAX_CELLS),
            ("theta and lambda make {} pairs", len(self.theta) * len(self.lam), MAX_PAIRS),
            ("replicates and batch_size make {} batches", cells * len(self.batches()), MAX_BATCHES),
        ):
            if count > limit:
                raise ValueError(f"{what.format(count)}; the limit is {limit}")
        if self.lam[-1] >= self.sample_sizes[0]:
            raise ValueError(
                f"lambda is {self.lam[-1]:.15g}: it must lie strictly between 0 and n, "
                f"and the least of sample_sizes is {self.sample_sizes[0]}"
            )
        theta = max(self.theta, key=abs)
        for scaling in self.scalings:
            if scaling.name.lower() in STUDY_FIGURES:
                raise ValueError(
                    f"scalings has the name {scaling.name!r}: these names are taken by other "
                    f"figures: {', '.join(STUDY_FIGURES)}"
                )
            n = max(self.sample_sizes, key=scaling.sigma)
            if (slope := abs(theta) * scaling.sigma(n)) > MAX_SLOPE:
                raise ValueError(
                    f"theta {theta:g} with scalings entry {scaling.name!r} gives |theta| * sigma_n "
                    f"= {slope:.6g} at n = {n:g}; the limit is {MAX_SLOPE:g}"
                )
        return self


def check_yaml(path: Path) -> None:
    """Snakemake's own message for broken YAML names neither the file nor the line."""
    try:
        with path.open(encoding="utf-8") as stream:
            content = yaml.safe_load(stream)
    except (yaml.YAMLError, UnicodeDecodeError) as error:
        raise SettingsError(f"{path} is not valid YAML in UTF-8: {error}") from None
    if not isinstance(content, dict):
        raise SettingsError(f"{path} must hold at least one line of the form `key: value`")


def load(config: Mapping[str, Any]) -> Settings:
    """Check Snakemake's `config`. The error names each key, its value and what is allowed."""
    try:
        return Settings.model_validate({k: v for k, v in config.items() if k != "pathvars"})
    except ValidationError as error:
        problems = "".join(f"\n  {_explain(problem)}" for problem in error.errors()[:10])
        raise SettingsError(f"The settings cannot be used:{problems}") from None


def _explain(problem: ErrorDetails) -> str:
    place = problem["loc"]
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(
        "."
    )
    reason = problem["msg"].removeprefix("Value error, ").replace("Input", "it")
    if problem["type"] == "extra_forbidden":
        entries: dict[int | str, type[BaseModel]] = {"scalings": Scaling, "datasets": Dataset}
        fields = entries.get(place[0], Settings).model_fields
        reason = f"no such key; choose from {', '.join(f.alias or k for k, f in fields.items())}"
    if problem["type"] == "model_type":
        reason = "it should be a mapping, such as {name: slow, ...}"
    if problem["type"] == "missing":
        return f"{key} is missing"
    return f"{key} is {problem['input']!r:.200}: {reason}" if place else reason
