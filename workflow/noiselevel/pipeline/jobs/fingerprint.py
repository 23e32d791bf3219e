"""Hash the code that a step runs, so that an edit reruns just the steps that it can affect.

Snakemake does not follow imports. This reads them from each module's syntax tree, which also gives
the libraries that the step's conda environment must hold.
"""

import ast
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from noiselevel.result_folders.hashes import short_hash
from noiselevel.study.outputs import POPULATION_FIGURES, SCALING_FIGURE, STUDY_FIGURES

# By the name that they import as.
_PACKAGES = {
    "PIL": "pillow",
    "pydantic_core": "pydantic",
    "python_calamine": "python-calamine",
    "ruamel": "ruamel.yaml",
}
_ROOT = Path(__file__).parents[3]
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


@cache
def _source(module: str) -> Path | None:
    """The file of one of our modules. In an installation, the libraries lie beside them."""
    if module.partition(".")[0] != "noiselevel":
        return None
    path = _ROOT.joinpath(*module.split("."))
    return next((p for p in (path / "__init__.py", path.with_suffix(".py")) if p.is_file()), None)


class _Code(NamedTuple):
    hash: str
    imports: frozenset[str]  # some are modules, and some only their attributes


@cache
def _read(file: Path) -> _Code:
    """A file's hash and imports. Keeping its tree would slow the garbage collector."""
    tree, imports = ast.parse(file.read_bytes()), set[str]()
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            imports.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            imports.update([f"{node.module}", *(f"{node.module}.{a.name}" for a in node.names)])
        elif isinstance(node, _DOCUMENTED) and ast.get_docstring(node, clean=False):
            node.body.pop(0)
    return _Code(short_hash(_outline(tree)), frozenset(imports))


def code_hash(file: Path) -> str:
    """A hash of what a Python file does.

    Comments, docstrings, layout and the version of Python have no part in it.
    """
    return _read(file).hash


def _outline(node: object) -> str:
    """A syntax tree as text that every version of Python writes alike, which `ast.dump` does not.

    Empty fields are left out, since a new version may add some.
    """
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Constant):
        return f"<{node.value!a}>"  # repr would depend on the version of Unicode
    if isinstance(node, list):
        return f"[{','.join(map(_outline, node))}]"
    if isinstance(node, ast.JoinedStr):
        return f"f({_template(node)})"
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = [
        f"{name}={_outline(value)}"
        for name, value in ast.iter_fields(node)
        if value is not None and value != [] and name != "ctx"
    ]
    return f"{type(node).__name__}({','.join(fields)})"


def _template(node: ast.AST | None) -> str:
    """An f-string, or a format in one, as text that does not depend on how Python cut it up."""
    if isinstance(node, ast.JoinedStr):
        return "".join(map(_template, node.values))
    if isinstance(node, ast.FormattedValue):
        return f"{{{_outline(node.value)}!{node.conversion}:{_template(node.format_spec)}}}"
    if isinstance(node, ast.Constant):
        return str(node.value).encode(errors="surrogatepass").hex()
    return ""


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Like ast.walk, but several times faster, as it does not enter expressions."""
    yield node
    for part in ("body", "orelse", "handlers", "finalbody", "cases"):
        for child in getattr(node, part, ()):
            yield from _statements(child)


def _imports(module: str) -> frozenset[str]:
    source = _source(module)
    return _read(source).imports if source else frozenset()


def _reachable(*modules: str) -> tuple[list[Path], set[str]]:
    """The project's files, and the libraries, that these modules import."""
    seen, waiting = set(), list(modules)
    while waiting:
        module = waiting.pop()
        # The package's own __init__ imports on demand alone, and holds no numerical code.
        if module not in seen and module != "noiselevel":
            seen.add(module)
            waiting += [*_imports(module), module.rpartition(".")[0] or module]
    ours = {name for name in seen if name.startswith("noiselevel.")}
    files = sorted(filter(None, map(_source, ours)))
    others = {name.partition(".")[0] for name in seen - ours} - sys.stdlib_module_names
    return files, {_PACKAGES.get(name, name) for name in others}


def step_libraries(step: str) -> set[str]:
    """The libraries that a step imports. For `plot`, they include those of every figure."""
    plots = (SCALING_FIGURE, *STUDY_FIGURES.values(), *POPULATION_FIGURES.values())
    figures = [plot.module for plot in plots]
    return _reachable(f"noiselevel.pipeline.steps.{step}", *(figures if step == "plot" else []))[1]


@cache
def fingerprint(*modules: str) -> str:
    """A hash of these modules and of all the project's code that they import."""
    return short_hash([code_hash(file) for file in _reachable(*modules)[0]])
