"""Classifiers under a curved truth, beside plain scikit-learn, and what judging adds to a fit."""

import time
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from common import ROOT, show
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from threadpoolctl import threadpool_limits

from noiselevel.estimators.registry import build_estimator
from noiselevel.metrics.evaluation import decision_values, prediction_measures
from noiselevel.population_entries.building import assume, read_argument
from noiselevel.simulation.replicates import Replicates
from noiselevel.study.decision_table import curve_thresholds
from noiselevel.study.row_errors import CheckedJudge

EFFECTS = {"I(age**2)": 1.25, "male:hypertension": 2.5, "I(crp > 2)": 3}
COLUMNS = {"auc": "mean_auc"} | {name: name for name in ("risk_error", "excess_squared_error")}
spent: list[float] = []  # in each forest's own fit


class TimedForest(RandomForestClassifier):  # type: ignore[misc]
    def fit(self, X: Any, y: Any) -> Any:
        start = time.process_time()
        super().fit(X, y)
        spent.append(time.process_time() - start)


ESTIMATORS = {
    "maximum likelihood": "cross_entropy",
    "forest": TimedForest(100, min_samples_leaf=25),
    "boosting": HistGradientBoostingClassifier(
        max_depth=2, learning_rate=0.05, min_samples_leaf=50, early_stopping=False
    ),
}


def main() -> None:
    entry, *_ = read_argument({"file": ROOT / "tests/reference/clinic.yaml", "effects": EFFECTS})
    source = assume(entry, Path()).population(*entry.variants)
    decisions, rows = partial(decision_values, thresholds=curve_thresholds(0.02)), []
    reference: Any = pd.read_csv(ROOT / "tests/reference/learners.csv", comment="#")
    for known in reference.to_dict("records"):
        population, start = source.at(known["n"]), time.process_time()
        judges = [CheckedJudge(own, population, 0, 4) for own in (prediction_measures, decisions)]
        spent.clear()
        estimator = build_estimator(ESTIMATORS[known["estimator"]])
        count = known["replicates"] // 2 if estimator.needs.every_row else 2000
        found = Replicates(population, 1, 0, count).fit(estimator, *judges)
        fits: Any = pd.DataFrame({name: found[name] for name in COLUMNS})
        rest = f"{(time.process_time() - start) / sum(spent) - 1:.0%}" if spent else ""
        cells = [
            f"{fits[ours].mean():.4g} ± {fits[ours].sem():.1g} ({known[theirs]})"
            for ours, theirs in COLUMNS.items()
        ]
        rows.append([known["n"], known["estimator"], *cells, rest])
    show(["n", "Estimator", *COLUMNS, "Drawing and judging, of the fit's time"], rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
