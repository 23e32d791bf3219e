import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

HOME = Path(workflow.snakefile).parent
sys.path.insert(0, str(HOME / "workflow"))


# Read this file first: it explains the wildcards and the helpers of every rule.
include: "workflow/rules/common.smk"


if SETTINGS.populations:

    include: "workflow/rules/populations.smk"

else:

    include: "workflow/rules/exact_values.smk"
    include: "workflow/rules/noise_level.smk"
    include: "workflow/rules/claims.smk"


include: "workflow/rules/estimators.smk"
include: "workflow/rules/measure.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/publish.smk"


JOBS.read_rules(SNAKEMAKE.declarations())


report: f"workflow/report/{STUDY.report_page}"


rule all:
    default_target: True
    input:
        rules.record.output,


# Snakemake skips these in a module, so nothing that guards the results is here.
onstart:
    SNAKEMAKE.lift_local_rate_limit()
    SNAKEMAKE.show_progress_only()


onsuccess:
    print(closing_words(STUDY), file=sys.stderr)


onerror:
    SNAKEMAKE.cancel_remaining_jobs()
    print(FAILED, file=sys.stderr)
