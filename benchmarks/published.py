"""A published simulation, reproduced through `simulate_fits`."""

from pathlib import Path

import numpy as np
import statsmodels.api as sm
from common import show
from scipy import stats
from scipy.special import expit
from threadpoolctl import threadpool_limits

import noiselevel
from noiselevel.estimators.models import Lines
from noiselevel.metrics.evaluation import decision_values
from noiselevel.population_entries.building import assume, read_argument

# The README of Pavlou's R package samplesizedev, by n. Its threshold is 0.2.
MEASURES = ("median slope", "mean AUC", "risk error", "sensitivity", "net benefit")
SAMPLESIZEDEV = {
    309: (0.831, 0.836, 0.0509, 0.786, 0.112),
    535: (0.900, 0.842, 0.0383, 0.804, 0.115),
}


def samplesizedev(n: int, replicates: int = 5000) -> list[float]:
    given = {"predictors": 10, "prevalence": 0.2, "auc": 0.85}
    fits = noiselevel.simulate_fits(population=given, n=n, replicates=replicates, prediction=True)
    entry, _ = read_argument(given)
    population = assume(entry, Path()).population(*entry.variants).at(n)
    coefficients = fits.filter(regex="^(kappa_hat|coefficient_)").to_numpy()
    decided = decision_values(population, Lines(coefficients), [0.2])
    slope, auc, error = (
        fits["calibration_slope"].median(),
        fits["auc"].mean(),
        fits["risk_error"].mean(),
    )
    return [slope, auc, error, decided["sensitivity"].mean(), decided["net_benefit"].mean()]


def by_brute_force(n: int, replicates: int = 1000) -> list[float]:
    """The last three measures, with statsmodels and a validation set in place of noiselevel."""
    rng, found = np.random.default_rng(0), []
    truth = np.append(-2.0744, np.full(10, 1.7603 / np.sqrt(10)))
    validation = sm.add_constant(stats.qmc.MultivariateNormalQMC(np.zeros(10), rng=0).random(2**16))
    p = expit(validation @ truth)
    for _ in range(replicates):
        X = sm.add_constant(rng.normal(size=(n, 10)))
        q = sm.Logit(rng.random(n) < expit(X @ truth), X).fit(disp=0).predict(validation)
        true, false = np.mean(p * (q >= 0.2)), np.mean((1 - p) * (q >= 0.2))
        found.append([np.abs(q - p).mean(), true / p.mean(), true - false * 0.2 / 0.8])
    return np.mean(found, axis=0).tolist()


if __name__ == "__main__":
    with threadpool_limits(1):
        for n, known in SAMPLESIZEDEV.items():
            columns = samplesizedev(n), known, ["", "", *by_brute_force(n)]
            show(
                [f"n = {n}", "Ours", "Published", "statsmodels"],
                zip(MEASURES, *columns, strict=True),
            )
