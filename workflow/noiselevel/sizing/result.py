"""The result of `size`: its answer as attributes, tables and files.

Pandas and matplotlib are imported late, since a plain run needs neither and they are slow to load.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from noiselevel.metrics.intervals import Estimate
from noiselevel.report.notebook import html_summary
from noiselevel.sizing.aims import Aim, Power, riley_for
from noiselevel.sizing.answer import Answer, Comparison
from noiselevel.sizing.description import Performance, Spread
from noiselevel.sizing.formulas import RileyCriteria
from noiselevel.sizing.given_size import Downsampled, NetBenefit, PowerAt
from noiselevel.sizing.safeguards import fits_for
from noiselevel.sizing.summary import summarise
from noiselevel.sizing.trials import rounded_up

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_CURVE_MULTIPLES = 2 ** np.linspace(-2, 2, 9)  # of n
_TABLES = ("performance.csv", "model.csv", "comparisons.csv")


def result_files(has_n: bool, aims: Sequence[Aim], has_thresholds: bool) -> list[str]:
    """The names of the files that `size` writes. Each CSV is named for a SampleSize attribute."""
    wanted = {
        "downsampling.csv": has_n,
        "thresholds.csv": has_thresholds,
        "power_curve.csv": has_n and any(isinstance(aim, Power) for aim in aims),
    }
    always = ["summary.txt", "curve.csv", "figure.pdf", "figure.png", *_TABLES]
    return [*always, *(name for name, is_wanted in wanted.items() if is_wanted)]


class SampleSize:
    """What `sample_size` found: the number of rows, and how a model of that size behaves.

    The tables have the columns of the files that ``noiselevel size`` writes. One that does not
    apply is empty.

    Attributes
    ----------
    n : int
        The rows needed, or the `n` that was given. If a pilot is too small to fix the size within a
        factor of two, it is the top of the range, and the tables, `auc` and `prevalence` are for
        the population that needs so many rows.
    n_low, n_high : int
        Its 95% Monte Carlo interval, which has no width if `n` was given.
    events : float
        The events expected in `n` rows.
    samples : int
        How many samples the search took.
    prevalence : float
        The population's event rate.
    terms : int
        The number of the population's terms.
    pilot_range : object or None
        For a pilot, its `auc` with the `value`, `low` and `high`, and the sizes `at_low_auc` and
        `at_high_auc`. Each size has `n`, `n_low` and `n_high`, or is None.
    allowance : object or None
        If a pilot is too small to fix the size: the `n` that its own estimates would need, and the
        `least` size in the range.
    separation : object or None
        If separation drives the answer: its `chance`, the `rare_terms` with their own chances,
        and the size for `firth`.
    without_safeguards : SampleSize or None
        If a safeguard failed at the first answer, the result at that size.

    Examples
    --------
    >>> import noiselevel
    >>> size = noiselevel.sample_size(prevalence=0.01, odds_ratio=2, n=3000, progress=False)
    >>> size.n, round(size.events), round(size.auc, 2)
    (3000, 30, 0.69)
    """

    def __init__(self, answer: Answer) -> None:
        self._answer, self._simulation = answer, answer.simulation
        population, found = answer.simulation.population, answer.found
        self.n = answer.n
        self.n_low = found.crossing.low if found else self.n  # the 95% Monte Carlo interval
        self.n_high = found.crossing.high if found else self.n
        self.events = self.n * population.prevalence  # expected
        self.samples = found.samples if found else 0  # that the search took
        self.prevalence, self.terms = population.prevalence, population.predictors
        self.pilot_range, self.separation = answer.pilot_range, answer.separation
        self.allowance = answer.allowance
        first = answer.without_safeguards
        self.without_safeguards = SampleSize(first) if first else None

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        return html_summary(self.summary)

    @property
    def auc(self) -> float:
        """The AUC of the population's true risks."""
        return self._simulation.population.auc

    @property
    def riley(self) -> RileyCriteria:
        """The rows by Riley's criteria for `shrinkage`, `optimism` and `overall_risk`.

        It also has their largest, `n`, and the `r_squared` that they assume.
        """
        return riley_for(self._simulation.population, self._answer.aims)

    @property
    def detectable_odds_ratio(self) -> Estimate:
        """With `n` and `power`, the odds ratio that has that power: its `value`, `low` and `high`.

        They are NaN if it was not asked for, or if there is none.
        """
        if (detectable := self._answer.detectable) is None:
            return Estimate()
        value, *ends = _odds_ratios(detectable.log_odds_ratio)
        return Estimate(value, *sorted(ends))

    @cached_property
    def summary(self) -> str:
        """The text that the command prints."""
        return summarise(self._answer)

    @cached_property
    def performance(self) -> "pd.DataFrame":
        """The power, precision and calibration at `n`, with their Monte Carlo intervals."""
        rows = list(self._answer.performance.values())
        if detectable := self._answer.detectable:
            samples = sum(rung.samples for rung in detectable.curve)
            rows.append(Performance("detectable_odds_ratio", *self.detectable_odds_ratio, samples))
        return _table(rows, Performance._fields).astype({"met": "boolean"})

    @cached_property
    def model(self) -> "pd.DataFrame":
        """How the fitted model varies between samples of `n` rows."""
        rows = list(self._answer.model.values())
        if effect := self._answer.model.get("log_odds_ratio"):
            rows.insert(0, Spread("odds_ratio", *_odds_ratios(effect[1:])))
        return _table(rows, Spread._fields)

    @cached_property
    def comparisons(self) -> "pd.DataFrame":
        """The sizes that formulas and rules of thumb would give."""
        return _table(self._answer.comparisons, Comparison._fields)

    @cached_property
    def thresholds(self) -> "pd.DataFrame":
        """With `n` and `thresholds`, the net benefit of acting at each risk."""
        return _table(self._answer.net_benefits, NetBenefit._fields)

    @cached_property
    def downsampling(self) -> "pd.DataFrame":
        """With `n`, what is lost by keeping only some of the commoner class."""
        return _table(self._answer.downsampled or (), Downsampled._fields)

    @cached_property
    def power_curve(self) -> "pd.DataFrame":
        """With `n` and `power`, the power at other odds ratios."""
        detectable = self._answer.detectable
        table = _table(detectable.curve if detectable else (), PowerAt._fields)
        table.insert(0, "odds_ratio", _odds_ratios(table["log_odds_ratio"]))
        return table

    @cached_property
    def curve(self) -> "pd.DataFrame":
        """A row for each aim at sizes around n, from new samples that check the search.

        It takes as long as the search, so it is simulated on first use.
        """
        import pandas as pd

        simulation, aims = self._simulation, self._answer.aims
        simulation.progress.stage = "Simulating the curve"
        around = np.maximum(self.n * _CURVE_MULTIPLES, simulation.population.least_n)
        sizes = {self.n if n == self.n else rounded_up(n) for n in around}
        by_size = {
            n: fits_for(simulation, aims, n, simulation.samples_to_describe(n), "answer")
            for n in filter(simulation.can_draw, sorted(sizes))
        }
        return pd.DataFrame(
            {"aim": aim.name, "n": n, "events": n * self.prevalence, "target": aim.target}
            | aim.estimate(fits)._asdict()
            | {"no_estimate": np.mean(np.isnan(fits[aim.column])), "samples": len(fits["status"])}
            for aim in aims
            for n, fits in by_size.items()
        )

    def plot(self) -> "Figure":
        """Draw each aim against the number of rows, from `curve`.

        Returns
        -------
        matplotlib.figure.Figure
            A notebook shows it, and its ``savefig`` writes it to a file.
        """
        from noiselevel.report.plots.files import drawn
        from noiselevel.sizing.figure import page

        return drawn(partial(page, self.curve, self._answer))

    def write(self, folder: Path) -> None:
        """Write the summary, the tables and the figure, as the `out` of `sample_size` does.

        Parameters
        ----------
        folder : pathlib.Path
            A folder that exists. Its files of the same names are replaced.
        """
        from noiselevel.report.plots.files import save
        from noiselevel.sizing.figure import page

        answer = self._answer
        (folder / "summary.txt").write_text(self.summary, encoding="utf-8")
        asked = [aim for aim in answer.aims if aim.is_asked]
        for name in result_files(not answer.found, asked, bool(answer.net_benefits)):
            if (path := folder / name).suffix == ".csv":
                table = getattr(self, path.stem)
                table.to_csv(path, index=False, lineterminator="\n", float_format="%.6g")
        save(partial(page, self.curve, answer), folder / "figure.pdf", folder / "figure.png")


def _table(rows: Iterable[tuple[Any, ...]], columns: Sequence[str]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(list(rows), columns=list(columns))


def _odds_ratios(logs: Iterable[float]) -> list[float]:
    with np.errstate(over="ignore"):
        return np.exp(np.fromiter(logs, float)).tolist()
