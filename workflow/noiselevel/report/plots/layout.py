"""Arrange lettered panels on a page of the set width, with a legend below them.

Matplotlib's tight layout finds the margins and gaps. The page is then made as tall as the panels
need, where matplotlib would squeeze the panels instead. Its constrained layout is not used, because
that made the default study's figures take a third longer to draw.
"""

import math
from collections.abc import Iterable, Sequence
from string import ascii_lowercase

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.font_manager import FontProperties
from matplotlib.gridspec import GridSpec
from matplotlib.text import Text

from noiselevel.report.plots.axes import LINE, Names, Scale
from noiselevel.report.plots.files import Drawing
from noiselevel.report.plots.marks import EDGE, Panel
from noiselevel.report.plots.style import Y_AXIS_WIDTH, Look, Style, StyledFigure, key, legend
from noiselevel.report.plots.wrapping import text_width, wrap

# Lengths in units of the font size, chosen for the look of pages 3.4 and 7 inches wide.
_BORDER, _COLUMN_GAP, _ROW_GAP = 0.4, 0.9, 0.6
_LEAST_HEIGHT, _SQUEEZED = 6.5, 5  # of a panel, and of one on a page that would be too tall
_X_TICK, _Y_TICK = 2.5, 1.55  # the room for one tick
_DRAFT_HEIGHT = 100  # inches, which hold any labels until the page's true height is known


def named_rows(names: Sequence[str], least: float, style: Style) -> tuple[list[str], float]:
    """The names wrapped for a y axis, and the inches that each needs, from `least` font sizes."""
    font = FontProperties(size=rcParams["ytick.labelsize"])
    wrapped = [wrap(name, font, 0.35 * style.width, style) for name in names]
    lines = max(name.count("\n") + 1 for name in wrapped)
    return wrapped, max(least * style.em, 1.3 * lines * font.get_size() / 72)


