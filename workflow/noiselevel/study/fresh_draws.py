"""The post's method: a noise-tolerant search in which every evaluation takes new draws."""

import math
import warnings

import numpy as np

from noiselevel.numerics.arrays import LN10, Floats
from noiselevel.numerics.calibration import CALIBRATIONS
from noiselevel.numerics.losses import Loss
from noiselevel.numerics.model import Model
from noiselevel.numerics.risk import log_sample_risk
from noiselevel.numerics.sampling import Sampler
from noiselevel.study.monte_carlo import log10_noise, risk_sampler
from noiselevel.study.optima import Optimum, log10_true_noise

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # cma warns that it cannot plot without matplotlib
    import cma

GENERATION = 20  # about three times CMA-ES's default: averaging is its defence against noise
# The search runs over θ' in units of max(1, |θ|), and decades of odds from the true λ/(n - λ).
_START, _STEP = (0.0, 0.5), 0.5
_BOUND = np.array([10.0, 6.0])


class FreshDraws:
    def __init__(self, model: Model, draws: int, max_evaluations: int) -> None:
        self._model, self._max_evaluations = model, max_evaluations
        self._for_search, self._for_level = Sampler(model, draws), risk_sampler(model, draws)

    def optimum(self, loss: Loss, rng: np.random.Generator) -> Optimum:
        model = self._model
        options = {
            "bounds": [list(-_BOUND), list(_BOUND)],
            "popsize": GENERATION,
            "randn": lambda *shape: rng.standard_normal(shape),
            "seed": math.nan,
            "verbose": -9,
            # Only a collapsed step ends the search early. Equal or stagnant values are noise.
            "tolx": 1e-6,
            "tolfun": 0,
            "tolfunhist": 0,
            "tolstagnation": 0,
            "tolflatfitness": self._max_evaluations,
            "maxiter": self._max_evaluations // GENERATION,
        }
        search = cma.CMAEvolutionStrategy(_START, _STEP, options)
        while not search.stop():
            candidates = search.ask()
            lines = self._lines(np.array(candidates))
            risks = log_sample_risk(self._for_search.draw(rng, GENERATION), lines, loss)
            search.tell(candidates, risks.tolist())

        # The distribution's mean, on new draws: the lowest value seen is only the luckiest.
        point = search.result.xfavorite
        kappa, slope = self._lines(point[None])[0]
        sample = self._for_level.draw(rng, 1)
        on_bound = bool(np.any(np.abs(point) > 0.98 * _BOUND))
        one_class = not (sample.positives.any() and sample.negatives.any())
        return Optimum(
            status="one_class" if one_class else "on_bound" if on_bound else "ok",
            theta_opt=slope / model.sigma,
            log10_lambda_opt=model.log10_lambda(slope, kappa),
            log10_noise_level=log10_noise(sample, kappa, slope, loss),
            log10_noise_at_truth=log10_noise(sample, model.kappa, model.slope, loss),
            log10_true_noise_at_opt=log10_true_noise(model, kappa, slope, loss),
            positives=int(sample.positives.sum()),
            evaluations=int(search.countevals),
            on_bound=on_bound,
        )

    def _lines(self, points: Floats) -> Floats:
        """The intercept and slope of each point of the search."""
        model = self._model
        slope = points[:, 0] * max(1, abs(model.theta)) * model.sigma
        log_odds = model.log_odds + points[:, 1] * LN10
        return np.column_stack([CALIBRATIONS[model.calibration].kappa(slope, log_odds), slope])
