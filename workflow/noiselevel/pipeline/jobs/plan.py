"""The plan of a study: every job that the settings ask for, and the public name of each result.

The rules in workflow/rules/ look up each job's inputs and arguments here, by its hash.
"""

from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from noiselevel.errors import SettingsError
from noiselevel.measurement.outputs import result_files
from noiselevel.pipeline.jobs.job import Job, Toolchain, call
from noiselevel.pipeline.jobs.job_list import JobList
from noiselevel.pipeline.jobs.population_jobs import plan_populations
from noiselevel.pipeline.jobs.scenario_jobs import plan_scenarios
from noiselevel.pipeline.settings.schema import Settings
from noiselevel.pipeline.settings.style_file import read_style
from noiselevel.study.outputs import (
    ANALYSES,
    FORMATS,
    PAPER_FILES,
    POPULATION_FIGURES,
    POPULATION_PAPER_FILES,
    POPULATION_TABLES,
    Plot,
    study_figures,
    study_tables,
)

# The report needs PNGs and LaTeX needs PDFs. They go here if the settings do not ask for them.
_ALWAYS_DRAWN = {"png": "work/report", "pdf": "paper"}


class Plan(JobList):
    def __init__(self, settings: Settings, toolchain: Toolchain, folder: Path) -> None:
        super().__init__(settings, toolchain, folder)
        self._sources: dict[str, str] = {}  # the file that each public name is a copy of
        if settings.populations:
            plan_populations(self)
            tables, self._figures = list(POPULATION_TABLES), POPULATION_FIGURES
            self.paper_files = list(POPULATION_PAPER_FILES)
        else:
            plan_scenarios(self)
            tables = study_tables(settings.analyses)
            keys = [scenario.key for group in settings.scenarios() for scenario in group]
            self._figures = study_figures(tables, keys, settings.null_predictors)
            fitted = "performance" in tables
            self.paper_files = [name for name in PAPER_FILES if fitted or name != "performance.tex"]
        self._scalings = settings.in_effect().get("scalings", [])
        self._plan_tables(tables)
        self._plan_figures()
        if not settings.populations:
            self._plan_claims()
        if self.paper_files:
            self._plan_paper()

    def _plan_tables(self, tables: list[str]) -> None:
        self._tables = {name: f"{name}.csv" for name in tables}
        wanted = [*self._tables.values(), "replicates.parquet"]
        for name in (name for name in wanted if name in self.parts):
            job = self.add("tabulate", name, self.parts[name])
            self._sources[f"tables/{name}"] = job.file(name)

    def _read(self, tables: list[str]) -> list[str]:
        return [self._sources[f"tables/{self._tables[name]}"] for name in tables]

    def _plan_figures(self) -> None:
        """Plan one job for each analysis's figures, since matplotlib is slow to load."""
        wanted = self.settings.figures
        self.style = read_style(self.folder / wanted.style) if wanted.style else {}
        style = wanted.model_dump(include={"width", "font_size"}) | {"parameters": self.style}
        common = {"scalings": self._scalings, "style": style, "formats": self._drawn_formats}
        for analysis in self.drawn_analyses:
            plots = self._plots(analysis)
            tables = list(dict.fromkeys(table for plot in plots.values() for table in plot.tables))
            modules = [plot.module for plot in plots.values()]
            figures = {name: plot._asdict() for name, plot in plots.items()}
            job = self.add("plot", analysis, self._read(tables), modules, figures=figures, **common)
            for name, suffix in product(plots, ["txt", *self._drawn_formats]):
                folder = "figures" if suffix in ["txt", *wanted.formats] else _ALWAYS_DRAWN[suffix]
                self._sources[f"{folder}/{name}.{suffix}"] = job.file(f"{name}.{suffix}")

    def _plots(self, analysis: str) -> dict[str, Plot]:
        return {name: plot for name, plot in self._figures.items() if plot.analysis == analysis}

    @property
    def drawn_analyses(self) -> list[str]:
        return [analysis for analysis in ANALYSES if self._plots(analysis)]

    def figure_files(self, analysis: str) -> list[str]:
        """What the job that draws an analysis makes: each figure's caption and formats."""
        suffixes = ["txt", *self._drawn_formats]
        return [f"{name}.{suffix}" for name, suffix in product(self._plots(analysis), suffixes)]

    @property
    def _drawn_formats(self) -> list[str]:
        return sorted({*_ALWAYS_DRAWN, *self.settings.figures.formats})

    def _plan_claims(self) -> None:
        tables, figures = self._read([*self._tables]), list(self._figures)
        suffix = min(self.settings.figures.formats, key=FORMATS.index)  # of the files to link to
        links = {"figures": figures, "suffix": suffix}
        job = self.add("judge", "claims", tables, **links, scalings=self._scalings)
        self._sources["claims.md"] = job.file("claims.md")
        self._sources["work/claims.rst"] = job.file("claims.rst")  # the report's first page

    def _plan_paper(self) -> None:
        captions = [self._sources[f"figures/{name}.txt"] for name in self._figures]
        folder = "figures" if "pdf" in self.settings.figures.formats else _ALWAYS_DRAWN["pdf"]
        pdfs = {name: f"{folder}/{name}.pdf" for name in self._figures}
        inputs = [*self._read([*self._tables]), *captions]
        job = self.add("typeset", "paper", inputs, pdfs=pdfs, scalings=self._scalings)
        for name in self.paper_files:
            self._sources[f"paper/{name}"] = job.file(name)

    @cached_property
    def measurements(self) -> dict[str, Job]:
        """Each data set's job. These are planned on demand, to spare cluster jobs the hashing."""
        return {
            dataset.name: self.add(
                "measure",
                dataset.name,
                file=str(self.folder / dataset.file),
                sha256=self._hash(f"The data set {dataset.name}", dataset.file),
                code=self._hashes_of(dataset.estimators or []),
                **dataset.options(self.folder),
            )
            for dataset in self.settings.datasets
        }

    @property
    def published(self) -> list[str]:
        """The paths below results/ of the files that a run publishes, except provenance.json."""
        datasets = self.settings.datasets
        return [
            *self._sources,
            *(f"datasets/{d.name}/{f}" for d in datasets for f in result_files(d.predictions)),
        ]

    def source(self, name: str) -> str:
        """The job's file that a public name is a copy of."""
        if name in self._sources:
            return self._sources[name]
        _, dataset, file = name.split("/")
        return self.measurements[dataset].file(file)

    # Rules pass their wildcards to these.

    def job(self, wildcards: Any) -> Job:
        if wildcards.hash not in self.jobs:
            _ = self.measurements
        if wildcards.hash not in self.jobs:
            raise SettingsError(
                f"The job {wildcards.place} was planned with other settings, data or code than "
                "there are now, so it is not run."
            )
        return self.jobs[wildcards.hash]

    def inputs(self, wildcards: Any) -> list[str]:
        return list(self.job(wildcards).inputs)

    def call(self, wildcards: Any) -> str:
        job = self.job(wildcards)
        return call(job.step, job.arguments)
