"""The figures `searches` and `collapse`: how the post's Monte Carlo searches end."""

import numpy as np
import pandas as pd

from noiselevel.numerics.arrays import Floats
from noiselevel.report.plots.axes import linear_scale
from noiselevel.report.plots.files import Drawing
from noiselevel.report.plots.style import GREY, Look, distinct_looks, marker_keys
from noiselevel.report.wording import counted
from noiselevel.study.figures import words
from noiselevel.study.figures.pages import Source, describe_model, paged, scaling_columns
from noiselevel.study.figures.statuses import status_bars


@paged(Source.side_by_side, intercept_rule="lognormal", loss="squared_error")
def searches(source: Source) -> Drawing:
    """Draw stacked bars of the share of the Monte Carlo searches that ended with each status."""
    table = source["optima"].set_index(["scaling", "n"])
    rows = {
        str(method).replace("_", " "): pd.get_dummies(own["status"]).groupby(level=[0, 1]).mean()
        for method, own in table[table["method"] != "exact"].groupby("method", sort=False)
    }
    repeats = counted(table["repeat"].max() + 1, "search", "searches")
    opening = (
        f"What became of {repeats} for the least squared error at each n, on "
        f"{words.given(table['draws'].max())} draws that are fixed or fresh for each evaluation, "
        "with a column for each scaling. A search with fresh draws is judged on one last sample."
    )
    return status_bars(source, rows, opening, "searches")


def _chance_of_none(population: pd.DataFrame, draws: int) -> Floats:
    rate = 10 ** population["log10_expected_positives"] / population["n"]
    with np.errstate(divide="ignore"):
        return np.exp(draws * np.log1p(-rate.to_numpy().clip(max=1)))


@paged(Source.side_by_side, intercept_rule="lognormal")
def collapse(source: Source) -> Drawing:
    """Draw the share of samples on which λ_opt is below λ/100 against n, by the number of draws."""
    table = source["collapse"]
    sizes = table["draws"].unique().tolist()
    looks = distinct_looks({m: f"${words.math_number(m)}$ draws" for m in sizes})
    exact: Look = {"color": GREY, "lw": 0.8, "label": "exact chance of no positive"}
    layout, columns = scaling_columns(source, [linear_scale("share collapsed", 0, 1)])
    for own, (panel,) in columns:
        for draws, rows in own["collapse"].groupby("draws"):
            look, population = looks[draws], own["population"]
            chance = _chance_of_none(population, rows["draws"].iloc[0])
            panel.line(population["n"], chance, **exact | {"color": look["color"]})
            # Open markers of falling size stay visible where they coincide.
            size = 5.2 - 1.3 * sizes.index(draws)
            panel.points(rows["n"], rows["share_collapsed"], mfc="none", ms=size, **look)
    onsets = [
        f"with {words.given(rows['draws'].iloc[0])} draws, "
        + words.named({str(name): _onset(own) for name, own in rows.groupby("scaling", sort=False)})
        for _, rows in table.groupby("draws")
    ]
    return layout.finish(
        [*marker_keys(look | {"mfc": "none"} for look in looks.values()), exact],
        f"The share of {table['samples'].iloc[0]} fixed Monte Carlo samples on which squared error "
        f"is least at a λ_opt below {source.lambda_symbol}/100 (markers), and the exact chance "
        "that a sample holds no positive (lines), with a column for each scaling.",
        describe_model(source),
        f"Most samples first collapse: {'; '.join(onsets)}.",
    )


def _onset(rows: pd.DataFrame) -> str:
    collapsed = rows.loc[rows["share_collapsed"] > 0.5, "n"]
    return f"at n = {words.given(collapsed.min())}" if len(collapsed) else "at no n shown"
