"""Every estimator by name. A *method* is a function from its parameters to an estimator.

To add one, append a function marked `@method`. Its name and parameters become a setting.
"""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

from noiselevel.errors import Refusal
from noiselevel.estimators.classifier_class import fitting_function
from noiselevel.estimators.estimator import NO_COEFFICIENTS, Cost, Estimator, Needs
from noiselevel.estimators.firth import penalised_likelihood
from noiselevel.estimators.firth.corrections import solve_flac
from noiselevel.estimators.minimiser import MAXIMUM_LIKELIHOOD, Minimiser, local_minimiser
from noiselevel.estimators.models import is_classifier
from noiselevel.estimators.penalised_path import SIZES, SQUARES
from noiselevel.estimators.recalibration import Recalibrated
from noiselevel.estimators.resampling import Balanced, Oversampled, Resampled, Smote, Undersampled
from noiselevel.estimators.ridge import solve_ridge
from noiselevel.estimators.squared_error.least_squares import LEAST_SQUARES
from noiselevel.estimators.tuning import Tuned
from noiselevel.estimators.user_file import load_function
from noiselevel.estimators.user_function import UserFunction
from noiselevel.numerics.losses import CROSS_ENTROPY, LOSSES, FocalLoss
from noiselevel.parsing.parameters import read_pairs, typed

