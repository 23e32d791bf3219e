"""The tables that a figure is drawn from, and how they are divided among its pages.

A figure is written as a function that draws one page from a Source, under the decorator `paged`.
It is listed in study/outputs.py.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from itertools import pairwise
from typing import Any, Self

import pandas as pd

from noiselevel.report.looks import estimator_looks
from noiselevel.report.plots.axes import Scale, n_scale
from noiselevel.report.plots.files import Drawing, Page
from noiselevel.report.plots.layout import Layout
from noiselevel.report.plots.marks import Panel
from noiselevel.report.plots.style import Look, Style
from noiselevel.report.wording import listed
from noiselevel.study.figures import words
from noiselevel.study.outputs import Plot
from noiselevel.study.scenario import KEY, Scaling
from noiselevel.study.tables import Tables, only


@dataclass(frozen=True)
class Source:
    """A study's tables, narrowed to what a figure or a page shows. `population` is always one."""

    tables: Tables
    study: Tables  # before any narrowing, for what must be alike on several pages
    scalings: Mapping[str, Scaling]  # all that the study has
    style: Style
    places: Mapping[str, str]  # the factors that the user chose for `x`, `rows` and `columns`
    heading: str = ""  # tells a page from the others

    def __getitem__(self, table: str) -> pd.DataFrame:
        return self.tables[table]

    def values(self, column: str) -> list[Any]:
        """A column's distinct values, from the first table that has the column."""
        return next(t[column] for t in self.tables.values() if column in t).unique().tolist()

    def only(self, **values: object) -> Self:
        return replace(self, tables=only(self.tables, **values))

    def among(self, column: str, values: Sequence[object]) -> Self:
        tables = self.tables.items()
        narrowed = {name: t[t[column].isin(values)] if column in t else t for name, t in tables}
        return replace(self, tables=narrowed)

    def each(self, column: str) -> dict[Any, Self]:
        return {value: self.only(**{column: value}) for value in self.values(column)}

    def headed(self, *parts: str) -> Self:
        """This source, with these parts added to its heading."""
        return replace(self, heading=", ".join(filter(None, [self.heading, *parts])))

    def with_intercept_rule(self, preferred: str) -> Self:
        """Keep one intercept rule for each model: the preferred one, where the run has it."""
        kind = ["distribution", "link"]
        run = self["population"][[*kind, "calibration"]].drop_duplicates()
        ranked = run.sort_values("calibration", key=lambda names: names != preferred, kind="stable")
        kept = pd.MultiIndex.from_frame(ranked.drop_duplicates(kind))

        def narrow(table: pd.DataFrame) -> pd.DataFrame:
            return table[pd.MultiIndex.from_frame(table[list(run)]).isin(kept)]

        return replace(self, tables={name: narrow(table) for name, table in self.tables.items()})

    @property
    def looks(self) -> dict[str, Look]:
        """The looks of this page's estimators. An estimator has the same look on every page."""
        every = estimator_looks(self.study["performance"]["estimator"].unique())
        return {name: look for name, look in every.items() if name in self.values("estimator")}

    def setups(self, *compared: str) -> Iterator[Self]:
        """Yield a source for each set of scenarios that can share a page.

        They differ only in scaling, intercept rule and the columns named in `compared`.
        """
        columns = [name for name in KEY if name not in ("scaling", "calibration", *compared)]
        found = self["population"][columns].drop_duplicates()
        varying = [name for name in columns if found[name].nunique() > 1]
        for setup in found.to_dict("records"):
            values = {str(name): value for name, value in setup.items()}
            yield self.only(**values).headed(*(words.setting_label(c, values[c]) for c in varying))

    def side_by_side(self, *compared: str) -> Iterator["Source"]:
        """Yield the sources of `setups`, split again if their scalings do not fit on a page."""
        for setup in self.setups(*compared):
            yield from batches("scaling", self.style.across)(setup)

    def scaling_labels(self) -> list[str]:
        return [words.scaling_label(self.scalings[name]) for name in self.values("scaling")]

    @property
    def n_axis(self) -> Scale:
        return n_scale(self.values("n"))

    @property
    def lambda_symbol(self) -> str:
        """The symbol for the number of positives that κ is set for."""
        grows = any(self.scalings[name].lambda_power for name in self.values("scaling"))
        return "λ_n" if grows else "λ"


