"""A cell's noise at truth: exactly, and from each Monte Carlo sample."""

from pathlib import Path

from noiselevel.numerics.losses import LOSSES
from noiselevel.numerics.moments import population_values
from noiselevel.steps.cells import Cell, models, read_samples
from noiselevel.steps.rows import write_rows
from noiselevel.study.monte_carlo import noise_at_truth


def run(inputs: list[Path], outputs: list[Path], cell: Cell, draws: int, repeats: int) -> None:
    exact, sampled = outputs
    write_rows(exact, (keys | population_values(model) for keys, model in models(cell)))
    write_rows(
        sampled,
        (
            keys
            | {"loss": name, "repeat": repeat, "draws": draws}
            | noise_at_truth(model, sample, loss)
            for keys, model in models(cell)
            for name, loss in LOSSES.items()
            for repeat, sample in read_samples(inputs[0], model, repeats)
        ),
    )
