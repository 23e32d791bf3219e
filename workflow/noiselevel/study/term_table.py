"""terms.csv: how well each term's coefficient is estimated, over the replicates that are ok."""

from collections.abc import Iterator

import numpy as np

from noiselevel.estimators.status import Status
from noiselevel.numerics.arrays import Z95
from noiselevel.populations.weighted_rows.population import RowPopulation
from noiselevel.simulation.replicates import COEFFICIENTS, STANDARD_ERRORS, Columns
from noiselevel.study.running_means import RunningMeans
from noiselevel.study.scenario import Row


class TermTable:
    """Gathers each term's bias, RMSE, coverage and power over one estimator's fits at one n.

    Coverage and power are those of Wald's 95% interval.
    """

    def __init__(self, population: RowPopulation) -> None:
        self._terms, self._targets = population.terms, population.coefficients[1:]
        self._errors, self._squares, self._covered, self._rejected = (
            RunningMeans(len(self._terms)) for _ in range(4)
        )

    @np.errstate(over="ignore", invalid="ignore")  # a user's function may return any number
    def add(self, fits: Columns) -> None:
        ok = fits["status"] == Status.OK
        slopes, margins = fits[COEFFICIENTS][ok, 1:], Z95 * fits[STANDARD_ERRORS][ok]
        errors = slopes - self._targets
        self._errors.add(errors)
        self._squares.add(errors**2)
        self._covered.add(np.heaviside(margins - np.abs(errors), 1))
        self._rejected.add(np.heaviside(np.abs(slopes) - margins, 0))

    def rows(self) -> Iterator[Row]:
        rmse = np.sqrt(self._squares.mean)
        with np.errstate(invalid="ignore"):  # infinite values have no spread
            rmse_mcse = self._squares.mcse / np.where(rmse == 0, 1, 2 * rmse)
        columns = {
            "target": self._targets,
            "bias": self._errors.mean,
            "bias_mcse": self._errors.mcse,
            "rmse": rmse,
            "rmse_mcse": rmse_mcse,
            "coverage": self._covered.mean,
            "coverage_mcse": self._covered.mcse_of_share,
            "power": self._rejected.mean,
            "power_mcse": self._rejected.mcse_of_share,
        }
        for place, term in enumerate(self._terms):
            yield {"term": term} | {name: float(values[place]) for name, values in columns.items()}
