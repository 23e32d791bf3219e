"""Join a scenario's or a population's batches, and measure each estimator, one n at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from noiselevel.estimators.registry import build_estimator
from noiselevel.metrics.decisions import default_thresholds
from noiselevel.pipeline.steps import Files, write_rows
from noiselevel.pipeline.steps.archives import fits_entry
from noiselevel.pipeline.steps.populations import sized_populations
from noiselevel.populations.one_predictor.population import OnePredictor
from noiselevel.populations.weighted_rows.population import SizedRowPopulation
from noiselevel.simulation.replicates import LINES, Columns, by_term
from noiselevel.study.decision_table import DecisionTable, curve_thresholds
from noiselevel.study.percentiles import percentiles
from noiselevel.study.performance import performance, population_performance
from noiselevel.study.scenario import Row
from noiselevel.study.term_table import TermTable

_ROW_GROUP = 50_000
_GROUP_BYTES = 2**24  # with many terms, a group of rows is cut short


def run(
    inputs: Files,
    outputs: Files,
    estimators: list[dict[str, Any]],
    replicates: int,
    thresholds: list[float] | None = None,
    **which: Any,
) -> None:
    """Write replicates.parquet, performance.csv and a population's further tables from the fits.

    `inputs` must list each estimator's batches in the order of their replicates.
    """
    batches = _holders(path for path in inputs if path.name == "fits.npz")
    # Nothing is known of the limit of a user's own estimator, so it need not be loaded.
    limits = {e["name"]: None if "file" in e else build_estimator(e).loss for e in estimators}
    tables: dict[str, list[Row]] = defaultdict(list)
    writer = None
    with ExitStack() as stack:
        for columns, population in sized_populations(inputs, **which):
            for name, loss in limits.items():
                key, entry = columns | {"estimator": name}, fits_entry(columns, name)
                further = _further_tables(population, columns, thresholds)
                kept, first = [], None
                for fits in _row_groups(batches[entry], entry, replicates):
                    first = first or fits
                    for table in further.values():
                        table.add(fits)
                    # Medians need every replicate, but not every term.
                    kept.append(
                        {c: values.copy() for c, values in fits.items() if values.ndim == 1}
                    )
                    group = _as_arrow(key, population, fits)
                    writer = writer or stack.enter_context(
                        pq.ParquetWriter(outputs.named("replicates.parquet"), group.schema)
                    )
                    writer.write_table(group)
                whole = {c: np.concatenate([part.pop(c) for part in kept]) for c in list(kept[0])}
                assert first
                if isinstance(population, OnePredictor):
                    row = performance(population.model, loss, whole)
                else:
                    row = population_performance(population, loss, whole, first[LINES])
                    tables["percentiles.csv"] += [key | p for p in percentiles(population, whole)]
                kind = {"sample_kind": str(whole["sample_kind"][0])}
                tables["performance.csv"].append(key | row | kind)
                for file, table in further.items():
                    tables[file] += [key | row | kind for row in table.rows()]
    for file, rows in tables.items():
        write_rows(outputs.named(file), rows)


def _further_tables(
    population: OnePredictor | SizedRowPopulation, columns: Row, thresholds: list[float] | None
) -> dict[str, TermTable | DecisionTable]:
    """Empty tables of terms and decisions by file name, for a user's population; otherwise none.

    They are found from the fitted lines, so that other thresholds need no new fit.
    """
    if isinstance(population, OnePredictor):
        return {}
    rate = columns["prevalence"]
    return {
        "terms.csv": TermTable(population.source),
        "thresholds.csv": DecisionTable(population, thresholds or default_thresholds(rate)),
        "decision_curves.csv": DecisionTable(population, curve_thresholds(rate)),
    }


def _holders(batches: Iterable[Path]) -> dict[str, list[Path]]:
    """For the name of each array in the .npz files, the files that hold such an array."""
    holders = defaultdict(list)
    for batch in batches:
        with np.load(batch) as archive:
            for entry in archive:
                holders[entry].append(batch)
    return holders


def _row_groups(batches: list[Path], name: str, replicates: int) -> Iterator[Columns]:
    """Yield the first `replicates` fits under `name`, in groups whose size is not the batches'."""
    waiting: list[NDArray[Any]] = []
    for batch in batches:
        with np.load(batch) as archive:
            records = archive[name]
        waiting.append(records[records["replicate"] < replicates])
        size = min(_ROW_GROUP, _GROUP_BYTES // records.itemsize)
        if sum(map(len, waiting)) >= size or batch == batches[-1]:
            records = np.concatenate(waiting)
            ready = len(records) if batch == batches[-1] else len(records) // size * size
            yield from (_columns(records[start : start + size]) for start in range(0, ready, size))
            waiting = [records[ready:]]


def _columns(records: NDArray[Any]) -> Columns:
    columns = {name: records[name] for name in records.dtype.names or ()}
    return columns | {name: records[name].astype(str) for name in ("status", "sample_kind")}


def _as_arrow(key: Row, population: OnePredictor | SizedRowPopulation, fits: Columns) -> pa.Table:
    if isinstance(population, SizedRowPopulation):
        fits = by_term(fits, population.source.terms)
    part = {
        name: pa.array(values, from_pandas=True) for name, values in fits.items()
    }  # NaN as null
    size = len(part["status"])
    return pa.table({name: pa.repeat(value, size) for name, value in key.items()} | part)
