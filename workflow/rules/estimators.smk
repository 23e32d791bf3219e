# Fit each estimator to many samples of each scenario, and measure how well it did.
if SETTINGS.populations:
    POPULATION = [made_by("populate", "population.npz", "population.csv")]
    OWN_LOGS = "noiselevel-private/logs"  # a user's function may print rows of their table
else:
    POPULATION, OWN_LOGS = [], "results/logs"


# It waits for the cells, so that their figures are drawn while there is other work to do.
rule replicate:
    input:
        POPULATION,
    output:
        "results/work/replicate/{scenario}/{estimator}/{batch}/{hash}/fits.npz",
    log:
        "results/logs/replicate/{scenario}/{estimator}/{batch}/{hash}.log",
    priority: -1
    group:
        "replicates"
    conda:
        "../../envs/numpy.yaml"
    resources:
        **request(STUDY.need_to_fit),
    params:
        call=step("replicate", STUDY.scenario, STUDY.estimator, STUDY.batch, seed=SETTINGS.seed),
    message:
        "Fitting replicates: {wildcards.scenario}/{wildcards.estimator}/{wildcards.batch}"
    shell:
        RUN_STEP


# opened.json records what the user's function read, and {hash} then follows those files too.
# The largest n go first, since a function that needs real rows is refused there.
rule replicate_own:
    input:
        POPULATION,
    output:
        "results/work/replicate_own/{scenario}/{estimator}/{batch}/{hash}/fits.npz",
        "results/opened/replicate_own/{scenario}/{estimator}/{batch}/{hash}/opened.json",
    log:
        f"{OWN_LOGS}/replicate_own/{{scenario}}/{{estimator}}/{{batch}}/{{hash}}.log",
    priority: lambda wildcards: len(str(max(STUDY.batch(wildcards)["sample_sizes"])))
    group:
        "replicates"
    conda:
        lambda wildcards: STUDY.own_environment(wildcards) or "../../envs/replicate_own.yaml"
    resources:
        **request(STUDY.need_to_fit),
    params:
        call=step("replicate_own", STUDY.scenario, STUDY.estimator, STUDY.batch, seed=SETTINGS.seed),
    message:
        "Fitting replicates: {wildcards.scenario}/{wildcards.estimator}/{wildcards.batch}"
    shell:
        RUN_STEP


rule summarize:
    input:
        POPULATION,
        STUDY.fits,
    output:
        [f"results/work/summarize/{{scenario}}/{{hash}}/{table}" for table in STUDY.summaries],
    log:
        "results/logs/summarize/{scenario}/{hash}.log",
    group:
        "summaries"
    conda:
        "../../envs/summarize.yaml"
    resources:
        **request(STUDY.need_to_summarize),
    params:
        call=step(
            "summarize",
            STUDY.scenario,
            STUDY.sizes,
            estimators=[entry.for_job(FOLDER) for entry in SETTINGS.estimators],
            null_predictors=SETTINGS.null_predictors,
            thresholds=SETTINGS.thresholds,
        ),
    message:
        "Measuring the estimators: {wildcards.scenario}"
    shell:
        RUN_STEP


if "estimators" in SETTINGS.analyses:
    for table in STUDY.summaries:
        TABLES[table] = made_by("summarize", table, scenario=STUDY.scenarios)
