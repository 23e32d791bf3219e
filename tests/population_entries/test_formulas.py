"""A truth's further effects and a formula's view of a population, against plain arithmetic."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import expit

from noiselevel.errors import Refusal
from noiselevel.population_entries.building import assume, read_argument
from noiselevel.population_entries.formulas import allow_real_rows, seen_through
from noiselevel.populations.weighted_rows import storage
from noiselevel.populations.weighted_rows.targets import Targets
from noiselevel.simulation.replicates import Replicates

CLINIC = Path(__file__).parents[1] / "reference/clinic.yaml"
SMALL = {
    "prevalence": 0.05,
    "predictors": [
        {"name": "age", "odds_ratio": 1.5},
        {"name": "the ward", "shares": {"b": 0.6, "a": 0.3, "icu": 0.1}, "odds_ratio": {"a": 2}},
    ],
    "effects": {"I(age**2)": 1.2, "age:I(`the ward` == 'icu')": 0.5},
    "test": "the ward[a]",
}


def built(targets=None, **keys):
    entry, frame = read_argument(keys)
    return assume(entry, Path(), frame=frame).population(targets or entry.variants[0])


def reloaded(population, folder):
    storage.save(population, folder / "population.npz")
    return storage.load(folder / "population.npz")


def small_effects(design):
    _, age, a, icu = design
    return np.log([1.5, 2, 1.2, 0.5]) @ [age, a, age**2, age * icu]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return reloaded(built(**SMALL), tmp_path_factory.mktemp("small"))


@pytest.mark.slow
def test_a_curved_clinic_has_the_values_of_plain_draws():
    effects = {"I(age**2)": 1.25, "male:hypertension": 2.5, "I(crp > 2)": 3}
    curved = built(file=CLINIC, effects=effects)
    assert len(curved.terms) == 11
    assert curved.stated.coefficients[0] == pytest.approx(-6.026, abs=0.002)
    assert curved.auc == pytest.approx(0.8595, abs=3e-4)
    logits = curved.rows.logit, curved.coefficients @ curved.rows.design
    losses = [curved.mean_losses(logit)["cross_entropy"] for logit in logits]
    assert losses == pytest.approx([0.072537, 0.074415], rel=1e-3)


def test_fresh_rows_of_a_saved_population_have_their_true_risks(small):
    allow_real_rows(small)
    design, logit = small.stated.draw(np.random.default_rng(1), 200_000)
    intercept = small.rows.logit - small_effects(small.rows.design)
    assert np.ptp(intercept) < 1e-9
    assert logit == pytest.approx(intercept[0] + small_effects(design))
    assert expit(logit).mean() == pytest.approx(0.05, rel=0.01)


@pytest.mark.slow
def test_targets_move_fresh_rows_as_they_move_the_weighted_ones():
    moved = built(Targets(0.01, 0.8, math.log(3)), **SMALL)
    assert (moved.prevalence, moved.coefficients[2]) == pytest.approx((0.01, math.log(3)))

    def parts(design, logit):
        columns = np.array([design[0], design[2], small_effects(design)]).T
        found, (unexplained,), *_ = np.linalg.lstsq(columns, logit)
        assert unexplained < 1e-12
        return found

    weighted = parts(moved.rows.design, moved.rows.logit)
    assert parts(*moved.stated.draw(np.random.default_rng(0), 500)) == pytest.approx(weighted)
    assert built(Targets(0.01, 0.8), **SMALL).auc == pytest.approx(0.8)


@pytest.mark.slow
def test_rare_events_in_both_tails_of_a_square_are_found():
    predictors = [{"name": "x"}, {"name": "z", "odds_ratio": 2}]
    found = built(predictors=predictors, effects={"I(x**2)": 1.6}, prevalence=1e-8)
    x, z = np.meshgrid(*[np.linspace(-12, 12, 601)] * 2)
    mass, score = np.exp(-(x**2 + z**2) / 2), math.log(1.6) * x**2 + math.log(2) * z
    exact = brentq(lambda k: np.average(expit(k + score), weights=mass) * 1e8 - 1, -40, 0)
    assert found.stated.coefficients[0] == pytest.approx(exact, abs=0.01)


def test_the_true_formula_has_the_true_coefficients(small):
    seen = seen_through(small, ". + I(age**2) + age:I(`the ward` == 'icu')")
    assert seen.terms[:3] == small.terms
    assert np.exp(seen.coefficients[1:]) == pytest.approx([1.5, 2, 1, 1.2, 0.5])
    assert (seen.has_tested, seen.terms[seen.tested]) == (True, "the ward[a]")


@pytest.mark.parametrize("spline", ["cr(age, df=4)", "bs(age, df=4)"])
def test_a_formula_sees_the_same_real_samples_through_fixed_knots(small, spline):
    seen = seen_through(small, f"age + {spline}")
    assert len(seen.terms) == {"cr": 3, "bs": 4}[spline[:2]]  # the others are implied
    assert not seen.has_tested

    def first_samples(population):
        sized = population.at(3000)
        stacks = Replicates(sized, 1, 0, 250).samples(sized.row_sampler())
        points = next(stacks)[1]
        return points.design[:3] * np.append(1, sized.scales)[:, None], points.positives[:3]

    (plain, events), (curved, same_events) = first_samples(small), first_samples(seen)
    assert np.array_equal(events, same_events)
    assert np.array_equal(plain[:, 1], curved[:, 1])
    age, term = seen.rows.design[[1, 2]][:, np.argsort(seen.rows.design[1])]
    assert curved[:, 2] == pytest.approx(np.interp(curved[:, 1], age, term), abs=1e-4)


def test_a_formula_sees_a_tables_categories(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=300), "site": rng.choice(["n", "s", "w"], 300)})
    table["p"] = expit(-2 + table.x * (table.site == "n") + 0.5 * (table.site == "w"))
    population = reloaded(built(file=table, risk="p"), tmp_path)
    seen = seen_through(population, "site + x:I(site == 'n')")
    expected = {"site[s]": 0, "site[w]": 0.5, "x:I(site == 'n')": 1}
    assert dict(zip(seen.terms, seen.coefficients[1:], strict=True)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("effect", "message"),
    [
        ("I(height**2)", "in the effect .* no predictor 'height'; choose from 'age', 'the"),
        ("age:`the ward`", "one odds ratio is given for 3 terms"),
        ("log(age)", "not a number for some values of the predictors"),
        ("I(`the ward` == 'er')", "whose levels are 'b', 'a'"),
        ("I(open('x'))", "no function 'open'"),
    ],
)
def test_an_effect_that_cannot_be_used_is_refused(effect, message):
    with pytest.raises(Refusal, match=message):
        built(**SMALL | {"effects": {effect: 2}})
