"""Finding the result that was last saved in a folder."""

from collections.abc import Callable
from pathlib import Path

from mofin.backtesting import Backtest
from mofin.core import DataError, digests_of, listing, saving_order, whole_folder
from mofin.pareto import AGENT, PORTFOLIO, SETTING, STRATEGY, Front
from mofin.workflows.runs.record import RECORD_FILE, RunRecord
from mofin.workflows.runs.results import (
    SavedAgent,
    SavedAgentFront,
    SavedBacktest,
    SavedFront,
    SavedPortfolioFront,
    SavedResult,
    SavedSettingFront,
    SavedStrategyFront,
)
from mofin.workflows.runs.saving import AGENT_FILE, BACKTEST_FILE, FRONT_FILE

_TRADABLE_FRONTS = {
    PORTFOLIO: SavedPortfolioFront,
    AGENT: SavedAgentFront,
    SETTING: SavedSettingFront,
    STRATEGY: SavedStrategyFront,
}


def open_latest_result(folder: Path) -> SavedResult:
    """Return the result that was last saved in a folder, with its record if it has one.

    All of it is read at once, so a save that is under way, or comes later, cannot mix with it.

    Args:
        folder: It may hold a front, a backtest and an agent at once.
    """
    with whole_folder(folder):
        documents = [folder / name for name in _OPENERS if (folder / name).is_file()]
        if not documents:
            raise DataError(
                f"{folder} holds no saved frontier, backtest or agent. Make one with --out."
            )
        record = RunRecord.load(folder) if (folder / RECORD_FILE).is_file() else None
        recorded = _recorded_among(documents, record)
        latest = _latest_among(documents, recorded)
        if latest is None or latest.name == BACKTEST_FILE:
            agent = _agent_with_its_test(folder, documents, latest)
            if agent is not None:
                agent.record = record if recorded == agent.document else None
                return agent
        if latest is None:
            raise DataError(
                f"{folder} holds {listing(path.name for path in documents)}, and it is not certain "
                "which to follow. Move the others away, or save one in a folder of its own."
            )
        return _OPENERS[latest.name](latest, record if latest == recorded else None)


def _recorded_among(documents: list[Path], record: RunRecord | None) -> Path | None:
    """A record describes a result only while no later save has replaced that result."""
    if record is None:
        return None
    wanted = record.agent_hash or record.result_hash
    return next((path for path in documents if wanted in digests_of(path)), None)


def _latest_among(documents: list[Path], recorded: Path | None) -> Path | None:
    """None if the record and the folder's own list disagree, or neither tells."""
    if len(documents) == 1:
        return documents[0]
    by_result = {path.stem: path for path in documents}
    order = saving_order(documents[0].parent)
    listed = [by_result[result] for result in order if result in by_result]
    if not listed:
        return recorded
    # An earlier result that was loaded and saved again looks just like a new one.
    return listed[-1] if recorded in (None, listed[-1]) else None


def _agent_with_its_test(
    folder: Path, documents: list[Path], latest: Path | None
) -> SavedAgent | None:
    """The backtest beside a trained agent is only its test, whichever was saved later."""
    names = {path.name for path in documents}
    has_both = {AGENT_FILE, BACKTEST_FILE} <= names
    if not has_both or (latest is None and FRONT_FILE in names):
        return None
    if Backtest.load(folder).saved_strategy is not None:  # then no agent made it
        return None
    agent = _open_agent(folder / AGENT_FILE, None)
    return None if agent.test is None else agent


def _open_front(document: Path, record: RunRecord | None) -> SavedResult:
    front = Front.load(document.parent)
    return _TRADABLE_FRONTS.get(front.kind, SavedFront)(document, record, front)


def _open_backtest(document: Path, record: RunRecord | None) -> SavedResult:
    return SavedBacktest(document, record, Backtest.load(document.parent))


def _open_agent(document: Path, record: RunRecord | None) -> SavedAgent:
    from mofin.rl import Agent

    folder = document.parent
    agent = Agent.load(folder)
    test = Backtest.load(folder) if (folder / BACKTEST_FILE).is_file() else None
    # An agent's backtest keeps the history of its training.
    if test is not None and not any(map(agent.history.equals, test.records.values())):
        test = None
    return SavedAgent(document, record, agent, test)


_OPENERS: dict[str, Callable[[Path, RunRecord | None], SavedResult]] = {
    FRONT_FILE: _open_front,
    BACKTEST_FILE: _open_backtest,
    AGENT_FILE: _open_agent,
}
