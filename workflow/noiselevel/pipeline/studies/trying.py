"""Try a user's estimator before any job, in a process that exits with the cause of a failure."""

import sys
import warnings
from typing import Any

import numpy as np

from noiselevel.errors import Refusal
from noiselevel.estimators.registry import build_estimator
from noiselevel.estimators.user_function import UserFunction
from noiselevel.numerics.points import Points

_MOST_ROWS, _EVENT_SHARE = 1000, 0.3  # of the made-up sample, which any classifier should fit


def try_estimator(entry: dict[str, Any], shape: list[int] | None, brought: str | None) -> None:
    """Load the estimator. Given the `shape` of a sample, fit one, since libraries check only then.

    The `shape` is its rows and terms. Under conda, `brought` is the start of the names of the
    libraries that the jobs' environment supplies, and that may therefore be missing here. It is
    empty if the entry has its own environment, and None without conda.
    """
    warnings.simplefilter("ignore")
    entry.pop("formula", None)
    try:
        estimator = build_estimator(entry)
    except Refusal as reason:
        if not isinstance(error := reason.__context__, ModuleNotFoundError):
            sys.exit(str(reason))
        if brought is not None and str(error.name).startswith(brought):
            return
        sys.exit(f"{reason}. Install it, or run with `--sdm conda` and a `conda` file that has it")
    if shape and isinstance(function := estimator.fitter, UserFunction):
        rows, rng = min(shape[0], _MOST_ROWS), np.random.default_rng(0)
        design = np.vstack([np.ones(rows), rng.integers(2, size=(shape[1], rows))])
        events = rng.permutation(np.arange(rows) < _EVENT_SHARE * rows).astype(float)
        function.logs = False
        estimator.fit(Points(design[None], events[None], 1 - events[None]), rng)
        if function.errors:
            sys.exit(f"on a trial sample it raised {function.errors[0]}")
