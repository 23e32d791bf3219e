# What is true of the post's models, and the shapes of its losses.


# It goes first, so that a model that cannot be integrated stops the run early. `draws` is for
# horizon.csv, but the two files share a hash, so a change of `draws` redraws every figure.
rule integrate:
    output:
        "results/work/integrate/{scenario}/{hash}/population.csv",
        "results/work/integrate/{scenario}/{hash}/horizon.csv",
    log:
        "results/logs/integrate/{scenario}/{hash}.log",
    priority: 10
    group:
        "cells"
    conda:
        "../../envs/numpy.yaml"
    resources:
        **request(STUDY.need_to_integrate()),
    params:
        call=step(
            "integrate", STUDY.scenario, sample_sizes=SETTINGS.sample_sizes, draws=SETTINGS.draws
        ),
    message:
        "Computing exact values: {wildcards.scenario}"
    shell:
        RUN_STEP


rule best_slope:
    output:
        "results/work/best_slope/{unit_scenario}/{hash}/best_s.csv",
        "results/work/best_slope/{unit_scenario}/{hash}/se_map.csv",
    log:
        "results/logs/best_slope/{unit_scenario}/{hash}.log",
    group:
        "cells"
    conda:
        "../../envs/numpy.yaml"
    resources:
        **request(STUDY.need_for_best_slopes()),
    params:
        call=step("best_slope", STUDY.unit_scenario, sample_sizes=SETTINGS.sample_sizes),
    message:
        "Finding the best slope at each n: {wildcards.unit_scenario}"
    shell:
        RUN_STEP


# It goes last, to fill a core while the estimators are summarised and drawn.
rule loss_shape:
    output:
        "results/work/loss_shape/{hash}/loss_curves.csv",
        "results/work/loss_shape/{hash}/loss_surfaces.csv",
    log:
        "results/logs/loss_shape/{hash}.log",
    priority: -2
    group:
        "cells"
    conda:
        "../../envs/numpy.yaml"
    resources:
        **request(Need(memory=270, disk=10, seconds=5)),
    params:
        call=step("loss_shape", seed=SETTINGS.seed),
    message:
        "Tabulating the shapes of the losses"
    shell:
        RUN_STEP


TABLES["population.csv"] = made_by("integrate", "population.csv", scenario=STUDY.scenarios)
if "noise_level" in SETTINGS.analyses:
    TABLES["horizon.csv"] = made_by("integrate", "horizon.csv", scenario=STUDY.scenarios)
    TABLES["best_s.csv"] = made_by("best_slope", "best_s.csv", unit_scenario=STUDY.unit_scenarios)
    TABLES["se_map.csv"] = made_by("best_slope", "se_map.csv", unit_scenario=STUDY.unit_scenarios)
if "loss_shape" in SETTINGS.analyses:
    TABLES["loss_curves.csv"] = made_by("loss_shape", "loss_curves.csv")
    TABLES["loss_surfaces.csv"] = made_by("loss_shape", "loss_surfaces.csv")
