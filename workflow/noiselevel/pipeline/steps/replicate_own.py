"""Fit a user's own estimator to one batch. Its conda environment also has scikit-learn."""

from typing import Any

from noiselevel.estimators.registry import build_estimator
from noiselevel.estimators.user_file import discard_bytecode
from noiselevel.pipeline.steps import Files, require_unchanged
from noiselevel.pipeline.steps.replicate import write_fits


def run(inputs: Files, outputs: Files, estimator: dict[str, Any], **batch: Any) -> None:
    hashes = {estimator["file"]: batch.pop("sha256"), **batch.pop("imports")}
    discard_bytecode(hashes)
    write_fits(inputs, outputs, estimator["name"], build_estimator(estimator), **batch)
    require_unchanged(hashes)  # last, since the function may import a module as it runs
