"""Draw a cell's Monte Carlo samples."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from noiselevel.numerics.arrays import Floats
from noiselevel.steps.cells import Cell, entry, models, write_archive
from noiselevel.study.monte_carlo import risk_sampler


def run(
    inputs: list[Path], outputs: list[Path], cell: Cell, seed: int, draws: int, repeats: int
) -> None:
    def samples() -> Iterator[tuple[str, Floats]]:
        for _, model in models(cell):
            sampler = risk_sampler(model, draws)
            for repeat in range(repeats):
                sample = sampler.draw(model.stream(seed, "sample", draws, repeat), 1)
                yield entry(model, repeat), np.stack([sample.x, sample.positives, sample.negatives])

    write_archive(outputs[0], samples())
