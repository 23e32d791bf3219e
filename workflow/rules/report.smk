# Join the tables, draw the figures and write the LaTeX. study/outputs.py lists each figure with
# the tables that it reads. Every figure also reads population.csv.


rule tabulate:
    input:
        lambda wildcards: TABLES[wildcards.table](wildcards),
    output:
        "results/work/tabulate/{table}/{hash}/{table}",
    log:
        "results/logs/tabulate/{table}/{hash}.log",
    group:
        "report"
    conda:
        "../../envs/tabulate.yaml"
    resources:
        **request(STUDY.need_to_join()),
    params:
        call=step("tabulate", STUDY.design),
    message:
        "Joining {wildcards.table}"
    shell:
        RUN_STEP


for table in TABLES:
    PUBLIC[f"tables/{table}"] = made_by("tabulate", table, table=[table])

# One job draws all the figures of an analysis, since matplotlib is slow to load. A rule's files
# cannot depend on its wildcards, so each analysis has a rule.
PLOT_RULES = {
    "noise_level": "plot",
    "estimators": "plot_estimators",
    "loss_shape": "plot_loss_shape",
}
for analysis, figures in STUDY.figures_by_analysis.items():
    files = [f"{name}.{suffix}" for name in figures for suffix in ["txt", *STUDY.formats]]

    rule:
        name:
            PLOT_RULES[analysis]
        input:
            whole_tables(sorted({table for plot in figures.values() for table in plot.tables})),
        output:
            [f"results/work/plot/{analysis}/{{hash}}/{file}" for file in files],
        log:
            f"results/logs/plot/{analysis}/{{hash}}.log",
        group:
            "report"
        conda:
            "../../envs/plot.yaml"
        resources:
            **request(STUDY.need_to_draw(len(figures))),
        params:
            call=step(
                "plot",
                imports=[plot.module for plot in figures.values()],
                figures={name: plot._asdict() for name, plot in figures.items()},
                scalings=STUDY.scalings,
                style=STUDY.style,
                formats=STUDY.formats,
                places=SETTINGS.figures.places,
            ),
        message:
            f"Drawing the figures of {analysis}"
        shell:
            RUN_STEP

    for file in files:
        PUBLIC[STUDY.figure_path(file)] = made_by(PLOT_RULES[analysis], file)


rule typeset:
    input:
        whole_tables(STUDY.tables),
        [made_by(PLOT_RULES[plot.analysis], f"{name}.txt") for name, plot in STUDY.figures.items()],
    output:
        [f"results/work/typeset/{{hash}}/{file}" for file in STUDY.paper_files],
    log:
        "results/logs/typeset/{hash}.log",
    group:
        "report"
    conda:
        "../../envs/pandas.yaml"
    resources:
        **request(STUDY.need_to_write()),
    params:
        call=step(
            "typeset",
            scalings=STUDY.scalings,
            pdfs={name: STUDY.figure_path(f"{name}.pdf") for name in STUDY.figures},
            settings=STUDY.described,
        ),
    message:
        "Writing the LaTeX"
    shell:
        RUN_STEP


for file in STUDY.paper_files:
    PUBLIC[f"paper/{file}"] = made_by("typeset", file)
