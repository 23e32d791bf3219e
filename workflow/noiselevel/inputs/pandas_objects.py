"""Recognise a pandas argument without importing pandas, which is slow."""

import sys
from typing import TYPE_CHECKING, Any, TypeGuard

if TYPE_CHECKING:
    import pandas as pd


def is_pandas(value: object) -> bool:
    pandas = sys.modules.get("pandas")  # if nobody has imported it, no argument is one of its types
    return pandas is not None and isinstance(value, pandas.Series | pandas.DataFrame)


def is_frame(value: Any) -> "TypeGuard[pd.DataFrame]":
    return is_pandas(value) and value.ndim == 2
