"""The populations that a job samples or summarises, each at one n."""

import csv
from collections.abc import Callable, Iterator, Sequence

from noiselevel.pipeline.steps import Files
from noiselevel.populations.one_predictor.population import OnePredictor
from noiselevel.populations.weighted_rows import storage
from noiselevel.populations.weighted_rows.population import RowPopulation, SizedRowPopulation
from noiselevel.study.outputs import POPULATION_KEY
from noiselevel.study.scenario import Row, Scenarios, models

View = Callable[[RowPopulation], RowPopulation]


def sized_populations(
    inputs: Files,
    sample_sizes: list[int],
    scenarios: Scenarios | None = None,
    null_predictors: Sequence[int] = (),
    view: View = lambda population: population,
) -> Iterator[tuple[Row, OnePredictor | SizedRowPopulation]]:
    """Yield each population at each n, after the columns that identify it in the tables.

    The populations are the scenarios' models, or without scenarios the one that is saved in
    `inputs`, as the `view` shows it to an estimator.
    """
    if scenarios:
        for columns, model in models(scenarios, *sample_sizes):
            for nulls in null_predictors:
                yield columns | {"null_predictors": nulls}, OnePredictor(model, nulls)
        return
    with inputs.named("population.csv").open(newline="", encoding="utf-8") as stream:
        (row,) = csv.DictReader(stream)
    name, *numbers = POPULATION_KEY
    key = {name: row[name]} | {column: float(row[column]) for column in numbers}
    population = view(storage.load(inputs.named("population.npz")))
    for n in sample_sizes:
        yield key | {"n": n}, population.at(n)
