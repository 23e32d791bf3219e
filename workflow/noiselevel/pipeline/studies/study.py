"""What both kinds of study have: estimators, batches of replicates, figures and data sets.

The rules take from a study the values of their wildcards, the arguments that those values stand
for, and the memory, disk and time that a job needs.
"""

import json
import os
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

from noiselevel.errors import Refusal, SettingsError
from noiselevel.pipeline.jobs.hashing import OUTLIVED, Job, Jobs
from noiselevel.pipeline.jobs.resources import Need, table_megabytes
from noiselevel.pipeline.jobs.toolchain import Toolchain
from noiselevel.pipeline.settings.estimator_entry import EstimatorEntry
from noiselevel.pipeline.settings.schema import Settings
from noiselevel.pipeline.settings.style_file import read_style
from noiselevel.result_folders.hashes import file_hash
from noiselevel.study.outputs import Plot

T = TypeVar("T")
Arguments = dict[str, Any]  # of a step

# The report needs PNGs and LaTeX needs PDFs. They go here if the settings do not ask for them.
_ALWAYS_DRAWN = {"png": "work/report", "pdf": "paper"}
# In a process of its own, since this runs the user's code.
_TRY = """
import json, sys
sys.path.insert(0, sys.argv[1])
from noiselevel.pipeline.studies.trying import try_estimator
try_estimator(**json.loads(sys.argv[2]))
"""


class Values(dict[str, T]):
    """The values of a wildcard, each with what it stands for."""

    def __missing__(self, name: str) -> T:
        raise SettingsError(OUTLIVED)


