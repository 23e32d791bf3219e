"""Fit one estimator to one batch of replicates, at one n or several."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noiselevel.estimators.estimator import Estimator
from noiselevel.estimators.registry import build_estimator
from noiselevel.metrics.evaluation import prediction_measures
from noiselevel.pipeline.steps import Files
from noiselevel.pipeline.steps.archives import fits_entry, write_archive
from noiselevel.pipeline.steps.populations import sized_populations
from noiselevel.populations.weighted_rows.population import SizedRowPopulation
from noiselevel.simulation.replicates import Replicates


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
    **which: Any,
) -> None:
    def tables() -> Iterator[tuple[str, NDArray[Any]]]:
        for columns, population in sized_populations(inputs, **which):
            has_terms = isinstance(population, SizedRowPopulation)
            judge = partial(prediction_measures, population)
            replicates = Replicates(population, seed, start, stop)
            fits = replicates.fit(estimator, judge, every_term=has_terms)
            # As bytes, text takes a quarter of the space.
            fits |= {name: fits[name].astype(bytes) for name in ("status", "sample_kind")}
            dtype = [(column, values.dtype, values.shape[1:]) for column, values in fits.items()]
            yield fits_entry(columns, name), np.rec.fromarrays([*fits.values()], dtype)

    write_archive(outputs.named("fits.npz"), tables())
