rule tabulate:
    input:
        lambda wildcards: in_every_cell(f"{wildcards.table}.csv"),
    output:
        report("results/tables/{table}.csv", caption="../report/table.rst", category="3. Tables"),
    log:
        "results/logs/tabulate/{table}.log",
    group:
        "report"
    conda:
        "../../envs/tabulate.yaml"
    resources:
        mem_mb=megabytes(150),
        disk_mb=megabytes(1000),
        runtime=minutes(5),
    params:
        job=lambda wildcards: JOBS.call("tabulate"),
    message:
        "Writing {output}"
    shell:
        RUN_STEP


use rule tabulate as tabulate_replicates with:
    input:
        in_every_cell("replicates.parquet"),
    output:
        "results/tables/replicates.parquet",
    log:
        "results/logs/tabulate/replicates.log",
    resources:
        mem_mb=megabytes(200),
        disk_mb=megabytes(1 + 5e-5 * SETTINGS.fits),
        runtime=minutes(2 + 1e-6 * SETTINGS.fits),


rule draw:
    input:
        lambda wildcards: tables(*STUDY_FIGURES[wildcards.figure]),
    output:
        pdf="results/figures/{figure}.pdf",
        png=report(
            "results/figures/{figure}.png",
            caption="../report/figure.rst",
            category="2. Figures",
        ),
    log:
        "results/logs/draw/{figure}.log",
    group:
        "report"
    conda:
        "../../envs/draw.yaml"
    resources:
        mem_mb=megabytes(250 + 10 * min(SETTINGS.cases, 16) + TABLE_MB),
        disk_mb=megabytes(100),
        runtime=minutes(2 + SETTINGS.cases * len(SCALINGS)),
    params:
        job=lambda wildcards: JOBS.call(
            "draw", f"noiselevel.figures.{wildcards.figure}", figure=wildcards.figure
        ),
    message:
        "Drawing {output.png}"
    shell:
        RUN_STEP


use rule draw as draw_scaling with:
    input:
        tables("population", "noise_at_truth", "optima"),
    output:
        pdf="results/figures/{scaling}.pdf",
        png=report(
            "results/figures/{scaling}.png",
            caption="../report/scaling.rst",
            category="2. Figures",
        ),
    log:
        "results/logs/draw_scaling/{scaling}.log",
    params:
        job=lambda wildcards: JOBS.call(
            "draw", "noiselevel.figures.scaling", figure="scaling", scaling=wildcards.scaling
        ),


rule judge:
    input:
        tables("population", "optima", "collapse", "performance", "best_s"),
        rules.survey.output,
    output:
        report("results/claims.md", caption="../report/claims.rst", category="1. Claims"),
        "results/work/claims.rst",
    log:
        "results/logs/judge.log",
    group:
        "report"
    conda:
        "../../envs/judge.yaml"
    resources:
        mem_mb=megabytes(150 + TABLE_MB),
        disk_mb=megabytes(10),
        runtime=minutes(2 + 0.1 * SETTINGS.cases * len(SCALINGS)),
    params:
        job=lambda wildcards: JOBS.call("judge", **SETTINGS.model_dump(include={"scalings"})),
    message:
        "Judging the claims"
    shell:
        RUN_STEP


RESULTS = [
    *rules.judge.output,
    *rules.tabulate_replicates.output,
    *rules.rescale.output,
    *tables(*CELL_TABLES),
    *expand(
        "results/figures/{name}.{format}", name=[*SCALINGS, *STUDY_FIGURES], format=["pdf", "png"]
    ),
    *expand("results/datasets/{dataset}/{file}", dataset=DATASETS, file=DATASET_FILES),
]


rule record:
    input:
        RESULTS,
    output:
        report(
            "results/provenance.json",
            caption="../report/provenance.rst",
            category=lambda wildcards, output: report_category(output[0], PROVENANCE),
        ),
    log:
        "results/logs/record.log",
    localrule: True
    conda:
        "../../envs/record.yaml"
    resources:
        mem_mb=megabytes(30),
        disk_mb=megabytes(1),
        runtime=minutes(1),
    params:
        job=lambda wildcards: JOBS.call("record", dataset_files=DATASET_FILES, **PROVENANCE),
    message:
        "Recording the settings and versions"
    shell:
        RUN_STEP
