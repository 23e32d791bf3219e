"""Measure one of the user's data sets."""

from pathlib import Path
from typing import Any

from noiselevel.data.limits import TableError
from noiselevel.data.options import Options
from noiselevel.errors import Refusal
from noiselevel.estimators.user_file import discard_bytecode
from noiselevel.measurement.files import measure_file
from noiselevel.measurement.outputs import ALL_FILES
from noiselevel.pipeline.steps import Files, require_unchanged
from noiselevel.report.progress_line import ProgressLine


def run(
    inputs: Files, outputs: Files, file: str, sha256: str, code: dict[str, Any], **options: Any
) -> None:
    """Measure the table in `file`, and refuse if it or an estimator's code changed meanwhile.

    `sha256` is the table's hash. `code` has the hashes of each estimator of the user's own, and of
    its modules.
    """
    hashes: dict[str, str] = {}
    for entry in options["estimators"] or []:
        if own := code.get(entry["name"]):
            hashes |= {entry["file"]: own["sha256"], **own["imports"]}
    discard_bytecode(hashes)
    for name in ALL_FILES:  # a rule's outputs are fixed; those that stay empty are not published
        outputs.named(name).touch()
    try:
        with ProgressLine() as progress:
            measure_file(
                Path(file), Options(**options), outputs.named("summary.txt").parent, progress
            )
    except TableError as error:
        raise Refusal(f"Cannot measure {file}: {error}") from None
    require_unchanged({file: sha256} | hashes)
