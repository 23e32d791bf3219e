"""The figure `statuses`: stacked bars of the share of fits that ended with each status."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from noiselevel.estimators.registry import estimator_label
from noiselevel.estimators.status import Status
from noiselevel.report.plots.axes import Scale
from noiselevel.report.plots.files import Drawing
from noiselevel.report.plots.marks import Panel
from noiselevel.report.plots.style import ORANGE, PURPLE, SKY, VERMILION, YELLOW, Look, colour
from noiselevel.report.wording import counted, percent
from noiselevel.study.figures import words
from noiselevel.study.figures.estimates import by_null_predictors
from noiselevel.study.figures.pages import Source, batches, describe_model, paged, scaling_columns

_ESTIMATOR_BATCHES = batches("estimator", 5)  # the rows of a page
_KNOWN = {
    Status.OK: ("#CCCCCC", "finite fit"),
    Status.ONE_CLASS: ("#333333", "one class only"),
    Status.SEPARATED: (SKY, Status.SEPARATED),
    Status.UNBOUNDED: (ORANGE, "unbounded (a step)"),
    Status.ON_BOUND: (YELLOW, "on a search bound"),
    Status.NOT_CONVERGED: (PURPLE, "not converged"),
    Status.ERROR: (VERMILION, "raised an error"),
}


@paged(Source.side_by_side, by_null_predictors, _ESTIMATOR_BATCHES, intercept_rule="exact")
def statuses(source: Source) -> Drawing:
    table = source["performance"].set_index(["scaling", "n"])
    rows = {
        estimator_label(str(name)): status_shares(own)
        for name, own in table.groupby("estimator", sort=False)
    }
    opening = (
        f"What became of {counted(table['replicates'].iloc[0], 'sample')} of each size n, with "
        "a row for each estimator and a column for each scaling. No sample is redrawn or dropped."
    )
    return status_bars(source, rows, opening, "fits")


def status_shares(performance: pd.DataFrame) -> pd.DataFrame:
    """The columns of performance.csv with each status's share of fits, named by the status."""
    shares = performance.filter(regex="^share_(?!.*_mcse$)")
    return shares.rename(columns=lambda column: column.removeprefix("share_"))


def status_looks(totals: pd.Series) -> dict[str, Look]:
    """A look for each status that occurs."""
    seen = [name for name in dict.fromkeys([*_KNOWN, *totals.index]) if totals.get(name, 0) > 0]
    looks: dict[str, Look] = {}
    for order, status in enumerate(seen):
        fill, label = _KNOWN.get(status, (colour(order), status.replace("_", " ")))
        looks[status] = {"facecolor": fill, "label": label, "lw": 0}
    return looks


def status_bars(
    source: Source, rows: Mapping[str, pd.DataFrame], opening: str, noun: str
) -> Drawing:
    """A page with a row for each named table. A table has each status's share by scaling and n."""
    looks = status_looks(pd.concat(rows.values()).sum())
    scales = [Scale(f"share of {noun}", 0, 1)] * len(rows)
    layout, columns = scaling_columns(source, scales, list(rows), aspect=0.4, tallest=8)
    for own, panels in columns:
        for panel, shares in zip(panels, rows.values(), strict=True):
            stacked_bars(panel, shares.loc[own.values("scaling")].droplevel("scaling"), looks)
    entries = [Patch(**look) for look in looks.values()]
    return layout.finish(entries, opening, describe_model(source), _finding(source, rows, noun))


def stacked_bars(
    panel: Panel, shares: pd.DataFrame, looks: Mapping[str, Look], horizontal: bool = False
) -> None:
    """Draw a bar at each n in the index, or if `horizontal` along each row that it numbers."""
    at = shares.index.to_numpy(float)
    sides = at - 0.4, at + 0.4
    if not horizontal:
        widest = 0.09 * (panel.x.high - panel.x.low)  # in decades
        half = 10 ** (np.min(0.85 * np.diff(np.log10(at)), initial=widest) / 2)
        sides = at / half, at * half
    bottom = np.zeros(len(at))
    for status in (status for status in looks if status in shares):
        top = bottom + shares[status].to_numpy()
        corners = [
            np.roll([(left, low), (right, low), (right, high), (left, high)], horizontal, axis=1)
            for left, right, low, high in zip(*sides, bottom, top, strict=True)
            if high > low  # an empty bar would still be drawn as a hairline
        ]
        panel.ax.add_collection(PolyCollection(corners, **looks[status]), autolim=False)
        bottom = top


def _finding(source: Source, rows: Mapping[str, pd.DataFrame], noun: str) -> str:
    n, parts = max(source.values("n")), []
    for name, shares in rows.items():
        last = shares.reindex(columns=[Status.OK], fill_value=0).xs(n, level="n")[Status.OK]
        found = {scaling: percent(last[scaling]) for scaling in source.values("scaling")}
        parts.append(f"{name}, {words.named(found)}")
    return f"At n = {words.given(n)} the share of {noun} with a finite fit is: {'; '.join(parts)}."
