"""terms.csv: how well each term's coefficient is estimated, and how often it has an estimate."""

from collections.abc import Iterator

import numpy as np

from noiselevel.numerics.arrays import Z95
from noiselevel.populations.weighted_rows.population import RowPopulation
from noiselevel.simulation.replicates import (
    COEFFICIENTS,
    LINES,
    RATIOS,
    STANDARD_ERRORS,
    Columns,
    are_classifiers,
)
from noiselevel.study.running_means import RunningMeans
from noiselevel.study.scenario import Row


class TermTable:
    """Gathers each term's bias, RMSE, coverage and power over one estimator's fits at one n.

    Coverage and power are those of Wald's 95% interval, or of the profile likelihood's. Power is
    over all of the samples, since a term with no estimate is not found. The others are over those
    in which the term has one.
    """

    def __init__(self, population: RowPopulation) -> None:
        self._terms, self._targets = population.terms, population.coefficients[1:]
        self._errors, self._squares, self._covered, self._rejected, self._kept = (
            RunningMeans(len(self._terms)) for _ in range(5)
        )
        self._samples = 0

    @np.errstate(over="ignore", invalid="ignore")  # a user's function may return any number
    def add(self, fits: Columns) -> None:
        slopes, margins = fits[COEFFICIENTS][:, 1:], Z95 * fits[STANDARD_ERRORS]
        self._samples += len(slopes)
        errors = slopes - self._targets
        self._errors.add(errors)
        self._squares.add(errors**2)
        from_zero, from_target = np.abs(slopes), np.abs(errors)
        if RATIOS in fits:
            (from_zero, from_target), margins = fits[RATIOS].swapaxes(0, 1), np.square(Z95)
        self._covered.add(np.heaviside(margins - from_target, 1))
        linear = ~are_classifiers(fits)
        self._rejected.add((from_zero > margins)[linear].astype(float))
        self._kept.add((np.abs(fits[LINES][linear, 1:]) > 0).astype(float))

    def rows(self) -> Iterator[Row]:
        rmse = np.sqrt(self._squares.mean)
        with np.errstate(invalid="ignore"):  # infinite values have no spread
            rmse_mcse = self._squares.mcse / np.where(rmse == 0, 1, 2 * rmse)
        # An estimator with no standard errors has no test, and so no power.
        tests = np.where((self._covered.count > 0) | (self._errors.count == 0), 1, np.nan)
        columns = {
            "target": self._targets,
            "bias": self._errors.mean,
            "bias_mcse": self._errors.mcse,
            "rmse": rmse,
            "rmse_mcse": rmse_mcse,
            "coverage": self._covered.mean,
            "coverage_mcse": self._covered.mcse_of_share,
            "power": tests * self._rejected.mean,
            "power_mcse": tests * self._rejected.mcse_of_share,
            "estimate_share": self._errors.count / self._samples,
            "kept_share": self._kept.mean,
        }
        for place, term in enumerate(self._terms):
            yield {"term": term} | {name: float(values[place]) for name, values in columns.items()}
