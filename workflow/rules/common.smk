# How to read a rule
#
#   made_by("simulate", "samples.npz")    that file, from the job of `simulate` that has the same
#                                         wildcards; `n=[...]` would gather the jobs for all those n
#   step("estimate", STUDY.cell, ...)     runs pipeline/steps/estimate.py, with the keywords and
#                                         with those that STUDY.cell makes of the wildcards:
#                                         `scenarios` and `n`; see pipeline/studies/
#   request(...)                          memory, disk and time, from what the step was seen to need
#   TABLES["optima.csv"] = ...            the parts that `tabulate` joins into results/tables/
#   STUDY.tables                          those of them that the claims and the LaTeX read
#   PUBLIC["claims.md"] = ...             the file that `publish` copies to results/claims.md
#
# {hash} is made of a job's inputs, the arguments of its step, its code and its libraries. So a
# change of a setting reruns the jobs whose `step` is given it, and all that follow them.
#
# The other wildcards, and the settings that they stand for:
#
#   {scenario}        one of each of scalings, distributions, links, theta and lambda, with all the
#                     calibrations; or else one of populations, at one value of each of its lists
#   {unit_scenario}   a scenario without the size of its effect
#   {n}               one of sample_sizes; with a {scenario}, it makes a cell
#   {estimator}       one of estimators
#   {batch}           up to batch_size of the replicates, at one of null_predictors, and at one of
#                     sample_sizes or a few that are neighbours
#   {dataset}         one of datasets
#
# A job is told only of its own values, so adding a value to one of those lists reruns no other's.
# CONTRIBUTING.md has the graph, and an example of a new step with its own table.
import re

from noiselevel.pipeline.jobs.hashing import HASH, Jobs
from noiselevel.pipeline.jobs.resources import Need, with_margins
from noiselevel.pipeline.jobs.toolchain import RUN_LOCAL_STEP, RUN_STEP, Toolchain, call
from noiselevel.pipeline.results.folder import ResultsFolder, require_writable
from noiselevel.pipeline.results.messages import FAILED, closing_words
from noiselevel.pipeline.settings.schema import load
from noiselevel.pipeline.snakemake_internals import Snakemake
from noiselevel.pipeline.studies.populations import PopulationStudy
from noiselevel.pipeline.studies.post import PostStudy

require_writable(Path(".snakemake"))
SNAKEMAKE = Snakemake(workflow)
SNAKEMAKE.keep_to_allocated_cores()
FOLDER = SNAKEMAKE.study_folder()
CONFIG_FILES, CONFIG = SNAKEMAKE.given_settings(HOME, config)
SETTINGS = load(CONFIG, FOLDER)

TOOLCHAIN = Toolchain(HOME, SNAKEMAKE.uses_conda)
JOBS = Jobs(TOOLCHAIN, FOLDER)
STUDY = (PopulationStudy if SETTINGS.populations else PostStudy)(SETTINGS, FOLDER, JOBS)
TABLES, PUBLIC = {}, {}
RESULTS = ResultsFolder(PUBLIC, STUDY, JOBS, TOOLCHAIN, SNAKEMAKE, CONFIG_FILES)
made_by, step = JOBS.made_by, JOBS.step


def request(need):
    # In a cluster's job the request has been made already, and finding it again can be slow.
    return with_margins(Need() if SNAKEMAKE.is_cluster_job else need)


def whole_tables(names):
    return [made_by("tabulate", f"{name}.csv", table=[f"{name}.csv"]) for name in names]


def public_names(pattern):
    """A wildcard constraint for the public names that match."""
    return "|".join(re.escape(name) for name in PUBLIC if re.fullmatch(pattern, name)) or "$^"


wildcard_constraints:
    hash=HASH,
    scenario="[^/]+/[^/]+",
    unit_scenario="[^/]+/[^/]+",
    n=r"\d+",
    estimator="[^/]+",
    batch="[^/]+",
    dataset="[^/]+",
    table="[^/]+",
