"""Write the files of results/paper: the methods, the LaTeX tables, and a float for each figure."""

from typing import Any

from noiselevel.pipeline.steps import Files
from noiselevel.post.claims.verdicts import judge
from noiselevel.post.latex_tables import headline, verdicts
from noiselevel.report.latex import figures
from noiselevel.study.latex_tables import performance, population_performance
from noiselevel.study.methods_paragraph import methods
from noiselevel.study.tables import read_tables


def run(
    inputs: Files,
    outputs: Files,
    scalings: list[dict[str, Any]],
    pdfs: dict[str, str],
    settings: dict[str, Any],
) -> None:
    tables = read_tables(path for path in inputs if path.suffix == ".csv")
    captions = {name: inputs.named(f"{name}.txt").read_text(encoding="utf-8") for name in pdfs}
    writers = {
        "headline.tex": lambda: headline(tables),
        "performance.tex": lambda: (performance if scalings else population_performance)(tables),
        "methods.tex": lambda: methods(tables, **settings),
        "verdicts.tex": lambda: verdicts(judge(tables, scalings)),
        "figures.tex": lambda: figures(pdfs, captions),
    }
    for path in outputs:
        path.write_text(writers[path.name](), encoding="utf-8")
