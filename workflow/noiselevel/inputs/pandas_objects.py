"""Recognise a pandas argument without importing pandas, which is slow."""

import sys


def is_pandas(value: object) -> bool:
    pandas = sys.modules.get("pandas")  # if nobody has imported it, no argument is one of its types
    return pandas is not None and isinstance(value, pandas.Series | pandas.DataFrame)
