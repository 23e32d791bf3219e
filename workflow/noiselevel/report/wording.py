"""Numbers, lists and a user's names, formatted for sentences and printed tables."""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import zip_longest
from typing import Any

import numpy as np

from noiselevel.numerics.losses import LOSSES


def _without_rounding_error(value: float) -> float:
    """Round to eight digits, so that rounding error cannot decide a tie such as 0.125."""
    return float(f"{value:.8g}")


def from_log10(log10: float) -> str:
    """A number given by its base-10 logarithm, to three digits, however small or large."""
    if not math.isfinite(log10):
        return {-math.inf: "0", math.inf: "infinite"}.get(log10, "unknown")
    if -3.5 < log10 < 2.999:
        return number(10**log10)
    digits, _, carry = f"{_without_rounding_error(10 ** (log10 % 1)):.2e}".partition("e")
    return f"{digits.rstrip('0').rstrip('.')}e{math.floor(log10) + int(carry)}"


def number(value: float, digits: int = 3) -> str:
    """A number to some significant digits, such as 0.0316, 1230 or 2.5e-7."""
    rounded = float(f"{_without_rounding_error(value):.{digits}g}") + 0.0  # which turns -0 into 0
    mantissa, _, exponent = f"{rounded:g}".partition("e")
    return f"{mantissa}e{int(exponent)}" if exponent else mantissa


def significant(value: float, digits: int = 3) -> str:
    """A number to some significant digits, in decimals from 1e-6 to 1e7, and NaN as "none"."""
    if math.isnan(value):
        return "none"
    if math.isinf(value):
        return "infinite"
    if value and not 1e-6 <= abs(value) < 1e7:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        return f"{mantissa.rstrip('0').rstrip('.')}e{int(exponent)}"
    return np.format_float_positional(value + 0, digits, fractional=False, trim="-")


def size(n: float) -> str:
    """A count with every digit, as 316, 2.5e6 or 1e12."""
    digits = str(int(n))
    if not digits.endswith("000"):
        return digits
    return f"{digits[0]}.{digits[1:]}".rstrip("0").rstrip(".") + f"e{len(digits) - 1}"


def percent(share: float, decimals: int = 0, digits: int | None = None) -> str:
    """A share as a percentage, to some `decimals` or else to some significant `digits`.

    Decimals are added where a share strictly between 0 and 1 would be shown as 0% or 100%.
    """
    if digits is not None:
        return f"{significant(100 * share, digits)}%"
    if math.isnan(share):
        return "unknown"
    if share in (0, 1):
        return f"{share:.0%}"
    for shown in range(decimals, 9):
        if 0 < round(100 * share, shown) < 100:
            return f"{share:.{shown}%}"
    return "almost 0%" if share < 0.5 else "almost 100%"


def change(log10_ratio: float) -> str:
    """How far a ratio is from 1, as a percentage or, if that is far, as a factor."""
    if abs(log10_ratio) > 1:
        return f"a factor of {from_log10(abs(log10_ratio))}"
    return f"{number(100 * abs(10**log10_ratio - 1), 2)}%"


def times(log10s: Iterable[float], unit: str) -> str:
    """The range of some ratios, given by their logarithms, as in "2 to 3 times the unit"."""
    ordered = sorted(log10s)
    low, high = from_log10(ordered[0]), from_log10(ordered[-1])
    ratios = low if low == high else f"{low} to {high}"
    return f"{'1.00' if ratios == '1' else ratios} times {unit}"


def measured(row: Any, measure: str) -> str:
    """A row's measure as "value ± Monte Carlo standard error", to the error's second digit."""
    value, error = row[measure], row[f"{measure}_mcse"]
    if not 1e-9 * abs(value) < error < math.inf:  # the replicates all agree, or some overflow
        return number(value)
    places = 1 - math.floor(math.log10(error))
    if 0 <= places <= 4:
        return f"{value:z.{places}f} ± {error:.{places}f}"
    exponent = math.floor(math.log10(max(abs(value), error)))
    value, error = (float(Decimal(part).scaleb(-exponent)) for part in (value, error))
    places += exponent
    return f"({value:z.{places}f} ± {error:.{places}f})e{exponent}"


