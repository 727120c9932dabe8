"""Finding the result that was last saved in a folder."""

from collections.abc import Callable
from pathlib import Path

from mofin.core import DataError, digest
from mofin.pareto import AGENT, PORTFOLIO, Front
from mofin.workflows.runs.record import RECORD_FILE, RunRecord
from mofin.workflows.runs.results import (
    SavedAgent,
    SavedAgentFront,
    SavedBacktest,
    SavedFront,
    SavedPortfolioFront,
    SavedResult,
)
from mofin.workflows.runs.saving import AGENT_FILE, BACKTEST_FILE, FRONT_FILE

_TRADABLE_FRONTS = {PORTFOLIO: SavedPortfolioFront, AGENT: SavedAgentFront}


def open_latest_result(folder: Path) -> SavedResult:
    """Return the result that was last saved in a folder, with its record if it has one.

    Args:
        folder: It may hold a front, a backtest and an agent at once.
    """
    documents = [folder / name for name in _OPENERS if (folder / name).is_file()]
    if not documents:
        raise DataError(
            f"{folder} holds no saved frontier, backtest or agent. Make one with --out."
        )
    record = RunRecord.load(folder) if (folder / RECORD_FILE).is_file() else None
    document, record = _latest(documents, record)
    return _OPENERS[document.name](folder, record)


def _latest(documents: list[Path], record: RunRecord | None) -> tuple[Path, RunRecord | None]:
    """A record describes a result only while no later save has replaced that result."""
    if record is not None:
        agent = documents[0].with_name(AGENT_FILE)
        if record.agent_hash is not None and agent in documents:
            # The backtest beside a trained agent is only its test.
            return agent, record if _hash_of(agent) == record.agent_hash else None
        for document in documents:
            if _hash_of(document) == record.result_hash:
                return document, record
    return max(documents, key=lambda document: document.stat().st_mtime_ns), None


def _hash_of(document: Path) -> str:
    return digest(document.read_bytes())


def _open_front(folder: Path, record: RunRecord | None) -> SavedResult:
    front = Front.load(folder)
    return _TRADABLE_FRONTS.get(front.kind, SavedFront)(folder, record, front)


_OPENERS: dict[str, Callable[[Path, RunRecord | None], SavedResult]] = {
    FRONT_FILE: _open_front,
    BACKTEST_FILE: SavedBacktest,
    AGENT_FILE: SavedAgent,
}
