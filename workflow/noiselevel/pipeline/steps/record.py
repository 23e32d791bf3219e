"""Certify a finished study: check each public file, remove the rest, and write provenance.json."""

import json
import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from noiselevel.errors import Refusal
from noiselevel.pipeline.results.failures import failures
from noiselevel.pipeline.steps import Files
from noiselevel.pipeline.steps.publish import make_way
from noiselevel.result_folders.hashes import short_hash
from noiselevel.result_folders.manifest import Manifest
from noiselevel.result_folders.opened import OPENED, read_record
from noiselevel.study.outputs import PROVENANCE


def run(
    inputs: Files, outputs: Files, results: str, sources: dict[str, str], record: dict[str, Any]
) -> None:
    """Check the published files, remove unwanted ones, and write `record` as provenance.json.

    Its source is the hash of the record and of the file that each input should be a copy of. The
    step refuses if a file has changed, or if a user's estimator failed on every sample.
    """
    manifest, source = Manifest(Path(results), "run"), sources[PROVENANCE]
    names = [path.relative_to(results).as_posix() for path in inputs if path.name != OPENED]
    changed = [name for name in names if not manifest.is_intact(name)]
    if changed or source != short_hash([record, [manifest.entries[n].source for n in names]]):
        what = manifest.folder / changed[0] if changed else "A result"
        raise Refusal(f"{what} changed during the run. Run again to finish the study.")
    for name in set(manifest.names) - {*names, PROVENANCE}:
        manifest.clear(name)
        with suppress(OSError):  # only a folder that is now empty goes
            os.removedirs((manifest.folder / name).parent)
    manifest.save()
    for failure in failures(manifest.folder, list(record["estimators"])):
        if failure.is_fault:
            raise Refusal(failure.message)

    _add_imports(record, [path for path in inputs if path.name == OPENED], Path(results))
    finished = datetime.now(UTC).isoformat(timespec="seconds")
    draft = outputs.named(PROVENANCE)
    draft.write_text(json.dumps({"finished": finished} | record, indent=2) + "\n")
    make_way(manifest, PROVENANCE, source, draft)


def _add_imports(record: dict[str, Any], opened: list[Path], results: Path) -> None:
    """Give each of the user's estimators and populations the hashes or versions of what it read."""
    for path in opened:
        _, step, *place, _, _ = path.relative_to(results).parts
        if step == "measure":
            owners = record["data"][place[0]]["estimators"].values()
        elif step == "populate":
            owners = [record["populations"].get(place[0], {})]
        else:  # a built-in estimator, which has no entry, may sample a user's generator
            owners = [record["estimators"].get(place[-2], {})]
        read = read_record(path)
        for key, states in (("imports", read["files"]), ("libraries", read["libraries"])):
            found = {name: state for name, state in states.items() if state}
            for owner in owners if found else ():
                owner[key] = dict(sorted((owner.get(key, {}) | found).items()))
