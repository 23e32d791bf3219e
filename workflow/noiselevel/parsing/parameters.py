"""Read the parameters that follow a name, as in `gamma:a=2` or `ridge:penalty=10`."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from noiselevel.errors import Refusal

_WORDS = {"true": True, "false": False, "null": None}


def typed(given: Any) -> Any:
    """Text as the truth value or the number that it spells, throughout lists and mappings."""
    if isinstance(given, Mapping):
        return {typed(key): typed(value) for key, value in given.items()}
    if isinstance(given, list):
        return list(map(typed, given))
    if not isinstance(given, str):
        return given
    for kind in (int, float):
        with suppress(ValueError):
            return kind(given)
    return None if given == "None" else _WORDS.get(given.lower(), given)


def read_pairs(owner: str, text: str) -> dict[str, Any]:
    found = {}
    for part in text.split(",") if text else []:
        key, _, value = (piece.strip() for piece in part.partition("="))
        if not (key and value):
            raise _malformed(owner, part)
        found[key] = typed(value)
    return found


def read_parameters(owner: str, text: str) -> dict[str, float]:
    """The pairs, if all are numbers."""
    for key, value in (found := read_pairs(owner, text)).items():
        if not isinstance(value, int | float):
            raise _malformed(owner, f"{key}={value}")
    return {key: float(value) for key, value in found.items()}


def _malformed(owner: str, part: str) -> Refusal:
    return Refusal(f"the {owner}'s parameter {part!r} must have the form name=number, or name=true")
