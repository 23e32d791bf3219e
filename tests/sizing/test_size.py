"""The sample sizes, against published values, exact enumeration and statsmodels on full data."""

import math
import warnings
from functools import cache

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, stats
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from noiselevel import sample_size
from noiselevel.api.sample_size import read_aims, read_population
from noiselevel.estimators.registry import build_estimator
from noiselevel.metrics.evaluation import ideal_value
from noiselevel.sizing import formulas
from noiselevel.sizing.search import search
from noiselevel.sizing.simulation import Progress, Simulation
from noiselevel.sizing.trials import Trials

slow = pytest.mark.slow
Z = stats.norm.isf(0.025)
FROZEN = {
    "normal": stats.norm(),
    "uniform": stats.uniform(-math.sqrt(3), 2 * math.sqrt(3)),
    "exponential": stats.expon(-1),
    "binary:0.2": stats.bernoulli(0.2),
}


class FullData:
    """A population with none of noiselevel's code: every row is drawn, and statsmodels fits."""

    def __init__(self, prevalence, odds_ratio, distribution="normal", predictors=1, **_):
        self.frozen, self.predictors = FROZEN[distribution], predictors
        self.theta, self.rng = math.log(odds_ratio), np.random.default_rng(1)
        if hasattr(self.frozen, "pmf"):
            self.x = np.array([0.0, 1.0])
            self.mass = self.frozen.pmf(self.x)
        else:
            scores, mass = np.polynomial.hermite_e.hermegauss(60)
            kept = np.abs(scores) < 7
            self.x, self.mass = (
                self.frozen.isf(stats.norm.sf(scores[kept])),
                mass[kept] / mass.sum(),
            )
        self.kappa = optimize.brentq(
            lambda kappa: self.mass @ expit(kappa + self.theta * self.x) - prevalence, -50, 50
        )

    def draw(self, n):
        x = self.frozen.rvs(n, random_state=self.rng)
        X = np.column_stack([np.ones(n), x, self.rng.normal(size=(n, self.predictors - 1))])
        return X, self.rng.random(n) < expit(self.kappa + self.theta * x)

    def fits(self, n, count, calibrate):
        """θ̂, its standard error and, if wanted, the calibration slope; NaN without an estimate."""
        found = np.full((count, 3), np.nan)
        for row in found:
            X, y = self.draw(n)
            with warnings.catch_warnings(action="ignore"):
                try:
                    model = sm.Logit(y, X, check_rank=False).fit(disp=0, maxiter=20)
                except np.linalg.LinAlgError:
                    continue
            if model.mle_retvals["converged"]:
                slope = self.calibration_slope(model.params) if calibrate else np.nan
                row[:] = model.params[1], model.bse[1], slope
        return found.T

    def calibration_slope(self, beta):
        if self.predictors == 1:
            return self.theta / beta[1]
        v, v_mass = np.polynomial.hermite_e.hermegauss(12)
        score = (beta[0] + beta[1] * self.x[:, None] + np.linalg.norm(beta[2:]) * v).ravel()
        mass = np.outer(self.mass, v_mass).ravel()
        p = np.repeat(expit(self.kappa + self.theta * self.x), len(v))
        design, line = np.array([np.ones_like(score), score]), np.array([0.0, 1.0])
        for _ in range(8):
            q = expit(line @ design)
            line += np.linalg.solve(
                design * mass * q * (1 - q) @ design.T, design @ (mass * (p - q))
            )
        return line[1]


def assert_near(holds, chance, slack):
    """`slack` is about what 3% of n changes."""
    assert abs(holds.mean() - chance) < 3 * math.sqrt(chance * (1 - chance) / len(holds)) + slack


def chance_of(found, quantity):
    return found.performance.set_index("quantity").loc[quantity, "value"]


def fitted(found, quantity):
    return found.model.set_index("quantity").loc[quantity]


def case(marks=slow, **arguments):
    return pytest.param(arguments, marks=marks, id=",".join(map(str, arguments.values())))


