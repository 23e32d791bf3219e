"""A cell's noise level, θ_opt and λ_opt by each method."""

from collections.abc import Iterator
from pathlib import Path

from noiselevel.numerics.losses import LOSSES, Loss
from noiselevel.numerics.model import Model
from noiselevel.steps.cells import Cell, models, read_samples
from noiselevel.steps.rows import write_rows
from noiselevel.study.collapse import collapse_rows
from noiselevel.study.fresh_draws import FreshDraws
from noiselevel.study.optima import Optimum, exact_optimum, sample_optimum


def run(
    inputs: list[Path],
    outputs: list[Path],
    cell: Cell,
    seed: int,
    draws: int,
    repeats: int,
    max_evaluations: int,
) -> None:
    def optima(model: Model, loss: Loss) -> Iterator[tuple[str, int, int | None, Optimum]]:
        yield "exact", 0, None, exact_optimum(model, loss)
        for repeat, sample in read_samples(inputs[0], model, repeats):
            yield "fixed_sample", repeat, draws, sample_optimum(model, sample, loss)
        search = FreshDraws(model, draws, max_evaluations)
        for repeat in range(repeats):
            rng = model.stream(seed, "fresh_draws", draws, loss.name, repeat)
            yield "fresh_draws", repeat, draws, search.optimum(loss, rng)

    write_rows(
        outputs[0],
        (
            keys
            | {"loss": name, "method": method, "repeat": repeat}
            | optimum.row()
            | {"draws": size}
            for keys, model in models(cell)
            for name, loss in LOSSES.items()
            for method, repeat, size, optimum in optima(model, loss)
        ),
    )
    write_rows(
        outputs[1],
        (keys | row for keys, model in models(cell) for row in collapse_rows(model, draws, seed)),
    )
