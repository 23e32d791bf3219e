"""The evidence on a claim: the tables as one scenario sees them.

Asking for a table or a comparison that the run lacks raises Untestable, which becomes the verdict
"Not testable".
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from noiselevel.estimators.status import Status
from noiselevel.report.tables import select
from noiselevel.report.wording import listed
from noiselevel.study.outputs import ANALYSES
from noiselevel.study.scenario import Scaling
from noiselevel.study.tables import ESTIMATES, Tables, resting

Record: TypeAlias = "pd.Series[Any]"  # one row of a table
COMPARED_LOSSES = ("squared_error", "cross_entropy")  # the two that the sources discuss
ROUNDING = 1e-9  # logarithms that are closer than this count as equal


class Untestable(Exception):
    """The settings cannot test a claim; the message says what they lack."""


@dataclass(frozen=True)
class Evidence:
    tables: Tables  # narrowed to the scenario, but with every scaling and calibration
    key: dict[str, Any]  # the scenario, by its columns
    scalings: dict[str, Scaling]

    @property
    def scaling(self) -> Scaling:
        return self.scalings[self.key["scaling"]]

    @property
    def theta(self) -> float:
        return float(self.key["theta"])

    @property
    def well_specified(self) -> bool:
        """Whether the truth has the link of the fitted model."""
        return bool(self.key["link"] == "logit")

    @property
    def lam(self) -> str:
        """The symbol for the target number of positives: "λ_n" if it changes with n, else "λ"."""
        return "λ_n" if self.scaling.lambda_power else "λ"

    def table(self, name: str) -> pd.DataFrame:
        if name not in self.tables:
            (analysis,) = (analysis for analysis, made in ANALYSES.items() if name in made)
            raise Untestable(f"A verdict needs the {analysis} analysis.")
        return self.tables[name]

    def rows(self, table: str, **values: object) -> pd.DataFrame:
        """This scenario's rows with these values, indexed by rising n."""
        found = self.table(table)
        own = {column: value for column, value in self.key.items() if column in found}
        matches = [found[column].to_numpy() == value for column, value in (own | values).items()]
        rows = found.loc[np.all(matches, axis=0)].sort_values("n", kind="stable")
        return rows.set_index("n", drop=False).rename_axis(None)

    def exact(self, column: str) -> pd.DataFrame:
        """The rows of population.csv that have a value in this column."""
        rows = self.rows("population").dropna(subset=column)
        if rows.empty:
            raise Untestable("No best logistic line was found at any sample size.")
        return rows

    def optimum(self, loss: str) -> pd.DataFrame:
        """A loss's exact `theta_opt`, `log10_noise_level` and `log10_noise_at_truth`, by n.

        Under logit, population.csv takes the truth for the optimum, so a search is preferred.
        """
        columns = ["theta_opt", "log10_noise_level", "log10_noise_at_truth"]
        if "optima" in self.tables:
            return self.rows("optima", method="exact", loss=loss, status=Status.OK)[columns]
        at_truth = "log10_noise_at_truth" if loss == "squared_error" else f"log10_{loss}_at_truth"
        rows = self.rows("population")[[f"theta_opt_{loss}", f"log10_noise_level_{loss}", at_truth]]
        return rows.set_axis(columns, axis="columns").dropna()

    def simulated(self, estimator: str, **values: object) -> pd.DataFrame:
        """An estimator's performance with X as the only predictor, which is the claims' model."""
        return self.rows("performance", estimator=estimator, null_predictors=0, **values)

    def lacking(self, *estimators: str) -> str:
        """What the settings must add before these estimators can be quoted. Empty if nothing."""
        table = self.table("performance")
        absent = [name for name in estimators if select(table, estimator=name).empty]
        needs = [f"{listed(absent)} among the estimators"] if absent else []
        if select(table, null_predictors=0).empty:
            needs.append("0 among the values of null_predictors")
        return ", and ".join(needs)

    def under(self, kind: str) -> Self:
        """The same scenario under a scaling of another regime."""
        other = counterpart(self.scaling, kind, self.scalings.values())
        if other is None:
            mixed = len({scaling.lambda_power for scaling in self.scalings.values()}) > 1
            same = " with the same lambda_power" if mixed else ""
            raise Untestable(f"A verdict needs a {kind} scaling{same} to compare with.")
        return replace(self, key=self.key | {"scaling": other.name})

    def exact_beside(self, other: Self, column: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The rows of `exact` for this scenario and another, at the sizes that both have."""
        return self.exact(column).align(other.exact(column), join="inner", axis="index")

    def require_effect(self) -> None:
        if self.theta == 0:
            raise Untestable("With θ = 0, rescaling changes nothing in the data.")


def for_trend(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows at the largest n and at half of it or less. Raises Untestable if fewer than two."""
    largest = rows["n"].max()
    apart = rows[(rows["n"] == largest) | (rows["n"] <= largest / 2)]
    if len(apart) < 2:
        raise Untestable(
            "A verdict needs exact values at two sample sizes, one at least twice the other."
        )
    return apart


def is_reliable(performance: pd.DataFrame) -> "pd.Series[bool]":
    """For each row of performance.csv, whether at least half of the samples, and 50, gave an RMSE.

    Both thresholds are judgements.
    """
    enough = (performance[ESTIMATES] >= 0.5) & (resting(performance, ESTIMATES) >= 50)
    return enough & performance["rmse"].notna()


def regime(scaling: Scaling) -> str:
    """The post's name for how fast a scaling grows: "constant", "slow" or "rapid", else "other".

    Slow growth is below (ln n)^0.5, and rapid growth above.
    """
    growth = (scaling.power, scaling.log_power)
    if growth == (0, 0):
        return "constant"
    if growth > (0, 0.5):
        return "rapid"
    return "slow" if (0, 0) < growth < (0, 0.5) else "other"


def counterpart(scaling: Scaling, kind: str, among: Iterable[Scaling]) -> Scaling | None:
    """A scaling of the regime `kind` whose λ_n grows alike, and if possible of the same scale.

    It is None if `among` has no such scaling.
    """
    alike = [s for s in among if regime(s) == kind and s.lambda_power == scaling.lambda_power]
    return min(alike, key=lambda s: (s.scale != scaling.scale, s.scale != 1), default=None)