@slow
@pytest.mark.parametrize(
    "asked",
    [
        case((), prevalence=0.1, odds_ratio=0.2, distribution="binary:0.2", power=0.8),
        case(prevalence=0.3, odds_ratio=8, power=0.9, alpha=0.01, predictors=3),
        case(prevalence=0.97, odds_ratio=2, distribution="exponential", power=0.8),
        case(prevalence=0.05, odds_ratio=0.5, distribution="uniform", se=0.3),
        case(prevalence=0.2, odds_ratio=4, distribution="binary:0.2", se=0.6, predictors=4),
        case(prevalence=0.7, odds_ratio=0.3, predictors=5, calibration_slope=0.85),
        case(prevalence=0.3, odds_ratio=5, distribution="exponential", assurance=0.6),
        # These two are large enough that noiselevel does not draw their rows.
        case(prevalence=0.01, odds_ratio=3, predictors=5, calibration_slope=0.9),
        case(prevalence=0.02, odds_ratio=3, distribution="uniform", predictors=3, assurance=0.6),
    ],
)
def test_full_data_just_meet_the_aim_at_the_answer(asked):
    n = sample_size(**asked).n
    theta, se, slope = FullData(**asked).fits(
        n, 1200, calibrate=asked.keys().isdisjoint({"power", "se"})
    )
    if "power" in asked:
        critical = stats.norm.isf(asked.get("alpha", 0.05) / 2)
        assert_near(np.abs(theta) > critical * se, asked["power"], 0.012)
    elif "se" in asked:
        assert np.median(np.nan_to_num(se, nan=np.inf)) == pytest.approx(asked["se"], rel=0.02)
    elif "assurance" in asked:
        assert_near(np.abs(slope - 1) <= 0.15, asked["assurance"], 0.008)
    else:
        assert_near(slope >= asked["calibration_slope"], 0.5, 0.008)


@slow
@pytest.mark.parametrize(
    ("aim", "published"),
    [({"calibration_slope": 0.9}, 525), pytest.param({"assurance": 0.8}, 701, marks=slow)],
)
def test_it_agrees_with_samplesizedev(aim, published):
    """The values are from the README of Pavlou's R package."""
    found = sample_size(prevalence=0.2, auc=0.85, predictors=10, **aim)
    assert found.n == pytest.approx(published, rel=0.05)
    assert 0.97 * found.n <= found.n_low < found.n < found.n_high <= 1.03 * found.n
    assert found.events == pytest.approx(0.2 * found.n)
    if "calibration_slope" in aim:  # that README also gives the AUC at this size
        assert fitted(found, "auc")["ideal"] == pytest.approx(0.85)
        assert fitted(found, "auc")["median"] == pytest.approx(0.842, abs=0.0015)


def test_it_agrees_with_a_simulated_wald_test():
    assert sample_size(prevalence=0.5, odds_ratio=1.5, power=0.95).n == pytest.approx(333, rel=0.03)


# A binary X gives a table of four counts, so every sample can be listed.
TABLE = {"prevalence": 0.3, "odds_ratio": 12, "distribution": "binary:0.2"}


@cache
def every_table(n):
    """Each table's chance, log odds ratio and standard error; NaN if a cell is empty."""
    truth = FullData(**TABLE)
    p = expit(truth.kappa + truth.theta * truth.x)
    counts = np.indices((n + 1,) * 3).reshape(3, -1)
    counts = np.vstack([counts, n - counts.sum(axis=0)])[:, counts.sum(axis=0) <= n]
    chance = stats.multinomial.pmf(counts.T, n, np.append(truth.mass * p, truth.mass * (1 - p)))
    counts = np.where(counts > 0, counts, np.nan)
    return chance, np.array([-1, 1, 1, -1]) @ np.log(counts), np.sqrt((1 / counts).sum(axis=0))


def exact_n(aim):
    def met(n):
        chance, theta, se = every_table(n)
        if "power" in aim:
            return chance @ (np.abs(theta) > Z * se) >= aim["power"]
        return chance @ (se <= aim["se"]) >= 0.5

    return next(n for n in range(80, 0, -1) if not met(n)) + 1


def test_separated_samples_count_against_the_aim():
    found = sample_size(**TABLE, power=0.8)
    assert abs(found.n - exact_n({"power": 0.8})) <= 2
    chance, theta, _ = every_table(found.n)
    separated = chance @ np.isnan(theta)
    assert separated > 0.05
    assert chance_of(found, "separation") == pytest.approx(separated, abs=0.022)


@slow
def test_separation_is_reported_for_an_estimator_that_survives_it():
    found = sample_size(**TABLE, power=0.8, estimator="firth")
    chance, theta, _ = every_table(found.n)
    separated = chance @ np.isnan(theta)
    assert chance_of(found, "separation") == pytest.approx(separated, abs=0.028)
    assert chance_of(found, "no_estimate") < 0.01


