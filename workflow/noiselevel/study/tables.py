"""Read a study's tables for its figures and claims, narrow them, and name their scenarios."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from noiselevel.report.tables import select
from noiselevel.study.scenario import KEY

Tables = dict[str, pd.DataFrame]
MODEL = [*KEY, "n"]  # the columns that identify a model
# The shares of samples that the measures of θ, and the measures of predictions, rest on.
ESTIMATES, MODELS = "estimate_share", "model_share"
_NAMES = ("scaling", "distribution", "estimator", "population", "term", "test")
# A term that a spreadsheet would run as a formula was written with an apostrophe before it.
_ESCAPED = dict.fromkeys(("term", "test"), r"^'([=+\-@])")
_FORMS = {
    "scaling": "{}",
    "distribution": "{} X",
    "link": "{} link",
    "theta": "θ = {:.15g}",
    "lambda": "λ = {:.15g}",
    "calibration": "{} κ",
}


def read_tables(paths: Iterable[Path]) -> Tables:
    """The tables by file name. A scaling or estimator that is named NA or true stays text."""
    tables = {
        path.stem: pd.read_csv(
            path,
            dtype=dict.fromkeys(_NAMES, str),
            keep_default_na=False,
            na_values=[""],
            float_precision="round_trip",
        ).replace(_ESCAPED, r"\1", regex=True)
        for path in paths
    }
    # In a table that was stored by 0.3.0 or earlier, every measure rests on the fits that are ok.
    if (fits := tables.get("performance")) is not None and ESTIMATES not in fits:
        tables["performance"] = fits.assign(**dict.fromkeys((ESTIMATES, MODELS), fits["share_ok"]))
    return tables


def resting(fits: Any, share: str) -> Any:
    """The number of samples that a share stands for, in rows of performance.csv or in one row."""
    return round(fits[share] * fits["replicates"])


def only(tables: Tables, **values: object) -> Tables:
    """The tables with only the rows that have these values. A column that one lacks is ignored."""
    return {
        name: select(table, **{column: v for column, v in values.items() if column in table})
        for name, table in tables.items()
    }


def describe(setup: Mapping[str, Any], columns: Sequence[str]) -> str:
    """Some of a scenario's columns in words, such as "normal X, θ = 1"."""
    if setup.get("calibration") == "lognormal":
        setup = {**setup, "calibration": "the post's"}
    return ", ".join(_FORMS.get(c, f"{c} = {{}}").format(setup[c]) for c in columns)
