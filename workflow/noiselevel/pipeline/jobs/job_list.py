"""A study's jobs as they are planned, with the parts of its tables and its files' hashes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from noiselevel.errors import SettingsError
from noiselevel.folders.hashes import file_hash, short_hash
from noiselevel.folders.opened import Inputs
from noiselevel.pipeline.jobs.job import Job, Toolchain, job_log, opened
from noiselevel.pipeline.settings.estimator_entry import EstimatorEntry
from noiselevel.pipeline.settings.schema import Settings


class JobList:
    def __init__(self, settings: Settings, toolchain: Toolchain, folder: Path) -> None:
        self.settings, self._toolchain, self.folder = settings, toolchain, folder
        self.jobs: dict[str, Job] = {}  # by hash
        self.parts: dict[str, list[str]] = defaultdict(list)  # of each table
        # Under conda the jobs' libraries are not those here, and their pins are in every hash.
        self._present = Inputs(with_libraries=not toolchain.use_conda)
        self._records: dict[str, set[str]] = {}  # by hash: a job's own, and those of its inputs

    def add(self, *parts: Any, **arguments: Any) -> Job:
        job = self._toolchain.job(*parts, **arguments)
        records = set().union(*map(self.records_behind, job.inputs))
        if job.step == "replicate_own" or job.arguments.get("code"):
            # What a user's code reads is known only once it has run. If that has changed since, a
            # new job takes its place, which may have run and been overtaken in its turn.
            while changes := self._present.changes(self.folder / opened(*job[:3])):
                job = job._replace(hash=short_hash([job.hash, changes]))
            records.add(opened(*job[:3]))
        self.jobs[job.hash], self._records[job.hash] = job, records
        return job

    def records_behind(self, file: str) -> set[str]:
        """The records of what a user's code read in the jobs that lead to a job's file."""
        return self._records[file.split("/")[-2]]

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
                if entry.file and self.settings.populations:
                    common["errors_log"] = str(self.folder / job_log(step, where, "errors"))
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
        """For each of the user's own estimators, the hash of its file."""
        return {
            entry.name: {"sha256": self._hash(f"The estimator {entry.name}", entry.file)}
            for entry in entries
            if entry.file
        }

    def _hash(self, owner: str, file: str) -> str:
        try:
            return file_hash(self.folder / file)
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise SettingsError(
                f"{owner} has the file {file!r}, which cannot be read: {reason}"
            ) from None
