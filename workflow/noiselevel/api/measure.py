"""`noiselevel.measure`: measure a DataFrame, and return the summary and the tables."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from noiselevel.data.options import Options
from noiselevel.data.table import build_table
from noiselevel.inputs.pandas_objects import with_names
from noiselevel.measurement.analysis import analyse
from noiselevel.measurement.result import Measurement


def measure(
    frame: pd.DataFrame | Path | str,
    outcome: str,
    predictors: Sequence[str] | None = None,
    positive: object = None,
    prevalence: float | None = None,
    *,
    group: str | None = None,
    time: str | None = None,
    counts: str | None = None,
    trials: str | None = None,
    weights: str | None = None,
    missing: Sequence[object] | None = None,
    predictions: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    categorical: Sequence[str] | None = None,
    formula: str | None = None,
    independent: bool = False,
    gaps: str | None = None,
    estimators: Sequence[object] | None = None,
    thresholds: Sequence[float] | None = None,
    no_header: bool = False,
) -> Measurement:
    """Measure whether a table's predictors teach anything about its rare events, and how much.

    It screens the table, fits a logistic regression, and judges the fit on held-out rows. It is
    the command ``noiselevel measure`` for a DataFrame, and writes no file.

    Parameters
    ----------
    frame : pandas.DataFrame or path
        The table, or its file. Text and columns of dtype ``category`` are categories. Rows are
        named by its index.
    outcome : str
        The column that says whether the event happened.
    predictors : list of str, optional
        By default, the other columns, less identifiers and constants.
    positive : object, optional
        The outcome's label for an event. It is not needed for 0/1, true/false or yes/no.
    prevalence : float, optional
        The population's event rate, for a case-control sample.
    group : str, optional
        The column of each row's subject, for folds by subject and cluster-robust errors.
    time : str, optional
        A column of times, by which the last quarter of the rows is held out.
    counts : str, optional
        The column of how many cases each row stands for.
    trials : str, optional
        The column of trials, among which `outcome` counts the events.
    weights : str, optional
        The column of survey weights.
    missing : list, optional
        Values that mean missing. ``"pdays=999"`` adds one to that column, and a bare value
        replaces the usual ones, such as ``"NA"``, in all columns.
    predictions : list of str, optional
        Columns of probabilities, to be judged as they are. No model is then fitted.
    exclude : list of str, optional
        Columns to leave out.
    categorical : list of str, optional
        Columns of codes, to be read as categories.
    formula : str, optional
        The model's terms, such as ``"bs(age, df=4) + sex * smoker"``.
    independent : bool, default False
        Whether the rows are separate cases, even if some look like copies of others.
    gaps : {"drop", "keep"}, optional
        What to do with rows that lack a predictor. By default they are dropped if they are few.
    estimators : list, optional
        The fits in `Measurement.coefficients`, each as for `fit`. By default they are maximum
        likelihood and Firth's.
    thresholds : list of float, optional
        The risks at which one would act.
    no_header : bool, default False
        Whether a text file or workbook lacks a row of names. Its columns are then V1, V2 and so on.

    Returns
    -------
    Measurement
        The summary and the tables, with `Measurement.predict` and `Measurement.plot`.

    Raises
    ------
    ValueError
        If the table cannot be measured. The message names the cause.

    Examples
    --------
    >>> import numpy as np, pandas as pd, noiselevel
    >>> rng = np.random.default_rng(0)
    >>> frame = pd.DataFrame({"dose": rng.normal(size=1000)})
    >>> frame["sick"] = rng.logistic(size=1000) < frame["dose"] - 3
    >>> result = noiselevel.measure(frame, "sick")
    >>> result.losses[["loss", "gain", "verdict"]].round(2)
                loss  gain  verdict
    0  cross_entropy  0.08  learned
    1  squared_error  0.04  learned
    """
    options = Options(
        outcome,
        _listed(predictors),
        positive,
        prevalence,
        group=group,
        time=time,
        counts=counts,
        trials=trials,
        weights=weights,
        missing=_listed(missing),
        predictions=_listed(predictions),
        exclude=_listed(exclude),
        categorical=_listed(categorical),
        formula=formula,
        independent=bool(independent),
        gaps=gaps,
        estimators=_listed(estimators),
        thresholds=_listed(thresholds),
        no_header=bool(no_header),
    )
    return analyse(build_table(with_names(frame), options))


def _listed(given: object) -> list[Any] | None:
    if given is None:
        return None
    is_one = isinstance(given, str | Mapping)
    return list(given) if isinstance(given, Iterable) and not is_one else [given]
