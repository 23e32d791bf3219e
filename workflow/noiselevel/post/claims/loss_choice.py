"""Claims 8 and 9, from the post's footnote on using cross-entropy in place of squared error."""

import math

import numpy as np
import pandas as pd

from noiselevel.estimators.status import Status
from noiselevel.post.claims.claim import FAILS, HOLDS, PARTLY, Finding, claim
from noiselevel.post.claims.evidence import COMPARED_LOSSES, Evidence, Untestable, is_reliable
from noiselevel.post.claims.searches import (
    LEAST_BUDGET,
    may_settle,
    search_errors,
)
from noiselevel.report.wording import from_log10, measured, number, size
from noiselevel.study.tables import MODEL

_ALIKE = math.log10(1.25)  # the widest ratio at which two errors count as alike


@claim(
    8,
    "The choice of loss hardly matters",
    "The claim holds in part if the exact θ_opt of squared error and of cross-entropy are "
    "within 10% of each other at the largest n. It holds in full if they also estimate it "
    "about equally well: the efficiency, and the ratio of the simulated RMSEs if there are "
    "any, lie between 0.8 and 1.25. The efficiency is cross-entropy's large-sample variance "
    "over squared error's. It takes many positives to show, so samples with few may differ.",
    ("losses", "links", "error", "coverage"),
)
def loss_matters(e: Evidence) -> Finding:
    optima = pd.DataFrame({loss: e.optimum(loss)["theta_opt"] for loss in COMPARED_LOSSES}).dropna()
    if optima.empty:
        raise Untestable("A verdict needs a sample size at which both losses have a best line.")
    population = e.rows("population").loc[optima.index]
    # A slope this near 0 is a search's rounding error.
    optima = optima.mask(optima.abs().mul(population["sigma"], axis="index") < 1e-7, 0.0)
    spread = optima.max(axis="columns") - optima.min(axis="columns")
    apart = (spread / optima.abs().max(axis="columns")).fillna(0)
    n = int(optima.index[-1])
    if apart.iloc[-1] > 0.1:
        return Finding(FAILS, f"The losses aim at different slopes. {_targets(e, optima, n)}")
    if apart.max() < 1e-5:
        targets = "Both losses have the same exact θ_opt."
    else:
        targets = _targets(e, optima, n)
        if apart.max() > 0.1:
            widest = optima.index[int(apart.round(6).argmax())]
            targets += f" The losses differ more at smaller n. {_targets(e, optima, widest)}"
    efficiency = population["log10_squared_error_efficiency"].iloc[-1]
    if math.isnan(efficiency):
        raise Untestable(f"{targets} The estimates' variances could not be computed.")
    alike_in_samples, in_samples = _in_samples(e)
    return Finding(
        HOLDS if abs(efficiency) <= _ALIKE and alike_in_samples else PARTLY,
        targets,
        f"In large-sample theory, squared error has an efficiency of {from_log10(efficiency)} at "
        f"n = {size(n)}.",
        in_samples,
    )


def _targets(e: Evidence, optima: pd.DataFrame, n: int) -> str:
    squared, entropy = (number(optima[loss].loc[n]) for loss in COMPARED_LOSSES)
    if squared == entropy:
        return f"At n = {size(n)}, θ_opt is {squared} under both losses."
    return (
        f"At n = {size(n)}, θ_opt is {squared} under squared error and {entropy} under "
        f"cross-entropy, where θ is {e.theta:g}."
    )


def _in_samples(e: Evidence) -> tuple[bool, str]:
    """Whether the two losses' simulated RMSEs are within a factor of 1.25, and a sentence on them.

    They count as alike if the run cannot compare them.
    """
    if "performance" not in e.tables:
        return True, "Comparing the losses in samples needs the estimators analysis."
    if needs := e.lacking(*COMPARED_LOSSES):
        return True, f"Comparing the losses in samples needs {needs}."
    fits = [e.simulated(loss) for loss in COMPARED_LOSSES]
    usable = is_reliable(fits[0]) & is_reliable(fits[1])
    if not usable.any():
        return True, "Too few simulated samples give an estimate to compare the losses."
    squared, entropy = (rows[usable].iloc[-1] for rows in fits)

    def both(measure: str) -> str:
        return f"{measured(squared, measure)} against {measured(entropy, measure)}"

    low, high = sorted([squared["rmse"], entropy["rmse"]])
    largest = "" if usable.iloc[-1] else " (the largest at which most give both estimates)"
    own = "" if e.well_specified else " Each is measured from its own θ_opt."
    return bool(high <= 10**_ALIKE * low), (
        f"In simulated samples of size {size(squared['n'])}{largest}, squared error against "
        f"cross-entropy has an RMSE of {both('rmse')}, a bias of {both('bias')}, and 95% "
        f"intervals with a coverage of {both('coverage')}.{own}"
    )


@claim(
    9,
    "Cross-entropy is harder to minimise",
    "One optimiser, CMA-ES, is given each loss with fresh draws and the same budget, under "
    "every scaling and at every n where the draws expect ten of each class or more. The claim "
    "holds if cross-entropy's median error in θ_opt is over 1.5 times squared error's. It "
    "holds in part if cross-entropy only takes 1.5 times the evaluations, or fails in a tenth "
    "more of the searches, by ending on a bound or on draws of one class. The post does not "
    "name its optimiser, which may have behaved otherwise.",
    ("losses", "searches"),
    shared_by=("scaling", "calibration"),
)
def cross_entropy_is_harder(e: Evidence) -> Finding:
    squared, entropy = (
        search_errors(e.table("optima"), e.table("population"), loss, 10)
        for loss in COMPARED_LOSSES
    )
    # Only the models that both losses have an exact optimum for.
    squared, entropy = (
        a.merge(b[MODEL].drop_duplicates()) for a, b in ((squared, entropy), (entropy, squared))
    )
    if len(entropy) < 10:
        raise Untestable("A verdict needs ten searches whose draws expect ten of each class.")
    if not (may_settle(squared) or may_settle(entropy)):
        raise Untestable(f"A verdict needs {LEAST_BUDGET} evaluations, for the searches to settle.")
    errors = [runs["error"].median() for runs in (entropy, squared)]
    failures = [int((runs["status"] != Status.OK).sum()) for runs in (entropy, squared)]
    used = [int(np.round(runs["evaluations"].mean())) for runs in (entropy, squared)]
    costlier = failures[0] > failures[1] + 0.1 * len(entropy) or used[0] > 1.5 * used[1]
    return Finding(
        HOLDS if errors[0] > 1.5 * errors[1] else PARTLY if costlier else FAILS,
        f"Over {len(entropy)} searches with each loss, the median distance from the exact θ_opt "
        f"is {number(errors[0], 2)} under cross-entropy and {number(errors[1], 2)} under squared "
        "error" + (", so squared error is the harder." if errors[1] > 1.5 * errors[0] else "."),
        f"The number that fail is {failures[0]} under cross-entropy and {failures[1]} under "
        "squared error."
        if any(failures)
        else "No search fails.",
        f"On average, cross-entropy takes {used[0]} evaluations and squared error {used[1]}."
        if used[0] != used[1]
        else "",
    )
