"""All that `size` finds, as plain data. The summary words it, and the tables lay it out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from noiselevel.simulation.replicates import Columns
from noiselevel.sizing.aims import Aim
from noiselevel.sizing.description import Performance, Spread
from noiselevel.sizing.follow_ups import Allowance, PilotRange, Separation
from noiselevel.sizing.given_size import Detectable, Downsampled, NetBenefit
from noiselevel.sizing.search import Found
from noiselevel.sizing.simulation import Simulation


class Comparison(NamedTuple):
    rule: str
    n: float  # NaN if the rule does not apply
    events: float


@dataclass(frozen=True)
class Answer:
    simulation: Simulation
    estimator_label: str
    n: int
    fits: Columns  # to samples of that size
    # With a search, these end with a safeguard if one decided it. At a given size, they include
    # the usual ones with no target.
    aims: Sequence[Aim]
    performance: dict[str, Performance]  # by quantity
    model: dict[str, Spread]
    comparisons: Sequence[Comparison]
    shortfalls: Sequence[str]  # a clause for each safeguard that fails at this size

    # Only a search has these.
    found: Found | None = None
    without_safeguards: "Answer | None" = None  # at the first answer, if a safeguard failed there
    pilot_range: PilotRange | None = None
    allowance: Allowance | None = None  # if a pilot is too small; all else is then for its plan
    separation: Separation | None = None  # if it drives the answer

    # Only a given size has these.
    net_benefits: Sequence[NetBenefit] = ()
    downsampled: Sequence[Downsampled] | None = ()  # None if it cannot be simulated
    detectable: Detectable | None = None
