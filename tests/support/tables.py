"""Simulated tables for the tests of `measure`."""

import numpy as np
import pandas as pd
from scipy.special import expit


def simulated(rows=600, seed=0, intercept=-2.5, slopes=(1, -0.5)):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 2))
    return pd.DataFrame(
        {"a": X[:, 0], "b": X[:, 1], "y": rng.random(rows) < expit(intercept + X @ slopes)}
    )


def flagged(rows=1500, seed=0):
    """A table whose events each have one of four flags, but for a few. No flag tells much alone."""
    frame, rng = simulated(rows, seed), np.random.default_rng(seed)
    cause = np.where(frame["y"] & (rng.random(rows) < 0.99), rng.integers(4, size=rows), -1)
    flags = {f"flag{number}": 1 * (cause == number) for number in range(4)}
    return frame.assign(spare=1 * (rng.random(rows) < 0.02), **flags)


def firms(seed=0):
    """Ten rows of each of 100 firms, which share their outcome. Nothing predicts it."""
    rng = np.random.default_rng(seed)
    size, y = rng.normal(size=100).repeat(10), (np.arange(100) < 20).repeat(10)
    return pd.DataFrame({"size": size, "z": rng.normal(size=1000), "y": y})


def of(result, estimator):
    return result.coefficients.query("estimator == @estimator").set_index("term")


def words(result):
    return " ".join(result.summary.split())


def entropy(result):
    return result.losses.set_index("loss").loc["cross_entropy"]


def assert_same(found, expected):
    for name in ("losses", "coefficients", "precision", "calibration", "thresholds"):
        pd.testing.assert_frame_equal(getattr(found, name), getattr(expected, name))


def clinic(rows=600, seed=0):
    """A number, a category, a code and a date, with an index that is not the rows' positions."""
    rng = np.random.default_rng(seed)
    age, site = rng.uniform(30, 80, rows), rng.choice(["east", "north", "west"], rows)
    seen = pd.Timestamp("2022-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D")
    y = rng.random(rows) < expit(-2.2 + 0.05 * (age - 55) + (site == "west"))
    columns = {"age": age, "site": site, "ward": rng.integers(1, 4, rows), "seen": seen}
    return pd.DataFrame(columns | {"y": y * 1}, np.arange(rows) + 1000)