def test_samples_with_no_estimate_are_told_apart():
    """Three rows are of one class a quarter of the time. Most of the rest are separated."""
    found = sample_size(prevalence=0.5, odds_ratio=1.01, se=100, estimator="firth")
    assert chance_of(found, "one_class") == pytest.approx(0.25, abs=0.03)
    assert chance_of(found, "separation") == pytest.approx(0.75 * 2 / 3, abs=0.035)


@slow
def test_coverage_is_of_the_intervals_that_exist():
    found = sample_size(**TABLE, assurance=0.2)
    chance, theta, se = every_table(found.n)
    given, covers = ~np.isnan(theta), np.abs(theta - math.log(TABLE["odds_ratio"])) <= Z * se
    assert chance @ given < 0.8
    exact = (chance @ covers) / (chance @ given)
    assert chance_of(found, "coverage") == pytest.approx(exact, abs=0.02)
    assert "covers, if there is one" in found.summary
    assert "error, with none as the worst" in (summary := sample_size(**TABLE, se=2).summary)
    assert "Separation drives this answer" in summary
    assert chance_of(found, "no_estimate") == pytest.approx(1 - chance @ given, abs=0.04)


@slow
@pytest.mark.parametrize("aim", [{"power": 0.8}, {"se": 0.85}])
def test_the_interval_covers_the_exact_answer(aim):
    population = read_population(TABLE["prevalence"], None, TABLE["odds_ratio"], 1, "binary:0.2")
    aims = read_aims(aim.get("power"), None, aim.get("se"), None, None)
    estimator, exact = build_estimator("cross_entropy"), exact_n(aim)
    simulations = (Simulation(population, estimator, seed, Progress(False)) for seed in range(60))
    n, low, high = np.array([search(Trials(s, aims)).crossing[:3] for s in simulations]).T
    assert np.sum((low <= exact) & (exact <= high)) >= stats.binom.ppf(0.005, 60, 0.95)
    assert n.mean() == pytest.approx(exact, abs=0.7)


@slow
def test_control_variates_leave_a_share_unbiased_and_as_precise_as_claimed():
    population = read_population(TABLE["prevalence"], None, TABLE["odds_ratio"], 1, "binary:0.2")
    simulation = Simulation(population, build_estimator("cross_entropy"), 0, Progress(False))
    trials = Trials(simulation, read_aims(None, None, None, 0.9, None))
    for _ in range(300):
        trials.run(70, 125)
    share, worth = np.array([[trial.share[0], trial.effective_size[0]] for trial in trials.done]).T
    chance, theta, _ = every_table(70)
    exact = chance @ ((theta > 0) & (theta <= math.log(TABLE["odds_ratio"]) / 0.9))
    assert share.mean() == pytest.approx(exact, abs=3 * share.std() / math.sqrt(300))
    assert share.var() == pytest.approx(exact * (1 - exact) / worth.mean(), rel=0.25)
    assert worth.mean() > 1.5 * 125


def tables(n, prevalence, odds_ratio, distribution, **_):
    """The log odds ratio and its error in many plain tables."""
    share, rng = float(distribution.removeprefix("binary:")), np.random.default_rng(n)
    mass, effect = np.array([share, 1 - share]), np.array([math.log(odds_ratio), 0])
    p = expit(effect + optimize.brentq(lambda k: mass @ expit(k + effect) - prevalence, -50, 50))
    a, c, b, d = rng.multinomial(n, np.append(mass * p, mass * (1 - p)), 200_000).T
    counts = np.where(np.min([a, b, c, d], axis=0) > 0, [a, b, c, d], np.nan)
    return np.array([1, -1, -1, 1]) @ np.log(counts), np.sqrt((1 / counts).sum(axis=0))


def margin_in_tables(n, asked):
    """By how much the aim's chance is met."""
    theta, se = tables(n, **asked)
    if "power" in asked:
        critical = stats.norm.isf(asked.get("alpha", 0.05) / 2)
        return np.mean(np.abs(theta) > critical * se) - asked["power"]
    with np.errstate(divide="ignore"):
        slope = math.log(asked["odds_ratio"]) / theta
    if "assurance" in asked:
        return np.mean(np.abs(slope - 1) <= 0.15) - asked["assurance"]
    return min(np.mean(slope >= 0.9), np.mean(slope <= 1.1)) - 0.5


def binary(prevalence, odds_ratio, share, **aim):
    population = {"prevalence": prevalence, "odds_ratio": odds_ratio}
    return population | {"distribution": f"binary:{share}"} | aim


