"""Cross the lists of an entry of `populations` into variants, and find the factors that vary."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from noiselevel.population_entries.entry import PopulationEntry
from noiselevel.population_entries.sizes import SIZE_KEYS
from noiselevel.result_folders.hashes import short_hash

_TARGETS = ("prevalence", "auc")  # which every table has already
# The columns of the tables that a generator's parameter might well be named after.
_TAKEN = {
    *("population", *_TARGETS, "events", "events_per_term", "estimator", "terms", "test"),
    *("intercept", "notes", "replicates", "replicate", "status", "positives", "measure", "term"),
    *("target", "bias", "rmse", "coverage", "power", "threshold", "sensitivity", "specificity"),
    *("ppv", "npv", "flagged", "brier", "risk"),
}


class Variant(NamedTuple):
    entry: PopulationEntry
    keys: dict[str, Any]  # one value of each of the entry's `levels`
    parameters: dict[str, Any]  # and of each of its parameters

    @property
    def for_job(self) -> dict[str, Any]:
        """Its own values alone, and no size, so that adding to a list changes no other job."""
        left_out = {*SIZE_KEYS, *self.keys, "parameters"}
        rest = self.entry.model_dump(mode="json", exclude_defaults=True, exclude=left_out)
        listed = {name: [value] for name, value in self.parameters.items()}
        return rest | self.keys | ({"parameters": listed} if listed else {})

    @property
    def folder(self) -> str:
        """Its {scenario}, which is the same whatever else is listed."""
        values = [pair for pair in self.keys.items() if pair[1]] + sorted(self.parameters.items())
        label = "_".join(f"{key}{value}" for key, value in values) or "as_given"
        is_safe = re.fullmatch(r"[a-z0-9_.+-]{1,100}", label)
        return f"{self.entry.name}/{label if is_safe else short_hash(values)}"

    @property
    def name(self) -> str:
        """Its entry's name, with the values that tell it from that entry's other variants."""
        shown = {key: own for key, own in self.keys.items() if key in _TARGETS}
        shown |= {
            key: own for key, own in self.columns.items() if key in varying_factors(self.entry)
        }
        values = ", ".join(f"{key} {value}" for key, value in shown.items())
        return f"{self.entry.name} ({values})" if values else self.entry.name

    @property
    def columns(self) -> dict[str, Any]:
        return _as_columns(self.keys, self.parameters)


def variants(entry: PopulationEntry) -> Iterator[Variant]:
    def crossed(lists: dict[str, list[Any]]) -> Iterator[dict[str, Any]]:
        return (dict(zip(lists, values, strict=True)) for values in product(*lists.values()))

    for keys, parameters in product(crossed(entry.levels), crossed(entry.parameters or {})):
        yield Variant(entry, keys, parameters)


def factor_columns(every: Sequence[Variant]) -> dict[str, list[Any]]:
    """For each factor that varies within an entry, its value in each variant, or None."""
    columns = {}
    for name in dict.fromkeys(name for variant in every for name in varying_factors(variant.entry)):
        values = [variant.columns.get(name) for variant in every]
        if not all(value is None or type(value) in (int, float) for value in values):
            values = [v if v is None or isinstance(v, str) else json.dumps(v) for v in values]
        columns[name] = values
    return columns


def varying_factors(entry: PopulationEntry) -> list[str]:
    return [
        name for name, own in _as_columns(entry.levels, entry.parameters or {}).items() if own[1:]
    ]


def _as_columns(keys: dict[str, Any], parameters: dict[str, Any]) -> dict[str, Any]:
    columns = {key: value for key, value in keys.items() if key not in _TARGETS}
    return columns | {f"parameter_{p}" if p in _TAKEN else p: own for p, own in parameters.items()}
