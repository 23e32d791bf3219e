"""A command's --out folder: replace its earlier results whole, and lose nothing else."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from noiselevel.errors import Refusal
from noiselevel.result_folders.hashes import file_hash
from noiselevel.result_folders.manifest import MANIFEST, Manifest


@contextmanager
def replacing_results(
    folder: Path, command: str, names: Collection[str], source: Path | None = None
) -> Iterator[Path]:
    """A folder in which to draft these files. They reach `folder` together, once all are written.

    `source` is the command's input.
    """
    _earlier_results(Manifest(folder, command), names, source)
    with tempfile.TemporaryDirectory() as drafts:
        yield Path(drafts)
        manifest = Manifest(folder, command)  # read again, since the work can take minutes
        earlier = _earlier_results(manifest, names, source)
        folder.mkdir(parents=True, exist_ok=True)
        made_from = source.name if source else "simulation"
        _replace(manifest, earlier, [Path(drafts, name) for name in names], made_from)


def _earlier_results(manifest: Manifest, names: Collection[str], source: Path | None) -> list[str]:
    """The names of this command's earlier results in the folder, which the new ones replace.

    It refuses if the new results would overwrite the input, or any other file.
    """
    folder = manifest.folder

    def is_source(name: str) -> bool:
        return source is not None and (folder / name).resolve() == source.resolve()

    if any(map(is_source, names)):
        raise Refusal(f"the results would overwrite {source}; choose another --out")
    if not (nearest := next(filter(os.path.lexists, (folder, *folder.parents)))).is_dir():
        raise Refusal(f"{nearest} is not a folder; choose another --out")
    earlier, taken = manifest.names, [name for name in names if os.path.lexists(folder / name)]
    if foreign := [name for name in taken if name not in earlier]:
        raise Refusal(
            f"the results would overwrite {', '.join(map(repr, foreign))} in {folder}, which this "
            "command did not write. Move what is in the way, or choose another --out"
        )
    return sorted(name for name in earlier if not is_source(name))


def _replace(manifest: Manifest, earlier: list[str], drafts: list[Path], source: str) -> None:
    """Replace the earlier results by the drafts, all or none, and set aside any that were edited.

    The drafts are first copied in beside the earlier files, so that only renames are left to fail.
    """
    folder = manifest.folder
    with tempfile.TemporaryDirectory(prefix=".noiselevel-new-", dir=folder) as new:
        updated = Manifest(folder, manifest.command)
        for name in earlier:
            updated.entries.pop(name, None)
        for draft in drafts:
            shutil.copyfile(draft, Path(new, draft.name))
            updated.enter(draft.name, source, file_hash(draft))
        updated.save(Path(new))
        changed = [name for name in earlier if not manifest.is_intact(name)]
        aside = {name: manifest.place_aside(name) for name in changed}
        # If the earlier files cannot be put back, they must outlive the error.
        old = Path(tempfile.mkdtemp(prefix=".noiselevel-old-", dir=folder))
        leaving = [(folder / name, aside.get(name, old / name)) for name in earlier]
        arriving = [(Path(new, draft.name), folder / draft.name) for draft in drafts]
        try:
            _rename_all([*leaving, *arriving, (Path(new, MANIFEST), manifest.path)])
        except BaseException:
            with suppress(OSError):
                old.rmdir()
            raise
        shutil.rmtree(old)
    for name, place in aside.items():
        manifest.announce(name, place)


def _rename_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move, or after an error or Ctrl-C undo those that were made."""
    begun = []
    try:
        for origin, target in moves:
            begun.append((origin, target))
            origin.replace(target)
    except BaseException:
        for origin, target in reversed(begun):
            if not os.path.lexists(origin):
                target.replace(origin)
        raise
