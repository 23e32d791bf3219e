"""Every estimator by name. A *method* is a function from its parameters to an estimator.

To add one, append a function marked `@method`. Its name and parameters become a setting.
"""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

from noiselevel.errors import Refusal
from noiselevel.estimators.estimator import Cost, Estimator, Needs
from noiselevel.estimators.firth import penalised_likelihood
from noiselevel.estimators.firth.corrections import solve_flac, solve_flic
from noiselevel.estimators.minimiser import MAXIMUM_LIKELIHOOD, Minimiser, local_minimiser
from noiselevel.estimators.penalised_path import SIZES, SQUARES
from noiselevel.estimators.resampling import Balanced, Oversampled, Smote, Undersampled
from noiselevel.estimators.ridge import solve_ridge
from noiselevel.estimators.squared_error.least_squares import LEAST_SQUARES
from noiselevel.estimators.tuning import Tuned
from noiselevel.estimators.user_file import load_function
from noiselevel.estimators.user_function import UserFunction
from noiselevel.numerics.losses import CROSS_ENTROPY, LOSSES, FocalLoss
from noiselevel.parsing.parameters import read_parameters

Method = Callable[..., Estimator]  # every parameter has a type and a default


def _without_parameters(estimator: Estimator) -> Method:
    return lambda: estimator


_FIRTH = Minimiser(
    "firth", "Firth", penalised_likelihood.solve, Cost(4, 25), CROSS_ENTROPY, needs_overlap=False
)
# A study's default estimators. Each loss has an estimator of the same name.
ESTIMATORS = {found.name: found for found in (MAXIMUM_LIKELIHOOD, LEAST_SQUARES, _FIRTH)}
ESTIMATORS |= {name: local_minimiser(LOSSES[name]) for name in LOSSES if name not in ESTIMATORS}
# Everything that a setting can name: the default estimators, and each function marked `@method`.
METHODS = {name: _without_parameters(found) for name, found in ESTIMATORS.items()}


def method(define: Method) -> Method:
    METHODS[define.__name__] = define
    return define


def as_entry(given: object) -> dict[str, Any]:
    """The entry for an estimator as any interface takes it.

    That is an entry, a function, or text such as `firth`, `ridge:penalty=10` or `mine.py`.
    """
    if isinstance(given, Mapping):
        if given.keys().isdisjoint({"method", "name", "file", "function"}):
            raise Refusal(
                f"estimator is {dict(given)}, which names no method. Add one, as in "
                "{'method': 'undersampled', 'ratio': 2}"
            )
        return dict(given)
    if not isinstance(given, str):
        return {"function" if callable(given) else "method": given}
    if given.endswith(".py"):
        return {"name": Path(given).stem, "file": given}
    chosen, _, parameters = given.partition(":")
    return {"method": chosen, **read_parameters("estimator", parameters)}


def build_estimator(entry: object) -> Estimator:
    """The estimator for anything that `as_entry` takes."""
    given = as_entry(entry)
    name = given.pop("name", None)
    if given.keys() & {"file", "function"} and given.keys() <= {"file", "function", "real_rows"}:
        return _own_estimator(name, **given)
    chosen = given.pop("method", name)
    for key, kind in parameter_types(chosen, list(given)).items():
        value = given[key]
        if isinstance(value, bool) != (kind is bool) or not isinstance(value, Real):
            raise Refusal(f"{key} is {value!r}; it must be {_KINDS[kind]}")
    return METHODS[chosen](**given)


def entry_names(entries: Sequence[object]) -> list[str]:
    """The name of each entry. A bad or repeated entry is refused, and no user's file is run."""
    names: list[str] = []
    for entry in entries:
        given = as_entry(entry)
        built = None if "file" in given else build_estimator(entry)
        name = given.get("name") or (built.name if built else given.get("function", "fit"))
        is_own = built is None or isinstance(built, UserFunction)
        if name in METHODS and (is_own or given.get("method", name) != name):
            raise Refusal(f"{name} is a built-in method, so give this estimator another `name`")
        if name in names:
            raise Refusal(f"two estimators are called {name}; leave one out, or give it a `name`")
        names.append(name)
    return names


