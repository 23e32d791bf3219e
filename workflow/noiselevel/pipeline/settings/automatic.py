"""What `auto` stands for in `sample_sizes` and `estimators`, which depends on the kind of study."""

import math
from collections.abc import Iterable
from typing import Any

from noiselevel.limits import MAX_N
from noiselevel.population_entries.entry import PopulationEntry

AUTO: Any = "auto"
POSTS_SIZES = [316, 3162, 31623, *(10**power for power in range(2, 13))]
# With several terms, squared error takes hours, and cannot be simulated at some large n.
POPULATION_ESTIMATORS = ["cross_entropy", "firth"]
# Judgements: from a study that is too small to one that is ample, for some ten terms.
_SMALLEST, _FEWEST_EVENTS, _SIZES = 1000, 20, 5


def population_sizes(populations: Iterable[PopulationEntry]) -> list[int]:
    """The default sample sizes for `populations`: five, half a power of ten apart.

    The first has at least `_SMALLEST` rows, and expects at least `_FEWEST_EVENTS` cases of the
    rarer class at every given prevalence.
    """
    rates = [min(rate, 1 - rate) for entry in populations for rate in entry.prevalence or ()]
    least = max(_SMALLEST, _FEWEST_EVENTS / min(rates, default=1))
    first = math.ceil(round(2 * math.log10(least), 9))
    return sorted({min(round(10 ** (half / 2)), MAX_N) for half in range(first, first + _SIZES)})
