"""`noiselevel.sample_size`: the rows and events that a logistic regression needs."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from noiselevel.api.size_arguments import (
    read_aims,
    read_estimator,
    read_population,
)
from noiselevel.data.options import OF_POPULATIONS, as_numpydoc
from noiselevel.errors import Refusal
from noiselevel.folders.out_folder import replacing_results
from noiselevel.inputs.numbers import read_thresholds, whole_number
from noiselevel.inputs.option_names import option
from noiselevel.limits import MAX_N
from noiselevel.sizing.aims import Aim, tolerable_separation
from noiselevel.sizing.answer import describe_size, find_answer
from noiselevel.sizing.population import AssumedPopulation
from noiselevel.sizing.progress import Progress
from noiselevel.sizing.result import NEWER_FILES, SampleSize, result_files
from noiselevel.sizing.simulation import Simulation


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
        A table, an entry of the ``populations`` setting, or the path of a table or of a stated
        population. A table needs `outcome` or `risk`. The options from `counts` on say how it is
        read.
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
        The aim for the power of a two-sided Wald test of the tested term.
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
    method, estimator_label = read_estimator(estimator)
    seed = whole_number("seed", seed, 0, math.inf)
    keys = options | {"outcome": outcome, "risk": risk, "test": test, "predictors": predictors}
    keys |= {"prevalence": prevalence, "auc": auc, "distribution": distribution}
    assumed = _assume(population, keys, odds_ratio, aims, n is not None)
    aims = [replace(aim, term=assumed.term) for aim in aims]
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
    with replacing_results(Path(out), "size", names, newer_names=NEWER_FILES) as drafts:
        answer = simulate()
        answer.write(drafts)
    return answer


sample_size.__doc__ = str(sample_size.__doc__).replace("{options}", as_numpydoc(OF_POPULATIONS))


def _assume(
    population: object,
    keys: dict[str, object],
    odds_ratio: object,
    aims: Sequence[Aim],
    has_n: bool,
) -> AssumedPopulation:
    given = {key: value for key, value in keys.items() if value is not None}
    if population is None:
        for key in sorted(given.keys() - {"prevalence", "auc", "predictors", "distribution"}):
            raise Refusal(f"{option(key)} needs a population's file, such as a pilot table")
        count, x = given.get("predictors", 1), given.get("distribution", "normal")
        return read_population(keys["prevalence"], keys["auc"], odds_ratio, count, x)
    if "distribution" in given:
        raise Refusal(
            f"a population has its own distributions, so leave {option('distribution')} out"
        )
    from noiselevel.api.size_population import read_rows  # one predictor needs none of its imports

    return read_rows(population, given, odds_ratio, aims, has_n)
