"""How often `measure`'s intervals for coefficients cover, and its joint test rejects a true null.

Usage: python benchmarks/groups.py

Outcomes depend on each other through a Gaussian copula, so each row's own risk is exactly logistic.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from common import show
from scipy.special import expit, logit, ndtr
from threadpoolctl import threadpool_limits

from noiselevel.data.design import build_design
from noiselevel.data.options import Options
from noiselevel.data.table import build_table
from noiselevel.measurement.inference.effects import estimate_effects
from noiselevel.measurement.inference.fits import fit_likelihood

TABLES = 1000
EFFECTS = {"of_row": 0.5, "of_group": 0.3, "treated": 0.3}


class Setting(NamedTuple):
    groups: int
    size: int
    rate: float
    correlation: float
    treated: int  # groups
    size_spread: float = 0  # on the log scale, as is the next
    weight_spread: float = 0


SETTINGS = {
    "5 groups of 200, 2 treated": Setting(5, 200, 0.2, 0.1, 2),
    "12 groups of 100, 2 treated": Setting(12, 100, 0.05, 0.2, 2),
    "40 groups of very unequal size, 8 treated": Setting(40, 50, 0.03, 0.2, 8, size_spread=1),
    "40 groups with survey weights, 8 treated": Setting(40, 50, 0.03, 0.2, 8, weight_spread=1),
    "300 groups of 5, about 15 with events": Setting(300, 5, 0.01, 0.5, 60),
    "1,000 groups of 3": Setting(1000, 3, 0.03, 0.5, 300),
    "Survey weights alone, about 35 events": Setting(1000, 1, 0.03, 0, 300, weight_spread=1),
}


def draw(setting: Setting, rng: np.random.Generator) -> pd.DataFrame:
    count, spread = setting.groups, setting.size_spread
    sizes = np.ceil(setting.size * rng.lognormal(-(spread**2) / 2, spread, count)).astype(int)
    group = np.repeat(np.arange(count), sizes)
    frame = pd.DataFrame(
        {
            "of_row": rng.normal(size=len(group)),
            "of_group": rng.normal(size=count)[group],
            "treated": 1.0 * (group < setting.treated),
            "region": np.array(list("abc"))[group % 3 if count > 5 else rng.choice(3, len(group))],
            "group": group,
            "weight": rng.lognormal(0, setting.weight_spread, len(group)),
        }
    )
    latent = np.sqrt(setting.correlation) * rng.normal(size=count)[group]
    latent += np.sqrt(1 - setting.correlation) * rng.normal(size=len(group))
    risk = expit(logit(setting.rate) + frame[list(EFFECTS)] @ pd.Series(EFFECTS))
    return frame.assign(y=ndtr(latent) < risk)


def row(name: str) -> list[object]:
    setting, rng, found = SETTINGS[name], np.random.default_rng(0), []
    options = Options(
        "y",
        [*EFFECTS, "region"],
        group="group" if setting.size > 1 else None,
        weights="weight" if setting.weight_spread else None,
    )
    for _ in range(TABLES):
        design = build_design(build_table(draw(setting, rng), options))
        table = estimate_effects(
            design, fit_likelihood(design), ["cross_entropy"], lambda _: None
        ).main
        terms = table.set_index("term").reindex(list(EFFECTS))
        miss = (terms["low"] > pd.Series(EFFECTS)) | (terms["high"] < pd.Series(EFFECTS))
        joint = table["joint_p_value"].iloc[-1]
        found.append([*(~miss).where(terms["low"].notna()), np.heaviside(0.05 - joint, 0)])
    results = np.array(found, float)
    shares = [f"{share:.1%}" for share in np.nanmean(results, axis=0)]
    return [name, *shares, int(np.isnan(results).any(axis=1).sum())]


if __name__ == "__main__":
    with threadpool_limits(1):
        header = ["Design", *EFFECTS, "Joint test rejects", "Tables that lack one"]
        show(header, map(row, SETTINGS))
