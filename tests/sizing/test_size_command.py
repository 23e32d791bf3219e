"""What `noiselevel size` accepts, refuses, prints and writes."""

import math
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from noiselevel import sample_size
from noiselevel.cli import main
from noiselevel.errors import Refusal
from noiselevel.report import progress_line
from noiselevel.sizing import figure, simulation, trials

ASKED = {"prevalence": 1e-4, "odds_ratio": 1.3, "power": 0.8}
OPTIONS = ["--prevalence", "1e-4", "--odds-ratio", "1.3", "--power", "0.8"]


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*options):
        monkeypatch.setattr(sys, "argv", ["noiselevel", "size", *map(str, options)])
        main()
        return capsys.readouterr()

    return run


def never_fits(X, y, weights, rng):
    return math.nan, [math.nan]


def by_auc(auc, **others):
    return {"odds_ratio": None, "auc": auc} | others


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"prevalence": 0}, "prevalence is 0; it must lie strictly between 0 and 1"),
        ({"prevalence": 20}, "prevalence is 20"),
        ({"prevalence": math.nan}, "prevalence is nan"),
        ({"prevalence": "rare"}, "must be one number"),
        ({"prevalence": 1e-300}, "seldom hold both outcomes"),
        ({"odds_ratio": None}, "as `auc` or as `odds_ratio`"),
        ({"auc": 0.7}, "not both"),
        ({"odds_ratio": 1}, "no effect"),
        ({"odds_ratio": -0.3}, "odds ratio is -0.3"),
        (by_auc(0.5), "no effect"),
        (by_auc(0.3), "`odds_ratio` below 1"),
        (by_auc(1), "auc is 1"),
        # Every event then has X = 1, and ties with three tenths of the non-events.
        (by_auc(0.9, distribution="binary:0.3"), r"above 0\.85, since tied values count half"),
        ({"power": None}, "at least one aim"),
        ({"power": 80}, "power is 80"),
        ({"power": 0.05}, "above alpha"),
        ({"power": 0.99999}, "can resolve"),
        ({"alpha": 0}, "alpha is 0"),
        ({"alpha": 5e-324}, "must be above 1e-300"),
        ({"alpha": 0.01, "power": None, "se": 0.1}, "so give `power`"),
        ({"distribution": "normal:scale=2"}, "as in norm:scale=2"),
        ({"estimator": {"ratio": 2}}, "{'ratio': 2}, which names no method"),
        ({"se": 0}, "se is 0"),
        ({"calibration_slope": 1}, "no sample size gives exactly"),
        ({"assurance": 1}, "assurance is 1"),
        ({"predictors": 0}, "from 1 to 51"),
        ({"predictors": 2.5}, "whole number"),
        ({"seed": -1}, "seed is -1"),
        ({"distribution": "gauss"}, "choose from normal.*binary:SHARE"),
        ({"distribution": "binary"}, "as in binary:0.1"),
        ({"distribution": "binary:1"}, "as in binary:0.1"),
        ({"distribution": "gamma:2"}, "name=number"),
        ({"distribution": "gamma:b=2"}, "gamma needs a"),
        ({"estimator": "lasso"}, "choose from cross_entropy"),
        ({"estimator": "ridge:alpha=1"}, "it takes penalty"),
        ({"estimator": "ridge"}, "reports no standard error"),
        ({"se": 1e-9}, "no n up to 1e15.*formula asks for 1e22 rows"),
        ({"se": 1e-200}, "no n up to 1e15.*asks for more than 1e308 rows"),
        ({"prevalence": 1e-14}, "with 10 events, the power is"),
        ({"estimator": never_fits}, "never_fits failed on every sample. It gave no finite result"),
        ({"estimator": lambda *_: 1 / 0}, "failed on every sample. It raised ZeroDivisionError"),
        ({"prevalence": 1e-15}, "samples give no estimate.*one_class"),
        # For rare events focal loss aims at θ/(1 + γ).
        (
            {"prevalence": 1e-10, "power": None, "assurance": 0.8, "estimator": "focal:gamma=1"},
            "tends to 2 and not to 1",
        ),
        (
            {"predictors": 3, "estimator": "squared_error", "prevalence": 1e-12},
            "squared error cannot.*outermost",
        ),
    ],
)
def test_a_refusal_names_its_cause(changes, cause):
    with pytest.raises(Refusal, match=cause):
        sample_size(**ASKED | changes)


