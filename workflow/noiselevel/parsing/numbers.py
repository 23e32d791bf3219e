"""Check the numbers that a user gives. An error names the number and its range."""

import math
from collections.abc import Iterable
from numbers import Integral, Real

from noiselevel.errors import Refusal
from noiselevel.limits import MAX_N, MAX_THRESHOLDS


def one_number(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise Refusal(f"{name} is {value!r}; it must be one number")
    return float(value)


def whole_number(name: str, value: object, least: int, most: float) -> int:
    number = one_number(name, value)
    if number % 1 != 0 or not least <= number <= most:
        bounds = f"{least} or more" if most == math.inf else f"from {least} to {most:g}"
        raise Refusal(f"{name} is {value}; it must be a whole number, {bounds}")
    return int(value) if isinstance(value, Integral) else int(number)  # a seed keeps every digit


def strictly_between(name: str, value: object, low: float, high: float) -> float:
    number = one_number(name, value)
    if not low < number < high:
        below = "finite" if high == math.inf else f"below {high}"
        raise Refusal(f"{name} is {number:g}; it must be above {low} and {below}")
    return number


def read_prevalence(given: object) -> float:
    rate = one_number("prevalence", given)
    if not 0 < rate < 1:
        raise Refusal(
            f"prevalence is {rate:g}; it must lie strictly between 0 and 1, so write 2% as 0.02"
        )
    if min(rate, 1 - rate) * MAX_N < 1:
        raise Refusal(f"prevalence is {rate}; even {MAX_N:g} rows would seldom hold both outcomes")
    return rate


def read_thresholds(given: object) -> list[float]:
    """The risks at which one would act, from one risk or several."""
    risks = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if len(risks) > MAX_THRESHOLDS:
        raise Refusal(f"there are {len(risks):,} thresholds; the limit is {MAX_THRESHOLDS:,}")
    return [strictly_between("a threshold", risk, 0, 1) for risk in risks]
