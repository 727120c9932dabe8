import json
from pathlib import Path

import pandas as pd
import pytest

import mofin
from tests.helpers import random_prices
from tests.market.yahoo.fake import FX


def test_tickers_are_downloaded(run, yahoo):
    prices = random_prices(bars=40, assets=3, tickers=["AAA", "BRK-B", "X.TO"], start="2024-01-02")
    for ticker, close in prices.items():
        yahoo.add(ticker, close)
    document = json.loads(run("frontier aaa BRK-B X.TO --start 2024 --points 5 --json"))
    expected = mofin.frontier(prices, points=5).scores
    pd.testing.assert_frame_equal(pd.DataFrame(document["scores"]), expected, rtol=1e-5)
    assert "NOPE" in run("frontier AAA NOPE", status=2)


@pytest.mark.parametrize(
    "sources",
    [
        "price.csv",
        "prices.cvs",
        "prices",
        "price",
        "PRICES",
        "data/prices",
        "my_prices",
        "sample:stock",
        "AAA prices.csv",
    ],
)
def test_a_mistyped_file_is_never_sent_to_yahoo(run, yahoo, sources):
    random_prices().to_csv("prices.csv")
    assert "There is no" in run(f"frontier {sources}", status=2)
    assert not yahoo.asked


def test_yahoo_s_own_prices_can_be_asked_for(run, yahoo):
    yahoo.add("A", [10, 10.1, 1020, 10.3])
    assert "Repaired" in run("data A")
    assert "unit change" in run("data A --no-repair")
    assert "--no-repair is for tickers" in run("data sample:stocks --no-repair", status=2)


def test_a_run_keeps_no_repair(run, yahoo):
    prices = random_prices(bars=40, assets=2, tickers=["A", "B"], start="2024-01-02")
    prices.iloc[20, 0] *= 100
    for ticker, close in prices.items():
        yahoo.add(ticker, close)
    run("frontier A B --start 2024 --points 3 --no-repair --units keep --out run")
    assert "--no-repair" in Path("run/report.html").read_text()
    line = "orders run A B --start 2024 --units keep --cash 10000"
    assert "Repaired" not in run(line)
    assert "Repaired" in run(f"{line} --repair")


@pytest.mark.parametrize("command", ["frontier --points 3", "backtest --strategy equal-weight"])
def test_orders_and_stress_keep_a_run_s_currency_and_benchmark(run, yahoo, command):
    prices = random_prices(bars=40, assets=2, tickers=["A", "B"], start="2024-01-02")
    for ticker, close in prices.items():
        yahoo.add(ticker, close)
    euros = pd.Series(0.9, prices.index).mask(prices.index > "2024-02-10", 0.8)
    yahoo.add("USDEUR=X", euros, **FX)
    run(f"{command} A B --start 2024 --currency EUR --benchmark A --out run")
    Path("run/run.json").unlink()

    order = json.loads(run("orders run A B --start 2024 --cash 10000 --json"))["orders"][0]
    assert order["price"] == pytest.approx(0.8 * prices[order["ticker"]].iloc[-1])
    line = "stress run A B --start 2024 --period 2024-02-01..2024-02-20 --json"
    growth = prices["A"]["2024-02-20"] / prices["A"]["2024-02-01"]
    assert json.loads(run(line))["scenarios"][0]["benchmark"] == pytest.approx(growth * 8 / 9 - 1)


def test_prices_are_read_once_though_a_side_file_needs_their_tickers(run, monkeypatch):
    loads = []
    load = mofin.load
    monkeypatch.setattr(mofin, "load", lambda *a, **k: loads.append(a) or load(*a, **k))
    Path("bounds.csv").write_text("ticker,min_weight\nko,30%\n")
    run("optimize sample:stocks min_volatility --start 2022 --bounds bounds.csv")
    assert len(loads) == 1
