"""A study's jobs as they are planned, with the parts of its tables and its files' hashes."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from noiselevel.errors import SettingsError
from noiselevel.folders.hashes import file_hash
from noiselevel.pipeline.jobs.imported_modules import imported_modules
from noiselevel.pipeline.jobs.job import Job, Toolchain
from noiselevel.pipeline.settings.estimator_entry import EstimatorEntry
from noiselevel.pipeline.settings.schema import Settings


class JobList:
    def __init__(self, settings: Settings, toolchain: Toolchain, folder: Path) -> None:
        self.settings, self._toolchain, self.folder = settings, toolchain, folder
        self.jobs: dict[str, Job] = {}  # by hash
        self.parts: dict[str, list[str]] = defaultdict(list)  # of each table

    def add(self, *parts: Any, **arguments: Any) -> Job:
        job = self._toolchain.job(*parts, **arguments)
        self.jobs[job.hash] = job
        return job

    def add_parts(self, job: Job, *tables: str) -> None:
        for table in tables:
            self.parts[table].append(job.file(table))

    def take(self, *keys: str) -> dict[str, Any]:
        return self.settings.model_dump(include=set(keys))

    def add_replicates(
        self, place: str, inputs: Sequence[str] = (), nulls: int | None = None, **given: Any
    ) -> Iterator[str]:
        """Plan the jobs that fit each estimator to batches of replicates, and yield their fits.npz.

        Each estimator has its own jobs, so editing one refits no other.
        """
        for entry in self.settings.estimators:
            step = "replicate_own" if entry.file else "replicate"
            common = given | {"estimator": entry.for_job(self.folder), "seed": self.settings.seed}
            common |= self.code_hashes.get(entry.name, {})
            if nulls is not None:
                common["null_predictors"] = [nulls]
            for label, sizes, start, stop in self.settings.batches(entry, nulls or 0):
                sizes_place = label if nulls is None else f"{label}/nulls{nulls}"
                where = f"{place}/{sizes_place}/{entry.name}/{start}"
                batch = {"sample_sizes": sizes, "start": start, "stop": stop}
                yield self.add(step, where, inputs, **common, **batch).file("fits.npz")

    def add_summary(self, place: str, inputs: Sequence[str], **given: Any) -> None:
        estimators = [entry.for_job(self.folder) for entry in self.settings.estimators]
        common = self.take("sample_sizes", "replicates") | {"estimators": estimators}
        job = self.add("summarize", place, inputs, **common, **given)
        self.add_parts(job, *self.summary_files)

    @property
    def summary_files(self) -> list[str]:
        further = ["terms.csv", "thresholds.csv", "decision_curves.csv"]
        return [
            "performance.csv",
            "replicates.parquet",
            *(further if self.settings.populations else []),
        ]

    @cached_property
    def population_hashes(self) -> dict[str, dict[str, str]]:
        """For each population that has a file, the hash of that file."""
        return {
            entry.name: {"sha256": self._hash(f"The population {entry.name}", entry.file)}
            for entry in self.settings.populations
            if entry.file
        }

    @cached_property
    def code_hashes(self) -> dict[str, dict[str, Any]]:
        return self._hashes_of(self.settings.estimators)

    def _hashes_of(self, entries: list[EstimatorEntry]) -> dict[str, dict[str, Any]]:
        """For each of the user's own estimators, the hashes of its file and of its modules."""
        hashes = {}
        for entry in entries:
            if entry.file:
                owner = f"The estimator {entry.name}"
                sha256 = self._hash(owner, entry.file)
                found = imported_modules(self.folder / entry.file, self.folder)
                modules = {os.path.relpath(path): self._hash(owner, str(path)) for path in found}
                hashes[entry.name] = {"sha256": sha256, "imports": modules}
        return hashes

    def _hash(self, owner: str, file: str) -> str:
        try:
            return file_hash(self.folder / file)
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise SettingsError(
                f"{owner} has the file {file!r}, which cannot be read: {reason}"
            ) from None
