"""Stated populations, against quadrature, closed forms and plain draws."""

import json
import math
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from noiselevel.errors import Refusal
from noiselevel.population_entries.building import assume, read_argument
from noiselevel.population_entries.entry import PopulationEntry
from noiselevel.populations.weighted_rows.targets import Targets

REFERENCE = Path(__file__).parents[1] / "reference"
SHARES = {"never": 0.6, "former": 0.3, "current": 0.1}


def built(**keys):
    entry, _ = read_argument(keys)
    return assume(entry, Path()).population(entry.variants[0])


def test_a_file_gives_the_population_that_plain_draws_do():
    population = built(file=REFERENCE / "clinic.yaml", test="Smoking[current]")
    assert population.terms[:4] == ("age", "male", "smoking[former]", "smoking[current]")
    assert population.tested == 3
    odds_ratios = [1.8, 1.3, 1.2, 1.8, 1.5, 1.6, 2, 2, 1.3, 1.1, 1]
    assert np.exp(population.coefficients[1:]) == pytest.approx(odds_ratios)

    rng = np.random.default_rng(0)
    z = math.sqrt(0.2) * rng.normal(size=400_000) + math.sqrt(0.8) * rng.normal(size=(10, 400_000))
    u = stats.norm.cdf(z)
    smoking = [(u[2] > 0.55) & (u[2] <= 0.85), u[2] > 0.85]
    diseases = u[3:7] > 1 - np.array([0.15, 0.08, 0.03, 0.01])[:, None]
    X = np.vstack([z[0], z[1] > 0, smoking, diseases, np.exp(z[7:9] / 2), z[9]])
    risk = expit(population.coefficients[0] + np.log(odds_ratios) @ X)
    assert risk.mean() == pytest.approx(0.02, rel=0.01)
    rows = population.rows
    assert rows.design[1:] @ rows.share == pytest.approx(X.mean(axis=1), abs=0.005)
    y, weight = np.repeat([1, 0], len(risk)), np.append(risk, 1 - risk)
    auc = roc_auc_score(y, np.tile(risk, 2), sample_weight=weight)
    assert population.auc == pytest.approx(auc, abs=0.003)


def test_a_number_of_predictors_has_the_binormal_effects():
    population = built(predictors=6, prevalence=1e-7, auc=0.78)
    assert population.terms == ("x1", "x2", "x3", "x4", "x5", "x6")
    each = math.sqrt(2 / 6) * stats.norm.ppf(0.78)
    assert population.coefficients[1:] == pytest.approx([each] * 6, rel=0.005)


def test_a_matrix_gives_each_pair_its_correlation():
    matrix = np.array([[1, 0.6, -0.3], [0.6, 1, 0], [-0.3, 0, 1]])
    rows = built(predictors=3, prevalence=0.1, auc=0.7, correlation=matrix).rows
    assert np.cov(rows.design[1:], aweights=rows.share) == pytest.approx(matrix, abs=0.01)


def test_a_file_is_read_as_typed_and_the_entry_prevails(tmp_path):
    (tmp_path / "own.YML").write_text(
        "prevalence: [1e-3, 0.02]\nauc: 0.6\npredictors:\n"
        "  - {name: no, shares: {yes: 0.33, 010: 0.33, 1.50: 0.33}, odds_ratio: {010: 3}}\n"
    )
    entry = PopulationEntry(name="own", file="own.YML", auc=[0.65, 0.7])
    merged = entry.with_file(tmp_path)
    assert merged.variants == [Targets(p, auc) for p in (0.001, 0.02) for auc in (0.65, 0.7)]
    passed_on = json.loads(json.dumps(merged.model_dump(), sort_keys=True))
    assumption = assume(PopulationEntry(**passed_on), Path())
    assert assumption.terms == ("no[010]", "no[1.50]")
    rows = assumption.population(merged.variants[0]).rows
    assert rows.design[1:] @ rows.share == pytest.approx([1 / 3, 1 / 3], abs=0.002)
    with pytest.raises(Refusal, match="several populations"):
        assumption.population(Targets())


@pytest.mark.parametrize(
    ("line", "cause"), [("correlation:", "correlation has no value"), ("aux: 0.7", "the key 'aux'")]
)
def test_a_mistake_in_a_file_is_refused(tmp_path, line, cause):
    (tmp_path / "own.yaml").write_text(f"prevalence: 0.1\nauc: 0.7\npredictors: 2\n{line}\n")
    with pytest.raises(Refusal, match=cause):
        built(file=tmp_path / "own.yaml")


def one(**keys):
    return {"predictors": [{"name": "x", **keys}]}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"prevalence": None}, "needs a `prevalence`"),
        ({"prevalence": 2}, "write 2% as 0.02"),
        ({"prevalence": 1e-20}, "seldom hold both outcomes"),
        ({"auc": 0.4}, "at least 0.5"),
        ({"auc": 0.8, **one()}, "no predictor has an effect"),
        ({"auc": 0.9, **one(distribution="binary:0.5", odds_ratio=2)}, "AUC above 0.75"),
        ({"predictors": 3}, "needs an `auc`"),
        ({"predictors": 201}, "from 1 to 200"),
        ({"predictors": []}, "from 1 to 200"),
        ({"predictors": ["age"]}, "give its `file`"),
        ({"predictors": [{"name": "x"}, {"name": "X"}]}, "'x' is a duplicate"),
        ({"predictors": [{"name": "x"}, {"name": "theta"}]}, "se_theta"),
        ({"predictors": 3, "auc": 0.7, "correlation": -0.6}, "between -0.5 and 1"),
        ({"predictors": 2, "auc": 0.7, "correlation": [[1, 2], [2, 1]]}, "not positive definite"),
        ({"correlation": [[1, 0], [0]]}, "square matrix"),
        ({"correlation": [[1, 0], [0, 1]]}, "each of 1 predictors"),
        ({"colour": "red"}, "no such key"),
        ({"outcome": "y"}, "A table or a generator needs its `file`"),
        ({"file": "absent.yaml"}, "absent.yaml cannot be read"),
        ({"test": "x", **one(shares=SHARES)}, "one of these: 'x[former]', 'x[current]'"),
        (one(odds=2), "'odds' is no key of a predictor"),
        (one(odds_ratio=None), "odds_ratio has no value"),
        (one(odds_ratio=0), "predictors[0].odds_ratio is 0"),
        (one(odds_ratio={"a": 2}), "needs the levels' `shares`"),
        (one(distribution="binary:1.5"), "in the predictor 'x', binary needs"),
        (one(distribution="binary:1e-40"), "one value only"),
        (one(shares={"a": 55, "b": 45}), "add up to 100"),
        (one(shares={"a": 1, "b": 0}), "greater than 0"),
        (one(shares={"a": 1}), "at least two levels"),
        (one(shares=[0.5, 0.5]), "name each level"),
        (one(shares=SHARES, distribution="normal"), "not both"),
        (one(shares=SHARES, odds_ratio=2), "as in {former: 2}"),
        (one(shares=SHARES, odds_ratio={"ex": 2}), "no level 'ex'"),
        (one(shares=SHARES, odds_ratio={"never": 2}), "reference level"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(keys, cause):
    with pytest.raises(Refusal, match=re.escape(cause)):
        built(**{"prevalence": 0.01, **one(odds_ratio=2), **keys})


def test_an_entry_is_checked_without_the_slow_libraries():
    code = "import sys, noiselevel.population_entries.entry\n"
    code += "print({'scipy', 'pandas'} & {*sys.modules})"
    source = Path(__file__).parents[2] / "workflow"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=source).strip() == b"set()"
