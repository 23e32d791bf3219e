"""A study's results folder: which public files are current, and what becomes of the others.

Snakemake's own records can be dropped or bypassed, so they never decide that a file is current.
The manifest does, and the job that publishes any other file is forced to run.
"""

import os
import re
import shutil
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from noiselevel.errors import SettingsError
from noiselevel.folders.hashes import short_hash
from noiselevel.folders.manifest import PRIVATE, Manifest
from noiselevel.pipeline.jobs.job import HASH, Toolchain, call, job_log
from noiselevel.pipeline.jobs.plan import Plan
from noiselevel.pipeline.results.adoption import adopt_unlisted_results
from noiselevel.pipeline.results.provenance import changed_parts, provenance
from noiselevel.study.outputs import PROVENANCE


class ResultsFolder:
    def __init__(self, plan: Plan, toolchain: Toolchain) -> None:
        self._plan, self._toolchain = plan, toolchain
        self.path, self._private = plan.folder / "results", plan.folder / PRIVATE
        # Each is found once. Under --report-after-run, the run changes the folder between them.
        self._at_start, self._at_report = cache(self._outdated), cache(self._outdated)

    @cached_property
    def _record(self) -> dict[str, Any]:
        return provenance(self._plan, self._toolchain)

    @cached_property
    def _sources(self) -> dict[str, str]:
        """For each published file, the source that the manifest records if it is current."""
        plan = self._plan
        copies = {name: plan.source(name).removeprefix("results/") for name in plan.published}
        return copies | {PROVENANCE: short_hash([self._record, list(copies.values())])}

    def _manifest(self) -> Manifest:
        return Manifest(self.path, "run")

    def _outdated(self) -> list[str]:
        """Files that are missing, have changed, come from other settings or are not wanted now."""
        manifest = self._manifest()
        names = dict.fromkeys([*self._sources, *manifest.names])
        is_kept = cache(lambda record: (self._plan.folder / record).exists())
        return [
            name
            for name in names
            if not manifest.is_current(name, self._sources.get(name, ""))
            or not all(map(is_kept, self.records(name)))
        ]

    def records(self, name: str) -> list[str]:
        """The records of what a user's code read for a public file, which must all be at hand."""
        names = self._plan.published if name == PROVENANCE else [name]
        sources = (self._plan.source(name) for name in names if name in self._sources)
        return sorted(set().union(*map(self._plan.records_behind, sources)))

    @property
    def is_current(self) -> bool:
        """Whether a run has nothing to do, unless it is forced to."""
        return not self._at_start()

    def protect(self, inputs: Iterable[Path]) -> None:
        """Refuse to start if an input, or a broken link, lies where the run would write."""
        names = (*self._plan.published, PROVENANCE, *self._manifest().names)
        for link in {path for name in names for path in (Path(name), Path(name).parent)}:
            if (self.path / link).is_symlink() and not (self.path / link).exists():
                raise SettingsError(f"{self.path / link} is a broken link. Mend it or remove it.")
        written = [self.path / name for name in names if (self.path / name).exists()]
        own_folders = [(self.path / name).resolve() for name in ("work", "logs", "opened")]
        own_folders.append(self._private.resolve())
        for file in filter(os.path.exists, inputs):
            inside = any(map(file.resolve().is_relative_to, own_folders))
            if inside or any(map(file.samefile, written)):
                raise SettingsError(
                    f"{file} is an input, and lies where the run writes its own files. Nothing was "
                    "changed: move it out of results/ and run again."
                )

    # The rules call these.

    def force_if_outdated(self, name: str, dag: Any) -> None:
        """Force the job that publishes this file to run, as --forcerun does, if it is outdated.

        provenance.json, and any target of the run while provenance.json is current, is forced if
        any file is outdated. Snakemake has no way for a rule to declare its output stale.
        """
        outdated, file = self._at_start(), str(self.path / name)
        # A run for one target must not leave an edited file under provenance.json either.
        vouches = name == PROVENANCE or (file in dag.targetfiles and PROVENANCE not in outdated)
        if name in outdated or (outdated and vouches):
            dag.forcefiles.add(file)

    def call(self, name: str) -> str:
        """The step and the arguments of the job that writes this public file."""
        common = {"results": str(self.path), "source": self._sources[name]}
        if name == PROVENANCE:
            return call("record", common | {"record": self._record})
        return call("publish", common | {"name": name})

    def report_category(self, category: str) -> Any:
        """A function that gives a rule's category in the report, and refuses if its file is stale.

        Snakemake calls it only when it makes a report.
        """

        def checked(wildcards: Any) -> str:
            if (name := wildcards.get("name", PROVENANCE)) in self._at_report():
                raise SettingsError(
                    f"No report was made: {self._why_outdated(name)}. Give the run's own options, "
                    "or add --report-after-run to bring the results up to date first."
                )
            return category

        return checked

    def _why_outdated(self, name: str) -> str:
        manifest = self._manifest()
        if not manifest.is_intact(name):
            return f"{self.path / name} is not as a run wrote it"
        finished = manifest.is_intact(PROVENANCE)
        parts = changed_parts(self.path / PROVENANCE, self._record) if finished else []
        return f"the results come from other {' and '.join(parts) or 'settings, data or code'}"

    # The Snakefile's handlers call these.

    def begin(self, only_touches: bool) -> None:
        """Start a run by removing provenance.json, which marks the folder as complete and current.

        Under --touch nothing is removed, and the run is refused if any file is outdated.
        """
        require_writable(self.path)
        if not only_touches:
            manifest = self._manifest()
            adopt_unlisted_results(manifest)
            manifest.clear(PROVENANCE)
            self._keep_rows_private()
        elif self._at_start():
            raise SettingsError(
                f"--touch would pass {self.path / self._at_start()[0]} off as current, and "
                "it is not. Nothing was changed: run without --touch, which reuses every job that "
                "is still valid."
            )

    def finish(self) -> None:
        """End a run by removing outdated published files, and the work of superseded jobs."""
        manifest = self._manifest()
        # If provenance.json is there, the `record` step has just checked every file.
        outdated = [] if manifest.is_intact(PROVENANCE) else self._outdated()
        for name in set(outdated).intersection(manifest.names):
            cached = self.path / manifest.entries[name].source
            if manifest.is_intact(name) and not cached.exists():  # it is the only copy
                cached.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(self.path / name, cached)
            manifest.clear(name)
        if manifest.entries:
            manifest.save()
        self._remove_superseded()

    def _keep_rows_private(self) -> None:
        """Hide the private folder from git, and delete the rows that an earlier release cached."""
        if self._plan.settings.populations or self._plan.settings.datasets:
            self._private.mkdir(exist_ok=True)
            (self._private / ".gitignore").write_text("*\n")
        earlier = [self.path / name for name in ("work/populate", "logs/populate", "logs/measure")]
        if any(map(Path.exists, earlier)):
            # Its other jobs may quote a table too, and none of them can be used again.
            for folder in list(self.path.glob("work/*/**/")):
                if re.fullmatch(HASH, folder.name) and folder.name not in self._plan.jobs:
                    shutil.rmtree(folder, ignore_errors=True)
            for log in list(self.path.glob("logs/**/*.log")):
                log.unlink()
            for folder in earlier:
                shutil.rmtree(folder, ignore_errors=True)

    def _remove_superseded(self) -> None:
        """Delete earlier versions of the jobs that are done, so that the cache stays small."""
        for job in self._plan.jobs.values():
            current = self._plan.folder / job.file("")
            for folder in current.parent.glob("*") if any(current.glob("[!.]*")) else []:
                if folder != current and re.fullmatch(HASH, folder.name):
                    shutil.rmtree(folder, ignore_errors=True)
                    for private in (False, True):
                        log = job_log(job.step, job.place, folder.name, private)
                        (self._plan.folder / log).unlink(missing_ok=True)


def require_writable(folder: Path) -> None:
    """Refuse a read-only folder by name, before Snakemake fails on it with a traceback."""
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not os.access(existing, os.W_OK):
        raise SettingsError(f"The folder {existing.resolve()} is read-only, and a run writes there")
