"""The kinds of value that a setting may have, and how their errors are worded."""

import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic_core import ErrorDetails

from noiselevel.parsing.numbers import read_prevalence, read_thresholds
from noiselevel.parsing.parameters import typed


class Strict(BaseModel):
    """The docstring of each field is its description in docs/reference/settings.md."""

    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, validate_default=True, use_attribute_docstrings=True
    )


def _number(value: Any) -> Any:
    if isinstance(value, str):
        with suppress(ValueError):
            return int(value, 16 if value.startswith("0x") else 10)
        with suppress(ValueError):
            return float(value)
    if isinstance(value, str | bool):  # pydantic would read true as 1
        raise ValueError("it must be a number, or a list such as [1, 2] where allowed")
    return value


def _whole(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", value):
        raise ValueError("the point could mark decimals or thousands, so write it without one")
    return _number(value)


def refuse_repeats(values: list[Any], rule: str) -> None:
    for value, count in Counter(values).items():
        if count > 1:
            raise ValueError(f"{value!r} is a duplicate; {rule}")


def _distinct_sorted(values: list[Any]) -> list[Any]:
    refuse_repeats(values, "each value may appear once")
    return sorted(values)


def _safe_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}", name):
        raise ValueError("a name starts with a letter and has up to 40 letters, digits, _ or -")
    return name


def _distinct_names(entries: list[Any]) -> list[Any]:
    refuse_repeats([entry.name.lower() for entry in entries], "names must differ, ignoring case")
    return entries


T = TypeVar("T")
Whole = Annotated[int, BeforeValidator(_whole)]
Real = Annotated[float, BeforeValidator(_number), AfterValidator(lambda value: value + 0.0)]
AnyValue = Annotated[Any, BeforeValidator(typed)]  # for the user's own code
Name = Annotated[str, AfterValidator(_safe_name)]
# Another workflow may pass a column called 2020 as a number.
Label = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, int | float) else v)]
AS_LIST = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
DISTINCT_NAMES = AfterValidator(_distinct_names)
# Sorted, so that nothing downstream depends on the order of the grid.
Several = Annotated[list[T], Field(min_length=1), AS_LIST, AfterValidator(_distinct_sorted)]
Prevalence = Annotated[Real, AfterValidator(read_prevalence)]
Thresholds = Annotated[list[Real], AS_LIST, AfterValidator(read_thresholds)]


class Choices:
    """A validator that accepts only one of `names`, which the settings' reference can also list."""

    def __init__(self, names: Collection[str]) -> None:
        self.names = names

    def __call__(self, value: str) -> str:
        if value not in self.names:
            raise ValueError(f"choose from {', '.join(self.names)}")
        return value


def one_of(names: Collection[str]) -> AfterValidator:
    return AfterValidator(Choices(names))


def explain(problem: ErrorDetails, owner: type[BaseModel]) -> str:
    """One line that names the key, its value and what is allowed. `owner` holds that key."""
    parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
    key, value = "".join(parts).lstrip("."), problem["input"]
    reason = problem["msg"].removeprefix("Value error, ").replace("Input", "it")
    reason = re.sub(r"^prevalence is \S+; ", "", reason)  # which the line says already
    keys = ", ".join(field.alias or name for name, field in owner.model_fields.items())
    if problem["type"] == "missing":
        return f"{key} is missing"
    if value is None and problem["type"] != "extra_forbidden":
        return f"{key} has no value; give one, or leave the key out for its default"
    if problem["type"] == "extra_forbidden":
        reason = f"no such key; choose from {keys}"
    if problem["type"] == "model_type":
        reason = f"it should be a mapping, with keys from {keys}"
    as_typed = isinstance(value, str) and re.fullmatch(r"[-+.\d][-+.\w]*", value)
    return f"{key} is {value if as_typed else repr(value):.200}: {reason}" if key else reason
