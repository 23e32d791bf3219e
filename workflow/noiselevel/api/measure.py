"""`noiselevel.measure`: measure a DataFrame, and return the summary and the tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from noiselevel.data.options import DECLARED, Options, describe_options
from noiselevel.data.table import build_table
from noiselevel.measurement.analysis import analyse
from noiselevel.measurement.result import Measurement
from noiselevel.parsing.pandas_objects import with_names


def measure(
    frame: pd.DataFrame | Path | str,
    outcome: str,
    predictors: Sequence[str] | None = None,
    positive: object = None,
    prevalence: float | None = None,
    **options: Any,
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
    {options}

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
    given = Options(outcome, predictors, positive, prevalence, **options)
    return analyse(build_table(with_names(frame), given))


describe_options(measure, DECLARED)
