"""percentiles.csv and calibration_curves.csv: how much the fitted models differ between samples."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from noiselevel.metrics.calibration_curves import CURVE, curve_risks
from noiselevel.metrics.definitions import METRICS
from noiselevel.metrics.intervals import quantiles, with_worst
from noiselevel.numerics.arrays import Floats
from noiselevel.numerics.losses import LOSSES
from noiselevel.simulation.replicates import Columns
from noiselevel.study.outputs import PERCENTILES
from noiselevel.study.scenario import Row


def percentiles(fits: Columns, best: Callable[[str], float]) -> Iterator[Row]:
    """A row for each prediction measure in `fits`, over every sample.

    A sample without a value ranks as the worst, as it does in performance.csv's medians. That is
    the end away from a metric's `best` value. A percentile among such samples is missing.
    """
    for name in (*(f"excess_{loss}" for loss in LOSSES), *METRICS, "risk_error"):
        if (values := fits.get(name)) is None:
            continue
        ranked = with_worst(values, best(name) if name in METRICS else 0)
        lacking = ranked[np.isnan(values)][:1]
        found = _percentiles(ranked)
        yield {"measure": name} | {p: math.nan if v in lacking else v for p, v in found.items()}


class CurveTable:
    """Gathers the percentiles of one estimator's calibration curves in one cell.

    At each predicted risk, they are over the models that predict it.
    """

    def __init__(self, prevalence: float) -> None:
        self._risks = curve_risks(prevalence)
        self._curves: list[Floats] = []

    def add(self, fits: Columns) -> None:
        self._curves.append(fits[CURVE].copy())

    def rows(self) -> Iterator[Row]:
        for place, risk in enumerate(self._risks):
            values = np.concatenate([curves[:, place] for curves in self._curves])
            known = values[~np.isnan(values)]
            share = len(known) / len(values)
            yield {"predicted": float(risk), "share_predicting": share} | _percentiles(known)


def _percentiles(values: Floats) -> dict[str, float]:
    if len(values) < 2:
        return dict.fromkeys(PERCENTILES, math.nan)
    return dict(zip(PERCENTILES, quantiles(values, list(PERCENTILES.values())), strict=True))
