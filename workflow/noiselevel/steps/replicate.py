"""Fit every estimator to one batch of a cell's replicates."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noiselevel.numerics.estimators import ESTIMATORS
from noiselevel.steps.cells import Cell, entry, models, write_archive
from noiselevel.study.replicates import fit_blocks, join, with_excess_risks


def run(
    inputs: list[Path], outputs: list[Path], cell: Cell, seed: int, start: int, stop: int
) -> None:
    def tables() -> Iterator[tuple[str, NDArray[Any]]]:
        for _, model in models(cell):
            for estimator in ESTIMATORS:
                blocks = fit_blocks(model, estimator, seed, start, stop)
                columns = join(with_excess_risks(model, block) for block in blocks)
                columns["status"] = columns["status"].astype(bytes)  # a quarter of the size
                dtype = [(name, values.dtype) for name, values in columns.items()]
                yield entry(model, estimator), np.rec.fromarrays([*columns.values()], dtype)

    write_archive(outputs[0], tables())
