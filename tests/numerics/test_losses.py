import mpmath as mp
import numpy as np
import pytest

from noiselevel.estimators.firth.penalised_likelihood import penalised_loss
from noiselevel.estimators.models import Lines
from noiselevel.metrics.evaluation import excess_risks
from noiselevel.numerics.losses import LOSSES, FocalLoss, Loss
from noiselevel.numerics.newton import expected_hessian, total_loss
from noiselevel.numerics.points import Points
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.population import OnePredictor

OBJECTIVES = {name: total_loss(loss) for name, loss in LOSSES.items()} | {"firth": penalised_loss}
OF_A_NEGATIVE = {
    "squared_error": lambda z: 1 / (1 + mp.exp(-z)) ** 2,
    "cross_entropy": lambda z: mp.log1p(mp.exp(z)),
}


def excess(name, truth, predicted):
    loss, p = OF_A_NEGATIVE[name], 1 / (1 + mp.exp(-truth))
    return p * (loss(-predicted) - loss(-truth)) + (1 - p) * (loss(predicted) - loss(truth))


@pytest.mark.parametrize("name", OBJECTIVES)
def test_derivatives_match_finite_differences(name):
    rng = np.random.default_rng(3)
    points = Points(rng.normal(size=(20, 3, 15)), *rng.exponential(size=(2, 20, 15)))
    beta = rng.normal(size=(20, 3))
    here = OBJECTIVES[name](points, beta)
    for j, step in enumerate(1e-5 * np.eye(3)):
        up, down = (OBJECTIVES[name](points, beta + sign * step) for sign in (1, -1))
        assert here.gradient[:, j] == pytest.approx((up.value - down.value) / 2e-5, abs=1e-6)
        assert here.hessian[:, j] == pytest.approx((up.gradient - down.gradient) / 2e-5, abs=1e-6)


@pytest.mark.parametrize("name", LOSSES)
def test_expected_hessian_is_the_hessian_when_outcomes_follow_the_fit(name):
    x, beta = np.linspace(-3, 3, 9)[None], np.array([[-1.0, 2.0]])
    p = 1 / (1 + np.exp(1 - 2 * x))
    points = Points.on_line(x, p, 1 - p)
    observed = OBJECTIVES[name](points, beta).hessian
    assert expected_hessian(points, beta, LOSSES[name]) == pytest.approx(observed)


@pytest.mark.parametrize("name", LOSSES)
def test_the_defining_derivatives_match_mpmath(name):
    loss, logits = LOSSES[name], np.array([-60.0, -3, 0, 0.4, 2, 30])
    with mp.workdps(60):
        first, second = ([mp.diff(OF_A_NEGATIVE[name], z, n) for z in logits] for n in (1, 2))
    assert loss.log_first(logits) == pytest.approx([float(mp.log(d)) for d in first], abs=1e-12)
    assert loss.curvature(logits) == pytest.approx(np.divide(second, first).astype(float))


@pytest.mark.parametrize("loss", LOSSES.values(), ids=LOSSES)
def test_faster_forms_agree_with_the_definition(loss):
    rng = np.random.default_rng(2)
    logit, truth = rng.normal(0, 3, (2, 4, 9))
    weights = rng.exponential(size=(2, 4, 9))
    (own, other), (plain, plain_other) = (
        [terms(loss, z, *weights) for z in (logit, truth)]
        for terms in (type(loss).terms, Loss.terms)
    )
    assert own.value - other.value == pytest.approx(plain.value - plain_other.value)
    assert np.array(own[1:]) == pytest.approx(np.array(plain[1:]))
    assert loss.excess(truth, logit) == pytest.approx(Loss.excess(loss, truth, logit))
    assert (loss.excess(truth, logit) > 0).all() == loss.proper


@pytest.mark.parametrize("name", LOSSES)
def test_values_keep_their_digits_at_any_logit(name):
    logits = np.array([-1e5, -800, -41, -39, -3, 0, 2, 50, 1e5])
    expected = [float(mp.log(OF_A_NEGATIVE[name](mp.mpf(z)))) for z in logits]
    assert LOSSES[name].log_value(logits) == pytest.approx(expected, rel=1e-13, abs=1e-15)


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("truth", [-30.0, -1.0, 0.0, 25.0])
def test_excess_keeps_its_digits_near_the_truth(name, truth):
    predicted = truth + np.array([-40, -0.9, 1e-7, 0.3, 60])
    with mp.workdps(80):
        expected = [float(excess(name, mp.mpf(truth), mp.mpf(z))) for z in predicted]
    found = LOSSES[name].excess(np.full(5, truth), predicted)
    assert found == pytest.approx(expected, rel=1e-7, abs=0)


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize(
    "model, slope, crossing",
    [(Model(10**12, 1, 10, 1), 1.3, 20), (Model(10**4, -1, 10, 10), -400, -3.0)],
)
def test_excess_risk_against_mpmath(name, model, slope, crossing):
    fitted = np.array([[-slope * crossing, slope / model.sigma]])
    (found,) = excess_risks(OnePredictor(model), Lines(fitted))[f"excess_{name}"]
    cuts = {*range(-12, 13), *(crossing + d for d in (-0.1, -0.01, 0.01, 0.1))}
    with mp.workdps(40):
        expected = mp.quad(
            lambda x: (
                mp.npdf(x)
                * excess(name, model.kappa + model.slope * x, slope * (x - crossing))
                / found
            ),
            sorted(cuts),
            method="gauss-legendre",
            maxdegree=4,
        )
    assert float(expected) == pytest.approx(1, rel=1e-5)


@pytest.mark.parametrize("gamma", [0, 0.5, 2, 10])
def test_focal_terms_agree_with_the_logarithms_that_define_the_loss(gamma):
    logit = np.linspace(-45, 45, 61)[:, None]
    loss, ones = FocalLoss(gamma), np.ones_like(logit)
    for weights in ((ones, 0 * ones), (0 * ones, 3 * ones)):
        defined = Loss.terms(loss, logit, *weights)
        for found, expected in zip(loss.terms(logit, *weights), defined, strict=True):
            np.testing.assert_allclose(found, expected, rtol=1e-11)
