"""How often λ_opt collapses on a fixed sample, with fewer and with more draws."""

import math
from collections.abc import Iterator

from noiselevel.numerics.estimators import ESTIMATORS, fit_points
from noiselevel.numerics.model import Model
from noiselevel.numerics.sampling import Sampler
from noiselevel.study import Row

_SAMPLES = 40
_FACTOR = 100  # between numbers of draws, and between λ and a collapsed λ_opt


def collapse_rows(model: Model, draws: int, seed: int) -> Iterator[Row]:
    for size in sorted({max(draws // _FACTOR, 10), draws, draws * _FACTOR}):
        samples = Sampler(model, size).draw(model.stream(seed, "collapse", size), _SAMPLES)
        fits = fit_points(samples, ESTIMATORS["squared_error"])
        empty = int((~samples.positives.any(axis=1)).sum())
        low = sum(
            model.log10_lambda(slope, kappa) < math.log10(model.lam / _FACTOR)
            for kappa, slope in fits.beta[fits.status == "ok"]
        )
        yield {
            "draws": size,
            "samples": _SAMPLES,
            "share_no_positives": empty / _SAMPLES,
            "share_collapsed": (empty + low) / _SAMPLES,
        }
