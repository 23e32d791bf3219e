"""Detect overdispersion in rows of events among trials, by Pearson's χ² about the main fit.

Overdispersed trials are not independent, so each row then becomes a group. The thresholds are
judgements, meant to pass over a slight excess.
"""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc, expit

from noiselevel.data.cases import dense_ranks, one_of_each, totals
from noiselevel.data.notices import Notice
from noiselevel.data.table import Table
from noiselevel.measurement.inference.assessment import Assessment

_OVERDISPERSED = 1.5  # times the binomial variance
_LEVEL = 1e-3
_EXPECTED = 1.0  # events, below which a row's Pearson residual is too skewed to use
_FEWEST_FREE = 8  # degrees of freedom, from which rows can serve as groups


def allow_for_dispersion(table: Table, main: Assessment) -> Table:
    """Return the table, with a notice and with its rows as groups if they are overdispersed."""
    design = main.design
    may_depend = table.options.trials is not None and not table.options.independent
    if not may_depend or table.group is not None or main.held_out is None:
        return table
    row = dense_ranks(table.source)
    q = expit(main.held_out.in_sample[design.place[one_of_each(row)]])
    trials, events = totals(row, table.count), totals(row, table.count * table.y)
    if table.options.prevalence is not None:  # back to the odds of the sample
        shift = np.log(events.sum() / (trials - events).sum()) - design.cases.log_odds
        q = q / (q + (1 - q) * np.exp(-shift))
    variance = trials * q * (1 - q)
    usable = variance >= _EXPECTED
    pearson = np.sum((events - trials * q)[usable] ** 2 / variance[usable])
    free = usable.sum() - len(design.terms)
    if free < 1 or pearson < _OVERDISPERSED * free or chdtrc(free, pearson) > _LEVEL:
        return table
    details = {"dispersion": pearson / free, "grouped": free >= _FEWEST_FREE}
    table = replace(table, notices=[*table.notices, Notice("overdispersion", details=details)])
    if free < _FEWEST_FREE:
        return table
    group = dense_ranks(table.pattern, trials[row], events[row], table.weight, table.later, row)
    return replace(table, group=group)