def test_the_command_refuses_without_a_traceback(command, tmp_path):
    with pytest.raises(SystemExit, match="noiselevel: no n up to 1e15"):
        command(*OPTIONS, "--se", "1e-9", "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_the_command_and_the_function_agree_for_a_seed(command):
    first, second = (sample_size(**ASKED, se=0.01, seed=seed).summary for seed in (1, 2))
    assert command(*OPTIONS, "--se", 0.01, "--seed", 1).out == first != second


def test_a_distribution_can_be_text_or_scipy():
    asked = ASKED | {"power": None, "se": 0.01}
    for text, frozen in (("binary:0.1", stats.bernoulli(0.1)), ("norm:scale=2", stats.norm(0, 2))):
        by_text, by_scipy = (sample_size(**asked, distribution=x).n for x in (text, frozen))
        assert by_text == pytest.approx(by_scipy, rel=0.01)
    assert by_text == pytest.approx(1 / (1e-4 * 2**2 * 0.01**2), rel=0.01)


@pytest.mark.slow
def test_out_holds_the_curve_and_is_replaced_whole(command, tmp_path):
    printed = command(*OPTIONS, "--se", 0.2, "--out", tmp_path).out
    assert printed.startswith((tmp_path / "summary.txt").read_text())
    curve = pd.read_csv(tmp_path / "curve.csv")
    power, se = (curve[curve["aim"] == aim] for aim in ("power", "se"))
    # Rare events under a normal X each carry one unit of information.
    wald = stats.norm.sf(1.96 - math.log(1.3) * np.sqrt(power["events"]))
    assert power["value"].to_numpy() == pytest.approx(wald, abs=0.03)
    assert se["value"].to_numpy() == pytest.approx(se["events"] ** -0.5, rel=0.02)
    assert curve["value"].between(curve["low"], curve["high"]).all()

    before = (tmp_path / "figure.png").read_bytes()
    # Most of this curve's smaller samples are separated, and have no median.
    found = sample_size(prevalence=0.3, odds_ratio=2, se=50, out=tmp_path)
    assert np.isinf(found.curve["value"]).any()
    assert pd.read_csv(tmp_path / "curve.csv")["n"].tolist() == found.curve["n"].tolist()
    assert (tmp_path / "figure.png").read_bytes() != before
    assert len(list(tmp_path.glob("[!.]*"))) == 7


def test_out_spares_a_file_of_the_users(command, tmp_path):
    (tmp_path / "curve.csv").write_text("mine")
    with pytest.raises(SystemExit, match=r"would overwrite 'curve\.csv'"):
        command(*OPTIONS, "--out", tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


@pytest.mark.slow
def test_only_a_search_that_lasts_shows_progress(command, monkeypatch, capsys):
    monkeypatch.setattr(simulation, "_PAUSE", math.inf)
    assert not command(*OPTIONS).err
    monkeypatch.setattr(simulation, "_PAUSE", 0)
    monkeypatch.setattr(progress_line, "_LEAST_PAUSE", 0)
    assert "Narrowing" in command(*OPTIONS).err
    sample_size(**ASKED, progress=False)
    assert not capsys.readouterr().err


@pytest.mark.slow
def test_a_search_that_runs_out_of_work_says_so(monkeypatch):
    monkeypatch.setattr(trials, "BUDGET", 5e6)
    found = sample_size(prevalence=0.2, auc=0.6, calibration_slope=0.9)
    assert found.n_high - found.n_low > 0.06 * found.n
    assert "reached its limit of work" in " ".join(found.summary.split())


@pytest.mark.slow
def test_a_dear_estimator_gets_fewer_samples(monkeypatch):
    """Its samples take over ten times as long, and so must count for as much in the budget."""
    monkeypatch.setattr(trials, "BUDGET", 1.5e8)
    asked = {"prevalence": 0.3, "auc": 0.85, "predictors": 5, "assurance": 0.5}
    cheap, found = (sample_size(**asked, estimator=e) for e in ("cross_entropy", "squared_error"))
    assert found.samples < cheap.samples / 5
    assert found._simulation.work < 3 * trials.BUDGET
    assert "reached its limit of work" in " ".join(found.summary.split())


def test_the_figure_marks_the_deciding_aim_and_counts_the_rarer_class():
    found = sample_size(prevalence=0.999, odds_ratio=2, power=0.8, se=0.01)
    curve = pd.DataFrame(
        {"aim": name, "n": found.n, "value": 0.5, "low": 0.4, "high": 0.6}
        for name in ("power", "se")
    )
    panels = figure.page(curve, found._answer).axes
    assert [ax.get_title() for ax in panels] == ["", "This aim decides"]
    (top,) = panels[0].child_axes
    assert top.get_xlabel() == "expected non-events"
    assert float(top.get_xticklabels()[0].get_text().replace(",", "")) == round(found.n / 1000)


@pytest.mark.slow
def test_a_formula_that_does_not_apply_gives_no_size():
    summary = sample_size(prevalence=0.3, auc=0.99, calibration_slope=0.5).summary
    assert "formula for the slope does not apply" in " ".join(summary.split())


@pytest.mark.slow
def test_a_curve_that_stays_at_the_aim_is_refused(monkeypatch):
    def right_half_of_the_time(X, y, weights, rng):
        chance = 1 if weights.sum() > 1e12 else 0.5 if weights.sum() > 100 else 0
        return 0, [math.log(2) * (1 if rng.random() < chance else 2)]

    asked = {"prevalence": 0.2, "odds_ratio": 2, "assurance": 0.5}
    monkeypatch.setattr(trials, "BUDGET", 1e7)
    with pytest.raises(Refusal, match="changes so slowly with n"):
        for seed in range(1, 9):  # noise can pass for a rise
            sample_size(**asked, estimator=right_half_of_the_time, seed=seed)
