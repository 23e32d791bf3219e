"""The user's words for a population at one prevalence and AUC, in figures and tables."""

from collections.abc import Mapping, Sequence
from typing import Any

from noiselevel.report.wording import number, size
from noiselevel.study.outputs import POPULATION_KEY


def population_name(variant: Mapping[Any, Any], columns: Sequence[str] = POPULATION_KEY) -> str:
    """A population's name from some columns of its row: "clinic, prevalence 2%, true AUC 0.78"."""
    parts = {
        "population": variant["population"],
        "prevalence": f"prevalence {_prevalence(variant['prevalence'])}",
        "auc_at_truth": f"true AUC {_short(variant['auc_at_truth'], 1)}",
    }
    return ", ".join(parts[column] for column in columns)


def sample_size(n: int) -> str:
    return f"n = {n:,}" if n < 10**7 else f"n = {size(n)}"


def _prevalence(share: float) -> str:
    return f"{_short(100 * share, 100)}%" if share >= 1e-5 else _short(share, 1)


def _short(value: float, limit: float) -> str:
    """A number to three significant digits, or as many more as keep it below `limit`.

    A number that has only four digits keeps them, since the user probably typed it.
    """
    if float(f"{value:.4g}") == float(f"{value:.12g}"):
        return number(value, 4)
    return number(value, next(d for d in range(3, 17) if float(f"{value:.{d}g}") < limit))
