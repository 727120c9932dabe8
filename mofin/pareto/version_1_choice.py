"""The chosen row of a front of format version 1, which kept it in the files beside the front."""

import json
import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import pandas as pd

from mofin.core import digest, store, was_saved, written_by_mofin
from mofin.pareto.data import FrontData

CHOSEN_FILE = "chosen.csv"
_RECORD_FILE = "run.json"
_PAGE_FILE = "report.html"


def chosen_file(front: FrontData, solution: pd.Series) -> dict[str, bytes]:
    """Return the CSV copy of the chosen solution, by file name. Every version writes it so.

    Args:
        front: The front.
        solution: The chosen row of its `solutions`.
    """
    return store.csv_files({Path(CHOSEN_FILE).stem: solution.to_frame(front.kind.part_name)})


def choice_beside(document_path: Path, front: FrontData) -> Hashable | None:
    """Return the label of the row that a front's run chose, or None if nothing says which.

    Args:
        document_path: The front's JSON file.
        front: What it holds.
    """
    document = json.loads(document_path.read_bytes())
    if document["format_version"] != 1:
        return None
    record = _record(document_path.with_name(_RECORD_FILE))
    if "chosen" in record and "result" in record:
        # Written out again, the document is as it was saved, whatever git or an editor did to it.
        if record["result"] != digest(json.dumps(document, indent=1).encode()):
            return None  # both files were left by an earlier front
        if record["chosen"] in front.solutions.index.tolist():
            label: Hashable = record["chosen"]
            return label
    return _row_copied_to(document_path.with_name(CHOSEN_FILE), front)


def _record(path: Path) -> dict[str, Any]:
    """Nothing if it is missing or damaged, since the front is whole without it."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _row_copied_to(path: Path, front: FrontData) -> Hashable | None:
    """The file has no label, so the row is known by its values, or by their recorded hash."""
    saved_files = written_by_mofin(path.parent)
    is_left_over = bool(saved_files) and path.name not in saved_files
    if is_left_over:
        return None
    lines = path.read_bytes().splitlines() if path.is_file() else None
    matches = []
    for position in range(len(front)):
        content = chosen_file(front, front.solutions.iloc[position])[path.name]
        if content.splitlines() == lines or was_saved(path, content):
            matches.append(position)
    if not matches:
        return None
    # Agents of several seeds can share a preference.
    shown = _position_shown(path.with_name(_PAGE_FILE)) if len(matches) > 1 else None
    label: Hashable = front.solutions.index.tolist()[shown if shown in matches else matches[0]]
    return label


def _position_shown(page: Path) -> int | None:
    found = re.search(rb'"selected": ?(\d+)', page.read_bytes()) if page.is_file() else None
    return None if found is None else int(found[1])
