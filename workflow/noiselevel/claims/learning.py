"""Claims about learning θ, and about the choice of loss."""

import numpy as np
import pandas as pd

from noiselevel.claims.evidence import (
    FAILS,
    HOLDS,
    PARTLY,
    Claim,
    Evidence,
    Finding,
    Untestable,
    measured,
    power,
    size,
)
from noiselevel.tables import MODEL, select

_LOSSES = ("cross_entropy", "squared_error")


def _slow_rescues(e: Evidence) -> Finding:
    e.require_trend()
    unscaled = e.other("constant")
    slow = e.rows("population")["log10_se_theta"].to_numpy()
    constant = e.last("population", scaling=unscaled)
    if e.last("population")["sigma"] <= constant["sigma"]:
        raise Untestable("At the largest n, the slow σ_n does not exceed the constant one.")
    lower, falling = slow[-1] < constant["log10_se_theta"] + np.log10(0.9), slow[-1] < slow[-2]
    fits = [
        e.last("performance", scaling=s, estimator="cross_entropy") for s in (e.scaling, unscaled)
    ]
    return Finding(
        HOLDS if lower and falling else PARTLY if lower else FAILS,
        f"At n = {size(constant['n'])} the standard error of θ is {power(slow[-1])} and "
        f"{'falling' if falling else 'rising'}, against {power(constant['log10_se_theta'])} "
        f"unscaled. In samples, maximum likelihood's RMSE is {measured(fits[0], 'rmse')} against "
        f"{measured(fits[1], 'rmse')}. What changes is the information in each positive, not the "
        f"noise level.{_wandering(e, unscaled)}",
    )


def _wandering(e: Evidence, unscaled: str) -> str:
    """What the post may have seen: a larger s keeps a noisy search on course for longer."""
    runs = select(_fresh_runs(e, positives=100), loss="squared_error")
    errors = (runs["theta_opt"] - e.theta).abs().groupby(runs["scaling"]).median()
    if not {e.scaling, unscaled} <= set(errors.index):
        return ""
    return (
        " Under the post's method, where the draws expect 100 positives or more, the median error "
        f"in θ is {errors[e.scaling]:.2g} against {errors[unscaled]:.2g}."
    )


def _fresh_runs(e: Evidence, positives: int) -> pd.DataFrame:
    """The noisy searches whose draws expect at least this many positives."""
    runs = select(e.tables["optima"], method="fresh_draws").merge(e.tables["population"], on=MODEL)
    expected = runs["log10_expected_positives"] + np.log10(runs["draws"] / runs["n"])
    return runs[expected > np.log10(positives) - 0.01]


def _loss_matters(e: Evidence) -> Finding:
    exact = e.rows("optima", method="exact", status="ok")
    optimum = (
        exact.pivot(index="n", columns="loss", values="theta_opt").reindex(columns=_LOSSES).dropna()
    )
    fits = {loss: e.rows("performance", estimator=loss).set_index("n") for loss in _LOSSES}
    enough = [(rows["share_ok"] >= 0.5) & (rows["replicates_ok"] >= 50) for rows in fits.values()]
    usable = enough[0].index[enough[0] & enough[1]]
    if optimum.empty or usable.empty:
        raise Untestable("It needs an n at which both losses fit most samples, and at least 50.")
    n = usable.max()
    entropy, squared = (rows[rows.index == n].iloc[0] for rows in fits.values())
    same = np.allclose(optimum[_LOSSES[0]], optimum[_LOSSES[1]], rtol=1e-6, atol=1e-6)
    efficiency = e.last("population", n=n)["log10_squared_error_efficiency"]
    alike = efficiency >= np.log10(0.8) and squared["rmse"] <= 1.25 * entropy["rmse"]
    return Finding(
        FAILS if not same else HOLDS if alike else PARTLY,
        f"The population optimum is {'the same' if same else 'different'}. At n = {size(n)}, "
        f"squared error's efficiency with many positives would be {power(efficiency)}. With this "
        f"λ, its RMSE is {measured(squared, 'rmse')} against cross-entropy's "
        f"{measured(entropy, 'rmse')}, its bias {measured(squared, 'bias')} against "
        f"{measured(entropy, 'bias')}, and its coverage {measured(squared, 'coverage')} against "
        f"{measured(entropy, 'coverage')}.",
    )


