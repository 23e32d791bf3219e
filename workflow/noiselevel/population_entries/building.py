"""Read an entry: its stated predictors, its generator, or its table as a pilot or as risks."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from noiselevel.errors import Refusal
from noiselevel.numerics.arrays import Floats
from noiselevel.parsing.pandas_objects import is_frame
from noiselevel.population_entries.assumption import Assumption, tested_place
from noiselevel.population_entries.entry import (
    PopulationEntry,
    StatedPredictor,
    check_count,
    read_entry,
)
from noiselevel.population_entries.formulas import effects_on_logit
from noiselevel.populations.distribution_text import read_distribution
from noiselevel.populations.weighted_rows.construction import (
    from_copula,
    from_effects,
    from_generator,
)
from noiselevel.populations.weighted_rows.copula import Copula, Marginal, category, marginal
from noiselevel.populations.weighted_rows.generator import Generator
from noiselevel.populations.weighted_rows.population import RowPopulation
from noiselevel.populations.weighted_rows.samplers import WithEffects
from noiselevel.populations.weighted_rows.targets import Targets

if TYPE_CHECKING:
    import pandas as pd


def assume(
    entry: PopulationEntry,
    folder: Path,
    *,
    frame: "pd.DataFrame | None" = None,
    needs_learned: bool = True,
) -> Assumption:
    """Read a `populations` entry into an Assumption of the entry's kind.

    The entry's `file` is relative to the folder, and a `frame` stands in for a table's file. A
    pilot is refused unless its verdict is `learned`, the entry has an `auc`, or `needs_learned` is
    false. Any other mistake also raises a Refusal with its cause.
    """
    if entry.is_generator:
        return read_generator(entry, folder)
    if not entry.is_table:
        return read_stated(entry.with_file(folder))
    # These bring in pandas, which a stated population does without.
    from noiselevel.data.table import build_table
    from noiselevel.population_entries.pilot import read_pilot
    from noiselevel.population_entries.table_rows import read_risks, without_rare_levels

    table = build_table(folder / str(entry.file) if frame is None else frame, entry.options)
    table = without_rare_levels(table, entry.test)
    if entry.risk is not None:
        return read_risks(table, entry.test)
    return read_pilot(table, entry.test, needs_learned and entry.auc is None)


def as_keys(given: object) -> Mapping[str, Any]:
    """The keys of an entry for a `population` argument, which may be a file or a function alone."""
    if isinstance(given, str | PathLike) or is_frame(given):
        return {"file": given}
    if callable(given):
        return {"function": given}
    if not isinstance(given, Mapping):
        raise Refusal(
            f"population is {given!r:.60}; it must be an entry, as a dict, or a path or a function"
        )
    return given


def read_argument(given: object) -> "tuple[PopulationEntry, pd.DataFrame | None]":
    """The entry for a `population` argument, and the DataFrame if one is given as its `file`."""
    keys, frame = {"name": "population", **as_keys(given)}, None
    if is_frame(file := keys.get("file")):
        keys["file"], frame = "DataFrame", file
    elif isinstance(file, PathLike):
        keys["file"] = fspath(file)
    return read_entry(_plain(keys), "population").with_file(Path()), frame


def _plain(value: Any) -> Any:
    """The value with lists and Python's numbers in place of NumPy's arrays and numbers."""
    if isinstance(value, Mapping):
        return {_plain(key): _plain(own) for key, own in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return np.asarray(value).tolist() if hasattr(value, "__array__") else value


@dataclass(frozen=True, eq=False)
class Stated(Assumption):
    entry: PopulationEntry  # whose prevalence and AUC apply where the targets have none
    copula: Copula
    slopes: Floats

    @property
    def origin(self) -> str:
        ideal = ", and their best logistic fit as the ideal model" if self.entry.effects else ""
        return f"with the stated distributions and effects{ideal}"

    def _build(self, targets: Targets) -> RowPopulation:
        prevalence = targets.prevalence or _only("prevalence", self.entry.prevalence)
        auc = targets.auc or _only("auc", self.entry.auc)
        targets = targets._replace(prevalence=prevalence, auc=auc)
        if not self.entry.effects:
            return from_copula(self.terms, self.copula, self.slopes, self.tested, targets)
        source = WithEffects(self.copula, self.entry.effects)
        source.added = effects_on_logit(source, self.terms, self.categories)
        return from_effects(self.terms, source, self.slopes, self.tested, targets)


def read_stated(entry: PopulationEntry) -> Stated:
    """Build the Assumption for stated predictors. The entry has been through `with_file`."""
    levels = entry.levels
    predictors = _only("predictors", levels.get("predictors")) or entry.predictors
    if isinstance(predictors, int):  # the AUC rescales their common odds ratio
        predictors = [StatedPredictor(name=f"x{j + 1}", odds_ratio=2) for j in range(predictors)]
    effects = {term: effect for own in predictors for term, effect in own.effects.items()}
    terms, slopes = tuple(effects), np.array(list(effects.values()))
    tested = tested_place(terms, entry.test)
    shared = _only("correlation", levels.get("correlation"))
    correlation = np.array(entry.correlation if shared is None else shared)
    copula = Copula.correlated(list(map(_marginal, predictors)), correlation)
    categories = {own.name: list(own.shares) for own in predictors if own.shares}
    return Stated(terms, tested, (), entry, copula, slopes, categories=categories)


@dataclass(frozen=True, eq=False)
class Generated(Assumption):
    source: Generator

    @property
    def origin(self) -> str:
        return (
            "from your function, with its risks as the truth and their best logistic fit as the "
            "ideal model"
        )

    def _build(self, targets: Targets) -> RowPopulation:
        return from_generator(self.source, self.tested, targets)


def read_generator(entry: PopulationEntry, folder: Path) -> Generated:
    given, hint = entry.parameters or {}, ". To pass the list whole, put it inside another"
    parameters = {name: _only(name, values, hint) for name, values in given.items()}
    source = Generator(entry.file and str(folder / entry.file), entry.function, parameters)
    source.find_columns()
    check_count(len(terms := source.terms))
    categories = {name: levels for name, levels in source.columns.items() if levels[1:]}
    return Generated(terms, tested_place(terms, entry.test), (), source, categories=categories)


def _marginal(predictor: StatedPredictor) -> Marginal:
    if predictor.shares:
        return category(list(predictor.shares.values()))
    try:
        found = marginal(read_distribution(predictor.distribution or "normal"))
    except ValueError as error:
        raise Refusal(f"in the predictor {predictor.name!r}, {error}") from None
    if not np.ptp(found.values):
        raise Refusal(f"the predictor {predictor.name!r} has one value only")
    return found


def _only(key: str, values: list[Any] | None, hint: str = "") -> Any:
    if values and values[1:]:
        raise Refusal(f"{key} is {values!s:.80}, which makes several populations; choose one{hint}")
    return values[0] if values else None
