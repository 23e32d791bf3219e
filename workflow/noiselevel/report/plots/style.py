"""One style for every figure: STIX type and the Okabe-Ito colours, unless the settings differ."""

import io
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle
from typing import Any

import matplotlib
import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler

WIDTH = 7.0  # inches
Y_AXIS_WIDTH = 5  # font sizes; a rough allowance for its numbers and label
_SHARED_HEIGHT = 2000  # pixels; a taller page is drawn by a renderer of its own
ORANGE, SKY, GREEN, YELLOW = "#E69F00", "#56B4E9", "#009E73", "#F0E442"
BLUE, VERMILION, PURPLE, GREY = "#0072B2", "#D55E00", "#CC79A7", "#777777"
SHADE = "#EEEEEE"

_DEFAULTS: Any = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "mathtext.fontset": "stix",
    "axes.titlesize": "medium",
    "axes.titlepad": 4,
    "axes.labelpad": 3,
    "figure.titlesize": "large",
    "axes.prop_cycle": cycler(color=[BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY]),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    **{f"{axis}tick.major.pad": 2 for axis in "xy"},
    "lines.linewidth": 1.2,
    "lines.markersize": 3.4,
    "lines.markeredgewidth": 0.7,
    "legend.columnspacing": 1.2,
    "legend.handlelength": 1.8,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.3,
    "legend.frameon": False,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
}
# A style file cannot change these, on which the page's size and the files' bytes rest.
_FIXED: Any = {
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.bbox": "standard",
    "svg.hashsalt": "noiselevel",
    "ps.papersize": "figure",
}

Look = dict[str, Any]  # keyword arguments of matplotlib's Line2D, such as color, marker and label


@dataclass(frozen=True)
class Style:
    """The user's settings for figures. Draw inside `applied()`."""

    width: float = WIDTH
    font_size: float = 9  # points
    parameters: Mapping[str, str] = field(default_factory=dict)  # from a style file

    def applied(self) -> AbstractContextManager[None]:
        layers: Any = [_DEFAULTS, dict(self.parameters), _FIXED, {"font.size": self.font_size}]
        return matplotlib.style.context(["default", *layers])

    @cached_property
    def renderer(self) -> RendererAgg:
        """The one renderer that measures and draws every page in this style.

        A renderer remembers the text that it has parsed. With matplotlib's own canvas for each
        page, the default study's figures took a quarter longer to draw.
        """
        with self.applied():
            dpi = resolution()
        return RendererAgg(math.ceil(self.width * dpi), _SHARED_HEIGHT, dpi)  # type: ignore[no-untyped-call]

    @property
    def em(self) -> float:
        """The font size in inches. Layouts are in this unit, so that they follow both settings."""
        return self.font_size / 72

    @property
    def height(self) -> float:
        """The tallest page in inches: a journal's text, or more for a figure wider than that."""
        return max(9, 1.2 * self.width)

    @property
    def across(self) -> int:
        """How many panels fit side by side if they share a y axis, at 7 font sizes or more each."""
        return max(1, min(5, int((self.width / self.em - Y_AXIS_WIDTH) / 7)))

    @property
    def wide(self) -> bool:
        """Whether three panels fit side by side, each with a y axis of its own."""
        return self.width / self.em >= 42


class StyledFigure(Figure):
    """A figure that keeps its style when a notebook shows or saves it later."""

    style = Style()

    def draw(self, renderer: RendererBase) -> None:
        with self.style.applied():
            super().draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with self.style.applied():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=120)
        return picture.getvalue()


def resolution() -> float:
    dpi = matplotlib.rcParams["savefig.dpi"]
    return matplotlib.rcParams["figure.dpi"] if dpi == "figure" else dpi


def colour(index: int) -> str:
    colours = matplotlib.rcParams["axes.prop_cycle"].by_key().get("color", ["black"])
    return colours[index % len(colours)]


def distinct_looks(labels: Mapping[Any, str]) -> dict[Any, Look]:
    """A colour, marker and label for each key. By default, 42 keys can all look different."""
    return {
        name: {"color": colour(index), "marker": marker, "label": label}
        for index, ((name, label), marker) in enumerate(zip(labels.items(), cycle("osDPX*p")))
    }


def key(**look: Any) -> Line2D:
    """An entry for a legend."""
    return Line2D([], [], **look)


def unjoined(look: Look) -> Look:
    """The look's markers, with no line."""
    return look | {"ls": ""}


def marker_keys(looks: Iterable[Look]) -> list[Look]:
    """Entries for a legend that show these looks' markers, with no line."""
    return [unjoined(look) for look in looks]


def legend(
    figure: Figure,
    entries: Sequence[Artist],
    columns: int = 4,
    renderer: RendererBase | None = None,
    **options: Any,
) -> Legend:
    """Add a legend at the foot of the page, in at most `columns` and as many as fit its width."""
    box = figure.legend(handles=entries, loc="outside lower center", ncols=columns, **options)
    if columns == 1 or box.get_window_extent(renderer).width <= 0.99 * figure.bbox.width:
        return box
    box.remove()
    rows = math.ceil(len(entries) / (columns - 1))
    return legend(figure, entries, math.ceil(len(entries) / rows), renderer, **options)
