"""The figures `convexity` and `minima`, which show the shapes of the two losses."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from noiselevel.report.looks import estimator_looks
from noiselevel.report.plots.axes import Scale, linear_scale
from noiselevel.report.plots.files import Drawing
from noiselevel.report.plots.layout import Layout
from noiselevel.report.plots.style import GREY, SHADE, VERMILION, Look, marker_keys
from noiselevel.report.tables import select
from noiselevel.report.wording import listed, loss_label
from noiselevel.study.figures import words
from noiselevel.study.figures.pages import Source, paged

_CURVES = {
    "value": "loss of a positive",
    "first": "first derivative",
    "second": "second derivative",
}
_MARK: Look = {"mec": "black", "mew": 0.6}
_PLACES: dict[str, Look] = {
    "global": _MARK | {"marker": "*", "ms": 9, "color": VERMILION, "label": "global minimum"},
    "local": _MARK | {"marker": "o", "ms": 4.5, "color": "white", "label": "local minimum"},
    "truth": _MARK | {"marker": "P", "ms": 6, "color": "black", "mec": "white", "label": "truth"},
}
_USUAL_RANGE = 10  # of the contours above a lone minimum, in log likelihood; a judgement


@paged()
def convexity(source: Source) -> Drawing:
    """Draw one positive's loss and its two derivatives against the logit, shaded where concave."""
    curves, wide = source["loss_curves"], source.style.wide
    looks = estimator_looks(curves["loss"], loss_label)
    for look, dash in zip(looks.values(), cycle(["--", "-", "-."])):
        look.update(marker="", ls=dash)
    concave = curves[curves["second"] < 0].groupby("loss")["logit"].agg(["min", "max"])
    layout = Layout(source.style, 3 if wide else 1, aspect=0.7 if wide else 0.36)
    x = Scale("predicted logit", curves["logit"].min(), curves["logit"].max())
    for column, label in _CURVES.items():
        panel = layout.add(x, linear_scale(label, curves[column]))
        for start, stop in concave.to_numpy():
            panel.ax.axvspan(start, stop, color=SHADE, lw=0, zorder=0)
        panel.ax.axhline(0, color=GREY, lw=0.5)
        for name, look in looks.items():
            rows = select(curves, loss=name)
            panel.line(rows["logit"], rows[column], **look)

    shapes = [
        f"{look['label']} is concave at logits from {words.number(concave['min'][name])} to "
        f"{words.number(concave['max'][name])} (shaded)"
        if name in concave.index
        else f"{look['label']} is convex throughout"
        for name, look in looks.items()
    ]
    shaded = [Patch(color=SHADE, label=f"{loss_label(name)} is concave") for name in concave.index]
    return layout.finish(
        [*looks.values(), *shaded],
        "The loss of one positive observation against its predicted logit (a), with the first (b) "
        f"and second (c) derivatives. Over the range shown, {listed(shapes)}.",
        "A sum of losses that are not convex can have several minima." if shaded else "",
    )


@paged()
def minima(source: Source) -> Drawing:
    """Draw each loss over the slope and logit, on a sample where squared error has two minima."""
    table = source["loss_surfaces"]
    table = table.assign(value=table["value"] - table.groupby("loss")["value"].transform("min"))
    n, positives, pivot = table[["n", "positives", "pivot"]].iloc[0]
    looks, grid = estimator_looks(table["loss"], loss_label), select(table, kind="grid")
    x = Scale("slope", np.log10(grid["slope"].min()), np.log10(grid["slope"].max()), log=True)
    y = Scale(f"logit at $x = {pivot:g}$", grid["logit"].min(), grid["logit"].max())
    layout = Layout(source.style, len(looks), aspect=0.5 if source.style.wide else 0.75)
    (maps,) = layout.grid(x, [y], [look["label"] for look in looks.values()])
    truth, findings = select(table, kind="truth")[:1], []
    for above, (name, look) in zip(maps, looks.items(), strict=True):
        heights = select(grid, loss=name).pivot(index="logit", columns="slope", values="value")
        found = select(table, loss=name, kind="minimum").sort_values("value")
        levels = _levels(heights.min(), found)
        below = layout.add(x, linear_scale("loss above its minimum", levels))
        blues = colormaps["Blues"](np.linspace(0.75, 0.15, len(levels) - 1))
        above.ax.contourf(heights.columns, heights.index, heights, levels, colors=blues)
        above.points(truth["slope"], truth["logit"], **_PLACES["truth"])
        # A curve this dense shows for itself where it leaves the scale.
        below.ax.plot(heights.columns, heights.min(), color="black", lw=1)
        for place, rows in {"global": found[:1], "local": found[1:]}.items():
            above.points(rows["slope"], rows["logit"], **_PLACES[place])
            below.points(rows["slope"], rows["value"], **_PLACES[place])
        findings.append(
            f"{look['label']} (bands of {words.number(levels[1])}) is least at a slope of "
            + " and has a local minimum at ".join(map(words.number, found["slope"]))
        )
    return layout.finish(
        marker_keys(_PLACES.values()),
        f"The total loss of a logistic line, less its minimum, on one sample with {positives:.0f} "
        f"positives in {n:.0f}, chosen because squared error has more than one minimum there. "
        f"Above: over the line's slope and its logit at x = {words.given(pivot)}; darker is lower. "
        "Below: the least value at each slope.",
        f"The true slope is {words.number(truth['slope'].item())}; {'; '.join(findings)}.",
    )


def _levels(floor: "pd.Series[float]", minima: pd.DataFrame) -> list[float]:
    """Even contour levels, to well above the ridge. `floor` is the least loss at each slope."""
    ridge = floor.loc[minima["slope"].min() : minima["slope"].max()].max()
    top = 2.5 * ridge if len(minima) > 1 else _USUAL_RANGE
    return list(MaxNLocator(7, steps=[1, 2, 2.5, 5]).tick_values(0, top))
