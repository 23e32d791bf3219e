"""What a user says about a table. The Snakefile imports this module, so it imports nothing slow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import ClassVar

from noiselevel.data.limits import MAX_THRESHOLDS, TableError
from noiselevel.errors import Refusal
from noiselevel.inputs.option_names import option

_CLASHES = {
    ("counts", "trials"): "each says how many cases a row stands for",
    ("trials", "positive"): "with trials, the outcome is a number of events and not a label",
    ("weights", "prevalence"): "the weights already give the population's event rate",
    ("time", "prevalence"): "one prevalence cannot say how the event rate moved over time",
    ("formula", "predictors"): "the formula names the predictors",
    ("independent", "group"): "rows of one group are not independent",
    **{
        ("predictions", key): "predictions are judged as they are, and no model is fitted"
        for key in ("predictors", "formula", "categorical", "estimators", "gaps")
    },
}
GAPS = ("drop", "keep")
# The options that each name a column of the sampling design, with their help.
ROLES = {
    "group": "rows with the same value in this column belong to one subject",
    "time": "order the rows by this column, and predict the last quarter from the rest",
    "counts": "this column says how many cases each row stands for",
    "trials": "the outcome counts the events among this column's number of trials",
    "weights": "this column holds survey weights",
}


@dataclass(frozen=True)
class Options:
    """Which columns to use, and how the rows were collected. See docs/measure.md for each field."""

    outcome: str
    predictors: Sequence[str] | None = None
    positive: object = None
    prevalence: float | None = None
    group: str | None = None
    time: str | None = None
    counts: str | None = None
    trials: str | None = None
    weights: str | None = None
    missing: Sequence[object] | None = None
    predictions: Sequence[str] | None = None
    exclude: Sequence[str] | None = None
    categorical: Sequence[str] | None = None
    formula: str | None = None
    independent: bool = False
    gaps: str | None = None
    estimators: Sequence[object] | None = None
    thresholds: Sequence[float] | None = None
    no_header: bool = False

    outcome_is_risk: ClassVar[bool] = False

    def __post_init__(self) -> None:
        for (first, second), reason in _CLASHES.items():
            if self._is_given(first) and self._is_given(second):
                raise TableError(
                    f"{option(first)} and {option(second)} cannot be combined: {reason}"
                )
        if self.prevalence is not None and not 0 < self.prevalence < 1:
            raise TableError(
                f"prevalence is {self.prevalence}; it must lie strictly between 0 and 1"
            )
        for key in ("predictors", "predictions"):
            if (names := getattr(self, key)) is not None and not len(names):
                raise TableError(f"{option(key)} is empty; it must name a column")
        if any(isinstance(entry, Mapping) for entry in self.missing or ()):
            raise TableError(f"{option('missing')} takes a list, such as ['pdays=999', 'age=-1']")
        if self.gaps not in (None, *GAPS):
            raise TableError(f"gaps is {self.gaps!r}; choose from {', '.join(GAPS)}")
        if (count := len(self.thresholds or ())) > MAX_THRESHOLDS:
            raise TableError(f"there are {count:,} thresholds; the limit is {MAX_THRESHOLDS:,}")
        for threshold in self.thresholds or ():
            if not (isinstance(threshold, Real) and 0 < float(threshold) < 1):
                raise TableError(
                    f"a threshold is {threshold!r}; it must be a risk strictly between 0 and 1"
                )
        if self.estimators is not None:
            _check_estimators(self.estimators)

    def _is_given(self, key: str) -> bool:
        value = getattr(self, key)
        return value is True if key == "independent" else value is not None

    @property
    def has_counts(self) -> bool:
        """Whether a row can stand for several cases."""
        return self.counts is not None or self.trials is not None

    @property
    def roles(self) -> dict[str, str]:
        """The columns that describe the design, by the option that names them."""
        return {role: name for role in ROLES if (name := getattr(self, role)) is not None}


class RiskOptions(Options):
    """Options for a table whose `outcome` is a risk: the share of a row's cases with an event."""

    outcome_is_risk = True


def _check_estimators(entries: Sequence[object]) -> None:
    from noiselevel.estimators.registry import entry_names  # it imports NumPy

    try:
        if not entry_names(entries):
            raise TableError(f"{option('estimators')} is empty; it must name an estimator")
    except Refusal as reason:
        raise TableError(str(reason)) from None