def _harder(e: Evidence) -> Finding:
    runs = [select(_fresh_runs(e, positives=10), loss=loss) for loss in _LOSSES]
    if len(runs[0]) < 5:
        raise Untestable("It needs five searches whose draws expect ten positives or more.")
    if max(rows["evaluations"].max() for rows in runs) < 200:
        raise Untestable("It needs a budget of 200 evaluations, for the searches to settle.")
    errors = [(rows["theta_opt"] - e.theta).abs().median() for rows in runs]
    failures = [int((rows["status"] != "ok").sum()) for rows in runs]
    evaluations = [rows["evaluations"].mean() for rows in runs]
    harder = [
        errors[0] > 1.5 * errors[1],
        failures[0] > failures[1] + 0.1 * len(runs[0]),
        evaluations[0] > 1.5 * evaluations[1],
    ]
    return Finding(
        HOLDS if harder[0] else PARTLY if any(harder) else FAILS,
        f"Over {len(runs[0])} searches with each loss, the median error in θ is {errors[0]:.2g} "
        f"under cross-entropy and {errors[1]:.2g} under squared error. They end on a bound or "
        f"without positives {failures[0]} and {failures[1]} times, and use {evaluations[0]:.0f} "
        f"and {evaluations[1]:.0f} evaluations on average. The post's optimiser is not known, and "
        "may have behaved otherwise.",
    )


def _likelihoods(e: Evidence) -> Finding:
    curves = e.tables["loss_curves"]
    gap = (curves["negative_log_likelihood"] - curves["value"]).groupby(curves["loss"])
    constant = (gap.max() - gap.min()).max() < 1e-9
    return Finding(
        HOLDS if constant else FAILS,
        f"The differences are {'constant' if constant else 'not constant'}: "
        f"{abs(gap.mean()['cross_entropy']):.4f} for cross-entropy, and "
        f"{gap.mean()['squared_error']:.4f} for squared error, where ln sqrt(2πσ²) is "
        f"{np.log(np.pi) / 2:.4f}. The note prints the Gaussian constant without its square root, "
        "which does not affect its conclusion.",
    )


def _not_convex(e: Evidence) -> Finding:
    concave = e.tables["loss_curves"].query("second < 0")
    if set(concave["loss"]) != {"squared_error"}:
        return Finding(FAILS, f"The losses with a concave part are {sorted(set(concave['loss']))}.")
    population = select(e.tables["population"], calibration=e.calibration)
    largest = select(population, n=population["n"].max())
    minima = select(e.tables["loss_surfaces"], loss="squared_error", kind="minimum")
    edge = 1 / (1 + np.exp(-concave["logit"].max()))
    slopes = " and ".join(f"{slope:.3g}" for slope in sorted(minima["slope"]))
    shares = ", ".join(
        f"{share:.1%} ({name})"
        for name, share in zip(largest["scaling"], largest["concave_share"], strict=True)
    )
    return Finding(
        HOLDS,
        f"A positive's squared error is concave wherever its prediction is below "
        f"{edge:.2f}. At n = {size(largest['n'].iloc[0])}, the "
        f"share of positives that the truth puts there is {shares}. On the plotted sample, chosen "
        f"to show this, it has minima at the slopes {slopes}.",
    )


CLAIMS = [
    Claim(
        4,
        "Slow scaling rescues learning θ",
        "At the largest n, the asymptotic standard error of θ is at least 10% below the constant "
        "scaling's and still falling. It holds in part if it is that low and no longer falling.",
        ("scalings", "error"),
        _slow_rescues,
        "slow",
    ),
    Claim(
        8,
        "The choice of loss hardly matters",
        "Both losses have the same population optimum, and at the largest n where both fit most "
        "samples, squared error has an efficiency of 0.8 or more and at most 1.25 times the RMSE. "
        "It holds in part if only the optimum is the same.",
        ("losses", "error", "coverage"),
        _loss_matters,
        "each",
    ),
    Claim(
        9,
        "Cross-entropy is harder to minimise",
        "Under one optimiser with fresh draws that expect ten positives or more, cross-entropy's "
        "median error in θ is over 1.5 times squared error's. It holds in part if it only fails "
        "more often (by a tenth of the searches) or needs 1.5 times the evaluations.",
        ("losses",),
        _harder,
        "pooled",
    ),
    Claim(
        10,
        "Squared error is the Gaussian likelihood, cross-entropy the Bernoulli one",
        "Over all logits, each loss differs by a constant from SciPy's negative log density: "
        "Gaussian with variance 1/2, and Bernoulli.",
        ("convexity",),
        _likelihoods,
        "once",
    ),
    Claim(
        11,
        "Squared error through a sigmoid is not convex",
        "Its second derivative in the logit is negative somewhere, and cross-entropy's nowhere.",
        ("convexity",),
        _not_convex,
        "pooled",
    ),
]
