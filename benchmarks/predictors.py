"""Compact samples with null predictors: their cost, their error and their limits, on one thread.

Name the parts to run (study, error, spread, limits), or none for all.
"""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from common import show
from numpy.typing import NDArray
from scipy import stats
from scipy.special import expit, ndtr
from threadpoolctl import threadpool_limits

from noiselevel.errors import Refusal
from noiselevel.estimators.registry import build_estimator
from noiselevel.numerics.arrays import Floats
from noiselevel.numerics.points import Points
from noiselevel.populations.distributions import DISTRIBUTIONS
from noiselevel.populations.links import LINKS
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.population import OnePredictor
from noiselevel.populations.one_predictor.sampling.layouts import layout_for
from noiselevel.simulation.real_rows import sampler_for

NULLS = 9
METHODS = (
    "cross_entropy",
    "firth",
    "flic",
    "flac",
    "balanced",
    "undersampled",
    "ridge",
    "focal",
    "squared_error",
)
CELLS = {
    "rare": Model(10_000, 1, 60, 1),
    "few events": Model(10_000, 1, 15, 1),
    "steep": Model(10_000, 1, 100, 5),
    "very steep": Model(10_000, 1, 50, 20),
    "often separated": Model(10_000, 1, 25, 20),
    "common": Model(6_000, 1, 2_000, 1),
    "t5, probit": Model(10_000, -1, 100, 1, "exact", DISTRIBUTIONS["t5"], LINKS["probit"]),
}
_DRAW_X: dict[str, Callable[[np.random.Generator, int], Floats]] = {
    "normal": lambda rng, n: rng.standard_normal(n),
    "t5": lambda rng, n: rng.standard_t(5, n) * 0.6**0.5,
}
_CHANCE = {"logit": expit, "probit": ndtr}
_COMPARED = (
    *("Cell", "Estimator", "ok: compact, full"),
    *("p, θ̂", "p, null size", "p, statuses", "Spread ratio", "Null size ratio"),
)


class Outcomes(NamedTuple):
    """One estimator's replicates. The first two are of those with an estimate."""

    slope: Floats
    null_size: Floats  # the length of the null coefficients
    status: NDArray[np.str_]


def full_samples(
    model: Model, nulls: int, count: int, rng: np.random.Generator
) -> Iterator[Points]:
    """Every row, drawn with no help from the sampler, ten samples at a time."""
    for first in range(0, count, 10):
        design = rng.standard_normal((min(10, count - first), nulls + 2, model.n))
        design[:, 0] = 1
        design[:, 1] = [_DRAW_X[model.distribution.name](rng, model.n) for _ in design]
        chance = _CHANCE[model.link.name](model.kappa + model.slope * design[:, 1])
        y = rng.random(chance.shape) < chance
        yield Points(design, 1.0 * y, 1.0 * ~y)


def compact_samples(
    model: Model, nulls: int, count: int, rng: np.random.Generator
) -> Iterator[Points]:
    sampler = OnePredictor(model, nulls).compact_sampler()
    for first in range(0, count, sampler.chunk):
        yield sampler.draw(rng, min(sampler.chunk, count - first))


def outcomes(model: Model, method: str, samples: Iterable[Points]) -> Outcomes:
    estimator, rng, fits = build_estimator(method), np.random.default_rng(3), []
    for points in samples:
        points.x[:] -= model.centre
        fits.append(estimator.fit(points, rng))
    status = np.concatenate([fit.status for fit in fits])
    beta = np.concatenate([fit.beta for fit in fits])[status == "ok"]
    return Outcomes(beta[:, 1], np.linalg.norm(beta[:, 2:], axis=1), status)


def p_values(compact: Outcomes, full: Outcomes) -> list[float]:
    """Tests that the slopes, the null sizes and the statuses have the same distribution."""
    seen = np.union1d(compact.status, full.status)
    table = [[np.sum(side.status == status) for status in seen] for side in (compact, full)]
    enough = min(len(compact.slope), len(full.slope)) >= 10
    return [
        stats.ks_2samp(compact.slope, full.slope).pvalue if enough else np.nan,
        stats.ks_2samp(compact.null_size, full.null_size).pvalue if enough else np.nan,
        stats.chi2_contingency(table).pvalue,
    ]


