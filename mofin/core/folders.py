"""A result's folder, which changes as a whole and never loses a file that mofin did not write.

A save writes every file to a staging folder, and then a plan. Until the plan exists the old result
is untouched. Once it does, the files are moved into place, and if that is cut short, whoever next
opens the folder finishes it. A lock makes writers and readers take turns.
"""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from mofin.core.errors import DataError, OverwriteError
from mofin.core.files import PathLike, digest, digests_of, is_page, json_object, write_atomically
from mofin.core.text import listing

# Lists each result's files as "HASH NAME", so that a file edited since counts as the user's.
_MANIFEST = ".mofin-files"
# Its one other key lists the results in the order of their saves, which file times do not keep.
_ORDER = "order of saving"
_LOCK = ".mofin-lock"
_STAGING = ".mofin-staging"
_PLAN = ".plan"
# A result loads from these. Its other files, such as CSV tables and pages, are copies.
_SOURCE_SUFFIXES = (".json", ".npz")


def write_files(folder: PathLike, result: str, files: Mapping[str, bytes]) -> None:
    """Write all of a result's files, or none of them if one would replace the user's.

    What is left of an earlier result of the same name is removed, since it would be stale.

    Args:
        folder: Where to write.
        result: The kind of result, such as "front". A folder holds one of each kind.
        files: The content of each file, by name.
    """
    write_results(folder, {result: files})


def write_results(folder: PathLike, results: Mapping[str, Mapping[str, bytes]]) -> None:
    """Write several results in one step, such as an agent and its backtest.

    Args:
        folder: Where to write.
        results: By the kind of each result, its files as `write_files` takes them.
    """
    root = _as_folder(folder)
    root.mkdir(parents=True, exist_ok=True)
    files = {name: content for own in results.values() for name, content in own.items()}
    entries = {
        result: [f"{digest(content)} {name}" for name, content in own.items()]
        for result, own in results.items()
    }
    with _locked(root):
        manifest = _manifest(root)
        _refuse_foreign(root, files, _all_entries(entries) | _all_entries(manifest))
        earlier = {entry for result in results for entry in manifest.get(result, [])}
        stale = [
            path.name
            for path in root.iterdir()
            if path.name in map(_name_in, earlier)
            and path.name not in files
            and _is_listed(path, earlier)
        ]
        order = [result for result in manifest.get(_ORDER, []) if result not in results]
        manifest |= {**entries, _ORDER: [*order, *results]}
        staged = {**files, _MANIFEST: json.dumps(manifest, indent=1).encode()}
        try:
            for name, content in staged.items():
                write_atomically(root / _STAGING / name, content)
            plan = {"files": list(staged), "stale": stale}
            write_atomically(root / _STAGING / _PLAN, json.dumps(plan).encode())
        finally:
            _finish_save(root)


def check_can_save(folder: PathLike, names: Iterable[str] = ()) -> None:
    """Refuse, before any work is done, a folder that a result could not be saved into.

    Args:
        folder: It need not exist, and is not made.
        names: The files that the result will have, as far as they are known.
    """
    root = _as_folder(folder)
    nearest = next(path for path in (root, *root.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise OverwriteError(f"Nothing can be saved in {root}: {nearest} is a file.")
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise OSError(f"Nothing can be saved in {root}: {error.strerror}.") from error
    with whole_folder(root):
        _refuse_foreign(root, names, _all_entries(_manifest(root)))


@contextmanager
def whole_folder(folder: PathLike) -> Iterator[None]:
    """Yield while a folder holds whole results: no save is under way, and none is half done.

    Args:
        folder: The folder that is about to be read.
    """
    root = Path(folder).expanduser()
    if os.access(root / _LOCK, os.W_OK):
        with _locked(root):
            yield
    else:  # mofin has not saved here, or cannot
        yield


def saving_order(folder: Path) -> list[str]:
    """Return the kinds of result in a folder, the latest last. Release 0.1 did not list its own.

    Args:
        folder: Any folder.
    """
    return _manifest(folder).get(_ORDER, [])


def was_saved(path: Path, content: bytes) -> bool:
    """Return whether a file was last saved with this content, even if it is gone or edited since.

    Args:
        path: A file of a result.
        content: What it may have held.
    """
    return f"{digest(content)} {path.name}" in _all_entries(_manifest(path.parent))


def written_by_mofin(folder: Path, result: str | None = None) -> set[str]:
    """Return the names of the files that were saved into a folder.

    Args:
        folder: Any folder.
        result: A kind of result, for its files alone. Saving another such replaces or removes them.
    """
    manifest = _manifest(folder)
    entries = _all_entries(manifest) if result is None else manifest.get(result, [])
    return set(map(_name_in, entries))


@contextmanager
def _locked(root: Path) -> Iterator[None]:
    from filelock import FileLock

    # As a singleton it can be taken again by a reader that calls another.
    with FileLock(root.resolve() / _LOCK, is_singleton=True):
        _finish_save(root)
        yield


def _finish_save(root: Path) -> None:
    """Carry out a staged save if its plan was written, and otherwise discard it."""
    staging = root / _STAGING
    if (staging / _PLAN).is_file():
        plan = json.loads((staging / _PLAN).read_bytes())
        waiting = [name for name in plan["files"] if (staging / name).is_file()]
        stale = [Path(name).name for name in plan["stale"]]
        # The old copies go before the sources change and the new ones come after, so that at no
        # moment does the folder mix two results, or lack one that loads.
        for name in filter(_is_copy, [*waiting, *stale]):
            (root / name).unlink(missing_ok=True)
        for name in sorted(waiting, key=_is_copy):
            (staging / name).replace(root / name)
        for name in stale:
            (root / name).unlink(missing_ok=True)
    if staging.is_dir():
        shutil.rmtree(staging)


def _is_copy(name: str) -> bool:
    return not name.endswith(_SOURCE_SUFFIXES)


def _as_folder(folder: PathLike) -> Path:
    root = Path(folder).expanduser()
    if root.exists() and not root.is_dir():
        raise OverwriteError(f"{root} is a file. Name a folder to save into.")
    return root


def _refuse_foreign(root: Path, names: Iterable[str], entries: set[str]) -> None:
    def is_ours(path: Path) -> bool:
        return _is_listed(path, entries) or (path.is_file() and is_page(path))

    foreign = [name for name in names if (root / name).exists() and not is_ours(root / name)]
    if foreign:
        raise OverwriteError(
            f"{root} already holds {listing(foreign)}, which mofin did not write or which changed "
            "since. Nothing was saved: choose another folder, or move what is in the way."
        )


def _is_listed(path: Path, entries: set[str]) -> bool:
    """Whether a file is as it was saved."""
    if not path.is_file():
        return False
    return any(f"{fingerprint} {path.name}" in entries for fingerprint in digests_of(path))


def _manifest(root: Path) -> dict[str, list[str]]:
    path = root / _MANIFEST
    if not path.is_file():
        return {}
    try:
        manifest = json_object(path)
        for entries in manifest.values():
            if not (isinstance(entries, list) and all(isinstance(entry, str) for entry in entries)):
                raise ValueError("it is not a list of files by result")
    except ValueError as error:
        raise DataError(f"{path} is damaged: {error}") from error
    return manifest


def _all_entries(manifest: Mapping[str, list[str]]) -> set[str]:
    return {entry for key, entries in manifest.items() if key != _ORDER for entry in entries}


def _name_in(entry: str) -> str:
    return entry.partition(" ")[2]
