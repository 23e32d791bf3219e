# It goes first, so that a model that cannot be integrated stops the run early.
rule integrate:
    output:
        work("integrate", "population.csv"),
        work("integrate", "horizon.csv"),
    log:
        job_log("integrate"),
    priority: 10
    group:
        "cells"
    conda:
        "../../envs/integrate.yaml"
    resources:
        mem_mb=megabytes(80 + SCIPY_MB),
        disk_mb=disk_megabytes(1),
        runtime=minutes(2 + 0.1 * CELL * SIZES),
    params:
        call=PLAN.call,
    message:
        "Computing exact values: {wildcards.place}"
    shell:
        RUN_STEP


rule populate:
    output:
        work("populate", "population.npz"),
        work("populate", "population.csv"),
    log:
        job_log("populate", private=True),
    priority: 10
    group:
        "cells"
    conda:
        "../../envs/populate.yaml"
    resources:
        mem_mb=megabytes(measured("memory")),
        disk_mb=disk_megabytes(measured("disk")),
        runtime=minutes(measured("time")),
    params:
        call=PLAN.call,
    message:
        "Building the population {wildcards.place}"
    shell:
        RUN_STEP


rule best_slope:
    output:
        work("best_slope", "best_s.csv"),
        work("best_slope", "se_map.csv"),
    log:
        job_log("best_slope"),
    group:
        "cells"
    conda:
        "../../envs/best_slope.yaml"
    resources:
        mem_mb=megabytes(110 + SCIPY_MB),
        disk_mb=disk_megabytes(10),
        runtime=minutes(30 + SIZES),
    params:
        call=PLAN.call,
    message:
        "Finding the best slope at each n: {wildcards.place}"
    shell:
        RUN_STEP


# It goes last, to fill a core while the estimators are summarised and drawn.
rule loss_shape:
    output:
        work("loss_shape", "loss_curves.csv"),
        work("loss_shape", "loss_surfaces.csv"),
    log:
        job_log("loss_shape"),
    priority: -2
    group:
        "cells"
    conda:
        "../../envs/loss_shape.yaml"
    resources:
        mem_mb=megabytes(270),
        disk_mb=disk_megabytes(10),
        runtime=minutes(5),
    params:
        call=PLAN.call,
    message:
        "Tabulating the shapes of the losses"
    shell:
        RUN_STEP
