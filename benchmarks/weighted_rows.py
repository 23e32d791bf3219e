"""Compact samples of weighted rows against samples in which every row is drawn.

Usage: python benchmarks/weighted_rows.py [CASE ...]
"""

import sys
from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np
from common import show
from scipy import stats
from threadpoolctl import threadpool_limits

from noiselevel.estimators.registry import build_estimator
from noiselevel.estimators.status import Status
from noiselevel.metrics.evaluation import metric_values
from noiselevel.numerics.arrays import Floats
from noiselevel.populations.distribution_text import read_distribution
from noiselevel.populations.distributions import DISTRIBUTIONS, NORMAL
from noiselevel.populations.population import REAL, Sampler
from noiselevel.populations.weighted_rows.construction import from_coefficients, from_copula
from noiselevel.populations.weighted_rows.copula import Copula, Marginal, category, marginal
from noiselevel.populations.weighted_rows.population import RowPopulation, SizedRowPopulation
from noiselevel.populations.weighted_rows.targets import Targets
from noiselevel.simulation.replicates import Columns, Replicates, fit_samples

# The full samples, beside twice as many compact ones. Fewer go to the slow estimators.
REPLICATES = {"cross_entropy": 750, "balanced": 250, "undersampled": 500, "oversampled": 125}
REPLICATES |= {"ridge": 125, "focal": 125, "firth": 50, "flic": 50, "flac": 50}
REPLICATES |= {"squared_error": 25}
COMPARED = ("theta_hat", "se_theta", "kappa_hat", "auc", "calibration_slope")


def stated(
    marginals: Sequence[Marginal], odds_ratios: Sequence[float], targets: Targets, tested: int = 0
) -> RowPopulation:
    terms = [f"x{j}" for j in range(len(odds_ratios))]
    copula = Copula.correlated(marginals, 0.2)
    return from_copula(terms, copula, np.log(odds_ratios), tested, targets)


def binary(share: float) -> Marginal:
    return category([1 - share, share])


def clinic(prevalence: float = 0.02, auc: float | None = None) -> RowPopulation:
    """Its tested term is an indicator that 3% of people have."""
    skewed = marginal(read_distribution(stats.lognorm(0.5)))
    marginals = [marginal(NORMAL), binary(0.5), category([0.55, 0.3, 0.15])]
    marginals += [*map(binary, (0.15, 0.08, 0.03, 0.01)), skewed, skewed, marginal(NORMAL)]
    odds_ratios = [1.8, 1.3, 1.2, 1.8, 1.5, 1.6, 2, 2, 1.3, 1.1, 1]
    return stated(marginals, odds_ratios, Targets(prevalence, auc), tested=6)


def pilot(size: int) -> RowPopulation:
    source = clinic()
    assert source.stated
    design, _ = source.stated.draw(np.random.default_rng(0), size)
    share = np.full(size, 1 / size)
    return from_coefficients(source.terms, design, share, source.coefficients, 0, Targets())


def heavy_tail() -> RowPopulation:
    marginals = [marginal(DISTRIBUTIONS[name]) for name in ("t5", "normal", "exponential", "t5")]
    return stated(marginals, [2, 1.5, 1.3, 1], Targets(0.004))


def many_terms() -> RowPopulation:
    return stated([marginal(NORMAL), binary(0.1)] * 25, [1.2] * 50, Targets(0.015, 0.8))


CASES: dict[str, tuple[Callable[[], RowPopulation], int]] = {
    "rare indicators": (clinic, 6000),
    "few events": (partial(clinic, 0.0006), 25_000),
    "steep": (partial(clinic, 0.01, 0.99), 8000),
    "heavy tail": (heavy_tail, 10_000),
    "small pilot": (partial(pilot, 500), 5000),
    "large pilot": (partial(pilot, 30_000), 8000),
    "common events": (partial(stated, [marginal(NORMAL), binary(0.2)], [3, 2], Targets(0.2)), 5000),
    "50 terms": (many_terms, 20_000),
}


def fits(population: SizedRowPopulation, sampler: Sampler, name: str, count: int) -> Columns:
    samples = Replicates(population, int(sampler.kind == REAL), 0, count).samples(sampler)
    judge = partial(metric_values, population, names=COMPARED[3:])
    return fit_samples(population, 0, samples, build_estimator(name), judge)


def deviates(compact: Columns, whole: Columns) -> list[float]:
    """Normal deviates of tests of the share that is ok, and of each measure's place and spread."""
    both = [part["status"] == Status.OK for part in (compact, whole)]
    p_values = [stats.fisher_exact([[ok.sum(), (~ok).sum()] for ok in both]).pvalue]
    for name in COMPARED:
        values: list[Floats] = [part[name][np.isfinite(part[name])] for part in (compact, whole)]
        if min(map(len, values)) >= 10:
            p_values += [stats.mannwhitneyu(*values).pvalue, stats.mood(*values).pvalue]
    return stats.norm.isf(np.array(p_values) / 2).tolist()


@cache
def built(case: str) -> SizedRowPopulation:
    build, n = CASES[case]
    return build().at(n)


def compare(case: str, name: str, count: int) -> list[object]:
    population = built(case)
    sampler = population.compact_sampler(build_estimator(name).needs)
    if sampler.kind == REAL:
        return [case, name, "every row is drawn", "", ""]
    compact = fits(population, sampler, name, 2 * count)
    whole = fits(population, population.row_sampler(), name, count)
    shares = [f"{np.mean(part['status'] == Status.OK):.1%}" for part in (compact, whole)]
    spreads = [stats.iqr(part["theta_hat"], nan_policy="omit") for part in (compact, whole)]
    largest = max(deviates(compact, whole))
    return [case, name, " and ".join(shares), spreads[0] / spreads[1], round(largest, 1)]


if __name__ == "__main__":
    with threadpool_limits(1):
        show(
            ["Population", "Estimator", "Ok: compact and full", "Ratio of spreads", "Largest z"],
            (compare(c, *entry) for c in sys.argv[1:] or CASES for entry in REPLICATES.items()),
        )
