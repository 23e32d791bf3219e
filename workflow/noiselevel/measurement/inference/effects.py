"""Estimate a table's effects: the main fit, each named estimator's fit, and their precision.

The main fit is maximum likelihood, or Firth's (1993) penalised likelihood if the former has no
finite estimate.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import pandas as pd

from noiselevel.data.design import Design
from noiselevel.data.limits import TableError
from noiselevel.data.terms import Term
from noiselevel.estimators.registry import entry_names, estimator_label
from noiselevel.measurement.inference.coefficients import coefficient_table
from noiselevel.measurement.inference.fits import Fitted, fit_table, separating_terms
from noiselevel.measurement.inference.precision import precision_table

_DEFAULT_ESTIMATORS = ("cross_entropy", "firth")


class Effects(NamedTuple):
    design: Design
    fitted: Fitted  # the main fit
    main: pd.DataFrame  # the main fit's rows of the coefficient table, even if it was not named
    coefficients: pd.DataFrame
    precision: pd.DataFrame
    separating: list[Term]  # the terms that explain any separation


def estimate_effects(
    design: Design,
    likelihood: Fitted,
    entries: Sequence[object] | None,
    progress: Callable[[str], None],
) -> Effects:
    """Fit each estimator in `entries` and the main fit, and tabulate coefficients and precision.

    `likelihood` is the design's maximum-likelihood fit. It is the main fit if its estimate is
    finite, and otherwise Firth's is.
    """
    entries = entries or _DEFAULT_ESTIMATORS
    named = dict(zip(entry_names(entries), entries, strict=True))
    overlap = likelihood.points if likelihood.separated else None
    main = likelihood.estimator if likelihood.ok else "firth"
    fitted = {likelihood.estimator: likelihood}
    for name, entry in ({main: main} | named).items():
        if name not in fitted:
            progress(f"Fitting {estimator_label(name)}")
            fitted[name] = fit_table(design, entry, overlap)
        if not fitted[main].ok:
            raise TableError(
                "no estimator converged; look for extreme values, or try fewer predictors"
            )
    progress("Finding the intervals")
    tables = {name: coefficient_table(design, fitted[name]) for name in {main, *named}}
    order = sorted(named, key=lambda name: name != main)
    return Effects(
        design,
        fitted[main],
        tables[main],
        pd.concat([tables[name] for name in order], ignore_index=True),
        precision_table(design, fitted[main], likelihood, fitted.get("squared_error")),
        [] if overlap is None else separating_terms(design, overlap),
    )
