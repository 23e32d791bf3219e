"""Measure one of the user's data sets."""

from pathlib import Path
from typing import Any

from noiselevel.data.limits import TableError
from noiselevel.data.options import Options
from noiselevel.errors import Refusal
from noiselevel.measurement.files import measure_file
from noiselevel.measurement.outputs import ALL_FILES
from noiselevel.pipeline.steps import Files, require_unchanged
from noiselevel.pipeline.steps.watching import recording
from noiselevel.report.progress_line import ProgressLine
from noiselevel.result_folders.opened import OPENED


def run(
    inputs: Files, outputs: Files, file: str, sha256: str, code: dict[str, Any], **options: Any
) -> None:
    """Measure the table in `file`, and refuse if it or an estimator's code changed meanwhile.

    `sha256` is the table's hash, and `code` has that of each estimator of the user's own.
    """
    own = (entry for entry in options["estimators"] or [] if entry["name"] in code)
    hashes = {entry["file"]: code[entry["name"]]["sha256"] for entry in own}
    for name in ALL_FILES:  # a rule's outputs are fixed; those that stay empty are not published
        outputs.named(name).touch()
    try:
        with recording(outputs.named(OPENED)), ProgressLine() as progress:
            measure_file(
                Path(file), Options(**options), outputs.named("summary.txt").parent, progress
            )
    except TableError as error:
        raise Refusal(f"Cannot measure {file}: {error}") from None
    require_unchanged({file: sha256} | hashes)
