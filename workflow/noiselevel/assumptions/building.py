"""Read an entry's file, and choose among the kinds of population."""

from collections.abc import Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from noiselevel.assumptions.assumption import Assumption
from noiselevel.assumptions.entry import PopulationEntry, read_entry
from noiselevel.assumptions.stated import read_stated
from noiselevel.errors import Refusal
from noiselevel.inputs.pandas_objects import is_frame

if TYPE_CHECKING:
    import pandas as pd


def assume(
    entry: PopulationEntry,
    folder: Path,
    *,
    frame: "pd.DataFrame | None" = None,
    needs_learned: bool = True,
) -> Assumption:
    """Read a `populations` entry into an Assumption: stated predictors, a pilot or true risks.

    The entry's `file` is relative to the folder, and a `frame` stands in for a table's file. A
    pilot is refused unless its verdict is `learned`, the entry has an `auc`, or `needs_learned` is
    false. Any other mistake also raises a Refusal with its cause.
    """
    if not entry.is_table:
        return read_stated(entry.with_file(folder))
    # These bring in pandas, which a stated population does without.
    from noiselevel.assumptions.pilot import read_pilot
    from noiselevel.assumptions.table_rows import without_rare_levels
    from noiselevel.assumptions.true_risks import read_risks
    from noiselevel.data.table import build_table

    table = build_table(folder / str(entry.file) if frame is None else frame, entry.options)
    table = without_rare_levels(table, entry.test)
    if entry.risk is not None:
        return read_risks(table, entry.test)
    return read_pilot(table, entry.test, needs_learned and entry.auc is None)


def read_argument(given: object) -> "tuple[PopulationEntry, pd.DataFrame | None]":
    """The entry for a `population` argument, and the DataFrame if one is given as its `file`."""
    keys = {"file": given} if isinstance(given, str | PathLike) or is_frame(given) else given
    if not isinstance(keys, Mapping):
        raise Refusal(f"population is {given!r:.60}; it must be an entry, as a dict, or a path")
    keys, frame = {"name": "population", **keys}, None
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
