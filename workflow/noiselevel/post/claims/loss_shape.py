"""Claims 10 and 11, from the note on squared error. They hold or fail whatever the model."""

import math

import pandas as pd

from noiselevel.post.claims.claim import FAILS, HOLDS, Finding, claim
from noiselevel.post.claims.evidence import COMPARED_LOSSES, Evidence
from noiselevel.post.claims.setups import labels
from noiselevel.report.tables import select
from noiselevel.report.wording import listed, loss_label, number, size
from noiselevel.study.scenario import KEY

_MOST_LISTED = 6


def _curves(e: Evidence) -> pd.DataFrame:
    curves = e.table("loss_curves")
    return curves[curves["loss"].isin(COMPARED_LOSSES)]


@claim(
    10,
    "Squared error is the Gaussian likelihood, cross-entropy the Bernoulli one",
    "Each loss is compared with SciPy's negative log density, over a range of predictions: "
    "squared error with a Gaussian of variance 1/2, and cross-entropy with a Bernoulli. The "
    "claim holds if each difference is a constant.",
    ("convexity",),
    shared_by=tuple(KEY),
)
def likelihoods(e: Evidence) -> Finding:
    curves = _curves(e)
    gap = (curves["negative_log_likelihood"] - curves["value"]).groupby(curves["loss"])
    varying = [
        loss_label(str(loss)) for loss, width in (gap.max() - gap.min()).items() if width > 1e-9
    ]
    if varying:
        return Finding(FAILS, f"The difference changes with the prediction for {listed(varying)}.")
    return Finding(
        HOLDS,
        f"The difference is a constant {gap.mean()['cross_entropy']:z.4f} for cross-entropy. For "
        f"squared error it is a constant {gap.mean()['squared_error']:z.4f}, and the Gaussian's "
        f"normalising term, ln sqrt(2π × variance), is {math.log(math.pi) / 2:.4f}. The note "
        "prints that term without its square root, which does not affect its conclusion.",
    )


@claim(
    11,
    "Squared error through a sigmoid is not convex",
    "The claim holds if the second derivative of squared error with respect to the logit is "
    "negative somewhere, while that of cross-entropy never is.",
    ("convexity", "minima"),
    shared_by=tuple(KEY),
)
def not_convex(e: Evidence) -> Finding:
    concave = _curves(e).query("second < 0")
    losses = sorted(set(concave["loss"]))
    if losses != ["squared_error"]:
        which = listed(map(loss_label, losses)) if losses else "neither loss"
        return Finding(FAILS, f"The second derivative is negative somewhere for {which}.")
    edge = 1 / (1 + math.exp(-concave["logit"].max()))
    minima = select(e.table("loss_surfaces"), loss="squared_error", kind="minimum")
    return Finding(
        HOLDS,
        f"A positive's squared error is concave wherever its predicted probability is below "
        f"{edge:.2f}.",
        _concave_shares(e.table("population")),
        "On one sample, chosen to show this, squared error has separate minima at the slopes "
        f"{listed(map(number, sorted(minima['slope'])))}.",
    )


def _concave_shares(population: pd.DataFrame) -> str:
    n = population["n"].max()
    rows = select(population, n=n).sort_values("calibration", kind="stable")  # exact comes first
    columns = [column for column in KEY if column != "calibration"]
    rows = rows.drop_duplicates(columns).sort_index()
    shares = [f"{share:.1%}" for share in rows["concave_share"]]
    if len(set(shares)) == 1:
        found = shares[0]
    elif len(rows) > _MOST_LISTED:
        low, high = rows["concave_share"].agg(["min", "max"])
        found = f"from {low:.1%} to {high:.1%}, depending on the model"
    else:
        setups = labels([dict(zip(columns, row, strict=True)) for row in rows[columns].to_numpy()])
        found = listed(f"{share} ({setup})" for share, setup in zip(shares, setups, strict=True))
    return f"At n = {size(n)}, the share of positives whose true probability is so low is {found}."
