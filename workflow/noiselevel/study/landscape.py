"""The shape of each loss: against the logit, and over the lines fitted to one sample."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit
from scipy.stats import bernoulli, norm

from noiselevel.numerics.arrays import Floats
from noiselevel.numerics.estimators import ESTIMATORS, fit_points
from noiselevel.numerics.least_squares import local_search
from noiselevel.numerics.losses import LOSSES, SQUARED_ERROR, Loss
from noiselevel.numerics.model import Model
from noiselevel.numerics.newton import total_loss
from noiselevel.numerics.points import Points
from noiselevel.numerics.sampling import Sampler
from noiselevel.study import Row

EXAMPLE = Model(n=1000, theta=1, lam=10, sigma=1)
# Lines are placed by their slope and by the logit at this x, which unbends the valleys.
PIVOT = 2.5
_SLOPES, _LOGITS = np.geomspace(0.2, 30, 90), np.linspace(-9, 3, 90)


def curve_rows() -> Iterator[Row]:
    """One positive's loss and derivatives, beside SciPy's likelihood for the same outcome."""
    logit = np.linspace(-8, 8, 1601)
    likelihoods = {  # a Gaussian of variance 1/2 makes the factor on squared error 1
        "squared_error": norm.logpdf(1, expit(logit), np.sqrt(0.5)),
        "cross_entropy": bernoulli.logpmf(1, expit(logit)),
    }
    for name, loss in LOSSES.items():
        terms = loss.terms(logit, np.ones_like(logit), np.zeros_like(logit))
        columns = {
            "logit": logit,
            "value": np.exp(loss.log_value(-logit)),
            "first": terms.first,
            "second": terms.second,
            "negative_log_likelihood": -likelihoods[name],
        }
        for values in zip(*columns.values(), strict=True):
            yield {"loss": name} | dict(zip(columns, values, strict=True))


def surface_rows(seed: int) -> Iterator[Row]:
    """Both losses on a sample chosen because squared error has two clear minima."""
    sample, minima = _example(seed)
    places = {
        "squared_error": minima,
        "cross_entropy": fit_points(sample, ESTIMATORS["cross_entropy"]).beta,
    }
    about = {"n": EXAMPLE.n, "positives": int(sample.positives.sum())}
    for name, loss in LOSSES.items():
        for kind, lines in (
            ("grid", _lines(_SLOPES, _LOGITS)),
            ("minimum", places[name]),
            ("truth", np.array([[EXAMPLE.kappa, EXAMPLE.slope]])),
        ):
            for (kappa, slope), value in zip(lines, _total(sample, lines, loss), strict=True):
                place = {"slope": slope, "pivot": PIVOT, "logit": round(kappa + PIVOT * slope, 9)}
                yield about | {"loss": name, "kind": kind} | place | {"value": value}


def _lines(slopes: Floats, logits: Floats) -> Floats:
    slope, logit = (axis.ravel() for axis in np.meshgrid(slopes, logits))
    return np.column_stack([logit - PIVOT * slope, slope])


def _repeated(sample: Points, count: int) -> Points:
    return Points(*(np.broadcast_to(part, (count, *part.shape[1:])) for part in sample))


def _total(sample: Points, lines: Floats, loss: Loss) -> Floats:
    omitted = sample.positives.sum() if loss is SQUARED_ERROR else 0
    return np.asarray(total_loss(loss)(_repeated(sample, len(lines)), lines).value + omitted)


def _example(seed: int) -> tuple[Points, Floats]:
    """Of samples whose least squared error is not the minimum nearest maximum likelihood, the
    one with the highest ridge between the two."""
    sampler, rng = Sampler(EXAMPLE, EXAMPLE.n), EXAMPLE.stream(seed, "landscape")
    while True:
        samples = sampler.draw(rng, 500)
        best = fit_points(samples, ESTIMATORS["squared_error"]).beta
        near = local_search(samples, fit_points(samples, ESTIMATORS["cross_entropy"]).beta)
        pairs = np.stack([best, near.beta], axis=1)
        slope, logit = pairs[..., 1], pairs @ [1, PIVOT]
        in_view = ((slope > 0.3) & (slope < 20) & (logit > -8) & (logit < 2)).all(axis=1)
        apart = near.converged & in_view & (slope.max(axis=1) > 2 * slope.min(axis=1))
        found = [(samples.take(slice(i, i + 1)), pairs[i]) for i in np.flatnonzero(apart)]
        if found:
            return max(found, key=lambda example: _ridge(*example))


def _ridge(sample: Points, minima: Floats) -> float:
    """The climb out of the higher minimum, as a share of the climb out of the lower."""
    lowest, higher = _total(sample, minima, SQUARED_ERROR)
    lines = _lines(np.geomspace(*minima[:, 1], 12), _LOGITS)
    ridge = _total(sample, lines, SQUARED_ERROR).reshape(-1, 12).min(axis=0).max()
    return float((ridge - higher) / (ridge - lowest + 0.1))  # 0.1 discounts shallow pairs
