"""What `--out` writes: a result's files, its page, and a record of how it was made."""

import json
import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mofin

if TYPE_CHECKING:
    from mofin.market import Market
    from mofin.reporting import Page

FORMAT_VERSION = 1
_LIBRARIES = ("numpy", "pandas", "scipy", "numba", "pymoo", "moocore", "daqp", "highspy")


def save_run(
    folder: Path,
    command: str,
    arguments: Mapping[str, Any],
    market: "Market",
    page: "Page",
    files: Mapping[str, bytes],
    **extra: Any,
) -> Path:
    """Write a run's folder, and return the path of its page."""
    from mofin.core import store
    from mofin.reporting import render

    record = {
        "format": "mofin run",
        "format_version": FORMAT_VERSION,
        "command": command,
        "arguments": arguments,
        "seed": arguments["seed"],
        "versions": {"mofin": mofin.__version__, "python": platform.python_version()}
        | {library: version(library) for library in _LIBRARIES},
        "data_hash": market.fingerprint(),
        **extra,
    }
    run = json.dumps(record, indent=1, default=str).encode()
    store.save(folder, {**files, "report.html": render(page), "run.json": run})
    return folder / "report.html"
