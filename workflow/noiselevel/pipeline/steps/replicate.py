"""Fit one estimator to one batch of replicates, at one n or several."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noiselevel.estimators.estimator import Estimator
from noiselevel.estimators.registry import build_estimator
from noiselevel.metrics.calibration_curves import calibration_curves
from noiselevel.metrics.evaluation import decision_values, prediction_measures
from noiselevel.pipeline.steps import Files
from noiselevel.pipeline.steps.archives import fits_entry, write_archive
from noiselevel.pipeline.steps.populations import sized_populations
from noiselevel.populations.weighted_rows.population import SizedRowPopulation
from noiselevel.simulation.replicates import Columns, Replicates
from noiselevel.study.decision_table import table_thresholds
from noiselevel.study.row_errors import CheckedJudge

# The fits that are judged again on all of a population's rows. Each set takes a fifth of a second.
_CHECKED_MEASURES, _CHECKED_DECISIONS = 4, 64


def run(inputs: Files, outputs: Files, estimator: dict[str, Any], **batch: Any) -> None:
    write_fits(inputs, outputs, estimator["name"], build_estimator(estimator), **batch)


def write_fits(
    inputs: Files,
    outputs: Files,
    name: str,
    estimator: Estimator,
    seed: int,
    start: int,
    stop: int,
    thresholds: list[float] | None = None,
    **which: Any,
) -> None:
    """Write each replicate's fit with all that is judged of it, since a classifier is not kept."""

    def tables() -> Iterator[tuple[str, NDArray[Any]]]:
        for columns, population in sized_populations(inputs, **which):
            entry, replicates = fits_entry(columns, name), Replicates(population, seed, start, stop)
            if not isinstance(population, SizedRowPopulation):
                judge = partial(prediction_measures, population)
                yield entry, _records(replicates.fit(estimator, judge))
                continue
            risks = np.concatenate([*table_thresholds(columns["prevalence"], thresholds).values()])
            decisions = partial(decision_values, thresholds=risks)
            checked = {
                "measures": CheckedJudge(prediction_measures, population, start, _CHECKED_MEASURES),
                "decisions": CheckedJudge(decisions, population, start, _CHECKED_DECISIONS),
            }
            curves = partial(calibration_curves, population, prevalence=columns["prevalence"])
            fits = replicates.fit(estimator, *checked.values(), curves, every_term=True)
            yield entry, _records(fits)
            if (source := population.source).origin:  # summaries do not evaluate the formula
                yield f"{entry}/terms", np.array(source.terms)
                yield f"{entry}/coefficients", source.coefficients
            for kind, own in checked.items():
                if own.checks:
                    yield f"{entry}/{kind}", np.concatenate(list(map(_records, own.checks)))

    write_archive(outputs.named("fits.npz"), tables())


def _records(columns: Columns) -> NDArray[Any]:
    # As bytes, text takes a quarter of the space.
    columns = {c: own.astype(bytes) if own.dtype.kind == "U" else own for c, own in columns.items()}
    dtype = [(column, values.dtype, values.shape[1:]) for column, values in columns.items()]
    return np.rec.fromarrays([*columns.values()], dtype)
