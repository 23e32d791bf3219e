import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

HOME = Path(workflow.snakefile).parent
sys.path.insert(0, str(HOME / "workflow"))

from noiselevel.plan.settings import check_yaml, load

check_yaml(HOME / "config.yaml")


configfile: str(HOME / "config.yaml")


report: "workflow/report/study.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/simulate.smk"
include: "workflow/rules/estimate.smk"
include: "workflow/rules/optimize.smk"
include: "workflow/rules/measure.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        rules.open_records.output,
        RESULTS,
        rules.record.output,


onstart:
    # Its presence says that everything in results/ is complete and current.
    Path(rules.record.output[0]).unlink(missing_ok=True)


onsuccess:
    print(closing_words(Path("results")), file=sys.stderr)


onerror:
    print(FAILED, file=sys.stderr)
