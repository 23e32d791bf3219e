"""What the figures of performance.csv share: their pages, and how they treat missing estimates.

A performance measure leaves out the samples that gave no estimate. Where those are the majority,
the marker is open and the caption says how few estimates are left.
"""

from collections.abc import Callable, Iterable, Iterator

import pandas as pd

from noiselevel.estimators.registry import estimator_label
from noiselevel.report.plots.style import GREY, Look
from noiselevel.report.wording import counted, listed
from noiselevel.study.figures.pages import Source
from noiselevel.study.figures.words import number

FEW = 0.5  # a share of replicates with an estimate, below which a marker is open


def listing(estimators: Iterable[str]) -> str:
    return listed(map(estimator_label, dict.fromkeys(estimators)))


def by_null_predictors(source: Source) -> Iterator[Source]:
    """Divide the source by the number of null predictors, with a heading unless all are 0."""
    counts = sorted(source.values("null_predictors"))
    for count in counts:
        heading = counted(count, "null predictor") if any(counts) else ""
        yield source.only(null_predictors=count).headed(heading)


def filled_and_open(table: pd.DataFrame, look: Look) -> list[tuple[pd.DataFrame, Look]]:
    """The rows that get a filled marker and those that get an open one, each with that look."""
    few = table["share_ok"] < FEW
    return [(table[~few], look), (table[few], look | {"mfc": "white"})]


def open_keys(table: pd.DataFrame, column: str) -> list[Look]:
    """The legend's entry for open markers, if this column has any."""
    if not ((table["share_ok"] < FEW) & table[column].notna()).any():
        return []
    label = "most samples gave no estimate"
    return [{"color": GREY, "marker": "o", "mfc": "white", "ls": "", "label": label}]


def why_missing(table: pd.DataFrame) -> str:
    """Why these rows lack a measure of θ's estimate."""
    fitted = table[table["replicates_ok"] >= 2]
    if fitted.empty:
        return "no estimates"
    return "no target" if fitted["target"].isna().all() else "no intervals"


def describe_markers(source: Source, column: str) -> str:
    """The sentences that say what the markers for a column rest on, and why some are missing."""
    table = source["performance"]
    text = (
        f"Each marker rests on {counted(table['replicates'].iloc[0], 'sample')}, less any that "
        "gave no estimate. Bars are 95% Monte Carlo intervals."
    )
    if table["replicates_ok"].min() < 2:
        text += " There is no marker for fewer than two estimates."
    if open_keys(table, column):
        text += " A marker is open if most samples gave no estimate."
    if source.values("link") != ["logit"]:
        text += " Under a non-logit link, each estimator's own large-sample limit stands for θ."
    if unknown := table.loc[table["target"].isna(), "estimator"].tolist():
        text += f" That limit is not known for {listing(unknown)}, so nothing is measured from it."
    return text


def qualified(row: pd.Series, column: str, write: Callable[[float], str] = number) -> str:
    """A measure as `write` gives it, with a warning if it rests on a minority of the samples."""
    if pd.isna(row[column]):
        return "not available"
    if row["share_ok"] < FEW:
        return f"{write(row[column])} over only {counted(row['replicates_ok'], 'estimate')}"
    return write(row[column])
