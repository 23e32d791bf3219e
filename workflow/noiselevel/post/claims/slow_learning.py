"""Claim 4: slow scaling rescues learning θ."""

import math

import numpy as np
import pandas as pd

from noiselevel.numerics.arrays import LN10
from noiselevel.post.claims.claim import FAILS, HOLDS, OWN_FIGURE, PARTLY, Finding, claim
from noiselevel.post.claims.evidence import (
    ROUNDING,
    Evidence,
    Record,
    Untestable,
    for_trend,
    is_reliable,
)
from noiselevel.post.claims.intercept_rule import shortfall
from noiselevel.post.claims.searches import (
    PostsMethod,
    search_errors,
)
from noiselevel.post.quantities import LEVEL
from noiselevel.report.wording import from_log10, measured, number, size
from noiselevel.study.tables import ESTIMATES, resting

_SE, _TARGET = "log10_se_theta", "theta_opt_cross_entropy"


@claim(
    4,
    "Slow scaling rescues learning θ",
    "The measure is the large-sample error of the maximum likelihood estimate of θ, at the "
    "largest n. The claim holds in part if that is at least 10% lower than without scaling. "
    "It holds in full if the standard error also keeps falling, at least half as fast as "
    "1/σ_n, and exceeds any bias from a wrong link.",
    ("overview", "distributions", "scalings", "error", OWN_FIGURE),
    regime="slow",
)
def rescues_learning(e: Evidence) -> Finding:
    constant = e.under("constant")
    rows, unscaled_rows = e.exact_beside(constant, _SE)
    rows = for_trend(rows)
    slow, unscaled = rows.iloc[-1], unscaled_rows.iloc[-1]
    if slow["sigma"] <= unscaled["sigma"]:
        raise Untestable("At the largest n, the slow σ_n does not exceed the constant one.")
    lower = _log10_error(slow) < _log10_error(unscaled) + math.log10(0.9)
    keeps_pace, trend = _trend(e, rows)
    on_target = _log10_bias(slow) < slow[_SE]
    return Finding(
        FAILS if not lower else HOLDS if keeps_pace and on_target else PARTLY,
        f"At n = {size(slow['n'])} the large-sample standard error of θ is "
        f"{from_log10(slow[_SE])}, against {from_log10(unscaled[_SE])} under "
        f"{constant.scaling.name} scaling.",
        trend,
        shortfall(e, slow),
        "" if e.well_specified else _off_target(e, slow, unscaled, on_target),
        _in_samples(e, constant, slow["n"], slow[_SE] < unscaled[_SE]),
        "The exact noise level is no higher, so it is not the source of the gain."
        if lower and slow[LEVEL] <= unscaled[LEVEL] + ROUNDING
        else "",
        *(_posts_method(e, constant) if "optima" in e.tables else []),
    )


def _log10_bias(row: Record) -> float:
    bias = abs(row[_TARGET] - row["theta"])
    return math.log10(bias) if bias else -math.inf


def _log10_error(row: Record) -> float:
    """log10 of the large-sample root mean squared error of maximum likelihood's estimate of θ."""
    return float(np.logaddexp(2 * LN10 * row[_SE], 2 * LN10 * _log10_bias(row)) / (2 * LN10))


def _trend(e: Evidence, rows: pd.DataFrame) -> tuple[bool, str]:
    """Whether θ's standard error falls at least half as fast as 1/σ_n, and a sentence on its trend.

    The two largest n are compared, after removing the fall that more positives would give.
    """
    for_fixed_lambda = rows[_SE] + np.log10(rows["lambda_n"]) / 2
    fall = for_fixed_lambda.iloc[-2] - for_fixed_lambda.iloc[-1]
    keeps_pace = fall > max(
        ROUNDING, math.log10(rows["sigma"].iloc[-1] / rows["sigma"].iloc[-2]) / 2
    )
    if keeps_pace:
        words = "is still falling"
    elif fall < -1e-3:
        words = "is rising"
    else:
        words = "is levelling off"
    if e.scaling.lambda_power:
        return bool(keeps_pace), f"Apart from the effect of the change in λ_n, the error {words}."
    before = rows.iloc[-2]
    earlier = f"at n = {size(before['n'])} it was {from_log10(before[_SE])}"
    return bool(keeps_pace), f"The standard error {words} ({earlier})."


def _off_target(e: Evidence, slow: Record, unscaled: Record, on_target: bool) -> str:
    if max(_log10_bias(row) - row[_SE] for row in (slow, unscaled)) < -1:
        return "Despite the wrong link, the fit aims within a tenth of a standard error of θ."
    return (
        f"Under the wrong link the fit aims at {number(slow[_TARGET])}, which is "
        f"{'within' if on_target else 'more than'} one standard error "
        f"{'of' if on_target else 'from'} θ = {e.theta:g}. Counting this bias, the error is "
        f"{from_log10(_log10_error(slow))} against {from_log10(_log10_error(unscaled))}."
    )


def _in_samples(e: Evidence, constant: Evidence, n: int, better_in_theory: bool) -> str:
    if "performance" not in e.tables:
        return ""
    if needs := e.lacking("cross_entropy"):
        return f"Checking the standard error in samples needs {needs}."
    fits = [s.simulated("cross_entropy", n=n) for s in (e, constant)]
    slow, unscaled = (rows.iloc[0] for rows in fits)
    with_slow, with_unscaled = resting(slow, ESTIMATES), resting(unscaled, ESTIMATES)
    if not all(is_reliable(rows).all() for rows in fits):
        return (
            f"Too few simulated samples give an estimate for a check: {with_slow} "
            f"of {slow['replicates']}, against {with_unscaled} unscaled."
        )
    about = "" if e.well_specified else " about its own target"
    rmse = f"{measured(slow, 'rmse')} against {measured(unscaled, 'rmse')}"
    counts = ""
    if min(slow[ESTIMATES], unscaled[ESTIMATES]) < 0.95:
        counts = (
            f", over the {with_slow} and {with_unscaled} of "
            f"{slow['replicates']} that give an estimate"
        )
    found = f"In simulated samples, the RMSE of maximum likelihood{about} is {rmse}{counts}."
    if better_in_theory and slow["rmse"] >= unscaled["rmse"]:
        return f"{found} So these samples do not show the gain that theory promises."
    return found


def _posts_method(e: Evidence, constant: Evidence) -> list[str]:
    fresh, unscaled_outcome = PostsMethod(e), PostsMethod(constant).outcome
    if not fresh.settles:
        return ["The post's method has too few evaluations here to show whether λ_opt collapses."]
    collapse = (
        f"The post's method is not rescued: with {fresh.draws}, its λ_opt still {fresh.outcome}"
        if fresh.onset
        else f"Under the post's method, with {fresh.draws}, λ_opt {fresh.outcome}"
    )
    same = fresh.outcome == unscaled_outcome
    collapse += ", as without scaling." if same else f". Unscaled, λ_opt {unscaled_outcome}."
    errors = [
        search_errors(s.rows("optima"), s.rows("population"), "squared_error", 100)
        for s in (e, constant)
    ]
    # The same sample sizes on both sides, since the error grows with n.
    shared = set(errors[0]["n"]) & set(errors[1]["n"])
    slow, unscaled = (rows.loc[rows["n"].isin(shared), "error"] for rows in errors)
    if len(slow) < 10:
        return [collapse]
    return [
        collapse,
        f"In the {len(slow)} searches whose draws expect 100 positives or more, the method misses "
        f"the exact θ_opt by a median of {number(slow.median(), 2)}, against "
        f"{number(unscaled.median(), 2)} unscaled.",
    ]
