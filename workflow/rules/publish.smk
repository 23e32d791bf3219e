# Only these rules write a public name. They run beside Snakemake, and only copy, so no job left
# over from a killed run can replace a newer result. `update` keeps Snakemake from deleting a file
# before the step has asked the manifest whose it is.
#
# RESULTS.guard has a job run if its file is outdated. The inputs that it adds are the opened.json
# of each job of `replicate_own` or `measure` that lies behind the file.
#
# The other `publish` rules give their files a place in the report, and a figure's caption and
# formats share a job. Each says `localrule` again, since `use rule` does not inherit that.
PNG = STUDY.figure_path("{name}.png")


rule publish:
    input:
        lambda wildcards: RESULTS.originals[wildcards.name],
        lambda wildcards: RESULTS.guard(wildcards.name),
    output:
        update("results/{name}"),
    log:
        "results/logs/publish/{name}.log",
    wildcard_constraints:
        name=public_names(r"tables/.*\.parquet|paper/.*\.tex|work/claims\.rst"),
    localrule: True
    conda:
        "../../envs/record.yaml"
    params:
        call=lambda wildcards: call("publish", RESULTS.publishing(wildcards.name)),
    message:
        "Publishing {output}"
    shell:
        RUN_LOCAL_STEP


use rule publish as publish_claims with:
    output:
        report(
            update("results/{name}"),
            caption="../report/claims.rst",
            category=RESULTS.report_category("1. Claims"),
        ),
    wildcard_constraints:
        name=public_names(r"claims\.md"),
    localrule: True


use rule publish as publish_figure with:
    input:
        lambda wildcards: [RESULTS.originals[name] for name in STUDY.figure_paths(wildcards.name)],
        lambda wildcards: RESULTS.guard(*STUDY.figure_paths(wildcards.name)),
    output:
        [update(f"results/{file}") for file in STUDY.figure_paths("{name}") if file != PNG],
        report(
            update(f"results/{PNG}"),
            caption="../report/figure.rst",
            category=RESULTS.report_category("2. Figures", PNG),
        ),
    wildcard_constraints:
        name="|".join(map(re.escape, STUDY.figures)) or "$^",
    localrule: True
    params:
        call=lambda wildcards: call(
            "publish", RESULTS.publishing(*STUDY.figure_paths(wildcards.name))
        ),


use rule publish as publish_table with:
    output:
        report(
            update("results/{name}"),
            caption="../report/table.rst",
            category=RESULTS.report_category("3. Tables"),
        ),
    wildcard_constraints:
        name=public_names(r"tables/.*\.csv"),
    localrule: True


use rule publish as publish_dataset with:
    output:
        report(
            update("results/{name}"),
            caption="../report/dataset.rst",
            category=RESULTS.report_category("5. Data sets"),
            subcategory=lambda wildcards: wildcards.name.split("/")[1],
        ),
    wildcard_constraints:
        name=public_names(r"datasets/.*"),
    localrule: True


rule record:
    input:
        [f"results/{name}" for name in PUBLIC],
        lambda wildcards: RESULTS.guard("provenance.json"),
    output:
        report(
            update("results/provenance.json"),
            caption="../report/provenance.rst",
            category=RESULTS.report_category("4. Provenance", "provenance.json"),
        ),
    log:
        "results/logs/record.log",
    localrule: True
    conda:
        "../../envs/record.yaml"
    params:
        call=lambda wildcards: call(
            "record", RESULTS.publishing("provenance.json", record=RESULTS.record)
        ),
    message:
        "Recording the settings and versions"
    shell:
        RUN_LOCAL_STEP
