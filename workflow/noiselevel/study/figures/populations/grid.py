"""Divide a study's cells among an axis, rows and columns of panels, and pages.

The user may name the factor for `x`, `rows` or `columns`. The places that are left go to the
factors with the most levels, and any further factor gets a page for each level.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import zip_longest
from typing import Any, TypeVar

import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype

from noiselevel.report.looks import MOST_LOOKS, estimator_looks
from noiselevel.report.plots.axes import Names, Scale
from noiselevel.report.plots.files import Drawing, Page
from noiselevel.report.plots.layout import Layout, named_rows
from noiselevel.report.plots.marks import Panel
from noiselevel.report.plots.style import Look, Style
from noiselevel.study.design import cell_name, design, factors, level, variant_columns
from noiselevel.study.figures.pages import Source
from noiselevel.study.figures.words import math_number

T = TypeVar("T")
Cells = pd.DataFrame  # rows of `design`, so that each is a cell with an estimator
_FEWEST_SIZES = 3  # that fill an axis
_MOST_ROWS = 5  # of panels, which keeps their letters within the alphabet
# Heights in font sizes, chosen for the look of pages 3.4 and 7 inches wide.
_PANEL, _AROUND_PANEL = 8, 4
_NAME, _MARKER, _NAMED_PANEL = 1.3, 0.5, 5  # the least for each


@dataclass(frozen=True)
class Grid:
    """The cells on one page."""

    source: Source
    cells: Cells
    x: str | None  # the factor on the axis, or None if a panel holds one cell's curves
    rows: list[list[Cells]]  # of panels
    most_rows: int  # that the page has room for

    @cached_property
    def fits(self) -> pd.DataFrame:
        return self.source["performance"].loc[self.cells.index]

    @cached_property
    def looks(self) -> dict[str, Look]:
        """An estimator keeps its look on every page, unless there are too many to tell apart."""
        names, every = self.cells["estimator"].unique(), self.source.study["performance"]
        few = every["estimator"].nunique() <= MOST_LOOKS
        looks = estimator_looks(every["estimator"] if few else names)
        return {name: looks[name] for name in names}

    def pages(self, draw: Callable[["Grid", list[T]], Drawing], measures: list[T]) -> list[Page]:
        """Repeat the panels for each measure, with as many measures on a page as fit."""
        step = max(self.most_rows // len(self.rows), 1)
        if self._is_one_row_of_measures:
            step = len(measures)
        elif len(self.rows[-1]) < len(self.rows[0]):
            step = 1
        return [partial(draw, self, measures[i : i + step]) for i in range(0, len(measures), step)]

    def layout(self, measures: int, aspect: float, tallest: float) -> Layout:
        across = measures if self._is_one_row_of_measures else len(self.rows[0])
        heading = _name(self.cells, self._labels["heading"])
        return Layout(self.source.style, across, heading, aspect, tallest)

    def names(self, layout: Layout) -> Names:
        """The y axis of a page whose factor `x` has names, and no numbers, for its levels."""
        assert self.x
        return layout.named_rows(*_names(self.cells, self.x, len(self.looks)))

    def add_panels(
        self, layout: Layout, axes: Callable[[Cells], tuple[Scale, Scale]], is_first: bool
    ) -> Iterator[tuple[Panel, Cells]]:
        """Add one measure's panels, and yield each with its cells. `axes` gives its x and y."""
        for number, row in enumerate(self.rows):
            for cells, column in zip(row, self._columns, strict=False):
                above = _name(column, self._labels["column"]) if is_first and not number else ""
                title = ", ".join(filter(None, [above, _name(cells, self._labels["panel"])]))
                panel = layout.add(*axes(cells if len(cells) else self.cells), title)
                if len(cells):
                    yield panel, cells
                else:
                    panel.note("not studied")
            if name := _name(pd.concat(row), self._labels["row"]):
                layout.name_row(panel, name)

    @property
    def _is_one_row_of_measures(self) -> bool:
        return len(self.rows) == len(self.rows[0]) == 1 and self.source.style.wide

    @cached_property
    def _columns(self) -> list[Cells]:
        return [pd.concat(column) for column in zip_longest(*self.rows)]

    @cached_property
    def _labels(self) -> dict[str, list[str]]:
        """The design's columns by the widest part of the page in which each has one value."""
        rows = [pd.concat(row) for row in self.rows]
        parts = {"heading": [self.cells], "column": self._columns, "row": rows}
        found: dict[str, list[str]] = {name: [] for name in (*parts, "panel")}
        for column in self.cells.columns.drop(self.x or []):
            texts = self.cells[column].map(partial(level, column))
            fitting = (
                name
                for name, own in parts.items()
                if all(texts[cells.index].nunique() <= 1 for cells in own)
            )
            found[next(fitting, "panel")].append(column)
        return found


def _name(cells: Cells, columns: Sequence[str]) -> str:
    """The words for those of the columns in which these cells agree, as a figure's label."""
    names = ({cell_name({c: value}, [c]) for value in cells[c].unique()} for c in columns)
    return as_label(", ".join(name for own in names if len(own) == 1 for name in own if name))


def as_label(text: str) -> str:
    """Write n as mathematics, and keep a user's dollar sign from starting any."""

    def in_mathematics(found: re.Match[str]) -> str:
        n = math_number(float(found[1])) if "e" in found[1] else found[1].replace(",", "{,}")
        return f"$n = {n}$"

    return re.sub(r"\bn = (\d(?:[\d,.e]*\d)?)", in_mathematics, text.replace("$", r"\$"))


