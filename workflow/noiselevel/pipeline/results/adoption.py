"""Write a manifest for a results folder that has none: one from 0.2.0, or one that lost it.

A file is the workflow's own if the cache holds the same bytes under the same name. Any other file
with a name that a study uses is entered without its bytes. It will then be set aside, and so is
neither lost nor left beside newer results.
"""

import json
from collections import defaultdict
from contextlib import suppress
from itertools import product
from pathlib import Path

from noiselevel.folders.hashes import file_hash
from noiselevel.folders.manifest import Manifest
from noiselevel.measurement.outputs import ALL_FILES
from noiselevel.study.outputs import (
    ANALYSES,
    FORMATS,
    PAPER_FILES,
    POPULATION_FIGURES,
    POPULATION_PAPER_FILES,
    POPULATION_TABLES,
    PROVENANCE,
    STUDY_FIGURES,
    file_name,
    study_tables,
)

_PUBLISHED_STEPS = ("tabulate", "plot", "judge", "typeset", "measure")
_PUBLIC_PATTERNS = ("claims.md", "tables/*", "figures/*", "paper/*", "datasets/*/*")
_REPORT_PATTERNS = ("work/claims.rst", "work/report/*")


def adopt_unlisted_results(manifest: Manifest) -> None:
    folder = manifest.folder
    if manifest.names or not folder.is_dir():
        return
    cached = defaultdict(list)
    for step in _PUBLISHED_STEPS:
        for file in folder.glob(f"work/{step}/*/*/*"):
            cached[file.name].append(file)
    usual = _usual_names(folder)
    for pattern in (*_PUBLIC_PATTERNS, *_REPORT_PATTERNS):
        for file in filter(Path.is_file, folder.glob(pattern)):
            name, sha256 = file.relative_to(folder).as_posix(), file_hash(file)
            if source := next((c for c in cached[file.name] if file_hash(c) == sha256), None):
                manifest.enter(name, source.relative_to(folder).as_posix(), sha256)
            elif name in usual:
                manifest.enter(name, "unknown", None)
    manifest.save()


def _usual_names(folder: Path) -> set[str]:
    """The paths of the results that any study may write, or that the last one here named."""
    scalings, datasets = [], []
    with suppress(OSError, ValueError, LookupError, TypeError):
        settings = json.loads((folder / PROVENANCE).read_bytes())["settings"]
        datasets = [entry["name"] for entry in settings["datasets"]]
        scalings = [entry["name"] for entry in settings["scalings"]]
    figures = [*STUDY_FIGURES, *(file_name(name, [name]) for name in STUDY_FIGURES), *scalings]
    figures += POPULATION_FIGURES
    paper = [*PAPER_FILES, *POPULATION_PAPER_FILES, *(f"{figure}.pdf" for figure in figures)]
    return {
        "claims.md",
        "tables/replicates.parquet",
        *(f"tables/{name}.csv" for name in (*study_tables(ANALYSES), *POPULATION_TABLES)),
        *(f"figures/{name}.{suffix}" for name, suffix in product(figures, ["txt", *FORMATS])),
        *(f"paper/{name}" for name in paper),
        *(f"datasets/{name}/{file}" for name, file in product(datasets, ALL_FILES)),
    }
