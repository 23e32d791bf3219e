# Only these rules write a public name. They run beside Snakemake, and only copy, so no job left
# over from a killed run can replace a newer result. `update` keeps Snakemake from deleting a file
# before the step has asked the manifest whose it is.
PUBLISHED = [f"results/{name}" for name in PLAN.published]


# `use rule` does not inherit `localrule`.
localrules:
    publish_claims,
    publish_figure,
    publish_table,
    publish_dataset,


rule publish:
    input:
        lambda wildcards: if_outdated(wildcards.name, [PLAN.source(wildcards.name)]),
    output:
        update("results/{name}"),
    log:
        "results/logs/publish/{name}.log",
    wildcard_constraints:
        name=named(r"figures/.*\.(pdf|svg|eps|txt)|tables/.*\.parquet|paper/.*|work/claims\.rst"),
    localrule: True
    conda:
        "../../envs/record.yaml"
    params:
        call=lambda wildcards: RESULTS.call(wildcards.name),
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
        name=named(r"claims\.md"),


use rule publish as publish_figure with:
    input:
        lambda wildcards: if_outdated(wildcards.name, [PLAN.source(wildcards.name)]),
        caption=lambda wildcards: f"results/figures/{Path(wildcards.name).stem}.txt",
    output:
        report(
            update("results/{name}"),
            caption="../report/figure.rst",
            category=RESULTS.report_category("2. Figures"),
        ),
    wildcard_constraints:
        name=named(r"(figures|work/report)/.*\.png"),


use rule publish as publish_table with:
    output:
        report(
            update("results/{name}"),
            caption="../report/table.rst",
            category=RESULTS.report_category("3. Tables"),
        ),
    wildcard_constraints:
        name=named(r"tables/.*\.csv"),


use rule publish as publish_dataset with:
    output:
        report(
            update("results/{name}"),
            caption="../report/dataset.rst",
            category=RESULTS.report_category("5. Data sets"),
            subcategory=lambda wildcards: wildcards.name.split("/")[1],
        ),
    wildcard_constraints:
        name=named(r"datasets/.*"),


rule record:
    input:
        lambda wildcards: if_outdated("provenance.json", PUBLISHED),
    output:
        report(
            update("results/provenance.json"),
            caption="../report/provenance.rst",
            category=RESULTS.report_category("4. Provenance"),
        ),
    log:
        "results/logs/record.log",
    localrule: True
    conda:
        "../../envs/record.yaml"
    params:
        call=lambda wildcards: RESULTS.call("provenance.json"),
    message:
        "Recording the settings and versions"
    shell:
        RUN_LOCAL_STEP
