"""Check the arguments of `sample_size`, and turn them into a population, an estimator and aims."""

import math
from numbers import Real

from noiselevel.errors import Refusal
from noiselevel.estimators.estimator import Estimator
from noiselevel.estimators.registry import as_entry, build_estimator
from noiselevel.inputs.numbers import one_number, read_prevalence, strictly_between, whole_number
from noiselevel.inputs.option_names import option
from noiselevel.limits import MAX_NULL_PREDICTORS
from noiselevel.populations.distribution_text import read_distribution
from noiselevel.sizing.aims import (
    USUAL_LEVEL,
    Aim,
    Assurance,
    CalibrationSlope,
    Power,
    StandardError,
)
from noiselevel.sizing.assumed_predictor import AssumedPredictor, theta_for_auc

_LEAST_LEVEL = 1e-300
_LEAST_CHANCE, _MOST_CHANCE = 0.001, 0.999  # one nearer to 0 or 1 would take millions of samples
_FAINTEST = 1e-9  # of an AUC over one half; less is lost in the quadrature's error


def read_population(
    prevalence: object, auc: object, odds_ratio: object, predictors: object, distribution: object
) -> AssumedPredictor:
    if prevalence is None:
        raise Refusal(f"give {option('prevalence')}, or a population: a stated one or a table")
    rate = read_prevalence(prevalence)
    count = whole_number("predictors", predictors, 1, MAX_NULL_PREDICTORS + 1)
    x = read_distribution(distribution)
    if (auc is None) == (odds_ratio is None):
        both = "" if auc is None else ", and not both"
        raise Refusal(f"give the effect as {option('auc')} or as {option('odds_ratio')}{both}")
    theta = _log_odds_ratio(odds_ratio) if auc is None else theta_for_auc(_auc(auc), rate, x)
    return AssumedPredictor(rate, theta, x, count)


def read_aims(
    power: object, alpha: object, se: object, calibration_slope: object, assurance: object
) -> list[Aim]:
    level = USUAL_LEVEL if alpha is None else strictly_between("alpha", alpha, _LEAST_LEVEL, 1)
    if alpha is not None and power is None:
        raise Refusal(
            f"alpha is the level of the test whose power is asked for, so give {option('power')}"
        )
    aims: list[Aim] = []
    if power is not None:
        aims.append(Power(_chance("power", power), level))
        if aims[-1].target <= level:
            raise Refusal(
                f"power is {power}; it must be above alpha = {level}, which a test reaches with no "
                "effect at all"
            )
    if se is not None:
        aims.append(StandardError(strictly_between("se", se, 0, math.inf)))
    if calibration_slope is not None:
        aims.append(
            CalibrationSlope(strictly_between("calibration slope", calibration_slope, 0, 2))
        )
        if calibration_slope == 1:
            raise Refusal(
                "calibration slope is 1, which no sample size gives exactly. Ask for a distance "
                "from it: 0.9 means a median within 0.1 of 1"
            )
    if assurance is not None:
        aims.append(Assurance(_chance("assurance", assurance)))
    return aims


def read_estimator(given: object) -> tuple[Estimator, str]:
    """The estimator, and what to call it."""
    entry = as_entry(given)
    estimator = build_estimator(entry)
    shown = [
        f"{key} = {str(value).lower().removesuffix('.0')}"
        for key, value in entry.items()
        if isinstance(value, Real)
    ]
    label = estimator.label
    return estimator, f"{label} ({', '.join(shown)})" if shown else label


def _auc(given: object) -> float:
    auc = one_number("auc", given)
    if abs(auc - 0.5) < _FAINTEST:
        raise Refusal(f"auc is {auc}, which is no effect, so there is nothing to detect or predict")
    if 0 <= auc < 0.5:
        raise Refusal(
            f"auc is {auc}, but a true model's AUC is above 0.5. If X lowers the risk, give an "
            f"{option('odds_ratio')} below 1"
        )
    return strictly_between("auc", auc, 0.5, 1)


def _log_odds_ratio(given: object) -> float:
    odds_ratio = strictly_between("odds ratio", given, 0, math.inf)
    if odds_ratio == 1:
        raise Refusal(
            "odds ratio is 1, which is no effect, so there is nothing to detect or predict. For a "
            "standard error alone, give one near 1, such as 1.01"
        )
    return math.log(odds_ratio)


def _chance(name: str, value: object) -> float:
    chance = strictly_between(name, value, 0, 1)
    if not _LEAST_CHANCE <= chance <= _MOST_CHANCE:
        raise Refusal(
            f"{name} is {chance}; simulation can resolve from {_LEAST_CHANCE} to {_MOST_CHANCE}"
        )
    return chance
