"""Atomic writing that never replaces a file mofin did not write."""

import hashlib
import json
import os
import uuid
from collections.abc import Mapping
from pathlib import Path

from mofin.core.errors import OverwriteError
from mofin.core.text import listing

PathLike = str | os.PathLike[str]

# Lists each result's files by hash, so that a file edited since counts as the user's.
_MANIFEST = ".mofin-files"
_PAGE_SIGNATURE = b'<meta name="generator" content="mofin">'


def write_atomically(path: Path, content: bytes) -> None:
    """Leave either the old file or the whole new one, whenever the process dies.

    Args:
        path: The file. Its folder is made if need be.
        content: What it will hold.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def digest(content: bytes) -> str:
    """Return a SHA-256, in hex.

    Args:
        content: The bytes to hash.
    """
    return hashlib.sha256(content).hexdigest()


def is_page(path: Path) -> bool:
    """Return whether a file is a page that mofin wrote.

    Args:
        path: A file that exists.
    """
    with path.open("rb") as file:
        return _PAGE_SIGNATURE in file.read(300)


def written_by_mofin(folder: Path) -> set[str]:
    """Return the names of the files that were saved into a folder.

    Args:
        folder: Any folder.
    """
    return {entry.partition(" ")[2] for entries in _listed(folder).values() for entry in entries}


def write_files(folder: PathLike, result: str, files: Mapping[str, bytes]) -> None:
    """Write a result's files in order, or none of them if one would replace the user's.

    What is left of an earlier result of the same name is removed, since it would be stale.

    Args:
        folder: Where to write.
        result: The kind of result, such as "front". A folder holds one of each kind.
        files: The content of each file, by name.
    """
    root = Path(folder).expanduser()
    if root.exists() and not root.is_dir():
        raise OverwriteError(f"{root} is a file. Name a folder to save into.")
    listed = _listed(root)
    written = [f"{digest(content)} {name}" for name, content in files.items()]
    known = {*written, *(entry for entries in listed.values() for entry in entries)}

    def entry(name: str) -> str:
        return f"{digest((root / name).read_bytes())} {name}" if (root / name).is_file() else ""

    def is_foreign(name: str) -> bool:
        found = entry(name)
        return (
            (root / name).exists() and found not in known and not (found and is_page(root / name))
        )

    if foreign := [name for name in files if is_foreign(name)]:
        raise OverwriteError(
            f"{root} already holds {listing(foreign)}, which mofin did not write or which changed "
            "since. Nothing was saved: choose another folder, or move what is in the way."
        )
    # Old and new versions are both listed while writing, so an interrupted save can be repeated.
    earlier = listed.get(result, [])
    write_atomically(root / _MANIFEST, json.dumps(listed | {result: earlier + written}).encode())
    for name, content in files.items():
        write_atomically(root / name, content)
    for path in root.iterdir():
        stale = [old for old in earlier if old.partition(" ")[2] == path.name]
        if stale and path.name not in files and entry(path.name) in stale:
            path.unlink()
    write_atomically(root / _MANIFEST, json.dumps(listed | {result: written}, indent=1).encode())


def _listed(folder: Path) -> dict[str, list[str]]:
    manifest = folder / _MANIFEST
    return dict(json.loads(manifest.read_bytes())) if manifest.is_file() else {}
