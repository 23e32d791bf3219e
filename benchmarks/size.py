"""`noiselevel size`: its answers, time and memory, beside pmsampsize's (Linux).

pmsampsize's columns are filled if Rscript is on the PATH and has that package. With --coverage it
measures how often the Monte Carlo interval covers the truth instead, which takes ten minutes.
With --known it does that for stand-ins whose curves are known exactly, in a minute.
"""

import argparse
import math
import os
import re
import shutil
import subprocess
import sys
from functools import partial
from typing import Any

import numpy as np
from common import show
from known_curves import SMOOTH, UNEVEN, Known

from noiselevel.api.sample_size import read_aims, read_estimator, read_population
from noiselevel.metrics.evaluation import metric_values
from noiselevel.populations.one_predictor.population import OnePredictor
from noiselevel.report.wording import number
from noiselevel.simulation.replicates import Replicates
from noiselevel.sizing.aims import metrics_for
from noiselevel.sizing.search import search
from noiselevel.sizing.simulation import Progress, Simulation
from noiselevel.sizing.trials import Trials, rounded_up
from noiselevel.sizing.words import count

Case = dict[str, Any]
SLOPE: Case = {"auc": 0.85, "predictors": 10, "calibration_slope": 0.9}
ASSURANCE: Case = {"auc": 0.85, "predictors": 10, "assurance": 0.8}
POWER: Case = {"odds_ratio": 1.3, "power": 0.8}
STRICT_POWER: Case = {"odds_ratio": 1.5, "power": 0.95}
BINARY_SE: Case = {"odds_ratio": 3, "distribution": "binary:0.2", "se": 0.4}
STRONG: Case = {"odds_ratio": 3, "predictors": 10, "power": 0.8}
HEAVY_TAILS: Case = {"auc": 0.8, "predictors": 10, "distribution": "t5", "calibration_slope": 0.9}
# A rare binary X, whose curves bend or are not monotone.
RARE_SLOPE: Case = {"odds_ratio": 0.3, "distribution": "binary:0.05", "calibration_slope": 0.9}
RARE_ASSURANCE: Case = {"odds_ratio": 0.1, "distribution": "binary:0.1", "assurance": 0.5}
RARE_POWER: Case = {"odds_ratio": 0.2, "distribution": "binary:0.01", "power": 0.8}
TIMED = [
    (SLOPE, (0.2, 0.05, 1e-4, 1e-8)),
    (ASSURANCE, (0.2, 1e-8)),
    (STRONG, (0.1, 1e-3, 1e-5, 1e-8)),
    (HEAVY_TAILS, (1e-6,)),
    (POWER, (1e-4, 1e-8)),
    (STRICT_POWER, (0.5, 1e-8)),
    (BINARY_SE, (0.05, 1e-8)),
    (RARE_SLOPE, (0.01,)),
    ({"auc": 0.85, "assurance": 0.8}, (0.2, 1e-8)),
    ({"auc": 0.85, "calibration_slope": 0.9}, (0.2, 1e-8)),
    ({"auc": 0.6, "calibration_slope": 0.9}, (0.2, 1e-8)),
]
# Each with its prevalence, its seeds, and the samples at each of the sizes that give the truth.
COVERED = [
    (POWER, 1e-4, 60, 300_000),
    (STRICT_POWER, 0.5, 60, 300_000),
    (BINARY_SE, 0.05, 60, 100_000),
    (RARE_SLOPE, 0.01, 20, 400_000),
    (RARE_ASSURANCE, 0.001, 5, 400_000),
    (RARE_POWER, 0.01, 60, 400_000),
    (SLOPE, 1e-8, 10, 60_000),
]
# The kernel's high-water mark of memory is read by the command itself, as it ends.
PROGRAM = "from noiselevel.cli import main; main(); print(open('/proc/self/status').read())"


def options(case: Case) -> list[str]:
    return [f"--{name.replace('_', '-')} {value}" for name, value in case.items()]


