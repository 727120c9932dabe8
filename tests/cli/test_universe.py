"""--members and --benchmark-weights, and the orders of runs that had them."""

from pathlib import Path

import pytest

import mofin
from mofin.portfolio import EqualWeight
from mofin.workflows import SavedRun
from tests.helpers import random_prices

PRICES = random_prices(0, 300, 4)
SPELLS = (
    "ticker,start,end\nS0,2000-01-03,2021-02-10\nS1,2000-01-03,\nS2,2000-01-03,\nS3,2021-01-20,\n"
)


@pytest.fixture
def files(run):
    PRICES.to_csv("prices.csv")
    PRICES.iloc[:200, :3].to_csv("old.csv")
    PRICES.iloc[::20].to_csv("caps.csv")
    Path("members.csv").write_text(SPELLS)


def test_orders_ask_for_the_members_again_and_take_in_joiners(run, files):
    run("backtest old.csv --strategy equal-weight --members members.csv --out kept")
    saved = SavedRun.open("kept")
    with pytest.raises(mofin.DataError, match="--members FILE"):
        saved.orders(PRICES, cash=1e6)
    market = mofin.load(PRICES, members="members.csv")
    trades = saved.orders(market, cash=1e6)
    assert sorted(trades.index) == ["S1", "S2", "S3"]
    assert trades["shares"].equals(mofin.orders(market, EqualWeight(), cash=1e6)["shares"])
    assert "S3" in run("orders kept prices.csv --members members.csv --cash 1000000")


def test_constant_weights_are_remembered_and_dated_ones_asked_for(run, files):
    backtest = "backtest prices.csv --objectives return,tracking_error --lookback 200 --choose knee"
    run(f"{backtest} --benchmark-weights S0=60%,S1=40% --out constant")
    saved = SavedRun.open("constant")
    market = mofin.load(PRICES, benchmark_weights={"S0": 0.6, "S1": 0.4})
    given = saved.orders(market, cash=1e6, inherit_settings=False)
    assert saved.orders(PRICES, cash=1e6)["shares"].equals(given["shares"])
    run(f"{backtest} --benchmark-weights caps.csv --out dated")
    with pytest.raises(mofin.DataError, match="--benchmark-weights FILE"):
        SavedRun.open("dated").orders(PRICES, cash=1e6)


def test_the_benchmark_may_hold_tickers_that_are_not_kept(run, files):
    result = run("data prices.csv --tickers S2,S3 --benchmark-weights S0=0.6,S1=0.4")
    assert "60% S0, 40% S1" in result


def test_a_download_fetches_the_benchmarks_tickers_for_it_alone(run, yahoo):
    for symbol, closes in {"A": [7, 8], "SPY": [10, 11], "AGG": [20, 19]}.items():
        yahoo.add(symbol, closes)
    market = mofin.download("A", benchmark_weights={"SPY": 0.6, "agg": 0.4})
    assert market.tickers == ["A"]
    assert market.benchmark.tolist() == pytest.approx([100, 100 + 6 - 2])
    assert "60% SPY, 40% AGG" in run("data A --benchmark-weights SPY=0.6,AGG=0.4")
