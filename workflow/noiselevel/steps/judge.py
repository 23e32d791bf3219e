"""Write the verdicts on the claims."""

from pathlib import Path
from typing import Any

from noiselevel.claims.documents import markdown, restructured
from noiselevel.claims.verdicts import judge
from noiselevel.tables import read_tables


def run(inputs: list[Path], outputs: list[Path], scalings: list[dict[str, Any]]) -> None:
    verdicts = judge(read_tables(inputs), scalings)
    for path, render in zip(outputs, (markdown, restructured), strict=True):
        path.write_text(render(verdicts), encoding="utf-8")
