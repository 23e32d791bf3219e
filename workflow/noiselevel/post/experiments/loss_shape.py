"""The shapes of squared error and cross-entropy: against the logit, and over one sample's lines."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit
from scipy.stats import bernoulli, norm

from noiselevel.estimators.registry import ESTIMATORS
from noiselevel.estimators.squared_error.least_squares import local_search
from noiselevel.metrics.risk import log_sample_risk
from noiselevel.numerics.arrays import Floats
from noiselevel.numerics.losses import CROSS_ENTROPY, SQUARED_ERROR, Loss
from noiselevel.numerics.points import Points
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.sampling.compact import CompactSampler
from noiselevel.study.scenario import Row

EXAMPLE = Model(n=1000, theta=1, lam=10, sigma=1)
_CANDIDATES = 2000
_COMPARED = {loss.name: loss for loss in (SQUARED_ERROR, CROSS_ENTROPY)}


def curve_rows() -> Iterator[Row]:
    """The rows of loss_curves.csv: one positive's loss and its derivatives against the logit.

    Each also has SciPy's negative log likelihood for the same outcome.
    """
    logit = np.linspace(-8, 8, 1601)
    likelihoods = {  # a Gaussian of variance 1/2 makes the factor on squared error 1
        "squared_error": norm.logpdf(1, expit(logit), np.sqrt(0.5)),
        "cross_entropy": bernoulli.logpmf(1, expit(logit)),
    }
    for name, loss in _COMPARED.items():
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
    """The rows of loss_surfaces.csv: both losses over a grid of intercepts and slopes.

    They are totals on one sample, which is chosen because squared error has two clear minima there.
    """
    sample, minima = _example(seed)
    pivot, grid = _window(minima, 100)
    places = {
        "squared_error": minima,
        "cross_entropy": ESTIMATORS["cross_entropy"].fit(sample).beta,
    }
    about = {"n": EXAMPLE.n, "positives": int(sample.positives.sum()), "pivot": pivot}
    for name, loss in _COMPARED.items():
        truth = np.array([[EXAMPLE.kappa, EXAMPLE.slope]])
        for kind, lines in (("grid", grid), ("minimum", places[name]), ("truth", truth)):
            for (kappa, slope), value in zip(lines, _total(sample, lines, loss), strict=True):
                place = {"slope": slope, "logit": round(kappa + pivot * slope, 9), "value": value}
                yield about | {"loss": name, "kind": kind} | place


def _window(minima: Floats, size: int) -> tuple[float, Floats]:
    """The x where two lines cross, and a grid of lines around them, by slope and logit there.

    In those coordinates the valley that joins the two minima is level.
    """
    (kappa, slope), (d_kappa, d_slope) = minima[0], minima[1] - minima[0]
    pivot = round(float(-d_kappa / d_slope), 2)
    slopes = np.geomspace(min(minima[:, 1].min(), EXAMPLE.slope) / 2, 3 * minima[:, 1].max(), size)
    logits = kappa + slope * pivot + np.linspace(-4, 5, size)
    slopes, logits = (axis.ravel() for axis in np.meshgrid(slopes, logits))
    return pivot, np.column_stack([logits - pivot * slopes, slopes])


def _total(sample: Points, lines: Floats, loss: Loss) -> Floats:
    return np.exp(log_sample_risk(sample, lines, loss)) * EXAMPLE.n


def _example(seed: int) -> tuple[Points, Floats]:
    """Find a sample on which squared error has two distinct minima, and return it with both lines.

    The global minimum comes first, and then the one that is reached from maximum likelihood.
    """
    sampler, rng = CompactSampler(EXAMPLE, EXAMPLE.n), EXAMPLE.stream(seed, "landscape")
    while True:
        samples = sampler.draw(rng, _CANDIDATES)
        best = ESTIMATORS["squared_error"].fit(samples).beta
        near = local_search(samples, ESTIMATORS["cross_entropy"].fit(samples).beta)
        pairs = np.stack([best, near.beta], axis=1)
        low, high = pairs[..., 1].min(axis=1), pairs[..., 1].max(axis=1)
        apart = near.converged & (low > 0.3) & (high > 2 * low) & (high < 50)
        found = [(samples.take(slice(i, i + 1)), pairs[i]) for i in np.flatnonzero(apart)]
        if found:
            return max(found, key=lambda example: _separation_of_minima(*example))


def _separation_of_minima(sample: Points, minima: Floats) -> float:
    """Score an example by the least climb out of a minimum, to the ridge or to an edge."""
    lowest, higher = _total(sample, minima, SQUARED_ERROR)
    grid = _window(minima, 40)[1]
    profile = _total(sample, grid, SQUARED_ERROR).reshape(40, 40).min(axis=0)
    if profile.max() > sample.positives.sum():  # worse than predicting 0: the grid misses it
        return 0.0
    stretches = np.split(profile, np.searchsorted(grid[:40, 1], np.sort(minima[:, 1])))
    ridge = min(stretch.max() for stretch in stretches)
    return float((ridge - higher) / (ridge - lowest + 0.1))  # 0.1 discounts shallow pairs
