import math
from pathlib import Path

import mpmath as mp
import numpy as np
import pandas as pd
import pytest

import noiselevel
from noiselevel.populations.one_predictor.model import INTERCEPT_RULES, Model
from noiselevel.populations.one_predictor.nodes import Line
from noiselevel.post.experiments.best_slope import best_slope
from oracles import expectation

REFERENCE = pd.read_csv(
    Path(__file__).parents[1] / "reference/population.csv", float_precision="round_trip"
)
VALUES = list(REFERENCE.columns[5:])


def anywhere(count, seed):
    """Models from the whole allowed range: rare, common and nearly certain outcomes."""
    rng = np.random.default_rng(seed)
    n = np.round(10 ** rng.uniform(0.4, 15, count))
    few = 10 ** rng.uniform(-0.3, np.log10(n / 2))
    lam = np.choose(rng.integers(4, size=count), [few, n - few, n * rng.random(count), 1e-9 * few])
    sigma = 10 ** rng.uniform(-4, 4, count)
    return {"n": n, "theta": rng.uniform(0, 1, count), "lam": lam, "sigma": sigma}


def assert_close(found, expected):
    found, expected = np.asarray(found, float), np.asarray(expected, float)
    assert np.max(np.abs(found - expected) / np.maximum(1, np.abs(expected))) < 1e-10


def test_reference_values():
    arguments = REFERENCE.iloc[:, :5].rename(columns={"lambda": "lam"})
    assert_close(noiselevel.population(**arguments)[VALUES], REFERENCE[VALUES])


@pytest.mark.parametrize(
    "n, lam, slope, calibration",
    [
        (1e15, 0.01, 1e4, "exact"),
        (1e15, 3, 1e4, "lognormal"),
        (1e15, 1e15 - 2, 3.3, "exact"),
        (1e13, 1e-8, 4.5, "lognormal"),
        (7, 3.4, 900, "exact"),
        (300, 299, 0.003, "lognormal"),
    ],
)
def test_against_mpmath(n, lam, slope, calibration):
    row = noiselevel.population(n=n, theta=1, lam=lam, sigma=slope, calibration=calibration).iloc[0]
    with mp.workdps(32):

        def mean(f):
            return expectation(f, mp.mpf(slope), mp.mpf(row["kappa"]))

        def moments(power):
            m = [mean(lambda x, p, r, j=j: (p * r) ** power * x**j) for j in range(3)]
            return mp.matrix([[m[0], m[1]], [m[1], m[2]]]) / m[0], m[0]

        (fisher, w), (bread, w2), (meat, w3) = map(moments, (1, 2, 3))
        variance = (fisher**-1)[1, 1] / w
        expected = [
            n * mean(lambda x, p, r: p),
            mp.sqrt(w),
            mean(lambda x, p, r: p * mp.log1p(r / p) + r * mp.log1p(p / r)),
            mp.sqrt(variance / n) / slope,
            variance / ((bread**-1 * meat * bread**-1)[1, 1] * w3 / w2**2),
        ]
        assert_close(row[VALUES[1:]], [mp.log10(value) for value in expected])
        if calibration == "exact":
            odds = mean(lambda x, p, r: p) / mean(lambda x, p, r: r)
            assert float(odds) == pytest.approx(lam / (n - lam), rel=1e-10)


@pytest.mark.parametrize("calibration", INTERCEPT_RULES)
def test_symmetry_in_theta(calibration):
    models = anywhere(150, seed=1)
    up = noiselevel.population(**models, calibration=calibration)
    down = noiselevel.population(**models | {"theta": -models["theta"]}, calibration=calibration)
    assert_close(down[VALUES], up[VALUES])
    assert (up["log10_squared_error_efficiency"] < 1e-10).all()  # Cramér-Rao


@pytest.mark.parametrize("calibration", INTERCEPT_RULES)
def test_intercept_rule_round_trip(calibration):
    for values in zip(*anywhere(150, seed=2).values(), strict=True):
        model = Model(*values, calibration)
        error = model.log10_lambda(model.truth) - math.log10(model.lam)
        assert abs(error) < 1e-11 + 1e-15 * abs(model.kappa)
        # A search's candidates are calibrated many at a time, to fewer digits.
        for rough, within in ((False, 1e-5), (True, 1e-3)):
            slope, log_odds = np.array([[model.slope], [model.log_odds]])
            (kappa,) = model.candidate_intercepts(slope, log_odds, rough=rough)
            found = model.log10_lambda(Line(kappa, model.slope))
            assert found == pytest.approx(math.log10(model.lam), abs=within)


def test_no_effect_has_closed_forms():
    row = noiselevel.population(n=1000, theta=0, lam=100, sigma=2).iloc[0]
    names = ["kappa", "noise_at_truth", "se_theta", "gain_over_zero", "concave_share"]
    assert_close(row[names], [math.log(1 / 9), 0.3, 1 / (2 * math.sqrt(90)), 0.1, 1])


def test_concave_share_against_mpmath():
    row = noiselevel.population(n=100, theta=1, lam=10, sigma=2).iloc[0]
    edge = (-math.log(2) - row["kappa"]) / 2
    mass = mp.quad(lambda x: mp.npdf(x) / (1 + mp.exp(-2 * x - row["kappa"])), [-12, -2, edge])
    assert_close(row["concave_share"], mass / 0.1)


def test_broadcasts_and_leaves_underflow_empty():
    table = noiselevel.population(
        n=[[1e3], [1e12]], theta=1, lam=10, sigma=[1, 1000], calibration="lognormal"
    )
    assert table["n"].tolist() == [10**3, 10**3, 10**12, 10**12]
    assert table["noise_at_truth"].isna().tolist() == [False, True, False, True]


@pytest.mark.parametrize(
    "name, value",
    [("n", 1e16), ("lam", 100), ("lam", 0), ("theta", 2e4), ("calibration", "x")],
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(ValueError, match=f"^{name}"):
        noiselevel.population(**{"n": 100, "theta": 1, "lam": 10, "sigma": 1, name: value})


@pytest.mark.parametrize("n", [10**4, 10**6, 10**12])
def test_best_slope_beats_a_grid(n):
    grid = noiselevel.population(n=n, theta=1, lam=10, sigma=np.geomspace(1, 12, 200))
    found = best_slope(Model(n, 1, 10, 1))
    assert found["best_s"] == pytest.approx(grid["sigma"][grid["se_theta"].idxmin()], rel=0.01)
    assert found["relative_se"] <= grid["se_theta"].min()
