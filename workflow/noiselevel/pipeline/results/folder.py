"""A study's results folder: which public files are current, and what becomes of the others.

Snakemake's own records can be dropped or bypassed, so they never decide that a file is current.
The manifest does, and the job that publishes any other file is forced to run.
"""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from noiselevel.errors import SettingsError
from noiselevel.pipeline.jobs.hashing import HASH, Jobs, Source, Wildcards
from noiselevel.pipeline.jobs.toolchain import Toolchain
from noiselevel.pipeline.results.provenance import changed_parts, provenance
from noiselevel.pipeline.snakemake_internals import Snakemake
from noiselevel.pipeline.studies.study import Study
from noiselevel.result_folders.hashes import short_hash
from noiselevel.result_folders.manifest import PRIVATE, Manifest
from noiselevel.study.outputs import PROVENANCE


class ResultsFolder:
    """`public` has each public name with its source, and `config_files` are inputs to protect."""

    def __init__(
        self,
        public: Mapping[str, Source],
        study: Study,
        jobs: Jobs,
        toolchain: Toolchain,
        snakemake: Snakemake,
        config_files: Iterable[Path],
    ) -> None:
        self._public, self._study, self._jobs = public, study, jobs
        self._toolchain, self._snakemake = toolchain, snakemake
        self._inputs = [*config_files, *study.own_files]
        self.path, self._private = study.folder / "results", study.folder / PRIVATE
        # Each is found once. Under --report-after-run, the run changes the folder between them.
        self._at_start, self._at_report = cache(self._outdated), cache(self._outdated)
        self._prepare_once = cache(self._prepare)

    @cached_property
    def originals(self) -> dict[str, str]:
        """For each public name, the job's file that it is a copy of."""
        return {name: source(Wildcards())[0] for name, source in self._public.items()}

    @cached_property
    def record(self) -> dict[str, Any]:
        return provenance(self._study, self._jobs, self._toolchain)

    @cached_property
    def _sources(self) -> dict[str, str]:
        """For each published file, the source that the manifest records if it is current."""
        copies = {name: file.removeprefix("results/") for name, file in self.originals.items()}
        return copies | {PROVENANCE: short_hash([self.record, list(copies.values())])}

    def _manifest(self) -> Manifest:
        return Manifest(self.path, "run")

    def _outdated(self) -> list[str]:
        """Files that are missing, have changed, come from other settings or are not wanted now."""
        manifest = self._manifest()
        names = dict.fromkeys([*self._sources, *manifest.names])
        is_kept = cache(lambda record: (self._study.folder / record).exists())
        return [
            name
            for name in names
            if not manifest.is_current(name, self._sources.get(name, ""))
            or not all(map(is_kept, self._records(name)))
        ]

    def _records(self, name: str) -> list[str]:
        """The records of what a user's code read for a public file, which must all be at hand."""
        files = (file for own, file in self.originals.items() if name in (own, PROVENANCE))
        return sorted(set().union(*(self._jobs.maker(file).records for file in files)))

    # The rules call these.

    def guard(self, *names: str) -> list[str]:
        """Force the job that publishes these files if one is outdated, and give their records.

        Snakemake calls this as an input function, so every run that wants a public file comes
        here, as a module too. provenance.json, and any target of the run while provenance.json is
        current, is forced if any file is outdated.
        """
        self._prepare_once()
        outdated = self._at_start()
        for name in names:
            # A run for one target must not leave an edited file under provenance.json either.
            is_target = self._snakemake.is_target(file := self.path / name)
            vouches = name == PROVENANCE or (is_target and PROVENANCE not in outdated)
            if name in outdated or (outdated and vouches):
                self._snakemake.force(file)
        return self._records(names[0])  # one job made them all

    def publishing(self, *names: str, **more: Any) -> dict[str, Any]:
        """The arguments of the step that writes these public files."""
        return {"results": str(self.path), "sources": {n: self._sources[n] for n in names}} | more

    def report_category(self, category: str, file: str = "{name}") -> Any:
        """A function that gives a rule's category in the report, and refuses if its file is stale.

        Snakemake calls it only when it makes a report.
        """

        def checked(wildcards: Any) -> str:
            if (name := file.format(**wildcards)) in self._at_report():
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
        parts = changed_parts(self.path / PROVENANCE, self.record) if finished else []
        return f"the results come from other {' and '.join(parts) or 'settings, data or code'}"

    # Around a run.

    def _prepare(self) -> None:
        self._protect_inputs()
        if self._at_start():
            self._study.check(self._toolchain)
            if forecast := self._study.forecast(self._snakemake.local_cores):
                print(forecast, file=sys.stderr)
        self._snakemake.surround_run(self._begin, self._finish)

    def _protect_inputs(self) -> None:
        """Refuse to start if an input, or a broken link, lies where the run would write."""
        names = (*self._public, PROVENANCE, *self._manifest().names)
        for link in {path for name in names for path in (Path(name), Path(name).parent)}:
            if (self.path / link).is_symlink() and not (self.path / link).exists():
                raise SettingsError(f"{self.path / link} is a broken link. Mend it or remove it.")
        written = [self.path / name for name in names if (self.path / name).exists()]
        own_folders = [(self.path / name).resolve() for name in ("work", "logs", "opened")]
        own_folders.append(self._private.resolve())
        for file in filter(os.path.exists, self._inputs):
            inside = any(map(file.resolve().is_relative_to, own_folders))
            if inside or any(map(file.samefile, written)):
                raise SettingsError(
                    f"{file} is an input, and lies where the run writes its own files. Nothing was "
                    "changed: move it out of results/ and run again."
                )

    def _begin(self) -> None:
        """Start a run by removing provenance.json, unless the folder is complete and current.

        Under --touch nothing is removed, and the run is refused if any file is outdated.
        """
        require_writable(self.path)
        outdated = self._at_start()
        if not self._snakemake.only_touches:
            if outdated:
                self._manifest().clear(PROVENANCE)
            self._keep_rows_private()
            self._toolchain.precompile()
        elif outdated:
            raise SettingsError(
                f"--touch would pass {self.path / outdated[0]} off as current, and it is not. "
                "Nothing was changed: run without --touch, which reuses every job that is still "
                "valid."
            )

    def _finish(self) -> None:
        """End a run by removing outdated published files, and the work of superseded jobs."""
        manifest = self._manifest()
        # If provenance.json is there, every file was checked at the start or by `record`.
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
        if self._study.settings.populations or self._study.settings.datasets:
            self._private.mkdir(exist_ok=True)
            (self._private / ".gitignore").write_text("*\n")
        earlier = [self.path / name for name in ("work/populate", "logs/populate", "logs/measure")]
        if any(map(Path.exists, earlier)):
            # Its other jobs may quote a table too, and none of them can be used again.
            for folder in list(self.path.glob("work/*/**/")):
                if re.fullmatch(HASH, folder.name) and folder.name not in self._jobs.by_hash:
                    shutil.rmtree(folder, ignore_errors=True)
            for log in list(self.path.glob("logs/**/*.log")):
                log.unlink()
            for folder in earlier:
                shutil.rmtree(folder, ignore_errors=True)

    def _remove_superseded(self) -> None:
        """Delete earlier versions of the jobs that are done, so that the cache stays small."""
        for job in self._jobs.by_hash.values():
            current, place = self._study.folder / job.file(""), job.place.partition("/work/")[2]
            for folder in current.parent.glob("*") if any(current.glob("[!.]*")) else []:
                if folder != current and re.fullmatch(HASH, folder.name):
                    shutil.rmtree(folder, ignore_errors=True)
                    for root in (self.path, self._private):
                        (root / f"logs/{place}/{folder.name}.log").unlink(missing_ok=True)


def require_writable(folder: Path) -> None:
    """Refuse a read-only folder by name, before Snakemake fails on it with a traceback."""
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not os.access(existing, os.W_OK):
        raise SettingsError(f"The folder {existing.resolve()} is read-only, and a run writes there")
