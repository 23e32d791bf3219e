"""See which files, folders and libraries a user's code reads, and write the job's record of them.

Python's audit hooks (PEP 578) report each file that Python opens, modules included. A reader in C
or in another process opens files unseen, so a path also counts once it is *named*: given to
`os.stat`, to a subprocess, or to `os.fspath`, as pyarrow's readers do with theirs.

What the code writes is no input. For a file that was only named, that shows by its changing within
the call that first named it.
"""

import glob
import json
import os
import re
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, wraps
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from noiselevel.estimators.user_file import WRAPPER
from noiselevel.result_folders.opened import Record, file_state, library_state, listing_state

# For each audit event, the place among its arguments of the paths concerned.
_WRITING = {"os.remove": 0, "os.rename": 1, "tempfile.mkdtemp": 0}
_NAMING = {"subprocess.Popen": 1, "os.system": 0, "sqlite3.connect": 0, "ctypes.dlopen": 0}
_LISTING = {"os.listdir", "os.scandir"}
_EVENTS = {"open", *_WRITING, *_NAMING, *_LISTING}
_SUFFIX = re.compile(r"\.[A-Za-z]\w*$")  # which tells a missing file's name from any other word
_INSTALLED = {"site-packages", "dist-packages", "__pycache__"}
_SYSTEM = ("/proc", "/sys", "/etc", "/bin", "/lib", "/usr/bin", "/usr/lib", "/usr/share")


@contextmanager
def recording(file: Path) -> Iterator[None]:
    """Watch each user's function that is loaded within this block, and then write the record."""
    watcher, stat, fspath = _Watcher(), os.stat, os.fspath
    sys.addaudithook(watcher.hear)
    sys.meta_path.insert(0, watcher)
    os.stat, os.fspath = watcher.naming(stat), watcher.naming(fspath)
    token = WRAPPER.set(watcher.watched)
    try:
        yield
    finally:
        WRAPPER.reset(token)
        os.stat, os.fspath = stat, fspath
        sys.meta_path.remove(watcher)
    file.write_text(json.dumps(watcher.record(), indent=2, sort_keys=True))


