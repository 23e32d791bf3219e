"""Claims about the noise level and its optimum."""

import numpy as np
import pandas as pd

from noiselevel.claims.evidence import (
    FAILS,
    HOLDS,
    PARTLY,
    UNTESTED,
    Claim,
    Evidence,
    Finding,
    Untestable,
    measured,
    power,
    size,
)
from noiselevel.tables import MODEL, select

_FAST = -0.25  # the power of n at or below which a decrease counts as fast


def _rate(rows: pd.DataFrame) -> float:
    """The power of n at which the noise level falls between the two largest n."""
    before, last = rows.iloc[-2], rows.iloc[-1]
    fall = last["log10_noise_at_truth"] - before["log10_noise_at_truth"]
    return float(fall / np.log10(last["n"] / before["n"]))


def _vanishes(e: Evidence) -> Finding:
    e.require_trend()
    rows = e.rows("population")
    first, last, rate = rows.iloc[0], rows.iloc[-1], _rate(rows)
    ratio = last["log10_noise_at_truth"] - np.log10(e.lam / last["n"]) / 2
    return Finding(
        HOLDS if rate <= _FAST else FAILS,
        f"The noise level goes from {power(first['log10_noise_at_truth'])} at n = "
        f"{size(first['n'])} to {power(last['log10_noise_at_truth'])} at n = {size(last['n'])}. "
        f"There it falls as n^{rate:.2f} and is {10**ratio:#.3g} times sqrt(λ/n).",
    )


def _onset(flags: "pd.Series[bool]") -> int | None:
    """The least n from which every flag is set, given flags by rising n."""
    unbroken = flags[::-1].cummin()[::-1]
    return int(unbroken.index[unbroken].min()) if unbroken.any() else None


def _from(n: int | None) -> str:
    return f"from n = {size(n)}" if n else "nowhere on this grid"


def _collapses(e: Evidence) -> Finding:
    e.require_trend()
    exact = e.rows("optima", loss="squared_error", method="exact", status="ok")
    if exact.empty:
        raise Untestable("The exact search found no optimum.")
    shift = exact["log10_lambda_opt"] - np.log10(e.lam)
    if shift.iloc[-1] < -2:
        return Finding(HOLDS, f"The exact λ_opt falls to {power(shift.iloc[-1])} times λ.")
    onsets = {
        int(str(draws)): _onset(rows.set_index("n")["share_collapsed"] >= 0.5)
        for draws, rows in e.rows("collapse").groupby("draws")
    }
    fresh = e.rows("optima", loss="squared_error", method="fresh_draws")
    astray = (fresh["log10_lambda_opt"] - np.log10(e.lam)).abs().groupby(fresh["n"]).median() > 1
    seen = [n for n in onsets.values() if n]
    reached = e.last("population")["n"] >= 10 * min(onsets) * e.lam
    if len(set(onsets.values())) > 1:
        closing = "The collapse moves with the number of draws, so it belongs to the method."
    else:
        closing = "This grid cannot test whether the collapse moves with the number of draws."
    return Finding(
        "Only under Monte Carlo" if seen else FAILS if reached else UNTESTED,
        f"The exact λ_opt equals λ at all {len(exact)} sample sizes with an optimum, to a relative "
        f"{_bound(np.abs(10**shift - 1).max())}. On a fixed sample it collapses "
        + "; ".join(f"{_from(n)} with {size(draws)} draws" for draws, n in onsets.items())
        + f". {closing} With {size(fresh['draws'].iloc[0])} fresh draws, the post's method, the "
        f"median λ_opt is more than tenfold off {_from(_onset(astray))}.",
    )


def _bound(error: float) -> str:
    """An error as the power of ten above it, and no finer than rounding differs by machine."""
    return power(np.ceil(np.log10(max(error, 1e-9))))


def _slow_raises(e: Evidence) -> Finding:
    e.require_effect()
    population = e.tables["population"]
    both = select(population, scaling=e.scaling).merge(
        select(population, scaling=e.other("constant")), on=MODEL[1:], suffixes=("", "_0")
    )
    rise = (both["log10_noise_at_truth"] - both["log10_noise_at_truth_0"])[
        both["sigma"] > both["sigma_0"]
    ]
    rise = rise[rise.abs() > 1e-13]
    if rise.empty:
        raise Untestable("The slow σ_n never exceeds the constant one by enough to matter.")
    slow, constant = e.last("population"), e.last("population", scaling=e.other("constant"))
    higher = int((rise > 0).sum())
    return Finding(
        HOLDS if higher == len(rise) else PARTLY if higher else FAILS,
        f"It is higher in {higher} of {len(rise)} cells and lower in {len(rise) - higher}, by at "
        f"most {100 * np.abs(10**rise - 1).max():.2g}%. What the post calls a harder problem shows "
        f"in the share of the risk that the truth saves over predicting 0: at n = "
        f"{size(slow['n'])} that is {power(slow['log10_gain_over_zero'])}, against "
        f"{power(constant['log10_gain_over_zero'])} unscaled.",
    )