Method = Callable[..., Estimator]  # every parameter has a type and a default
RESAMPLINGS = ("undersampled", "oversampled", "smote", "balanced")
_OWN_KEYS = {"file": {"function", "real_rows"}, "function": {"real_rows"}, "model": {"parameters"}}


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

    That is an entry, a function, a classifier, or text such as `firth`, `ridge:penalty=10`,
    `mine.py` or `sklearn.naive_bayes.GaussianNB`.
    """
    if isinstance(given, Mapping):
        if given.keys().isdisjoint({"method", "name", *_OWN_KEYS}):
            raise Refusal(
                f"estimator is {dict(given)}, which names no method. Add one, as in "
                "{'method': 'undersampled', 'ratio': 2}"
            )
        if not isinstance(given.get("resample"), str | Mapping):
            return dict(given)
        resampling = as_entry(given["resample"])  # whose parameters may also stand beside it
        chosen = resampling.pop("method", given["resample"])
        return resampling | dict(given) | {"resample": chosen}
    if not isinstance(given, str):
        kind = "model" if is_classifier(given) else "function" if callable(given) else "method"
        return {kind: given}
    if given.endswith(".py"):
        return {"name": Path(given).stem, "file": given}
    chosen, _, text = given.partition(":")
    pairs = read_pairs("estimator", text)
    if "." not in chosen:
        return {"method": chosen, **pairs}
    links: dict[str, Any] = {
        key: pairs.pop(key) for key in ("resample", "recalibrate") if key in pairs
    }
    return {"name": chosen.rpartition(".")[2], "model": chosen, "parameters": pairs, **links}


def build_estimator(entry: object) -> Estimator:
    """The estimator for anything that `as_entry` takes: its chain of resample, fit, recalibrate."""
    given = as_entry(entry)
    if "formula" in given:
        raise Refusal("only a simulation's estimator has a formula; give it as the table's own")
    given.pop("conda", None)  # which is Snakemake's affair
    resample, recalibrate = given.pop("resample", None), given.pop("recalibrate", False)
    if resample not in (None, *RESAMPLINGS):
        raise Refusal(f"resample is {resample!r}; choose from {', '.join(RESAMPLINGS)}")
    if not isinstance(recalibrate, bool):
        raise Refusal(f"recalibrate is {recalibrate!r}; it must be true or false")
    intervals = given.pop("intervals", None)
    its_own = {key: given.pop(key) for key in parameter_types(resample) if key in given}
    estimator = _fitter(given)
    if resample:
        if isinstance(estimator, Resampled):
            raise Refusal(f"{estimator.name} resamples already, so it takes no `resample`")
        link = _with_parameters(resample, its_own)
        assert isinstance(link, Resampled)
        estimator = replace(link, estimator=estimator)
    if recalibrate:
        estimator = Recalibrated(estimator, estimator.name, f"recalibrated {estimator.label}")
    if intervals is None:
        return estimator
    if intervals != "profile":
        raise Refusal(f"intervals is {intervals!r}; give profile, or leave it out for Wald's")
    if not isinstance(estimator, Minimiser) or not maximises_likelihood(estimator):
        raise Refusal(
            "intervals: profile needs the likelihood of cross_entropy or firth, with no `resample` "
            f"or `recalibrate`. Leave it out for {estimator.label}"
        )
    return replace(estimator, is_profiled=True)


def _fitter(given: dict[str, Any]) -> Estimator:
    name = given.pop("name", None)
    if not (kind := next((key for key in _OWN_KEYS if key in given), None)):
        return _with_parameters(given.pop("method", name), given)
    if unknown := sorted(given.keys() - {kind, *_OWN_KEYS[kind]}):
        hint = ". Put its own under `parameters`" if kind == "model" else ""
        raise Refusal(f"an estimator with a {kind} has no key {unknown[0]!r}{hint}")
    if kind != "model":
        return _own_estimator(name, **given)
    model, parameters = given["model"], typed(given.get("parameters") or {})
    if not isinstance(parameters, Mapping):
        raise Refusal(f"parameters is {parameters!r}; it must give each name with its value")
    path = model if isinstance(model, str) else getattr(model, "__name__", type(model).__name__)
    function = fitting_function(model, parameters)
    return UserFunction(name or path.rpartition(".")[2], function, Needs.FRESH_ROWS)


def _with_parameters(chosen: Any, given: dict[str, Any]) -> Estimator:
    if not isinstance(chosen, str) or chosen not in METHODS:
        raise Refusal(f"estimator is {chosen!r}; choose from {', '.join(METHODS)}")
    kinds = parameter_types(chosen)
    for key, value in given.items():
        if key not in kinds:
            has = ", ".join(kinds) or "no parameter"
            raise Refusal(f"{chosen} has no parameter {key!r}; it takes {has}")
        if isinstance(value, bool) != (kinds[key] is bool) or not isinstance(value, Real):
            raise Refusal(f"{key} is {value!r}; it must be {_KINDS[kinds[key]]}")
    return METHODS[chosen](**given)


def with_stand_in(entry: object) -> Estimator:
    """An entry's chain around a stand-in for any code of the user's, which is not run.

    It serves to check the entry, and to plan its samples.
    """
    given = {key: value for key, value in as_entry(entry).items() if key != "formula"}
    if "model" in given:
        given |= {"model": _StandIn, "parameters": None}
    elif "file" in given:
        del given["file"]
        given = {"name": given.get("function", "fit")} | given | {"function": _StandIn().fit}
    return build_estimator(given)


class _StandIn:
    def fit(self, *sample: object) -> None:
        raise AssertionError("a stand-in is never fitted")

    predict_proba = fit


def entry_names(entries: Sequence[object]) -> list[str]:
    """The name of each entry. A bad or repeated entry is refused, and no user's file is run."""
    names: list[str] = []
    for entry in entries:
        given = as_entry(entry)
        if given.keys() & {"model", "conda"}:
            raise Refusal(
                NO_COEFFICIENTS if "model" in given else "a table's estimator has no conda"
            )
        built = with_stand_in(entry) if "file" in given else build_estimator(entry)
        name, is_own = given.get("name") or built.name, isinstance(built.fitter, UserFunction)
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


def parameter_types(name: str | None) -> dict[str, Any]:
    """The type of each parameter of the method that has this name, if one does."""
    parameters = inspect.signature(METHODS[name]).parameters if name in METHODS else {}
    return {key: parameter.annotation for key, parameter in parameters.items()}


def maximises_likelihood(estimator: Estimator) -> bool:
    """Whether the estimator is maximum likelihood or Firth's, whose likelihoods can be profiled."""
    return estimator in (MAXIMUM_LIKELIHOOD, _FIRTH)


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
    return Recalibrated(_FIRTH, "flic", "FLIC")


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
