"""The two losses compared: their noise levels, their optimisation and their efficiency."""

import numpy as np
from matplotlib.figure import Figure

from noiselevel.figures import marks
from noiselevel.figures.axes import compression_keys, decades_axis
from noiselevel.figures.pages import Page, against_n, by_pair, titled
from noiselevel.figures.style import DASHES, ESTIMATORS, calibration_keys, key, legend
from noiselevel.tables import Tables, select

_NOISE = {"cross_entropy": "log10_cross_entropy_at_truth", "squared_error": "log10_noise_at_truth"}
_ROWS = [
    "noise level (nats, or\nroot squared error)",
    "fresh draws:\n" + r"$|\theta_\mathrm{opt} - \theta|$",
    "large-sample efficiency\nof squared error",
]


def pages(tables: Tables) -> list[Page]:
    return by_pair(_page, tables, across=True)


def _page(tables: Tables) -> Figure:
    population = tables["population"]
    fresh = select(tables["optima"], method="fresh_draws")
    error = np.log10((fresh["theta_opt"] - fresh["theta"]).abs())
    scalings, calibrations = (list(population[c].unique()) for c in ("scaling", "calibration"))
    figure = titled("The losses compared", population, height=6.2)
    grid = against_n(figure, population["n"], _ROWS, scalings, sharey="row")
    floor = np.log10(population["lambda"] / population["n"]).min() - 2
    efficiency = population["log10_squared_error_efficiency"]
    for (noise, search, ratio), scaling in zip(grid.T, scalings, strict=True):
        decades_axis(noise, [population[column] for column in _NOISE.values()], (floor, 0))
        decades_axis(search, [error], (-4, 3))
        decades_axis(ratio, [efficiency, 0], (-8, 0))
        for calibration in calibrations:
            rows, dash = (
                select(population, scaling=scaling, calibration=calibration),
                DASHES[calibration],
            )
            for loss, column in _NOISE.items():
                marks.line(noise, rows, rows[column], ls=dash, color=ESTIMATORS[loss]["color"])
            marks.line(ratio, rows, efficiency[rows.index], ls=dash, color="black")
        for loss, shift in zip(_NOISE, (-0.11, 0.11), strict=True):
            rows, look = select(fresh, scaling=scaling, loss=loss), ESTIMATORS[loss] | {"ms": 2.2}
            marks.spread(search, rows, error[rows.index], rows["status"] == "ok", shift, look)
    entries = [
        *(key(**ESTIMATORS[loss]) for loss in _NOISE),
        *calibration_keys(calibrations),
        marks.open_key("search on a bound, or draws of one class"),
        *compression_keys(grid.flat),
    ]
    legend(figure, entries, 3)
    return figure
