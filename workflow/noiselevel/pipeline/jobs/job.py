"""A job, and the folder that it alone writes to.

The folder is named by a hash of all that the result depends on: the arguments, the inputs, the
code and the libraries. So a file there is never stale, and a job that outlives its run can only
write where no other settings will look. The public names are copies that Snakemake itself makes.

Whatever may hold a row of a user's table is never written below results/, so that folder can be
shared however a run ended.
"""

import compileall
import json
import os
import platform
import sys
from collections.abc import Sequence
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from noiselevel.folders.hashes import file_hash, short_hash
from noiselevel.folders.manifest import PRIVATE
from noiselevel.folders.opened import OPENED
from noiselevel.pipeline.jobs.fingerprint import fingerprint, step_libraries

# Paths travel in the environment, so that moving the checkout does not look like new code.
# The padding stops glibc from returning NumPy's temporaries to the system and faulting them back.
_STEP = (
    "MALLOC_TOP_PAD_=16777216 "
    'PYTHONPATH="$NOISELEVEL_PATH" "$NOISELEVEL_PYTHON" $NOISELEVEL_FLAGS '
    "-m noiselevel.pipeline.steps {params.call:q} --inputs {input:q} --outputs {output:q}"
)
RUN_STEP = _STEP + " > {log:q} 2>&1"
# A step that runs beside Snakemake also shows on the terminal what it has to tell the user.
RUN_LOCAL_STEP = _STEP + " 2>&1 > /dev/null | tee {log:q} >&2"
HASH = "[0-9a-f]{16}"


def work(step: str, file: str, place: str = "{place}", hash: str = "{hash}") -> str:
    """The path of a job's file; by default, its pattern for a rule."""
    return f"{PRIVATE if step == 'populate' else 'results'}/work/{step}/{place}/{hash}/{file}"


def job_log(step: str, place: str = "{place}", hash: str = "{hash}", private: bool = False) -> str:
    """The path of a job's log. It must be `private` if the job's messages may quote a table."""
    return f"{PRIVATE if private else 'results'}/logs/{step}/{place}/{hash}.log"


def opened(step: str, place: str = "{place}", hash: str = "{hash}") -> str:
    """The path of the record of what a user's code read in a job. It outlives the job's work."""
    return f"results/opened/{step}/{place}/{hash}/{OPENED}"


def call(step: str, arguments: dict[str, Any]) -> str:
    """The JSON that tells `python -m noiselevel.pipeline.steps` a step and its arguments."""
    text = json.dumps({"step": step, "arguments": arguments})
    return text.replace("<", r"\u003c")  # the report puts this inside a script element


class Job(NamedTuple):
    step: str
    place: str  # says to a reader which of the step's jobs this is
    hash: str
    inputs: Sequence[str]
    arguments: dict[str, Any]

    def file(self, name: str) -> str:
        return work(self.step, name, self.place, self.hash)


class Toolchain:
    """The code and the libraries that the jobs run with."""

    def __init__(self, home: Path, use_conda: bool) -> None:
        self.home, self.use_conda = home, use_conda
        self._environment = cache(self._describe_environment)
        os.environ.update(
            NOISELEVEL_PATH=str(home / "workflow"),
            NOISELEVEL_PYTHON="python" if use_conda else sys.executable,
            NOISELEVEL_FLAGS="-P -s" if use_conda else "-P",
        )

    def precompile(self) -> None:
        """Compile the package to bytecode once, so that each job need not compile it again."""
        compileall.compile_dir(self.home / "workflow/noiselevel", quiet=2)

    def job(
        self,
        step: str,
        place: str,
        inputs: Sequence[str] = (),
        modules: Sequence[str] = (),  # those that the step imports by name
        **arguments: Any,
    ) -> Job:
        code = fingerprint(
            "noiselevel.pipeline.steps.__main__", f"noiselevel.pipeline.steps.{step}", *modules
        )
        depends_on = [step, place, inputs, arguments, code, self._environment(step)]
        return Job(step, place, short_hash(depends_on), inputs, arguments)

    def _describe_environment(self, step: str) -> object:
        if self.use_conda:
            return [file_hash(file) for file in sorted(self.home.glob(f"envs/{step}.*"))]
        return versions(*sorted(step_libraries(step)))


def versions(*packages: str) -> dict[str, str]:
    return {"python": platform.python_version()} | {p: _version(p) for p in packages}


_version = cache(metadata.version)