# Each with its true answer. The first is also met from 12,500 to 15,300 rows.
NOT_MONOTONE = binary(0.01, 0.3, 0.05, calibration_slope=0.9), 16_700
BENT = binary(0.001, 0.1, 0.1, assurance=0.5), 346_000
STEPPED = binary(0.01, 0.2, 0.01, power=0.8), 111_000


def searched(asked, seed=20150312):
    """For the aim alone. The dips lie below the size at which single slopes are usable."""
    given = asked.get
    population = read_population(
        asked["prevalence"], None, asked["odds_ratio"], 1, asked["distribution"]
    )
    aims = read_aims(given("power"), None, None, given("calibration_slope"), given("assurance"))
    simulation = Simulation(population, build_estimator("cross_entropy"), seed, Progress(False))
    return search(Trials(simulation, aims)).crossing


@slow
@pytest.mark.parametrize(("asked", "truth"), [NOT_MONOTONE, pytest.param(*BENT, marks=slow)])
def test_a_rare_binary_x_is_sized_by_its_last_crossing(asked, truth):
    found = searched(asked)
    assert found.low <= truth <= found.high <= 1.07 * found.low


@slow
@pytest.mark.parametrize(("asked", "truth"), [NOT_MONOTONE, BENT, STEPPED])
def test_the_interval_covers_the_truth_for_a_rare_binary_x(asked, truth):
    assert margin_in_tables(round(0.97 * truth), asked) < 0
    assert all(margin_in_tables(round(n), asked) > 0 for n in truth * np.geomspace(1.02, 2, 20))
    answers = [searched(asked, seed) for seed in range(10)]
    assert sum(found.low <= truth <= found.high for found in answers) >= 8


@slow
def test_a_step_is_found_whatever_the_kind_of_x():
    """X is continuous, but the chance is 0.3, then 0.45, and passes 0.5 only at 1,000 rows."""

    def stepped(X, y, weights, rng):
        chance = 0.3 if weights.sum() < 900 else 0.45 if weights.sum() < 1000 else 0.6
        return 0, [math.log(2) * (1 if rng.random() < chance else 2)]

    found = sample_size(prevalence=0.2, odds_ratio=2, assurance=0.5, estimator=stepped)
    assert found.n == pytest.approx(1000, rel=0.015)


def power_in_the_limit(events, odds_ratio):
    """As the prevalence goes to 0, θ̂ is the mean of the events' X, whatever else is fitted."""
    seen = np.arange(1, 60)
    score = math.log(odds_ratio) * np.sqrt(seen)
    return stats.poisson.pmf(seen, events) @ (stats.norm.sf(Z - score) + stats.norm.sf(Z + score))


@slow
def test_a_strong_effect_among_ten_predictors_is_sized_however_rare_the_events():
    truth = optimize.brentq(lambda events: power_in_the_limit(events, 3) - 0.8, 1, 20)
    common, rare = (
        sample_size(prevalence=rate, odds_ratio=3, predictors=10, power=0.8)
        for rate in (1e-3, 1e-8)
    )
    assert rare.events == pytest.approx(truth, rel=0.035)
    assert rare._simulation.work < min(2 * common._simulation.work, 1e8)  # 1e8 is six seconds
    assert "chance of separation, at most" in rare.summary


@slow
def test_below_what_can_be_simulated_the_answer_is_a_bound():
    found = sample_size(prevalence=1e-8, odds_ratio=20, predictors=10, power=0.8)
    assert "are enough; fewer cannot be simulated" in found.summary.splitlines()[0]
    assert power_in_the_limit(found.events, 20) > 0.8
    assert found.events < 12
    assert power_in_the_limit(1e-8 * found.n_low, 20) < 0.8
    assert found._simulation.work < 1.5e8  # for two searches, since the null needs more events


def test_many_events_need_what_the_formula_says():
    """Rare events under a normal X each carry one unit of information."""
    found = sample_size(prevalence=1e-9, odds_ratio=0.5, se=0.0029)
    assert found.n_low == found.n == found.n_high
    assert 0 <= found.events - 0.0029**-2 < 1000  # the answer is rounded up to three digits


@slow
def test_the_most_demanding_aim_decides():
    asked = {"prevalence": 1e-8, "odds_ratio": 2, "power": 0.8}
    alone, lax, strict = (sample_size(**asked, se=se) for se in (None, 0.5, 0.1))
    assert lax.n == pytest.approx(alone.n, rel=0.05)
    assert strict.events == pytest.approx(100, rel=0.02)
    assert "demanding aim is 80% power" in lax.summary
    assert "demanding aim is a median standard error" in strict.summary


