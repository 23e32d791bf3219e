"""Numbers, settings and scalings as the figures write them.

Captions are plain text. Labels inside a figure use matplotlib's mathematics, and the functions
that write those have `math` or `label` in their names.
"""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import pandas as pd

from noiselevel.report.wording import from_log10, listed
from noiselevel.study.scenario import Scaling


def number(value: float) -> str:
    """A result to three digits, with a true minus sign."""
    sign = "−" if value < 0 else ""
    return "0" if value == 0 else sign + from_log10(math.log10(abs(value)))


def given(value: float) -> str:
    """A setting's value as plain text, with all its digits."""
    short = number(value)
    exact = float(short.replace("−", "-")) == value
    return short if exact else f"{value:.15g}".replace("-", "−", int(value < 0))


def math_number(value: float) -> str:
    """A number as matplotlib's mathematics, for use between dollar signs."""
    round_number = abs(value) >= 1000 and float(f"{value:.0e}") == value
    digits, _, power = format(value, ".0e" if round_number else ".8g").partition("e")
    if not power:
        return digits
    return rf"{digits}\times10^{{{int(power)}}}" if digits != "1" else f"10^{{{int(power)}}}"


def named(phrases: Mapping[Any, str]) -> str:
    """List each phrase once, followed by the names that have it: "2 (slow, rapid) and 3 (fast)"."""
    groups: dict[str, list[str]] = {}
    for name, phrase in phrases.items():
        groups.setdefault(phrase, []).append(name)
    if len(phrases) == 1:
        return next(iter(groups))
    return listed(f"{phrase} ({', '.join(names)})" for phrase, names in groups.items())


def at_largest(table: pd.DataFrame) -> tuple[str, pd.DataFrame]:
    """The largest n in words, and the table's rows for that n."""
    return f"n = {given(table['n'].max())}", table[table["n"] == table["n"].max()]


def _factors(scaling: Scaling, scale: str, log: str, form: str) -> tuple[list[str], str]:
    """The factors of σ_n, and the factor by which λ_n grows. `form` writes a base to a power."""

    def raised(base: str, power: float) -> str:
        fraction = Fraction(power).limit_denominator(8)
        exponent = str(fraction) if fraction == power else f"{power:g}"
        return "" if power == 0 else base if power == 1 else form.format(base, exponent)

    powers = raised("n", scaling.power), raised(log, scaling.log_power)
    factors = filter(None, ["" if scaling.scale == 1 else scale, *powers])
    return list(factors) or ["1"], raised("n", scaling.lambda_power)


def scaling_formula(scaling: Scaling) -> str:
    sigma, growth = _factors(scaling, given(scaling.scale), "(ln n)", "{}^({})")
    return f"σ_n = {' '.join(sigma)}" + (f" with λ_n = λ {growth}" if growth else "")


def scaling_label(scaling: Scaling) -> str:
    """A scaling's name and formula. Each factor has its own $...$, so a line can break there."""
    sigma, growth = _factors(scaling, math_number(scaling.scale), r"(\ln\,n)", "{}^{{{}}}")
    label = rf"{scaling.name}: $\sigma_n = {'$ $'.join(sigma)}$"
    return rf"{label}, $\lambda_n = \lambda {growth}$" if growth else label


def setting_label(column: str, value: Any) -> str:
    """One of the values that identify a scenario, for a page's heading."""
    if column in ("theta", "lambda"):
        return rf"$\{column} = {math_number(value)}$"
    return f"{value} $X$" if column == "distribution" else f"{value} {column}"