def _rapid_returns(e: Evidence) -> Finding:
    e.require_trend()
    e.require_effect()
    rapid, slow = (_rate(e.rows("population", scaling=s)) for s in (e.scaling, e.other("slow")))
    last, best = e.last("population"), e.last("best_s")
    fits = e.last("performance", estimator="cross_entropy")
    return Finding(
        FAILS if rapid > _FAST else HOLDS if slow > _FAST else PARTLY,
        f"The noise level falls as n^{rapid:.2f}, against n^{slow:.2f} under slow scaling"
        + (", so the fast decrease never left. " if max(rapid, slow) <= _FAST else ". ")
        + f"At n = {size(last['n'])}, s is {abs(e.theta) * last['sigma']:.4g} where the best s is "
        f"{best['best_s']:.4g} and sqrt(2 ln(n/λ)) is {best['sqrt_2_log_n_over_lambda']:.4g}. The "
        f"standard error of θ there is {power(last['log10_se_theta'])}, and the classes are "
        f"separated in {fits['share_separated']:.1%} of {fits['replicates']} samples.",
    )


def _formula_matters(e: Evidence) -> Finding:
    if len(e.calibrations) < 2:
        raise Untestable("It needs both calibrations.")
    rows = e.rows("population", calibration="lognormal")
    rows = rows[rows["n"] >= 10 * e.lam]
    if rows.empty:
        raise Untestable("It needs a sample size of at least 10 λ.")
    short = rows["log10_expected_positives"] < np.log10(e.lam / 2)
    worst = rows.iloc[int(rows["log10_expected_positives"].argmin())]
    return Finding(
        FAILS if short.iloc[-1] else PARTLY if short.any() else HOLDS,
        f"The formula leaves under half of λ at {short.sum()} of {len(rows)} sample sizes. The "
        f"fewest expected positives are {power(worst['log10_expected_positives'])}, at n = "
        f"{size(worst['n'])}.",
    )


def _which_is_larger(e: Evidence) -> Finding:
    optima = e.tables["optima"]
    exact = select(optima, method="exact", status="ok")
    if exact.empty:
        raise Untestable("The exact search found no optimum.")
    gap = (exact["log10_noise_level"] - exact["log10_noise_at_truth"]).abs().max()
    fixed = select(optima, method="fixed_sample", status="ok").merge(
        exact[[*MODEL, "loss", "log10_noise_at_truth"]],
        on=[*MODEL, "loss"],
        suffixes=("", "_exact"),
    )
    below = (fixed["log10_noise_level"] <= fixed["log10_noise_at_truth"]).sum()
    above = (fixed["log10_true_noise_at_opt"] >= fixed["log10_noise_at_truth_exact"]).sum()
    fits = e.last("performance", estimator="cross_entropy")
    return Finding(
        "They are equal" if gap < 1e-9 else "They differ",
        f"Their logarithms agree to {_bound(gap)} in the {len(exact)} of "
        f"{len(select(optima, method='exact'))} exact searches that found an optimum: the truth "
        f"is a candidate, and both losses are proper. Of {len(fixed)} fixed samples with an "
        f"optimum, the minimum lies below the truth's loss in {below}, and the fitted model's true "
        f"risk lies above the noise level in {above}. For {e.scaling} scaling at n = "
        f"{size(fits['n'])}, n times maximum likelihood's mean excess risk in nats is "
        f"{measured(fits, 'excess_cross_entropy', fits['n'])}; large-sample theory gives 1.",
    )


CLAIMS = [
    Claim(
        1,
        "Unscaled, the noise level goes to 0",
        "The exact noise level falls at least as fast as n^-0.25 between the two largest n.",
        ("{}",),
        _vanishes,
        "constant",
    ),
    Claim(
        2,
        "Unscaled, λ_opt goes to 0",
        "λ_opt has collapsed when it is below λ/100. The claim holds if the exact λ_opt collapses, "
        "and only under Monte Carlo if at least half of the fixed samples do, from some n onwards. "
        "Ruling that out takes an n of ten times draws × λ.",
        ("{}", "collapse"),
        _collapses,
        "constant",
    ),
    Claim(
        3,
        "Slow scaling raises the noise level",
        "The exact noise level is above the constant scaling's wherever σ_n is, under each "
        "calibration.",
        ("scalings",),
        _slow_raises,
        "slow",
    ),
    Claim(
        5,
        "Under rapid scaling the fast decrease returns",
        "Between the two largest n, the noise level falls at least as fast as n^-0.25 under rapid "
        "scaling and not under slow. It holds in part if it does so under both.",
        ("{}", "rescaling", "statuses"),
        _rapid_returns,
        "rapid",
    ),
    Claim(
        6,
        "The formula for κ hardly matters",
        "The lognormal formula leaves at least λ/2 expected positives at every n of 10 λ or more. "
        "It holds in part if that is so at the largest n.",
        ("{}",),
        _formula_matters,
        "each",
    ),
    Claim(
        7,
        "Which is larger, the noise level or the noise at truth?",
        "They are equal if their base-10 logarithms agree to 1e-9 in every exact search.",
        ("{}",),
        _which_is_larger,
        "pooled",
    ),
]
