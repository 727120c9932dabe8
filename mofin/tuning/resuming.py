"""What a stored study is of, for a caller that must choose its space before it resumes."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mofin.core import PathLike
from mofin.tuning.space import Space


def is_study_of(storage: PathLike | None, space: Mapping[str, Any]) -> bool:
    """Return whether a file holds a study of this space. Nothing is made or changed.

    Args:
        storage: As `tune` takes it. It need not exist.
        space: As `tune` takes it.
    """
    if storage is None or not Path(storage).expanduser().is_file():
        return False
    from mofin.tuning.storage import stored_space

    saved = json.loads(json.dumps(Space.parse(space).to_saved()))
    return bool(stored_space(Path(storage).expanduser().absolute()) == saved)