def _own_estimator(
    name: str | None, file: object = None, function: Any = "fit", real_rows: object = None
) -> Estimator:
    if not isinstance(real_rows, bool | None):
        raise Refusal(f"real_rows is {real_rows!r}; it must be true or false")
    needs = {True: Needs.REAL_ROWS, False: Needs.WEIGHTED_SUMS, None: Needs.UNKNOWN}[real_rows]
    if file is not None:
        return UserFunction(name or function, load_function(str(file), function), needs)
    if not callable(function):
        raise Refusal(f"function is {function!r}; give the function itself, or its file too")
    return UserFunction(name or getattr(function, "__name__", "own"), function, needs)


_KINDS = {bool: "true or false", float: "a number", int: "a whole number"}


def parameter_types(name: object, keys: list[str]) -> dict[str, Any]:
    """The type of each of these parameters of a method, or an error that lists the choices."""
    if not isinstance(name, str) or name not in METHODS:
        raise Refusal(f"estimator is {name!r}; choose from {', '.join(METHODS)}")
    parameters = inspect.signature(METHODS[name]).parameters
    if unknown := [key for key in keys if key not in parameters]:
        has = ", ".join(parameters) or "no parameter"
        raise Refusal(f"{name} has no parameter {unknown[0]!r}; it takes {has}")
    return {key: parameters[key].annotation for key in keys}


def maximises_likelihood(estimator: Estimator) -> bool:
    """Whether the estimator is maximum likelihood or Firth's, whose likelihoods can be profiled."""
    return estimator is MAXIMUM_LIKELIHOOD or estimator is _FIRTH


def estimator_label(name: str) -> str:
    """The label of a built-in method, or else the name that the user gave."""
    return METHODS[name]().label if name in METHODS else name


def _require_positive(name: str, value: float) -> None:
    if not 0 < value < math.inf:
        raise Refusal(f"{name} is {value:g}; it must be positive and finite")


def _require_commoner_for_each_rarer(ratio: float) -> None:
    if not 1 <= ratio < math.inf:
        raise Refusal(
            f"ratio is {ratio:g}; it must be finite and at least 1. It counts the non-events for "
            "each event after over-sampling, so it is 1 over imbalanced-learn's sampling_strategy"
        )


@method
def flic() -> Estimator:
    return Minimiser("flic", "FLIC", solve_flic, Cost(4, 25), CROSS_ENTROPY, needs_overlap=False)


@method
def flac() -> Estimator:
    return Minimiser("flac", "FLAC", solve_flac, Cost(5, 25), CROSS_ENTROPY, needs_overlap=False)


@method
def balanced() -> Estimator:
    return Balanced()


@method
def ridge(penalty: float = 1) -> Estimator:
    _require_positive("penalty", penalty)
    solve = partial(solve_ridge, penalty)
    return Minimiser("ridge", "ridge", solve, Cost(1, 1), needs_overlap=False, in_own_units=True)


@method
def ridge_cv() -> Estimator:
    return Tuned("ridge_cv", "tuned ridge", SQUARES)


@method
def lasso_cv() -> Estimator:
    return Tuned("lasso_cv", "tuned lasso", SIZES)


@method
def focal(gamma: float = 2) -> Estimator:
    if not 0 <= gamma <= 10:
        raise Refusal(f"gamma is {gamma:g}; it must be from 0 to 10")
    return local_minimiser(FocalLoss(gamma))


@method
def undersampled(ratio: float = 1, correct_intercept: bool = False) -> Estimator:
    _require_positive("ratio", ratio)
    return Undersampled(ratio, correct_intercept)


@method
def oversampled(ratio: float = 1) -> Estimator:
    _require_commoner_for_each_rarer(ratio)
    return Oversampled(ratio)


@method
def smote(neighbours: int = 5, ratio: float = 1) -> Estimator:
    if not 1 <= neighbours <= 100 or neighbours % 1:
        raise Refusal(f"neighbours is {neighbours:g}; it must be a whole number from 1 to 100")
    _require_commoner_for_each_rarer(ratio)
    return Smote(int(neighbours), ratio)
