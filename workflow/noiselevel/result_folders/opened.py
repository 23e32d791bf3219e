"""The record of what a user's code used in one job, and whether that is still as it was.

A record has a section for each kind of input, which maps each name to its state at the time. Paths
are relative to the working directory, so that a study can be moved.
"""

import glob
import json
import os
import site
from collections.abc import Callable
from functools import cache
from pathlib import Path

from noiselevel.result_folders.hashes import file_hash, short_hash

OPENED = "opened.json"
Record = dict[str, dict[str, str | None]]


def file_state(path: str) -> str | None:
    """The hash of a file's bytes, or None if there is no regular file to read."""
    try:
        return file_hash(path) if os.path.isfile(path) else None
    except OSError:
        return None


def listing_state(pattern: str) -> str:
    return short_hash(sorted(glob.glob(pattern)))


def library_state(module: str) -> str | None:
    """The version of the installed library that provides a top-level module, if one does."""
    from importlib import metadata  # slow to import, and most jobs never need it

    # Not sys.path, which differs between Snakemake and its jobs.
    places = [*site.getsitepackages(), site.getusersitepackages()]
    names = _providers().get(module, [])
    found = {
        own.version for name in names for own in metadata.distributions(name=name, path=places)
    }
    return " ".join(sorted(found)) or None


@cache
def _providers() -> dict[str, list[str]]:
    from importlib import metadata

    return dict(metadata.packages_distributions())


def read_record(file: Path) -> Record:
    return json.loads(file.read_bytes()) if file.is_file() else {}


class Inputs:
    """The present state of the inputs that records name. Each is looked at once."""

    def __init__(self, with_libraries: bool) -> None:
        self._states: dict[str, Callable[[str], str | None]] = {
            "files": cache(file_state),
            "listings": cache(listing_state),
        }
        if with_libraries:
            self._states["libraries"] = cache(library_state)

    def changes(self, file: Path) -> dict[str, str | None]:
        """The present state of each input that differs from the record in this file."""
        record = read_record(file)
        return {
            name: state(name)
            for kind, state in self._states.items()
            for name, recorded in record.get(kind, {}).items()
            if state(name) != recorded
        }
