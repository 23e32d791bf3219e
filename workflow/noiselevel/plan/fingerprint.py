"""A hash of the code that a step runs, since Snakemake does not follow imports."""

import ast
import hashlib
import sys
from functools import cache
from pathlib import Path

from noiselevel.figures import STUDY_FIGURES

_ROOT = Path(__file__).parents[2]


def _source(module: str) -> Path | None:
    path = _ROOT.joinpath(*module.split("."))
    return next((p for p in (path / "__init__.py", path.with_suffix(".py")) if p.is_file()), None)


@cache
def _imports(module: str) -> frozenset[str]:
    """Every name that a module imports; some are modules, and some only their attributes."""
    names: set[str] = set()
    # The package's own __init__ imports on demand alone, and holds no numerical code.
    if module != "noiselevel" and (source := _source(module)):
        for node in ast.walk(ast.parse(source.read_bytes())):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                names.update([f"{node.module}", *(f"{node.module}.{a.name}" for a in node.names)])
    return frozenset(names)


def _reachable(*modules: str) -> tuple[list[Path], set[str]]:
    """The project's files, and the libraries, that these modules import."""
    seen, waiting = set(), list(modules)
    while waiting:
        module = waiting.pop()
        if module not in seen and module != "noiselevel":
            seen.add(module)
            waiting += [*_imports(module), module.rpartition(".")[0] or module]
    ours = {name for name in seen if name.startswith("noiselevel.")}
    files = sorted(filter(None, map(_source, ours)))
    others = {name.partition(".")[0] for name in seen - ours} - sys.stdlib_module_names
    return files, {"pillow" if name == "PIL" else name for name in others}


def step_libraries(step: str) -> set[str]:
    """The libraries that a step needs. `draw` loads its figure by name, so those count too."""
    figures = [f"noiselevel.figures.{name}" for name in ("scaling", *STUDY_FIGURES)]
    return _reachable(f"noiselevel.steps.{step}", *(figures if step == "draw" else []))[1]


@cache
def fingerprint(*modules: str) -> str:
    """It changes with an edit, and not with a touch or a copy."""
    digest = hashlib.sha256()
    for file in _reachable(*modules)[0]:
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
