"""Two published simulations, reproduced through `simulate_fits`."""

from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from common import show
from scipy import stats
from scipy.special import expit, logit
from threadpoolctl import threadpool_limits

import noiselevel
from noiselevel.estimators.models import Lines
from noiselevel.metrics.evaluation import decision_values
from noiselevel.population_entries.building import assume, read_argument

# Carriero and others (doi 10.1002/sim.10320), scenario 6: the median calibration slope and AUC.
CARRIERO = {
    "cross_entropy": (0.897, 0.840),
    "undersampled": (0.537, 0.817),
    "oversampled": (0.723, 0.837),
    "smote": (0.620, 0.836),
}
# The README of Pavlou's R package samplesizedev, by n. Its threshold is 0.2.
MEASURES = ("median slope", "mean AUC", "risk error", "sensitivity", "net benefit")
SAMPLESIZEDEV = {
    309: (0.831, 0.836, 0.0509, 0.786, 0.112),
    535: (0.900, 0.842, 0.0383, 0.804, 0.115),
}


def two_normal_classes(rows: int = 2**16, prevalence: float = 0.02) -> pd.DataFrame:
    """Carriero's population as a table of risks. Half of the rows are drawn from each class."""
    covariance = np.eye(8)
    covariance[:6, :6] += 0.2 * (1 - np.eye(6))
    classes = [(np.zeros(8), covariance), (np.full(8, 0.6043), 0.7 * covariance)]
    draws = [stats.qmc.MultivariateNormalQMC(*own, rng=j) for j, own in enumerate(classes)]
    X = np.vstack([engine.random(rows // 2) for engine in draws])
    non_event, event = (stats.multivariate_normal(*own).logpdf(X) for own in classes)
    as_event = expit(event - non_event)  # among the rows as they were drawn
    risk = expit(event - non_event + logit(prevalence))
    weight = prevalence * as_event + (1 - prevalence) * (1 - as_event)
    return pd.DataFrame(X).add_prefix("x").assign(risk=risk, weight=weight)


def carriero(estimator: str, replicates: int = 2000) -> tuple[float, float]:
    entry = {"file": two_normal_classes(), "risk": "risk", "weights": "weight"}
    fits = noiselevel.simulate_fits(
        population=entry, n=1797, estimator=estimator, replicates=replicates, prediction=True
    )
    return fits["calibration_slope"].median(), fits["auc"].median()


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
        ours = {name: carriero(name) for name in CARRIERO}
        show(
            ["Estimator", "Median slope", "Published", "Median AUC", "Published"],
            ([n, ours[n][0], slope, ours[n][1], auc] for n, (slope, auc) in CARRIERO.items()),
        )
        for n, known in SAMPLESIZEDEV.items():
            columns = samplesizedev(n), known, ["", "", *by_brute_force(n)]
            show(
                [f"n = {n}", "Ours", "Published", "statsmodels"],
                zip(MEASURES, *columns, strict=True),
            )
