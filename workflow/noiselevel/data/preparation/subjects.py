"""Find subjects whose rows agree in some columns only, as the visits of one patient do.

As in probabilistic record linkage (Fellegi and Sunter, 1969), agreement on a rare value is stronger
evidence than agreement on a common one. Many columns have ties, so agreeing rows count as one
subject only if they also share their outcomes.
"""

import math

import numpy as np

from noiselevel.data.cases import dense_ranks, different_rows
from noiselevel.numerics.arrays import Floats, Index, Mask

_SHARED = 0.3  # the least excess over the baseline, in the event rate of an event's group mates
FEWEST_SHARING = 6  # groups with events
_CLEAR = 5.0  # standard errors that the excess must reach
_ANCHORS, _PARTNERS = 100, 20_000  # so many events are each compared with so many, to bound time
_MARGIN = 5.0  # nats of agreement beyond the most that chance would give


def share_outcomes(group: Index, rarer: Mask, ordered: bool = False) -> bool:
    """Whether the rarer outcome clusters within groups far more than chance would explain.

    If the groups are the `ordered` values of a number, the baseline is the rate at the adjacent
    values, since a real effect of that number would raise the rate there too.
    """
    sizes, events = np.bincount(group), np.bincount(group, rarer)
    held = np.flatnonzero((events > 0) & (sizes > 1))
    if len(held) < FEWEST_SHARING:
        return False
    baseline = np.full(len(sizes), rarer.mean())
    if ordered:
        baseline = np.convolve(events, [1, 0, 1], "same") / np.convolve(sizes, [1, 0, 1], "same")
    excess = (events[held] - 1) / (sizes[held] - 1) - baseline[held]
    return bool(excess.mean() > max(_SHARED, _CLEAR * excess.std() / math.sqrt(len(held))))


def subject_level_columns(columns: list[Floats], pattern: Index, rarer: Mask) -> list[int]:
    """The positions of the columns that seem to be constant within a subject, or an empty list.

    These are the columns shared by pairs of rows of the rarer class that agree too well to be
    unrelated.
    """
    rows = different_rows(pattern, rarer)[:_PARTNERS]
    anchors = np.arange(len(rows))[:: 1 + len(rows) // _ANCHORS]
    codes = [dense_ranks(column[rows]) for column in columns]
    agreement = np.zeros((len(anchors), len(rows)), np.float32)
    for code in codes:
        rarity = np.log(len(rows) / np.bincount(code)[code[anchors]]).astype(np.float32)
        agreement += (code[anchors, None] == code) * rarity[:, None]
    agreement[np.arange(len(anchors)), anchors] = 0
    alike = agreement.max(axis=1) > math.log(len(rows)) + _MARGIN
    if alike.sum() < max(FEWEST_SHARING, len(anchors) / 4):
        return []
    first, second = anchors[alike], agreement.argmax(axis=1)[alike]
    return [j for j, code in enumerate(codes) if np.mean(code[first] == code[second]) > 0.9]
