"""The figures `decision_curves` and `thresholds`, which judge a model by its decisions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from noiselevel.report.plots.axes import Scale, log_scale
from noiselevel.report.plots.files import Drawing
from noiselevel.report.plots.layout import Layout
from noiselevel.report.plots.marks import REFERENCE, Panel
from noiselevel.report.plots.style import GREY, Look
from noiselevel.report.tables import select
from noiselevel.report.wording import counted, percent
from noiselevel.study.figures import estimates, words
from noiselevel.study.figures.pages import Source, batches, paged
from noiselevel.study.figures.populations import panels
from noiselevel.study.figures.populations.panels import in_decimals
from noiselevel.study.population_names import sample_size
from noiselevel.study.tables import MODELS, resting

_RARE = 0.15  # below this prevalence, a linear axis would crowd the thresholds that matter
_NET_BENEFIT = Scale("net benefit / prevalence", -0.2, 1.03)
_TRUTH: Look = REFERENCE | {"color": "black", "label": "true risks", "zorder": 3}
_ALL: Look = {"color": GREY, "ls": "-.", "lw": 0.9, "label": "treat all", "zorder": 3}
_NONE: Look = {"color": GREY, "lw": 0.6, "label": "treat none", "zorder": 1}


@paged(panels.side_by_side, panels.ESTIMATOR_BATCHES, batches("n", 3))
def decision_curves(source: Source) -> Drawing:
    sizes, titles = source.values("n"), panels.titles(source)
    in_one_row = len(titles) == 1 and source.style.wide
    across = len(sizes) if in_one_row else len(titles)
    layout = Layout(source.style, across, source.heading, aspect=0.75, tallest=12)
    for n in sizes:
        for own, title in zip(panels.columns(source.only(n=n)), titles, strict=True):
            curves, (prevalence,) = own["decision_curves"], own.values("prevalence")
            title = _size_label(n) if len(titles) == 1 else title if n == sizes[0] else ""
            panel = layout.add(_threshold_axis(own), _NET_BENEFIT, title)
            panel.ax.axhline(0, **_NONE)
            once = curves.drop_duplicates("threshold")
            for column, look in (("net_benefit_treat_all", _ALL), ("net_benefit_at_truth", _TRUTH)):
                panel.ax.plot(once["threshold"], once[column] / prevalence, **look)
            _draw(panel, own, curves["net_benefit"] / prevalence)
        if len(titles) > 1:
            layout.name_row(panel, _size_label(n))
    return _finish(
        layout,
        source,
        [_TRUTH, _ALL, _NONE],
        "Decision curves for each sample size n. They show the net benefit in the "
        "population of treating everyone whose predicted risk reaches the threshold. It is "
        "divided by the prevalence, so that treating every event and nobody else gives 1. Below 0 "
        "a model does more harm than treating nobody, and its curve may leave the panel.",
    )


def _each_size(source: Source) -> Iterator[Source]:
    return (own.headed(_size_label(n)) for n, own in source.each("n").items())


@paged(panels.side_by_side, panels.ESTIMATOR_BATCHES, _each_size)
def thresholds(source: Source) -> Drawing:
    titles, (n,) = panels.titles(source), source.values("n")
    layout = Layout(source.style, len(titles), source.heading, aspect=0.65, tallest=12)
    for row, rate in enumerate(("sensitivity", "specificity")):
        for own, title in zip(panels.columns(source), titles, strict=True):
            panel = layout.add(_threshold_axis(own), Scale(rate, -0.03, 1.03), "" if row else title)
            for threshold in (*own.values("prevalence"), 0.5):
                panel.ax.axvline(threshold, zorder=1.2, **REFERENCE)
            _draw(panel, own, own["decision_curves"][rate])
    return _finish(
        layout,
        source,
        [REFERENCE | {"label": "the prevalence, and 0.5"}],
        "The sensitivity and specificity in the population of flagging everyone whose predicted "
        f"risk reaches the threshold, for models fitted to samples of {sample_size(n)}. Dotted "
        "lines mark the prevalence, and 0.5, which takes its place for a fit to equal classes.",
    )


def _size_label(n: int) -> str:
    return f"$n = {n:,}$".replace(",", "{,}") if n < 10**7 else f"$n = {words.math_number(n)}$"


def _threshold_axis(variant: Source) -> Scale:
    if variant.values("prevalence")[0] >= _RARE:
        return Scale("risk threshold", 0, 1)
    return in_decimals(log_scale("risk threshold", np.log10(variant.values("threshold"))))


def _draw(panel: Panel, variant: Source, values: pd.Series) -> None:
    """Draw each estimator's values against the threshold, with staggered markers."""
    curves, looks = variant["decision_curves"].assign(value=values), variant.looks
    panels.mark_if_empty(panel, variant)
    shares = {}
    for turn, (name, look) in enumerate(looks.items()):
        fits = select(variant["performance"], estimator=name).iloc[0]
        if resting(fits, MODELS) >= 2:
            own = select(curves, estimator=name)
            if fits[MODELS] < estimates.NEARLY_ALL:
                shares[look["color"]] = percent(fits[MODELS])
            if fits[MODELS] < estimates.FEW:
                look = look | {"mfc": "white"}
            every = (turn, max(len(looks), 4))
            panel.ax.plot(own["threshold"], own["value"], lw=0.9, markevery=every, **look)
    for line, (colour, share) in enumerate(shares.items()):
        place: Look = {"xycoords": "axes fraction", "textcoords": "offset fontsize", "va": "top"}
        note = panel.ax.annotate(share, (1, 0.9), (-0.3, -1.1 * line), ha="right", **place)
        note.set(color=colour, size="small", bbox={"fc": "white", "lw": 0, "pad": 0.5})


def _finish(layout: Layout, source: Source, references: list[Look], opening: str) -> Drawing:
    table = source["performance"]
    open_keys = panels.open_keys(source)
    return layout.finish(
        [*panels.legend_keys(source), *references, *open_keys],
        opening,
        panels.describe(source),
        f"Each curve is the mean over {counted(table['replicates'].iloc[0], 'sample')}, less any "
        "that gave no model.",
        "Where under 95% gave one, that share stands at the right in the curve's colour."
        if (table[MODELS] < estimates.NEARLY_ALL).any()
        else "",
        "Its markers are open if most samples gave no model." if open_keys else "",
        panels.without_models(table),
    )
