"""Write samples.npz: the Monte Carlo samples of a scenario at one n, for each intercept rule."""

from collections.abc import Iterator

import numpy as np

from noiselevel.numerics.arrays import Floats
from noiselevel.pipeline.steps import Files
from noiselevel.pipeline.steps.archives import entry, write_archive
from noiselevel.populations.one_predictor.sampling.compact import CompactSampler
from noiselevel.study.scenario import Scenarios, models


def run(
    inputs: Files, outputs: Files, scenarios: Scenarios, n: int, seed: int, draws: int, repeats: int
) -> None:
    def samples() -> Iterator[tuple[str, Floats]]:
        for columns, model in models(scenarios, n):
            sampler = CompactSampler(model, draws)
            for repeat in range(repeats):
                sample = sampler.draw(model.stream(seed, "sample", draws, repeat), 1)
                parts = [sample.x, sample.positives, sample.negatives]
                yield entry(columns, repeat), np.stack(parts)

    write_archive(outputs.named("samples.npz"), samples())
