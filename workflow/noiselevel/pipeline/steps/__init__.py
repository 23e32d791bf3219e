"""The steps that the rules run: files in, files out.

Each step is a module with `run(inputs, outputs, **arguments)`, and finds its files by name. A
*cell* is the work at one n for scenarios that differ only in their intercept rule.
"""

import csv
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from noiselevel.errors import Refusal
from noiselevel.result_folders.hashes import file_hash


class Files(list[Path]):
    def named(self, name: str) -> Path:
        (path,) = (path for path in self if path.name == name)
        return path


def require_unchanged(hashes: Mapping[str, str]) -> None:
    """Refuse if a file no longer has the hash that it had when the job was hashed.

    A job's results are filed under those hashes, so they would pass for results of the old files.
    """
    for file, expected in hashes.items():
        if file_hash(file) != expected:
            raise Refusal(f"{file} changed during the run; run again to use it as it is now")


def write_rows(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """Write CSV with every digit and NaN left empty. Importing pandas would double a job's time."""
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        for number, row in enumerate(rows):
            if number == 0:
                writer.writerow(row)
            writer.writerow(map(as_field, row.values()))


def as_field(value: Any) -> Any:
    """A value for a CSV cell: None for NaN, and an apostrophe before a spreadsheet formula."""
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value if value == value else None
