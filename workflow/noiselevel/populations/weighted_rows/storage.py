"""Save a population for the jobs that sample it, as plain arrays that any NumPy can read."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from noiselevel.populations.weighted_rows.copula import Copula, Marginal
from noiselevel.populations.weighted_rows.generator import Generator
from noiselevel.populations.weighted_rows.population import RowPopulation
from noiselevel.populations.weighted_rows.rows import Rows
from noiselevel.populations.weighted_rows.samplers import Source, StatedRows, WithEffects

_PARTS = ("design", "share", "logit")
_REDUCTIONS = ("coarse", "fine")  # saved as well, so that no job has to find them again


def save(population: RowPopulation, file: Path) -> None:
    arrays: dict[str, Any] = {
        "terms": population.terms,
        "coefficients": population.coefficients,
        "tested": population.tested,
        "categories": json.dumps(population.categories),
    }
    for name in ("rows", *_REDUCTIONS):
        rows = getattr(population, name)
        if name == "rows" or rows is not population.rows:
            arrays |= {f"{name}_{part}": getattr(rows, part) for part in _PARTS}
    if stated := population.stated:
        for number, rows in enumerate(stated.replicas):
            arrays |= {f"replica{number}_{part}": getattr(rows, part) for part in _PARTS}
        arrays["replicas"] = len(stated.replicas)
        arrays |= {"line": stated.coefficients, "factor": stated.factor, **_arrays(stated.source)}
    with file.open("wb") as stream:
        np.savez(stream, **arrays)


def load(file: Path) -> RowPopulation:
    with np.load(file) as saved:

        def rows(name: str) -> Rows:
            return Rows(*(saved[f"{name}_{part}"] for part in _PARTS))

        stated = None
        if "line" in saved:
            replicas = tuple(rows(f"replica{number}") for number in range(saved["replicas"]))
            stated = StatedRows(_source(saved), saved["line"], replicas, float(saved["factor"]))
        terms, tested = tuple(saved["terms"].tolist()), int(saved["tested"])
        categories = json.loads(str(saved["categories"]))
        population = RowPopulation(
            terms, saved["coefficients"], tested, rows("rows"), stated, categories
        )
        for name in _REDUCTIONS:  # these fill its cached properties
            vars(population)[name] = rows(name) if f"{name}_share" in saved else population.rows
    return population


def _arrays(source: Source) -> dict[str, Any]:
    if isinstance(source, Generator):
        return {"generator": json.dumps(asdict(source))}
    if isinstance(source, WithEffects):
        return {"effects": json.dumps(source.effects), **_arrays(source.copula)}
    assert isinstance(source, Copula)
    arrays = {"root": source.root}
    for number, own in enumerate(source.marginals):
        arrays |= {f"{field}{number}": value for field, value in own._asdict().items()}
    return arrays


def _source(saved: Mapping[str, Any]) -> Source:
    if "generator" in saved:
        return Generator(**json.loads(str(saved["generator"])))
    marginals = [
        Marginal(*(saved[f"{field}{number}"][()] for field in Marginal._fields))
        for number in range(len(saved["root"]))
    ]
    copula = Copula(marginals, saved["root"])
    return WithEffects(copula, json.loads(str(saved["effects"]))) if "effects" in saved else copula
