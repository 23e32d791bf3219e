"""The numbers that the docs quote, as Markdown, from each study's tables."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import entr
from scipy.stats import sem

import noiselevel
from noiselevel.estimators.registry import estimator_label
from noiselevel.report.tables import select
from noiselevel.report.wording import from_log10, listed, measured, number, percent, size
from noiselevel.study.tables import Tables

N = 10**12


def _table(header: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def headline(tables: Tables) -> str:
    cell = {"n": N, "calibration": "exact"}
    population = select(tables["population"], **cell)
    entropy, squared = (
        select(tables["performance"], **cell, estimator=name)
        for name in ("cross_entropy", "squared_error")
    )
    rows = {
        "Slope, θσ_n": [number(sigma, 4) for sigma in population["sigma"]],
        "Noise level": map(from_log10, population["log10_noise_at_truth"]),
        "Standard error of θ": map(from_log10, population["log10_se_theta"]),
        "Samples with perfectly separated classes": map(percent, entropy["share_separated"]),
        "Coverage of the 95% interval, cross-entropy": _coverage(entropy),
        "Coverage of the 95% interval, squared error": _coverage(squared),
    }
    header = ["At n = 1e12, θ = 1 and λ = 10, with κ solved exactly", *population["scaling"]]
    return _table(header, ([name, *values] for name, values in rows.items()))


def _coverage(rows: pd.DataFrame) -> list[str]:
    pairs = zip(rows["coverage"], rows["estimate_share"], strict=True)
    return [percent(coverage) if share >= 0.5 else "few estimates" for coverage, share in pairs]


def tails(tables: Tables) -> str:
    errors = select(tables["population"], n=N).pivot_table(
        "se_theta", "distribution", "scaling", sort=False
    )
    ratio = errors["slow"] / errors["constant"]
    header = ["Standard error of θ at n = 1e12 and θ = 1", *errors.columns]
    rows = ([str(name), *map(number, values)] for name, values in errors.iterrows())
    return _table(header, rows) + (
        f"\nAt this θ, slow rescaling lowers the error for {listed(ratio.index[ratio < 1])}, and "
        f"raises it for {listed(ratio.index[ratio >= 1])}.\n"
    )


def wrong_link(tables: Tables) -> str:
    exact = select(tables["population"], scaling="constant")
    fits = select(tables["performance"], scaling="constant", estimator="cross_entropy")
    models = exact.merge(fits[["link", "n", "coverage"]]).query("n in (1000, @N)")
    gap = models["log10_noise_level_cross_entropy"] - models["log10_cross_entropy_at_truth"]
    columns = {
        "Link, unscaled": models["link"],
        "n": map(size, models["n"]),
        "θ_opt, cross-entropy": (number(v, 4) for v in models["theta_opt_cross_entropy"]),
        "θ_opt, squared error": (number(v, 4) for v in models["theta_opt_squared_error"]),
        "Least cross-entropy above the truth's": (f"{v:z.4%}" for v in np.expm1(gap * np.log(10))),
        "Coverage of θ_opt": map(percent, models["coverage"]),
    }
    return _table(list(columns), zip(*columns.values(), strict=True))


def growing_events(tables: Tables) -> str:
    fits = select(tables["performance"], n=N, estimator="cross_entropy")
    header = ["At n = 1e12", "Positives, λ_n", "RMSE of maximum likelihood", "λ_n × MSE"]
    rows = (
        [
            row["scaling"],
            size(round(row["lambda_n"])),
            measured(row, "rmse"),
            f"{row['lambda_n'] * row['rmse'] ** 2:.2f}",
        ]
        for row in fits.to_dict("records")
    )
    return _table(header, rows)


def carriero(tables: Tables) -> dict[str, str]:
    """Our values beside the published ones, and the decisions in the largest cell."""
    theirs = pd.read_csv(Path(__file__).parents[1] / "tests/reference/carriero2025.csv")
    spread: Any = tables["percentiles"].set_index(["n", "estimator", "measure"])
    names = {"none": "cross_entropy", "undersample": "undersampled", "oversample": "oversampled"}

    def beside(row: dict[Any, Any]) -> list[str]:
        name = names.get(row["correction"], row["correction"])
        slope, auc, brier = (
            spread.loc[row["n"], name, measure] for measure in ("calibration_slope", "auc", "brier")
        )
        quartiles = ("p25", "p50", "p75")
        return [
            f"{row['event_fraction']:.0%}, {row['n']:,}",
            estimator_label(name),
            " ".join(f"{slope[part]:.2f}" for part in quartiles),
            " ".join(f"{row[f'slope_{part}']:.2f}" for part in quartiles),
            f"{auc['p50']:.3f} ({row['median_auc']:.3f})",
            f"{brier['p50']:.4f} ({row['median_brier']:.4f})",
        ]

    header = ["Events, n", "Estimator", "Slope's quartiles", "Theirs", "Median AUC (theirs)"]
    rows = map(beside, theirs.sort_values(["event_fraction", "n"]).to_dict("records"))
    decisions = select(tables["thresholds"], n=(n := int(theirs["n"].max())))
    return {
        "carriero": _table([*header, "Median Brier score (theirs)"], rows),
        "net_benefit": _net_benefit(decisions[decisions["threshold"] < 0.5], n),
        "moved_threshold": _moved_threshold(decisions, theirs["event_fraction"].min(), n),
    }


def goorbergh(tables: Tables) -> str:
    """The hardest of the cells."""
    fits = select(tables["performance"], prevalence=0.01, predictors=24, n=2500)
    rows = (
        [
            estimator_label(row["estimator"]),
            f"{row['median_calibration_intercept']:z.2f}".replace("-", "−"),
            f"{row['median_calibration_slope']:.2f}",
            f"{row['median_auc']:.3f}",
        ]
        for row in fits.to_dict("records")
    )
    return _table(["Estimator", "Median intercept", "Median slope", "Median AUC"], rows)


def learners(tables: Tables) -> str:
    """The excess cross-entropy, as a share of what the true risks gain over the base rate."""
    fits, (truth,) = tables["performance"], tables["population"].to_dict("records")
    rate = truth["prevalence"]
    gain = entr(rate) + entr(1 - rate) - truth["cross_entropy_at_truth"]
    columns = ["excess_cross_entropy", "excess_cross_entropy_mcse"]
    rows = (
        [estimator_label(str(name))]
        + [f"{mean:.1%} ± {100 * error:.1f}" for mean, error in own[columns].to_numpy() / gain]
        for name, own in fits.groupby("estimator", sort=False)
    )
    return _table(["Estimator", *(f"n = {n:,}" for n in fits["n"].unique())], rows)


def _net_benefit(decisions: pd.DataFrame, n: int) -> str:
    once = decisions.drop_duplicates("threshold")
    rows = {"true risks": once["net_benefit_at_truth"]}
    for name, own in decisions.groupby("estimator", sort=False):
        rows[estimator_label(str(name))] = own["net_benefit"]
    rows["treat all"] = once["net_benefit_treat_all"]
    header = [f"Net benefit for each 1,000 people, n = {n:,}"]
    header += [f"Threshold {percent(threshold)}" for threshold in once["threshold"]]
    cells = (
        [name, *(f"{1000 * value:z.1f}".replace("-", "−") for value in values)]
        for name, values in rows.items()
    )
    return _table(header, cells)


def _moved_threshold(decisions: pd.DataFrame, prevalence: float, n: int) -> str:
    at_half = select(decisions, threshold=0.5)
    moved = select(decisions, threshold=prevalence, estimator="cross_entropy")
    rates = {"sensitivity": "Sensitivity", "specificity": "Specificity"}
    rows = (
        [estimator_label(row["estimator"]), f"{row['threshold']:g}"]
        + [f"{row[rate]:.1%}" for rate in rates]
        for row in pd.concat([at_half, moved]).to_dict("records")
    )
    return _table([f"Estimator, n = {n:,}", "Threshold", *rates.values()], rows)


def pilot(tables: Tables) -> str:
    slopes = tables["performance"].pivot_table(
        "median_calibration_slope", "estimator", "n", sort=False
    )
    header = ["Median calibration slope (1 is ideal)", *(f"n = {n:,}" for n in slopes.columns)]
    rows = (
        [estimator_label(str(name)), *(f"{slope:.2f}" for slope in values)]
        for name, values in slopes.iterrows()
    )
    return _table(header, rows)


# n: the median calibration slope, its share from 0.85 to 1.15, and the mean AUC.
PUBLISHED = {
    309: ("0.831", "0.43", "0.836"),
    535: ("0.900", "0.71", "0.842"),
    701: ("", "0.80", ""),
}


def published() -> str:
    """Our simulation beside the PUBLISHED values, for the same design."""

    def row(n: int) -> list[str]:
        fits = noiselevel.simulate_fits(
            n=n,
            theta=1.7603,
            lam=0.2 * n,
            sigma=1,
            null_predictors=9,
            replicates=4000,
            prediction=True,
        )
        slope, auc = (fits[name].to_numpy() for name in ("calibration_slope", "auc"))
        near = (slope >= 0.85) & (slope <= 1.15)
        measures = [
            (np.median(slope), np.sqrt(np.pi / 2) * sem(slope)),
            (near.mean(), sem(near)),
            (auc.mean(), sem(auc)),
        ]
        ours = (f"{value:.4f} ± {error:.1g}".replace("e-0", "e-") for value, error in measures)
        return [str(n), *chain(*zip(PUBLISHED[n], ours, strict=True))]

    header = ["n", "Median slope", "Ours", "Share from 0.85 to 1.15", "Ours", "Mean AUC", "Ours"]
    return _table(header, map(row, PUBLISHED))


# For each example: the figures that the docs show, each with its page, and what they quote.
# That is one block under the example's name, or several under their own.
EXAMPLES: dict[str, tuple[dict[str, int], Callable[[Tables], str | dict[str, str]]]] = {
    "tails": ({"distributions": 1}, tails),
    "wrong_link": ({"links": 1}, wrong_link),
    "growing_events": ({"error": 1}, growing_events),
    "carriero": ({"calibration": 1, "decision_curves": 1}, carriero),
    "goorbergh": ({}, goorbergh),
    "learners": ({"noise_level": 1}, learners),
}