@slow
def test_an_aim_met_by_accident_must_stay_met():
    """This estimator is right in small and in large samples, and far too flat in between."""

    def erratic(X, y, weights, rng):
        return 0, [math.log(2) * (0.5 if 400 < weights.sum() < 5000 else 1)]

    found = sample_size(prevalence=0.2, odds_ratio=2, calibration_slope=0.9, estimator=erratic)
    assert (found.n_low, found.n, found.n_high) == (5000, 5000, 5000)


@slow
def test_a_slope_above_one_must_come_down():
    """Ridge divides θ̂ by about 1 + penalty/information, so the slope is 1.1 at ten penalties."""
    asked = {"prevalence": 1e-6, "odds_ratio": 2, "calibration_slope": 0.9}
    found = sample_size(**asked, estimator="ridge:penalty=20")
    assert found.events == pytest.approx(200, rel=0.06)


def test_the_least_size_can_be_the_answer():
    found = sample_size(prevalence=0.5, odds_ratio=2, se=100, estimator="firth")
    assert found.n == 3
    assert "No smaller size was tried" in " ".join(found.summary.split())


@pytest.mark.parametrize(
    ("distribution", "prevalence", "auc"),
    [("normal", 0.2, 0.85), ("exponential", 0.8, 0.7), ("binary:0.2", 0.1, 0.75)],
)
def test_the_effect_gives_the_auc_with_ties_as_half(distribution, prevalence, auc):
    theta = read_population(prevalence, auc, None, 1, distribution).theta
    X, y = FullData(prevalence, math.exp(theta), distribution).draw(400_000)
    assert roc_auc_score(y, X[:, 1]) == pytest.approx(auc, abs=0.004)
    reversed_effect = read_population(1 - prevalence, None, math.exp(-theta), 1, distribution)
    assert ideal_value(reversed_effect.at_any_size, "auc") == pytest.approx(auc, abs=1e-6)


def test_the_formulas_are_the_usual_ones():
    population = read_population(0.2, 0.85, None, 10, "normal")
    assert formulas.rows_for_shrinkage(population, 0.9) == pytest.approx(309, abs=2)  # pmsampsize

    truth = FullData(**TABLE)
    p = expit(truth.kappa + truth.theta * truth.x)
    woolf = np.sum(1 / (truth.mass * p) + 1 / (truth.mass * (1 - p)))
    population = read_population(TABLE["prevalence"], None, TABLE["odds_ratio"], 1, "binary:0.2")
    power, se = read_aims(0.9, 0.01, 0.1, None, None)
    assert se.formula(population) == pytest.approx(woolf / 0.1**2)
    distance = stats.norm.isf(0.005) + stats.norm.ppf(0.9)
    assert power.formula(population) == pytest.approx(woolf * (distance / truth.theta) ** 2)


def test_a_faint_effect_keeps_its_digits_in_the_shrinkage_formula():
    """Each event then adds θ² to the likelihood ratio statistic."""
    population = read_population(1e-8, None, math.exp(1e-8), 10, "normal")
    expected = 10 * 0.9 / (0.1 * 1e-8 * 1e-16)
    assert formulas.rows_for_shrinkage(population, 0.9) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("prevalence", "rarer"), [(1e-6, "event"), (1 - 1e-6, "non-event")])
def test_the_summary_counts_the_rarer_class(prevalence, rarer):
    found = sample_size(prevalence=prevalence, odds_ratio=1.01, se=0.01)
    assert found.n * 1e-6 == pytest.approx(0.01**-2, rel=0.011)
    assert f" {found.n * 1e-6:,.0f} {rarer}s expected" in found.summary.splitlines()[0]


@pytest.mark.slow
def test_a_good_median_slope_does_not_hide_bad_models():
    asked = {"prevalence": 0.01, "auc": 0.8, "calibration_slope": 0.5}
    found = sample_size(**asked, estimator="balanced")
    assert fitted(found.without_safeguards, "calibration_slope")["low"] < 0.5
    assert found.without_safeguards.n < found.n
    assert "usable calibration slopes" in found.summary
    # Equal weights predict a rate near one half.
    assert fitted(found, "calibration_intercept")["median"] < -4
    assert "risks will be too high" in found.summary
    sound = sample_size(**asked, se=0.05).summary
    assert "usable" not in sound and "too high" not in sound
