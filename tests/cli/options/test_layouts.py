"""The flags that say which column is which, and the saved runs that remember them."""

import json

import numpy as np
import pytest

import mofin
from mofin.portfolio import EqualWeight
from tests.helpers import random_prices

PRICES = random_prices(0, 80, 2).set_axis(["600001", "600002"], axis=1)
LONG = PRICES.rename_axis(index="Trddt", columns="Stkcd").stack().to_frame("Clsprc")
LONG["Opnprc"] = LONG["Clsprc"] * 2


def test_orders_read_a_file_as_the_run_did_and_a_plain_one_too(run):
    LONG.to_csv("codes.csv")
    PRICES.to_csv("plain.csv")
    refusal = " ".join(run("data codes.csv", status=2).split())
    assert "Stkcd (600001)" in refusal
    assert "--ticker-column NAME" in refusal
    flags = "--ticker-column Stkcd --date-column Trddt --column Clsprc"
    run(f"backtest codes.csv {flags} --strategy equal-weight --out flags")
    market = mofin.load("codes.csv", ticker_column="Stkcd", column="Clsprc")
    mofin.backtest(market, EqualWeight()).save("python")
    expected = mofin.orders(PRICES, EqualWeight(), cash=1e6)["shares"].tolist()
    for source in ("flags codes.csv", "python codes.csv", "flags plain.csv"):
        orders = json.loads(run(f"orders {source} --cash 1000000 --json"))["orders"]
        assert [order["shares"] for order in orders] == expected


@pytest.mark.parametrize("command", ["frontier --points 3", "backtest --strategy equal-weight"])
def test_orders_and_stress_read_the_column_that_the_run_did(run, command):
    adjusted = LONG["Clsprc"] * np.linspace(0.5, 0.9, len(LONG))
    LONG.assign(Close=LONG["Clsprc"], Mine=adjusted)[["Close", "Mine"]].to_csv("codes.csv")
    flags = "--ticker-column Stkcd --column Mine"
    run(f"{command} codes.csv {flags} --out run")
    period = f"--period {PRICES.index[5]:%F}..{PRICES.index[-1]:%F}"
    for line in ("orders run codes.csv --cash 1000000", f"stress run codes.csv {period}"):
        assert run(f"{line} --json") == run(f"{line} {flags} --json")


def test_shares_are_never_sized_on_compounded_returns(run):
    PRICES.pct_change().dropna().to_csv("returns.csv")
    shown = run("frontier returns.csv --kind returns --points 3 --out run")
    assert "mofin orders run PRICES --cash" in shown
    assert "real prices" in run("orders run returns.csv --kind returns --cash 1000", status=2)
    with pytest.raises(mofin.DataError, match="real prices"):
        mofin.orders(mofin.load("returns.csv", kind="returns"), EqualWeight(), cash=1000)


def test_a_run_remembers_to_adjust_its_closes(run):
    bars = LONG[["Clsprc"]].set_axis(["Close"], axis=1).rename_axis(["Date", "Ticker"])
    # The closes do not fall on these dates, so they are left as they are unless asked.
    bars["Dividends"] = np.where(np.arange(len(bars)) % 20 == 10, bars["Close"] / 10, 0)
    bars.to_csv("bars.csv")
    run("frontier bars.csv --adjust always --points 3 --out flags")
    mofin.backtest(mofin.load("bars.csv", adjust="always"), EqualWeight()).save("python")
    period = f"--period {PRICES.index[5]:%F}..{PRICES.index[-1]:%F} --json"
    for saved in ("flags", "python"):
        remembered = run(f"stress {saved} bars.csv {period}")
        assert remembered == run(f"stress {saved} bars.csv {period} --adjust always")
        assert remembered != run(f"stress {saved} bars.csv {period} --adjust auto")


def test_a_run_remembers_that_its_rate_was_in_percent(run):
    PRICES.assign(RATE=np.where(np.arange(len(PRICES)) < 40, 1.1, 1.6)).to_csv("rated.csv")
    backtest = "backtest rated.csv --risk-free RATE --strategy equal-weight --out kept"
    assert "--risk-free-kind" in run(backtest, status=2)
    run(f"{backtest} --risk-free-kind percent")
    orders = json.loads(run("orders kept rated.csv --cash 1000000 --json"))["orders"]
    assert {order["ticker"] for order in orders} == {"600001", "600002"}
