"""An entry of the `estimators` setting."""

from pathlib import Path
from typing import Any, Self

from pydantic import AfterValidator, ConfigDict, TypeAdapter, ValidationError, model_validator

from noiselevel.estimators.estimator import Needs
from noiselevel.estimators.registry import (
    ESTIMATORS,
    as_entry,
    build_estimator,
    estimator_label,
    parameter_types,
)
from noiselevel.parsing.fields import Name, Real, Strict, Whole, refuse_repeats

_AS_TYPED: dict[type, Any] = {float: Real, int: Whole, bool: bool}


class EstimatorEntry(Strict):
    """A built-in `method` with its parameters as further keys, or a `function` in a `file`."""

    model_config = ConfigDict(extra="allow")
    name: Name
    """What the tables and figures call the estimator. Text such as `firth`, `ridge:penalty=10` or
    `mine.py` will do for an entry, which is then named after its method or file."""
    method: str | None = None
    """A built-in method, by default `name`. Give its parameters as further keys."""
    file: str | None = None
    """In place of `method`, a Python file of your own, relative to the study's folder."""
    function: str | None = None
    """The function in `file` that fits a sample. By default it is `fit`."""
    real_rows: bool | None = None
    """If true, your function gets every row of a sample, and no weighted points in their place."""

    def for_job(self, folder: Path) -> dict[str, Any]:
        entry = self.model_dump(exclude_none=True)
        return entry | {"file": str(folder / self.file)} if self.file else entry

    @property
    def needs(self) -> Needs:
        """Which parts of a sample decide the fit. A user's file is not run to find out."""
        if self.file:
            return Needs.REAL_ROWS if self.real_rows else Needs.UNKNOWN
        return build_estimator(self.model_dump(exclude_none=True)).needs

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        entry = as_entry(value)
        return {"name": entry.get("method")} | entry

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.file is None and self.function is None and self.real_rows is None:
            self.method = self.method or self.name
            self._check_parameters()
        elif not self.file or self.method or self.model_extra:
            raise ValueError(
                "an estimator of your own has a name, a file and a function, and perhaps real_rows"
            )
        else:
            self.function = self.function or "fit"
        # The post's claims and figures know these by name.
        if self.name in ESTIMATORS and self.method != self.name:
            raise ValueError(f"{self.name} is a built-in method, so give this one another name")
        return self

    def _check_parameters(self) -> None:
        given = self.model_extra or {}
        for key, kind in parameter_types(self.method, list(given)).items():
            try:
                given[key] = TypeAdapter(_AS_TYPED[kind]).validate_python(given[key])
            except ValidationError as error:
                reason = error.errors()[0]["msg"].removeprefix("Value error, ")
                raise ValueError(f"{key}: {reason.replace('Input', 'it')}") from None
        build_estimator(self.model_dump(exclude_none=True))


def _distinct_labels(entries: list[EstimatorEntry]) -> list[EstimatorEntry]:
    labels = [estimator_label(entry.name) for entry in entries]
    refuse_repeats(labels, "figures would give two estimators that label, so rename one")
    return entries


DISTINCT_LABELS = AfterValidator(_distinct_labels)
