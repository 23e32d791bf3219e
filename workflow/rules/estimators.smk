# It waits for the cells, so that their figures are drawn while there is other work to do.
rule replicate:
    input:
        PLAN.inputs,
    output:
        work("replicate", "fits.npz"),
    log:
        job_log("replicate"),
    priority: -1
    group:
        "replicates"
    conda:
        "../../envs/replicate.yaml"
    resources:
        mem_mb=megabytes(
            measured(
                "memory",
                lambda wildcards: SCIPY_MB
                + (300 if has_nulls(wildcards) else 130)
                + 1e-4 * neighbour_values(wildcards),
            )
        ),
        disk_mb=disk_megabytes(measured("disk", lambda wildcards: 1 + 1e-4 * fits(wildcards))),
        runtime=minutes(
            measured(
                "time",
                lambda wildcards: 2
                + (0.02 if has_nulls(wildcards) else 0.001) * fits(wildcards)
                + 4e-7 * neighbour_values(wildcards) * fits(wildcards),
            )
        ),
    params:
        call=PLAN.call,
    message:
        "Fitting replicates: {wildcards.place}"
    shell:
        RUN_STEP


# The largest n go first, since a function that needs real rows is refused there.
use rule replicate as replicate_own with:
    output:
        work("replicate_own", "fits.npz"),
        opened("replicate_own"),
    log:
        job_log("replicate_own", private=bool(SETTINGS.populations)),
    priority: lambda wildcards: len(str(max(argument(wildcards, "sample_sizes"))))
    group:
        "replicates"
    conda:
        "../../envs/replicate_own.yaml"
    resources:
        mem_mb=megabytes(
            measured("memory", lambda wildcards: 500 + SCIPY_MB + 1e-4 * real_values(wildcards))
        ),
        disk_mb=disk_megabytes(measured("disk", lambda wildcards: 1 + 1e-4 * fits(wildcards))),
        runtime=minutes(
            measured(
                "time",
                lambda wildcards: 60 + (0.02 + 4e-7 * real_values(wildcards)) * fits(wildcards),
            )
        ),


rule summarize:
    input:
        PLAN.inputs,
    output:
        [work("summarize", file) for file in PLAN.summary_files],
    log:
        job_log("summarize"),
    group:
        "summaries"
    conda:
        "../../envs/summarize.yaml"
    resources:
        mem_mb=megabytes(measured("memory", 150 + SCIPY_MB + 3.2e-4 * SETTINGS.replicates)),
        disk_mb=disk_megabytes(measured("disk", 1 + 1e-4 * FITTED * SETTINGS.replicates)),
        runtime=minutes(measured("time", 2 + FITTED * (0.03 + 4e-6 * SETTINGS.replicates))),
    params:
        call=PLAN.call,
    message:
        "Measuring the estimators: {wildcards.place}"
    shell:
        RUN_STEP