def has_names(cells: Cells, x: str | None) -> bool:
    """Whether a factor's levels are listed by name, since they are not all numbers."""
    return x is not None and (cells[x].hasnans or not is_any_real_numeric_dtype(cells[x]))


def _names(cells: Cells, x: str, estimators: int) -> tuple[list[str], float]:
    """The names on the axis, and the least height of each in font sizes."""
    names = [as_label(level(x, value)) for value in cells[x].unique()]
    markers = 0 if x == "estimator" else _MARKER * estimators
    return names, max(_NAME, markers, _NAMED_PANEL / len(names))


def grids(
    source: Source, cells: Cells | None = None, overlaid: int = MOST_LOOKS, **fixed: Any
) -> Iterator[Grid]:
    """A grid for each page, with at most `overlaid` estimators drawn over each other.

    A figure may fix the factor for a place, as with x=None for curves.
    """
    cells = design(source.tables) if cells is None else cells
    asked = {k: v for k, v in source.places.items() if k not in fixed and v not in fixed.values()}
    for block in _blocks(cells, "population" in asked.values()):
        yield from _divide(source, block, overlaid, asked, fixed)


def _blocks(cells: Cells, together: bool) -> list[Cells]:
    """A population with several variants has its own design. Those with one each are compared."""
    variants = cells[variant_columns(cells)].drop_duplicates()["population"].value_counts()
    is_alone = cells["population"].map(variants).eq(1) | together
    own = [block for _, block in cells[~is_alone].groupby("population", sort=False)]
    return [block for block in (*own, cells[is_alone]) if len(block)]


def _divide(
    source: Source, cells: Cells, overlaid: int, asked: Mapping[str, str], fixed: Mapping[str, Any]
) -> Iterator[Grid]:
    *varied, size = factors(cells, asked.values())
    levels = cells[["estimator", *varied, size]].copy()
    # Populations may differ in their sizes, and then the smallest of each go side by side.
    ranks = cells.groupby(variant_columns(cells), dropna=False)[size].rank(method="dense")
    counts = levels.assign(**{size: ranks}).nunique(dropna=False)
    counts = counts[counts > 1].sort_values(ascending=False, kind="stable")
    places = {place: name for place, name in asked.items() if name in counts}
    free = [name for name in counts.index if name not in places.values()]
    default = size if size in free and counts[size] >= _FEWEST_SIZES else [*free, "estimator"][0]
    x = fixed.get("x", places.get("x", default))
    if x not in varied:
        levels[size] = ranks
    in_panels = "estimator" in (places.get("rows"), places.get("columns"))
    free = [name for name in free if name not in (x, "estimator")]
    if fixed.get("spare") and "estimator" in counts and not in_panels:
        in_panels = len(free) + len(places) < 2
        free += ["estimator"] * in_panels
    most = {"estimator": overlaid}
    if has_names(cells, x):
        estimators = 1 if in_panels else min(counts.get("estimator", 1), overlaid)
        most[x], down = _room_for_names(source.style, *_names(cells, x, estimators))
    else:
        down = _rows_of(source.style, _PANEL)
    across = max(source.style.across - 1, 1)  # several estimators need wide panels
    for place, room in (("columns", across), ("rows", down)):
        if place not in places and free:
            fitting = [name for name in counts.index if name in free and counts[name] <= room]
            free.remove(places.setdefault(place, [*fitting, *free][0]))
    rows, columns = places.get("rows"), places.get("columns")
    rooms = (rows, down), (columns, across if rows else across * down)
    most |= {name: room for name, room in rooms if name}
    parts = [levels]
    for name, room in (dict.fromkeys(free, 1) | most).items():
        parts = [own for part in parts for _, own in part.groupby(_batch(part[name], room))]
    for part in parts:
        page = cells.loc[part.index]
        yield Grid(source, page, x, _panels(page, part, rows, columns, across), down)


def _rows_of(style: Style, height: float) -> int:
    """How many rows of panels of this height fit on a page."""
    return min(max(int(_room(style) / (height + _AROUND_PANEL)), 1), _MOST_ROWS)


def _room(style: Style) -> float:
    """A page's height in font sizes, less its heading, its x axis and its legend."""
    return style.height / style.em - (12 if style.wide else 22)


def _room_for_names(style: Style, names: list[str], least: float) -> tuple[int, int]:
    """The most names on an axis, and the most rows of panels with such an axis."""
    with style.applied():
        height = named_rows(names, least, style)[1] / style.em
    most = max(int((_room(style) - _AROUND_PANEL) / height), 1)
    return most, _rows_of(style, height * min(len(names), most))


def _numbered(values: "pd.Series[Any]") -> Any:
    """The values numbered from 0: numbers in rising order, and names as they come."""
    is_number = is_any_real_numeric_dtype(values)
    return pd.factorize(values, sort=is_number, use_na_sentinel=False)[0]


def _batch(values: "pd.Series[Any]", most: int) -> Any:
    """Each value's batch, among the fewest batches of at most `most` levels and nearly one size."""
    numbers = _numbered(values)
    count = numbers.max() + 1
    return numbers * math.ceil(count / most) // count


def _panels(
    cells: Cells, levels: pd.DataFrame, rows: str | None, columns: str | None, across: int
) -> list[list[Cells]]:
    """The cells of each panel. With no factor for the rows, a long row goes on in further ones."""
    row, column = (_numbered(levels[name or "estimator"]) * bool(name) for name in (rows, columns))
    panels = [
        [cells[(row == i) & (column == j)] for j in range(column.max() + 1)]
        for i in range(row.max() + 1)
    ]
    if rows:
        return panels
    (line,) = panels
    width = math.ceil(len(line) / math.ceil(len(line) / across))
    return [line[start : start + width] for start in range(0, len(line), width)]
