from snakemake.settings.types import DeploymentMethod

from noiselevel.figures import STUDY_FIGURES
from noiselevel.plan.jobs import RUN_STEP, Jobs, content_hash, megabytes, minutes
from noiselevel.plan.messages import FAILED, closing_words
from noiselevel.plan.provenance import provenance
from noiselevel.plan.settings import SettingsError, load

try:
    SETTINGS = load(config)
except SettingsError as error:
    raise WorkflowError(str(error)) from None

USE_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
JOBS = Jobs(SETTINGS, USE_CONDA)
SCALINGS = [scaling.name for scaling in SETTINGS.scalings]
DATASETS = {dataset.name: dataset for dataset in SETTINGS.datasets}
CELL = "results/work/cells/{scaling}/n{n}"
CELL_TABLES = ["population", "noise_at_truth", "optima", "collapse", "performance"]


wildcard_constraints:
    scaling="|".join(SCALINGS),
    dataset="|".join(DATASETS) or "$^",
    figure="|".join(STUDY_FIGURES),
    table="|".join(CELL_TABLES),
    n=r"\d+",
    start=r"\d+",
    stop=r"\d+",


# Snakemake knows what made each file only from its records in .snakemake/. This marker is lost
# with them, and then everything is made again rather than trusted.
rule open_records:
    output:
        touch(".snakemake/noiselevel.records"),
    log:
        "results/logs/open_records.log",
    localrule: True


def tables(*names):
    return [f"results/tables/{name}.csv" for name in names]


def in_every_cell(name):
    return expand(f"{CELL}/{name}", scaling=SCALINGS, n=SETTINGS.sample_sizes)


def batch_size(wildcards):
    return int(wildcards.stop) - int(wildcards.start)
