"""Read the user's matplotlib style file, so that a mistake in it stops the run before any job."""

import re
from pathlib import Path

from noiselevel.errors import SettingsError

_BEFORE_COMMENT = re.compile(r'(?:"[^"]*"|[^#])*')  # a # in double quotes is part of a colour


def read_style(path: Path) -> dict[str, str]:
    """The parameters of a matplotlib style file, as text. An invalid one raises a SettingsError."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise SettingsError(
            f"figures.style is {str(path)!r}, which cannot be read: {reason}"
        ) from None
    parameters = {}
    for number, line in enumerate(lines, 1):
        # Text pasted from a web page has no-break spaces, with which no font's name would match.
        if content := " ".join(_BEFORE_COMMENT.findall(line)[0].split()):
            name, colon, value = (part.strip() for part in content.partition(":"))
            parameters[name] = re.sub(r'^"(.*)"$', r"\1", value)
            problem = _problem(name, parameters[name]) if colon else "write it as `key: value`"
            if problem:
                raise SettingsError(f"figures.style, {path}, line {number}: {problem}")
    return parameters


def _problem(name: str, value: str) -> str | None:
    from matplotlib import RcParams  # slow to import, and most runs have no style file

    if name not in RcParams.validate:
        return f"matplotlib has no parameter {name!r}"
    try:
        checked = RcParams.validate[name](value)
    except (ValueError, TypeError) as error:
        hint = "" if value else "; put a colour's # in double quotes, or leave it out"
        return f"{name} cannot be {value!r}: {error}{hint}"
    if name == "text.usetex" and checked:
        return "text.usetex is not supported; choose the type with font.family and mathtext.fontset"
    if name.endswith(".dpi") and checked != "figure" and not 20 <= checked <= 1200:
        return f"{name} must be from 20 to 1200"
    return None
