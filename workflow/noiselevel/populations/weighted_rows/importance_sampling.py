"""Turn a copula into weighted rows, by adaptive importance sampling of its latent normals.

Rare events lie where plain draws seldom go: far along the direction of the effects, or in one
predictor's long tail. So the proposal is a mixture of normals that are shifted to such places. Its
weights are fitted to the rows' importance in a few small rounds, as in population Monte Carlo
(Cappé and others, 2008). The draws are scrambled Sobol points.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import logsumexp, ndtri
from scipy.stats import qmc

from noiselevel.errors import Refusal
from noiselevel.numerics.arrays import Floats
from noiselevel.populations.weighted_rows.copula import Copula
from noiselevel.populations.weighted_rows.rows import Rows

Truth = Callable[[Floats, Floats], Floats]  # from a design and its shares to the true log odds

# All are judgements. tests/populations compares the rows with quadrature, down to 1e-12 of events.
_SHIFTS = np.array([-8, -6, -4, -2, 2, 4, 6, 8.0])  # in standard deviations
_ROUNDS, _EM_STEPS = 3, 10
_ROWS_A_ROUND = 2**13
_MOST_ROWS, _MOST_VALUES = 2**17, 2**24
_REPLICAS, _ROWS_A_REPLICA = 8, 2**12
_UNSHIFTED = 0.2  # of the proposal at least, which bounds every weight (Hesterberg, 1995)
_FEWEST_EFFECTIVE = 0.02  # of the rows


def weighted_rows(copula: Copula, truth: Truth, is_curved: bool) -> tuple[Rows, list[Rows]]:
    """Draw weighted rows that stand for the copula's population, favouring those that matter.

    `truth` gives the true log odds of a design with its shares. It is called again in each round,
    since its intercept is solved for on the rows. The second result holds small, independent
    replicas of the rows, with log odds of 0.
    """
    dimension = len(copula.marginals)
    means, weights = np.zeros((1, dimension)), np.ones(1)
    for seed in range(_ROUNDS + 1):
        normals, rows = _draw(copula, truth, means, weights, _ROWS_A_ROUND, seed)
        candidates = _candidate_means(copula, normals, rows, is_curved)
        means, weights = candidates, np.full(len(candidates), 1 / len(candidates))
        if seed:  # the first rows are unshifted, so they say nothing of the far candidates
            weights = _fitted_weights(means, normals, rows.share * rows.importance)
        weights = (1 - _UNSHIFTED) * weights + _UNSHIFTED * (np.arange(len(means)) == 0)
    size = _MOST_ROWS if _MOST_ROWS * len(rows.design) <= _MOST_VALUES else _MOST_ROWS // 2
    rows = _draw(copula, truth, means, weights, size, _ROUNDS + 1)[1]
    mass = rows.share * rows.importance
    if 1 / (mass @ mass) < _FEWEST_EFFECTIVE * size:
        raise Refusal(
            "its events lie in too small a corner of its predictors to be found reliably. Use "
            "weaker effects, lighter tails or a higher prevalence"
        )
    seeds = range(_ROUNDS + 2, _ROUNDS + 2 + _REPLICAS)
    draws = (_draw(copula, _flat, means, weights, _ROWS_A_REPLICA, seed) for seed in seeds)
    return rows, [replica for _, replica in draws]


def _flat(design: Floats, share: Floats) -> Floats:
    return np.zeros_like(share)


def _draw(
    copula: Copula, truth: Truth, means: Floats, weights: Floats, size: int, seed: int
) -> tuple[Floats, Rows]:
    """Independent latent normals (predictors, size) from the mixture, and their weighted rows."""
    # Half a step keeps a Sobol point off 0, whose quantile is infinite.
    uniform = qmc.Sobol(means.shape[1], bits=32, rng=seed).random(size) + 2.0**-33
    counts = np.diff(np.round(np.cumsum(weights) * size).astype(int), prepend=0)
    means, counts = means[counts > 0], counts[counts > 0]
    normals = (ndtri(uniform, out=uniform) + np.repeat(means, counts, axis=0)).T
    del uniform
    parts = np.array_split(normals, max(size // _ROWS_A_ROUND, 1), axis=1)
    ratios = [logsumexp(_log_ratios(means, part), axis=0, b=counts[:, None]) for part in parts]
    share = np.exp(-np.concatenate(ratios))
    share /= share.sum()
    design = copula.design(normals)
    return normals, Rows(design, share, truth(design, share))


def _log_ratios(means: Floats, normals: Floats) -> Floats:
    """The log density of each shifted normal (means, rows), over that of the standard one."""
    return means @ normals - np.vecdot(means, means)[:, None] / 2


def _candidate_means(copula: Copula, normals: Floats, rows: Rows, is_curved: bool) -> Floats:
    """The means of the normals in the proposal mixture, one in each row.

    The first is 0. The others are shifted towards the informative rows, along the effects, and into
    the tails of each predictor that is not normal, or of every one if the true logit is curved.
    """
    slopes = normals @ (rows.share * (rows.logit - rows.share @ rows.logit))
    along = np.outer(_SHIFTS, slopes / (np.linalg.norm(slopes) or 1))
    informative = rows.share * rows.information
    centre = normals @ informative / informative.sum()
    tails = [
        start + np.outer(_SHIFTS - axis @ start, axis)
        for own, axis in zip(copula.marginals, copula.root, strict=True)
        if is_curved or not own.is_normal
        for start in (0 * centre, centre)
    ]
    return np.vstack([np.outer([0, 0.5, 1, 1.5], centre), along, *tails])


def _fitted_weights(means: Floats, normals: Floats, mass: Floats) -> Floats:
    """The mixture's weights that best fit points of this mass, by the EM algorithm."""
    density = _log_ratios(means, normals)
    density = np.exp(density - density.max(axis=0), out=density)
    weights = np.full(len(means), 1 / len(means))
    for _ in range(_EM_STEPS):
        weights *= density @ (mass / (weights @ density))
    return weights / weights.sum()
