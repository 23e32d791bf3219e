"""The models of one (n, scaling) cell, and the archives that carry their arrays between steps."""

import zipfile
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from noiselevel.numerics.model import Model
from noiselevel.numerics.points import Points
from noiselevel.study import Row


class Cell(TypedDict):
    scaling: str
    n: int
    sigma: float
    thetas: list[float]
    lambdas: list[float]
    calibrations: list[str]


def models(cell: Cell) -> Iterator[tuple[Row, Model]]:
    """Each model, with the columns that identify it in a table."""
    for theta, lam, calibration in product(cell["thetas"], cell["lambdas"], cell["calibrations"]):
        model = Model(cell["n"], theta, lam, cell["sigma"], calibration)
        yield {"scaling": cell["scaling"]} | model.columns, model


def entry(model: Model, *parts: str | int) -> str:
    """The name of an array in an archive."""
    return "/".join(map(str, (model.theta, model.lam, model.calibration, *parts)))


def write_archive(path: Path, arrays: Iterable[tuple[str, NDArray[Any]]]) -> None:
    """An .npz written an array at a time; numpy.savez would hold them all in memory."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as stream:
                np.save(stream, array, allow_pickle=False)


def read_samples(path: Path, model: Model, repeats: int) -> Iterator[tuple[int, Points]]:
    with np.load(path) as archive:
        for repeat in range(repeats):
            yield repeat, Points.on_line(*archive[entry(model, repeat)])
