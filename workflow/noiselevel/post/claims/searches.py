"""What the claims read from the Monte Carlo searches: their errors, and where λ_opt collapses."""

import numpy as np
import pandas as pd

from noiselevel.post.claims.evidence import Evidence
from noiselevel.post.quantities import COLLAPSED
from noiselevel.report.tables import select
from noiselevel.report.wording import size
from noiselevel.study.tables import MODEL

LEAST_BUDGET = 200  # evaluations, for a search to get far from its start; a judgement


def may_settle(searches: pd.DataFrame) -> bool:
    """Whether some search had at least `LEAST_BUDGET` evaluations, to get far from its start."""
    return bool(searches["evaluations"].max() >= LEAST_BUDGET)


def search_errors(
    optima: pd.DataFrame, population: pd.DataFrame, loss: str, least: int
) -> pd.DataFrame:
    """The searches on fresh draws, with the absolute `error` of each one's θ_opt.

    Only those whose draws expect at least `least` setups of each class are kept. The error is from
    the loss's own exact optimum, which under a wrong link is not θ.
    """
    target = f"theta_opt_{loss}"
    exact = population[[*MODEL, target, "log10_expected_positives"]].dropna()
    runs = select(optima, method="fresh_draws", loss=loss).merge(exact, on=MODEL)
    rate = 10 ** (runs["log10_expected_positives"] - np.log10(runs["n"]))
    rarer = runs["draws"] * np.minimum(rate, 1 - rate)
    runs = runs[rarer > 0.98 * least]  # a round count must not hang on its last digit
    return runs.assign(error=(runs["theta_opt"] - runs[target]).abs())


def log10_lambda_ratio(optima: pd.DataFrame) -> "pd.Series[float]":
    return optima["log10_lambda_opt"] - np.log10(optima["lambda_n"])


class PostsMethod:
    """A scenario's searches by the post's method: squared error, on fresh draws each time."""

    def __init__(self, e: Evidence) -> None:
        searches = e.rows("optima", loss="squared_error", method="fresh_draws")
        collapsed = log10_lambda_ratio(searches) < COLLAPSED
        self.draws = f"{size(searches['draws'].iloc[0])} fresh draws"
        self.settles = may_settle(searches)
        self.onset = _onset(collapsed.astype(float).groupby(level=0).mean())

    @property
    def outcome(self) -> str:
        """A phrase that says whether λ_opt collapses, and from which n."""
        if self.onset:
            return f"collapses from n = {size(self.onset)}"
        if not self.settles:
            return "is not given enough evaluations to show a collapse"
        return "has not collapsed at the largest n"


def fixed_onsets(e: Evidence) -> dict[int, int | None]:
    """The n at which λ_opt collapses on a fixed sample, for each number of draws in turn."""
    groups = e.rows("collapse").groupby("draws")
    return {int(str(draws)): _onset(rows["share_collapsed"]) for draws, rows in groups}


def _onset(shares: "pd.Series[float]") -> int | None:
    """The least n from which half or more of the searches collapse, at every larger n too."""
    unbroken = (shares >= 0.5)[::-1].cummin()[::-1]
    return int(unbroken.index[unbroken].min()) if unbroken.any() else None
