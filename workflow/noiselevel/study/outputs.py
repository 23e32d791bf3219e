"""The list of a study's tables and figures, and of the analyses that make them.

The rules read this list without importing the figures. It is the only place in study/ that names
the post's figures and tables.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

# population.csv belongs to no analysis, and is always made.
ANALYSES = {
    "noise_level": ["noise_at_truth", "horizon", "optima", "collapse", "best_s", "se_map"],
    "estimators": ["performance"],
    "loss_shape": ["loss_curves", "loss_surfaces"],
}

# A study of `populations` runs none of those analyses, and makes these instead.
POPULATION_TABLES = (
    *("population", "performance", "percentiles"),
    *("terms", "thresholds", "decision_curves", "calibration_curves"),
)
PERCENTILES = {f"p{percent}": percent / 100 for percent in (5, 25, 50, 75, 95)}  # by column
POPULATION_KEY = ["population", "prevalence", "auc_at_truth"]  # their leading columns
POPULATION_PAPER_FILES = ("methods.tex", "performance.tex", "figures.tex")

PAPER_FILES = ("headline.tex", "verdicts.tex", "performance.tex", "figures.tex")
PROVENANCE = "provenance.json"
FORMATS = ("png", "svg", "pdf", "eps")  # those that a browser shows come first
PLACES = ("x", "rows", "columns")  # of a figure of populations, for a factor each


class Plot(NamedTuple):
    module: str
    function: str  # in that module; it takes a Source and returns the figure's pages
    tables: list[str]  # that it reads
    scaling: str | None = None  # for a scaling's own figure

    @property
    def analysis(self) -> str:
        """The analysis whose tables the figure reads; noise_level for population.csv alone."""
        if set(self.tables) & set(POPULATION_TABLES[1:]):
            return "estimators"
        reading = (name for name, tables in ANALYSES.items() if set(tables) & set(self.tables))
        return next(reading, "noise_level")


def _plot(place: str, *tables: str) -> Plot:
    module, _, function = f"noiselevel.{place}".rpartition(".")
    return Plot(module, function, ["population", *tables])


_EXPERIMENT = ("noise_at_truth", "horizon", "optima")
# This figure is drawn for each scaling, and takes the scaling's name.
SCALING_FIGURE = _plot("post.figures.optima.one_scaling", *_EXPERIMENT)
STUDY_FIGURES = {
    "overview": _plot("post.figures.optima.overview", *_EXPERIMENT),
    "scalings": _plot("post.figures.exact_values.scalings"),
    "distributions": _plot("post.figures.exact_values.distributions"),
    "links": _plot("post.figures.links.links"),
    "calibrations": _plot("post.figures.exact_values.intercept_rules"),
    "fixed_samples": _plot("post.figures.optima.fixed_samples", *_EXPERIMENT),
    "searches": _plot("post.figures.searches.searches", "optima"),
    "collapse": _plot("post.figures.searches.collapse", "collapse"),
    "losses": _plot("post.figures.loss_choice.losses", "horizon", "optima"),
    "rescaling": _plot("post.figures.rescaling.rescaling", "best_s", "se_map"),
    "estimators": _plot("study.figures.comparison.estimators", "performance"),
    "predictors": _plot("study.figures.comparison.predictors", "performance"),
    "error": _plot("study.figures.accuracy.error", "performance"),
    "coverage": _plot("study.figures.accuracy.coverage", "performance"),
    "statuses": _plot("study.figures.statuses.statuses", "performance"),
    "convexity": _plot("post.figures.loss_shape.convexity", "loss_curves"),
    "minima": _plot("post.figures.loss_shape.minima", "loss_surfaces"),
}

# The figures of a study of `populations`, by file name.
POPULATION_FIGURES = {
    name: _plot(f"study.figures.populations.{module}.{name}", "performance", *tables)
    for module, tables, names in (
        ("performance", ["percentiles"], ("calibration", "auc", "risk_error")),
        ("performance", [], ("noise_level", "coefficient", "statuses")),
        ("curves", ["calibration_curves"], ("calibration_curves",)),
        ("curves", ["decision_curves"], ("decision_curves", "thresholds")),
    )
    for name in names
}


def check_places(places: Mapping[str, str], factors: Sequence[str]) -> None:
    """Refuse a choice of `PLACES` that a study with these factors cannot draw."""
    for place, name in places.items():
        if not factors:
            raise ValueError(f"the figures' {place} applies only to a study of `populations`")
        if name not in factors:
            raise ValueError(f"the figures' {place} is {name!r}; choose from {', '.join(factors)}")
        if list(places.values()).count(name) > 1:
            raise ValueError(
                f"the figures have {name} in two places, and a factor can have only one"
            )


def study_tables(analyses: Collection[str]) -> list[str]:
    return ["population", *(table for name in analyses for table in ANALYSES[name])]


def file_name(figure: str, scalings: Collection[str]) -> str:
    """A figure's file name, with ".study" added if a scaling has that name in any letter case."""
    return f"{figure}.study" if figure in map(str.lower, scalings) else figure


def study_figures(
    tables: Collection[str], scenarios: Sequence[Mapping[Any, Any]], null_predictors: Sequence[int]
) -> dict[str, Plot]:
    """The figures that these tables allow, by file name. A scenario is a table's row."""

    def values(column: str) -> list[str]:
        return list(dict.fromkeys(scenario[column] for scenario in scenarios))

    figures = {name: SCALING_FIGURE._replace(scaling=name) for name in values("scaling")}
    nothing_to_compare = {
        "distributions": len(values("distribution")) < 2,
        "links": values("link") == ["logit"],
        "predictors": len(set(null_predictors)) < 2,
        "calibrations": len({(s["distribution"], s["link"], s["calibration"]) for s in scenarios})
        == len({(s["distribution"], s["link"]) for s in scenarios}),
    }
    for name, plot in STUDY_FIGURES.items():
        if not nothing_to_compare.get(name):
            figures[file_name(name, values("scaling"))] = plot
    return {name: plot for name, plot in figures.items() if set(plot.tables) <= set(tables)}
