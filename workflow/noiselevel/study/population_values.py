"""What is true of a user's population: its row of population.csv, and large-sample SEs."""

import math

import numpy as np

from noiselevel.estimators.covariance import sandwich_by_class
from noiselevel.estimators.registry import ESTIMATORS
from noiselevel.numerics.arrays import Floats
from noiselevel.numerics.losses import CROSS_ENTROPY, LOSSES, SQUARED_ERROR, Loss
from noiselevel.numerics.points import Points
from noiselevel.populations.weighted_rows.population import RowPopulation
from noiselevel.populations.weighted_rows.targets import Targets
from noiselevel.study.scenario import Row


def population_key(name: str, population: RowPopulation, targets: Targets) -> Row:
    """The columns that identify a population in the tables: its name, prevalence and true AUC.

    A prevalence or AUC that the user did not give is computed, and rounded to its reliable digits.
    """
    return {
        "population": name,
        "prevalence": targets.prevalence or known_prevalence(population),
        "auc_at_truth": targets.auc or round(population.auc, 6),
    }


def known_prevalence(population: RowPopulation) -> float:
    """The prevalence to its reliable digits. A generator's is known only from its rows."""
    rate = population.prevalence
    if not population.stated:
        return float(f"{rate:.12g}")
    replicas = population.stated.replicas
    spread = np.std([rows.prevalence for rows in replicas], ddof=1)
    error = max(spread * math.sqrt(len(replicas[0]) / len(population.rows)), 1e-12 * rate)
    # The shortest number within three standard errors, so that a rate of 0.02 is called that.
    roundings = (float(f"{rate:.{digits}g}") for digits in range(1, 18))
    return next(own for own in roundings if abs(own - rate) <= 3 * error and own < 1)


def population_values(population: RowPopulation) -> Row:
    at_truth = population.mean_losses(population.rows.logit)
    plain = {
        "noise_at_truth": math.sqrt(at_truth[SQUARED_ERROR.name]),
        "cross_entropy_at_truth": at_truth[CROSS_ENTROPY.name],
    }
    for name, loss in LOSSES.items():
        plain[f"noise_level_{name}"] = _least_loss(population, loss) ** loss.noise_exponent
    return {
        "terms": len(population.terms),
        "test": population.terms[population.tested],
        "intercept": float(population.coefficients[0]),
        **plain,
        **{f"log10_{name}": math.log10(value) for name, value in plain.items()},
    }


def asymptotic_se(population: RowPopulation, n: int, loss: Loss | None) -> float:
    """The large-sample standard error of the tested term's coefficient, by the sandwich formula.

    It is NaN unless there is a loss, and that loss is least at the true coefficients.
    """
    if loss is None or not _is_least_at_truth(population, loss):
        return math.nan
    centre, scale = population.location_and_scale
    intercept, slopes = population.coefficients[0], population.coefficients[1:]
    beta = np.append(intercept + slopes @ centre, slopes * scale)
    covariance = sandwich_by_class(_standardised(population), beta[None], loss).sum(axis=0)[0]
    return math.sqrt(covariance.diagonal()[1 + population.tested] / n) / scale[population.tested]


def _is_least_at_truth(population: RowPopulation, loss: Loss) -> bool:
    rows = population.coarse
    is_logistic = np.allclose(population.coefficients @ rows.design, rows.logit, rtol=1e-9)
    return loss is CROSS_ENTROPY or (loss.proper and is_logistic)


def _least_loss(population: RowPopulation, loss: Loss) -> float:
    """The least expected loss of a logistic model, or NaN if no finite coefficients reach it."""
    coefficients = population.coefficients
    if not _is_least_at_truth(population, loss):
        coefficients = _best_coefficients(population, loss)
    return population.mean_losses(coefficients @ population.rows.design)[loss.name]


def _best_coefficients(population: RowPopulation, loss: Loss) -> Floats:
    centre, scale = population.location_and_scale
    beta = ESTIMATORS[loss.name].fit(_standardised(population)).beta[0]
    return np.append(beta[0] - beta[1:] / scale @ centre, beta[1:] / scale)


def _standardised(population: RowPopulation) -> Points:
    centre, scale = population.location_and_scale
    return population.coarse.points.rescaled(centre, 1 / scale)
