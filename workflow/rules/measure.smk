from noiselevel.measurement.limits import FILES as DATASET_FILES


rule measure:
    input:
        lambda wildcards: DATASETS[wildcards.dataset].file,
        rules.open_records.output,
    output:
        [
            report(
                f"results/datasets/{{dataset}}/{file}",
                caption=f"../report/dataset_{Path(file).stem}.rst",
                category="5. Data sets",
                subcategory="{dataset}",
            )
            for file in DATASET_FILES
        ],
    log:
        "results/logs/measure/{dataset}.log",
    conda:
        "../../envs/measure.yaml"
    resources:
        mem_mb=megabytes(lambda wildcards: 300 + table_megabytes(DATASETS[wildcards.dataset].file)),
        disk_mb=megabytes(10),
        runtime=minutes(
            lambda wildcards: 30 + table_megabytes(DATASETS[wildcards.dataset].file) / 10
        ),
    params:
        job=lambda wildcards: JOBS.call(
            "measure",
            sha256=content_hash(DATASETS[wildcards.dataset].file),
            **DATASETS[wildcards.dataset].model_dump(exclude={"name", "file"}),
        ),
    message:
        "Measuring the data set {wildcards.dataset}"
    shell:
        RUN_STEP
