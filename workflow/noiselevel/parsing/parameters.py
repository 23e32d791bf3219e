"""Read the parameters that follow a name, as in `gamma:a=2` or `ridge:penalty=10`."""

from noiselevel.errors import Refusal

_TRUTHS = {"true": True, "false": False}


def read_parameters(owner: str, text: str) -> dict[str, float]:
    found: dict[str, float] = {}
    for part in text.split(",") if text else []:
        key, _, value = (piece.strip() for piece in part.partition("="))
        try:
            found[key] = _TRUTHS[value.lower()] if value.lower() in _TRUTHS else float(value)
        except ValueError:
            raise Refusal(
                f"the {owner}'s parameter {part!r} must have the form name=number, or name=true"
            ) from None
    return found