def timed(case: Case, prevalence: float) -> list[object]:
    words = " ".join(options(case | {"prevalence": prevalence})).split()
    cpu_before = _cpu_of_children()
    text = subprocess.check_output(
        [sys.executable, "-c", PROGRAM, "size", *words], stderr=subprocess.DEVNULL, text=True
    )
    cpu = _cpu_of_children() - cpu_before
    text = " ".join(text.replace(",", "").split())
    n, kilobytes = map(float, re.findall(r"(\S+) rows.*VmHWM: (\d+)", text)[0])
    interval = "upper bound"
    for low, high in re.findall(r"interval is (\S+) to (\S+) rows", text):
        interval = f"±{max(n - float(low), float(high) - n) / n:.1%}"
    return [
        f"`{' '.join(options(case))}`",
        number(prevalence),
        count(n),
        interval,
        f"{cpu:.1f}",
        round(kilobytes * 1024 / 1e6),
        pmsampsize(prevalence) if case is SLOPE else "",
    ]


def _cpu_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def pmsampsize(prevalence: float) -> str:
    """The rows that it asks for in the case SLOPE."""
    call = (
        f'pmsampsize(type="b", cstatistic={SLOPE["auc"]}, parameters={SLOPE["predictors"]}, '
        f"prevalence={prevalence}, shrinkage={SLOPE['calibration_slope']})$sample_size"
    )
    script = f'library(pmsampsize); cat("answer:", tryCatch({call}, error=function(e) "fails"))'
    if shutil.which("Rscript"):
        text = subprocess.run(["Rscript", "-e", script], capture_output=True, text=True).stdout
        if found := re.search(r"answer: (\S+)", text):
            return "fails" if found[1] == "fails" else f"{float(found[1]):,.0f}"
    return "not installed"


def coverage(case: Case, prevalence: float, seeds: int, samples: int) -> list[object]:
    """The truth is interpolated between a few sizes, from the study's own plain replicates."""
    get = case.get
    population = read_population(
        prevalence,
        get("auc"),
        get("odds_ratio"),
        get("predictors", 1),
        get("distribution", "normal"),
    )
    (aim,) = read_aims(get("power"), None, get("se"), get("calibration_slope"), get("assurance"))
    estimator, _ = read_estimator({"method": "cross_entropy"})
    simulations = (Simulation(population, estimator, s, Progress(False)) for s in range(seeds))
    n, low, high = np.array([search(Trials(s, [aim])).crossing[:3] for s in simulations]).T

    if population.distribution.has_ties:  # its curve may bend, so the sizes must be close
        ends = 0.99 * np.median(low), 1.01 * np.median(high)
        sizes = [round(size) for size in np.linspace(*ends, 5)]
    else:
        sizes = [round(n.mean() * math.exp(side * 3 * np.log(n).std())) for side in (-1, 1)]
    shares = []
    for size in sizes:
        replicates = Replicates(
            OnePredictor(population.at(size), population.predictors - 1), 0, 0, samples
        )
        fits = replicates.fit(
            estimator, partial(metric_values, population.at_any_size, names=metrics_for([aim]))
        )
        shares.append(min(holds.mean() for holds in aim.conditions(fits)))
    last = np.flatnonzero(np.less(shares, aim.chance))[-1]
    truth = rounded_up(np.interp(aim.chance, shares[last : last + 2], sizes[last : last + 2]))
    return [
        f"`{' '.join(options(case))}`",
        number(prevalence),
        count(truth),
        f"{n.mean() / truth - 1:+z.1%}",
        f"{np.log(n).std():.1%}",
        f"{np.sum((low <= truth) & (truth <= high))} of {seeds}",
    ]


def known_coverage(name: str, curve: Known, seeds: int = 100) -> list[object]:
    found, truth = [curve.search(seed) for seed in range(seeds)], curve.truth()
    n, low, high = np.array([each.crossing[:3] for each in found]).T
    return [
        name,
        f"{np.median([each.samples for each in found]):,.0f}",
        f"{n.mean() / truth - 1:+z.1%}",
        f"{np.log(n).std():.1%}",
        f"{np.sum((low <= truth) & (truth <= high))} of {seeds}",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--coverage", action="store_true")
    parser.add_argument("--known", action="store_true")
    asked = parser.parse_args()
    if asked.known:
        header = ["Curve", "Median samples", "Bias", "Spread", "Intervals that cover"]
        show(header, (known_coverage(*curve) for curve in (SMOOTH | UNEVEN).items()))
    elif asked.coverage:
        header = ["Options", "Prevalence", "True rows", "Bias", "Spread", "Intervals that cover"]
        show(header, (coverage(*case) for case in COVERED))
    else:
        header = [
            "Options",
            "Prevalence",
            "Rows",
            "Interval",
            "CPU seconds",
            "Peak MB",
            "pmsampsize",
        ]
        show(header, (timed(case, rate) for case, rates in TIMED for rate in rates))
