"""A table's options as the commands `measure` and `size` take them."""

from collections.abc import Callable, Iterable
from typing import Any

from noiselevel.data.options import DECLARED, GAPS, Kind

_SEVERAL: dict[str, Any] = {"nargs": "+", "action": "extend"}
_AS_TYPED: dict[Kind, dict[str, Any]] = {
    Kind.COLUMN: {"metavar": "COL"},
    Kind.COLUMNS: _SEVERAL | {"metavar": "COL"},
    Kind.VALUE: {"metavar": "VALUE"},
    Kind.VALUES: _SEVERAL | {"nargs": "*", "metavar": "VALUE"},
    Kind.FORMULA: {},
    Kind.FLAG: {"action": "store_true"},
    Kind.GAPS: {"choices": GAPS},
    Kind.PREVALENCE: {"type": float, "metavar": "P"},
    Kind.THRESHOLDS: _SEVERAL | {"type": float, "metavar": "T"},
    Kind.ESTIMATORS: _SEVERAL | {"metavar": "NAME"},
}


def add_table_options(add: Callable[..., object], names: Iterable[str]) -> None:
    for name in names:
        kind, meaning = DECLARED[name]
        words = meaning[0].lower() + meaning[1:-1].replace("`", "")
        add(f"--{name.replace('_', '-')}", help=words, **_AS_TYPED[kind])
