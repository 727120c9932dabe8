"""Saving and printing a backtest."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from mofin.cli.invocation import Invocation
from mofin.cli.output.documents import json_row, json_rows, print_json
from mofin.cli.output.terminal import (
    print_facts,
    print_line,
    print_page_path,
    print_prose,
    print_table,
)

if TYPE_CHECKING:
    import pandas as pd

    from mofin.backtesting import Backtest, Comparison
    from mofin.market import Market
    from mofin.reporting import Table
    from mofin.rl import Agent


def report_backtest(
    invocation: Invocation,
    market: "Market",
    result: "Backtest",
    tables: Sequence["Table"] = (),
    json_tables: Mapping[str, "pd.DataFrame"] | None = None,
    agent: "Agent | None" = None,
) -> None:
    """Save and print a backtest, beside its baselines.

    Args:
        invocation: It says where to save, and how to print.
        market: The prices, for the run's record.
        result: The backtest.
        tables: Further tables for the terminal.
        json_tables: Further tables for JSON, by their keys.
        agent: The agent that was trained for it, which is then what the saved run follows.
    """
    from mofin.backtesting import (
        benchmark_tables,
        compare_with_baselines,
        performance_table,
        trading_table,
        verdict,
    )
    from mofin.workflows import save_backtest

    comparison = compare_with_baselines(result, invocation.seed)
    page_path = invocation.save(
        lambda folder: save_backtest(
            folder, result, invocation.record(market), agent=agent, comparison=comparison
        )
    )
    capacity = result.capacity
    if invocation.json:
        document = _backtest_document(result, comparison)
        document |= {name: json_rows(table) for name, table in (json_tables or {}).items()}
        if capacity is not None:
            by_capital = json_rows(capacity.table.reset_index())
            document["capacity"] = result.metadata["capacity"] | {"by_capital": by_capital}
        print_json(document)
        return
    print_facts(result.facts, result.notes)
    for table in (
        performance_table(comparison),
        *benchmark_tables(result),
        trading_table(result),
        *tables,
    ):
        print_table(table)
    if capacity is not None:
        print_table(capacity.shown())
    print_line()
    print_prose(verdict(result, comparison), "bold")
    print_page_path(page_path)


def _backtest_document(result: "Backtest", comparison: "Comparison") -> dict[str, Any]:
    """What every backtest has, for JSON."""
    baselines = comparison.summary.iloc[1:].drop(columns="deflated_sharpe")  # row 0 is the strategy
    return {
        "facts": result.facts,
        "notes": result.notes,
        "summary": json_row(result.summary()),
        "baselines": dict(zip(baselines.index, json_rows(baselines), strict=True)),
        "less_equal_weight": json_rows(comparison.less_baseline("strategy").reset_index()),
        "events": json_rows(result.events),
    }
