"""What the figures of populations share: their pages, titles, legends and logarithmic axes.

A *variant* is a population at one prevalence and one true AUC. Each has a column of panels.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from noiselevel.estimators.registry import estimator_label
from noiselevel.report.plots.axes import Scale, Ticks, n_scale, power_label
from noiselevel.report.plots.marks import Panel
from noiselevel.report.plots.style import GREY, Look
from noiselevel.report.wording import counted, listed
from noiselevel.study.figures import estimates
from noiselevel.study.figures.pages import Source, batches
from noiselevel.study.outputs import POPULATION_KEY
from noiselevel.study.population_names import population_name
from noiselevel.study.tables import MODELS, resting

ESTIMATOR_BATCHES = batches("estimator", 8)  # more cannot be told apart in one panel


def side_by_side(source: Source) -> Iterator[Source]:
    """Put a population's prevalences on one page, or its AUCs if it has one prevalence.

    Populations that have one variant each share a page.
    """
    variants = source["population"][POPULATION_KEY]
    variants = variants.assign(variant=range(len(variants)))
    tables = {
        name: table.merge(variants, on=POPULATION_KEY) for name, table in source.tables.items()
    }
    groups: list[list[int]] = []
    alone: list[int] = []
    for _, own in variants.groupby("population", sort=False):
        if len(own) == 1:
            alone += own["variant"].tolist()
        elif 1 < own["prevalence"].nunique() < len(own):
            groups += [part["variant"].tolist() for _, part in own.groupby("auc_at_truth")]
        else:
            groups.append(own["variant"].tolist())
    across = batches("variant", max(source.style.across - 1, 1))  # several lines need wide panels
    for group in filter(None, [*groups, alone]):
        for page in across(replace(source, tables=tables).among("variant", group)):
            yield page.headed(population_name(page["population"].iloc[0].to_dict(), _shared(page)))


def _shared(source: Source) -> list[str]:
    """The columns of `POPULATION_KEY` that have one value on this page, and so head it."""
    return [column for column in POPULATION_KEY if len(source.values(column)) == 1]


def titles(source: Source) -> list[str]:
    """For each variant on the page, what tells it from the others."""
    varying = [column for column in POPULATION_KEY if column not in _shared(source)]
    return [
        population_name(variant, varying) for variant in source["population"].to_dict("records")
    ]


def columns(source: Source) -> list[Source]:
    return list(source.each("variant").values())


def describe(source: Source) -> str:
    """The sentence of a caption that states the variants on the page."""
    named = []
    for name, own in source["population"].groupby("population", sort=False):
        variants = (
            population_name(variant, POPULATION_KEY[1:]) for variant in own.to_dict("records")
        )
        named.append(
            f"{name}, with {counted(own['terms'].iloc[0], 'term')} ({'; '.join(variants)})"
        )
    return f"The {'population is' if len(named) == 1 else 'populations are'} {listed(named)}."


def without_models(table: pd.DataFrame) -> str:
    """The sentence that names the estimators that are missing from some panel or at some n."""
    is_missing = (resting(table, MODELS) < 2).groupby(table["estimator"], sort=False)
    places = {"everywhere": is_missing.all(), "in places": is_missing.any() & ~is_missing.all()}
    found = [
        f"{place} for {listed(map(estimator_label, applies.index[applies]))}"
        for place, applies in places.items()
        if applies.any()
    ]
    if not found:
        return ""
    return f"Nothing is drawn for fewer than two models, as happens {', and '.join(found)}."


def legend_keys(source: Source) -> list[Look]:
    """An entry for each estimator. One that has nothing on the page says so."""
    table = source["performance"]
    most = resting(table, MODELS).groupby(table["estimator"]).max()
    return [
        look if most[name] >= 2 else {"ls": "", "label": f"{look['label']}: no models"}
        for name, look in source.looks.items()
    ]


def open_keys(source: Source) -> list[Look]:
    """The legend's entry for open markers, if there are any. It is short, to fit a column."""
    keys = estimates.open_keys(source["performance"], MODELS)
    return [key | {"label": "most fits failed"} for key in keys]


def mark_if_empty(panel: Panel, variant: Source) -> None:
    if resting(variant["performance"], MODELS).max() < 2:
        place = panel.ax.transAxes
        panel.ax.text(0.5, 0.5, "no models", transform=place, color=GREY, ha="center")


@dataclass(frozen=True)
class _Sizes(Scale):
    sizes: tuple[int, ...] = ()

    def ticks(self, most: int) -> Ticks:
        shown = self.sizes[:: max(math.ceil((len(self.sizes) - 1) / (most - 1)), 1)]
        places = [math.log10(n) for n in shown]
        if shown[-1] < 10**6:
            return places, [f"{n:,}" for n in shown]
        return places, [power_label(place) for place in places]


def size_axis(sizes: Sequence[int]) -> Scale:
    """A logarithmic axis of sample sizes, with its ticks at the sizes that were simulated."""
    usual = n_scale(sizes)
    return _Sizes(usual.label, usual.low, usual.high, log=True, sizes=tuple(sorted(sizes)))


class _Decimals(Scale):
    def ticks(self, most: int) -> Ticks:
        places, labels = super().ticks(most)
        return places, [f"{10**place:.3g}" for place in places] if places[0] >= -4 else labels


def in_decimals(scale: Scale) -> Scale:
    """A logarithmic axis of risks, with powers of ten only if decimals would be long."""
    return _Decimals(scale.label, scale.low, scale.high, log=True)
