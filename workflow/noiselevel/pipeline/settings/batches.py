"""Divide the replicates of one scenario and one estimator among jobs.

Starting a job takes as long as a thousand quick fits, so small batches at neighbouring n share a
job. The ranges of n that count as neighbours are fixed, so adding an n changes one job alone.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from noiselevel.limits import BLOCK

_SHARED_REPLICATES = 1000  # later ones never share, which bounds what adding an n recomputes
_ROWS_A_JOB = 10**6  # in all of its samples, which a forest of 100 trees fits in three minutes
_POWERS = (4, 8, 12, 16)  # of ten, at which each range of neighbouring n ends


class Batch(NamedTuple):
    """The replicates from `start` to `stop`, at each of some n."""

    label: str  # of those n, for the job's folder
    sample_sizes: list[int]
    start: int
    stop: int


def batches(
    sample_sizes: Sequence[int], replicates: int, batch_size: int, quick: bool
) -> Iterator[Batch]:
    """Yield each job's range of replicates and sample sizes. Only `quick` fits share a job among n.

    Ranges are whole blocks of replicates, so raising `replicates` changes only the last one.
    """
    total = BLOCK * math.ceil(replicates / BLOCK)
    for start in range(0, total, batch_size):
        stop = min(start + batch_size, total)
        shared = quick and stop <= _SHARED_REPLICATES
        for label, sizes in groupby(sample_sizes, _range_of if shared else "n{}".format):
            yield Batch(label, list(sizes), start, stop)


def own_batches(
    sample_sizes: Sequence[int], replicates: int, batch_size: int, every_row: bool
) -> Iterator[Batch]:
    """The batches of a user's own code, which may be slow, and so fits no replicate to spare."""
    for n in sample_sizes:
        size = min(batch_size, max(_ROWS_A_JOB // n, 1)) if every_row else batch_size
        for start in range(0, replicates, size):
            yield Batch(f"n{n}", [n], start, min(start + size, replicates))


def _range_of(n: int) -> str:
    return f"up_to_1e{next(power for power in _POWERS if n <= 10**power)}"
