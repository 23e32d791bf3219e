# The post's experiment. In each cell it draws samples, estimates the noise at truth on them, and
# then searches for the noise level.


rule simulate:
    output:
        "results/work/simulate/{scenario}/n{n}/{hash}/samples.npz",
    log:
        "results/logs/simulate/{scenario}/n{n}/{hash}.log",
    group:
        "cells"
    conda:
        "../../envs/numpy.yaml"
    resources:
        **request(Need(memory=150, disk=40, seconds=10)),
    params:
        call=step(
            "simulate",
            STUDY.cell,
            seed=SETTINGS.seed,
            draws=SETTINGS.draws,
            repeats=SETTINGS.repeats,
        ),
    message:
        "Drawing Monte Carlo samples: {wildcards.scenario}/n{wildcards.n}"
    shell:
        RUN_STEP


rule estimate:
    input:
        made_by("simulate", "samples.npz"),
    output:
        "results/work/estimate/{scenario}/n{n}/{hash}/noise_at_truth.csv",
    log:
        "results/logs/estimate/{scenario}/n{n}/{hash}.log",
    group:
        "cells"
    conda:
        "../../envs/numpy.yaml"
    resources:
        **request(Need(memory=150, disk=10, seconds=25)),
    params:
        call=step("estimate", STUDY.cell, draws=SETTINGS.draws, repeats=SETTINGS.repeats),
    message:
        "Estimating the noise at truth: {wildcards.scenario}/n{wildcards.n}"
    shell:
        RUN_STEP


rule optimize:
    input:
        made_by("simulate", "samples.npz"),
        made_by("estimate", "noise_at_truth.csv"),
    output:
        "results/work/optimize/{scenario}/n{n}/{hash}/optima.csv",
        "results/work/optimize/{scenario}/n{n}/{hash}/collapse.csv",
    log:
        "results/logs/optimize/{scenario}/n{n}/{hash}.log",
    group:
        "cells"
    conda:
        "../../envs/numpy.yaml"
    resources:
        **request(STUDY.need_to_optimize()),
    params:
        call=step(
            "optimize",
            STUDY.cell,
            seed=SETTINGS.seed,
            draws=SETTINGS.draws,
            repeats=SETTINGS.repeats,
            max_evaluations=SETTINGS.max_evaluations,
        ),
    message:
        "Finding the noise level: {wildcards.scenario}/n{wildcards.n}"
    shell:
        RUN_STEP


CELLS = {"scenario": STUDY.scenarios, "n": SETTINGS.sample_sizes}
if "noise_level" in SETTINGS.analyses:
    TABLES["noise_at_truth.csv"] = made_by("estimate", "noise_at_truth.csv", **CELLS)
    TABLES["optima.csv"] = made_by("optimize", "optima.csv", **CELLS)
    TABLES["collapse.csv"] = made_by("optimize", "collapse.csv", **CELLS)
