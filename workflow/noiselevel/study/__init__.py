"""The study's methods: a model in, rows of a table out."""

from typing import Any

Row = dict[str, Any]
