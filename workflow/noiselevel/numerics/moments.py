"""Exact population values, by quadrature in log space."""

import math

import numpy as np

from noiselevel.numerics.arrays import LN10, Floats, log_sum, plain, softplus
from noiselevel.numerics.calibration import exact_log_rate
from noiselevel.numerics.losses import CROSS_ENTROPY, SQUARED_ERROR, Loss
from noiselevel.numerics.model import Model
from noiselevel.numerics.quadrature import Nodes, log_nodes


def _log_risk(nodes: Nodes, loss: Loss) -> float:
    z = nodes.logit
    at_node = np.logaddexp(loss.log_value(z) - softplus(z), loss.log_value(-z) - softplus(-z))
    return nodes.log_scale + log_sum(nodes.log_weight + at_node)


def log_risk_at_truth(model: Model, loss: Loss) -> float:
    """ln E[loss] of predicting p itself."""
    return _log_risk(log_nodes(abs(model.slope), model.kappa, max_power=2), loss)


def _log_spread(nodes: Nodes, log_tilt: Floats, log_centring_tilt: Floats) -> float:
    """ln E[tilt · (X - m)²], less the nodes' scale, with m the mean under the centring tilt."""
    log_mass = nodes.log_weight + log_centring_tilt
    mean = np.exp(log_mass - log_sum(log_mass)) @ nodes.offset
    with np.errstate(divide="ignore"):
        return log_sum(nodes.log_weight + log_tilt + 2 * np.log(np.abs(nodes.offset - mean)))


def population_values(model: Model) -> dict[str, float]:
    """The values in a row of population.csv."""
    nodes = log_nodes(abs(model.slope), model.kappa, max_power=3)
    log_p = -softplus(-nodes.logit)
    log_w = log_p - softplus(nodes.logit)
    log_positives = nodes.log_weight + log_p  # their distribution over the nodes
    log_positives -= log_sum(log_positives)
    information = _log_spread(nodes, log_w, log_w)
    # Centring X at its mean under w² makes the sandwich's bread diagonal.
    bread = _log_spread(nodes, 2 * log_w, 2 * log_w)
    meat = _log_spread(nodes, 3 * log_w, 2 * log_w)
    log_n = math.log(model.n)
    logs = {
        "expected_positives": log_n + exact_log_rate(model.slope, model.kappa),
        "noise_at_truth": _log_risk(nodes, SQUARED_ERROR) / 2,
        "cross_entropy_at_truth": _log_risk(nodes, CROSS_ENTROPY),
        "se_theta": -(log_n + nodes.log_scale + information) / 2 - math.log(model.sigma),
        "squared_error_efficiency": 2 * bread - meat - information,
        # Predicting 0 everywhere risks E[p], and the truth saves E[p²] of that.
        "gain_over_zero": log_sum(log_positives + log_p),
    }
    return (
        {"kappa": model.kappa}
        | {f"log10_{name}": log / LN10 for name, log in logs.items()}
        | {name: plain(log / LN10) for name, log in logs.items()}
        | {"concave_share": min(1.0, np.exp(log_positives[nodes.logit < -math.log(2)]).sum())}
    )
