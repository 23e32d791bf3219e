"""Tell rows that are copies, or visits of one subject, from rows that agree by chance.

Where chance makes rows equal, it makes at least as many rows nearly equal. Copying makes only equal
rows. An identifier is no evidence either way, since it may have been added after the copying.

A subject's rows agree in some columns only. As in probabilistic record linkage (Fellegi and Sunter,
1969), agreement on a rare value is stronger evidence than agreement on a common one. Many columns
have ties, so agreeing rows count as one subject only if they also share their outcomes.
"""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from noiselevel.data.cases import dense_ranks, different_rows
from noiselevel.numerics.arrays import Floats, Index, Mask

_FEWEST_REPEATED = 3  # different rows; fewer are special values, such as all zeros
_MARGIN = 2  # times the repeats that chance explains
_DEPENDENCE = 4  # times the ties of independent indicators, which simulated sets stayed below
# Fewer patterns than this, with more rows each and mixed outcomes, are conditions or areas.
_MANY_PATTERNS, _FEW_VISITS = 100, 20
_COMMON = 0.05  # the share of the rows that marks a value such as zero, or a filled gap

_SHARED = 0.3  # the least excess over the baseline, in the event rate of an event's group mates
FEWEST_SHARING = 6  # groups with events
_CLEAR = 5.0  # standard errors that the excess must reach
_ANCHORS, _PARTNERS = 100, 20_000  # so many events are each compared with so many, to bound time
_AGREEMENT = 5.0  # nats of agreement beyond the most that chance would give


def find_copies(columns: list[Floats], pattern: Index, y: Mask) -> Mask:
    """Mark the rows that are copies, and so belong with the others of their covariate `pattern`."""
    sizes, events = np.bincount(pattern), np.bincount(pattern, y)
    mixed = (events > 0) & (events < sizes)
    copied = (sizes[pattern] > 1) & ~is_common(pattern, y)
    are_conditions = len(sizes) < _MANY_PATTERNS and sizes.mean() > _FEW_VISITS and mixed.any()
    if are_conditions or not copied.any():
        return np.zeros(len(y), bool)
    ranks = [pd.factorize(column, sort=True)[0] for column in columns]

    def beyond_chance(members: Mask) -> bool:
        repeated = int(np.sum(np.bincount(pattern[copied & members]) > 1))
        rows = different_rows(pattern, members)
        estimates = _chance_repeats([rank[rows] for rank in ranks])
        return repeated >= _FEWEST_REPEATED and all(repeated > _MARGIN * e for e in estimates)

    # Predictors that are too coarse to keep all rows distinct may still do so in a rare class.
    rare = _less_varied(pattern, y)
    if not beyond_chance(rare):
        return copied & beyond_chance(np.ones(len(y), bool))
    return copied if not mixed.any() or beyond_chance(~rare) else copied & rare


def is_common(pattern: Index, y: Mask) -> Mask:
    """Mark the rows whose covariate pattern is far too frequent to belong to one subject.

    A pattern is not marked if it occurs only in the class that may have been oversampled.
    """
    sizes = np.bincount(pattern)
    large = sizes > max(_COMMON * len(y), 10 * np.median(sizes))
    return (large & (np.bincount(pattern, ~_less_varied(pattern, y)) > 0))[pattern]


def _less_varied(pattern: Index, y: Mask) -> Mask:
    """Mark the class with fewer covariate patterns, which was the rarer before any oversampling."""
    events, others = (np.count_nonzero(np.bincount(pattern, members)) for members in (y, ~y))
    return y if events <= others else ~y


def _chance_repeats(ranks: list[Index]) -> Iterator[float]:
    """Generous estimates of how many of these different rows would repeat by chance.

    Each column's estimate is the number of pairs that differ only there, and by one rank.
    """
    rows = len(ranks[0])
    if all(rank.max() <= 1 for rank in ranks):
        # A full set of indicators has no such pairs, so count ties as in the birthday problem.
        agreement = [np.square(np.bincount(rank) / rows).sum() for rank in ranks]
        yield _DEPENDENCE * rows**2 * math.prod(agreement)
    # A row's hash is linear in its ranks, so one rank up in a column adds that column's multiplier.
    multipliers = np.random.default_rng(0).integers(2**63, size=len(ranks))
    hashes = pd.Index(multipliers @ np.array(ranks))
    for multiplier in multipliers:
        yield (hashes + multiplier).isin(hashes).sum()


def share_outcomes(group: Index | Floats, rarer: Mask, ordered: bool = False) -> bool:
    """Whether the rarer outcome clusters within groups far more than chance would explain.

    If the groups are the `ordered` values of a number, the baseline is the rate at the adjacent
    values, since a real effect of that number would raise the rate there too.
    """
    labels, sizes = np.unique(group, return_counts=True)  # far quicker than ranking every row
    events = np.bincount(np.searchsorted(labels, group[rarer]), minlength=len(labels))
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
    alike = agreement.max(axis=1) > math.log(len(rows)) + _AGREEMENT
    if alike.sum() < max(FEWEST_SHARING, len(anchors) / 4):
        return []
    first, second = anchors[alike], agreement.argmax(axis=1)[alike]
    return [j for j, code in enumerate(codes) if np.mean(code[first] == code[second]) > 0.9]
