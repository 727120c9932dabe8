"""What `--out` writes: a result's files, its page, and a record of how it was made."""

import json
import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mofin
from mofin.core import digest, write_files

if TYPE_CHECKING:
    from mofin.market import Market
    from mofin.reporting import Page

FORMAT_VERSION = 1
_LIBRARIES = (
    "numpy",
    "pandas",
    "scipy",
    "numba",
    "pymoo",
    "moocore",
    "daqp",
    "highspy",
    "statsmodels",
)


def latest_result(folder: Path) -> tuple[str, dict[str, Any]]:
    """Which kind of result was last saved in a folder, and its run's record if it has one."""
    saved = [
        path
        for kind in ("front", "backtest", "agent")
        if (path := folder / f"{kind}.json").is_file()
    ]
    if not saved:
        raise mofin.DataError(
            f"{folder} holds no saved frontier, backtest or agent. Make one with --out."
        )
    path = folder / "run.json"
    record = json.loads(path.read_bytes()) if path.is_file() else {}
    if folder / "agent.json" in saved and "agent" in record:
        agent = folder / "agent.json"
        return "agent", record if record.get("agent") == digest(agent.read_bytes()) else {}
    # A record describes a result only while no later save has replaced that result.
    for document in saved:
        if record.get("result") == digest(document.read_bytes()):
            return document.stem, record
    return max(saved, key=lambda document: document.stat().st_mtime_ns).stem, {}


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
    from mofin.reporting import render

    learning = ("torch", "stable-baselines3", "gymnasium") * (command in ("train", "evaluate"))
    is_agent = command == "train" and not (arguments["frontier"] or arguments["retrain"])
    document = next((name for name in files if name.endswith(".json")), None)
    record = {
        "format": "mofin run",
        "format_version": FORMAT_VERSION,
        "command": command,
        "arguments": arguments,
        "seed": arguments["seed"],
        "versions": {"mofin": mofin.__version__, "python": platform.python_version()}
        | {library: version(library) for library in _LIBRARIES + learning},
        "data_hash": market.fingerprint(),
        "result": document and digest(files[document]),
        **({"agent": digest((folder / "agent.json").read_bytes())} if is_agent else {}),
        **extra,
    }
    run = json.dumps(record, indent=1, default=str).encode()
    write_files(
        folder,
        Path(document or command).stem,
        {**files, "report.html": render(page), "run.json": run},
    )
    return folder / "report.html"
