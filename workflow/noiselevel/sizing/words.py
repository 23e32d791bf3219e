"""Format the counts and chances of an answer."""

import math

from noiselevel.report.wording import from_log10, number, percent
from noiselevel.sizing.aims import Aim

_NEAR_ONE = 0.1  # a log odds ratio below which three digits would hide the effect


def count(value: float) -> str:
    """A count to three digits, as 2.5, 531, 1,140,000 or 1.14e10."""
    return f"{float(number(value)):,.0f}" if 100 <= value < 1e9 else number(value)


def exact_count(value: int) -> str:
    """A count that the user gave, with every digit."""
    return count(value) if float(number(value)) == value else f"{value:,}"


def odds_ratio(theta: float, scale: float | None = None) -> str:
    """Format exp(theta), with enough digits to show a log odds ratio as small as `scale`.

    By default `scale` is the size of `theta`.
    """
    scale = abs(theta) if scale is None else scale
    if not scale or max(abs(theta), scale) > _NEAR_ONE:
        return from_log10(theta / math.log(10))
    return f"{math.exp(theta):.{1 - math.floor(math.log10(scale))}f}"


def rows_and_events(n: float, prevalence: float) -> str:
    return f"{count(n)} rows ({of_rarer(n, prevalence)})"


def of_rarer(n: float, prevalence: float) -> str:
    """How many of n rows are expected in the rarer class, since that is what limits a fit."""
    expected, noun = count(n * min(prevalence, 1 - prevalence)), classes(prevalence)[0]
    return f"1 {noun}" if expected == "1" else f"{expected} {noun}s"


def classes(prevalence: float) -> tuple[str, str]:
    """The names of the rarer class and of the commoner one."""
    return ("event", "non-event") if prevalence <= 0.5 else ("non-event", "event")


def achieved(aim: Aim, value: float) -> str:
    """Format a value of what an aim measures, such as a power or a median standard error.

    A value that is not finite, as when most samples give no estimate, becomes "undefined".
    """
    if not math.isfinite(value):
        return "undefined"
    if aim.is_chance:
        return percent(value, decimals=1)
    low, high = aim.bounds
    digits = 3 + max(0, math.floor(math.log10(high / (high - low))))  # more for a narrow aim
    return f"{value:#.{digits}g}".rstrip(".")
