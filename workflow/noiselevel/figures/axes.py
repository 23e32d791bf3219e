"""Axes for numbers held as base-10 logarithms, which may lie far outside a double's range."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from noiselevel.figures.style import SHADE
from noiselevel.numerics.arrays import Floats

N_LABEL = "sample size $n$"
_GAP = 0.11  # the least distance between ticks, as a share of the axis


def power_label(log10: float) -> str:
    power = math.floor(log10 + 1e-9)
    digits = f"{10 ** (log10 - power):.4g}"
    if -2 <= power <= 1 or (digits != "1" and abs(power) <= 3):
        return f"${10**log10:.4g}$"
    if abs(power) >= 10**5:  # such ticks have two digits at most
        lead, _, places = f"{power:.1e}".replace(".0", "").partition("e")
        lead = lead.removesuffix("1") if lead in ("1", "-1") else rf"{lead}\times"
        return f"$10^{{{lead}10^{{{int(places)}}}}}$"
    return f"$10^{{{power}}}$" if digits == "1" else rf"${digits}\times10^{{{power}}}$"


def n_axis(ax: Axes, n: ArrayLike, columns: int) -> None:
    """An x axis on which n is plotted as log10 n."""
    logs = np.log10(np.asarray(n, dtype=float))
    low, high = logs.min() - 0.45, logs.max() + 0.45
    powers = range(math.ceil(low), math.floor(high) + 1)
    ticks = list(powers[:: 1 + len(powers) // (7 if columns < 4 else 5)]) or [logs.min()]
    ax.set_xticks(ticks, [power_label(tick) for tick in ticks])
    ax.set_xticks(powers, minor=True)
    ax.set_xlim(low, high)


def finite(values: Iterable[ArrayLike]) -> Floats:
    joined = np.concatenate([np.ravel(np.asarray(part, dtype=float)) for part in values])
    return joined[np.isfinite(joined)]


def decades_axis(
    ax: Axes,
    values: Iterable[ArrayLike],
    core: tuple[float, float],
    zero: bool = False,
    gap: float = _GAP,
) -> float:
    """A y axis of log10 values that is even within `core` and compressed far outside it.

    The compressed part is shaded. With `zero`, a row for exact zeros is added at the bottom.
    Returns that row's height.
    """
    logs = finite(values)
    least, most = (logs.min(), logs.max()) if len(logs) else (0.0, 0.0)
    if most - least < 0.6:
        least, most = (least + most) / 2 - 0.3, (least + most) / 2 + 0.3
    low, high = float(np.clip(core[0], least, most)), float(np.clip(core[1], least, most))
    room = max(high - low, 2) / 2
    low, high = least if low - least < room else low, most if most - high < room else high
    # Outside the core, equal distances are equal ratios of the exponent.
    rates = [room / math.log1p(excess) if excess else 1 for excess in (low - least, most - high)]

    def forward(y: Floats) -> Floats:
        below, above = np.maximum(low - y, 0), np.maximum(y - high, 0)
        return np.clip(y, low, high) - rates[0] * np.log1p(below) + rates[1] * np.log1p(above)

    def inverse(y: Floats) -> Floats:
        below, above = np.maximum(low - y, 0) / rates[0], np.maximum(y - high, 0) / rates[1]
        return np.clip(y, low, high) - np.expm1(below.clip(max=99)) + np.expm1(above.clip(max=99))

    bottom, top = forward(np.array([least, most]))
    margin = 0.06 * (top - bottom)
    zero_row, floor, ceiling = inverse(
        np.array([bottom - 2.2 * margin, bottom - (3.2 if zero else 1) * margin, top + margin])
    )
    lowest = inverse(np.array([bottom - margin]))[0]  # above the row of zeros
    ax.set_yscale("function", functions=(forward, inverse))
    ax.set_ylim(floor, ceiling)
    sizes = [*(10.0**power for power in range(12, 0, -1)), 20, 50, 30, 15, 5, 3, 2]
    far = [sign * size for size in sizes for sign in (-1, 1)]
    far += [float(f"{end:.2g}") // 1 for end in (least, most)]
    ticks = _spaced(
        ax,
        [zero_row] * zero
        + _even_ticks(low - margin / 2, high + margin / 2)
        + [tick for tick in far if lowest < tick < ceiling and not low <= tick <= high],
        gap,
    )
    ax.set_yticks(ticks, ["$0$" if zero and t == zero_row else power_label(t) for t in ticks])
    for edge, end, compressed in ((low, lowest, least < low), (high, ceiling, most > high)):
        if compressed:
            ax.axhspan(edge, end, color=SHADE, lw=0, zorder=0, gid="compressed")
    return float(zero_row)


def compression_keys(axes: Iterable[Axes]) -> list[Patch]:
    shaded = any(patch.get_gid() == "compressed" for ax in axes for patch in ax.patches)
    return [Patch(color=SHADE, label="axis compressed")] * shaded


def _even_ticks(low: float, high: float) -> list[float]:
    if high - low > 2.5:
        ticks = list(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]).tick_values(low, high))
    else:
        digits = (1, 2, 5) if high - low > 0.9 else (1, 2, 5, 3, 1.5, 7)
        powers = range(math.floor(low), math.ceil(high) + 1)
        ticks = [power + math.log10(digit) for digit in digits for power in powers]
    return [tick for tick in ticks if low <= tick <= high]


def _spaced(ax: Axes, candidates: Sequence[float], gap: float = _GAP) -> list[float]:
    """The ticks, in order of preference, that keep their labels apart."""
    bottom, top, *places = ax.yaxis.get_transform().transform(
        np.array([*ax.get_ylim(), *candidates])
    )
    kept: dict[float, float] = {}
    for tick, place in zip(candidates, places, strict=True):
        if all(abs(place - other) > gap * (top - bottom) for other in kept.values()):
            kept[tick] = place
    return sorted(kept)


def around_axis(ax: Axes, values: Iterable[ArrayLike], centre: float) -> None:
    """A y axis that is linear near `centre` and logarithmic in the distance from it."""
    unit = max(1.0, abs(centre))
    ax.set_yscale(
        "function",
        functions=(
            lambda y: np.arcsinh(2 * (np.asarray(y) - centre) / unit),
            lambda y: centre + unit * np.sinh(y) / 2,
        ),
    )
    shown = finite([*values, [centre - unit / 2, centre + unit / 2]])
    ends = np.arcsinh(2 * (np.array([shown.min(), shown.max()]) - centre) / unit)
    low, high = centre + unit * np.sinh(ends + 0.06 * np.ptp(ends) * np.array([-1, 1])) / 2
    ax.set_ylim(low, high)
    sizes = [digit * 10.0**power for digit in (1, 2, 5) for power in range(8, -2, -1)]
    candidates = [centre, 0, *(sign * size for size in sizes for sign in (1, -1))]
    ticks = _spaced(ax, [tick for tick in candidates if low <= tick <= high])
    ax.set_yticks(ticks, [f"${tick:g}$" for tick in ticks])
