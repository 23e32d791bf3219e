"""A panel, and the marks that go on it. A value off the scale is drawn as an edge triangle."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.transforms import ScaledTranslation, Transform
from numpy.typing import ArrayLike

from noiselevel.report.plots.axes import Scale
from noiselevel.report.plots.style import GREY, Look

REFERENCE: Look = {"color": GREY, "ls": ":", "lw": 1.0}
EDGE: Look = {"ls": "", "mfc": "white", "ms": 4, "label": "off the scale"}


@dataclass
class Panel:
    """One set of axes. A mark's x is a plain number, and on a log scale its y is a logarithm."""

    ax: Axes
    x: Scale
    y: Scale
    title: str = ""
    zoom: float = 1  # on the markers, and on the shifts that keep them apart
    overflows: bool = False

    def line(self, x: ArrayLike, y: ArrayLike, **look: Any) -> None:
        x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
        known = np.pad(~np.isnan(y), 1)
        lone = known[1:-1] & ~known[:-2] & ~known[2:]
        if lone.any() and "marker" not in look:  # no segment would show it
            look |= {"marker": "_", "ms": 12, "mew": look.get("lw", 1.2), "markevery": list(lone)}
        look = self._zoomed(look)
        self.ax.plot(x, self.y.place(y), **look)
        beyond = (y < self.y.low) | (y > self.y.high)
        self._markers(x[beyond], y[beyond], look)

    def points(self, x: ArrayLike, y: ArrayLike, shift: float = 0, **look: Any) -> None:
        """Draw markers, moved to the right by `shift` points to keep series apart."""
        self._markers(x, y, self._zoomed(look) | {"transform": self._shifted(shift)})

    def joining_line(self, x: ArrayLike, y: ArrayLike, shift: float, **look: Any) -> None:
        """A line through markers that `points` draws with the same shift."""
        self.ax.plot(x, self.y.place(y), transform=self._shifted(shift), **look)

    def bars(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, shift: float, color: str) -> None:
        ends = self.y.place(np.clip([low, high], self.y.low, self.y.high))
        pale = _pale(color)
        self.ax.vlines(
            x, *ends, color=pale, lw=0.7 * self.zoom, transform=self._shifted(shift), zorder=1.5
        )

    def median_and_range(self, x: ArrayLike, y: ArrayLike, shift: float = 0, **look: Any) -> None:
        """Mark the median of the repeats at each x, on a bar over their range."""
        repeats = pd.Series(np.asarray(y, dtype=float)).groupby(np.asarray(x, dtype=float))
        medians = repeats.median()
        self.bars(medians.index, repeats.min(), repeats.max(), shift, look["color"])
        self.points(medians.index, medians, shift, **look)

    def horizontal_intervals(
        self, y: ArrayLike, x: ArrayLike, low: ArrayLike, high: ArrayLike, **look: Any
    ) -> None:
        """Markers on horizontal bars. Here x may be a logarithm, and may be off the scale."""
        ends = self.x.place(np.clip([low, high], self.x.low, self.x.high))
        self.ax.hlines(y, *ends, color=_pale(look["color"]), lw=0.9, zorder=1.5)
        self._markers(y, x, look, horizontal=True)

    def _zoomed(self, look: Look) -> Look:
        return look | {"ms": self.zoom * look.get("ms", rcParams["lines.markersize"])}

    def _shifted(self, points: float) -> Transform:
        inches = self.ax.figure.dpi_scale_trans
        return self.ax.transData + ScaledTranslation(self.zoom * points / 72, 0, inches)

    def _markers(self, at: Any, values: Any, look: Look, horizontal: bool = False) -> None:
        """Mark values along y, or else along x. One off the scale is a triangle at the edge."""
        at, values = np.asarray(at, dtype=float), np.asarray(values, dtype=float)
        scale, (down, up) = (self.x, "<>") if horizontal else (self.y, "v^")
        edge = look | EDGE | {"label": f"{look.get('label')}, {EDGE['label']}", "markevery": None}
        edge |= {"ms": min(look.get("ms", 4), 5) + 0.5, "zorder": 4}
        below, above = values < scale.low, values > scale.high
        self.overflows |= bool((below | above).any())
        for chosen, own in (
            ((values >= scale.low) & (values <= scale.high), look | {"zorder": 3}),
            (below, edge | {"marker": down}),
            (above, edge | {"marker": up}),
        ):
            if chosen.any():
                place = at[chosen], scale.place(values[chosen].clip(scale.low, scale.high))
                unjoined: Look = {"ls": "", "clip_on": False}
                self.ax.plot(*(place[::-1] if horizontal else place), **own | unjoined)


def _pale(color: str) -> str:
    """The colour mixed with white, in place of transparency, which EPS lacks."""
    red, green, blue = (0.35 + 0.65 * part for part in to_rgb(color))
    return to_hex((red, green, blue))


def shifts(count: int) -> list[float]:
    """The shifts, in points, that set so many series side by side and centred on their x."""
    step = min(2.6, 6.5 / count)
    return [step * (index - (count - 1) / 2) for index in range(count)]
