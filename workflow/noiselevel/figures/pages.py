"""Pages: one for each pair of θ and λ, so that each stays legible at page width."""

import io
import math
import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib.style
import pandas as pd
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

from noiselevel.figures.axes import N_LABEL, n_axis
from noiselevel.figures.style import RC, WIDTH
from noiselevel.tables import Tables, only

Page = Callable[[], Figure]  # drawn when called, so that one page is in memory at a time
_ACROSS = 4  # scalings side by side


def by_pair(draw: Callable[[Tables], Figure], tables: Tables, across: bool = False) -> list[Page]:
    """A page for each θ and λ. With the scalings `across`, more pages when they do not fit."""
    leading = next(table for table in tables.values() if "theta" in table)
    names = leading["scaling"].unique()
    size = math.ceil(len(names) / (math.ceil(len(names) / _ACROSS) if across else 1))

    def page(theta: float, lam: float, start: int) -> Figure:
        narrowed = only(tables, theta=theta, **{"lambda": lam})
        shown = names[start : start + size]
        return draw(
            {k: t[t["scaling"].isin(shown)] if "scaling" in t else t for k, t in narrowed.items()}
        )

    pairs = leading[["theta", "lambda"]].drop_duplicates().to_numpy()
    return [
        partial(page, theta, lam, start)
        for theta, lam in pairs
        for start in range(0, len(names), size)
    ]


def titled(title: str, table: pd.DataFrame, height: float) -> Figure:
    figure = Figure(figsize=(WIDTH, height))
    theta, lam = table[["theta", "lambda"]].iloc[0]
    figure.suptitle(rf"{title}  ($\theta = {_number(theta)}$, $\lambda = {_number(lam)}$)")
    return figure


def _number(value: float) -> str:
    digits, _, power = f"{value:.8g}".partition("e")
    return rf"{digits}\times10^{{{int(power)}}}" if power else digits


def against_n(
    figure: Figure, n: Any, rows: Sequence[str], columns: Sequence[str], **options: Any
) -> NDArray[Any]:
    """A grid of panels over n, with a label for each row and a title for each column."""
    grid: NDArray[Any] = figure.subplots(
        len(rows), len(columns), sharex=True, squeeze=False, **options
    )
    n_axis(grid[0, 0], n, len(columns))
    for ax, label in zip(grid[:, 0], rows, strict=True):
        ax.set_ylabel(label)
    for top, bottom, title in zip(grid[0], grid[-1], columns, strict=True):
        top.set_title(textwrap.fill(title, 84 // len(columns)))
        bottom.set_xlabel(N_LABEL)
    figure.align_ylabels()
    return grid


def save(pages: list[Page], pdf: Path, png: Path) -> None:
    """The PDF has the pages in turn, and the PNG has them one below another. Neither has a date."""
    # Past 16 pages the PNG gives up resolution to keep its size.
    dpi = max(20, min(200, int(200 * (16 / len(pages)) ** 0.6)))
    with (
        matplotlib.style.context(["default", RC]),
        PdfPages(pdf, metadata={"CreationDate": None}) as book,
    ):
        pictures = list(_render(pages, book, dpi))
    sizes = [Image.open(picture).size for picture in pictures]
    sheet = Image.new("RGB", (sizes[0][0], sum(height for _, height in sizes)))
    top = 0
    for picture, (_, height) in zip(pictures, sizes, strict=True):
        sheet.paste(Image.open(picture), (0, top))
        top += height
    sheet.save(png, dpi=(dpi, dpi))


def _render(pages: list[Page], book: PdfPages, dpi: int) -> Iterator[io.BytesIO]:
    for page in pages:
        figure, picture = page(), io.BytesIO()
        figure.savefig(picture, format="png", dpi=dpi)
        figure.set_layout_engine("none")  # the PDF keeps the layout just found
        book.savefig(figure)  # type: ignore[no-untyped-call]
        figure.clear()
        yield picture
