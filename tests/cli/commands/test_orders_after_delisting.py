import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

TICKERS = "A B C GONE"


@pytest.mark.slow
@pytest.mark.parametrize("is_cached", [True, False])
@pytest.mark.parametrize(
    ("command", "invested"),
    [("backtest --strategy equal-weight", 1), ("frontier --choose volatility --points 3", 0.75)],
)
def test_orders_go_on_without_a_ticker_that_yahoo_has_forgotten(
    run, yahoo, command, invested, is_cached
):
    rng = np.random.default_rng(0)
    for ticker in TICKERS.split():
        yahoo.add(ticker, 50 * np.exp(rng.normal(0, 0.01, 350).cumsum()), start="2023-01-02")
    run(f"{command} {TICKERS} --out run")
    yahoo.forget("GONE")
    yahoo.wait("30D")
    orders = f"orders run {TICKERS} --cash 100000"
    if not is_cached:
        shutil.rmtree(os.environ["MOFIN_CACHE"])
        assert "--missing drop" in run(orders, status=2)
        orders += " --missing drop"

    result = json.loads(run(f"{orders} --json"))
    assert sorted(order["ticker"] for order in result["orders"]) == ["A", "B", "C"]
    assert 1 - result["cash"] / 100_000 == pytest.approx(invested, abs=0.05)
    assert any("GONE" in note for note in result["notes"])
    Path("held.csv").write_text("ticker,shares\nA,10\nGONE,10\n")
    result = json.loads(run(f"{orders} --holdings held.csv --json"))
    assert sorted(order["ticker"] for order in result["orders"]) == ["A", "B", "C"]
    assert result["cash"] >= 0
    assert any(note.startswith("You hold GONE") for note in result["notes"])
