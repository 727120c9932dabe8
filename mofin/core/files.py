"""Single files: written atomically, and known again by their hash."""

import hashlib
import json
import os
import uuid
from pathlib import Path
from typing import Any

PathLike = str | os.PathLike[str]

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


def digests_of(path: Path) -> set[str]:
    """Return the hashes that a file may have had when it was saved: git changes line endings.

    Args:
        path: A file that exists.
    """
    content = path.read_bytes()
    with_line_feeds = content.replace(b"\r\n", b"\n")
    forms = {content, with_line_feeds, with_line_feeds.replace(b"\n", b"\r\n")}
    return set(map(digest, forms))


def json_object(path: Path) -> dict[str, Any]:
    """Return the JSON object in a file, or raise a ValueError if it holds anything else.

    Args:
        path: A file that exists.
    """
    try:
        document = json.loads(path.read_bytes())
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(document, dict):
        raise ValueError("it is not a JSON object")
    return document


def is_page(path: Path) -> bool:
    """Return whether a file is a page that mofin wrote.

    Args:
        path: A file that exists.
    """
    with path.open("rb") as file:
        return _PAGE_SIGNATURE in file.read(300)
