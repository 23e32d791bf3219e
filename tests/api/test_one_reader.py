"""The command, the config and Python read an estimator, a distribution and an option alike."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import noiselevel
from noiselevel.cli import main
from noiselevel.errors import SettingsError
from noiselevel.estimators.minimiser import MAXIMUM_LIKELIHOOD
from noiselevel.pipeline.settings.schema import load
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.population import OnePredictor
from noiselevel.simulation.replicates import Replicates

RNG = np.random.default_rng(3)
FRAME = pd.DataFrame({"a": RNG.normal(size=600), "b": RNG.normal(size=600)})
FRAME["y"] = RNG.random(600) < expit(1.5 * FRAME["a"] - 2)
RIDGE, MODEL = "ridge:penalty=10", {"n": 500, "theta": 1, "lam": 40, "sigma": 1, "replicates": 5}
PLAIN = {"name": "plain", "predictors": 2, "auc": 0.7, "prevalence": 0.1}


def test_an_estimators_text_gives_one_fit_everywhere(tmp_path, monkeypatch):
    X, y = FRAME[["a", "b"]], FRAME["y"]
    peer = pytest.approx(LogisticRegression(C=0.1, tol=1e-10).fit(X, y).coef_[0], abs=1e-5)
    assert noiselevel.fit(X, y, RIDGE).coef == peer
    classifier = noiselevel.LogisticClassifier(RIDGE)
    assert classifier.fit(X, y).coef_[0] == peer
    assert classifier.get_params()["estimator__penalty"] == 10
    measured = noiselevel.measure(FRAME, "y", estimators=RIDGE).coefficients
    assert measured["estimate"].to_numpy()[-2:] == peer

    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("t.csv", index=False)
    monkeypatch.setattr(
        "sys.argv", ["", "measure", "t.csv", "--outcome", "y", "--estimators", RIDGE]
    )
    main()
    assert pd.read_csv("t-noiselevel/coefficients.csv")["estimate"].to_numpy()[-2:] == peer

    (entry,) = load({"estimators": [RIDGE]}).estimators
    as_text, as_entry = (
        noiselevel.simulate_fits(**MODEL, estimator=given)
        for given in (RIDGE, {"method": "ridge", "penalty": 10})
    )
    assert (entry.name, entry.penalty) == ("ridge", 10) and as_text.equals(as_entry)


def test_a_files_name_is_an_estimator_in_the_config():
    (entry,) = load({"estimators": ["code/mine.py"]}).estimators
    assert (entry.name, entry.file, entry.function) == ("mine", "code/mine.py", "fit")


def test_a_distributions_text_gives_its_model():
    values = noiselevel.population(n=500, theta=1, lam=40, sigma=1, distribution="binary:0.1")
    (kappa,) = values["kappa"]
    assert 0.9 * expit(kappa) + 0.1 * expit(kappa + 1) == pytest.approx(40 / 500)


@pytest.mark.parametrize("text", ["binary:0.1", "gamma:a=2", "t5"])
def test_a_distributions_text_gives_the_same_samples_in_the_config_and_in_python(text):
    (entry,) = load({"distributions": [text]}).distributions
    configured = Model(500, 1, 40, 1, "exact", entry.predictor.build())
    samples = Replicates(OnePredictor(configured), 20150312, 0, 5)
    fits = samples.fit(MAXIMUM_LIKELIHOOD)
    assert list(fits["theta_hat"]) == list(
        noiselevel.simulate_fits(**MODEL, distribution=text)["theta_hat"]
    )


@pytest.mark.parametrize(
    "ask",
    [
        lambda p: noiselevel.measure(FRAME, "y", prevalence=p),
        lambda p: noiselevel.sample_size(prevalence=p, auc=0.7, power=0.8),
        lambda p: noiselevel.simulate_fits(population=PLAIN | {"prevalence": p}, n=100),
        lambda p: load({"populations": [PLAIN | {"prevalence": p}]}),
        lambda p: load({"datasets": [{"name": "a", "file": "a", "outcome": "y", "prevalence": p}]}),
    ],
)
def test_a_percentage_for_a_prevalence_gets_the_same_advice(ask):
    with pytest.raises((ValueError, SettingsError), match="between 0 and 1, so write 2%"):
        ask(2)


def test_sample_size_takes_a_tables_options():
    frame, keys = FRAME.assign(w=RNG.uniform(1, 3, 600)), {"weights": "w", "exclude": "b"}
    asked = {"outcome": "y", "n": 300, "progress": False}
    by_keyword = noiselevel.sample_size(population=frame, **keys, **asked).summary
    assert by_keyword == noiselevel.sample_size(population={"file": frame, **keys}, **asked).summary
    assert by_keyword != noiselevel.sample_size(population=frame, exclude="b", **asked).summary
    with pytest.raises(TypeError, match="wieghts"):
        noiselevel.sample_size(population=frame, wieghts="w", **asked)
