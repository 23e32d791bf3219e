"""Find the slope s at which θ is best estimated, and map θ's standard error over n and s."""

from noiselevel.pipeline.steps import Files, write_rows
from noiselevel.post.experiments.best_slope import best_slope, map_rows
from noiselevel.study.scenario import Row, Scenario, Scenarios


def run(inputs: Files, outputs: Files, scenarios: Scenarios, sample_sizes: list[int]) -> None:
    loaded = list(map(Scenario.from_json, scenarios))
    write_rows(
        outputs.named("best_s.csv"),
        (
            {"n": n} | _columns(scenario, n) | best_slope(scenario.at(n))
            for n in sample_sizes
            for scenario in loaded
        ),
    )
    write_rows(
        outputs.named("se_map.csv"),
        (
            _columns(scenario, row["n"]) | row
            for scenario in loaded
            for row in map_rows(scenario, sample_sizes)
        ),
    )


def _columns(scenario: Scenario, n: int) -> Row:
    """The columns that identify a row of best_s.csv or se_map.csv, apart from n.

    Of the scaling only λ's growth matters here, and of θ only its sign.
    """
    key = {name: value for name, value in scenario.key.items() if name not in ("scaling", "theta")}
    return key | {
        "lambda_power": scenario.scaling.lambda_power,
        "lambda_n": scenario.scaling.lambda_n(scenario.lam, n),
        "sign": int(scenario.theta),
    }
