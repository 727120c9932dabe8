"""Saving a run: a result's files, its page, and the record of how it was made."""

import copy
from collections.abc import Hashable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from mofin.backtesting import Backtest, Comparison, DataSettings, tear_sheet
from mofin.core import PathLike, digest, store, write_files, write_results
from mofin.reporting import Page, render
from mofin.workflows.runs.commands import orders_command
from mofin.workflows.runs.record import RECORD_FILE, RunRecord

if TYPE_CHECKING:
    from mofin.pareto import Front
    from mofin.rl import Agent

# The documents of the results that a run can follow.
FRONT_FILE = "front.json"
BACKTEST_FILE = "backtest.json"
AGENT_FILE = "agent.json"
# Within a tuning run's folder: the run of the chosen setting's holdout backtest.
CHOSEN_FOLDER = "chosen"
PAGE_FILE = "report.html"

_SETTINGS_KEY = "data settings"
_SETTINGS_VERSION = 1


def save_front(
    folder: PathLike, front: "Front", record: RunRecord, chosen: pd.Series | Hashable | None = None
) -> Path:
    """Save a front as a run.

    Args:
        folder: Where to save it. Only files that mofin wrote are replaced.
        front: The result.
        record: How it was made, from `RunRecord.of`.
        chosen: The row that orders then follow: what `front.choose()` gives, or its label.
            `front.chosen` unless given.

    Returns:
        The path of the run's page.
    """
    if chosen is not None:
        front = _with(front, chosen=front.label_of(chosen))
    if front.kind.holds_agents or front.kind.holds_weights:
        # Weights keep nothing of how their prices were read, and an agent only what they showed.
        settings = record.data_settings.without_history().updated(data_settings_of(front))
        attached = {"version": _SETTINGS_VERSION, "settings": settings.to_saved()}
        front = _with(front, attachments=front.attachments | {_SETTINGS_KEY: attached})
    files = front.files()
    record = replace(
        record, chosen_row=front.chosen, result_hash=digest(files[FRONT_FILE]), agent_hash=None
    )
    page = front.page(orders=orders_command(folder, record))
    write_files(folder, "front", files | _page_and_record(page, record))
    return Path(folder) / PAGE_FILE


def data_settings_of(front: "Front") -> DataSettings:
    """Return the settings that `save_front` kept in a front of agents or weights, or else none.

    Args:
        front: Any front.
    """
    if _SETTINGS_KEY not in front.attachments:
        return DataSettings()
    attached = front.attachments[_SETTINGS_KEY]
    store.check_version("This front's record of its data", attached["version"], _SETTINGS_VERSION)
    return DataSettings.from_saved(attached["settings"])


def _with(front: "Front", **changes: Any) -> "Front":
    """A changed copy. What is slow to find is found first, so the caller's front keeps it too."""
    _ = front.shown_ranges, front.expectations, front.landmarks, front.review
    changed = copy.copy(front)
    vars(changed).update(changes)
    return changed


def save_backtest(
    folder: PathLike,
    result: Backtest,
    record: RunRecord,
    *,
    agent: "Agent | None" = None,
    comparison: Comparison | None = None,
) -> Path:
    """Save a backtest as a run.

    Args:
        folder: Where to save it. Only files that mofin wrote are replaced.
        result: The backtest.
        record: How it was made, from `RunRecord.of`.
        agent: The agent that it tested, to be saved too. Orders then follow that agent.
        comparison: What `compare_with_baselines` gave for it, to spare computing that again.

    Returns:
        The path of the run's page.
    """
    # The record may know more than the market showed, such as the ticker behind its rates.
    result = copy.copy(result)
    result.data_settings = record.data_settings.updated(result.data_settings)
    files = result.files()
    agent_files = None
    if agent is not None:
        settings = record.data_settings.updated(agent.data_settings)
        agent_files = replace(agent, data_settings=settings).files()
    record = replace(
        record,
        chosen_row=None,
        result_hash=digest(files[BACKTEST_FILE]),
        agent_hash=None if agent_files is None else digest(agent_files[AGENT_FILE]),
    )
    can_be_followed = agent is not None or result.saved_strategy is not None
    next_steps = [orders_command(folder, record)] if can_be_followed else []
    page = tear_sheet(result, record.seed, comparison, next_steps)
    results = {"backtest": files | _page_and_record(page, record)}
    if agent_files is not None:
        results["agent"] = agent_files
    write_results(folder, results)
    return Path(folder) / PAGE_FILE


def save_tables(
    folder: PathLike, tables: Mapping[str, pd.DataFrame], page: Page, record: RunRecord
) -> Path:
    """Save a run whose result is plain tables, such as orders or a scan of pairs.

    Args:
        folder: Where to save it. Only files that mofin wrote are replaced.
        tables: Each is saved as NAME.csv.
        page: The run's page.
        record: How it was made, from `RunRecord.of`.

    Returns:
        The path of the run's page.
    """
    record = replace(record, chosen_row=None, result_hash=None, agent_hash=None)
    files = store.csv_files(tables) | _page_and_record(page, record)
    write_files(folder, record.command or "tables", files)
    return Path(folder) / PAGE_FILE


def _page_and_record(page: Page, record: RunRecord) -> dict[str, bytes]:
    return {PAGE_FILE: render(page), RECORD_FILE: record.encode()}