def figure_pages(
    plot: Plot, tables: Tables, scalings: Sequence[Mapping[str, Any]], style: Style, **places: str
) -> list[Page]:
    """The pages of a figure. Draw them inside `style.applied()`."""
    by_name = {entry["name"]: Scaling(**entry) for entry in scalings}
    source = Source({name: tables[name] for name in plot.tables}, tables, by_name, style, places)
    pages = getattr(import_module(plot.module), plot.function)
    return pages(source.only(scaling=plot.scaling) if plot.scaling else source)


Division = Callable[[Source], Iterable[Source]]  # of a source among pages


def batches(column: str, most: int) -> Division:
    """Divide a column's values into the fewest batches of at most `most`, of nearly one size."""

    def divide(source: Source) -> list[Source]:
        values = source.values(column)
        parts = math.ceil(len(values) / most)
        cuts = [math.ceil(index * len(values) / parts) for index in range(parts + 1)]
        return [source.among(column, values[start:stop]) for start, stop in pairwise(cuts)]

    return divide


def paged(
    *divisions: Division, intercept_rule: str | None = None, **values: object
) -> Callable[[Callable[[Source], Drawing]], Callable[[Source], list[Page]]]:
    """A decorator that turns a function that draws one page into one that lists a figure's pages.

    The tables are narrowed to these values, and to the intercept rule that is preferred. Each
    division then cuts up the parts that the one before it left, and each final part is a page.
    """

    def pages(draw: Callable[[Source], Drawing], source: Source) -> list[Page]:
        source = source.with_intercept_rule(intercept_rule) if intercept_rule else source
        parts = [source.only(**values)]
        for divide in divisions:
            parts = [piece for part in parts for piece in divide(part)]
        return [partial(draw, part) for part in parts]

    return lambda draw: partial(pages, draw)


def scaling_columns(
    source: Source, rows: Sequence[Scale], row_names: Sequence[str] = (), **shape: float
) -> tuple[Layout, list[tuple[Source, Sequence[Panel]]]]:
    """A page of panels against n, with a row for each y scale and a column for each scaling.

    Each column comes with its scaling's part of the source. `shape` is passed to the Layout.
    """
    titles = source.scaling_labels()
    layout = Layout(source.style, len(titles), source.heading, **shape)
    columns = zip(*layout.grid(source.n_axis, rows, titles, row_names), strict=True)
    return layout, list(zip(source.each("scaling").values(), columns, strict=True))


def describe_model(source: Source) -> str:
    """The sentences of a caption that state the scenarios on the page."""
    (theta,), (lam,) = source.values("theta"), source.values("lambda")
    links, rules, target = source.values("link"), source.values("calibration"), source.lambda_symbol
    scalings = {n: words.scaling_formula(source.scalings[n]) for n in source.values("scaling")}
    ways = {
        "exact": f"is solved so that n observations expect {target} positives",
        "lognormal": f"is ln({target}/n) − (θσ_n)²/2, the lognormal formula for {target} positives "
        "among n",
    }
    both = f"{ways['exact']} (the exact intercept rule), or {ways['lognormal']}"
    text = (
        f"The {listed(links, 'or')} of P(Y = 1) is θσ_n X + κ, where X is "
        f"{listed(source.values('distribution'), 'or')}; θ = {words.given(theta)} and "
        f"λ = {words.given(lam)}; and {words.named(scalings)}. "
        f"The intercept κ {ways[rules[0]] if len(rules) == 1 else both}."
    )
    if links != ["logit"]:
        text += " The fitted model is logistic."
    if "performance" in source.tables and any(source.values("null_predictors")):
        counts = sorted(source.values("null_predictors"))
        noun = "null predictor" if counts == [1] else "null predictors"
        text += (
            f" Beside X, each fit has {listed(map(str, counts), 'or')} {noun}: independent, "
            "standard normal and without effect."
        )
    return text
