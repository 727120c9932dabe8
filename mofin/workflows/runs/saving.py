"""Saving a run: a result's files, its page, and the record of how it was made."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from mofin.core import PathLike, digest, store, write_files
from mofin.reporting import Page, render
from mofin.workflows.runs.record import RECORD_FILE, RunRecord

if TYPE_CHECKING:
    from mofin.backtesting import Backtest, Comparison
    from mofin.pareto import Front
    from mofin.rl import Agent

# The documents of the results that a run can follow.
FRONT_FILE = "front.json"
BACKTEST_FILE = "backtest.json"
AGENT_FILE = "agent.json"
# Within a tuning run's folder: the run of the chosen setting's holdout backtest.
CHOSEN_FOLDER = "chosen"

_PAGE_FILE = "report.html"


def save_front(
    folder: PathLike, front: "Front", record: RunRecord, chosen: pd.Series | Hashable | None = None
) -> Path:
    """Save a front as a run.

    Args:
        folder: Where to save it. Only files that mofin wrote are replaced.
        front: The result.
        record: How it was made, from `RunRecord.of`.
        chosen: The row that orders then follow: what `front.choose()` gives, or its label.

    Returns:
        The path of the run's page.
    """
    row = None
    files = {}
    if chosen is not None:
        row = front.solutions.iloc[front.position_of(chosen)]
        files = store.csv_files({"chosen": row.to_frame(front.kind.part_name)})
    files |= front.files()
    record = replace(
        record,
        chosen_row=None if row is None else row.name,
        result_hash=digest(files[FRONT_FILE]),
        agent_hash=None,
    )
    return _write_run(folder, "front", files, front.page(row), record)


def save_backtest(
    folder: PathLike,
    result: "Backtest",
    record: RunRecord,
    *,
    agent: "Agent | None" = None,
    comparison: "Comparison | None" = None,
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
    from mofin.backtesting import tear_sheet

    agent_hash = None
    if agent is not None:
        agent.save(folder)
        agent_hash = digest((Path(folder).expanduser() / AGENT_FILE).read_bytes())
    page = tear_sheet(result, record.seed, comparison)
    files = result.files()
    record = replace(
        record, chosen_row=None, result_hash=digest(files[BACKTEST_FILE]), agent_hash=agent_hash
    )
    return _write_run(folder, "backtest", files, page, record)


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
    return _write_run(folder, record.command or "tables", store.csv_files(tables), page, record)


def _write_run(
    folder: PathLike, name: str, files: Mapping[str, bytes], page: Page, record: RunRecord
) -> Path:
    """What is left in the folder of an earlier result of this name is removed."""
    write_files(folder, name, {**files, _PAGE_FILE: render(page), RECORD_FILE: record.encode()})
    return Path(folder) / _PAGE_FILE
