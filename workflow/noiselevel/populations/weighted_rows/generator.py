"""Draw rows from a user's function `draw(n, rng, **parameters)`, and check what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from noiselevel.errors import Refusal
from noiselevel.estimators.user_file import load_function
from noiselevel.numerics.arrays import Floats

_SUREST = 50.0  # the logit that stands for a risk of 1. No sample of 1e15 rows tells them apart
_FIRST_ROWS, _FEW_ROWS = 2**15, 100


@dataclass(eq=False)
class Generator:
    file: str | None
    function: str | Callable[..., Any]  # its name, if there is a file
    parameters: dict[str, Any]
    columns: dict[str, list[str]] = field(default_factory=dict)  # with each category's levels

    @property
    def terms(self) -> tuple[str, ...]:
        return tuple(
            term
            for name, levels in self.columns.items()
            for term in ([f"{name}[{level}]" for level in levels[1:]] if levels else [name])
        )

    def find_columns(self) -> None:
        """Try the function, to learn its columns and to see that `rng` alone decides its rows."""
        for name, values in self._call(np.random.default_rng(0), _FIRST_ROWS)[0].items():
            is_number = values.dtype.kind in "biuf"
            levels = [] if is_number else values.astype("category").cat.categories
            self.columns[name] = [str(level) for level in levels]
        first, again, other = (self.draw(np.random.default_rng(s), _FEW_ROWS) for s in (0, 0, 1))
        if not all(map(np.array_equal, first, again)):
            raise Refusal("the function must draw from `rng` alone, or no run could be repeated")
        if np.array_equal(np.sort(first[0]), np.sort(other[0])):
            raise Refusal("the function must draw from `rng`, or every sample has the same rows")

    def draw(self, rng: np.random.Generator, size: int) -> tuple[Floats, Floats]:
        """A design and its true log odds."""
        columns, risk = self._call(rng, size)
        if list(columns) != list(self.columns):
            raise Refusal("the function must return the same columns every time")
        design = np.vstack([np.ones(size), *(self._terms_of(*pair) for pair in columns.items())])
        with np.errstate(divide="ignore"):
            logit = np.clip(np.log(risk) - np.log1p(-risk), -_SUREST, _SUREST)
        # One call serves several samples, and a function may well list one class first.
        order = rng.permutation(size)
        return design.take(order, axis=1), logit[order]

    def _terms_of(self, name: str, values: Any) -> Floats:
        if not (levels := self.columns[name]):
            if not np.isfinite(numbers := np.asarray(values, float)).all():
                raise Refusal(f"the function's predictor {name!r} has missing or infinite values")
            return numbers
        coded = values.astype("category").cat
        places = {level: place for place, level in enumerate(levels)}
        # A gap has the code -1, and so takes the last place.
        codes = np.array([*(places.get(str(own), -1) for own in coded.categories), -1])[coded.codes]
        if codes.min() < 0:
            raise Refusal(
                f"the function's predictor {name!r} has a gap, or a level that its first rows "
                "lacked. Return it as a pandas.Categorical that lists every level"
            )
        return 1.0 * (codes == np.arange(1, len(levels))[:, None])

    @cached_property
    def _function(self) -> Callable[..., Any]:
        if callable(self.function):
            return self.function
        return load_function(str(self.file), self.function)

    def _call(self, rng: np.random.Generator, size: int) -> tuple[dict[str, Any], Floats]:
        """The predictors by name, and the risks."""
        function = self._function
        try:
            result = function(size, rng, **self.parameters)
        except (Exception, SystemExit) as error:
            raise Refusal(f"the function raised {type(error).__name__}: {error}") from error
        try:
            X, risk = result
            is_frame = hasattr(X, "columns")  # a job that draws no rows need not have pandas
            X, risk = X if is_frame else np.asarray(X, float), np.asarray(risk, float)
        except (TypeError, ValueError) as error:
            raise Refusal(
                "the function must return (X, risk): the predictors as an array of numbers or a "
                f"DataFrame, and each row's true risk. Reading its result gave: {error}"
            ) from None
        if X.ndim != 2 or len(X) != size or risk.shape != (size,):
            raise Refusal(
                f"for n = {size}, the function returned predictors of shape {X.shape} and risks of "
                f"shape {risk.shape}; they must be (n, predictors) and (n,)"
            )
        if (wrong := risk[~((risk >= 0) & (risk <= 1))]).size:
            raise Refusal(f"the function returned the risk {wrong[0]:g}; a risk lies from 0 to 1")
        if isinstance(X, np.ndarray):
            return {f"x{j + 1}": values for j, values in enumerate(X.T)}, risk
        if X.columns.has_duplicates:
            raise Refusal("the function's predictors must have different names")
        return {str(name): values for name, values in X.items()}, risk
