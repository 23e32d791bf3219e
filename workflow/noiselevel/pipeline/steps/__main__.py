"""Run one step, and put its outputs in place only once they are complete."""

import argparse
import gc
import json
import os
import shutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from noiselevel.errors import Refusal
from noiselevel.pipeline.steps import Files

_ALLOCATIONS = 200_000  # between searches for garbage; more than a page of a figure makes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("call", type=json.loads)
    parser.add_argument("--inputs", nargs="*", type=Path, default=[])
    parser.add_argument("--outputs", nargs="+", type=Path, required=True)
    options = parser.parse_args()

    print(f"Making {', '.join(map(str, options.outputs))}", flush=True)
    # Most jobs are short. Searching the libraries' objects for garbage, as they load and again at
    # exit, would take a fifth of their time.
    gc.disable()
    step = import_module(f"noiselevel.pipeline.steps.{options.call['step']}")
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS)
    gc.enable()
    # The folder is this process's own, since a job from a killed run may be doing the same work.
    with tempfile.TemporaryDirectory(prefix=".partial.", dir=options.outputs[0].parent) as folder:
        drafts = Files(Path(folder, path.name) for path in options.outputs)
        try:
            step.run(Files(options.inputs), drafts, **options.call["arguments"])
        except Refusal as reason:
            sys.exit(str(reason))
        for draft, target in zip(drafts, options.outputs, strict=True):
            with draft.open("rb+") as stream:
                os.fsync(stream)
            shutil.move(draft, target)  # a record's folder may be on another file system
    gc.freeze()


if __name__ == "__main__":
    main()
