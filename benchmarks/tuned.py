"""Tuned ridge and the tuned lasso beside R's `cv.glmnet`, on the stated population of eleven terms.

Give an Rscript that has glmnet. This prints the CPU time of a replicate, on one thread, and how
often both choose the same penalty when they are given the same folds and penalties.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from common import show
from population_speed import clinic, ours
from threadpoolctl import threadpool_limits

from noiselevel.estimators.penalised_path import SIZES, SQUARES
from noiselevel.estimators.tuning import FOLDS, tune
from noiselevel.numerics.points import Points
from noiselevel.numerics.standardise import unit_variance
from noiselevel.populations.weighted_rows.population import RowPopulation

POWERS = {"ridge_cv": SQUARES, "lasso_cv": SIZES}

# It prints a number for each sample. glmnet's own ridge penalties are all too strong for these
# samples, so it is timed on 50 that suit them.
GLMNET = """
suppressMessages(library(glmnet))
given <- commandArgs(TRUE)
alpha <- 1 * (given[2] == "lasso_cv")
for (file in given[-(1:2)]) {
  rows <- as.matrix(read.table(file))
  n <- nrow(rows)
  fit <- function(...) cv.glmnet(rows[, -1], rows[, 1], family = "binomial", alpha = alpha, ...)
  if (given[1] == "time") {
    cat(sum(system.time(fit(lambda = if (!alpha) 10^seq(3, -2, length = 50) / n))[1:2]), "")
  } else {
    cat(fit(lambda = 1.5^(4:-25), foldid = rep(1:10, length.out = n))$lambda.min, "")
  }
}
"""


def full_samples(source: RowPopulation, n: int, count: int) -> list[Points]:
    sampler, rng = source.at(n).row_sampler(), np.random.default_rng(0)
    return [sampler.draw(rng, 1) for _ in range(count)]


def glmnet(rscript: str, task: str, name: str, samples: list[Points]) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, str(number)) for number in range(len(samples))]
        for file, (design, events, _) in zip(files, samples, strict=True):
            np.savetxt(file, np.vstack([events, design[0, 1:]]).T, "%.10g")
        printed = subprocess.check_output([rscript, "-e", GLMNET, task, name, *files], text=True)
    return [float(word) for word in printed.split()]


def speed_rows(rscript: str, source: RowPopulation, name: str) -> list[list[object]]:
    rows: list[list[object]] = []
    for n, count in ((3000, 9), (100_000, 1)):
        theirs = 1e3 * np.median(glmnet(rscript, "time", name, full_samples(source, n, count)))
        own = ours(source, n, name, seconds=1)
        rows.append([name, f"{n:.0e}", own, round(theirs), round(theirs / own)])
    return [*rows, [name, "1e+12", ours(source, 10**12, name, seconds=1), "", ""]]


def agreement_row(rscript: str, samples: list[Points], name: str) -> list[object]:
    chosen = []
    for sample in samples:
        design, *weights = unit_variance(sample).points
        members = np.arange(design.shape[-1]) % FOLDS == np.arange(FOLDS)[:, None]
        folds = Points.on_design(design, *(members * weight for weight in weights))
        chosen.append(tune(folds, POWERS[name], [None])[0].penalty)
    ratios = np.divide(chosen, glmnet(rscript, "choice", name, samples))
    steps = np.abs(np.round(np.log(ratios) / np.log(1.5)))
    return [name, len(steps), np.sum(steps == 0), np.sum(steps == 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rscript")
    rscript, source = parser.parse_args().rscript, clinic()
    show(
        ["Estimator", "n", "Ours, ms", "cv.glmnet, ms", "Ratio"],
        (row for name in POWERS for row in speed_rows(rscript, source, name)),
    )
    samples = full_samples(source, 3000, 50)
    show(
        ["Estimator", "Samples of 3,000", "The same penalty", "The next one"],
        (agreement_row(rscript, samples, name) for name in POWERS),
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
