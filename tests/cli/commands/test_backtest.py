import json
from pathlib import Path

import pandas as pd
import pytest

import mofin
from mofin.portfolio import BuyAndHold, EqualWeight, InverseVolatility, Rebalance

SOURCE = "sample:stocks --start 2018"


@pytest.mark.parametrize(
    ("flags", "strategy"),
    [
        (
            "--objectives return,cvar --choose cvar --max-weight 0.2 --every quarter",
            Rebalance(
                "return,cvar",
                choose="cvar",
                every="quarter",
                constraints=mofin.Constraints(max_weight=0.2),
            ),
        ),
        (
            "--expanding --lookback 1000 --every 60 --choose return --limit volatility=25%",
            Rebalance(
                lookback=None,
                min_history=1000,
                every=60,
                choose="return",
                limits={"volatility": 0.25},
            ),
        ),
        ("--strategy equal-weight --every week", EqualWeight("week")),
        ("--strategy inverse-volatility --lookback 60", InverseVolatility(60)),
        ("--strategy buy-and-hold", BuyAndHold()),
    ],
)
def test_backtests_and_their_orders_match_python(run, stocks, flags, strategy):
    trading = "--slippage-bps 9 --capital 5000 --trade-from 2019"
    document = json.loads(run(f"backtest {SOURCE} {flags} {trading} --json --out run"))
    costs = mofin.Costs(slippage_bps=9)
    result = mofin.backtest(stocks, strategy, costs=costs, capital=5000, start="2019")
    assert document["summary"] == pytest.approx(result.summary().to_dict())
    assert pd.read_csv("run/equity.csv")["equity"].tolist() == pytest.approx(result.equity.tolist())

    Path("mine.csv").write_text(
        "Symbol,Account,Quantity\nKO,Joint,60\nAAPL,Joint,-5\nKO,Pension,40\n"
    )
    printed = json.loads(run(f"orders run {SOURCE} --holdings mine.csv --cash 50000 --json"))
    account = {"holdings": {"KO": 100, "AAPL": -5}, "cash": 50_000}
    expected = mofin.orders(stocks, strategy, costs=costs, start="2019", **account)["shares"]
    assert {row["ticker"]: row["shares"] for row in printed["orders"]} == expected.to_dict()
    assert len(expected) > 2


def test_a_file_of_weights(run, stocks):
    Path("weights.csv").write_text("Date,KO,XOM\n2021-01-04,1.5,-0.5\n2022-01-03,,1\n")
    assert "in sample" in run(f"backtest {SOURCE} --weights weights.csv --no-costs --out run")
    last = mofin.Backtest.load("run").weights.iloc[-1]
    assert last[last != 0].to_dict() == pytest.approx({"XOM": 1})
    assert "not saved" in run(f"orders run {SOURCE} --cash 1000", status=2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("backtest sample:stocks --start 2021", "needs 756 returns"),
        ("backtest sample:stocks --every monthly", "Did you mean 'month'"),
        ("backtest sample:stocks --strategy equal", "Unknown strategy"),
        (
            "backtest sample:stocks --strategy equal-weight --max-weight 0.1",
            "need --strategy frontier",
        ),
        ("backtest sample:stocks --strategy buy-and-hold --every week", "--every means nothing"),
        ("backtest sample:stocks --slippage-bps -1", "at least 0"),
        ("orders nowhere sample:stocks", "no saved frontier, backtest or agent"),
        ("orders run sample:stocks", "worth 0.00"),
        ("orders run sample:stocks --holdings bad.csv", "1,200 could have a decimal mark"),
        ("orders run sample:stocks --holdings weights.csv", "columns ticker and shares"),
        ("orders run sample:stocks --cash 5 --out run", "another folder"),
    ],
)
def test_mistakes_get_a_short_message(run, stocks, line, message):
    mofin.frontier(stocks, points=3).save("run")
    Path("bad.csv").write_text("ticker;shares\nKO;1,200\n")
    Path("weights.csv").write_text("ticker,weight\nKO,0.5\n")
    assert message in run(line, status=2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("frontier --objectives return,cvar --limit cvar=1.5", "Write 0.05 for 5%"),
        ("frontier --goal volatility=20", "Write 0.05 for 5%"),
        ("tune portfolio --worst max_drawdown=30", "Write 0.05 for 5%"),
        ("backtest --no-costs --commission-bps 50", "not both"),
        ("pairs backtest --method distance --max-legs 6", "is for a method that searches"),
        ("pairs backtest --factors 2 --max-legs 2", "is for a method that searches"),
        ("pairs select --fdr 500%", "not 5.0"),
        ("train --holdout 95%", "not 0.95"),
    ],
)
def test_commands_agree_on_percentages_and_refuse_what_they_would_ignore(run, line, message):
    assert message in run(f"{line} sample:stocks --start 2020", status=2)