def p_value(p: float) -> str:
    if p < 1e-15:
        return "p < 1e-15"
    digits = 2 if f"{p:.2g}" != "0.05" else 4  # so that 0.0496 is not shown as 0.05
    return f"p = {p:.0e}".replace("e-0", "e-") if p < 1e-3 else f"p = {p:.{digits}g}"


def p_cell(p: float) -> str:
    """A p-value for a table, without the "p =", and NaN as "none"."""
    return "none" if math.isnan(p) else p_value(p).removeprefix("p ").removeprefix("= ")


def gain_percent(share: float) -> str:
    """The share of the base rate's loss that a model saves, as a percentage."""
    if share < -1:
        return "below -100%"
    return percent(round(share, 4) + 0 if abs(share) >= 1e-4 else round(share, 6) + 0, digits=3)


def gain_with_interval(share: float, low: float, high: float) -> str:
    """A gain with its interval in brackets."""
    if share < -1:
        return gain_percent(share)
    start = "at most" if low < -1 else f"{gain_percent(low)} to"
    return f"{gain_percent(share)} ({start} {gain_percent(high)})"


def gain_cell(share: float, *interval: float) -> str:
    """A gain for a table. A gain below -100% is given as a multiple of the base rate's loss."""
    if math.isnan(share):
        return "unknown"  # since "none" would be read as no gain
    if share < -1:
        return "infinite loss" if math.isinf(share) else f"loss × {significant(1 - share, 2)}"
    return gain_with_interval(share, *interval) if interval else gain_percent(share)


def counted(count: float, noun: str, plural: str = "") -> str:
    whole = round(count)
    return f"{whole:,} {noun if whole == 1 else plural or noun + 's'}"


def sizes_among(count: int, total: int) -> str:
    """A phrase such as "at 3 of 5 sample sizes" or "at all 5 sample sizes"."""
    if count < total:
        return f"at {count} of {total} sample sizes"
    few = {1: "at the one sample size", 2: "at both sample sizes"}
    return few.get(total, f"at all {total} sample sizes")


def loss_label(name: str) -> str:
    return LOSSES[name].label


def listed(items: Iterable[str], conjunction: str = "and", most: int | None = None) -> str:
    """Join items as "a, b and c", or as "a, b and 5 more" if there are over `most`."""
    items = list(items)
    if most is not None and len(items) > most:
        return f"{', '.join(items[:most])} and {len(items) - most:,} more"
    if len(items) < 2 or not conjunction:
        return ", ".join(items)
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}"


def quoted_list(names: Iterable[object], most: int = 50) -> str:
    """A user's names or labels, quoted and separated by commas."""
    return listed((repr(n[:80] if isinstance(n, str) else n) for n in names), "", most)


def in_full(names: Iterable[object]) -> str:
    """Every name, quoted and never shortened, for a reader who may have to type them."""
    return ", ".join(map(repr, names))


def named_rows(labels: Iterable[object], most: int = 5) -> str:
    """A phrase such as "row 7" or "rows 7 and 12", from rows' labels that may repeat."""
    rows = [printable(str(label), 24) for label in dict.fromkeys(labels)]
    return f"{'rows' if rows[1:] else 'row'} {listed(rows, most=most)}"


def printable(text: str, width: int) -> str:
    """A user's label on one line, without characters that a terminal would act on."""
    text = "".join(c if c.isprintable() else " " for c in text)
    return text if len(text) <= width else f"{text[: width // 2]}…{text[1 - width // 2 :]}"


def quoted(name: object, width: int = 40) -> str:
    return repr(printable(str(name), width))


def short_names(names: Sequence[str], width: int, suffixes: Sequence[str] = ()) -> list[str]:
    """Printable names of about `width` characters, which are numbered if they would look alike.

    A name is shortened before its suffix is, since the suffix tells related names apart.
    """
    short = []
    for name, suffix in zip_longest(names, suffixes, fillvalue=""):
        stem = printable(name, max(width // 3, width - len(suffix)))
        short.append(stem + printable(suffix, width - len(stem)))
    return [f"{name} #{i}" if short.count(name) > 1 else name for i, name in enumerate(short)]
