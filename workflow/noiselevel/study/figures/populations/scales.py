"""Logarithmic axes for the sample sizes and risks of a real study, which read best in full."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from noiselevel.report.plots.axes import Scale, Ticks, n_scale, power_label


@dataclass(frozen=True)
class _Sizes(Scale):
    sizes: tuple[int, ...] = ()

    def ticks(self, most: int) -> Ticks:
        shown = self.sizes[:: max(math.ceil((len(self.sizes) - 1) / (most - 1)), 1)]
        places = [math.log10(n) for n in shown]
        if shown[-1] < 10**6:
            return places, [f"{n:,}" for n in shown]
        return places, [power_label(place) for place in places]


def size_axis(sizes: Sequence[int]) -> Scale:
    """A logarithmic axis of sample sizes, with its ticks at the sizes that were simulated."""
    usual = n_scale(sizes)
    return _Sizes(usual.label, usual.low, usual.high, log=True, sizes=tuple(sorted(sizes)))


class _Decimals(Scale):
    def ticks(self, most: int) -> Ticks:
        places, labels = super().ticks(most)
        return places, [f"{10**place:.3g}" for place in places] if places[0] >= -4 else labels


def in_decimals(scale: Scale) -> Scale:
    """A logarithmic axis of risks, with powers of ten only if decimals would be long."""
    return _Decimals(scale.label, scale.low, scale.high, log=True)
