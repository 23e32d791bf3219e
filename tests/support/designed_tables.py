"""The tables of a study of populations with any design, made without simulating it.

A measure's median in a cell is a known function of its row's number, so a mark shows its source.
"""

from itertools import product

import numpy as np
import pandas as pd
from scipy.special import entr

PERCENTILES = {"p5": 0.8, "p25": 0.9, "p50": 1, "p75": 1.1, "p95": 1.2}  # times the median
MEDIANS = {
    "calibration_slope": 0.8,
    "calibration_intercept": 0.2,
    "auc": 0.6,
    "brier": 0.05,
    "risk_error": 0.01,
}


def median(measure, row):
    return MEDIANS[measure] * (1 + row / 10_000)


def designed(estimators=2, sizes=(500, 1000, 2000), size="n", **factors):
    """`sizes` may be a function of the variant. The true risks save a fifth of each loss."""
    factors = {"population": ["plain"], "prevalence": [0.1], "auc_at_truth": [0.75]} | factors
    variants = pd.DataFrame(product(*factors.values()), columns=list(factors))
    names = [f"a_rather_long_name_{number:02}" for number in range(estimators)]
    cells = pd.DataFrame(
        variant
        | {"n": round(10 * value / variant["prevalence"])}
        | {size: value, "estimator": name}
        for variant in variants.to_dict("records")
        for value in (sizes(variant) if callable(sizes) else sizes)
        for name in names
    )

    def base_losses(rate):
        return entr(rate) + entr(1 - rate), rate * (1 - rate)

    entropy, squared = base_losses(variants["prevalence"])
    population = variants.assign(
        terms=10,
        test="x1",
        cross_entropy_at_truth=0.8 * entropy,
        noise_at_truth=np.sqrt(0.8 * squared),
        noise_level_cross_entropy=0.818 * entropy,
        noise_level_squared_error=np.sqrt(0.808 * squared),
    )
    entropy, squared = base_losses(cells["prevalence"])
    means = {"excess_cross_entropy": 0.05 * entropy, "excess_squared_error": 0.072 * squared}
    means |= {"bias": cells.index / 100, "coverage": 0.93}
    means |= {p + name: median(name, cells.index) for name in MEDIANS for p in ("", "median_")}
    fits = cells.assign(replicates=100, share_ok=0.75, share_separated=0.25, **means)
    fits = fits.assign(estimate_share=1.0, model_share=1.0)
    fits = fits.assign(**{f"{name}_mcse": fits[name] / 50 for name in means})

    def spread(middle):
        return {name: factor * middle for name, factor in PERCENTILES.items()}

    def stacked(parts):
        return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)

    risks = (0.01, 0.1, 0.5)
    decisions = ("net_benefit", "net_benefit_at_truth", "net_benefit_treat_all")
    rates = dict.fromkeys(("sensitivity", "specificity", *decisions), 0.01)
    return {
        "population": population,
        "performance": fits,
        "percentiles": stacked(
            cells.assign(measure=name, **spread(median(name, cells.index))) for name in MEDIANS
        ),
        "decision_curves": stacked(cells.assign(threshold=risk, **rates) for risk in risks),
        "calibration_curves": stacked(
            cells.assign(predicted=risk, share_predicting=1 - 1.1 * risk, **spread(risk / 2))
            for risk in risks
        ),
    }
