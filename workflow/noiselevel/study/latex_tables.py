"""The LaTeX table of the estimators' performance, with rows grouped by scenario or population."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from noiselevel.estimators.registry import estimator_label
from noiselevel.report.latex import TableRow, table
from noiselevel.report.tables import select
from noiselevel.report.wording import counted, measured, percent, size
from noiselevel.study.outputs import POPULATION_KEY
from noiselevel.study.population_names import population_name, sample_size
from noiselevel.study.scenario import KEY
from noiselevel.study.tables import ESTIMATES, MODELS, Tables, describe, resting

_CASE = [column for column in KEY if column != "scaling"]
_NONE = "none"
_DECIMALS = {"median_calibration_intercept": 3, "median_calibration_slope": 3, "auc": 4}
_MOST_DECIMALS = 7  # a risk error that needs more is written with a power of ten


def performance(tables: Tables) -> str:
    def row(fits: Any) -> list[str]:
        measures = (
            _NONE if math.isnan(fits[name]) else measured(fits, name) for name in ("bias", "rmse")
        )
        return [
            fits["scaling"],
            estimator_label(fits["estimator"]),
            percent(fits[ESTIMATES]),
            *measures,
            or_none(fits["coverage"], percent),
        ]

    rows = select(tables["performance"], n=tables["performance"]["n"].max())
    caption = (
        f"The estimators of θ on {size(rows['replicates'].iloc[0])} samples of size n = "
        f"{size(rows['n'].iloc[0])}. Bias, root mean squared error and the coverage of the 95% "
        "interval are over the samples that gave an estimate, and ± gives a Monte Carlo "
        "standard error."
    )
    if set(rows["link"]) != {"logit"}:
        caption += " Under a wrong link they are measured from the estimator's large-sample limit."
    if rows["null_predictors"].any():
        caption += " Null predictors are fitted beside X, and have no effect."
    header = [["Scaling", "Estimator", "Estimates", "Bias", "RMSE", "Coverage"]]
    groups: list[list[TableRow]] = []
    for count in sorted(rows["null_predictors"].unique()):
        suffix = f", {counted(count, 'null predictor')}" if rows["null_predictors"].any() else ""
        groups += by_case(select(rows, null_predictors=count), row, suffix)
    return table("performance", caption + _gaps(rows), "llrrrr", header, groups)


def population_performance(tables: Tables) -> str:
    """Calibration, AUC and risk error at every n, for a study of the user's populations."""

    def row(fits: Any, decimals: dict[str, int]) -> list[str]:
        cells = (_cell(fits, name, places) for name, places in decimals.items())
        return [estimator_label(fits["estimator"]), percent(fits[MODELS]), *cells]

    rows = tables["performance"]
    groups: list[list[TableRow]] = []
    for _, variant in rows.groupby(POPULATION_KEY, sort=False):
        for _, own in variant.groupby("n"):
            records = own.to_dict("records")
            heading = f"{population_name(records[0])}, {sample_size(records[0]['n'])}"
            least = min(own["risk_error"].dropna(), default=1)  # it gets three digits
            decimals = _DECIMALS | {"risk_error": 2 - math.floor(math.log10(least or 1))}
            groups.append([heading, *(row(fits, decimals) for fits in records)])
    caption = (
        f"The fitted models in the population, from {counted(rows['replicates'].iloc[0], 'sample')}"
        " of each size n. The calibration intercept and slope are medians, and the AUC and the "
        "risk error (the mean absolute difference from the true risks) are means. All are over the "
        "samples that gave a model, separated ones included, and one that gave none ranks as the "
        "worst in a median. ± gives a Monte Carlo standard error."
    )
    if rows[[*_DECIMALS, "risk_error"]].isna().any(axis=None):
        caption += f" An entry is {_NONE} where too few samples gave a model."
    header = [
        ["", "", "Calibration", "Calibration", "", ""],
        ["Estimator", "Models", "intercept", "slope", "AUC", "Risk error"],
    ]
    return table("performance", caption, "lrrrrr", header, groups)


def _cell(fits: Any, name: str, decimals: int) -> str:
    value, error = fits[name], fits[f"{name}_mcse"]
    if math.isnan(value):
        return _NONE
    if decimals > _MOST_DECIMALS or max(abs(value), error) >= 10**_MOST_DECIMALS:
        return measured(fits, name)
    return f"{value:z.{decimals}f} ± {error:.{decimals}f}"


def _gaps(rows: pd.DataFrame) -> str:
    """The sentence that explains the table's empty cells, if it has any."""
    enough = resting(rows, ESTIMATES) >= 2
    reasons = {
        "there are fewer than two estimates": ~enough,
        "the estimator's limit is not known": enough & rows["target"].isna(),
        "it needs standard errors that the estimator does not give": enough
        & rows["model_se"].isna(),
    }
    found = [reason for reason, applies in reasons.items() if applies.any()]
    return f" An entry is {_NONE} where {', or where '.join(found)}." if found else ""


def by_case(
    rows: pd.DataFrame, row: Callable[[Any], list[str]], suffix: str = ""
) -> Iterator[list[TableRow]]:
    """Group the rows under a heading for each scenario. The scalings share a group."""
    for values, own in rows.groupby(_CASE, sort=False):
        heading = describe(dict(zip(_CASE, values, strict=True)), _CASE)
        yield [heading + suffix, *map(row, own.to_dict("records"))]


def or_none(value: float, form: Callable[[float], str]) -> str:
    return _NONE if math.isnan(value) else form(value)
