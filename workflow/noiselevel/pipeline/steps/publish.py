"""Copy a job's file to its public name, and enter that in the manifest."""

import shutil
from pathlib import Path

from noiselevel.errors import Refusal
from noiselevel.pipeline.steps import Files
from noiselevel.result_folders.hashes import file_hash
from noiselevel.result_folders.manifest import Manifest
from noiselevel.result_folders.opened import OPENED, Inputs
from noiselevel.study.outputs import PROVENANCE


def run(inputs: Files, outputs: Files, results: str, name: str, source: str) -> None:
    manifest, (draft,) = Manifest(Path(results), "run"), outputs
    # Otherwise the file could join the fits from before an edit with those from after it.
    present = Inputs(with_libraries=False)
    for record in (path for path in inputs if path.name == OPENED):
        if changed := present.changes(record):
            raise Refusal(
                f"{min(changed)} changed during the run; run again to use it as it is now"
            )
    shutil.copyfile(manifest.folder / source, draft)
    manifest.clear(PROVENANCE)  # it vouches for the files as they were
    make_way(manifest, name, source, draft)


def make_way(manifest: Manifest, name: str, source: str, draft: Path) -> None:
    """Clear a published file's path for its draft, and record the draft in the manifest.

    The draft is moved there when the step ends.
    """
    sha256 = file_hash(draft)
    manifest.clear(name, replacement=sha256)
    manifest.enter(name, source, sha256)
    manifest.append(name)
