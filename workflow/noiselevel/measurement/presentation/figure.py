"""Draw a measurement: its gains, calibration and decision curve, and a fitted model's effects."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from noiselevel.data.terms import short_term_names
from noiselevel.estimators.status import Status
from noiselevel.measurement.inference.coefficients import strongest
from noiselevel.measurement.presentation.panels import Curve, draw_calibration, draw_decisions
from noiselevel.numerics.losses import LOSSES
from noiselevel.report.looks import estimator_looks
from noiselevel.report.plots.axes import finite
from noiselevel.report.plots.marks import REFERENCE
from noiselevel.report.plots.style import (
    WIDTH,
    Look,
    StyledFigure,
    distinct_looks,
    key,
    legend,
    unjoined,
)
from noiselevel.report.tables import select
from noiselevel.report.wording import printable, short_names

if TYPE_CHECKING:
    from noiselevel.measurement.result import Measurement

_MOST_TERMS = 20
_MOST_MARKS = 60  # terms times estimators
_MOST_COLUMNS = 6
_DRAWN = ["estimate", "low", "high"]
_REACH = 3  # of the effects' axis, as a multiple of the main fit's widest limit
_INTERVAL: Look = {"color": "black", "lw": 0.9, "label": "95% interval"}
_IN_SAMPLE: Look = {"color": "black", "marker": "o", "mfc": "white"}
_OFF_SCALE: Look = {"marker": "<", "ls": "", "ms": 6, "clip_on": False, "in_layout": False}
_RECALIBRATED: Look = {"marker": "|", "ms": 9, "mew": 1.2, "ls": "", "color": "black"}


def page(result: "Measurement") -> Figure:
    return (_predictions if result.losses.empty else _model)(result, printable(result.outcome, 50))


def _model(result: "Measurement", outcome: str) -> Figure:
    estimators = result.coefficients["estimator"].unique().tolist()
    most = min(_MOST_TERMS, _MOST_MARKS // len(estimators))
    shown = strongest(_leading(result), result.terms, most)
    heights = [1.15, 2.6, 0.75 + len(shown) * max(0.2, 0.06 + 0.085 * len(estimators))]  # inches
    figure = StyledFigure(figsize=(WIDTH, 0.7 + sum(heights)))
    verdict = result.losses["verdict"].iloc[0].replace("_", " ")
    figure.suptitle(f"Predicting {outcome}: {verdict}", parse_math=False)
    looks = _estimator_looks(result)
    top, middle, bottom = figure.subfigures(3, 1, False, height_ratios=heights).flat
    losses = result.losses.to_dict("records")
    drawn = looks if shown else [losses[0]["estimator"]]
    entries: list[Artist] = [*(key(**unjoined(looks[name])) for name in drawn), key(**_INTERVAL)]
    for ax, row in zip(top.subplots(1, 2, sharey=True), losses, strict=True):
        in_sample = {"gain": row["gain_in_sample"], "gain_low": np.nan, "gain_high": np.nan}
        fitted, validated = (in_sample, _IN_SAMPLE), (row, looks[row["estimator"]])
        entries += _gains(ax, row["loss"], {"in sample": fitted, "held out": validated})
    left, right = middle.subplots(1, 2)
    points, look = result.held_out_points, looks[losses[0]["estimator"]]
    entries += draw_calibration(left, [(result.calibration, look)])
    left.set_title(f"Calibration, {'held out' if points else 'in sample'}")
    right.set_title("Decision curve, held out")
    if points:
        entries += draw_decisions(right, [Curve(points, result.thresholds, look)])
    else:
        right.text(0.5, 0.5, "no rows could be held out", ha="center", va="center")
        right.set_axis_off()
    entries += _coefficients(bottom.subplots(), result, shown, {n: looks[n] for n in estimators})
    legend(figure, list({entry.get_label(): entry for entry in entries}.values()), 6)
    return figure


def _estimator_looks(result: "Measurement") -> dict[str, Look]:
    """A look for each fit of the coefficients, and for the fit whose predictions were held out."""
    estimators = result.coefficients["estimator"]
    looks = estimator_looks([*estimators, *result.losses["estimator"]])
    labels = short_names([look["label"] for look in looks.values()], 30)
    unfitted = set(estimators) - _fitted(result.coefficients)
    for (name, look), label in zip(looks.items(), labels, strict=True):
        # A user's name for an estimator is not mathematics.
        look["label"] = label.replace("$", r"\$") + (" (no finite fit)" if name in unfitted else "")
        if name not in set(estimators):
            look["label"] += " (predictions only)"
    return looks


def _predictions(result: "Measurement", outcome: str) -> Figure:
    entropy = select(result.predictions, loss="cross_entropy")
    names = entropy.sort_values("gain", ascending=False, kind="stable")["column"].tolist()
    shown = names[:_MOST_COLUMNS]
    looks = distinct_looks(dict(zip(shown, short_names(shown, 24), strict=True)))
    heights = [0.65 + 0.22 * len(shown), 2.9]  # inches
    figure = StyledFigure(figsize=(WIDTH, 0.7 + sum(heights)))
    which = f": the best {len(shown)} of {len(names)}" if len(shown) < len(names) else ""
    figure.suptitle(f"Predictions of {outcome}{which}", parse_math=False)
    top, bottom = figure.subfigures(2, 1, False, height_ratios=heights).flat
    # The rows at the top are the key to the colours.
    entries: list[Artist] = [key(**_INTERVAL)]
    losses = result.predictions["loss"].unique()
    for ax, loss in zip(top.subplots(1, 2, sharey=True), losses, strict=True):
        rows = select(result.predictions, loss=loss).set_index("column").to_dict("index")
        entries += _gains(ax, loss, {looks[n]["label"]: (rows[n], looks[n]) for n in shown})
        recalibrated = [rows[name]["gain_recalibrated"] for name in shown]
        ax.plot(recalibrated, range(len(shown)), **_RECALIBRATED)
    entries.append(key(label="if recalibrated", **_RECALIBRATED))
    left, right = bottom.subplots(1, 2)
    bands = [(select(result.calibration, column=name), looks[name]) for name in shown]
    entries += draw_calibration(left, bands)
    left.set_title("Calibration")
    curves = [
        Curve(result.judged_points[name], select(result.thresholds, column=name), looks[name])
        for name in shown
    ]
    entries += draw_decisions(right, curves)
    right.set_title("Decision curve")
    legend(figure, list({entry.get_label(): entry for entry in entries}.values()), 6)
    return figure


def _gains(ax: Axes, loss: str, rows: dict[str, tuple[dict[Any, Any], Look]]) -> list[Line2D]:
    """Draw a gain and its interval for each label. Returns the entries for the legend."""
    ax.axvline(0, **REFERENCE)
    entries = []
    for y, (row, look) in enumerate(rows.values()):
        if np.isnan(row["gain"]):
            ax.text(0.5, y, "none", transform=ax.get_yaxis_transform(), ha="center", va="center")
        elif row["gain"] < -1:
            ax.plot(0, y, color=look["color"], transform=ax.get_yaxis_transform(), **_OFF_SCALE)
            entries.append(key(color="black", label="below −100%", **_OFF_SCALE))
            ax.update_datalim([(-1, y)])
        else:
            ax.plot([row["gain_low"], row["gain_high"]], [y, y], color=look["color"], lw=0.9)
            ax.plot(row["gain"], y, ms=5, **look)
    ax.set_yticks(range(len(rows)), list(rows), parse_math=False)
    ax.set(ylim=(len(rows) - 0.4, -0.6), title=f"Gain over the base rate, {LOSSES[loss].label}")
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:zg}%".replace("-", "−"))
    ax.locator_params(axis="x", nbins=5)
    return entries


def _fitted(coefficients: pd.DataFrame) -> set[str]:
    """The estimators that have a finite estimate of some term."""
    return set(select(coefficients, status=Status.OK)["estimator"])


def _per_spread(result: "Measurement", estimator: str) -> pd.DataFrame:
    """One estimator's estimates and limits per standard deviation, or per 1 for an indicator."""
    rows = select(result.coefficients, estimator=estimator)
    return rows.assign(**rows[["se", *_DRAWN]].mul(result.spreads, axis=0))


