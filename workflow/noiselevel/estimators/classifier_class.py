"""Turn an entry's `model`, a class with `fit` and `predict_proba`, into a user's function."""

import inspect
from collections.abc import Callable, Mapping
from copy import deepcopy
from difflib import get_close_matches
from functools import partial
from typing import Any

import numpy as np

from noiselevel.errors import Refusal
from noiselevel.estimators.models import is_classifier
from noiselevel.estimators.user_file import load_name, watched
from noiselevel.numerics.arrays import Floats

_MISSPELT = 0.85  # the likeness of two names, above which one is taken for a slip


def fitting_function(model: object, parameters: Mapping[str, Any]) -> Callable[..., Any]:
    """A function `fit(X, y, weights, rng)` for an import path, a class or an unfitted object."""
    found: Any = load_name(model) if isinstance(model, str) else model
    if not is_classifier(found):
        raise Refusal(f"the model {model!r:.80} is no class with `fit` and `predict_proba`")
    make = partial(found, **parameters) if isinstance(found, type) else _copier(found, parameters)
    try:
        known = _parameters(made := watched(make)())
    except Exception as error:
        raise Refusal(f"the model {model!r:.80} cannot be made: {error}") from None
    if not is_classifier(made):
        raise Refusal(f"the model {model!r:.80} has no `predict_proba` with these parameters")
    if isinstance(found, type) and parameters:
        _refuse_slips(found, parameters)
    seeded = [key for key in _named("random_state", known) if known[key] is None]
    threads = {key: 1 for key in _named("n_jobs", known) if not _has_one_thread(made, known, key)}

    def fit(X: Floats, y: Floats, weights: Floats, rng: np.random.Generator) -> Any:
        classifier = make(**threads, **{key: int(rng.integers(2**31)) for key in seeded})
        if (weights % 1).any():
            classifier.fit(X, y, sample_weight=weights)
        else:  # a leaf's size counts copies of a row, and not its weight
            rows = np.repeat(np.arange(len(y)), weights.astype(np.intp))
            classifier.fit(X[rows], y[rows])
        return classifier

    return watched(fit)


def _copier(unfitted: Any, parameters: Mapping[str, Any]) -> Callable[..., Any]:
    def make(**further: Any) -> Any:
        copy = deepcopy(unfitted)
        return copy.set_params(**changed) if (changed := {**parameters, **further}) else copy

    return make


def _parameters(classifier: Any) -> dict[str, Any]:
    """A classifier's parameters and their values, by scikit-learn's protocol or its signature."""
    if hasattr(classifier, "get_params"):
        return dict(classifier.get_params())
    names = inspect.signature(type(classifier)).parameters
    return {name: getattr(classifier, name, None) for name in names}


def _named(name: str, parameters: Mapping[str, Any]) -> list[str]:
    """The parameters of this name, with those of a pipeline's steps."""
    return [key for key in parameters if key.rpartition("__")[2] == name]


def _has_one_thread(classifier: Any, parameters: Mapping[str, Any], key: str) -> bool:
    """To scikit-learn None means one thread, but to XGBoost and LightGBM it means every core."""
    owner = parameters.get(key.rpartition("__")[0], classifier)
    return parameters[key] is None and type(owner).__module__.startswith("sklearn.")


def _refuse_slips(model: type, parameters: Mapping[str, Any]) -> None:
    """XGBoost and LightGBM take any keyword, and would ignore one that is misspelt."""
    if inspect.getfullargspec(model).varkw and hasattr(model, "get_params"):
        listed = _parameters(model())
        for key in parameters.keys() - listed.keys():
            for meant in get_close_matches(key, listed, 1, _MISSPELT):
                raise Refusal(f"{model.__name__} has no parameter {key!r}; did you mean {meant!r}?")
