"""Put the graph of the rules, as `snakemake --rulegraph` finds it, in CONTRIBUTING.md.

It joins the graphs of the two kinds of study, each with a data set and a user's own estimator, so
that every rule is in it. Snakemake's order varies, so the edges are sorted.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "CONTRIBUTING.md"
BLOCK = re.compile(r"(?<=```mermaid\n)[^`]+")
_BOTH = {
    "sample_sizes": [1000],
    "estimators": ["firth", {"name": "mine", "file": "mine.py"}],
    "datasets": [{"name": "table", "file": "table.csv", "outcome": "y"}],
}
_POPULATIONS = {"populations": [{"name": "p", "prevalence": 0.1, "auc": 0.7, "predictors": 1}]}


def _edges(settings: dict[str, Any]) -> set[tuple[str, str]]:
    files = {"config.yaml": json.dumps(settings), "mine.py": "def fit(): pass", "table.csv": ""}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        command = [sys.executable, "-m", "snakemake", "--rulegraph", "--directory", folder]
        dot = subprocess.check_output(command, cwd=ROOT, text=True)
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', dot))
    return {(names[first], names[then]) for first, then in re.findall(r"(\d+) -> (\d+)", dot)}


def rule_graph() -> str:
    """A Mermaid flowchart with a line for each rule that has inputs, after those of its inputs."""
    edges = _edges(_BOTH) | _edges(_BOTH | _POPULATIONS)
    before = {rule: sorted(first for first, then in edges if then == rule) for _, rule in edges}

    def depth(rule: str) -> int:
        return 1 + max(map(depth, before.get(rule, [])), default=0)

    rules = sorted(before, key=lambda rule: (depth(rule), rule))
    return "flowchart TD\n" + "".join(f"  {' & '.join(before[r])} --> {r}\n" for r in rules)


if __name__ == "__main__":
    PAGE.write_text(BLOCK.sub(rule_graph(), PAGE.read_text(encoding="utf-8")), encoding="utf-8")
