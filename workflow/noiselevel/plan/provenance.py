"""What a run records about itself."""

import hashlib
import json
from pathlib import Path
from typing import Any

import yaml

from noiselevel import __version__
from noiselevel.plan.fingerprint import step_libraries
from noiselevel.plan.jobs import versions
from noiselevel.plan.settings import Settings


def provenance(settings: Settings, home: Path, use_conda: bool) -> dict[str, Any]:
    # A hash names the code even in a wheel, or in a checkout with uncommitted edits.
    digest = hashlib.sha256()
    for file in [
        home / "Snakefile",
        *sorted(home.glob("workflow/rules/*.smk")),
        *sorted(home.glob("workflow/noiselevel/**/*.py")),
    ]:
        digest.update(file.read_bytes())
    environments = {
        file.stem: yaml.safe_load(file.read_bytes())["dependencies"]
        for file in sorted(home.glob("envs/*.yaml"))
        if use_conda
    }
    libraries = set().union(*(step_libraries(file.stem) for file in home.glob("envs/*.yaml")))
    return {
        "settings": settings.model_dump(by_alias=True),
        "code": {"version": __version__, "sha256": digest.hexdigest()},
        "packages": versions("snakemake", *([] if use_conda else sorted(libraries))),
        "conda_environments": environments,
    }


def report_category(file: str, current: dict[str, Any]) -> str:
    """Snakemake asks for this only when it makes a report, which it would do from stale files."""
    recorded = json.loads(Path(file).read_text())
    if any(recorded[part] != current[part] for part in ("settings", "code")):
        raise SystemExit(
            "No report was made: the results come from other settings or code. Give the run's own "
            "options, or add --report-after-run to bring the results up to date first."
        )
    return "4. Provenance"
