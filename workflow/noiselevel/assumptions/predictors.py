"""The `predictors` of a stated population, as they are written."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, TypeAdapter, field_validator, model_serializer, model_validator

from noiselevel.inputs.fields import Label, Real, Strict, Whole, refuse_repeats
from noiselevel.limits import MAX_POPULATION_TERMS

_ROUNDING = 0.0101  # by which shares may miss 1, as three of 0.33 do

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


def read_predictors(value: Any) -> int | list[StatedPredictor]:
    """A number of standard normal predictors, or a list of predictors."""
    if isinstance(value, list | tuple | Mapping):
        listed = [value] if isinstance(value, Mapping) else value
        predictors = TypeAdapter(list[StatedPredictor]).validate_python(listed)
        terms = [term for predictor in predictors for term in predictor.effects]
        for names in ([predictor.name for predictor in predictors], terms):
            refuse_repeats([name.lower() for name in names], "names must differ, ignoring case")
        _check_count(len(terms))
        return predictors
    _check_count(count := TypeAdapter(Whole).validate_python(value))
    return count


def _check_count(terms: int) -> None:
    if not 1 <= terms <= MAX_POPULATION_TERMS:
        raise ValueError(
            f"that makes {terms:,} terms, and a population has from 1 to {MAX_POPULATION_TERMS}"
        )
