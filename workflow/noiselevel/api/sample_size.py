"""`noiselevel.sample_size`: the rows and events that a logistic regression needs."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

from noiselevel.data.options import OF_POPULATIONS, describe_options
from noiselevel.errors import Refusal
from noiselevel.estimators.estimator import Estimator, Needs
from noiselevel.estimators.registry import as_entry, build_estimator
from noiselevel.limits import MAX_N, MAX_NULL_PREDICTORS
from noiselevel.parsing.numbers import (
    one_number,
    read_prevalence,
    read_thresholds,
    strictly_between,
    whole_number,
)
from noiselevel.parsing.option_names import option
from noiselevel.populations.distribution_text import read_distribution
from noiselevel.result_folders.out_folder import replacing_results
from noiselevel.sizing.aims import (
    USUAL_LEVEL,
    Aim,
    Assurance,
    CalibrationSlope,
    Power,
    StandardError,
    tolerable_separation,
)
from noiselevel.sizing.assumed_predictor import AssumedPredictor, theta_for_auc
from noiselevel.sizing.population import AssumedPopulation
from noiselevel.sizing.questions import describe_size, find_answer
from noiselevel.sizing.result import SampleSize, result_files
from noiselevel.sizing.simulation import Progress, Simulation

_LEAST_LEVEL = 1e-300
_LEAST_CHANCE, _MOST_CHANCE = 0.001, 0.999  # one nearer to 0 or 1 would take millions of samples
_FAINTEST = 1e-9  # of an AUC over one half; less is lost in the quadrature's error


def sample_size(
    *,
    population: object = None,
    outcome: str | None = None,
    risk: str | None = None,
    test: str | None = None,
    prevalence: float | None = None,
    auc: float | None = None,
    odds_ratio: float | None = None,
    predictors: int | Sequence[str] | None = None,
    distribution: object = None,
    estimator: object = "cross_entropy",
    power: float | None = None,
    alpha: float | None = None,
    se: float | None = None,
    calibration_slope: float | None = None,
    assurance: float | None = None,
    n: float | None = None,
    thresholds: Sequence[float] | None = None,
    seed: int = 20150312,
    out: str | os.PathLike[str] | None = None,
    progress: bool = True,
    **options: object,
) -> SampleSize:
    """Find by simulation how many rows a logistic regression needs, or what a given size achieves.

    Give one or more of the aims `power`, `se`, `calibration_slope` and `assurance`, of which the
    most demanding decides, or give `n`. Without a `population`, one predictor carries the whole
    effect, so give the `prevalence` and either `auc` or `odds_ratio`.

    Parameters
    ----------
    population : pandas.DataFrame, dict, str or path, optional
        A table, an entry of the ``populations`` setting, your function ``draw(n, rng)`` that gives
        predictors and true risks, or the path of a table, a stated population or such a function.
        A table needs `outcome` or `risk`. The options from `counts` on say how it is read.
    outcome : str, optional
        A pilot table's column of events.
    risk : str, optional
        A table's column of true risks.
    test : str, optional
        The population's term for `power`, `se` and `odds_ratio`.
    prevalence : float, optional
        The share of rows that are events. A pilot's cases and controls are reweighted to it.
    auc : float, optional
        The true model's AUC.
    odds_ratio : float, optional
        The effect of one unit of the tested term.
    predictors : int or list of str, optional
        Without a population, how many predictors there are, of which all but one have no effect.
        With a table, its columns to use.
    distribution : str or frozen SciPy distribution, default "normal"
        Without a population, the distribution of the predictor that has the effect.
    estimator : str, dict or callable, default "cross_entropy"
        As for `fit`.
    power : float, optional
        The aim for the power of a two-sided Wald test of the tested term. With an estimator such
        as ``"firth:intervals=profile"``, it is the (penalised) likelihood-ratio test.
    alpha : float, default 0.05
        That test's level.
    se : float, optional
        The aim for the median standard error of that term's log odds ratio.
    calibration_slope : float, optional
        The aim for the median calibration slope. A value of 0.9 means within 0.1 of 1.
    assurance : float, optional
        The aim for the chance of a calibration slope from 0.85 to 1.15.
    n : int, optional
        Describe samples of this size, in place of a search.
    thresholds : list of float, optional
        With `n`, the risks at which one would act, for the net benefit.
    seed : int, default 20150312
        The same seed gives the same answer.
    out : str or path, optional
        A folder for the summary, the tables and the figure.
    progress : bool, default True
        Whether a search that lasts reports to standard error.
    {options}

    Returns
    -------
    SampleSize
        The size with its Monte Carlo interval, the summary and the tables, and `SampleSize.plot`.

    Raises
    ------
    ValueError
        If an argument cannot be used, or if no size meets the aims. The message names the cause.

    Examples
    --------
    >>> import noiselevel
    >>> size = noiselevel.sample_size(prevalence=1e-4, odds_ratio=1.5, power=0.8, progress=False)
    >>> round(size.events, -1)
    50.0
    """
    for key in options.keys() - {*OF_POPULATIONS, "group"}:  # a group is refused with its reason
        raise TypeError(f"sample_size() got an unexpected keyword argument {key!r}")
    aims = read_aims(power, alpha, se, calibration_slope, assurance)
    if not aims and n is None:
        raise Refusal(
            f"give at least one aim: {option('power')}, {option('se')}, "
            f"{option('calibration_slope')} or {option('assurance')}. Or give {option('n')}, a "
            "size to describe"
        )
    rows = None if n is None else whole_number("n", n, 1, MAX_N)
    risks = None if thresholds is None else read_thresholds(thresholds)
    if risks is not None and n is None:
        raise Refusal(f"thresholds are for the net benefit at a given size, so give {option('n')}")
    entry = as_entry(estimator)
    formula, (method, estimator_label) = entry.pop("formula", None), read_estimator(entry)
    seed = whole_number("seed", seed, 0, math.inf)
    keys = options | {"outcome": outcome, "risk": risk, "test": test, "predictors": predictors}
    keys |= {"prevalence": prevalence, "auc": auc, "distribution": distribution}
    needs_rows = formula is not None or method.needs is Needs.FRESH_ROWS
    assumed = _assume(population, keys, odds_ratio, aims, n is not None, needs_rows, formula)
    test = "likelihood-ratio" if method.is_profiled else "Wald"
    aims = [replace(aim, term=assumed.term, test=test) for aim in aims]
    simulation = Simulation(assumed, method, seed, Progress(progress), tolerable_separation(aims))
    if rows is not None and rows < assumed.least_n:
        raise Refusal(f"n is {rows}; it must be above the {assumed.predictors + 1} coefficients")

    def simulate() -> SampleSize:
        with simulation.progress.line:
            if rows is None:
                return find_answer(simulation, aims, estimator_label)
            return describe_size(simulation, rows, aims, risks, estimator_label)

    if out is None:
        return simulate()
    names = result_files(rows is not None, aims, bool(risks))
    # This checks the folder before the work starts.
    with replacing_results(Path(out), "size", names) as drafts:
        answer = simulate()
        answer.write(drafts)
    return answer


describe_options(sample_size, OF_POPULATIONS)


def _assume(
    population: object,
    keys: dict[str, object],
    odds_ratio: object,
    aims: Sequence[Aim],
    has_n: bool,
    needs_rows: bool,
    formula: str | None,
) -> AssumedPopulation:
    given = {key: value for key, value in keys.items() if value is not None}
    if population is None:
        for key in sorted(given.keys() - {"prevalence", "auc", "predictors", "distribution"}):
            raise Refusal(f"{option(key)} needs a population's file, such as a pilot table")
        count, x = given.get("predictors", 1), given.get("distribution", "normal")
        one = read_population(keys["prevalence"], keys["auc"], odds_ratio, count, x)
        if not needs_rows:
            return one
        # The same truth as a stated population, whose rows can judge more than a line.
        first = {"name": "x1", "distribution": x, "odds_ratio": math.exp(one.theta)}
        nulls = [{"name": f"x{place + 1}"} for place in range(1, one.predictors)]
        population = {"predictors": [first, *nulls], "prevalence": one.prevalence, "test": "x1"}
        given, odds_ratio = {}, None
    if "distribution" in given:
        raise Refusal(
            f"a population has its own distributions, so leave {option('distribution')} out"
        )
    from noiselevel.api.size_population import read_rows  # one predictor needs none of its imports

    return read_rows(population, given, odds_ratio, aims, has_n, formula)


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


def read_estimator(entry: dict[str, Any]) -> tuple[Estimator, str]:
    """The estimator, and what to call it."""
    estimator = build_estimator(entry)
    shown = [
        f"{key} = {str(value).lower().removesuffix('.0')}"
        for key, value in (entry | dict(entry.get("parameters") or {})).items()
        if isinstance(value, Real) and key != "recalibrate"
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
