"""What the figures of populations share: their pages, their panels' titles and their looks.

A *case* is a population at one prevalence and one true AUC. Each has a column of panels.
"""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from noiselevel.estimators.registry import estimator_label
from noiselevel.report.plots.marks import Panel
from noiselevel.report.plots.style import GREY, Look, colour, distinct_looks
from noiselevel.report.wording import counted, listed
from noiselevel.study.figures import estimates
from noiselevel.study.figures.pages import Source, batches
from noiselevel.study.outputs import POPULATION_KEY
from noiselevel.study.population_names import population_name
from noiselevel.study.tables import MODELS, resting

ESTIMATOR_BATCHES = batches("estimator", 8)  # more cannot be told apart in one panel
_SPARE_COLOURS = ("#332288", "#8C510A")  # for when the style's have all been used


def side_by_side(source: Source) -> Iterator[Source]:
    """Put a population's prevalences on one page, or its AUCs if it has one prevalence.

    Populations that have one case each share a page.
    """
    cases = source["population"][POPULATION_KEY]
    cases = cases.assign(case=range(len(cases)))
    tables = {name: table.merge(cases, on=POPULATION_KEY) for name, table in source.tables.items()}
    groups: list[list[int]] = []
    alone: list[int] = []
    for _, own in cases.groupby("population", sort=False):
        if len(own) == 1:
            alone += own["case"].tolist()
        elif 1 < own["prevalence"].nunique() < len(own):
            groups += [part["case"].tolist() for _, part in own.groupby("auc_at_truth")]
        else:
            groups.append(own["case"].tolist())
    across = batches("case", max(source.style.across - 1, 1))  # several lines need wide panels
    for group in filter(None, [*groups, alone]):
        for page in across(replace(source, tables=tables).among("case", group)):
            yield page.headed(population_name(page["population"].iloc[0].to_dict(), _shared(page)))


def _shared(source: Source) -> list[str]:
    """The columns of `POPULATION_KEY` that have one value on this page, and so head it."""
    return [column for column in POPULATION_KEY if len(source.values(column)) == 1]


def titles(source: Source) -> list[str]:
    """For each case on the page, what tells it from the others."""
    varying = [column for column in POPULATION_KEY if column not in _shared(source)]
    return [population_name(case, varying) for case in source["population"].to_dict("records")]


def columns(source: Source) -> list[Source]:
    return list(source.each("case").values())


def looks(source: Source) -> dict[str, Look]:
    """A look for each estimator on the page, which is the same on every page."""
    names = source.study["performance"]["estimator"].unique().tolist()
    found = distinct_looks({name: estimator_label(name) for name in names})
    for index, name in enumerate(names):
        if colour(index) in map(colour, range(index)):
            found[name] |= {"color": _SPARE_COLOURS[index % len(_SPARE_COLOURS)], "ls": "--"}
    return {name: found[name] for name in source.values("estimator")}


def describe(source: Source) -> str:
    """The sentence of a caption that states the cases on the page."""
    named = []
    for name, own in source["population"].groupby("population", sort=False):
        cases = (population_name(case, POPULATION_KEY[1:]) for case in own.to_dict("records"))
        named.append(f"{name}, with {counted(own['terms'].iloc[0], 'term')} ({'; '.join(cases)})")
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
        for name, look in looks(source).items()
    ]


def open_keys(source: Source) -> list[Look]:
    """The legend's entry for open markers, if there are any. It is short, to fit a column."""
    keys = estimates.open_keys(source["performance"], MODELS)
    return [key | {"label": "most fits failed"} for key in keys]


def mark_if_empty(panel: Panel, case: Source) -> None:
    if resting(case["performance"], MODELS).max() < 2:
        place = panel.ax.transAxes
        panel.ax.text(0.5, 0.5, "no models", transform=place, color=GREY, ha="center")
