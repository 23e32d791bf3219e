"""Copy a job's files to their public names, and enter them in the manifest."""

import shutil
from pathlib import Path

from noiselevel.errors import Refusal
from noiselevel.pipeline.steps import Files
from noiselevel.result_folders.hashes import file_hash
from noiselevel.result_folders.manifest import Manifest
from noiselevel.result_folders.opened import OPENED, Inputs
from noiselevel.study.outputs import PROVENANCE


def run(inputs: Files, outputs: Files, results: str, sources: dict[str, str]) -> None:
    manifest = Manifest(Path(results), "run")
    # Otherwise the file could join the fits from before an edit with those from after it.
    present = Inputs(with_libraries=False)
    for record in (path for path in inputs if path.name == OPENED):
        if changed := present.changes(record):
            raise Refusal(
                f"{min(changed)} changed during the run; run again to use it as it is now"
            )
    drafts = {name: outputs.named(Path(name).name) for name in sources}
    for name, source in sources.items():
        shutil.copyfile(manifest.folder / source, drafts[name])
    manifest.clear(PROVENANCE)  # it vouches for the files as they were
    for name, source in sources.items():
        make_way(manifest, name, source, drafts[name])


def make_way(manifest: Manifest, name: str, source: str, draft: Path) -> None:
    """Clear a published file's path for its draft, and record the draft in the manifest.

    The draft is moved there when the step ends.
    """
    sha256 = file_hash(draft)
    manifest.clear(name, replacement=sha256)
    manifest.enter(name, source, sha256)
    manifest.append(name)
