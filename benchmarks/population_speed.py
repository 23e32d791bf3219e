"""The CPU time of a replicate from a stated population of eleven terms, on one thread.

To compare it with MCPower's, give a Python interpreter that has `mcpower` installed.
"""

import argparse
import math
import subprocess
import time
from functools import partial

from common import ROOT, show
from threadpoolctl import threadpool_limits

from noiselevel.errors import Refusal
from noiselevel.estimators.registry import METHODS, build_estimator
from noiselevel.metrics.decisions import default_thresholds
from noiselevel.metrics.evaluation import decision_values, excess_risks, metric_values, risk_errors
from noiselevel.population_entries.building import assume
from noiselevel.population_entries.entry import PopulationEntry
from noiselevel.populations.weighted_rows.population import RowPopulation
from noiselevel.simulation.real_rows import sampler_for
from noiselevel.simulation.replicates import Judge, fit_samples

SIZES = (3000, 20_000, 100_000, 10**12)
MOST_FOR_MCPOWER = 100_000

# The same terms and odds ratios. MCPower correlates only continuous predictors.
MCPOWER = """
import itertools, math, sys, time
from mcpower import MCPower

shares = {"male": 0.5, "hypertension": 0.15, "diabetes": 0.08, "heart": 0.03, "dialysis": 0.01}
ratios = {"age": 1.8, "male": 1.3, "hypertension": 1.5, "diabetes": 1.6, "heart": 2,
          "dialysis": 2, "crp": 1.3, "creatinine": 1.1, "height": 1}
model = MCPower("y = smoking + " + " + ".join(ratios), family="logit")
kinds = [f"{name}=(binary,{share})" for name, share in shares.items()]
model.set_variable_type(", ".join([*kinds, "smoking=(factor,0.55,0.3,0.15)"]))
continuous = [name for name in ratios if name not in shares]
model.set_correlations({pair: 0.2 for pair in itertools.combinations(continuous, 2)})
ratios |= {"smoking[2]": 1.2, "smoking[3]": 1.8}
model.set_effects({name: math.log(ratio) for name, ratio in ratios.items()})
model.set_baseline_probability(0.01)  # which makes the prevalence about 0.02
model.set_max_failed_simulations(1)

def run(count):
    start = time.process_time()
    model.find_power(int(sys.argv[1]), n_sims=count, progress_callback=False, verbose=False)
    return (time.process_time() - start) / count

print(min(run(200) for _ in range(3)))
"""


def clinic() -> RowPopulation:
    entry, folder = PopulationEntry(name="clinic", file="clinic.yaml"), ROOT / "tests/reference"
    return assume(entry, folder).population(entry.variants[0])


def ours(source: RowPopulation, n: int, name: str, *judges: Judge, seconds: float = 0.5) -> float:
    """Milliseconds a replicate, in the first run that lasts so many seconds."""
    population, estimator = source.at(n), build_estimator(name)
    sampler, count = sampler_for(estimator, population), 2
    while True:
        rng, start = population.stream(1, "benchmark"), time.process_time()
        stacks = (
            (first, sampler.draw(rng, min(sampler.chunk, count - first)))
            for first in range(0, count, sampler.chunk)
        )
        fit_samples(population, 1, stacks, estimator, *judges)
        if (spent := time.process_time() - start) >= seconds:
            return 1e3 * spent / count
        count = math.ceil(count * min(1.5 * seconds / spent, 25))


def every_judge(source: RowPopulation, n: int) -> list[Judge]:
    decisions = partial(decision_values, thresholds=default_thresholds(source.prevalence))
    judges = metric_values, excess_risks, risk_errors, decisions
    return [partial(judge, source.at(n)) for judge in judges]


def mcpower(python: str, n: int) -> float:
    """Milliseconds a replicate, summed over its threads."""
    printed = subprocess.check_output([python, "-W", "ignore", "-c", MCPOWER, str(n)], text=True)
    return 1e3 * float(printed)


def likelihood_row(source: RowPopulation, n: int, python: str | None) -> list[object]:
    plain = ours(source, n, "cross_entropy", seconds=1)
    judged = ours(source, n, "cross_entropy", *every_judge(source, n), seconds=1)
    peer: list[object] = ["", ""]
    if python and n <= MOST_FOR_MCPOWER:
        theirs = mcpower(python, n)
        peer = [theirs, round(theirs / plain)]
    return [f"{n:.0e}", plain, judged, *peer]


def estimator_cell(source: RowPopulation, n: int, name: str) -> object:
    try:
        return ours(source, n, name)
    except Refusal:
        return "refused"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mcpower", metavar="PYTHON", help="an interpreter that has mcpower")
    python, source = parser.parse_args().mcpower, clinic()
    show(
        ["n", "Ours, ms", "With metrics, ms", "MCPower, ms", "Ratio"],
        (likelihood_row(source, n, python) for n in SIZES),
    )
    show(
        ["Estimator", *(f"n = {n:.0e}, ms" for n in SIZES)],
        ([name, *(estimator_cell(source, n, name) for n in SIZES)] for name in METHODS),
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
