"""Recognise a table with names. pandas is slow to import, so an array does not import it."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeGuard

if TYPE_CHECKING:
    import pandas as pd


def is_pandas(value: object) -> bool:
    pandas = sys.modules.get("pandas")  # if nobody has imported it, no argument is one of its types
    return pandas is not None and isinstance(value, pandas.Series | pandas.DataFrame)


def is_frame(value: Any) -> "TypeGuard[pd.DataFrame]":
    return is_pandas(value) and value.ndim == 2


def with_names(value: Any) -> Any:
    """Make a DataFrame of any table whose columns have names, and leave other values alone."""
    is_arrow = hasattr(value, "columns") and not is_pandas(value)  # as Polars' tables are too
    is_dict = isinstance(value, Mapping) and not hasattr(value, "shape")  # unlike a sparse matrix
    if not (is_arrow or is_dict or getattr(getattr(value, "dtype", None), "names", None)):
        return value
    import pandas as pd

    return pd.DataFrame.from_arrow(value) if is_arrow else pd.DataFrame(value)  # type: ignore[attr-defined]
