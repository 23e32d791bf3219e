rule estimate:
    input:
        rules.simulate.output.samples,
    output:
        exact=f"{CELL}/population.csv",
        sampled=f"{CELL}/noise_at_truth.csv",
    log:
        "results/logs/estimate/{scaling}/n{n}.log",
    group:
        "cells"
    conda:
        "../../envs/estimate.yaml"
    resources:
        mem_mb=megabytes(100),
        disk_mb=megabytes(50),
        runtime=minutes(1 + 0.01 * SETTINGS.cases * SETTINGS.repeats),
    params:
        job=lambda wildcards: JOBS.cell_call("estimate", wildcards, "draws", "repeats"),
    message:
        "Estimating the noise at truth: {wildcards.scaling}, n = {wildcards.n}"
    shell:
        RUN_STEP


rule summarize:
    input:
        [f"{CELL}/fits/{start}-{stop}.npz" for start, stop in SETTINGS.batches()],
    output:
        performance=f"{CELL}/performance.csv",
        replicates=f"{CELL}/replicates.parquet",
    log:
        "results/logs/summarize/{scaling}/n{n}.log",
    group:
        "summaries"
    conda:
        "../../envs/summarize.yaml"
    resources:
        mem_mb=megabytes(150 + 3.2e-4 * SETTINGS.replicates),
        disk_mb=megabytes(1 + 2e-4 * SETTINGS.cases * SETTINGS.replicates),
        runtime=minutes(2 + 1e-5 * SETTINGS.cases * SETTINGS.replicates),
    params:
        job=lambda wildcards: JOBS.cell_call("summarize", wildcards, "replicates"),
    message:
        "Measuring the estimators: {wildcards.scaling}, n = {wildcards.n}"
    shell:
        RUN_STEP
