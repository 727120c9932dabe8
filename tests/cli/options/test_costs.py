import json
from pathlib import Path

import pytest

from mofin import Backtest, Costs

EQUAL = "backtest sample:ohlcv --strategy equal-weight --start 2011-01-01"


def test_a_cost_is_a_number_pairs_or_a_file(run):
    Path("costs.csv").write_text("ticker,slippage_bps,short_fee\nAAPL,1,2%\nIBM,8,\n")
    run(
        f"{EQUAL} --slippage-bps costs.csv --slippage-bps 6 --short-fee costs.csv "
        "--commission-bps MSFT=2,IBM=3 --impact 0.5 --out run"
    )
    assert Backtest.load("run").config.costs == Costs(
        {"MSFT": 2, "IBM": 3}, {"AAPL": 1, "IBM": 8, "*": 6}, {"AAPL": 0.02}, impact=0.5
    )
    assert "large against volume" in run("orders run sample:ohlcv --cash 5e9")


def test_capacity_is_printed_and_in_json(run):
    assert "gone at a starting capital of" in run(f"{EQUAL} --capacity")
    document = json.loads(run(f"{EQUAL} --capacity --json"))
    assert document["summary"]["impact"] > 0
    *_, last_with, first_without = document["capacity"]["by_capital"]
    assert last_with["capital"] < document["capacity"]["limit"] < first_without["capital"]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--slippage-bps missing.csv", "no file missing.csv"),
        ("--slippage-bps 0.05%", "in basis points"),
        ("--slippage-bps AAPL=-1", "of AAPL"),
        ("--impact 1 --no-costs", "not both"),
        ("--capacity --impact 0", "Without impact"),
        ("--capacity-against cash", "needs --capacity"),
    ],
)
def test_a_mistake_is_named(run, flags, said):
    assert said in run(f"{EQUAL} {flags}", status=2)
