# Measure each of the user's data sets, as `noiselevel measure` does.
from noiselevel.measurement.outputs import ALL_FILES, result_files


# Its log may quote the table, so that is kept out of results/.
rule measure:
    output:
        [f"results/work/measure/{{dataset}}/{{hash}}/{file}" for file in ALL_FILES],
        "results/opened/measure/{dataset}/{hash}/opened.json",
    log:
        "noiselevel-private/logs/measure/{dataset}/{hash}.log",
    conda:
        "../../envs/measure.yaml"
    resources:
        **request(STUDY.need_to_measure),
    params:
        call=step("measure", STUDY.dataset),
    message:
        "Measuring the data set {wildcards.dataset}"
    shell:
        RUN_STEP


for name, dataset in STUDY.datasets.items():
    for file in result_files(dataset.predictions):
        PUBLIC[f"datasets/{name}/{file}"] = made_by("measure", file, dataset=[name])