class _Watcher:
    def __init__(self) -> None:
        self._study, self._libraries = os.getcwd(), _library_folders()
        self._is_users = cache(self._lies_outside_libraries)
        self._calls = 0  # of the user's code, that are under way
        self._looking = threading.local()  # the watcher's own use of files must not count
        self._files: dict[str, str | None] = {}  # the state in which each was first met
        self._named: dict[str, int | None] = {}  # in this call, with the time of their last change
        self._written: set[str] = set()
        self._listed: set[str] = set()
        self._imports: set[tuple[str, tuple[str, ...]]] = set()

    def watched(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Any:
            self._calls += 1
            try:
                return function(*arguments, **keywords)
            finally:
                self._calls -= 1
                for path in list(self._named):
                    self._settle(path)

        return call

    def naming(self, function: Callable[..., Any]) -> Any:
        """A function of `os` that also notes the path that it is given."""

        @wraps(function)
        def call(path: Any, *arguments: Any, **keywords: Any) -> Any:
            # To build a Path, pathlib calls `fspath` on its parts, and that reads nothing.
            if self._calls and (function.__name__ == "stat" or not _caller().startswith("pathlib")):
                self._look(self._name, path)
            return function(path, *arguments, **keywords)

        return call

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        """Note where a module is looked for, and leave the finding to Python."""
        if self._calls:
            self._imports.add((name, tuple(path or sys.path)))

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._calls or event not in _EVENTS:
            return
        if event == "open":
            self._look(self._open, arguments[0], arguments[2])
        elif event in _WRITING:
            # `shutil.rmtree` removes names that are relative to a folder's descriptor.
            if event != "os.remove" or arguments[1] == -1:
                self._look(self._written.add, arguments[_WRITING[event]])
        elif event in _NAMING:
            given = arguments[_NAMING[event]]
            words = given if isinstance(given, list | tuple) else [given]
            lines = [os.fsdecode(word) for word in words if isinstance(word, str | bytes)]
            for word in [*words, *" ".join(lines).split()]:  # a shell's command is one string
                self._look(self._name, word)
        elif "importlib" not in _caller():  # which lists every folder that it searches
            self._look(self._listed.add, arguments[0] or ".")

    def _look(self, note: Callable[..., None], given: object, *details: int) -> None:
        """Pass a path on to `note`, unless it is a library's or the system's."""
        if getattr(self._looking, "now", False) or not isinstance(given, str | bytes | os.PathLike):
            return
        self._looking.now = True
        try:
            path = os.path.join(os.getcwd(), os.fsdecode(given))
            # Links stay in a path, since they may be changed, but ".." leads up from their target.
            above, up, below = path.rpartition("/../")
            path = os.path.normpath(
                os.path.join(os.path.realpath(above + up), below) if up else path
            )
            if self._is_users(source := _source_of(path)):
                if source == path:
                    note(path, *details)
                elif note == self._open:
                    # Python then reads the source. Bytecode misses an edit that keeps a file's
                    # size and its time of change, to the second.
                    raise FileNotFoundError(path)
        finally:
            self._looking.now = False

    def _open(self, path: str, flags: int) -> None:
        if os.path.isdir(path):  # `tempfile` opens its folder as if to write it
            return
        if flags & (os.O_WRONLY | os.O_APPEND | os.O_TRUNC | os.O_EXCL):
            self._written.add(path)
        elif flags & os.O_RDWR:  # as a memory map or a database is, even if it is only read
            self._name(path)
        else:
            self._settle(path)
            if path not in self._files and path not in self._written:
                self._files[path] = file_state(path)

    def _name(self, path: str) -> None:
        if path in self._files or path in self._written or os.path.isdir(path):
            return
        if os.path.isfile(path) or _SUFFIX.search(path):
            self._named[path], self._files[path] = _changed_at(path), file_state(path)

    def _settle(self, path: str) -> None:
        """Decide whether a file that was named has been written since."""
        with suppress(KeyError):
            if self._named.pop(path) != _changed_at(path):
                self._written.add(path)

    def _lies_outside_libraries(self, path: str) -> bool:
        inside = filter(Path(path).is_relative_to, self._libraries)
        # A study may itself lie below such a folder.
        is_foreign = any(not Path(self._study).is_relative_to(folder) for folder in inside)
        return not is_foreign and _INSTALLED.isdisjoint(Path(path).parts)

    def record(self) -> Record:
        files, libraries = dict(self._files), set()
        for name, folders in self._imports:
            if (package := name.partition(".")[0]) in sys.stdlib_module_names:
                continue
            module = sys.modules.get(name)
            if module is None or self._is_users(getattr(module, "__file__", None) or self._study):
                # A module that is missing, or found further along the path, may appear here.
                for folder in filter(self._is_users, map(os.path.abspath, folders)):
                    place = os.path.join(folder, name.rpartition(".")[2])
                    for path in (f"{place}.py", f"{place}/__init__.py"):
                        files.setdefault(path, file_state(path))
            libraries.add(package)
        read = [path for path in files if self._written.isdisjoint(_with_parents(path))]
        patterns = [pattern for folder in self._listed for pattern in self._patterns(folder, read)]
        return {
            "files": {os.path.relpath(path, self._study): files[path] for path in read},
            "listings": {pattern: listing_state(pattern) for pattern in patterns},
            "libraries": {name: library_state(name) for name in libraries},
        }

    def _patterns(self, folder: str, read: list[str]) -> list[str]:
        """Patterns for the files whose arrival in a folder that was listed would matter.

        They are of the kinds that were read from it, since a run adds others to the study's folder.
        """
        if not self._written.isdisjoint(_with_parents(folder)):
            return []

        def kinds(paths: Iterable[str]) -> set[str]:
            return {Path(path).suffix for path in paths if os.path.dirname(path) == folder}

        wanted = kinds(filter(os.path.isfile, read)) - {".py", ""}
        if not (wanted or kinds(self._written) or folder == self._study):
            wanted = {""}
        relative = glob.escape(os.path.relpath(folder, self._study))
        return [f"{relative}/*{suffix}" for suffix in wanted - kinds(self._written)]


def _library_folders() -> list[str]:
    """Where the system, Python and noiselevel keep their own files, and libraries their caches."""
    return [
        *_SYSTEM,
        *(f"{root}/{name}" for root in (sys.prefix, sys.base_prefix) for name in ("lib", "share")),
        *(sysconfig.get_path(name) for name in ("stdlib", "scripts")),
        os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"),
        str(Path(__file__).parents[2]),
    ]


def _caller() -> str:
    """The module whose code called the function that calls this one."""
    frame = sys._getframe(1).f_back
    return frame.f_globals.get("__name__", "") if frame else ""


def _source_of(path: str) -> str:
    """The module that a file of cached bytecode was compiled from. Any other file is its own."""
    with suppress(ValueError):
        return source_from_cache(path) if path.endswith(".pyc") else path
    return path


def _changed_at(path: str) -> int | None:
    return os.stat(path).st_mtime_ns if os.path.isfile(path) else None


def _with_parents(path: str) -> list[str]:
    return [path, *map(str, Path(path).parents)]
