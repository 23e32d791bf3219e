# A user's own populations. They may hold rows of a table, so they are kept out of results/.
# opened.json records what a generator read, and {hash} then follows those files too.


rule populate:
    output:
        "noiselevel-private/work/populate/{scenario}/{hash}/population.npz",
        "noiselevel-private/work/populate/{scenario}/{hash}/population.csv",
        "results/opened/populate/{scenario}/{hash}/opened.json",
    log:
        "noiselevel-private/logs/populate/{scenario}/{hash}.log",
    priority: 10
    group:
        "cells"
    conda:
        "../../envs/populate.yaml"
    resources:
        **request(STUDY.need_to_populate),
    params:
        call=step("populate", STUDY.population),
    message:
        "Building the population {wildcards.scenario}"
    shell:
        RUN_STEP


TABLES["population.csv"] = made_by("populate", "population.csv", scenario=STUDY.scenarios)
