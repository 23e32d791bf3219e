"""Time each feature through the workflow, the command and Python, and rank the rows by their gap.

A gap is our CPU time over the time to reach, which is a target or a multiple of a peer's time. So a
gap above 1 is a shortfall. A command's CPU time includes that of its children. Python is timed on
one thread, and commands with the threads that the environment gives them (Linux).
firthmodels is faster if numba is installed.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import statsmodels.api as sm
from common import ROOT, show
from firthmodels import FirthLogisticRegression
from scipy.special import expit, logit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import cross_val_predict
from threadpoolctl import threadpool_limits

import noiselevel

RELEASE = "b344dc7"  # 0.3.0
CLINIC = ROOT / "tests/reference/clinic.yaml"
COMMAND = [sys.executable, "-c", "from noiselevel.cli import main; main()"]
# A child's peak memory starts at its parent's, so a small process stands between.
WATCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6)
"""
PLAIN = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-8)
TUNED = LogisticRegressionCV(cv=10, scoring="neg_log_loss", solver="newton-cholesky")
FOREST = RandomForestClassifier(50, min_samples_leaf=25)
DESIGNS = {
    "groups": ["--group", "unit"],
    "survey": ["--group", "unit", "--weights", "weight"],
    "time": ["--time", "unit"],
}
# Each table's rows, predictors and event rate.
TABLES = {
    "small": (1000, 10, 0.07),
    "wide": (1000, 50, 0.1),
    "long": (10**5, 10, 0.002),
    "1e6": (10**6, 10, 0.002),
    "1e7": (10**7, 10, 0.002),
    "pilot": (5000, 8, 0.05),
    "pilot-levels": (5000, 8, 0.05),
    "separated": (30_000, 40, 0.2),
} | dict.fromkeys(DESIGNS, (50_000, 10, 0.02))


class Cost(NamedTuple):
    seconds: float
    megabytes: float = math.nan  # of a command's largest process


class Row(NamedTuple):
    name: str
    ours: Callable[[], Cost]
    reach: float  # seconds, or with a peer the multiple of its time
    peer: Callable[[], Cost] | None = None
    peer_name: str = ""


@cache
def command(*words: object, home: Path = ROOT) -> Cost:
    watched = [sys.executable, "-c", WATCHER, *COMMAND, *map(str, words)]
    path = {"PYTHONPATH": str(home / "workflow")}
    done = subprocess.run(watched, capture_output=True, text=True, env=os.environ | path)
    if done.returncode:
        sys.exit(done.stderr)
    return Cost(*map(float, done.stdout.split()))


def python(work: Callable[..., object], *arguments: Any, **keywords: Any) -> Cost:
    """The median of a second's calls. A quick first call is left out, as it loads the libraries."""
    spans: list[float] = []
    with threadpool_limits(1):
        while not spans or (len(spans) == 1 and spans[0] < 3) or sum(spans[1:] or spans) < 1:
            start = time.process_time()
            work(*arguments, **keywords)
            spans.append(time.process_time() - start)
    return Cost(float(np.median(spans[1:] or spans)))


def draw(rows: int, predictors: int, rate: float) -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, predictors))
    return X, rng.random(rows) < expit(logit(rate) - 0.5 + X.sum(axis=1) / math.sqrt(predictors))


