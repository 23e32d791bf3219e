"""A user's table: its losses, its coefficients and its calibration."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from noiselevel.figures.marks import REFERENCE
from noiselevel.figures.style import ESTIMATORS, WIDTH, Look, key, legend
from noiselevel.measurement.analysis import Measurement
from noiselevel.measurement.summary import printable
from noiselevel.numerics.arrays import Z95, Floats
from noiselevel.tables import select

_MOST_TERMS = 25
_UNITS = {"cross_entropy": "cross-entropy (nats)", "squared_error": "root squared error"}
_NO_EVENTS: Look = {"marker": "v", "mfc": "white", "ls": "", "ms": 5}


def page(result: Measurement, outcome: str, spreads: Floats) -> Figure:
    terms_height = max(2.7, 0.8 + 0.25 * min(len(spreads) - 1, _MOST_TERMS))
    figure = Figure(figsize=(WIDTH, 2.4 + terms_height))
    figure.suptitle(f"Noise level of {printable(outcome, 60)}", parse_math=False)
    top, bottom = figure.subfigures(2, 1, False, height_ratios=[1.7, terms_height]).flat
    for ax, (_, row) in zip(top.subplots(1, 2, sharey=True), result.losses.iterrows(), strict=True):
        _loss(ax, row)
    left, right = bottom.subplots(1, 2)
    _coefficients(left, result.coefficients, spreads)
    _calibration(right, result.calibration, ESTIMATORS[result.coefficients["estimator"].iloc[0]])
    held_out = result.losses["cross_validated"].notna().any()
    right.set_title(f"Calibration, {'cross-validated' if held_out else 'in sample'}")
    entries = [key(ls="", **look) for look in ESTIMATORS.values()]
    entries.append(key(color="black", lw=0.9, label="95% interval"))
    if (result.calibration["events"] == 0).any():
        entries.append(key(color="black", label="no events: upper limit", **_NO_EVENTS))
    legend(figure, entries, 5)
    return figure


def _loss(ax: Axes, row: "pd.Series[float]") -> None:
    own, validated = (ESTIMATORS[str(row[name])] for name in ("loss", "estimator"))
    ax.axvline(row["base_rate"], **REFERENCE)
    ax.plot(row["base_rate"], 2, marker="D", color="black")
    ax.plot(row["in_sample"], 1, ms=5, **own)
    ax.plot(row["cross_validated"], 0, ms=5, **validated)
    ax.plot(
        row[["cross_validated_low", "cross_validated_high"]],
        [0, 0],
        color=validated["color"],
        lw=0.9,
    )
    if np.isnan(row["cross_validated"]):
        ax.text(
            0.5, 0, "too few events", transform=ax.get_yaxis_transform(), ha="center", va="center"
        )
    else:  # the gain is paired row by row, so the interval above says little about it
        ax.set_title(f"gain {row['gain']:.1%} ({row['gain_low']:.1%} to {row['gain_high']:.1%})")
    ax.set_yticks([0, 1, 2], ["cross-validated", "in-sample minimum", "base rate"])
    ax.set(ylim=(-0.6, 2.6), xlabel=_UNITS[str(row["loss"])])
    ax.locator_params(axis="x", nbins=5)


def _coefficients(ax: Axes, table: pd.DataFrame, spreads: Floats) -> None:
    """The slopes; of many, those that are clearest in the leading fit."""
    leading = table[: len(spreads)]
    clarity = (leading["estimate"] / leading["se"]).abs().to_numpy()
    shown = np.sort(1 + np.argsort(-clarity[1:], kind="stable")[:_MOST_TERMS])
    ax.axvline(0, **REFERENCE)
    for (estimator, look), shift in zip(ESTIMATORS.items(), (-0.24, 0, 0.24), strict=True):
        rows, y = select(table, estimator=estimator).iloc[shown], np.arange(len(shown)) + shift
        estimate, se = (rows[name] * spreads[shown] for name in ("estimate", "se"))
        ax.errorbar(estimate, y, xerr=Z95 * se, ls="", lw=0.9, **look)
    lacking = table[table["status"] != "ok"]["term"].unique()
    labels = [
        printable(term, 28) + " †" * (term in lacking) for term in leading["term"].iloc[shown]
    ]
    ax.set_yticks(range(len(shown)), labels, parse_math=False)
    note = "\n† some estimators have no finite estimate" * (len(lacking) > 0)
    ax.set(ylim=(len(shown) - 0.4, -0.6), xlabel=f"log odds per SD, or per 0 to 1{note}")
    ax.set_title("Effects" + f": the {len(shown)} clearest" * (len(shown) < len(spreads) - 1))


def _calibration(ax: Axes, table: pd.DataFrame, look: Look) -> None:
    some, none = table[table["events"] > 0], select(table, events=0)
    ax.vlines(
        some["predicted"], some["observed_low"], some["observed_high"], color=look["color"], lw=0.9
    )
    ax.plot(some["predicted"], some["observed"], ls="", **look)
    ax.plot(none["predicted"], none["observed_high"], color=look["color"], **_NO_EVENTS)
    rates = table[["predicted", "observed_low", "observed_high"]].to_numpy()
    ends = (rates[rates > 0].min() / 1.5, rates.max() * 1.5)
    ax.plot(ends, ends, **REFERENCE)
    ax.set(xscale="log", yscale="log", xlim=ends, ylim=ends, box_aspect=1)
    ax.set(xlabel="predicted rate (dotted: perfect)", ylabel="observed rate")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_minor_formatter(NullFormatter())
        if ends[1] < 100 * ends[0]:  # too narrow for powers of ten alone
            axis.get_major_locator().set_params(subs=(1, 2, 5))  # type: ignore[call-arg]
            axis.set_major_formatter("{x:g}")
