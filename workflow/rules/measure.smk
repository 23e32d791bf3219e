from noiselevel.measurement.outputs import ALL_FILES as DATASET_FILES


rule measure:
    output:
        [work("measure", file) for file in DATASET_FILES],
        opened("measure"),
    log:
        job_log("measure", private=True),
    conda:
        "../../envs/measure.yaml"
    resources:
        mem_mb=megabytes(lambda wildcards: 300 + table_megabytes(argument(wildcards, "file"))),
        disk_mb=disk_megabytes(10),
        runtime=minutes(lambda wildcards: 30 + table_megabytes(argument(wildcards, "file")) / 10),
    params:
        call=PLAN.call,
    message:
        "Measuring the data set {wildcards.place}"
    shell:
        RUN_STEP
