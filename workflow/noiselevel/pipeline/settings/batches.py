"""Divide the replicates of one scenario and one estimator among jobs.

Starting a job takes as long as a thousand quick fits, so the batches at neighbouring n share a job.
The ranges of n that count as neighbours are fixed, so adding an n refits only its neighbours.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

_ROWS_A_JOB = 10**6  # in all of its samples, which a forest of 100 trees fits in three minutes
_POWERS = (4, 8, 12, 16)  # of ten, at which each range of neighbouring n ends


class Batch(NamedTuple):
    """The replicates from `start` to `stop`, at each of some n."""

    label: str  # of those n, for the job's folder
    sample_sizes: list[int]
    start: int
    stop: int


def batches(
    sample_sizes: Sequence[int], replicates: int, batch_size: int, quick: bool, slow: bool
) -> Iterator[Batch]:
    """Yield each job's range of replicates and sample sizes. Only `quick` fits share a job among n.

    A `slow` estimator, which is a user's own on real rows, gets ranges that shorten as n grows.
    Raising `replicates` changes only the last range.
    """
    for label, group in groupby(sample_sizes, _range_of if quick else "n{}".format):
        sizes = list(group)
        size = min(batch_size, max(_ROWS_A_JOB // sizes[0], 1)) if slow else batch_size
        for start in range(0, replicates, size):
            yield Batch(label, sizes, start, min(start + size, replicates))


def _range_of(n: int) -> str:
    return f"up_to_1e{next(power for power in _POWERS if n <= 10**power)}"
