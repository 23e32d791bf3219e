"""The contents of provenance.json: the settings, data, code and libraries behind a run."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from noiselevel import __version__
from noiselevel.parsing.yaml_files import read_file
from noiselevel.pipeline.jobs.fingerprint import code_hash, step_libraries
from noiselevel.pipeline.jobs.hashing import Jobs
from noiselevel.pipeline.jobs.toolchain import Toolchain, versions
from noiselevel.pipeline.studies.study import Study


def provenance(study: Study, jobs: Jobs, toolchain: Toolchain) -> dict[str, Any]:
    files = sorted(toolchain.home.glob("envs/*.yaml"))
    libraries = set().union(*map(step_libraries, jobs.step_names))
    measured = {name: jobs.find("measure", dataset=name).arguments for name in study.datasets}
    return {
        "settings": study.settings.in_effect(),
        "populations": study.population_hashes,
        "data": {
            name: {"sha256": given["sha256"], "estimators": given["code"]}
            for name, given in measured.items()
        },
        "estimators": {
            name: dict(study.code_hashes.get(name, {})) for name in study.own_estimators
        },
        "style": study.style["parameters"],
        "code": {"version": __version__, "sha256": _code_hash(toolchain.home)},
        "packages": versions("snakemake", *([] if toolchain.use_conda else sorted(libraries))),
        "conda_environments": {
            file.stem: read_file(file)["dependencies"] for file in files if toolchain.use_conda
        },
    }


def _code_hash(home: Path) -> str:
    """A hash of the code without its comments. Unlike a commit, it also exists in a wheel."""
    digest = hashlib.sha256()
    for file in [home / "Snakefile", *sorted(home.glob("workflow/rules/*.smk"))]:
        digest.update(re.sub(rb"\s*# .*", b"", file.read_bytes()).strip())
    for file in sorted(home.glob("workflow/noiselevel/**/*.py")):
        digest.update(code_hash(file).encode())
    return digest.hexdigest()


def changed_parts(file: Path, current: dict[str, Any]) -> list[str]:
    """The parts in which a stored record differs from the current one."""

    def as_planned(entry: dict[str, Any]) -> dict[str, Any]:
        added_by_jobs = ("imports", "libraries")
        return {key: value for key, value in entry.items() if key not in added_by_jobs}

    recorded = json.loads(file.read_bytes(), object_hook=as_planned)
    return [part for part in current if recorded.get(part) != current[part]]
