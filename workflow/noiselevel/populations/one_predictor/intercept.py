"""The intercept rules: the κ that gives a line the event rate λ/n, for many lines at once.

The exact rule solves E[p] = λ/n numerically, and the lognormal rule is a closed-form approximation.
Rates are passed as log odds, ln(λ/(n - λ)), which keeps their digits near 0 and 1.
"""

from collections.abc import Callable

import numpy as np

from noiselevel.numerics.arrays import Floats, Index, softplus
from noiselevel.numerics.quadrature import QuadratureError
from noiselevel.populations.distributions import Distribution
from noiselevel.populations.links import LOGIT, Link, inverse
from noiselevel.populations.one_predictor.nodes import COARSE_TRANSITION, crossings
from noiselevel.populations.one_predictor.product_rule import product_rules

# These tolerances follow from the aim of five to six correct digits.
_LOG_PRECISION = -18.0  # tails that hold this much less than the rate are left out
_SETTLED = 1e-4  # the error in the log rate before a last Newton step, which about squares it
_LAST_STEP = 3e-3  # a Newton step this short leaves at most 5e-6 in a logistic line's intercept
_LEAST_RESPONSE = 1e-5  # a log rate that responds less to κ cannot give it to five digits
_ROUGH = 4, -10.0, 3e-2  # the nodes in a panel, and the first two tolerances, for three digits

# (which lines, their κ) -> what `log_rate_and_derivative` gives for them
LogRates = Callable[[Index, Floats], tuple[Floats, Floats]]


def lognormal_intercepts(slope: Floats, log_odds: Floats) -> Floats:
    """The intercepts κ = ln(rate) - slope²/2, where the rate has these log odds.

    They would give that rate for a standard normal X if expit were exp. The true rate is lower.
    """
    return -softplus(-log_odds) - slope**2 / 2


def exact_intercepts(
    distribution: Distribution, link: Link, slope: Floats, log_odds: Floats, rough: bool = False
) -> Floats:
    """For each slope, the intercept κ at which the event rate has these log odds.

    The rate is right to about six digits, or to three in half of the time if `rough`. A steep line
    that rises beyond the end of X's support loses two more.
    """
    order, log_precision, within = _ROUGH if rough else (6, _LOG_PRECISION, _SETTLED)
    rarer = np.where(log_odds > 0, -1.0, 1.0)  # the class that is integrated
    target = -softplus(np.abs(log_odds))
    transition = inverse(link, COARSE_TRANSITION)

    def log_rates(lines: Index, kappa: Floats) -> tuple[Floats, Floats]:
        x, log_weight = distribution.nodes(
            crossings(slope[lines], kappa, transition), target.min() + log_precision, order
        )
        eta = kappa[:, None] + slope[lines, None] * x
        return log_rate_and_derivative(link, eta, log_weight, rarer[lines, None])

    start = _first_guess(distribution, slope, rarer, target)
    width, last_step = np.abs(slope) * distribution.spread, 0.1 * (1 + np.abs(slope))
    kappa, _ = _solve(log_rates, start, rarer, target, width, last_step, within)
    if (failed := np.isnan(kappa)).any():
        raise QuadratureError(f"no intercept gives the rate at slope {slope[failed][0]:.6g}")
    return kappa


def matching_intercepts(
    distribution: Distribution,
    slope: Floats,
    null_norm: Floats,
    log_odds: float,
    without_nulls: Floats | None = None,
) -> Floats:
    """The κ at which expit(κ + slope·X + null_norm·V) averages to the rate with these log odds.

    V is a standard normal, and κ is NaN where the rate does not determine it. `without_nulls`, the
    κ for a null_norm of 0, gives a closer start.
    """
    sign = -1.0 if log_odds > 0 else 1.0
    log_rate = -float(softplus(np.array(abs(log_odds))))
    rarer, target = np.full_like(slope, sign), np.full_like(slope, log_rate)

    def log_rates(lines: Index, kappa: Floats) -> tuple[Floats, Floats]:
        beta, found = np.column_stack([kappa, slope[lines]]), np.empty((2, len(lines)))
        log_mass = log_rate + _LOG_PRECISION
        for rule in product_rules(distribution, beta, null_norm[lines], np.empty(0), log_mass):
            log_weight = rule.log_x_weight + rule.log_v_weight
            eta, log_weight = (part.reshape(len(part), -1) for part in (rule.logit, log_weight))
            found[:, rule.rows] = log_rate_and_derivative(LOGIT, eta, log_weight, sign)
        return found[0], found[1]

    start = _first_guess(distribution, slope, rarer, target)
    if without_nulls is not None:
        start = np.where(np.isnan(without_nulls), start, without_nulls)
    # V multiplies a small rate by exp(null_size²/2), until its own tail alone would give the rate.
    depth = np.sqrt(-2 * np.minimum(log_rate + np.log(2), 0))
    tilt = np.minimum(null_norm, depth)
    start -= sign * tilt * (null_norm - tilt / 2)
    width = np.abs(slope) * distribution.spread + null_norm
    last_step = np.full_like(slope, _LAST_STEP)
    kappa, derivative = _solve(log_rates, start, rarer, target, width, last_step)
    # Between two atoms a steep line's rate may hardly depend on κ.
    return np.where(derivative * (1 + width) > _LEAST_RESPONSE, kappa, np.nan)


