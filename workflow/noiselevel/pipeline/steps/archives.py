"""Write and read the .npz files that carry samples and fits from one step to the next."""

import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noiselevel.numerics.points import Points
from noiselevel.study.scenario import KEY, Row


def entry(columns: Row, part: str | int) -> str:
    """The name in an archive of one of a scenario's arrays: its key columns and then `part`."""
    return "/".join(map(str, (*(columns[name] for name in KEY), part)))


def fits_entry(columns: Row, estimator: str) -> str:
    """The name of one estimator's fits at one n, from the leading columns of its rows."""
    telling_apart = (*KEY, "n", "null_predictors")
    return "/".join([*(str(columns[name]) for name in telling_apart if name in columns), estimator])


def write_archive(path: Path, arrays: Iterable[tuple[str, NDArray[Any]]]) -> None:
    """An .npz written an array at a time; numpy.savez would hold them all in memory."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as stream:
                np.save(stream, array, allow_pickle=False)


def read_samples(path: Path, columns: Row, repeats: int) -> Iterator[tuple[int, Points]]:
    with np.load(path) as archive:
        for repeat in range(repeats):
            yield repeat, Points.on_line(*archive[entry(columns, repeat)])
