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

    def points(
        self, at: ArrayLike, y: ArrayLike, shift: float = 0, horizontal: bool = False, **look: Any
    ) -> None:
        """Draw markers, moved to the right by `shift` points to keep series apart.

        If `horizontal`, the two axes change places, here and in `bars`.
        """
        self._markers(at, y, self._zoomed(look) | {"transform": self._shifted(shift)}, horizontal)

    def joining_line(self, x: ArrayLike, y: ArrayLike, shift: float, **look: Any) -> None:
        """A line through markers that `points` draws with the same shift."""
        self.ax.plot(x, self.y.place(y), transform=self._shifted(shift), **look)

    def bars(
        self,
        at: ArrayLike,
        low: ArrayLike,
        high: ArrayLike,
        shift: float,
        color: str,
        width: float = 0.7,
        horizontal: bool = False,
    ) -> None:
        scale, draw = (self.x, self.ax.hlines) if horizontal else (self.y, self.ax.vlines)
        ends = scale.place(np.clip([low, high], scale.low, scale.high))
        look: Look = {"color": pale(color), "lw": width * self.zoom, "zorder": 1.5}
        draw(at, *ends, transform=self._shifted(shift), **look)

    def note(self, text: str) -> None:
        """Say why the panel is empty."""
        self.ax.text(0.5, 0.5, text, transform=self.ax.transAxes, color=GREY, ha="center")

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
        self.bars(y, low, high, 0, look["color"], 0.9 / self.zoom, horizontal=True)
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


def pale(color: str, white: float = 0.35) -> str:
    """The colour mixed with white, in place of transparency, which EPS lacks."""
    red, green, blue = (white + (1 - white) * part for part in to_rgb(color))
    return to_hex((red, green, blue))


def shifts(count: int) -> list[float]:
    """The shifts, in points, that set so many series side by side and centred on their x."""
    step = min(2.6, 6.5 / count)
    return [step * (index - (count - 1) / 2) for index in range(count)]
