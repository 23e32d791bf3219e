"""An entry of `populations`, with its predictors. The Snakefile imports it, so nothing is slow."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    Field,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    create_model,
    field_validator,
    model_serializer,
    model_validator,
)

from noiselevel.data.options import DECLARED, OF_POPULATIONS, Kind, Options, RiskOptions
from noiselevel.errors import Refusal, SettingsError
from noiselevel.limits import MAX_POPULATION_TERMS
from noiselevel.parsing.fields import (
    AS_LIST,
    AnyValue,
    Label,
    Name,
    Prevalence,
    Real,
    Several,
    Strict,
    Thresholds,
    Whole,
    explain,
    refuse_repeats,
)
from noiselevel.parsing.option_names import option
from noiselevel.parsing.yaml_files import read_file
from noiselevel.population_entries.sizes import SIZE_KEYS, EventCounts, RowCounts, sizes_in
from noiselevel.populations.weighted_rows.targets import Targets

_ROUNDING = 0.0101  # by which shares may miss 1, as three of 0.33 do

_ANY_KIND = ("prevalence", "auc", "test", "predictors")
_STATED = (*_ANY_KIND, "correlation", "effects")
_PILOTS_OWN = ("positive", "trials", "independent")
_KEYS = {
    "stated population": _STATED,
    "generator": ("function", "parameters", "prevalence", "auc", "test"),
    "pilot table": ("outcome", *_ANY_KIND, *OF_POPULATIONS),
    "table of risks": (
        "risk",
        *_ANY_KIND,
        *(key for key in OF_POPULATIONS if key not in _PILOTS_OWN),
    ),
}


_Text = Annotated[Label, Field(min_length=1)]
_Positive = Annotated[Real, Field(gt=0)]


class StatedPredictor(Strict):
    """A number with a `distribution`, or a category with `shares`. Its effect defaults to none."""

    name: _Text
    """The name of its term."""
    distribution: str | None = None
    """A built-in name, `binary:SHARE`, or a SciPy family as in `gamma:a=2,scale=3`. By default it
    is `normal`."""
    shares: dict[_Text, _Positive] | None = None
    """In place of `distribution`, each level of a category with its share. The first level is the
    reference."""
    odds_ratio: float | dict[str, float] | None = None
    """For one unit, or for each level against the reference. By default it is 1."""

    @property
    def effects(self) -> dict[str, float]:
        """The log odds ratio of each term, by the name that `measure` would give it."""
        if not isinstance(self.odds_ratio, float) and self.shares:
            ratios, levels = self.odds_ratio or {}, list(self.shares)[1:]
            return {f"{self.name}[{level}]": math.log(ratios.get(level, 1)) for level in levels}
        assert not isinstance(self.odds_ratio, dict)
        return {self.name: math.log(self.odds_ratio or 1)}

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, value: Any) -> Any:
        keys = ", ".join(cls.model_fields)
        if not isinstance(value, Mapping):
            raise ValueError(
                f"a stated predictor is a mapping, with keys from {keys}. To name the columns of a "
                "table, give its `file`"
            )
        for key, own in value.items():
            if key not in cls.model_fields:
                raise ValueError(f"{key!r} is no key of a predictor; choose from {keys}")
            if own is None:
                raise ValueError(f"{key} has no value; give one, or leave the key out")
        return value

    @model_serializer
    def _as_given(self) -> dict[str, Any]:
        """Serialise the keys that were given, with `shares` as a list of (level, share) pairs.

        The order of the levels matters, and JSON and YAML may sort a mapping.
        """
        pairs = self.shares and [list(pair) for pair in self.shares.items()]
        keys = dict(self) | {"shares": pairs}
        return {key: value for key, value in keys.items() if value is not None}

    @field_validator("shares", mode="before")
    @classmethod
    def _from_pairs(cls, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        if not all(
            isinstance(pair, list) and list(map(type, pair[:-1])) == [str] for pair in value
        ):
            raise ValueError("name each level, as in {never: 0.7, current: 0.3}")
        refuse_repeats([level for level, _ in value], "each level may appear once")
        return dict(value)

    @field_validator("odds_ratio", mode="before")
    @classmethod
    def _read_odds_ratio(cls, value: Any) -> Any:
        kind: Any = dict[_Text, _Positive] if isinstance(value, Mapping) else _Positive
        return None if value is None else TypeAdapter(kind).validate_python(value)

    @model_validator(mode="after")
    def _check_levels(self) -> Self:
        if self.shares is None:
            if isinstance(self.odds_ratio, dict):
                raise ValueError("an odds_ratio for each level needs the levels' `shares`")
            return self
        if self.distribution is not None:
            raise ValueError("give a `distribution` or `shares`, and not both")
        if len(self.shares) < 2:
            raise ValueError("shares must list at least two levels, the reference first")
        if abs((total := sum(self.shares.values())) - 1) > _ROUNDING:
            raise ValueError(f"the shares add up to {total:.4g}, and must add up to 1")
        reference, *others = self.shares
        if isinstance(self.odds_ratio, float):
            raise ValueError(
                f"give an odds_ratio for each level, as in {{{others[0]}: {self.odds_ratio:g}}}"
            )
        for level, ratio in (self.odds_ratio or {}).items():
            if level not in self.shares:
                raise ValueError(f"there is no level {level!r}; choose from {', '.join(others)}")
            if level == reference and ratio != 1:
                raise ValueError(f"{level!r} is the reference level, so its odds ratio is 1")
        return self


def read_predictors(value: Any) -> int | list[int] | list[StatedPredictor]:
    """A number of standard normal predictors, several such numbers, or a list of predictors."""
    if isinstance(value, list | tuple) and value and str(value[0])[:1].isdigit():
        counts: list[int] = TypeAdapter(Several[Whole]).validate_python(value)
        for count in counts:
            check_count(count)
        return counts
    if isinstance(value, list | tuple | Mapping):
        listed = [value] if isinstance(value, Mapping) else value
        predictors = TypeAdapter(list[StatedPredictor]).validate_python(listed)
        terms = [term for predictor in predictors for term in predictor.effects]
        for names in ([predictor.name for predictor in predictors], terms):
            refuse_repeats([name.lower() for name in names], "names must differ, ignoring case")
        check_count(len(terms))
        return predictors
    check_count(count := TypeAdapter(Whole).validate_python(value))
    return count


def check_count(terms: int) -> None:
    if not 1 <= terms <= MAX_POPULATION_TERMS:
        raise Refusal(
            f"that makes {terms:,} terms, and a population has from 1 to {MAX_POPULATION_TERMS}"
        )


_AS_TYPED: dict[Kind, Any] = {
    Kind.COLUMN: Label,
    Kind.COLUMNS: Annotated[list[Label], AS_LIST],
    Kind.VALUE: Label,
    Kind.VALUES: Annotated[list[Label], AS_LIST],
    Kind.FORMULA: str,
    Kind.FLAG: bool,
    Kind.GAPS: str,
    Kind.PREVALENCE: Prevalence,
    Kind.THRESHOLDS: Thresholds,
}


def table_keys(names: Iterable[str]) -> Any:
    """A base for an entry of the settings, which has these options of a table as its keys."""
    keys: dict[str, Any] = {}
    for name in names:
        kind, meaning = DECLARED[name]
        keys[name] = _AS_TYPED[kind] | None, Field(default=None, description=meaning)
    return create_model("TableKeys", __base__=Strict, **keys)


def _check_auc(auc: float) -> float:
    if not 0.5 <= auc < 1:
        raise ValueError("a true model's AUC is at least 0.5 and below 1")
    return auc


def _distinct(values: list[Any]) -> list[Any]:
    for value in (value for value in values if values.count(value) > 1):
        raise ValueError(f"{value!r} is a duplicate. To pass the list whole, write [{values}]")
    return values


_DISTINCT = AfterValidator(_distinct)


def _is_table(file: str | None) -> bool:
    return file is not None and Path(file).suffix.lower() not in (".yaml", ".yml", ".py")


class PopulationEntry(table_keys(OF_POPULATIONS)):  # type: ignore[misc]
    """Stated predictors, a generator, a pilot or a table of risks; see docs/populations.md."""

    name: Name
    """What the tables and figures call the population."""
    file: Annotated[str, Field(min_length=1)] | None = None
    """A YAML file that states the population, a Python file with its generator, or else a table.
    It is relative to the study's folder."""
    sample_sizes: RowCounts | None = None
    """This population's own numbers of rows, in place of the study's sizes."""
    events: EventCounts | None = None
    """Its own sizes as expected events, in place of the study's."""
    events_per_term: EventCounts | None = None
    """Its own sizes as expected events for each term, in place of the study's."""
    prevalence: Several[Prevalence] | None = None
    """The share of rows that are events, or a list of shares. It moves the intercept, and a
    pilot's cases and controls are reweighted to it. A stated population needs it."""
    auc: Several[Annotated[Real, AfterValidator(_check_auc)]] | None = None
    """The AUC of the true risks, from 0.5 to below 1, or a list of them. It scales all effects by
    one factor."""
    test: Label | None = None
    """The term that bias and coverage refer to. By default it is the first."""
    predictors: Any = None  # a table's columns, or else what `read_predictors` gives
    """A list of stated predictors, or a number of standard normal ones with equal effects, which
    needs `auc`, or a list of such numbers. For a table, the columns to use."""
    correlation: float | list[float] | list[list[float]] | None = None
    """Of the latent normals behind stated predictors: one number for every pair, a list of such
    numbers, or a matrix as a list of rows. By default it is 0."""
    effects: dict[_Text, _Positive] | None = None
    """Further terms of a stated truth, each as a formula with its odds ratio, as in
    `{"I(age**2)": 1.25}`. An estimator sees them only through its own `formula`."""
    function: Any = None  # from Python, it may be the function itself
    """The generator in a Python `file`, by default `draw`. It is called as
    `draw(n, rng, **parameters)`, and returns n rows of predictors and their true risks."""
    parameters: (
        dict[str, Annotated[list[AnyValue], Field(min_length=1), AS_LIST, _DISTINCT]] | None
    ) = None
    """The generator's further arguments, by name. A list gives a population for each of its values,
    so a value that is itself a list stands inside another."""
    outcome: Label | None = None
    """A pilot table's column of events."""
    risk: Label | None = None
    """In place of `outcome`, a table's column of true risks."""

    @property
    def is_table(self) -> bool:
        return _is_table(self.file)

    @property
    def is_generator(self) -> bool:
        return callable(self.function) or Path(self.file or "").suffix.lower() == ".py"

    @property
    def levels(self) -> dict[str, list[Any]]:
        """The values of each key that may list several, other than `parameters`.

        Call `with_file` first to include those of a stated population's file.
        """
        given: dict[str, Any] = {"prevalence": self.prevalence, "auc": self.auc}
        if not (self.is_table or self.is_generator):
            given |= {"predictors": self.predictors, "correlation": self.correlation or 0.0}
        lists = {key: own if isinstance(own, list) else [own] for key, own in given.items()}
        return {key: own for key, own in lists.items() if isinstance(own[0], int | float)}

    @property
    def variant_count(self) -> int:
        return math.prod(map(len, [*self.levels.values(), *(self.parameters or {}).values()]))

    @property
    def variants(self) -> list[Targets]:
        """The targets for every pair of a listed prevalence and a listed AUC."""
        lists: list[Sequence[float | None]] = [self.prevalence or [None], self.auc or [None]]
        return [Targets(*pair) for pair in product(*lists)]

    @property
    def options(self) -> Options:
        """The options for reading the entry's table. A column of risks is read as the outcome."""
        given = self.model_dump(include={"predictors", *OF_POPULATIONS}, exclude_none=True)
        if self.risk is not None:  # the table is the population itself, and no sample of it
            return RiskOptions(self.risk, **given, independent=True)
        return Options(str(self.outcome), **given)

    def with_file(self, folder: Path) -> "PopulationEntry":
        """The entry with the keys of its YAML `file` merged in. The entry's own keys prevail."""
        if self.file is None or self.is_table or self.is_generator:
            return self
        try:
            stated = read_file(folder / self.file)
        except SettingsError as error:
            raise Refusal(str(error)) from None
        for key, value in stated.items():
            if key not in _STATED:
                raise Refusal(f"{self.file} has the key {key!r}; choose from {', '.join(_STATED)}")
            if value is None:
                raise Refusal(f"in {self.file}, {key} has no value; give one, or leave the key out")
        own = self.model_dump(exclude={"file"}, exclude_none=True)
        return read_entry(stated | own, self.file)

    @model_validator(mode="before")
    @classmethod
    def _refuse_groups(cls, value: Any) -> Any:
        if isinstance(value, Mapping) and "group" in value:
            raise ValueError(
                f"a population has no {option('group')}, since samples are of independent rows"
            )
        return value

    @field_validator("predictors")
    @classmethod
    def _read_predictors(cls, value: Any, info: ValidationInfo) -> Any:
        if value is None:
            return None
        if _is_table(info.data.get("file")):
            return TypeAdapter(Annotated[list[Label], AS_LIST]).validate_python(value)
        return read_predictors(value)

    @field_validator("correlation", mode="before")
    @classmethod
    def _read_correlation(cls, value: Any) -> Any:
        if not isinstance(value, list | tuple):
            return None if value is None else TypeAdapter(Real).validate_python(value)
        if not any(isinstance(row, list | tuple) for row in value):
            return TypeAdapter(Several[Real]).validate_python(value)
        if any(not isinstance(row, list | tuple) or len(row) != len(value) for row in value):
            raise ValueError("it must be numbers, or a square matrix as a list of its rows")
        return TypeAdapter(list[list[Real]]).validate_python(value)

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if self.is_table and (self.outcome is None) == (self.risk is None):
            raise ValueError(
                f"a table needs either {option('outcome')}, the column of its events, or "
                f"{option('risk')}, the column of its true risks. A stated population's file ends "
                "in .yaml"
            )
        kind = "table of risks" if self.outcome is None else "pilot table"
        kind = kind if self.is_table else "generator" if self.is_generator else "stated population"
        for key, value in self:
            if value is not None and key not in ("name", "file", *SIZE_KEYS, *_KEYS[kind]):
                hint = "" if self.file else ". A table or a generator needs its `file`"
                raise ValueError(
                    f"a {kind} has no {option(key)}, only {', '.join(_KEYS[kind])}{hint}"
                )
        sizes_in(self)  # which refuses two kinds
        if self.is_table:
            _ = self.options  # which refuses options that clash
        elif self.is_generator:
            self.function = (
                self.function if callable(self.function) else str(self.function or "draw")
            )
        elif self.file is None:
            self._check_complete()
        return self

    def _check_complete(self) -> None:
        if self.predictors is None:
            raise ValueError("give `predictors`, as a number or a list, or a `file` that has them")
        if self.prevalence is None:
            raise ValueError(f"a stated population needs a {option('prevalence')}")
        if "predictors" in self.levels and self.auc is None:
            raise ValueError(
                f"a number of predictors needs an {option('auc')}, which sizes their effects"
            )


def read_entry(given: Mapping[str, Any], place: str) -> PopulationEntry:
    """Check an entry that is not part of the settings. `place` names it in the error."""
    try:
        return PopulationEntry.model_validate(given)
    except ValidationError as error:
        problems = (explain(problem, PopulationEntry) for problem in error.errors()[:10])
        raise Refusal("\n  ".join([f"{place} cannot be used:", *problems])) from None
