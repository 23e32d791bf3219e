# The plan in pipeline/jobs/plan.py gives each job its inputs and arguments. A rule says what
# the job makes, in which environment, and with what resources.
import re

from snakemake.settings.types import DeploymentMethod

from noiselevel.estimators.estimator import Needs
from noiselevel.estimators.registry import build_estimator
from noiselevel.pipeline.jobs.cancellation import cancel_remaining_jobs
from noiselevel.pipeline.jobs.job import HASH, RUN_LOCAL_STEP, RUN_STEP, Toolchain
from noiselevel.pipeline.jobs.job import job_log, opened, work
from noiselevel.pipeline.jobs.plan import Plan
from noiselevel.pipeline.jobs.population_resources import demand
from noiselevel.pipeline.jobs.population_trials import PopulationTrials
from noiselevel.pipeline.jobs.readiness import check_ready
from noiselevel.pipeline.jobs.resources import (
    disk_megabytes,
    keep_to_allocated_cores,
    lift_local_rate_limit,
    megabytes,
    minutes,
    table_megabytes,
)
from noiselevel.pipeline.results.folder import ResultsFolder
from noiselevel.pipeline.results.messages import FAILED, closing_words, show_progress_only
from noiselevel.pipeline.settings.reading import default_files, read_layers
from noiselevel.pipeline.settings.schema import load
from noiselevel.populations.population import most_real_rows


def given_settings():
    """The files and the values. They are read afresh, since Snakemake's reading changes them."""
    if workflow.modifier.skip_configfile:  # another workflow has passed `config`
        return [], config
    given = workflow.config_settings
    defaults = [] if given.replace_workflow_config else default_files(HOME, Path())
    files = [*defaults, *given.configfiles]
    return files, read_layers(files, given.config_args)


def named(pattern):
    """A wildcard constraint for the public names that match."""
    return "|".join(re.escape(n) for n in PLAN.published if re.fullmatch(pattern, n)) or "$^"


def if_outdated(name, inputs):
    """A public file's inputs. Asking for them also has the manifest checked for that file."""
    RESULTS.force_if_outdated(name, workflow.dag)
    return [*inputs, *RESULTS.records(name)]


def has_nulls(wildcards):
    return any(argument(wildcards, "null_predictors"))


def measured(resource, for_scenarios=None):
    """A job's memory, disk or time. In a study of `populations`, that depends on the population."""
    if not SETTINGS.populations:
        return for_scenarios or 0
    if workflow.remote_exec:  # the request was made already, and finding it again would be slow
        return 0
    return lambda wildcards: getattr(demand(TRIALS, PLAN.job(wildcards)), resource)


def fits(wildcards):
    """The number that a job of replicates makes."""
    replicates = argument(wildcards, "stop") - argument(wildcards, "start")
    return CELL * len(argument(wildcards, "sample_sizes")) * replicates


def real_values(wildcards):
    """In one sample of a job's, should its estimator turn out to need real rows."""
    (n,), (nulls,) = argument(wildcards, "sample_sizes"), argument(wildcards, "null_predictors")
    return n * (nulls + 2) if n <= most_real_rows(nulls + 1) else 0


def neighbour_values(wildcards):
    """The same for a built-in estimator, which gets real rows only if it looks for neighbours."""
    needs = build_estimator(argument(wildcards, "estimator")).needs
    return real_values(wildcards) if needs is Needs.NEIGHBOURS else 0


def argument(wildcards, name):
    return PLAN.job(wildcards).arguments[name]


keep_to_allocated_cores(workflow)
CONFIG_FILES, CONFIG = given_settings()
TOOLCHAIN = Toolchain(
    HOME, use_conda=DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
)
# As a module, the workflow's paths have a prefix.
FOLDER = Path(workflow.modifier.path_modifier.modify("results", "output")).parent
SETTINGS = load(CONFIG, FOLDER)
PLAN = Plan(SETTINGS, TOOLCHAIN, FOLDER)
RESULTS = ResultsFolder(PLAN, TOOLCHAIN)
TRIALS = PopulationTrials(PLAN)
ENTRIES = [*SETTINGS.datasets, *SETTINGS.estimators, *SETTINGS.populations]
OWN_FILES = [SETTINGS.figures.style, *(entry.file for entry in ENTRIES)]
RESULTS.protect([*CONFIG_FILES, *(FOLDER / file for file in OWN_FILES if file)])
if not workflow.remote_exec:
    check_ready(PLAN, TOOLCHAIN)
    if SETTINGS.populations and not RESULTS.is_current:
        TRIALS.check()

CELL = len(SETTINGS.calibrations)  # the most models in one cell's job
SIZES = len(SETTINGS.sample_sizes)
FITTED = CELL * SIZES * len(SETTINGS.estimators) * len(SETTINGS.null_predictors)  # a summary's rows
TABLE_MB = 0.003 * SETTINGS.models * SETTINGS.repeats  # optima.csv, once read
# SciPy's distributions take this much more in every job that uses one.
SCIPY_MB = 70 * any(entry.family for entry in SETTINGS.distributions)


wildcard_constraints:
    hash=HASH,
