"""An entry of the `estimators` setting."""

from pathlib import Path
from typing import Any, Self

from pydantic import AfterValidator, ConfigDict, TypeAdapter, ValidationError, model_validator

from noiselevel.estimators.estimator import Needs
from noiselevel.estimators.registry import (
    ESTIMATORS,
    as_entry,
    estimator_label,
    parameter_types,
    with_stand_in,
)
from noiselevel.parsing.fields import AnyValue, Name, Real, Strict, Whole, refuse_repeats

_AS_TYPED: dict[type, Any] = {float: Real, int: Whole, bool: bool}


class EstimatorEntry(Strict):
    """A built-in `method` with its parameters as further keys, a `model`, or your own function."""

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
    model: str | None = None
    """In place of `method`, the import path of any class with `fit` and `predict_proba`, such as
    `sklearn.ensemble.RandomForestClassifier`. It needs `populations`."""
    parameters: dict[str, AnyValue] | None = None
    """The keywords with which the `model` is made."""
    conda: str | None = None
    """Under `--sdm conda`, the environment file for a `model` or a `file`, relative to the study's
    folder."""
    formula: str | None = None
    """With `populations`, the terms that this estimator sees. By default it sees the plain
    predictors."""
    resample: str | None = None
    """`undersampled`, `oversampled`, `smote` or `balanced`, applied before the fit. Give its
    parameters as further keys."""
    recalibrate: bool | None = None
    """If true, the intercept is refitted on the sample as it was drawn."""
    intervals: str | None = None
    """With `profile`, the coverage and power of `cross_entropy` or `firth` are those of the
    (penalised) likelihood-ratio test. By default they are Wald's."""

    def for_job(self, folder: Path) -> dict[str, Any]:
        entry = {key: value for key, value in self if value is not None}
        return entry | {"file": str(folder / self.file)} if self.file else entry

    @property
    def is_own(self) -> bool:
        """Whether it runs code that the user has named."""
        return bool(self.file or self.model)

    @property
    def needs(self) -> Needs:
        """Which parts of a sample decide the fit. A user's code is not run to find out."""
        return with_stand_in(self.for_job(Path())).needs

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        if not isinstance(value, str) and not (isinstance(value, dict) and "name" in value):
            return value
        entry = as_entry(value)
        return {"name": entry.get("method")} | entry

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len([given for given in (self.method, self.model, self.file) if given]) > 1:
            raise ValueError("give one of a `method`, a `model` and a `file`")
        if self.file:
            self.function = self.function or "fit"
        elif self.function is not None or self.real_rows is not None or self.file is not None:
            raise ValueError(
                "an estimator of your own has a name, a file and a function, and perhaps real_rows"
            )
        if not self.is_own:
            self.method = self.method or self.name
            if self.conda or self.parameters:
                raise ValueError(
                    "a built-in method has no `conda` or `parameters`; give its parameters as "
                    "further keys"
                )
        self._check_parameters()
        # The post's claims and figures know these by name.
        is_changed = self.method != self.name or self.resample or self.recalibrate or self.formula
        if self.name in ESTIMATORS and is_changed:
            raise ValueError(f"{self.name} is a built-in method, so give this one another name")
        return self

    def _check_parameters(self) -> None:
        given = self.model_extra or {}
        kinds = parameter_types(self.method) | parameter_types(self.resample)
        for key in given.keys() & kinds.keys():
            try:
                given[key] = TypeAdapter(_AS_TYPED[kinds[key]]).validate_python(given[key])
            except ValidationError as error:
                reason = error.errors()[0]["msg"].removeprefix("Value error, ")
                raise ValueError(f"{key}: {reason.replace('Input', 'it')}") from None
        with_stand_in(self.for_job(Path()))


def _distinct_labels(entries: list[EstimatorEntry]) -> list[EstimatorEntry]:
    labels = [estimator_label(entry.name) for entry in entries]
    refuse_repeats(labels, "figures would give two estimators that label, so rename one")
    return entries


DISTINCT_LABELS = AfterValidator(_distinct_labels)
