"""The wall time of a fresh study on 2 cores, and each step's peak memory.

Usage: python benchmarks/study.py NEW_FOLDER [snakemake options]
"""

import re
import sys
from pathlib import Path

from common import show
from processes import watch


def step(command: list[str]) -> str:
    found = re.search(r'"step": "(\w+)"', " ".join(command))
    return found[1] if found else "Snakemake itself"


if __name__ == "__main__":
    folder, snakefile = Path(sys.argv[1]), Path(__file__).parents[1] / "Snakefile"
    folder.mkdir()
    options: list[str | Path] = ["--cores", "2", "-s", snakefile, "-d", folder, *sys.argv[2:]]
    wall, peaks = watch([sys.executable, "-m", "snakemake", *options], step)
    print(f"{wall:.0f} seconds")
    show(["Step", "Peak MB"], sorted((name, round(peak)) for name, peak in peaks.items()))
