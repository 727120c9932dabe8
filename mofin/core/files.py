"""Atomic writing that never replaces a file mofin did not write."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path

from mofin.core.errors import OverwriteError
from mofin.core.text import listing

PathLike = str | os.PathLike[str]

# Lists a folder's files by hash, so that a file edited since counts as the user's.
_MANIFEST = ".mofin-files"


def write_atomically(path: Path, content: bytes) -> None:
    """Leave either the old file or the whole new one, whenever the process dies."""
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
    """The SHA-256 of some bytes, in hex."""
    return hashlib.sha256(content).hexdigest()


def write_files(folder: PathLike, files: Mapping[str, bytes], obsolete: Iterable[str] = ()) -> None:
    """Write files into a folder in order, or none of them if one would replace the user's.

    Then remove those of mofin's own files that match a pattern in `obsolete`.
    """
    root = Path(folder).expanduser()
    if root.exists() and not root.is_dir():
        raise OverwriteError(f"{root} is a file. Name a folder to save into.")
    manifest = root / _MANIFEST
    known = set(json.loads(manifest.read_bytes())) if manifest.exists() else set()

    def entry(path: Path) -> str:
        return f"{digest(path.read_bytes())} {path.name}" if path.is_file() else ""

    present = {name: entry(root / name) for name in files if (root / name).exists()}
    written = {f"{digest(content)} {name}" for name, content in files.items()}
    if foreign := [name for name, found in present.items() if found not in known | written]:
        raise OverwriteError(
            f"{root} already holds {listing(foreign)}, which mofin did not write or which changed "
            "since. Nothing was saved: choose another folder, or move what is in the way."
        )
    # Old and new versions are both listed while writing, so an interrupted save can be repeated.
    write_atomically(manifest, json.dumps(sorted(known | written)).encode())
    for name, content in files.items():
        write_atomically(root / name, content)
    known -= set(present.values())
    for path in [path for pattern in obsolete for path in root.glob(pattern)]:
        if path.name not in files and (found := entry(path)) in known:
            path.unlink()
            known.remove(found)
    write_atomically(manifest, json.dumps(sorted(known | written), indent=0).encode())
