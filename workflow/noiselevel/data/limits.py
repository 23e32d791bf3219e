"""The largest tables that are accepted, and the error for a table that cannot be used.

The limits are round numbers, chosen by judgement to bound memory and time. The Snakefile imports
this module, so it must import nothing slow.
"""

from noiselevel.errors import Refusal

MAX_BYTES = 4 * 10**9
MAX_ROWS = 2 * 10**7
MAX_CASES = 10**15  # that counts or trials add up to
MAX_TERMS = 300
MAX_VALUES = 25 * 10**7  # rows times terms
MAX_LEVELS = 100
MAX_PREDICTIONS = 50  # columns, which make 1,225 pairs


class TableError(Refusal):
    """A table cannot be used. The message names the cause."""


def check_size(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise TableError(f"the table has {count:,} {what}; the limit is {limit:,}")