def _leading(result: "Measurement") -> pd.DataFrame:
    """The effects of the first estimator that has a finite fit, which is usually the main fit."""
    names, fitted = result.coefficients["estimator"].unique(), _fitted(result.coefficients)
    return _per_spread(result, min(names, key=lambda name: name not in fitted))


def _coefficients(
    ax: Axes, result: "Measurement", shown: list[int], looks: dict[str, Look]
) -> list[Line2D]:
    """Draw every estimator's fit of these terms. Returns the entries for the legend."""
    table, spreads = result.coefficients, result.spreads
    if not shown:
        ax.text(0.5, 0.5, "every term is part of a curve or has too few rows", ha="center")
        ax.set_axis_off()
        return []
    ax.axvline(0, **REFERENCE)
    # A fit that ignores outliers, as squared error does, can have effects that dwarf the rest.
    reach = _REACH * np.abs(finite([_leading(result)[_DRAWN].iloc[shown]])).max(initial=0) or np.inf
    entries = []
    lacking, fitted = np.zeros(len(shown), bool), _fitted(table)
    shifts = (np.arange(len(looks)) - (len(looks) - 1) / 2) / (len(looks) + 1.5)
    for (estimator, look), shift in zip(looks.items(), shifts, strict=True):
        rows, y = _per_spread(result, estimator).iloc[shown], np.arange(len(shown)) + shift
        estimate, low, high = (rows[name] for name in _DRAWN)
        ax.hlines(y, low.clip(-reach, reach), high.clip(-reach, reach), color=look["color"], lw=0.9)
        ax.plot(estimate.where(estimate.abs() <= reach), y, **unjoined(look))
        for end, marker in ((-reach, "<"), (reach, ">")):
            if len(beyond := y[estimate / end > 1]):
                arrow: Look = {"marker": marker, "ms": 6, "ls": ""}
                ax.plot([end] * len(beyond), beyond, color=look["color"], **arrow)
                entries.append(key(color="black", label="off the scale", **arrow))
        if estimator in fitted:
            lacking |= rows["status"].to_numpy() != Status.OK
    short = short_term_names(result.terms)
    labels = [f"{short[j]} †" if mark else short[j] for j, mark in zip(shown, lacking, strict=True)]
    ax.set_yticks(range(len(shown)), labels, parse_math=False)
    note = "\n† some estimators have no finite estimate" if lacking.any() else ""
    ax.set(ylim=(len(shown) - 0.4, -0.6), xlabel=f"log odds per SD, or per 0 to 1{note}")
    slopes = sum(not term.is_basis for term in result.terms[1:])
    which = f": the {len(shown)} with the most evidence" if len(shown) < slopes else ""
    ax.set_title(f"Effects{' other than curves' if slopes < len(spreads) - 1 else ''}{which}")
    if len(looks) > 1:
        between = np.arange(0.5, len(shown) - 1)
        ax.hlines(between, 0, 1, color="0.85", lw=0.5, transform=ax.get_yaxis_transform())
    return entries