class Study(ABC):
    scenarios: Values[Any]
    summaries: Sequence[str]  # the files that `summarize` makes
    tables: Sequence[str]  # those that the figures, the claims and the LaTeX may read
    figures: dict[str, Plot]  # by file name
    paper_files: Sequence[str]
    report_page: str  # the first page of Snakemake's report, in workflow/report/

    def __init__(self, settings: Settings, folder: Path, jobs: Jobs) -> None:
        self.settings, self.folder, self._jobs = settings, folder, jobs
        self.scalings = settings.in_effect().get("scalings", [])
        self.estimators = Values({entry.name: entry for entry in settings.estimators})
        self.own_estimators = [entry.name for entry in settings.estimators if entry.is_own]
        self._batches = cache(self._find_batches)
        self.datasets = Values({dataset.name: dataset for dataset in settings.datasets})

    # What the wildcards stand for.

    @abstractmethod
    def scenario(self, wildcards: Any) -> Arguments:
        """What a step must be told of the truth that it samples."""

    def estimator(self, wildcards: Any) -> Arguments:
        entry = self.estimators[wildcards.estimator]
        return {"estimator": entry.for_job(self.folder)} | self.code_hashes.get(entry.name, {})

    def runs_own_code(self, scenario: str, estimator: str) -> bool:
        """Whether these fits need the rule `replicate_own`, with its further libraries."""
        entry = self.estimators[estimator]
        return entry.is_own or entry.formula is not None

    def fits(self, wildcards: Any) -> list[str]:
        """The files of all of a scenario's fits, in the order of the estimators and replicates."""
        return [
            self._fitting_job(wildcards.scenario, estimator, batch).file("fits.npz")
            for estimator in self.estimators
            for batch in self.batches(wildcards.scenario, estimator)
        ]

    def _fitting_job(self, scenario: str, estimator: str, batch: str) -> Job:
        rule = "replicate_own" if self.runs_own_code(scenario, estimator) else "replicate"
        return self._jobs.find(rule, scenario=scenario, estimator=estimator, batch=batch)

    def own_environment(self, wildcards: Any) -> str | None:
        """The conda file that the estimator names, if it does."""
        file = self.estimators[wildcards.estimator].conda
        return file and str((self.folder / file).absolute())

    def batch(self, wildcards: Any) -> Arguments:
        return self.batches(wildcards.scenario, wildcards.estimator)[wildcards.batch]

    def batches(self, scenario: str, estimator: str) -> Values[Arguments]:
        return self._batches(estimator, *self._sample_sizes(scenario))

    def sizes(self, wildcards: Any) -> Arguments:
        return {"sample_sizes": self._sample_sizes(wildcards.scenario)}

    def _sample_sizes(self, scenario: str) -> list[int]:
        return self.settings.sample_sizes

    def design(self, wildcards: Any) -> Arguments:
        """The columns that `tabulate` adds to a table's parts."""
        return {}

    def dataset(self, wildcards: Any) -> Arguments:
        dataset = self.datasets[wildcards.dataset]
        return {
            "file": str(self.folder / dataset.file),
            "sha256": self._hash(f"The data set {dataset.name}", dataset.file),
            "code": self._hashes("The estimator", dataset.estimators or []),
        } | dataset.options(self.folder)

    def _find_batches(self, estimator: str, *every_n: int) -> Values[Arguments]:
        batches, entry = Values[Arguments](), self.estimators[estimator]
        for nulls in self.settings.null_predictors:
            for label, sizes, start, stop in self.settings.batches(entry, nulls, every_n):
                which = {"sample_sizes": sizes, "null_predictors": [nulls]}
                batches[f"{label}_nulls{nulls}_from{start}"] = which | {
                    "start": start,
                    "stop": stop,
                }
        return batches

    # The user's files.

    @property
    def own_files(self) -> list[Path]:
        given = self.settings
        entries: list[Any] = [*given.datasets, *given.estimators, *given.populations]
        files = [given.figures.style, *(entry.file for entry in entries)]
        files += [entry.conda for entry in given.estimators]
        return [self.folder / file for file in files if file]

    @cached_property
    def code_hashes(self) -> dict[str, dict[str, str]]:
        return self._hashes("The estimator", self.settings.estimators)

    @cached_property
    def population_hashes(self) -> dict[str, dict[str, str]]:
        return self._hashes("The population", self.settings.populations)

    def _hashes(self, kind: str, entries: Iterable[Any]) -> dict[str, dict[str, str]]:
        """For each entry that has a file, the hash of that file."""
        return {
            entry.name: {"sha256": self._hash(f"{kind} {entry.name}", entry.file)}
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

    # The figures.

    @cached_property
    def style(self) -> dict[str, Any]:
        wanted = self.settings.figures
        parameters = read_style(self.folder / wanted.style) if wanted.style else {}
        return {"width": wanted.width, "font_size": wanted.font_size, "parameters": parameters}

    @property
    def described(self) -> Arguments:
        """The settings that the methods paragraph states, if the study has one."""
        return {}

    @property
    def formats(self) -> list[str]:
        return sorted({*_ALWAYS_DRAWN, *self.settings.figures.formats})

    @property
    def figures_by_analysis(self) -> dict[str, dict[str, Plot]]:
        grouped: dict[str, dict[str, Plot]] = {}
        for name, plot in self.figures.items():
            grouped.setdefault(plot.analysis, {})[name] = plot
        return grouped

    def figure_path(self, file: str) -> str:
        """Where below results/ a figure's file or its caption is published."""
        suffix = file.rpartition(".")[2]
        is_wanted = suffix in ["txt", *self.settings.figures.formats]
        return f"{'figures' if is_wanted else _ALWAYS_DRAWN[suffix]}/{file}"

    def figure_paths(self, name: str) -> list[str]:
        """Where a figure is published: its caption first, and then each format."""
        return [self.figure_path(f"{name}.{suffix}") for suffix in ["txt", *self.formats]]

    # What the longer jobs need.

    @abstractmethod
    def need_to_fit(self, wildcards: Any) -> Need: ...

    @abstractmethod
    def need_to_summarize(self, wildcards: Any) -> Need: ...

    def need_to_measure(self, wildcards: Any) -> Need:
        table = table_megabytes(str(self.folder / self.datasets[wildcards.dataset].file))
        return Need(300 + table, 10, 30 + table / 10)

    def need_to_join(self) -> Need:
        fits = self.settings.fits
        return Need(200, 100 + self._tables_mb + 5e-5 * fits, 5 + 1e-6 * fits)

    def need_to_draw(self, figures: int) -> Need:
        return Need(410 + self._tables_mb, 100 * figures, figures * (5 + self._curves))

    def need_to_write(self) -> Need:
        return Need(150 + self._tables_mb, 10, 2 + 0.1 * self._curves)

    @property
    def _tables_mb(self) -> float:
        """The size of optima.csv, the largest table, once it is read."""
        return 0.003 * self.settings.models * self.settings.repeats

    @property
    def _curves(self) -> float:
        given = self.settings
        return given.groups if given.populations else given.models / len(given.sample_sizes)

    # Before and after a run.

    def check(self, toolchain: Toolchain) -> None:
        """Refuse, before the first job, a study that cannot be done."""
        try:
            self._check_scenarios()
            for entry in self.settings.estimators if "estimators" in self.settings.analyses else ():
                # Under conda, the jobs' environment may have libraries that this one lacks.
                brought = "" if entry.conda else "sklearn"
                self._try(entry, toolchain, brought if toolchain.use_conda else None)
            for dataset in self.settings.datasets:
                for entry in dataset.estimators or []:
                    self._try(entry, toolchain, None)
        except Refusal as reason:
            raise SettingsError(str(reason)) from None

    @abstractmethod
    def _check_scenarios(self) -> None: ...

    def _trial_shape(self, estimator: str) -> tuple[int, int] | None:
        """The rows and terms of a sample that a `model` has yet to fit, if there is one."""
        return None

    def _try(self, entry: EstimatorEntry, toolchain: Toolchain, brought: str | None) -> None:
        if entry.conda:
            self._hash(f"The estimator {entry.name}", entry.conda)  # a missing file is refused
        shape = self._trial_shape(entry.name) if entry.model else None
        if not (entry.file or shape):
            return
        given = {"entry": entry.for_job(self.folder), "shape": shape, "brought": brought}
        trial = subprocess.run(
            [sys.executable, "-P", "-c", _TRY, toolchain.home / "workflow", json.dumps(given)],
            capture_output=True,
            text=True,
            stdin=subprocess.DEVNULL,
            # As in a job. On a busy machine, boosting's threads spend 20 s waiting for each other.
            env=os.environ | {"OMP_NUM_THREADS": "1"},
        )
        if trial.returncode:
            raise Refusal(f"The estimator {entry.name}: {trial.stderr.strip()}")

    def forecast(self, cores: int | None) -> str | None:
        """What a long run has to do and how long it will take, once `check` has passed."""
        return None

    def remarks(self) -> list[str]:
        """Paragraphs about the study, to be printed once it has run."""
        return []
