"""What the benchmarks share. They print Markdown for docs/benchmarks.md."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from scipy.special import expit

from noiselevel.numerics.arrays import Floats, Mask
from noiselevel.populations.one_predictor.model import Model

ROOT = Path(__file__).resolve().parents[1]


def show(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def full_sample(model: Model, rng: np.random.Generator) -> tuple[Floats, Mask]:
    x = rng.standard_normal(model.n)
    return x, rng.random(model.n) < expit(model.kappa + model.slope * x)
