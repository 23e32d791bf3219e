"""Find a job's {hash} from its rule: from the rule's inputs, arguments, code and libraries.

A job writes to a folder that is named by that hash. So a file there is never stale, whatever
Snakemake remembers, and a job that outlives its run can only write where no other settings look.

Nothing here knows the study's graph. Asked for a file, it evaluates the `input` and `params` of the
rule that makes it, which ask for the files before it in their turn.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from noiselevel.errors import SettingsError
from noiselevel.pipeline.jobs.toolchain import Toolchain, call
from noiselevel.pipeline.snakemake_internals import Declaration
from noiselevel.result_folders.hashes import short_hash
from noiselevel.result_folders.manifest import PRIVATE
from noiselevel.result_folders.opened import OPENED, Inputs

HASH = "[0-9a-f]{16}"
Source = Callable[[Any], list[str]]  # an input function, from a job's wildcards to its files
Meaning = Callable[[Any], dict[str, Any]]  # from a job's wildcards to arguments of its step

# A module's prefix may stand before the match.
_WORK = re.compile(rf".*?((?:results|{PRIVATE})/work/.+)/\{{hash\}}/[^/]+")
OUTLIVED = "The settings, data or code have changed since the run began, so this job is not run."


class Job(NamedTuple):
    step: str
    place: str  # the folder that holds each version of this job, as results/work/RULE/WILDCARDS
    hash: str
    inputs: list[str]
    arguments: dict[str, Any]
    records: frozenset[str]  # of what a user's code read, in this job and in those before it

    def file(self, name: str) -> str:
        return f"{self.place}/{self.hash}/{name}"


class Wildcards(dict[str, str]):
    """A job's wildcards, as attributes, which is how Snakemake passes them to a function."""

    __getattr__ = dict.__getitem__


class _Step(NamedTuple):
    name: str
    meanings: Sequence[Meaning]
    settings: dict[str, Any]
    imports: Sequence[str]


class _Rule:
    def __init__(self, declared: Declaration, step: _Step, toolchain: Toolchain) -> None:
        self.declared, self.step, self._toolchain = declared, step, toolchain
        if not (work := _WORK.fullmatch(declared.outputs[0])):
            raise SettingsError(
                f"The rule {declared.name} must write to results/work/{declared.name}/, in a "
                "folder for its wildcards that ends with /{hash}/."
            )
        self.place = work[1]
        self.wildcards = re.findall(r"\{(\w+)\}", self.place)
        self.runs_users_code = any(file.endswith(OPENED) for file in declared.outputs)
        self._code = cache(partial(toolchain.hash, step.name, step.imports))

    def code(self, wildcards: Wildcards) -> str:
        uses_conda = self._toolchain.use_conda
        return self._code(self.declared.environment(wildcards) if uses_conda else None)


class Jobs:
    """The jobs that have been asked for so far. Each is hashed once."""

    def __init__(self, toolchain: Toolchain, folder: Path) -> None:
        self._toolchain, self._folder = toolchain, folder
        self._steps: dict[object, _Step] = {}  # by the function that is a rule's `params.call`
        self._rules: dict[object, _Rule] = {}  # by that function, and by name
        self._by_place: dict[str, Job] = {}
        self.by_hash: dict[str, Job] = {}  # each comes after those that make its inputs
        # Under conda the jobs' libraries are not those here, and their pins are in every hash.
        self._present = Inputs(with_libraries=not toolchain.use_conda)

    def made_by(self, rule: str, *files: str, **gathered: Iterable[object]) -> Source:
        """A rule's input: these files of the job of another rule that has the same wildcards.

        As in `expand`, a keyword gives a wildcard's values, and gathers the jobs for all of them.
        """
        crossed = product(*(map(str, values) for values in gathered.values()))
        choices = [dict(zip(gathered, values, strict=True)) for values in crossed]

        def source(wildcards: Any) -> list[str]:
            shared = dict(wildcards.items())
            jobs = (self.find(rule, **shared | choice) for choice in choices)
            return [job.file(name) for job in jobs for name in files]

        return source

    def step(
        self, name: str, /, *meanings: Meaning, imports: Sequence[str] = (), **settings: Any
    ) -> Callable[[Any], str]:
        """A rule's `params.call`, which runs the module of this name in pipeline/steps/.

        Its arguments are the `settings`, and what each of the `meanings` makes of the wildcards.
        `imports` are the modules that it imports by name, and whose code counts too.
        """

        def call_for(wildcards: Any) -> str:
            job = self._job(self._rules[call_for], dict(wildcards.items()))
            if job.hash != wildcards.hash:  # a job on a cluster reads the settings again
                raise SettingsError(OUTLIVED)
            return call(name, job.arguments)

        self._steps[call_for] = _Step(name, meanings, settings, imports)
        return call_for

    def read_rules(self, declarations: Iterable[Declaration]) -> None:
        """Take note of each rule that has a `step`. No job can be found before this."""
        for declared in declarations:
            if step := self._steps.get(declared.call):
                rule = _Rule(declared, step, self._toolchain)
                self._rules[declared.name] = self._rules[declared.call] = rule

    @property
    def step_names(self) -> set[str]:
        return {step.name for step in self._steps.values()}

    def find(self, rule: str, /, **wildcards: str) -> Job:
        if rule not in self._rules:
            raise SettingsError(f"This study has no rule called {rule} that runs a `step`.")
        return self._job(self._rules[rule], wildcards)

    def maker(self, file: str) -> Job:
        """The job that makes a file which `made_by` has named."""
        try:
            return self.by_hash[file.split("/")[-2]]
        except LookupError:
            raise SettingsError(
                f"The input {file} must come from `made_by`, or no {{hash}} would follow it."
            ) from None

    def _job(self, rule: _Rule, given: Mapping[str, str]) -> Job:
        try:
            place = rule.place.format_map(given)
        except KeyError as name:
            raise SettingsError(
                f"A job of the rule {rule.declared.name} has the wildcard {name}, so give its "
                "values to `made_by`."
            ) from None
        if place not in self._by_place:
            job = self._hashed(rule, place, Wildcards({key: given[key] for key in rule.wildcards}))
            self._by_place[place] = self.by_hash[job.hash] = job
        return self._by_place[place]

    def _hashed(self, rule: _Rule, place: str, wildcards: Wildcards) -> Job:
        sources = rule.declared.inputs
        inputs = [file for s in sources for file in (s(wildcards) if callable(s) else [s])]
        records = {record for file in inputs for record in self.maker(file).records}
        arguments = dict(rule.step.settings)
        for meaning in rule.step.meanings:
            arguments |= meaning(wildcards)
        hash = short_hash([place, inputs, arguments, rule.code(wildcards)])
        if rule.runs_users_code:
            # What a user's code reads is known only once it has run. If that has changed since, a
            # new job takes its place, which may have run and been overtaken in its turn.
            while changes := self._present.changes(self._folder / _record(place, hash)):
                hash = short_hash([hash, changes])
            records.add(_record(place, hash))
        return Job(rule.step.name, place, hash, inputs, arguments, frozenset(records))


def _record(place: str, hash: str) -> str:
    """The path of the record of what a user's code read in a job. It outlives the job's work."""
    return f"results/opened/{place.partition('/work/')[2]}/{hash}/{OPENED}"
