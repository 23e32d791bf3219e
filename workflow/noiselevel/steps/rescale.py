"""The best s at each n, and the map of θ's standard error around it."""

from itertools import product
from pathlib import Path

from noiselevel.steps.rows import write_rows
from noiselevel.study.rescaling import best_slope, map_rows


def run(
    inputs: list[Path],
    outputs: list[Path],
    sample_sizes: list[int],
    lam: list[float],
    calibrations: list[str],
) -> None:
    write_rows(
        outputs[0],
        (
            {"n": n, "lambda": value, "calibration": name} | best_slope(n, value, name)
            for n, value, name in product(sample_sizes, lam, calibrations)
        ),
    )
    write_rows(
        outputs[1],
        (
            {"lambda": value, "calibration": name} | row
            for value, name in product(lam, calibrations)
            for row in map_rows(sample_sizes, value, name)
        ),
    )
