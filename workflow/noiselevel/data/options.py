"""What a user says about a table.

Each option is declared here alone. The commands' options, the keys of `datasets` and `populations`,
and the keywords of `measure` and `sample_size` are all made from these declarations. The Snakefile
imports this module, so it imports nothing slow.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from enum import Enum
from typing import Any, ClassVar, NamedTuple

from noiselevel.data.limits import TableError
from noiselevel.errors import Refusal
from noiselevel.parsing.numbers import read_prevalence, read_thresholds
from noiselevel.parsing.option_names import option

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
ROLES = ("group", "time", "counts", "trials", "weights")  # the columns of the sampling design
# The options that a population's table takes too.
OF_POPULATIONS = (
    *("counts", "weights", "missing", "exclude", "categorical", "formula", "gaps", "no_header"),
    *("positive", "trials", "independent"),
)


class Kind(Enum):
    """What an option's value is. Each is named by its type in Python."""

    COLUMN = "str"
    COLUMNS = "list of str"
    VALUE = "object"
    VALUES = "list"
    FORMULA = "formula, as str"
    FLAG = "bool"
    GAPS = '{"drop", "keep"}'
    PREVALENCE = "float"
    THRESHOLDS = "list of float"
    ESTIMATORS = "list of str, dict or callable"


class Declared(NamedTuple):
    kind: Kind
    meaning: str


def _option(kind: Kind, meaning: str) -> Any:
    return field(default=None, metadata={Declared: Declared(kind, meaning)})


@dataclass(frozen=True)
class Options:
    """Which columns to use, and how the rows were collected."""

    outcome: str
    predictors: Sequence[str] | None = _option(
        Kind.COLUMNS,
        "The columns to predict from. By default they are all others, except identifiers and "
        "constants.",
    )
    positive: object = _option(
        Kind.VALUE, "The label of an event. It is not needed for 0/1, true/false or yes/no."
    )
    prevalence: float | None = _option(
        Kind.PREVALENCE, "The population's event rate, if the table is a case-control sample."
    )
    exclude: Sequence[str] | None = _option(Kind.COLUMNS, "Columns to leave out of the predictors.")
    categorical: Sequence[str] | None = _option(
        Kind.COLUMNS, "Columns whose numbers are the codes of categories."
    )
    formula: str | None = _option(
        Kind.FORMULA, "The model's terms, such as `bs(age, df=4) + sex * smoker`."
    )
    missing: Sequence[object] | None = _option(
        Kind.VALUES,
        "Values that mean missing. `pdays=999` adds one to that column, and a bare value replaces "
        "NA, ? and the like in all columns.",
    )
    no_header: bool = _option(
        Kind.FLAG, "The text or workbook has no row of names, so call its columns V1, V2 and so on."
    )
    gaps: str | None = _option(
        Kind.GAPS,
        "Whether to `drop` or `keep` rows that lack a predictor. By default they are dropped if "
        "they are few.",
    )
    group: str | None = _option(Kind.COLUMN, "A column that says which rows belong to one subject.")
    time: str | None = _option(
        Kind.COLUMN, "A column of times. The last quarter of the rows is predicted from the rest."
    )
    counts: str | None = _option(
        Kind.COLUMN, "A column that says how many cases each row stands for."
    )
    trials: str | None = _option(
        Kind.COLUMN, "A column of numbers of trials, among which the outcome counts the events."
    )
    weights: str | None = _option(Kind.COLUMN, "A column of survey weights.")
    independent: bool = _option(
        Kind.FLAG, "The rows are real, separate cases, so look for no copies or groups."
    )
    predictions: Sequence[str] | None = _option(
        Kind.COLUMNS,
        "Columns of your own model's probabilities. They are judged, and no model is fitted.",
    )
    estimators: Sequence[object] | None = _option(
        Kind.ESTIMATORS,
        "The fits in coefficients.csv. By default they are `cross_entropy` and `firth`.",
    )
    thresholds: Sequence[float] | None = _option(
        Kind.THRESHOLDS,
        "The risks at which one would act. By default they are multiples of the event rate.",
    )

    outcome_is_risk: ClassVar[bool] = False

    def __post_init__(self) -> None:
        for name, declared in DECLARED.items():
            try:
                object.__setattr__(self, name, _read(declared.kind, getattr(self, name)))
            except Refusal as reason:
                raise TableError(str(reason)) from None
        for (first, second), why in _CLASHES.items():
            if self._is_given(first) and self._is_given(second):
                raise TableError(f"{option(first)} and {option(second)} cannot be combined: {why}")
        for key in ("predictors", "predictions"):
            if getattr(self, key) == []:
                raise TableError(f"{option(key)} is empty; it must name a column")
        if any(isinstance(entry, Mapping) for entry in self.missing or ()):
            raise TableError(f"{option('missing')} takes a list, such as ['pdays=999', 'age=-1']")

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


DECLARED: dict[str, Declared] = {
    own.name: own.metadata[Declared] for own in fields(Options) if own.metadata
}


def _read(kind: Kind, given: object) -> object:
    """Check a value. Where a list is wanted, one value will do."""
    if kind is Kind.FLAG:
        return bool(given)
    if given is None or kind in (Kind.COLUMN, Kind.VALUE, Kind.FORMULA):
        return given
    if kind is Kind.PREVALENCE:
        return read_prevalence(given)
    if kind is Kind.THRESHOLDS:
        return read_thresholds(given)
    if kind is Kind.GAPS:
        if given not in GAPS:
            raise Refusal(f"gaps is {given!r}; choose from {', '.join(GAPS)}")
        return given
    is_one = isinstance(given, str | Mapping)
    values = list(given) if isinstance(given, Iterable) and not is_one else [given]
    if kind is Kind.ESTIMATORS:
        from noiselevel.estimators.registry import entry_names  # it imports NumPy

        if not entry_names(values):
            raise Refusal(f"{option('estimators')} is empty; it must name an estimator")
    return values


def describe_options(function: Callable[..., object], names: Iterable[str]) -> None:
    """Describe these options in a public function's docstring, in place of its {options}."""
    entries = "\n".join(
        f"{name} : {DECLARED[name].kind.value}, optional\n"
        f"    {DECLARED[name].meaning.replace('`', '``')}"
        for name in names
    )
    # Python strips a docstring's indentation only from 3.13 on, so `getdoc` does it for all.
    function.__doc__ = (inspect.getdoc(function) or "").replace("{options}", entries)
