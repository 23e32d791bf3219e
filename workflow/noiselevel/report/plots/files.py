"""Write a figure's pages to files. No file holds a date, so a rerun gives the same bytes.

A PDF has the pages in turn. The other formats have no pages, so they hold them one below another.
"""

import gc
import io
import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from PIL import Image

from noiselevel.report.plots.style import Style, resolution

# A PNG of many pages gives up resolution to limit its memory. The limit is a judgement.
_SHARP_PAGES, _SHARP_PIXELS = 16, 1400


class Drawing(NamedTuple):
    figure: Figure
    caption: str


Page = Callable[[], Drawing]  # drawn when called, so that one page is in memory at a time


class _Vector(NamedTuple):
    text: str
    width: float  # points
    height: float


def save_pages(pages: Sequence[Page], style: Style, files: Mapping[str, Path]) -> list[str]:
    """Draw and save the pages, and return their captions.

    `files` has a path for each format, and must include png.
    """
    captions, pictures = [], []
    vectors: dict[str, list[_Vector]] = {name: [] for name in _STACKERS if name in files}
    with style.applied(), ExitStack() as stack:
        dpi = _dpi(len(pages), style.width)
        if "pdf" in files:
            book = stack.enter_context(PdfPages(files["pdf"], metadata={"CreationDate": None}))
        for page in pages:
            figure, caption = page()
            captions.append(caption)
            figure.set_dpi(dpi)
            pictures.append(picture(figure, style.renderer))
            # The other formats keep the layout just found. With "none" in place of the style's lack
            # of an engine, savefig would draw the page twice.
            figure.set_layout_engine(None)
            if "pdf" in files:
                book.savefig(figure)
            for name, parts in vectors.items():
                parts.append(_vector(figure, name))
            if len(pages) > 1:  # a figure's parts refer to each other, so only this frees them
                del figure
                gc.collect()
    # The default compression takes two thirds longer, to save a twentieth of the size.
    _stack_pictures(pictures).save(files["png"], format="png", dpi=(dpi, dpi), compress_level=3)
    for name, parts in vectors.items():
        text = _STACKERS[name](parts) if len(parts) > 1 else parts[0].text
        files[name].write_text(text, encoding="utf-8")
    return captions


def drawn(draw: Callable[[], Figure]) -> Figure:
    """Draw one page in the default style, under matplotlib's constrained layout."""
    # Without a set height, matplotlib measures both axes to place each title.
    layout: Any = {"figure.constrained_layout.use": True, "axes.titley": 1}
    with Style().applied(), matplotlib.rc_context(layout):
        return draw()


def save(draw: Callable[[], Figure], pdf: Path, png: Path) -> None:
    """Draw one page in the default style, and save it as a PDF and a PNG."""
    save_pages([lambda: Drawing(drawn(draw), "")], Style(), {"pdf": pdf, "png": png})


def picture(figure: Figure, shared: RendererAgg) -> Image.Image:
    """The figure's pixels, drawn in the lower left corner of `shared` if they fit there."""
    width, height = FigureCanvasAgg(figure).get_width_height()
    fits = figure.dpi == shared.dpi and width <= shared.width and height <= shared.height
    renderer = shared if fits else RendererAgg(width, height, figure.dpi)  # type: ignore[no-untyped-call]
    renderer.clear()  # type: ignore[no-untyped-call]
    figure.draw(renderer)
    pixels = np.asarray(renderer.buffer_rgba())  # type: ignore[no-untyped-call]
    return Image.fromarray(pixels[-height:, :width]).convert("RGB")


def _dpi(pages: int, width: float) -> int:
    most = _SHARP_PIXELS / width * (_SHARP_PAGES / pages) ** 0.6
    return int(resolution() if pages == 1 else max(20, min(resolution(), most)))


def _vector(figure: Figure, name: str) -> _Vector:
    stream = io.BytesIO()
    figure.savefig(stream, format=name, metadata={"Date": None} if name == "svg" else None)
    text = re.sub(r"%%CreationDate: .*\n", "", stream.getvalue().decode())
    return _Vector(text, *(72 * figure.get_size_inches()))


def _stack_pictures(pictures: list[Image.Image]) -> Image.Image:
    stacked, top = Image.new("RGB", (pictures[0].width, sum(p.height for p in pictures))), 0
    for part in pictures:
        stacked.paste(part, (0, top))
        top += part.height
    return stacked


def _stack_svg(pages: list[_Vector]) -> str:
    groups, top = [], 0.0
    for number, page in enumerate(pages, 1):
        body = re.split(r"</?svg\b[^>]*>", page.text)[1]
        body = re.sub(r'( id="|href="#|url\(#)', rf"\1page{number}-", body)  # ids must differ
        groups.append(f'<g transform="translate(0 {top:.3f})">{body}</g>\n')
        top += page.height
    width, height = f"{pages[0].width:.3f}", f"{top:.3f}"
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{width}pt" height="{height}pt" viewBox="0 0 {width} {height}" version="1.1">\n'
        f"{''.join(groups)}</svg>\n"
    )


def _stack_eps(pages: list[_Vector]) -> str:
    """Embed each page as an EPS file, with its own saved state and with showpage disabled."""
    bottom = sum(page.height for page in pages)
    lines = [
        "%!PS-Adobe-3.0 EPSF-3.0",
        "%%LanguageLevel: 3",
        f"%%BoundingBox: 0 0 {math.ceil(pages[0].width)} {math.ceil(bottom)}",
        "%%EndComments",
    ]
    for number, page in enumerate(pages, 1):
        bottom -= page.height
        lines += [
            f"/before_page save def /showpage {{}} def 0 {bottom:.3f} translate",
            f"%%BeginDocument: page{number}.eps",
            page.text,
            "%%EndDocument",
            "before_page restore",
        ]
    return "\n".join([*lines, "showpage", "%%EOF", ""])


_STACKERS = {"svg": _stack_svg, "eps": _stack_eps}
