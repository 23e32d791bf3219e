"""Draw the figures of one analysis in each format, and write their captions."""

import gc
from typing import Any

import pandas as pd

from noiselevel.pipeline.steps import Files
from noiselevel.report.plots.files import save_pages
from noiselevel.report.plots.style import Style
from noiselevel.study.figures.pages import figure_pages
from noiselevel.study.outputs import Plot
from noiselevel.study.tables import read_tables


# Arrow's strings would cost time and memory on tables this small.
@pd.option_context("mode.string_storage", "python")
def run(
    inputs: Files,
    outputs: Files,
    figures: dict[str, dict[str, Any]],
    scalings: list[dict[str, Any]],
    style: dict[str, Any],
    formats: list[str],
    places: dict[str, str],
) -> None:
    look, tables = Style(**style), read_tables(inputs)
    for name, plot in figures.items():
        # The last figure's parts refer to each other, so only the garbage collector frees them.
        gc.collect(generation=1)
        print(f"Drawing {name}", flush=True)  # so that the log says which one failed
        pages = figure_pages(Plot(**plot), tables, scalings, look, **places)
        files = {suffix: outputs.named(f"{name}.{suffix}") for suffix in formats}
        captions = save_pages(pages, look, files)
        outputs.named(f"{name}.txt").write_text("\n\n".join(captions) + "\n", encoding="utf-8")
