"""The modules in a study's folder that a user's estimator imports, so that an edit reruns it.

They are found by reading the code, since running it in every cluster job would be slow. Any Python
file in the folder whose path ends in an imported name counts, wherever `sys.path` has been made to
point. Watching a file too many costs only a needless rerun.
"""

import ast
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}  # a folder with one holds installed libraries


def imported_modules(file: Path, folder: Path) -> list[Path]:
    """The Python files that `file` imports, even indirectly, from below `folder` or its own."""
    file = file.resolve()
    by_name = [_modules_below(root) for root in {folder.resolve(), file.parent}]
    found, waiting = {file}, [file]
    while waiting:
        names = set(_imported_names(waiting.pop()))
        new = {path for modules in by_name for name in names for path in modules.get(name, ())}
        waiting += new - found
        found |= new
    return sorted(found - {file})


@cache
def _modules_below(root: Path) -> dict[str, list[Path]]:
    """Map each dotted name to the Python files below `root` that it could import.

    Hidden folders, environments and folders of results are skipped.
    """
    modules: dict[str, list[Path]] = {}
    for parent, folders, files in os.walk(root, followlinks=True):
        here, code = Path(parent), [name for name in files if name.endswith(".py")]
        # A link is followed only to code, since it may lead to a huge store of data, or loop.
        leads_back = here.parent.resolve().is_relative_to(here.resolve())
        is_bad_link = here.is_symlink() and (leads_back or not code)
        if here != root and (is_bad_link or _ENVIRONMENT_MARKS.intersection(folders + files)):
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(".") and name != "results"]
        for path in (here / name for name in code):
            parts = (path.parent if path.stem == "__init__" else path.with_suffix("")).parts
            for start in range(len(root.parts) - 1, len(parts)):
                modules.setdefault(".".join(parts[start:]), []).append(path)
    return {name: [path for path in paths if path.is_file()] for name, paths in modules.items()}


def _imported_names(file: Path) -> Iterator[str]:
    """Yield the dotted names that a file imports, with their parent packages.

    Modules that are named in a string, as for `import_module` or by a path to a .py file, count
    too.
    """
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # loading the estimator reports this, with its line
        return
    for node in ast.walk(tree):
        names: list[str] = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module or ''}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Call) and "import" in ast.unparse(node.func):
            names = [str(word.value) for word in node.args if isinstance(word, ast.Constant)]
        elif isinstance(node, ast.Constant) and str(node.value).endswith(".py"):
            names = [Path(str(node.value)).stem]
        for parts in (name.strip(".").split(".") for name in names):
            yield from (".".join(parts[: end + 1]) for end in range(len(parts)))
