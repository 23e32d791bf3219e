import math

import numpy as np
import pytest

from noiselevel.numerics.losses import CROSS_ENTROPY, LOSSES, SQUARED_ERROR
from noiselevel.numerics.points import Points
from noiselevel.pipeline.settings.schema import Settings
from noiselevel.populations.one_predictor.exact_values import population_values
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.sampling.compact import CompactSampler
from noiselevel.post.experiments.fresh_draws import FreshDraws
from noiselevel.post.experiments.monte_carlo import n_of_one_positive, noise_at_truth
from noiselevel.post.experiments.optima import exact_optimum, sample_optimum
from noiselevel.study.performance import performance
from oracles import expectation

each_loss = pytest.mark.parametrize("loss", LOSSES.values(), ids=LOSSES)
DEFAULT = Settings()
MODELS = [
    *(
        scenario.at(n)
        for n in [*DEFAULT.sample_sizes, 10**15]
        for group in DEFAULT.scenarios()
        for scenario in group
    ),
    Model(100, 0, 50, 1),
    Model(50, -3, 45, 1),
    Model(10**15, -1, 10**15 - 3, 1e4),
    Model(10**5, 2, 0.01, 1, "lognormal"),
]


@each_loss
def test_the_exact_search_recovers_the_truth_or_says_that_it_did_not(loss):
    for model in MODELS:
        found = exact_optimum(model, loss)
        if found.status != "ok":
            assert population_values(model)["log10_expected_positives"] < -100
            assert math.isnan(found.theta_opt)
            continue
        assert found.theta_opt == pytest.approx(model.theta, abs=1e-6), model
        assert 10**found.log10_lambda_opt == pytest.approx(model.lam, rel=1e-6), model
        assert found.log10_noise_level == pytest.approx(found.log10_noise_at_truth, abs=1e-10)


@each_loss
@pytest.mark.parametrize(
    "model, draws",
    [
        (Model(100, 1, 10, 1), 10**5),
        (Model(10**4, -1, 10, 10), 10**7),
        (Model(20, 2, 10, 1), 10**10),
    ],
)
def test_monte_carlo_agrees_with_the_exact_values(loss, model, draws):
    exact, rng = exact_optimum(model, loss), np.random.default_rng(10)
    samples = CompactSampler(model, draws).draw(rng, 100)
    rows = [noise_at_truth(model, samples.take(slice(i, i + 1)), loss) for i in range(100)]
    z = [
        (r["log10_noise_at_truth"] - exact.log10_noise_at_truth) / r["log10_noise_at_truth_se"]
        for r in rows
    ]
    assert abs(np.mean(z)) < 0.4
    assert np.std(z) == pytest.approx(1, abs=0.25)

    found = sample_optimum(model, samples.take(slice(0, 1)), loss)
    assert (
        abs(found.log10_noise_level - exact.log10_noise_level)
        < 4 * rows[0]["log10_noise_at_truth_se"]
    )
    assert found.theta_opt == pytest.approx(model.theta, rel=0.05)
    assert found.log10_noise_level < found.log10_noise_at_truth
    assert found.log10_true_noise_at_opt > exact.log10_noise_level


@each_loss
@pytest.mark.parametrize("sigma, status", [(2e-8, "ok"), (1e-12, "underflow")])
def test_a_theta_that_rounding_hides_is_not_reported(loss, sigma, status):
    found = exact_optimum(Model(10**12, 1, 10, sigma), loss)
    assert found.status == status
    assert found.theta_opt == pytest.approx(1 if status == "ok" else math.nan, 1e-6, nan_ok=True)


@each_loss
def test_draws_without_positives_are_a_result(loss):
    model, rng = Model(10**12, 1, 10, 1), np.random.default_rng(11)
    fixed = sample_optimum(model, CompactSampler(model, 10**5).draw(rng, 1), loss).row()
    assert (fixed["status"], fixed["lambda_opt"], fixed["noise_level"]) == ("one_class", 0, 0)
    (fresh,) = FreshDraws(model, 10**5, 610).optima([loss], [rng])[loss]
    assert (fresh.status, fresh.on_bound, fresh.evaluations) == ("one_class", True, 600)


def test_fresh_draws_find_the_truth_and_do_not_report_their_luck():
    model, rng = Model(100, -1, 10, 1, "lognormal"), np.random.default_rng(12)
    search = FreshDraws(model, 10**5, 400)
    runs = search.optima([SQUARED_ERROR, CROSS_ENTROPY], rng.spawn(12))[CROSS_ENTROPY]
    assert np.median([run.theta_opt for run in runs]) == pytest.approx(-1, abs=0.05)
    luck = [run.log10_noise_level - run.log10_true_noise_at_opt for run in runs]
    assert abs(np.mean(luck)) < 3 * np.std(luck) / np.sqrt(12)


def test_the_n_of_one_expected_positive_is_solved():
    (exact, lognormal), grid = list(DEFAULT.scenarios())[-1], [100, 10**12]
    assert n_of_one_positive(exact, 10**5, grid) == 10**6
    n = n_of_one_positive(lognormal, 10**5, grid)
    model = lognormal.at(n)
    rate = expectation(lambda x, p, not_p: p, model.slope, model.kappa)
    assert float(rate) == pytest.approx(1e-5, rel=1e-6)
    assert math.isnan(n_of_one_positive(exact, 10**5, [100, 1000]))


def test_the_threshold_of_a_separated_sample_still_costs():
    points = Points.on_line(*np.array([[[0.0, 1]], [[0, 2]], [[92, 6]]]))
    found = sample_optimum(MODELS[0], points, SQUARED_ERROR)
    assert found.status == "separated"
    assert 10**found.log10_noise_level == pytest.approx(math.sqrt(8 * (1 / 4) * (3 / 4) / 100))


def fits(theta_hat, status):
    measures = [f"excess_{name}" for name in LOSSES]
    measures += ["auc", "average_precision", "calibration_intercept", "calibration_slope", "brier"]
    return {
        "status": np.array(status),
        "theta_hat": np.array(theta_hat, float),
        "se_theta": np.ones(len(status)),
    } | {name: np.square(theta_hat) for name in measures}


def test_performance_by_hand():
    found = performance(
        MODELS[0], CROSS_ENTROPY, fits([0, 1, 5, np.nan], ["ok"] * 3 + ["separated"])
    )
    expected = {
        "share_separated": 1 / 4,
        "share_separated_mcse": math.sqrt(3) / 8,
        "bias": 1,
        "empirical_se": math.sqrt(7),
        "model_se": 1,
        "rmse": math.sqrt(17 / 3),
        "coverage": 2 / 3,
        "median_bias": 0,
        "median_absolute_error": 1,
        "excess_cross_entropy": 26 / 3,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@pytest.mark.slow
def test_monte_carlo_errors_match_the_spread_of_repeated_studies():
    rng = np.random.default_rng(13)
    rows = [
        performance(MODELS[0], CROSS_ENTROPY, fits(rng.normal(1, 1, 400), ["ok"] * 400))
        for _ in range(300)
    ]
    for name in ("bias", "empirical_se", "rmse", "coverage", "median_bias", "excess_squared_error"):
        stated = np.mean([row[f"{name}_mcse"] for row in rows])
        assert stated == pytest.approx(np.std([row[name] for row in rows]), rel=0.15), name
