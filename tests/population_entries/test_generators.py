"""A user's own generator, against the closed forms of two normal classes."""

import math
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, ndtr
from scipy.stats import multivariate_normal

import noiselevel
from noiselevel.cli import main
from noiselevel.errors import Refusal
from noiselevel.population_entries.building import assume, read_argument
from noiselevel.population_entries.formulas import seen_through
from noiselevel.populations.weighted_rows import storage
from noiselevel.populations.weighted_rows.targets import Targets
from noiselevel.study.population_values import known_prevalence
from running import ROOT

# The events come first, as they do in many a published simulation.
WORLD = """
import numpy as np

def draw(n, rng, share, shift=1.5):
    x = rng.normal(size=(n, 2))
    x[: rng.binomial(n, share), 0] += shift
    return x, 1 / (1 + (1 - share) / share * np.exp(shift**2 / 2 - shift * x[:, 0]))
"""


def built(given, targets=Targets()):  # noqa: B008
    return assume(read_argument(given)[0], Path()).population(targets)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    (path := tmp_path_factory.mktemp("world") / "world.py").write_text(WORLD)
    return path


@pytest.fixture(scope="module")
def world(file):
    storage.save(built({"file": file, "parameters": {"share": "2e-2"}}), file.with_suffix(".npz"))
    return storage.load(file.with_suffix(".npz"))


def test_weighted_rows_are_within_their_stated_error_of_the_closed_forms(world):
    assert known_prevalence(world) == 0.02
    assert world.coefficients == pytest.approx([logit(0.02) - 1.125, 1.5, 0], abs=1e-7)
    replicas = world.stated.replicas
    aucs = [type(world)(world.terms, world.coefficients, 0, rows).auc for rows in replicas]
    error = np.std(aucs, ddof=1) * math.sqrt(len(replicas[0]) / len(world.rows))
    assert error < 6e-4
    assert world.auc == pytest.approx(ndtr(1.5 / math.sqrt(2)), abs=3 * error)


def test_real_samples_are_independent_though_the_function_sorts_its_rows(world):
    events = world.at(500).row_sampler().draw(np.random.default_rng(0), 250).positives.sum(axis=1)
    assert (events.mean(), events.var()) == pytest.approx((10, 9.8), rel=0.25)


def clinic(n, rng):
    ward = pd.Categorical.from_codes(rng.choice(3, n, p=[0.7, 0.299, 0.001]), ["m", "a", "icu"])
    X = pd.DataFrame({"age": rng.normal(size=n), "ward": ward, 7: rng.random(n) < 0.3})
    return X, expit(-3 + 0.2 * X.age**2 + (ward == "icu") - X[7])


@pytest.mark.slow
def test_a_frame_keeps_its_names_and_levels_under_targets_and_a_formula():
    moved = built(clinic, Targets(0.01, 0.7))
    assert moved.terms == ("age", "ward[a]", "ward[icu]", "7")
    assert (moved.prevalence, moved.auc) == pytest.approx((0.01, 0.7))
    seen = seen_through(moved, "I(age**2) + I(ward == 'icu') + `7`")
    assert seen.coefficients[1:] / moved.stated.factor == pytest.approx([0.2, 1, -1])
    design, true = seen.stated.draw(np.random.default_rng(0), 5000)
    assert true == pytest.approx(seen.coefficients @ design)


@pytest.mark.slow
def test_a_generator_serves_python_and_the_size_command(file, capsys, monkeypatch):
    entry = {"file": file, "parameters": {"share": 0.1, "shift": 1}}
    fits = noiselevel.simulate_fits(n=1e5, population=entry, replicates=50)
    assert fits["coefficient_x1"].mean() == pytest.approx(1, abs=0.01)
    words = ["size", str(file), "--parameters", "{share: 0.1, shift: 1}", "--n", "5000"]
    monkeypatch.setattr("sys.argv", ["noiselevel", *words])
    main()
    assert "a true AUC of 0.760" in " ".join(capsys.readouterr().out.split())


def test_carrieros_example_has_the_risks_of_its_two_densities():
    draw = runpy.run_path(str(ROOT / "examples/carriero.py"))["draw"]
    X, risk = draw(100_000, np.random.default_rng(0), share=0.2)
    covariance = np.eye(8)
    covariance[:6, :6] += 0.2 * (1 - np.eye(6))
    events = 0.2 * multivariate_normal([0.6043] * 8, 0.7 * covariance).pdf(X)
    others = 0.8 * multivariate_normal([0] * 8, covariance).pdf(X)
    np.testing.assert_allclose(risk, events / (events + others))
    assert risk.mean() == pytest.approx(0.2, abs=0.003)
    assert risk @ X / risk.sum() == pytest.approx([0.6043] * 8, abs=0.02)


def column(n, rng):
    return rng.normal(size=(n, 1))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (column, r"must return \(X, risk\)"),
        (lambda n, rng: (rng.random(n), rng.random(n)), r"predictors of shape \(32768,\)"),
        (lambda n, rng: (column(n, rng), rng.random((n, 1))), r"risks of shape \(32768, 1\)"),
        (lambda n, rng: (column(n, rng), np.full(n, 1.5)), "the risk 1.5; a risk lies from 0 to 1"),
        (lambda n, rng: (column(n, rng), np.full(n, np.nan)), "the risk nan"),
        (lambda n, rng: (column(n, rng) * np.inf, rng.random(n)), "'x1' has missing or infinite"),
        (lambda n, rng, share: 0, "raised TypeError: .*'share'"),
        (lambda n, rng: (column(n, np.random), rng.random(n)), "from `rng` alone"),
        (lambda n, _: (column(n, np.random.default_rng(1)), np.ones(n)), "the same rows"),
        (lambda n, rng: (rng.random((n, 201)), rng.random(n)), "201 terms"),
        pytest.param(
            lambda n, rng: (np.c_[column(n, rng), np.ones(n)], rng.random(n)),
            "'x2' is constant",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            lambda n, rng: ((x := column(n, rng)), 0.5 * (x[:, 0] > 4)),
            r"events rest on about \d\d of 2,097,152 rows",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_function_that_cannot_be_used_is_refused(function, message):
    with pytest.raises(Refusal, match=message):
        built(function)
