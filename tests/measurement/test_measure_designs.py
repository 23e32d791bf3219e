"""Groups, counts, trials and weights beside statsmodels, and the coefficients' intervals."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.special import expit, ndtr
from scipy.stats import chi2

from noiselevel import measure
from noiselevel.data.cases import Cases
from noiselevel.data.design import build_design
from noiselevel.data.options import Options
from noiselevel.data.table import build_table
from noiselevel.errors import SettingsError
from noiselevel.measurement.inference.cross_validation import assign_folds
from noiselevel.measurement.inference.scoring import score
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.pipeline.settings.schema import load
from tables import assert_same, entropy, of, simulated, words

DATA = Path(__file__).parents[1] / "reference"
FRAME = simulated(400, intercept=-1.5).assign(
    g=np.arange(400) % 57, w=np.random.default_rng(1).lognormal(size=400), n=1 + np.arange(400) % 4
)
X = sm.add_constant(FRAME[["a", "b"]])


def assert_matches(result, peer, limits=False, error=1e-5):
    found = of(result, "cross_entropy")
    assert found["estimate"].tolist() == pytest.approx(list(peer.params))
    assert found["se"].tolist() == pytest.approx(list(peer.bse), rel=error)
    if limits:
        assert found[["low", "high"]].to_numpy() == pytest.approx(peer.conf_int().to_numpy(), 1e-5)


def binomial(y, design=X, **weights):
    return sm.GLM(y, design, family=sm.families.Binomial(), **weights)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
def test_groups(weighted):
    result = measure(FRAME, "y", ["a", "b"], group="g", weights="w" if weighted else None)
    model = binomial(1.0 * FRAME["y"], var_weights=FRAME["w"] if weighted else None)
    peer = model.fit(cov_type="cluster", cov_kwds={"groups": FRAME["g"]})
    assert_matches(result, peer, error=0.02)  # its factor for few groups is the same for each term


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
def test_weights_in_any_unit():
    result = measure(FRAME, "y", ["a", "b"], weights="w")
    assert_matches(result, binomial(1.0 * FRAME["y"], var_weights=FRAME["w"]).fit(cov_type="HC0"))
    rate = np.average(FRAME["y"], weights=FRAME["w"])
    assert result.losses["base_rate"][1] == pytest.approx(np.sqrt(rate * (1 - rate)))
    assert_same(measure(FRAME.assign(w=1e6 * FRAME["w"]), "y", ["a", "b"], weights="w"), result)


def test_counts_give_the_result_of_their_cases():
    frame = FRAME.round()
    result = measure(frame, "y", ["a", "b"], counts="n")
    peer = binomial(1.0 * frame["y"], X.round(), freq_weights=frame["n"]).fit()
    assert_matches(result, peer)
    assert_same(result, measure(frame.loc[frame.index.repeat(frame["n"])], "y", ["a", "b"]))


@pytest.mark.parametrize("size", [3000, 10**13])
def test_trials(size):
    dose = np.arange(12.0)
    events = np.random.default_rng(0).binomial(size, expit(0.4 * dose - 8))
    result = measure(pd.DataFrame({"dose": dose, "y": events, "n": size}), "y", trials="n")
    design = sm.add_constant(pd.Series(dose))
    peer = binomial(np.column_stack([events, size - events]), design).fit()
    assert_matches(result, peer, limits=size > 3000)
    assert f"{events.sum():,} events in {12 * size:,} trials" in words(result)
    assert 0 < entropy(result)["gain_in_sample"] - entropy(result)["gain"] < 20 / size
    assert "independent trials" not in words(result)


def test_trials_that_are_not_independent_become_groups():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=40), "n": 5000})
    frame["y"] = rng.binomial(5000, 0.01 * rng.lognormal(size=40))
    result = measure(frame, "y", trials="n")
    assert "as much as independent trials" in words(result)
    assert_same(result, measure(frame.assign(g=range(40)), "y", trials="n", group="g"))
    assert entropy(result)["p_value"] > 0.05


def test_columns_that_restate_the_counts_are_left_out():
    frame = pd.DataFrame({"x": range(12), "n": 900, "y": np.arange(12) ** 2 % 17})
    derived = frame.assign(alive=900 - frame["y"], percent=(frame["y"] / 9).round(2))
    assert_same(measure(derived, "y", trials="n"), measure(frame, "y", trials="n"))


@pytest.mark.parametrize("groups", [4, 8])
def test_a_few_groups_can_show_a_strong_effect(groups):
    frame = simulated(1500).assign(g=np.arange(1500) % groups)
    assert entropy(measure(frame, "y", group="g"))["verdict"] == "learned"


@pytest.mark.parametrize("options", [{"group": "g"}, {"group": "g", "time": "w"}, {"counts": "n"}])
def test_no_case_is_judged_by_a_fit_that_saw_it_or_its_group(options):
    design = build_design(build_table(FRAME, Options("y", ["a", "b"], **options)))
    folds, judged = assign_folds(design.cases), 0
    pieces, fold = folds.pieces.take(folds.pieces.judged), folds.fold[folds.pieces.judged]
    for number in np.unique(fold):
        training = folds.training(design.points.design, number)
        seen = (training.positives + training.negatives)[0]
        held_out = pieces.take(fold == number)
        judged += held_out.count.sum()
        if "group" in options:
            assert not set(held_out.group) & set(design.cases.group[seen > 0])
        if "time" in options:
            assert not seen[design.cases.later].any()
        else:
            assert seen.sum() + held_out.count.sum() == design.cases.count.sum()
    assert judged == design.cases.count.sum() / (4 if "time" in options else 1)


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"counts": "n", "trials": "g"}, "`counts` and `trials` cannot be combined"),
        ({"weights": "w", "prevalence": 0.1}, "`weights` and `prevalence` cannot be combined"),
        ({"time": "g", "prevalence": 0.1}, "`time` and `prevalence` cannot be combined"),
        ({"trials": "n", "positive": "1"}, "`trials` and `positive` cannot be combined"),
        ({"predictions": ["a"], "predictors": ["b"]}, "cannot be combined"),
    ],
)
def test_options_that_clash_are_refused_before_a_run_too(options, cause):
    with pytest.raises(ValueError, match=cause):
        measure(FRAME, "y", **options)
    with pytest.raises(SettingsError, match=cause):
        load({"datasets": [{"name": "d", "file": "d.csv", "outcome": "y", **options}]})


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"time": "g", "predictors": ["g"]}, "'g' is given twice"),
        ({"weights": "a"}, "'a' has -0.535.* in row 2; a weight cannot be negative"),
        ({"counts": "w"}, "in row 0; a count must be a whole number"),
        ({"outcome": "g", "trials": "n"}, "'g' has 4 in row 4; that is more than its 'n'"),
        ({"outcome": "n"}, "give the column of trials"),
        ({"time": "label"}, "has 'x' in row 0; a time must be a number or a date"),
        ({"group": "label"}, "one value only"),
    ],
)
def test_a_column_that_cannot_serve_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        measure(FRAME.assign(label="x"), **{"outcome": "y"} | options)


@pytest.mark.parametrize("outcome", ["rare", "separated"])
def test_firths_intervals_match_logistf(outcome):
    result = measure(pd.read_csv(DATA / "small_table.csv"), outcome, ["x1", "x2", "x3"])
    expected = pd.read_csv(DATA / "logistf_limits.csv").query("outcome == @outcome")
    assert of(result, "firth")[["low", "high"]].to_numpy() == pytest.approx(
        expected[["low", "high"]].to_numpy(), rel=1e-5
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_deviance_rises_by_the_quantile_at_each_limit(seed):
    frame = simulated(120, seed, intercept=-3).assign(b=lambda f: np.exp(f["b"]))
    design, y = sm.add_constant(frame[["a", "b"]]).to_numpy(), frame["y"].to_numpy()
    least = -sm.Logit(y, design).fit(disp=0).llf

    def loss(others, term, limit):
        logit = design @ np.insert(others, term, limit)
        return np.sum(np.logaddexp(0, logit) - y * logit)

    limits = of(measure(frame, "y"), "cross_entropy")[["low", "high"]].to_numpy()
    for (term, _), limit in np.ndenumerate(limits):
        rise = minimize(loss, np.zeros(2), (term, limit)).fun - least
        assert 2 * rise == pytest.approx(chi2.ppf(0.95, 1), abs=1e-4)


def test_a_term_that_one_group_determines_gets_no_interval_of_zero_width():
    alone = pd.DataFrame({"g": 0, "x": [1] * 4 + [-1] * 4, "y": [1, 1, 1, 0, 1, 0, 0, 0]})
    others = pd.DataFrame({"g": np.arange(2, 82) // 2, "x": 0, "y": [1, 1, 0, 0] * 20})
    result = measure(pd.concat([alone, others], ignore_index=True), "y", group="g")
    slope = result.coefficients.query("estimator == 'cross_entropy' and term == 'x'").iloc[0]
    assert slope["estimate"] == pytest.approx(np.log(3))
    assert slope[["se", "low", "high", "p_value"]].isna().all()


def test_the_interval_of_a_loss_covers_when_a_few_large_groups_hold_the_events():
    rng, logit, covered = np.random.default_rng(0), -3.5, 0
    risk = np.logaddexp(0, logit) - expit(logit) * logit
    for _ in range(1000):
        group = np.repeat(np.arange(40), np.ceil(rng.lognormal(3.4, 1, 40)).astype(int))
        latent = 0.2**0.5 * rng.normal(size=40)[group] + 0.8**0.5 * rng.normal(size=len(group))
        cases = Cases(ndtr(latent) < expit(logit), *np.ones((2, len(group))), group)
        found = score(cases, np.full(len(group), logit), logit, CROSS_ENTROPY).risk
        covered += found.low < risk < found.high
    assert 920 <= covered <= 970
