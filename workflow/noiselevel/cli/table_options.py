"""The options that say how a table's columns are read, which `measure` and `size` share."""

from collections.abc import Callable
from typing import Any

from noiselevel.data.options import GAPS

COLUMNS: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "COL"}
TABLE_OPTIONS = ("exclude", "categorical", "formula", "positive", "missing", "gaps", "no_header")


def add_table_options(option: Callable[..., object]) -> None:
    option("--exclude", **COLUMNS, help="leave these columns out")
    option("--categorical", **COLUMNS, help="read these columns' numbers as categories")
    option("--formula", help='the model\'s terms, such as "bs(age, df=4) + sex * smoker"')
    option(
        "--positive", metavar="VALUE", help="the label of an event; not needed for 1, true or yes"
    )
    option(
        "--missing",
        nargs="*",
        action="extend",
        metavar="VALUE",
        help="values that mean missing: pdays=999 adds one to that column, and a bare value "
        "replaces NA, ? and the like in all",
    )
    option(
        "--no-header",
        action="store_true",
        help="the file has no row of names, so call its columns V1, V2 and so on",
    )
    option(
        "--gaps",
        choices=GAPS,
        help="drop or keep rows with a missing predictor; default: drop them if they are few",
    )
