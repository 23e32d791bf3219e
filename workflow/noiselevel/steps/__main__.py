"""Run one step, and give its outputs their names only once they are complete."""

import argparse
import json
import os
from importlib import import_module
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("call", type=json.loads)
    parser.add_argument("--inputs", nargs="*", type=Path, default=[])
    parser.add_argument("--outputs", nargs="+", type=Path, required=True)
    options = parser.parse_args()

    print(f"Making {', '.join(map(str, options.outputs))}", flush=True)
    partial = [path.with_name(f".partial.{path.name}") for path in options.outputs]
    step = import_module(f"noiselevel.steps.{options.call['step']}")
    try:
        step.run(options.inputs, partial, **options.call["arguments"])
        for source, target in zip(partial, options.outputs, strict=True):
            with source.open("rb+") as stream:
                os.fsync(stream)
            source.replace(target)
    finally:
        for path in partial:
            path.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
