rule optimize:
    input:
        rules.simulate.output.samples,
        rules.estimate.output.exact,
    output:
        optima=f"{CELL}/optima.csv",
        collapse=f"{CELL}/collapse.csv",
    log:
        "results/logs/optimize/{scaling}/n{n}.log",
    group:
        "cells"
    conda:
        "../../envs/optimize.yaml"
    resources:
        mem_mb=megabytes(200),
        disk_mb=megabytes(100),
        runtime=minutes(
            2 + SETTINGS.cases * (0.5 + 0.001 * SETTINGS.repeats * SETTINGS.max_evaluations)
        ),
    params:
        job=lambda wildcards: JOBS.cell_call(
            "optimize", wildcards, "seed", "draws", "repeats", "max_evaluations"
        ),
    message:
        "Finding the noise level: {wildcards.scaling}, n = {wildcards.n}"
    shell:
        RUN_STEP


rule rescale:
    input:
        rules.open_records.output,
    output:
        best=report(
            "results/tables/best_s.csv", caption="../report/best_s.rst", category="3. Tables"
        ),
        map=report(
            "results/tables/se_map.csv", caption="../report/se_map.rst", category="3. Tables"
        ),
    log:
        "results/logs/rescale.log",
    group:
        "cells"
    conda:
        "../../envs/rescale.yaml"
    resources:
        mem_mb=megabytes(110),
        disk_mb=megabytes(10),
        runtime=minutes(1 + len(SETTINGS.lam) * (3 + 0.05 * len(SETTINGS.sample_sizes))),
    params:
        job=lambda wildcards: JOBS.call(
            "rescale", **SETTINGS.model_dump(include={"sample_sizes", "lam", "calibrations"})
        ),
    message:
        "Finding the best slope at each n"
    shell:
        RUN_STEP


rule survey:
    input:
        rules.open_records.output,
    output:
        curves=report(
            "results/tables/loss_curves.csv",
            caption="../report/loss_curves.rst",
            category="3. Tables",
        ),
        surfaces=report(
            "results/tables/loss_surfaces.csv",
            caption="../report/loss_surfaces.rst",
            category="3. Tables",
        ),
    log:
        "results/logs/survey.log",
    group:
        "cells"
    conda:
        "../../envs/survey.yaml"
    resources:
        mem_mb=megabytes(270),
        disk_mb=megabytes(10),
        runtime=minutes(5),
    params:
        job=lambda wildcards: JOBS.call("survey", seed=SETTINGS.seed),
    message:
        "Surveying the shape of each loss"
    shell:
        RUN_STEP