class Layout:
    """A page in the making. Add the panels row by row, draw on them, and then call `finish`."""

    def __init__(
        self, style: Style, across: int, heading: str = "", aspect: float = 0.7, tallest: float = 13
    ) -> None:
        """Start a page with `across` panels in a row.

        A panel's height is `aspect` times its width, and at most `tallest` font sizes.
        """
        self._style, self._across, self._heading = style, across, heading
        self.figure = StyledFigure(figsize=(style.width, _DRAFT_HEIGHT), dpi=style.renderer.dpi)
        self.figure.style = style
        self._panels: list[Panel] = []
        width = (style.width / style.em - Y_AXIS_WIDTH) / across
        self._height = style.em * max(min(aspect * width, tallest), _LEAST_HEIGHT)
        self._least = _SQUEEZED * style.em
        self.panel_width = (width - _COLUMN_GAP) * style.font_size  # in points, roughly
        self._zoom = min(1, 0.5 + width / 32)  # markers shrink in panels under 16 font sizes wide

    def add(self, x: Scale, y: Scale, title: str = "") -> Panel:
        ax = self.figure.add_subplot(
            xscale="log" if x.log else "linear", yscale="log" if y.log else "linear"
        )
        ax.set(xlim=x.place([x.low, x.high]), ylim=y.place([y.low, y.high]))
        ax.set_title("", y=1)  # or else matplotlib measures both axes to place each title
        self._panels.append(Panel(ax, x, y, title, self._zoom))
        return self._panels[-1]

    def grid(
        self, x: Scale, rows: Sequence[Scale], titles: Sequence[str], row_names: Sequence[str] = ()
    ) -> list[list[Panel]]:
        """Add a row for each y scale, with a column for each title. A row is named on its right."""
        grid = [[self.add(x, y, "" if i else t) for t in titles] for i, y in enumerate(rows)]
        for row, name in zip(grid, row_names, strict=False):
            self.name_row(row[-1], name)
        return grid

    def name_row(self, last: Panel, name: str) -> None:
        text = last.ax.annotate(
            name, (1, 0.5), (0.5, 0), xycoords="axes fraction", textcoords="offset fontsize"
        )
        text.set(rotation=-90, va="center", multialignment="center")
        self.fit_to_height(text)

    def named_rows(self, names: Sequence[str], least: float) -> Names:
        """A y axis that lists names from the top. Panels grow to give each `least` font sizes."""
        wrapped, height = named_rows(names, least, self._style)
        self._height = self._least = len(names) * height
        return Names("", len(names) - 0.5, -0.5, names=tuple(wrapped))

    def fit_to_height(self, text: Text) -> None:
        """Wrap an upright label to the height of a panel."""
        self._fit(text, self._height + self._style.em)

    def finish(self, entries: Iterable[Look | Artist], *sentences: str) -> Drawing:
        """Label the axes, add a legend of `entries`, and join the sentences into the caption."""
        grid = self.figure.add_gridspec(math.ceil(len(self._panels) / self._across), self._across)
        self._label_y_axes(grid)
        width = self._tighten(grid)  # the x axes and the titles depend on a panel's width
        self._label_x_axes(width)
        self._set_titles(width)
        self._tighten(grid)
        if any(panel.overflows for panel in self._panels):
            entries = [*entries, EDGE | {"color": "black", "marker": "v"}]
            sentences += ("A triangle at an edge marks a value off the scale.",)
        self._set_page_height(grid, self._add_legend(entries))
        return Drawing(self.figure, " ".join(filter(None, sentences)))

    def _fit(self, text: Text, room: float) -> None:
        text.set_text(wrap(text.get_text(), text.get_fontproperties(), room, self._style))
        text.set_linespacing(LINE)

    def _tighten(self, grid: GridSpec) -> float:
        """Fit the margins and gaps to the labels so far. Returns a panel's width in inches."""
        grid.tight_layout(self.figure, self._style.renderer, _BORDER, _ROW_GAP, _COLUMN_GAP)
        self._place(grid)
        return self._panels[0].ax.get_position().width * self._style.width

    def _place(self, grid: GridSpec) -> None:
        for index, panel in enumerate(self._panels):
            panel.ax.set_subplotspec(grid[index])

    def _label_y_axes(self, grid: GridSpec) -> None:
        """Set each panel's y ticks and label, without repeating those of the panel on its left."""
        self._place(grid)
        most = max(3, min(7, int(self._height / (_Y_TICK * self._style.em)) + 1))
        for index, panel in enumerate(self._panels):
            ax, left = panel.ax, self._panels[index - 1].y if index % self._across else None
            panel.y.set_ticks(ax.yaxis, most, labelled=panel.y != left)
            if left is None or left.label != panel.y.label:
                self.fit_to_height(ax.set_ylabel(panel.y.label))
            for artist in (*ax.lines, *ax.collections, *ax.patches):
                artist.set_in_layout(False)  # measuring the marks would only take time
            ax.xaxis.set_visible(False)  # until its ticks are chosen
        self.figure.align_ylabels([panel.ax for panel in self._panels if panel.ax.get_ylabel()])

    def _label_x_axes(self, width: float) -> None:
        """Set each panel's x ticks and label, without repeating those of the panel below it."""
        most = {x: self._most_x_ticks(x, width) for x in {panel.x for panel in self._panels}}
        below = [panel.x for panel in self._panels[self._across :]] + [None] * self._across
        for panel, x_below in zip(self._panels, below, strict=False):
            panel.ax.xaxis.set_visible(True)
            panel.x.set_ticks(panel.ax.xaxis, most[panel.x], labelled=panel.x != x_below)
            if panel.x != x_below:
                self._fit(panel.ax.set_xlabel(panel.x.label), width)
        if len(most) > 1:  # equal axes are in line already, and aligning takes time
            self.figure.align_xlabels()

    def _most_x_ticks(self, x: Scale, width: float) -> int:
        """The most ticks whose labels stay half a font size apart."""
        font, em = FontProperties(size=rcParams["xtick.labelsize"]), self._style.em
        for most in range(min(7, int(width / (_X_TICK * em)) + 1), 2, -1):
            places, labels = x.ticks(most)
            gaps = np.diff(places) * width / (x.high - x.low)
            halves = np.array([text_width(label, font, self._style) / 2 for label in labels])
            if all(gaps > halves[:-1] + halves[1:] + 0.5 * em):
                return most
        return 2

    def _set_titles(self, width: float) -> None:
        """Give each panel its letter and title. If one is too wide, all break after their colon."""
        font, room = FontProperties(size=rcParams["axes.titlesize"]), width + 0.3 * self._style.em
        pad = rcParams["axes.titlepad"] - 0.25 * font.get_size()  # that pad is to the baseline
        titles = [panel.title for panel in self._panels]
        if len(titles) > 1:
            titles = [f"({ascii_lowercase[i]}) {title}".strip() for i, title in enumerate(titles)]
        if any(text_width(title, font, self._style) > room for title in titles):
            parts = (title.replace(": ", ":\n", 1).split("\n") for title in titles)
            titles = ["\n".join(wrap(p, font, room, self._style) for p in own) for own in parts]
        for index, (panel, title) in enumerate(zip(self._panels, titles, strict=True)):
            row = titles[index - index % self._across :][: self._across]
            missing = max(other.count("\n") for other in row) - title.count("\n")
            padded = title + "\n" * missing  # so that a row's letters are in line
            panel.ax.set_title(padded, loc="left", y=1, va="bottom", pad=pad, linespacing=LINE)

    def _add_legend(self, entries: Iterable[Look | Artist]) -> float:
        """Add the legend below the panels, and return its height in inches."""
        style, font = self._style, FontProperties(size=rcParams["legend.fontsize"])
        handles = [key(**entry) if isinstance(entry, dict) else entry for entry in entries]
        for handle in handles:
            handle.set_label(wrap(str(handle.get_label()), font, style.width - 4 * style.em, style))
        if not handles:
            return 0
        box = legend(self.figure, handles, len(handles), style.renderer, borderaxespad=0)
        return box.get_window_extent(style.renderer).height / self.figure.dpi

    def _set_page_height(self, grid: GridSpec, legend_height: float) -> None:
        """Give the panels their height if the page has room. Margins and gaps keep their inches."""
        style, rows = self._style, grid.nrows
        bottoms, tops = _DRAFT_HEIGHT * np.array(grid.get_grid_positions(self.figure)[:2])
        below, above = bottoms[-1] + legend_height, _DRAFT_HEIGHT - tops[0] + _BORDER * style.em
        gap = bottoms[0] - tops[1] if rows > 1 else 0
        headed = above
        if self._heading:
            inches = self.figure.dpi_scale_trans
            heading = self.figure.suptitle(
                self._heading, x=style.width / 2, va="bottom", transform=inches
            )
            self._fit(heading, style.width - style.em)
            headed += heading.get_window_extent(style.renderer).height / self.figure.dpi
            headed += _BORDER * style.em
        room = (style.height - below - headed + gap) / rows - gap
        height = min(self._height, max(room, self._least))
        top = below + rows * height + (rows - 1) * gap
        if self._heading:
            heading.set_y(top + above)
        total = top + headed
        self.figure.set_figheight(total)
        grid.update(bottom=below / total, top=top / total, hspace=gap / height)
        self._place(grid)
