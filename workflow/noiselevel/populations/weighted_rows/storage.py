"""Save a population for the jobs that sample it, as plain arrays that any NumPy can read."""

from pathlib import Path
from typing import Any

import numpy as np

from noiselevel.populations.weighted_rows.copula import Copula, Marginal
from noiselevel.populations.weighted_rows.population import RowPopulation
from noiselevel.populations.weighted_rows.rows import Rows
from noiselevel.populations.weighted_rows.samplers import StatedRows

_PARTS = ("design", "share", "logit")
_REDUCTIONS = ("coarse", "fine")  # saved as well, so that no job has to find them again


def save(population: RowPopulation, file: Path) -> None:
    arrays: dict[str, Any] = {
        "terms": population.terms,
        "coefficients": population.coefficients,
        "tested": population.tested,
    }
    for name in ("rows", *_REDUCTIONS):
        rows = getattr(population, name)
        if name == "rows" or rows is not population.rows:
            arrays |= {f"{name}_{part}": getattr(rows, part) for part in _PARTS}
    if population.stated:
        for part in _PARTS:
            arrays[f"replicas_{part}"] = [
                getattr(rows, part) for rows in population.stated.replicas
            ]
        marginals, arrays["root"] = population.stated.copula
        for number, own in enumerate(marginals):
            arrays |= {f"{field}{number}": value for field, value in own._asdict().items()}
    with file.open("wb") as stream:
        np.savez(stream, **arrays)


def load(file: Path) -> RowPopulation:
    with np.load(file) as saved:

        def rows(name: str) -> Rows:
            return Rows(*(saved[f"{name}_{part}"] for part in _PARTS))

        coefficients, stated = saved["coefficients"], None
        if "root" in saved:
            marginals = [
                Marginal(*(saved[f"{field}{number}"][()] for field in Marginal._fields))
                for number in range(len(saved["root"]))
            ]
            replicas = tuple(map(Rows, *(saved[f"replicas_{part}"] for part in _PARTS)))
            stated = StatedRows(Copula(marginals, saved["root"]), coefficients, replicas)
        terms, tested = tuple(saved["terms"].tolist()), int(saved["tested"])
        population = RowPopulation(terms, coefficients, tested, rows("rows"), stated)
        for name in _REDUCTIONS:  # these fill its cached properties
            vars(population)[name] = rows(name) if f"{name}_share" in saved else population.rows
    return population
