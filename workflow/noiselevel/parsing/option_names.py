"""Name an option in a message as its reader would type it.

A message asks for each name as it is written. Finished text is never searched for names, since it
also holds the user's own, such as a column called `time` in a formula.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_FOR_COMMAND = ContextVar("for_command", default=False)


def option(keyword: str) -> str:
    """An option's name for a message: --odds-ratio under a command, and otherwise `odds_ratio`."""
    return f"--{keyword.replace('_', '-')}" if _FOR_COMMAND.get() else f"`{keyword}`"


@contextmanager
def dashed_options() -> Iterator[None]:
    """A context in which `option` gives names as they are typed in a command: --odds-ratio."""
    token = _FOR_COMMAND.set(True)
    try:
        yield
    finally:
        _FOR_COMMAND.reset(token)
