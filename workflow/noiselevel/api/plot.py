"""`noiselevel.plot`: draw one of a finished study's figures again, for use in a notebook."""

import json
from numbers import Integral
from os import PathLike
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from noiselevel.metrics.definitions import METRICS
from noiselevel.report.plots.style import Style
from noiselevel.study.design import design
from noiselevel.study.figures.pages import figure_pages
from noiselevel.study.outputs import (
    PLACES,
    POPULATION_FIGURES,
    POPULATION_KEY,
    PROVENANCE,
    check_places,
    study_figures,
    study_tables,
)
from noiselevel.study.percentiles import percentiles
from noiselevel.study.tables import read_tables


def plot(
    name: str,
    results: str | PathLike[str] = "results",
    page: int = 1,
    *,
    x: str | None = None,
    rows: str | None = None,
    columns: str | None = None,
) -> Figure:
    """Draw one of a finished study's figures, with the settings of the run that made it.

    Parameters
    ----------
    name : str
        The figure's file name without its suffix, such as ``"overview"``.
    results : str or path, default "results"
        The study's results folder.
    page : int, default 1
        Which page to draw, counted from 1 as in the figure's PDF.
    x, rows, columns : str, optional
        In a study of populations, the factors on the axis and across the panels: ``"estimator"``,
        or a column that comes before it in performance.csv. If any is given, they replace those
        under ``figures`` in the settings.

    Returns
    -------
    matplotlib.figure.Figure
        A notebook shows it, and its ``savefig`` writes it to a file.

    Examples
    --------
    In the folder of a study that ``noiselevel run`` has finished:

    >>> import noiselevel
    >>> figure = noiselevel.plot("overview")
    >>> figure.savefig("overview.svg")
    """
    folder = Path(results)
    if not (folder / PROVENANCE).is_file():
        raise FileNotFoundError(
            f"{folder} has no provenance.json, so it is not the results folder of a finished run"
        )
    record = json.loads((folder / PROVENANCE).read_text(encoding="utf-8"))
    settings = record["settings"]
    if "populations" not in settings and not {"figures", "null_predictors"} <= set(settings):
        raise ValueError(f"{folder} comes from an earlier version; run the study again")

    tables = read_tables([folder / "tables/population.csv"])
    if "populations" in settings:
        figures = POPULATION_FIGURES
    else:
        scenarios = tables["population"].to_dict("records")
        made = study_tables(settings["analyses"])
        figures = study_figures(made, scenarios, settings["null_predictors"])
    if name not in figures:
        raise ValueError(f"name is {name!r}; this run's figures are {', '.join(figures)}")
    needed = [folder / f"tables/{table}.csv" for table in figures[name].tables[1:]]
    if (spreads := folder / "tables/percentiles.csv") in needed and not spreads.is_file():
        tables["percentiles"] = _from_replicates(folder / "tables/replicates.parquet")
        needed.remove(spreads)
    if missing := [path for path in needed if not path.is_file()]:
        raise FileNotFoundError(
            f"{name} is drawn from {missing[0]}; run the study again to make it"
        )
    tables |= read_tables(needed)
    given = dict(zip(PLACES, (x, rows, columns), strict=True))
    given = given if any(given.values()) else settings["figures"]
    places = {place: factor for place in PLACES if (factor := given.get(place))}
    check_places(places, list(design(tables).columns) if "populations" in settings else [])

    style = Style(settings["figures"]["width"], settings["figures"]["font_size"], record["style"])
    pages = figure_pages(figures[name], tables, settings.get("scalings", []), style, **places)
    if not isinstance(page, Integral) or not 1 <= page <= len(pages):
        raise ValueError(f"page is {page!r}; {name} has pages 1 to {len(pages)}")
    with style.applied():
        return pages[page - 1]().figure


def _from_replicates(file: Path) -> pd.DataFrame:
    """The percentiles of a study that was stored by 0.3.0, which wrote no such table."""
    key, rows = [*POPULATION_KEY, "n", "estimator"], []
    for values, own in pd.read_parquet(file).groupby(key, sort=False):
        fits = {str(name): column.to_numpy() for name, column in own.items()}
        spreads = percentiles(fits, lambda name: 0 if METRICS[name].ideal == 0 else 1)
        rows += [dict(zip(key, values, strict=True)) | spread for spread in spreads]
    return pd.DataFrame(rows)
