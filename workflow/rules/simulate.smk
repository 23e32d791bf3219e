# Snakemake knows what made each file only from its records in .snakemake/. This marker is lost
# with them, and then everything is made again rather than trusted.
rule open_records:
    output:
        touch(".snakemake/metadata/noiselevel.records"),
    log:
        "results/logs/open_records.log",
    localrule: True


rule simulate:
    input:
        rules.open_records.output,
    output:
        samples=f"{CELL}/samples.npz",
    log:
        "results/logs/simulate/{scaling}/n{n}.log",
    group:
        "cells"
    conda:
        "../../envs/simulate.yaml"
    resources:
        mem_mb=megabytes(100),
        disk_mb=megabytes(1 + 0.2 * SETTINGS.cases * SETTINGS.repeats),
        runtime=minutes(1 + 0.003 * SETTINGS.cases * (10 + SETTINGS.repeats)),
    params:
        job=lambda wildcards: JOBS.cell_call("simulate", wildcards, "seed", "draws", "repeats"),
    message:
        "Drawing Monte Carlo samples: {wildcards.scaling}, n = {wildcards.n}"
    shell:
        RUN_STEP


rule replicate:
    input:
        rules.open_records.output,
    output:
        fits=f"{CELL}/fits/{{start}}-{{stop}}.npz",
    log:
        "results/logs/replicate/{scaling}/n{n}/{start}-{stop}.log",
    group:
        "replicates"
    conda:
        "../../envs/replicate.yaml"
    resources:
        mem_mb=megabytes(130),
        disk_mb=megabytes(1 + 3e-4 * SETTINGS.cases * SETTINGS.batch_size),
        runtime=minutes(lambda wildcards: 1 + 0.003 * SETTINGS.cases * batch_size(wildcards)),
    params:
        job=lambda wildcards: JOBS.cell_call(
            "replicate", wildcards, "seed", start=int(wildcards.start), stop=int(wildcards.stop)
        ),
    message:
        "Fitting replicates {wildcards.start} to {wildcards.stop}: {wildcards.scaling}, n = {wildcards.n}"
    shell:
        RUN_STEP
