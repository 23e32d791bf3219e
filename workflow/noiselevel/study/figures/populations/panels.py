"""What the figures of populations share: their axes, and what they say of missing models."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from noiselevel.report.plots.axes import Scale, Ticks, power_label
from noiselevel.report.plots.style import Look
from noiselevel.study.design import SIZES, level, phrase
from noiselevel.study.figures import estimates
from noiselevel.study.figures.populations.grid import Grid
from noiselevel.study.tables import MODELS, resting


def without_models(grid: Grid) -> str:
    """The sentence that names the estimators that are missing from some part of the page."""
    is_missing = (resting(grid.fits, MODELS) < 2).groupby(grid.fits["estimator"], sort=False)
    places = {"everywhere": is_missing.all(), "in places": is_missing.any() & ~is_missing.all()}
    found = [
        f"{place} for {estimates.listing(applies.index[applies])}"
        for place, applies in places.items()
        if applies.any()
    ]
    if not found:
        return ""
    return f"Nothing is drawn for fewer than two models, as happens {', and '.join(found)}."


def legend_keys(grid: Grid) -> list[Look]:
    """An entry for each estimator. One that has nothing on the page says so."""
    most = resting(grid.fits, MODELS).groupby(grid.fits["estimator"]).max()
    return [
        look if most[name] >= 2 else {"ls": "", "label": f"{look['label']}: no models"}
        for name, look in grid.looks.items()
    ]


def open_keys(fits: pd.DataFrame, share: str = MODELS) -> list[Look]:
    """The legend's entry for open markers, if there are any. It is short, to fit a column."""
    return [key | {"label": "most fits failed"} for key in estimates.open_keys(fits, share)]


@dataclass(frozen=True)
class Levels(Scale):
    """An axis with its ticks at the levels of a factor."""

    places: tuple[float, ...] = ()
    names: tuple[str, ...] = ()

    def ticks(self, most: int) -> Ticks:
        step = max(math.ceil((len(self.places) - 1) / (most - 1)), 1)
        return list(self.places[::step]), list(self.names[::step])

    @property
    def gap(self) -> float:
        """The least distance between two levels, as a share of the axis."""
        return float(np.min(np.diff(self.places) / (self.high - self.low), initial=1))


def factor_axis(factor: str, values: Iterable[float]) -> Levels:
    """A logarithmic axis for sizes. Any other factor's levels are evenly spaced from 0."""
    levels, is_size = sorted(set(values)), factor in SIZES
    places = [math.log10(value) if is_size else place for place, value in enumerate(levels)]
    names = [level(factor, value) for value in levels]
    if is_size and levels[-1] >= 10**6:
        names = [power_label(place) for place in places]
    label = "sample size $n$" if factor == "n" else phrase(factor, "").strip()
    margin = max(min(np.diff(places), default=1) / 2, (places[-1] - places[0]) / 20)
    limits = places[0] - margin, places[-1] + margin
    return Levels(label, *limits, log=is_size, places=tuple(places), names=tuple(names))


class _Decimals(Scale):
    def ticks(self, most: int) -> Ticks:
        if self.high - self.low < 0.7:  # too short to hold ticks at 1, 2 and 5
            values, labels = Scale("", 10**self.low, 10**self.high).ticks(most)
            return np.log10(values).tolist(), labels
        places, labels = super().ticks(most)
        return places, [f"{10**place:.3g}" for place in places] if places[0] >= -4 else labels


def in_decimals(scale: Scale) -> Scale:
    """A logarithmic axis, with powers of ten only if decimals would be long."""
    return _Decimals(scale.label, scale.low, scale.high, log=True)
