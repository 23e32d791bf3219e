"""Tabulate the shape of each loss."""

from pathlib import Path

from noiselevel.steps.rows import write_rows
from noiselevel.study.landscape import curve_rows, surface_rows


def run(inputs: list[Path], outputs: list[Path], seed: int) -> None:
    write_rows(outputs[0], curve_rows())
    write_rows(outputs[1], surface_rows(seed))
