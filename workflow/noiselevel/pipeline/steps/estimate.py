"""Write noise_at_truth.csv: the true risks' mean loss on each Monte Carlo sample at one n."""

from noiselevel.numerics.losses import LOSSES
from noiselevel.pipeline.steps import Files, write_rows
from noiselevel.pipeline.steps.archives import read_samples
from noiselevel.post.experiments.monte_carlo import noise_at_truth
from noiselevel.study.scenario import Scenarios, models


def run(
    inputs: Files, outputs: Files, scenarios: Scenarios, n: int, draws: int, repeats: int
) -> None:
    write_rows(
        outputs.named("noise_at_truth.csv"),
        (
            columns
            | {"loss": name, "repeat": repeat, "draws": draws}
            | noise_at_truth(model, sample, loss)
            for columns, model in models(scenarios, n)
            for name, loss in LOSSES.items()
            for repeat, sample in read_samples(inputs.named("samples.npz"), columns, repeats)
        ),
    )
