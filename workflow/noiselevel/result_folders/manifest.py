"""The manifest of a results folder: where each file in it came from, and what its bytes were.

A study, `measure` and `size` all keep one. It alone decides whether a file is theirs to replace.
A file that it does not list, or whose bytes have changed, is the user's, and is never deleted.

The manifest has one JSON object a line, and a later line replaces an earlier one of the same name.
So jobs that run together can each append a line, with no lock.
"""

import itertools
import json
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from noiselevel.result_folders.hashes import file_hash

MANIFEST = ".noiselevel-manifest.jsonl"
SET_ASIDE = "set-aside"
# Beside a study's results/, for the files that may hold rows of a user's table.
PRIVATE = "noiselevel-private"


class Entry(NamedTuple):
    name: str  # the file's path within the folder
    command: str  # which wrote it: run, measure or size
    source: str  # what it was made from
    sha256: str


class Manifest:
    """One command's view of the manifest. The files of other commands are not its own."""

    def __init__(self, folder: Path, command: str) -> None:
        self.folder, self.command, self.path = folder, command, folder / MANIFEST
        self.entries: dict[str, Entry] = {}
        for line in self.path.read_bytes().splitlines() if self.path.is_file() else []:
            # A line that a crash cut short only makes its file count as the user's.
            with suppress(ValueError, TypeError):
                entry = Entry(**json.loads(line))
                if _stays_inside(entry.name) and _stays_inside(entry.source):
                    self.entries[entry.name] = entry

    @property
    def names(self) -> list[str]:
        """The files that this command wrote, and that still exist in some form."""
        own = (name for name, entry in self.entries.items() if entry.command == self.command)
        return [name for name in own if os.path.lexists(self.folder / name)]

    def is_intact(self, name: str) -> bool:
        """Whether this command wrote the file, and its bytes have not changed since."""
        entry, path = self.entries.get(name), self.folder / name
        if entry is None or entry.command != self.command or not path.is_file():
            return False
        return file_hash(path) == entry.sha256

    def is_current(self, name: str, source: str) -> bool:
        """Whether the file is intact, and was made from this source."""
        return name in self.entries and self.entries[name].source == source and self.is_intact(name)

    def enter(self, name: str, source: str, sha256: str) -> None:
        """Add an entry in memory. `append` or `save` writes it."""
        self.entries[name] = Entry(name, self.command, source, sha256)

    def append(self, name: str) -> None:
        """Write one entry. Several processes may do this at once."""
        with self.path.open("ab", buffering=0) as stream:
            stream.write(b"\n" + _line(self.entries[name]))

    def save(self, folder: Path | None = None) -> None:
        """Rewrite the manifest with the entries whose files exist.

        Given a `folder` of drafts, it is written there, and the files in that folder count too.
        """
        places = (self.folder, folder or self.folder)
        kept = [e for e in self.entries.values() if any((p / e.name).exists() for p in places)]
        draft = places[1] / f"{MANIFEST}.new"
        draft.write_bytes(b"\n".join(map(_line, sorted(kept))))
        draft.replace(places[1] / MANIFEST)

    def clear(self, name: str, replacement: str | None = None) -> None:
        """Remove a file, by deleting it if that loses nothing, and otherwise by setting it aside.

        Nothing is lost if the file is as this command wrote it, or has the hash `replacement`.
        """
        path = self.folder / name
        with suppress(FileNotFoundError):  # a job that runs beside this one has just freed it
            if self.is_intact(name) or (path.is_file() and file_hash(path) == replacement):
                path.unlink()
            elif os.path.lexists(path):
                shutil.move(path, place := self.place_aside(name))
                self.announce(name, place)

    def place_aside(self, name: str) -> Path:
        """A free path for a file that is in the way. It is numbered if an earlier one is there."""
        first = self.folder / SET_ASIDE / name
        first.parent.mkdir(parents=True, exist_ok=True)
        later = (first.with_stem(f"{first.stem}.{number}") for number in itertools.count(2))
        return next(path for path in itertools.chain([first], later) if not os.path.lexists(path))

    def announce(self, name: str, place: Path) -> None:
        """Tell the user that a file was set aside, and why."""
        known = name in self.entries
        reason = "has changed since it was written" if known else "is not in the folder's manifest"
        print(f"{self.folder / name} {reason}, so it was moved to {place}", file=sys.stderr)


def _stays_inside(name: str) -> bool:
    """Whether a path in a manifest stays inside its folder, which may come from someone else."""
    return not Path(name).is_absolute() and ".." not in Path(name).parts


def _line(entry: Entry) -> bytes:
    return json.dumps(entry._asdict()).encode()
