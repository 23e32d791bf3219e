"""The command that runs a step, and the code and libraries that it runs with."""

import compileall
import json
import os
import platform
import sys
from collections.abc import Sequence
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from noiselevel.pipeline.jobs.fingerprint import fingerprint, step_libraries
from noiselevel.result_folders.hashes import file_hash, short_hash

# Paths travel in the environment, so that moving the checkout does not look like new code.
# The padding stops glibc from returning NumPy's temporaries to the system and faulting them back.
# It also stops glibc from raising its thresholds, so those are set to where they would end.
_STEP = (
    "MALLOC_TOP_PAD_=16777216 MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=67108864 "
    'PYTHONPATH="$NOISELEVEL_PATH" "$NOISELEVEL_PYTHON" $NOISELEVEL_FLAGS '
    "-m noiselevel.pipeline.steps {params.call:q} --inputs {input:q} --outputs {output:q}"
)
RUN_STEP = _STEP + " > {log:q} 2>&1"
# A step that runs beside Snakemake also shows on the terminal what it has to tell the user.
RUN_LOCAL_STEP = _STEP + " 2>&1 > /dev/null | tee {log:q} >&2"


def call(step: str, arguments: dict[str, Any]) -> str:
    """The JSON that tells `python -m noiselevel.pipeline.steps` a step and its arguments."""
    text = json.dumps({"step": step, "arguments": arguments})
    return text.replace("<", r"\u003c")  # the report puts this inside a script element


class Toolchain:
    def __init__(self, home: Path, use_conda: bool) -> None:
        self.home, self.use_conda = home, use_conda
        os.environ.update(
            NOISELEVEL_PATH=str(home / "workflow"),
            NOISELEVEL_PYTHON="python" if use_conda else sys.executable,
            NOISELEVEL_FLAGS="-P -s" if use_conda else "-P",
        )

    def precompile(self) -> None:
        """Compile the package to bytecode once, so that each job need not compile it again."""
        compileall.compile_dir(self.home / "workflow/noiselevel", quiet=2)

    def hash(self, step: str, imports: Sequence[str], listing: Path | None) -> str:
        """A hash of a step's code, with the modules that it `imports` by name, and libraries.

        Under conda, the libraries are those in the environment's `listing`.
        """
        modules = ("noiselevel.pipeline.steps.__main__", f"noiselevel.pipeline.steps.{step}")
        code = fingerprint(*modules, *imports)
        if listing is None:
            return short_hash([code, versions(*sorted(step_libraries(step)))])
        with_pins = sorted(listing.parent.glob(f"{listing.stem}.*"))
        return short_hash([code, [file_hash(file) for file in with_pins]])


def versions(*packages: str) -> dict[str, str]:
    return {"python": platform.python_version()} | {p: _version(p) for p in packages}


_version = cache(metadata.version)