def _solve(
    log_rates: LogRates,
    start: Floats,
    rarer: Floats,
    target: Floats,
    width: Floats,
    last_step: Floats,
    within: float = _SETTLED,
) -> tuple[Floats, Floats]:
    """Find each line's intercept κ at which the log rate of the rarer class is `target`.

    Returns κ, or NaN, and the log rate's derivative there. `width` is the spread of each line's
    logit. Newton's method is safeguarded by bisection, since ln E[p] need not be concave in κ.
    """
    kappa, derivatives, active = start.copy(), np.zeros(len(start)), np.arange(len(start))
    low, high = np.full((2, len(start)), [[-np.inf], [np.inf]])
    reach = 10 + width  # the longest step; it doubles each time
    for attempt in range(300):
        if not len(active):
            break
        here = kappa[active]
        log_rate, derivative = log_rates(active, here)
        derivatives[active] = derivative
        deficit = rarer[active] * (target[active] - log_rate)  # positive if κ must rise
        low[active] = np.where(deficit > 0, here, low[active])
        high[active] = np.where(deficit > 0, high[active], here)
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            step = (deficit / (derivative + 1e-300)).clip(-reach[active], reach[active])
            proposal, middle = here + step, (low[active] + high[active]) / 2
        outside = (proposal < low[active]) | (proposal > high[active])
        slow = attempt > 10 and attempt % 2 == 1  # halving the bracket cannot fail
        settled = (np.abs(deficit) < within) & (np.abs(step) < last_step[active])
        settled |= np.abs(deficit) < 1e-9
        halve = (outside | slow) & ~settled & np.isfinite(middle)
        kappa[active] = np.where(halve, middle, proposal)
        reach[active] *= 2
        active = active[~settled]
    kappa[active] = np.nan
    return kappa, derivatives


def log_rate_and_derivative(
    link: Link, eta: Floats, log_weight: Floats, rarer: Floats | float
) -> tuple[Floats, Floats]:
    """ln E[p], or ln E[1 - p] where `rarer` is -1, and the size of its derivative in κ."""
    log_odds = rarer * link.log_odds(eta)
    # The chance is exp(min(z, 0)) · larger, where `larger` is the likelier class's chance.
    odds = np.exp(-np.abs(log_odds))
    larger = 1 / (1 + odds)
    log_mass = log_weight + np.minimum(log_odds, 0)
    top = log_mass.max(axis=-1, keepdims=True)
    mass = np.exp(log_mass - top) * larger
    total = mass.sum(axis=-1)
    change = np.vecdot(mass, np.where(log_odds > 0, odds, 1) * larger * link.log_odds_slope(eta))
    return top[..., 0] + np.log(total), change / total


def _first_guess(
    distribution: Distribution, slope: Floats, rarer: Floats, target: Floats
) -> Floats:
    """A starting κ for each slope: the tightest bound on the root that a tail of X gives.

    Each bound is the κ at which the tail beyond some x, with the risk at that x, would alone give
    the log rate `target`.
    """
    guesses = []
    for ends, log_tails in distribution.tails:
        # A tail with less than the rate gives no bound.
        useful = log_tails > target.min(initial=-1)
        x, log_tail = ends[useful], log_tails[useful]
        log_share = np.minimum(target[:, None] - log_tail, -1e-9)
        logit = log_share - np.log(-np.expm1(log_share))
        bound = np.where(target[:, None] < log_tail, logit - np.outer(rarer * slope, x), np.inf)
        guesses.append(bound.min(axis=1))
    return rarer * np.where(rarer * slope < 0, *guesses)
