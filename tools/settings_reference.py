"""The tables of docs/reference/settings.md, from the pydantic models that check the settings."""

from collections.abc import Iterator
from typing import Any, get_args

from pydantic import AfterValidator, BaseModel
from pydantic.fields import FieldInfo

from noiselevel.parsing.fields import Choices
from noiselevel.pipeline.settings.entries import Dataset, DistributionEntry, Figures, ScalingEntry
from noiselevel.pipeline.settings.estimator_entry import EstimatorEntry
from noiselevel.pipeline.settings.schema import Settings
from noiselevel.population_entries.entry import PopulationEntry, StatedPredictor

MODELS: dict[str, type[BaseModel]] = {
    "Keys of config.yaml": Settings,
    "An entry of `populations`": PopulationEntry,
    "A stated predictor": StatedPredictor,
    "An entry of `estimators`": EstimatorEntry,
    "An entry of `distributions`": DistributionEntry,
    "An entry of `scalings`": ScalingEntry,
    "Keys of `figures`": Figures,
    "An entry of `datasets`": Dataset,
}
_LIMITS = {
    "gt": "above {}",
    "ge": "at least {}",
    "lt": "below {}",
    "le": "at most {}",
    "multiple_of": "a multiple of {}",
    "max_length": "up to {} values",
}


def _as_yaml(value: Any) -> str:
    if isinstance(value, BaseModel):
        keys = value.model_dump(exclude_defaults=True)
        return keys["name"] if list(keys) == ["name"] else _as_yaml(keys)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_as_yaml(own)}" for key, own in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_yaml, value)) + "]"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        mantissa, exponent = f"{value:e}".split("e")
        if float(mantissa) == 1 and abs(int(exponent)) > 3:
            return f"1e{int(exponent)}"
    return str(value)


def _limits(part: Any) -> Iterator[str]:
    """What a field allows, in words. A limit may stand at any depth of its type."""
    if isinstance(part, FieldInfo):
        inner = [part.annotation, *part.metadata]
    else:
        inner = list(get_args(part))
    for own in inner:
        yield from _limits(own)
    if isinstance(part, AfterValidator) and isinstance(part.func, Choices):
        yield "any of " + ", ".join(f"`{name}`" for name in part.func.names)
    for attribute, words in _LIMITS.items():
        if isinstance(limit := getattr(part, attribute, None), int | float):
            yield words.format(_as_yaml(limit))


def _row(key: str, field: FieldInfo) -> str:
    if field.description is None:
        raise ValueError(f"the setting {key} needs a docstring")
    sentences = [" ".join(field.description.split())]
    if limits := ", ".join(_limits(field)):
        sentences.append(f"Allowed: {limits}.")
    if field.is_required():
        sentences.append("Required.")
    elif field.default is not None and (default := _as_yaml(field.default)) not in ("[]", "{}"):
        sentences.append(f"Default: `{default}`.")
    return f"| `{field.alias or key}` | {' '.join(sentences)} |\n"


def _in_order(model: type[BaseModel]) -> list[tuple[str, FieldInfo]]:
    """A model's own keys, and then those that it inherits."""
    return sorted(model.model_fields.items(), key=lambda own: own[0] not in model.__annotations__)


def settings_reference() -> str:
    return "\n".join(
        f"## {title}\n\n| Key | Meaning |\n| --- | --- |\n"
        + "".join(_row(key, field) for key, field in _in_order(model))
        for title, model in MODELS.items()
    )