def is_trusted(model: Model, nulls: int, method: str) -> bool:
    try:
        sampler_for(build_estimator(method), OnePredictor(model, nulls))
    except Refusal:
        return False
    return True


def width(model: Model, nulls: int) -> int:
    return (
        OnePredictor(model, nulls)
        .compact_sampler()
        .draw(np.random.default_rng(0), 1)
        .design.shape[-1]
    )


def _comparison(name: str, method: str, count: int) -> list[object]:
    model = CELLS[name]
    if not is_trusted(model, NULLS, method):
        return [name, method, "refused", *[""] * 5]
    compact, full = (
        outcomes(model, method, draw(model, NULLS, replicates, np.random.default_rng(seed)))
        for draw, replicates, seed in ((compact_samples, 2 * count, 1), (full_samples, count, 2))
    )
    ok = ", ".join(f"{np.mean(side.status == 'ok'):.0%}" for side in (compact, full))
    tests = p_values(compact, full)
    ratios = [np.nan] * 2
    if not np.isnan(tests[0]):
        ratios[0] = stats.iqr(compact.slope) / stats.iqr(full.slope)
        ratios[1] = np.median(compact.null_size) / np.median(full.null_size)
    return [name, method, ok, *("" if np.isnan(v) else f"{v:.2f}" for v in (*tests, *ratios))]


def error() -> None:
    show(
        ["Cell", "n", "λ", "s", "Points"],
        ([name, m.n, m.lam, m.slope, width(m, NULLS)] for name, m in CELLS.items()),
    )
    counts = {method: 100 if method == "squared_error" else 300 for method in METHODS}
    show(_COMPARED, (_comparison(name, *each) for name in CELLS for each in counts.items()))


def spread() -> None:
    """A sharper comparison, for estimators that are cheap on full data."""
    cases = [(name, "cross_entropy") for name in CELLS]
    cases += [("often separated", "balanced"), ("often separated", "ridge")]
    show(_COMPARED, (_comparison(*case, 2000) for case in cases))


def _seconds_each(model: Model, nulls: int, method: str, count: int) -> float:
    """CPU time to draw and fit a replicate, with the sampler's set-up included."""
    layout_for.cache_clear()
    start = time.process_time()
    outcomes(model, method, compact_samples(model, nulls, count, np.random.default_rng(0)))
    return (time.process_time() - start) / count


def study() -> None:
    """Core-seconds for 500 replicates."""
    model, counts = Model(10**6, 1, 100, 1), (0, 4, 9, 19)
    show(
        ["Estimator", *(f"{nulls} nulls" for nulls in counts)],
        (
            [method, *(500 * _seconds_each(model, nulls, method, 500) for nulls in counts)]
            for method in METHODS
            if method != "squared_error"
        ),
    )


def _least_lambda(n: int, slope: float, nulls: int, method: str) -> object:
    """On a grid, the λ from which every larger one is accepted too."""
    grid = [2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100, 200, 500, 1000, 2000, 5000, 10**4, 10**5]
    least: object = "above 1e5"
    for lam in reversed(grid):
        if not is_trusted(Model(n, slope, lam, 1), nulls, method):
            break
        least = lam
    return least


def limits() -> None:
    counts = (1, 4, 9, 19, 50)
    show(
        ["Estimator", "s", *(f"{nulls} nulls" for nulls in counts)],
        (
            [method, slope, *(_least_lambda(10**6, slope, nulls, method) for nulls in counts)]
            for method in ("cross_entropy", "balanced", "squared_error")
            for slope in (1, 3)
        ),
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (study, error, spread, limits)}
    with threadpool_limits(1):
        for chosen in sys.argv[1:] or parts:
            parts[chosen]()
