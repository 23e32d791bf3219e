"""Write optima.csv and collapse.csv: the noise level, θ_opt and λ_opt of a scenario at one n.

The optimum is found exactly, on fixed samples and on fresh draws. collapse.csv says how often λ_opt
falls below λ/100.
"""

from collections.abc import Iterator

from noiselevel.numerics.losses import LOSSES, Loss
from noiselevel.pipeline.steps import Files, write_rows
from noiselevel.pipeline.steps.archives import read_samples
from noiselevel.populations.one_predictor.model import Model
from noiselevel.post.experiments.collapse import collapse_rows
from noiselevel.post.experiments.fresh_draws import FreshDraws
from noiselevel.post.experiments.optima import Optimum, exact_optimum, sample_optimum
from noiselevel.study.scenario import Row, Scenarios, models


def run(
    inputs: Files,
    outputs: Files,
    scenarios: Scenarios,
    n: int,
    seed: int,
    draws: int,
    repeats: int,
    max_evaluations: int,
) -> None:
    def optima(columns: Row, model: Model) -> Iterator[tuple[Loss, str, int, Optimum]]:
        streams = [model.stream(seed, "fresh_draws", draws, repeat) for repeat in range(repeats)]
        searched = FreshDraws(model, draws, max_evaluations).optima([*LOSSES.values()], streams)
        for loss in LOSSES.values():
            yield loss, "exact", 0, exact_optimum(model, loss)
            for repeat, sample in read_samples(inputs.named("samples.npz"), columns, repeats):
                yield loss, "fixed_sample", repeat, sample_optimum(model, sample, loss)
            for repeat, optimum in enumerate(searched[loss]):
                yield loss, "fresh_draws", repeat, optimum

    cell = list(models(scenarios, n))
    write_rows(
        outputs.named("optima.csv"),
        (
            columns
            | {"loss": loss.name, "method": method, "repeat": repeat}
            | optimum.row()
            | {"draws": None if method == "exact" else draws}
            for columns, model in cell
            for loss, method, repeat, optimum in optima(columns, model)
        ),
    )
    write_rows(
        outputs.named("collapse.csv"),
        (columns | row for columns, model in cell for row in collapse_rows(model, draws, seed)),
    )
