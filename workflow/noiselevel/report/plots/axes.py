"""Linear and logarithmic axes: their limits and their ticks.

Linear ticks come from matplotlib's MaxNLocator. Logarithmic ones are chosen here, because its
LogLocator does not change between 1, 2, 5 and whole decades to suit the room.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from noiselevel.numerics.arrays import Floats

Ticks = tuple[list[float], list[str]]  # their places and labels
_PAD = 0.06  # the room beyond the outermost values, as a share of their range; a judgement
LINE = 1.1  # from one line of a label to the next, in font sizes
_REACH = 300  # the decades that a double holds


@dataclass(frozen=True)
class Scale:
    """An axis. If it is logarithmic, its limits and the values put on it are base-10 logarithms.

    The tables hold logarithms because a value may lie far outside a double's range.
    """

    label: str
    low: float
    high: float
    log: bool = False
    origin: int = 0  # on a logarithmic axis, a power of ten that every set of ticks includes

    def place(self, values: ArrayLike) -> Floats:
        """The coordinates of these values."""
        values = np.asarray(values, dtype=float)
        return 10 ** values.clip(-_REACH, _REACH) if self.log else values

    def ticks(self, most: int) -> Ticks:
        """At most `most` ticks, unless that would leave fewer than two."""
        if self.log:
            return _log_ticks(self.low, self.high, most, self.origin)
        return _linear_ticks(self.low, self.high, most)

    def set_ticks(self, axis: Axis, most: int, labelled: bool) -> None:
        ticks, labels = self.ticks(most)
        axis.set_minor_locator(NullLocator())
        axis.set_tick_params(labelleft=labelled, labelbottom=labelled)
        axis.set_ticks(self.place(ticks), labels, linespacing=LINE)


@dataclass(frozen=True)
class Names(Scale):
    """An axis with a name at each of `first`, `first` + 1 and so on. None may be left out."""

    names: tuple[str, ...] = ()
    first: float = 0

    def ticks(self, most: int) -> Ticks:
        return [self.first + i for i in range(len(self.names))], list(self.names)


def finite(values: Iterable[ArrayLike]) -> Floats:
    joined = np.concatenate([np.ravel(np.asarray(part, dtype=float)) for part in values])
    return joined[np.isfinite(joined)]


def _limits(shown: Floats, least_range: float) -> tuple[float, float]:
    low, high = (shown.min(), shown.max()) if len(shown) else (0.0, 0.0)
    half = max(high - low, least_range) * (0.5 + _PAD)
    return float((low + high) / 2 - half), float((low + high) / 2 + half)


def log_scale(label: str, *logs: ArrayLike, decades: float = 0.7) -> Scale:
    """The axis that holds these logarithms, and spans at least so many decades."""
    within_reach = finite(logs).clip(-0.8 * _REACH, 0.8 * _REACH)
    return Scale(label, *_limits(within_reach, decades), log=True)


def linear_scale(label: str, *values: ArrayLike, least_range: float = 0.1) -> Scale:
    return Scale(label, *_limits(finite(values), least_range))


def n_scale(n: ArrayLike) -> Scale:
    logs = np.log10(np.asarray(n, dtype=float))
    label, (low, high), largest = "sample size $n$", _limits(logs, 1), float(logs.max())
    if logs.min() == largest:  # other ticks would suggest that shifted markers are at other sizes
        return Names(label, low, high, log=True, names=(power_label(largest),), first=largest)
    return Scale(label, low, high, log=True, origin=math.floor(largest))


def power_label(log10: float) -> str:
    """A number from its logarithm: in full if that is short, and else with a power of ten."""
    power = math.floor(log10 + 1e-9)
    digits = f"{10 ** (log10 - power):.4g}"
    if abs(power) <= 3:
        return f"{10**log10:.4g}"
    return f"$10^{{{power}}}$" if digits == "1" else rf"${digits}\times10^{{{power}}}$"


def _linear_ticks(low: float, high: float, most: int) -> Ticks:
    for bins in range(most + 1, 0, -1):
        found = MaxNLocator(bins, steps=[1, 2, 5, 10]).tick_values(low, high)
        ticks = [float(f"{tick:.10g}") + 0.0 for tick in found if low <= tick <= high]
        if len(ticks) <= most:
            break
    ticks = ticks[:: max(math.ceil((len(ticks) - 1) / (most - 1)), 1)]  # if no round step fits
    return ticks, [f"{tick:g}".replace("-", "−") for tick in ticks]


def _log_ticks(low: float, high: float, most: int, origin: int) -> Ticks:
    """The finest regular set of ticks that fits."""
    powers = range(math.floor(low), math.ceil(high) + 1)
    choices = [
        [power + math.log10(digit) for power in powers for digit in digits]
        for digits in ((1, 2, 5), (1, 3))
        if len(powers) <= 5 and ((low >= -3 and high <= 4) or high - low < 1.9)
    ]
    steps = (1, 2, 3, 4, 5, 6, 10, 20, 50, 100, 200, 500)
    choices += [[power for power in powers if (power - origin) % step == 0] for step in steps]
    inside = [[tick for tick in choice if low <= tick <= high] for choice in choices]
    # One tick gives no scale, so a crowded axis is the lesser evil.
    usable = [choice for choice in inside if len(choice) >= 2] or [[low, high]]
    ticks = next((choice for choice in usable if len(choice) <= most), usable[-1])
    if ticks[0] >= -3 and ticks[-1] < 4 and (ticks[0] <= 1 or ticks[1] - ticks[0] < 1):
        return ticks, [f"{10**tick:.4g}" for tick in ticks]
    return ticks, [power_label(t) if t % 1 else f"$10^{{{t:.0f}}}$" for t in ticks]
