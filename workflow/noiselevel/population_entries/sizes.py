"""The sizes of a population's samples: given as rows, events or events a term, or by default."""

import math
from collections.abc import Callable
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field

from noiselevel.errors import Refusal
from noiselevel.limits import MAX_N
from noiselevel.parsing.fields import Real, Several, Whole

RowCounts = Several[Annotated[Whole, Field(ge=2, le=MAX_N)]]
EventCounts = Several[Annotated[Real, Field(gt=0)]]
SIZE_KEYS = ("sample_sizes", "events", "events_per_term")
# Judgements: from a study that is too small to one that is ample, for some ten terms.
_SMALLEST, _FEWEST_EVENTS, _DEFAULT_SIZES = 1000, 20, 5


class Sizes(NamedTuple):
    key: str | None = None  # of SIZE_KEYS, or None for the default sizes
    values: tuple[float, ...] = tuple(range(_DEFAULT_SIZES))  # by default, steps of half a decade

    @property
    def at_least(self) -> list[int]:
        """Each n if it is given, and else a lower bound."""
        is_given = self.key == "sample_sizes"
        return [int(value) if is_given else 2 + step for step, value in enumerate(self.values)]

    def rows(self, prevalence: Callable[[], float], terms: Callable[[], int]) -> dict[int, float]:
        """Each n, with the value that stands for it. Events are those of the rarer outcome.

        The prevalence and the terms are asked for only if needed, since they can be slow to find.
        """
        if self.key == "sample_sizes":
            return {int(n): n for n in self.values}
        rate = min(found := prevalence(), 1 - found)
        if self.key is None:
            first = math.ceil(round(2 * math.log10(max(_SMALLEST, _FEWEST_EVENTS / rate)), 9))
            return {min(round(10 ** ((first + step) / 2)), MAX_N): step for step in self.values}
        rows: dict[int, float] = {}
        for value in self.values:
            exact = value * (1 if self.key == "events" else terms()) / rate
            said = f"{self.key} is {value:g}, which makes n = {exact:.3g}"
            if not 1.5 <= exact <= MAX_N:
                raise Refusal(f"{said}; n must be from 2 to {MAX_N:g}")
            if (other := rows.setdefault(round(exact), value)) != value:
                raise Refusal(f"{said}, as {other:g} does; leave one out")
        return rows


def sizes_in(place: BaseModel) -> Sizes | None:
    """The sizes that the settings or one of their entries give, if any."""
    given = [Sizes(key, tuple(own)) for key in SIZE_KEYS if (own := getattr(place, key))]
    if given[1:]:
        raise ValueError(f"{given[0].key} and {given[1].key} both set the sizes; give one of them")
    return given[0] if given else None
