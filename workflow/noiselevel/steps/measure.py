"""Measure one of the user's data sets."""

import sys
from pathlib import Path
from typing import Any

from noiselevel.measurement.files import measure_file
from noiselevel.measurement.limits import TableError


def run(inputs: list[Path], outputs: list[Path], sha256: str, **options: Any) -> None:
    try:
        measure_file(inputs[0], outputs, print, **options)
    except TableError as error:
        sys.exit(f"Cannot measure {inputs[0]}: {error}")
