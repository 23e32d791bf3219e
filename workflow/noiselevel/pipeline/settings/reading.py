"""Gather the settings from files and from `--config`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from noiselevel.errors import SettingsError
from noiselevel.parsing.yaml_files import parse, read_file


def read_layers(files: Iterable[Path], assignments: Sequence[str] = ()) -> dict[str, Any]:
    """Merge the settings of YAML files, later over earlier, and of `key=value` texts over all."""
    layers, typed = [read_file(Path(file)) for file in files], {}
    for assignment in assignments:
        key, _, text = assignment.partition("=")
        if key in typed:
            raise SettingsError(f"--config gives {key!r} twice")
        typed[key] = parse(text.strip("'\""), f"--config {key}")  # Snakemake strips quotes too
    merged: dict[str, Any] = {}
    for layer in (*layers, typed):
        for key, value in layer.items():
            both_mappings = isinstance(value, dict) and isinstance(merged.get(key), dict)
            merged[key] = merged[key] | value if both_mappings else value
    return merged


def default_files(home: Path, directory: Path) -> list[Path]:
    """The workflow's own config.yaml, and then the study folder's if it has one."""
    own = directory / "config.yaml"
    return [home / "config.yaml", *([own] if own.exists() else [])]
