"""Load a user's function from a file, or their class by its import path.

The code can import its neighbours, as a script can.
"""

import os
import pkgutil
import sys
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from types import ModuleType
from typing import Any

from noiselevel.errors import Refusal

_Function = Callable[..., Any]
# Every call of the user's code goes through this, so that a study's job can see what it reads.
WRAPPER: ContextVar[Callable[[_Function], _Function]] = ContextVar("wrapper")
_MODULE = "noiselevel_own_estimator"
_added_folders: list[str] = []  # to sys.path, for the file that was loaded last
_earlier_modules: set[str] = set()  # which were imported before that


def load_function(file: str, function: str) -> Callable[..., Any]:
    """Run a file and return its function."""
    _import_from([str(Path(file).resolve().parent), str(Path.cwd())])
    module = sys.modules[_MODULE] = ModuleType(_MODULE)
    module.__file__ = file
    try:
        # From the text itself: cached bytecode could hide an edit made within the same second.
        watched(exec)(compile(Path(file).read_bytes(), file, "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        import traceback  # slow to import, and most jobs never need it

        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
        place = f"{file}, line {lines[-1]}," if lines else file
        raise Refusal(f"{place} cannot be loaded: {type(error).__name__}: {error}") from None
    if not callable(found := getattr(module, function, None)):
        raise Refusal(f"{file} has no function called {function!r}")
    return watched(found)


def load_name(path: str) -> object:
    """Import what a path such as `sklearn.svm.SVC` names. The current folder is searched too."""
    _import_from([str(Path.cwd())])
    try:
        return watched(pkgutil.resolve_name)(path)
    except (Exception, SystemExit) as error:
        raise Refusal(f"{path} cannot be imported: {type(error).__name__}: {error}") from None


def watched(function: _Function) -> _Function:
    return WRAPPER.get(lambda code: code)(function)


def _import_from(folders: list[str]) -> None:
    """Make these folders importable in place of the last file's, and forget its neighbours.

    Otherwise two estimators that each have a helper.py would both get the first one's.
    """
    new = sys.modules.keys() - _earlier_modules
    neighbours = {_package(name) for name in new if _is_from_added_folder(name)}
    for name in (name for name in new if _package(name) in neighbours):
        del sys.modules[name]
    sys.path[:] = [folder for folder in sys.path if folder not in _added_folders]
    _added_folders[:] = [folder for folder in dict.fromkeys(folders) if folder not in sys.path]
    sys.path += _added_folders
    _earlier_modules.clear()
    _earlier_modules.update(sys.modules)


def _package(module: str) -> str:
    return module.partition(".")[0]


def _is_from_added_folder(module: str) -> bool:
    file = str(getattr(sys.modules[module], "__file__", ""))
    places = (os.path.join(folder, _package(module)) for folder in _added_folders)
    return any(file == f"{place}.py" or file.startswith(place + os.sep) for place in places)
