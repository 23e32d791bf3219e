"""Join a scenario's or a population's batches, and measure each estimator, one n at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from noiselevel.estimators.registry import with_stand_in
from noiselevel.metrics.evaluation import ideal_value
from noiselevel.pipeline.steps import Files, write_rows
from noiselevel.pipeline.steps.archives import fits_entry
from noiselevel.pipeline.steps.populations import sized_populations
from noiselevel.populations.one_predictor.population import OnePredictor
from noiselevel.populations.weighted_rows.population import RowPopulation, SizedRowPopulation
from noiselevel.simulation.replicates import AT_TARGET, AT_ZERO, Columns, by_term
from noiselevel.study.decision_table import DecisionTable, decision_tables, table_thresholds
from noiselevel.study.percentiles import CurveTable, percentiles
from noiselevel.study.performance import performance, population_performance
from noiselevel.study.scenario import Row
from noiselevel.study.term_table import TermTable

_ROW_GROUP = 50_000
_GROUP_BYTES = 2**24  # with many terms, a group of rows is cut short


def run(
    inputs: Files,
    outputs: Files,
    estimators: list[dict[str, Any]],
    thresholds: list[float] | None = None,
    **which: Any,
) -> None:
    """Write replicates.parquet, performance.csv and a population's further tables from the fits.

    `inputs` must list each estimator's batches in the order of their replicates.
    """
    batches = _holders(path for path in inputs if path.name == "fits.npz")
    # The large-sample variance is known only for the population's own terms.
    limits = {e["name"]: None if "formula" in e else with_stand_in(e).loss for e in estimators}

    def checks(entry: str) -> NDArray[Any]:
        return np.concatenate([_records(batch, entry) for batch in batches[entry]])

    tables: dict[str, list[Row]] = defaultdict(list)
    writer = None
    with ExitStack() as stack:
        for columns, population in sized_populations(inputs, **which):
            for name, loss in limits.items():
                key, entry = columns | {"estimator": name}, fits_entry(columns, name)
                further: dict[str, TermTable | CurveTable | DecisionTable] = {}
                if isinstance(population, SizedRowPopulation):
                    source = _as_seen(population.source, batches[entry][0], entry)
                    risks = table_thresholds(columns["prevalence"], thresholds)
                    further["terms.csv"] = TermTable(source)
                    further["calibration_curves.csv"] = CurveTable(columns["prevalence"])
                    further |= decision_tables(source.rows, risks, checks(f"{entry}/decisions"))
                kept = []
                for fits in _row_groups(batches[entry], entry):
                    for table in further.values():
                        table.add(fits)
                    # Medians need every replicate, but not every term.
                    kept.append(
                        {c: values.copy() for c, values in fits.items() if values.ndim == 1}
                    )
                    if isinstance(population, SizedRowPopulation):
                        fits = by_term(fits, source, population.source.terms)
                    group = _as_arrow(key, fits)
                    writer = writer or stack.enter_context(
                        pq.ParquetWriter(outputs.named("replicates.parquet"), group.schema)
                    )
                    writer.write_table(group)
                whole = {c: np.concatenate([part.pop(c) for part in kept]) for c in list(kept[0])}
                if isinstance(population, OnePredictor):
                    row = performance(population.model, loss, whole)
                else:
                    row = population_performance(
                        source.at(population.n), loss, whole, checks(f"{entry}/measures")
                    )
                    spreads = percentiles(whole, partial(ideal_value, population))
                    tables["percentiles.csv"] += [key | spread for spread in spreads]
                kind = {"sample_kind": str(whole["sample_kind"][0])}
                tables["performance.csv"].append(key | row | kind)
                for file, table in further.items():
                    tables[file] += [key | row | kind for row in table.rows()]
    for file, rows in tables.items():
        write_rows(outputs.named(file), rows)


def _holders(batches: Iterable[Path]) -> dict[str, list[Path]]:
    """For the name of each array in the .npz files, the files that hold such an array."""
    holders = defaultdict(list)
    for batch in batches:
        with np.load(batch) as archive:
            for entry in archive:
                holders[entry].append(batch)
    return holders


def _records(batch: Path, name: str) -> NDArray[Any]:
    with np.load(batch) as archive:
        return np.asarray(archive[name])


def _row_groups(batches: list[Path], name: str) -> Iterator[Columns]:
    """Yield the fits under `name`, in groups whose size does not depend on the batches'."""
    waiting: list[NDArray[Any]] = []
    for batch in batches:
        waiting.append(records := _records(batch, name))
        size = min(_ROW_GROUP, _GROUP_BYTES // records.itemsize)
        if sum(map(len, waiting)) >= size or batch == batches[-1]:
            records = np.concatenate(waiting)
            ready = len(records) if batch == batches[-1] else len(records) // size * size
            yield from (_columns(records[start : start + size]) for start in range(0, ready, size))
            waiting = [records[ready:]]


def _columns(records: NDArray[Any]) -> Columns:
    columns = {name: records[name] for name in records.dtype.names or ()}
    return columns | {name: records[name].astype(str) for name in ("status", "sample_kind")}


def _as_seen(population: RowPopulation, batch: Path, entry: str) -> RowPopulation:
    """The population with the terms and targets of the estimator's formula, if it has one."""
    with np.load(batch) as archive:
        if f"{entry}/terms" not in archive:
            return population
        terms, line = tuple(archive[f"{entry}/terms"].tolist()), archive[f"{entry}/coefficients"]
    place = population.tested_among(terms)
    return replace(population, terms=terms, coefficients=line, tested=place, origin=population)


def _as_arrow(key: Row, fits: Columns) -> pa.Table:
    # Every estimator's rows must have the same columns.
    fits = {c: own for c, own in fits.items() if c not in (AT_ZERO, AT_TARGET)}
    # `from_pandas` writes NaN as null.
    part = {c: pa.array(own, from_pandas=True) for c, own in fits.items() if own.ndim == 1}
    size = len(part["status"])
    return pa.table({name: pa.repeat(value, size) for name, value in key.items()} | part)
