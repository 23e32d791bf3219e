"""Draw one figure, as a PDF and a PNG."""

from importlib import import_module
from pathlib import Path

from noiselevel.figures.pages import save
from noiselevel.tables import only, read_tables


def run(inputs: list[Path], outputs: list[Path], figure: str, scaling: str | None = None) -> None:
    tables = read_tables(inputs)
    pages = import_module(f"noiselevel.figures.{figure}").pages
    save(pages(only(tables, scaling=scaling) if scaling else tables), *outputs)
