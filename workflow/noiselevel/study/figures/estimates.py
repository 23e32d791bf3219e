"""What the figures of performance.csv share: their pages, and how they treat missing estimates.

A measure of θ rests on the samples in which θ has an estimate, and a measure of predictions on
those that give a model. Where that share is under 95%, a figure shows it. Where it is under half,
the marker is open too.
"""

from collections.abc import Callable, Iterable, Iterator

import pandas as pd

from noiselevel.estimators.registry import estimator_label
from noiselevel.report.plots.style import GREY, Look
from noiselevel.report.wording import counted, listed
from noiselevel.study.figures.pages import Source
from noiselevel.study.figures.words import number
from noiselevel.study.tables import ESTIMATES, resting

FEW, NEARLY_ALL = 0.5, 0.95
OPEN_MARKERS = "A marker is open if it rests on under half of the samples."


def listing(estimators: Iterable[str]) -> str:
    return listed(map(estimator_label, dict.fromkeys(estimators)))


def by_null_predictors(source: Source) -> Iterator[Source]:
    """Divide the source by the number of null predictors, with a heading unless all are 0."""
    counts = sorted(source.values("null_predictors"))
    for count in counts:
        heading = counted(count, "null predictor") if any(counts) else ""
        yield source.only(null_predictors=count).headed(heading)


def filled_and_open(table: pd.DataFrame, look: Look) -> list[tuple[pd.DataFrame, Look]]:
    """The rows that get a filled marker and those that get an open one, each with that look.

    The table's column `share` is the share of samples that each marker rests on.
    """
    few = table["share"] < FEW
    return [(table[~few], look), (table[few], look | {"mfc": "white"})]


def open_keys(table: pd.DataFrame, share: str) -> list[Look]:
    """The legend's entry for open markers, if the measures that rest on this share have any."""
    if not ((table[share] < FEW) & (resting(table, share) >= 2)).any():
        return []
    label = "rests on under half of the samples"
    return [{"color": GREY, "marker": "o", "mfc": "white", "ls": "", "label": label}]


def why_missing(table: pd.DataFrame) -> str:
    """Why these rows lack a measure of θ's estimate."""
    fitted = table[resting(table, ESTIMATES) >= 2]
    if fitted.empty:
        return "no estimates"
    return "no target" if fitted["target"].isna().all() else "no intervals"


def describe_markers(source: Source) -> str:
    """The sentences that say what the markers for θ rest on, and why some are missing."""
    table = source["performance"]
    text = (
        f"A measure of θ rests on {counted(table['replicates'].iloc[0], 'sample')}, less any that "
        "gave no estimate of it. Bars are 95% Monte Carlo intervals."
    )
    if resting(table, ESTIMATES).min() < 2:
        text += " There is no marker for fewer than two estimates."
    if open_keys(table, ESTIMATES):
        text += f" {OPEN_MARKERS}"
    if source.values("link") != ["logit"]:
        text += " Under a non-logit link, each estimator's own large-sample limit stands for θ."
    if unknown := table.loc[table["target"].isna(), "estimator"].tolist():
        text += f" That limit is not known for {listing(unknown)}, so nothing is measured from it."
    return text


def qualified(
    row: pd.Series, column: str, share: str, write: Callable[[float], str] = number
) -> str:
    """A measure as `write` gives it, with a warning if it rests on a minority of the samples."""
    if pd.isna(row[column]):
        return "not available"
    if row[share] < FEW:
        return f"{write(row[column])} over only {counted(resting(row, share), 'sample')}"
    return write(row[column])