@cache
def table(name: str) -> Path:
    X, y = draw(*TABLES[name])
    columns, rng = {f"x{j}": x.round(5) for j, x in enumerate(X.T)}, np.random.default_rng(1)
    if name in ("pilot-levels", "separated"):  # the rarest levels have no events
        for j in range(3):
            columns[f"kind{j}"] = np.char.add("k", rng.geometric(0.45, len(y)).astype(str))
    designs = {"unit": np.arange(len(y)) // 5, "weight": rng.lognormal(size=len(y))}
    columns |= {key: own for key, own in designs.items() if key in DESIGNS.get(name, [])}
    pyarrow.csv.write_csv(pa.table(columns | {"y": y}), file := Path(f"{name}.csv"))
    return file


def study(example: str, *options: str, home: Path = ROOT) -> Cost:
    folder = tempfile.mkdtemp(dir=".")
    command("init", folder, *(["--example", example] if example else []), home=home)
    return command("run", "-d", folder, *options, home=home)


def released_study() -> Cost:
    subprocess.run(["git", "clone", "--quiet", ROOT, "release"], check=True)
    subprocess.run(["git", "-C", "release", "checkout", "--quiet", RELEASE], check=True)
    return study("", home=Path("release").absolute())


def measure(name: str) -> Cost:
    return command("measure", table(name), "--outcome", "y", *DESIGNS.get(name, []))


def size(options: str, pilot: str = "") -> Cost:
    file = [CLINIC] if pilot == "clinic" else [table(pilot), "--outcome", "y"] if pilot else []
    return command("size", *file, *options.split())


def on_table(name: str, work: Callable[..., object], *more: Any, **keywords: Any) -> Cost:
    return python(work, *draw(*TABLES[name]), *more, **keywords)


def replicate(count: int, **given: Any) -> Cost:
    """One more replicate, which leaves out the set-up."""
    one, many = (python(noiselevel.simulate_fits, replicates=c, **given) for c in (1, count + 1))
    return Cost((many.seconds - one.seconds) / count)


def full_data(fit: Callable[..., object], *shape: Any) -> Cost:
    return python(lambda: fit(*draw(*shape)))


def stated(terms: int) -> dict[str, Any]:
    return {"predictors": terms, "prevalence": 0.02, "auc": 0.75}


def commands() -> Iterator[Row]:
    yield Row("run default", partial(study, ""), 0.7, released_study, "version 0.3.0")
    yield Row("run pilot", partial(study, "pilot"), 10)
    few = "--config", "replicates=4", "sample_sizes=[1500]"
    yield Row("run learners, cut short", partial(study, "learners", *few), 30)
    yield Row("run goorbergh, dry", partial(study, "goorbergh", "--dry-run"), 15)
    cells = "--config", f"theta={[number / 5 for number in range(1, 11)]}"
    yield Row("run ten times the cells, dry", partial(study, "", "--dry-run", *cells), 10)
    tenfold = partial(study, "", "--dry-run", *cells, "replicates=10000")
    yield Row("slow: run ten times the cells and replicates, dry", tenfold, 60)
    many = "--config", "replicates=5000", "estimators=[cross_entropy]"
    yield Row("slow: run ten times the replicates", partial(study, "pilot", *many), 30)
    for name, seconds in {"small": 3, "separated": 8, "groups": 5, "survey": 5, "time": 5}.items():
        yield Row(f"measure {name}", partial(measure, name), seconds)
    yield Row("measure 1e6", partial(measure, "1e6"), 13)
    yield Row("slow: measure 1e7", partial(measure, "1e7"), 11, partial(measure, "1e6"), "1e6 rows")
    slope = "--calibration-slope 0.9"
    yield Row("size power", partial(size, "--prevalence 1e-4 --odds-ratio 1.3 --power 0.8"), 2)
    yield Row("size slope", partial(size, f"--prevalence 1e-8 --auc 0.8 --predictors 8 {slope}"), 5)
    for pilot in ("clinic", "pilot", "pilot-levels"):
        yield Row(f"size {pilot}", partial(size, slope, pilot), 15)
    forest = "--n 2000 --estimator sklearn.ensemble.RandomForestClassifier:min_samples_leaf=25"
    yield Row("slow: size forest", partial(size, forest, "clinic"), 60)


def fits() -> Iterator[Row]:
    peers = {
        "cross_entropy": ("scikit-learn", PLAIN.fit, ("small", "1e6")),
        "firth": ("firthmodels", FirthLogisticRegression().fit, ("small", "wide", "long")),
        "ridge_cv": ("scikit-learn", TUNED.fit, ("small", "long")),
    }
    for method, (library, fit, tables) in peers.items():
        for name in tables:
            ours = partial(on_table, name, noiselevel.fit, method)
            yield Row(f"fit() {method} {name}", ours, 1, partial(on_table, name, fit), library)
    for name in ("small", "long"):
        ours = partial(on_table, name, lambda X, y: noiselevel.measure(frame(X, y), "y"))
        folds = partial(on_table, name, partial(cross_val_predict, PLAIN, cv=10))
        yield Row(f"measure() {name}", ours, 5, folds, "scikit-learn's ten folds")
    asked = {"prevalence": 0.01, "odds_ratio": 1.5, "power": 0.9, "progress": False}
    yield Row("sample_size() power", partial(python, noiselevel.sample_size, **asked), 1)


def frame(X: Any, y: Any) -> pd.DataFrame:
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def replicates() -> Iterator[Row]:
    def statsmodels(X: Any, y: Any) -> None:
        sm.Logit(y, sm.add_constant(X)).fit(disp=0)

    one: dict[str, Any] = {"theta": 1, "sigma": 1, "lam": 10}
    nulls = one | {"lam": 100, "null_predictors": 9}
    tuned, forest = ({"population": stated(10), "estimator": e} for e in ("ridge_cv", FOREST))
    # Each has its n, our replicates and settings, the share of the peer's time, and its fit.
    for name, n, count, given, share, fit, terms, rate in [
        ("1e4", 10**4, 2000, one, 0.01, statsmodels, 1, 1e-3),
        ("1e6", 10**6, 2000, one, 1e-4, PLAIN.fit, 1, 1e-5),
        ("nine nulls", 10**6, 500, nulls, 1e-3, PLAIN.fit, 10, 1e-4),
        ("50 terms", 20_000, 100, {"population": stated(50)}, 0.1, PLAIN.fit, 50, 0.02),
        ("200 terms", 20_000, 30, {"population": stated(200)}, 1, PLAIN.fit, 200, 0.02),
        ("ridge_cv", 5000, 40, tuned, 0.1, TUNED.fit, 10, 0.02),
        ("forest", 5000, 5, forest, 1.2, FOREST.fit, 10, 0.02),
    ]:
        ours = partial(replicate, count, n=n, **given)
        library = "statsmodels" if fit is statsmodels else "scikit-learn"
        yield Row(
            f"replicate {name}", ours, share, partial(full_data, fit, n, terms, rate), library
        )
    for method, n in [("firth", 500), ("flac", 1000), ("smote", 3000)]:
        ours = partial(replicate, 200, n=n, population=CLINIC, estimator=method)
        yield Row(f"replicate {method} clinic", ours, 0.004)
    wide = {"n": 20_000, "population": stated(200), "replicates": 1}
    yield Row("set-up 200 terms", partial(python, noiselevel.simulate_fits, **wide), 15)


def timed(row: Row) -> list[Any]:
    print(row.name, file=sys.stderr)
    ours, theirs = row.ours(), row.peer().seconds if row.peer else 1
    peer = f"{row.peer_name}, {theirs:.3g}" if row.peer else ""
    memory = "" if math.isnan(ours.megabytes) else round(ours.megabytes)
    reach = float(row.reach * theirs)
    return [row.name, ours.seconds, memory, peer, reach, ours.seconds / reach]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="run only the rows whose names hold one of these")
    parser.add_argument("--slow", action="store_true", help="include the rows that take minutes")
    parser.add_argument("--list", action="store_true", help="only name the rows")
    given = parser.parse_args()
    warnings.simplefilter("ignore", FutureWarning)  # of the peers' defaults
    rows = [r for r in (*commands(), *fits(), *replicates()) if given.slow or "slow" not in r.name]
    rows = [row for row in rows if any(name in row.name for name in given.names or [""])]
    if given.list or not rows:
        parser.exit(not rows, "".join(f"{row.name}\n" for row in rows) or "No row has that name.\n")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        ranked = sorted(map(timed, rows), key=lambda cells: -cells[-1])
    show(["Work", "CPU seconds", "Peak MB", "Peer, seconds", "To reach", "Gap"], ranked)


if __name__ == "__main__":
    main()
