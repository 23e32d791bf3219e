"""The post's figure for one scaling, under root squared error."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from noiselevel.figures import marks
from noiselevel.figures.axes import around_axis, compression_keys, decades_axis
from noiselevel.figures.pages import Page, against_n, by_pair, titled
from noiselevel.figures.style import BLUE, GREEN, SKY, VERMILION, Look, key, legend
from noiselevel.tables import Tables, only, select

_EXACT: Look = {"color": "black", "lw": 0.9, "label": "exact value"}
_TRUTH: Look = {
    "color": SKY,
    "lw": 3.5,
    "alpha": 0.55,
    "label": r"truth: noise at truth, $\theta$ or $\lambda$",
}
_SAMPLED: Look = {"color": GREEN, "marker": "^", "label": "noise at truth, Monte Carlo"}
_METHODS: dict[str, tuple[float, Look]] = {
    "fixed_sample": (0.0, {"color": BLUE, "marker": "o", "label": "optimum, fixed sample"}),
    "fresh_draws": (0.16, {"color": VERMILION, "marker": "s", "label": "optimum, fresh draws"}),
}
_ROWS = [
    "noise level\n(root squared error)",
    r"$\lambda_\mathrm{opt}$",
    r"$\theta_\mathrm{opt}$",
    "expected\npositives",
    "status of\nthe repeats",
]


def pages(tables: Tables) -> list[Page]:
    return by_pair(_page, only(tables, loss="squared_error"))


def _page(tables: Tables) -> Figure:
    population, optima = tables["population"], tables["optima"]
    calibrations = population["calibration"].unique()
    figure = titled(f"Rescaling: {population['scaling'].iloc[0]}", population, height=8.4)
    grid = against_n(
        figure,
        population["n"],
        _ROWS,
        [f"{name} calibration" for name in calibrations],
        height_ratios=[4.2, 3, 3, 1.9, 1],
    )
    for column, calibration in zip(grid.T, calibrations, strict=True):
        _column(list(column), only(tables, calibration=calibration))

    exact = select(optima, method="exact")
    entries = [
        key(**_EXACT),
        key(**_TRUTH),
        key(**marks.HORIZON, label="draws expect one positive"),
        key(ls="", **_SAMPLED),
        *(key(ls="", **look) for _, look in _METHODS.values()),
        marks.open_key("open: no ordinary estimate (see status)"),
        *marks.status_keys(optima.loc[optima["method"] != "exact", "status"]),
        *compression_keys(grid.flat),
    ]
    if (exact["status"] != "ok").any():
        entries.append(key(color="black", marker="x", ls="", label="exact search found no optimum"))
    legend(figure, entries)
    return figure


def _column(axes: list[Axes], tables: Tables) -> None:
    noise, lambda_opt, theta_opt, positives, status = axes
    population, optima, sampled = tables["population"], tables["optima"], tables["noise_at_truth"]
    theta, log_lambda = population["theta"].iloc[0], np.log10(population["lambda"].iloc[0])

    truth, estimates = population["log10_noise_at_truth"], sampled["log10_noise_at_truth"]
    core = ((log_lambda - np.log10(population["n"].max())) / 2 - 2.5, 0)
    _optima(noise, optima, "log10_noise_level", [truth, estimates], core)
    marks.line(noise, population, truth, zorder=1, **_TRUTH)
    both_classes = sampled["positives"].between(0, sampled["draws"], inclusive="neither")
    marks.spread(noise, sampled, estimates, both_classes, -0.16, _SAMPLED)

    _optima(lambda_opt, optima, "log10_lambda_opt", [log_lambda], (log_lambda - 6, log_lambda + 6))
    around_axis(theta_opt, [optima["theta_opt"]], theta)
    _methods(theta_opt, optima, optima["theta_opt"])

    expected = population["log10_expected_positives"]
    decades_axis(positives, [expected, log_lambda], (log_lambda - 2, log_lambda), gap=0.2)
    marks.line(positives, population, expected, **_EXACT)
    for ax, value in ((lambda_opt, log_lambda), (theta_opt, theta), (positives, log_lambda)):
        ax.axhline(value, zorder=1, **_TRUTH)
    _statuses(status, optima)
    _horizon(axes[:-1], population, sampled["draws"].iloc[0])


def _optima(
    ax: Axes, optima: pd.DataFrame, column: str, others: list[ArrayLike], core: tuple[float, float]
) -> None:
    logs = optima[column]
    zero = decades_axis(ax, [logs, *others], core, zero=bool(np.isneginf(logs).any()))
    _methods(ax, optima, logs.replace(-np.inf, zero))


def _methods(ax: Axes, optima: pd.DataFrame, values: "pd.Series[float]") -> None:
    exact = select(optima, method="exact")
    marks.line(ax, exact, values[exact.index], **_EXACT)
    for method, (shift, look) in _METHODS.items():
        rows = select(optima, method=method)
        marks.spread(ax, rows, values[rows.index], rows["status"] == "ok", shift, look)


def _statuses(ax: Axes, optima: pd.DataFrame) -> None:
    for row, method in enumerate(reversed(_METHODS)):
        rows = select(optima, method=method)
        shares = pd.crosstab(rows["n"], rows["status"], normalize="index")
        marks.status_bars(ax, shares, base=row - 0.4, height=0.8)
    labels = ["fresh", "fixed"]
    failed = optima[(optima["method"] == "exact") & (optima["status"] != "ok")]
    if len(failed):
        ax.plot(np.log10(failed["n"]), np.full(len(failed), 2), "x", color="black")
        labels.append("exact")
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(-0.6, len(labels) - 0.4)


def _horizon(axes: list[Axes], population: pd.DataFrame, draws: int) -> None:
    """Mark the n at which the draws expect one positive, read off between grid points."""
    log_n = np.log10(population["n"].to_numpy(float))
    in_draws = population["log10_expected_positives"].to_numpy() - log_n + np.log10(draws)
    if in_draws[0] < -1e-6:
        axes[0].set_title(f"{axes[0].get_title()}\n(draws expect under one positive throughout)")
    elif in_draws[-1] < 1e-6:
        horizon = float(np.interp(0, -np.minimum.accumulate(in_draws), log_n))
        for ax in axes:
            ax.axvline(horizon, zorder=1, **marks.HORIZON)
