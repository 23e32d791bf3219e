"""Put real output, findings and figures in the README and the docs.

It follows the pages that have commands to run (see run_pages.py), takes what it can from their
results, and runs the remaining examples. Then it fills each block that starts with <!-- name -->.
With --check it changes no document, and fails if the text of one differs.
"""

import argparse
import difflib
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
from findings import EXAMPLES, headline, pilot, published
from run_pages import ROOT, RUNS, run_page
from scipy.special import expit
from settings_reference import settings_reference

import noiselevel
from noiselevel.data.options import Options
from noiselevel.measurement.files import measure_file
from noiselevel.pipeline.settings.reading import read_layers
from noiselevel.pipeline.settings.schema import Settings, load
from noiselevel.study.tables import Tables, read_tables

FIGURES = ROOT / "docs/figures"
HEALTH, PREDICTORS = ROOT / "examples/rand_health.csv", ["physlm", "disea", "mdvis"]
BLOCK = re.compile(r"(<!-- (\w+) -->\n)(.*?)(<!-- end -->)", re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
RUNNABLE = [ROOT / "README.md", ROOT / "docs/reference/command.md"]
RUNNABLE += sorted(ROOT.glob("docs/tutorials/*.md"))
# The examples that a tutorial runs, which need no second run.
FROM_TUTORIALS = {"tails": RUNS / "post/tails/results"}
# CI has no time for these, so --check leaves their blocks as they are.
UNCHECKED = ("wrong_link", "growing_events", "goorbergh", "learners")


def tables_in(results: Path) -> Tables:
    return read_tables(results.glob("tables/*.csv"))


def require_settings(results: Path, described: Settings) -> None:
    used = load(json.loads((results / "provenance.json").read_text())["settings"])
    if used != described:
        sys.exit(f"{results} was not made with the settings that the docs describe")


def default_study() -> tuple[dict[str, str], dict[str, Path]]:
    """Its blocks of text, and its pictures."""
    results = RUNS / "post/post/results"
    require_settings(results, Settings())
    claims = (results / "claims.md").read_text(encoding="utf-8")
    captions = {
        file.stem: f"> {file.read_text(encoding='utf-8')}" for file in results.glob("figures/*.txt")
    }
    blocks = captions | {
        "verdicts": "".join(re.findall(r"^\|.*\n", claims, re.MULTILINE)),
        "headline": headline(tables_in(results)),
        "claims": claims.removeprefix("# Claims\n\n").replace("](figures/", "](../figures/"),
    }
    return blocks, {file.stem: file for file in results.glob("figures/*.png")}


def example(name: str) -> tuple[dict[str, str], dict[str, Path]]:
    """Its blocks of text, and its pictures."""
    pages, answer = EXAMPLES[name]
    config = ROOT / f"examples/{name}.yaml"
    results = FROM_TUTORIALS.get(name, RUNS / name / "results")
    if name not in FROM_TUTORIALS:
        results.parent.mkdir(parents=True, exist_ok=True)
        for generator in ROOT.glob(f"examples/{name}.py"):
            shutil.copy(generator, results.parent)
        options = ["--directory", str(results.parent), "--configfile", str(config)]
        command = [sys.executable, "-m", "snakemake", *options, "--cores", "all"]
        subprocess.run(command, cwd=ROOT, check=True)
    require_settings(results, load(read_layers([config], [])))
    pictures = {f"{name}_{figure}": results.parent / f"{figure}.png" for figure in pages}
    for picture, (figure, page) in zip(pictures.values(), pages.items(), strict=True):
        noiselevel.plot(figure, results, page).savefig(picture, dpi=200)
    quoted = answer(tables_in(results))
    return {name: quoted} if isinstance(quoted, str) else quoted, pictures


def summary_and_figure(folder: Path) -> tuple[str, Path]:
    summary = (folder / "summary.txt").read_text(encoding="utf-8")
    return f"```text\n{summary}```\n", folder / "figure.png"


def judged_predictions() -> tuple[str, Path]:
    """Of two models that were fitted to every other row of the health example, on the rest."""
    table = pd.read_csv(HEALTH)
    training, held_out = table[::2], table[1::2]
    scores = held_out[["hlthp"]]
    for name, estimator in (("plain", "cross_entropy"), ("balanced", "balanced")):
        fit = noiselevel.fit(training[PREDICTORS], training["hlthp"], estimator)
        scores[name] = expit(fit.intercept + held_out[PREDICTORS] @ fit.coef).round(6)
    (folder := RUNS / "predictions").mkdir(exist_ok=True)
    scores.to_csv(file := RUNS / "scores.csv", index=False)
    measure_file(file, Options("hlthp", predictions=["plain", "balanced"]), folder, lambda _: None)
    return summary_and_figure(folder)


def sized_sample() -> tuple[str, Path]:
    folder = RUNS / "size"
    found = noiselevel.sample_size(
        prevalence=0.2, auc=0.85, predictors=10, calibration_slope=0.9, out=folder, progress=False
    )
    return f"```text\n{found.summary}```\n", folder / "figure.png"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    runs = {page: run_page(page, RUNS / page.stem) for page in RUNNABLE}
    blocks, pictures = default_study()
    for name in EXAMPLES:
        if not (check and name in UNCHECKED):
            own_blocks, own_pictures = example(name)
            blocks |= own_blocks
            pictures |= own_pictures
    blocks["settings"] = settings_reference()
    blocks["published"] = published()
    blocks["pilot"] = pilot(tables_in(RUNS / "pilot/results"))
    blocks["measure"], pictures["measure"] = summary_and_figure(RUNS / "table/linear")
    blocks["size"], pictures["size"] = sized_sample()
    blocks["predictions"], pictures["predictions"] = judged_predictions()
    for run in runs.values():
        pictures |= {shown.stem: made for shown, made in run.pictures.items()}

    def fill(found: re.Match[str]) -> str:
        start, name, old, end = found.groups()
        return start + (old if check and name in UNCHECKED else blocks[name]) + end

    old_texts = {page: page.read_text(encoding="utf-8") for page in PAGES}
    texts = old_texts | {page: run.text for page, run in runs.items()}
    texts = {page: BLOCK.sub(fill, text) for page, text in texts.items()}
    if check:
        differences: list[str] = []
        for page, text in texts.items():
            lines = old_texts[page].splitlines(), text.splitlines()
            differences += difflib.unified_diff(*lines, str(page), "this run", lineterm="")
        sys.exit("\n".join([*differences, "Run tools/refresh_docs.py"]) if differences else 0)
    for page, text in texts.items():
        page.write_text(text, encoding="utf-8")
    shutil.rmtree(FIGURES)
    FIGURES.mkdir()
    for name, picture in pictures.items():
        if any(f"figures/{name}.png" in text for text in texts.values()):
            shutil.copy(picture, FIGURES / f"{name}.png")


if __name__ == "__main__":
    main()
