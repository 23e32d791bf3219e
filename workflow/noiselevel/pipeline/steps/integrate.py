"""Write population.csv and horizon.csv for a scenario, by numerical integration.

The first has its exact values at every n. The second has the n at which the Monte Carlo draws
expect just one positive.
"""

from noiselevel.pipeline.steps import Files, write_rows
from noiselevel.populations.one_predictor.exact_values import population_values
from noiselevel.post.experiments.monte_carlo import n_of_one_positive
from noiselevel.study.scenario import Scenario, Scenarios, models


def run(
    inputs: Files, outputs: Files, scenarios: Scenarios, sample_sizes: list[int], draws: int
) -> None:
    write_rows(
        outputs.named("population.csv"),
        (columns | population_values(model) for columns, model in models(scenarios, *sample_sizes)),
    )
    write_rows(
        outputs.named("horizon.csv"),
        (
            scenario.key
            | {"draws": draws, "n_one_positive": n_of_one_positive(scenario, draws, sample_sizes)}
            for scenario in map(Scenario.from_json, scenarios)
        ),
    )
