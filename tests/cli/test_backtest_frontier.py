import json

import pandas as pd
import pytest

import mofin
from mofin.portfolio import EqualWeight, Rebalance, strategy_of, walk_forward

DATA = "sample:stocks --start 2021"
QUICK = f"{DATA} --lookback 250 --every quarter"
SCHEDULE = {"lookback": 250, "every": "quarter"}


@pytest.fixture(scope="module")
def market():
    return mofin.load("sample:stocks", start="2021")


def test_the_frontier_is_that_of_python_and_orders_follow_a_row(run, market):
    front = walk_forward(market, "return,cvar", **SCHEDULE)
    shown = json.loads(
        run(f"backtest {QUICK} --frontier --objectives return,cvar --out run --json")
    )
    pd.testing.assert_frame_equal(pd.DataFrame(shown["scores"]), front.scores)
    pd.testing.assert_frame_equal(pd.DataFrame(shown["promised"]), front.promised)
    assert shown["finding"] == front.review.finding

    trades = json.loads(run(f"orders run {DATA} --cash 1e6 --row 4 --json"))
    expected = mofin.orders(market, strategy_of(front, 4), cash=1e6)
    assert {row["ticker"]: row["shares"] for row in trades["orders"]} == dict(expected["shares"])
    assert any("hindsight" in note for note in trades["notes"])


def test_the_terminal_shows_promises_and_the_finding(run):
    shown = " ".join(run(f"backtest {QUICK} --frontier --points 3 --row 1").split())
    assert "Each score beside its promise" in shown
    assert "From point 0 to point 2, volatility was promised" in shown
    assert "point 1" in shown


@pytest.mark.parametrize(
    ("flags", "strategy"),
    [
        (QUICK, lambda: Rebalance(**SCHEDULE)),
        (
            f"{QUICK} --optimizer risk-parity --band 1%",
            lambda: Rebalance(optimizer="risk_parity", band=0.01, **SCHEDULE),
        ),
        (f"{DATA} --strategy equal-weight --band 0.02", lambda: EqualWeight(band=0.02)),
    ],
    ids=["default", "optimizer", "equal weight"],
)
def test_flags_give_the_strategy_of_python(run, flags, strategy, market):
    run(f"backtest {flags} --out run")
    expected = mofin.backtest(market, strategy())
    pd.testing.assert_frame_equal(mofin.Backtest.load("run").accounts, expected.accounts)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--frontier --optimizer hrp", "neither --optimizer"),
        ("--frontier --strategy equal-weight", "--frontier"),
        ("--frontier --row 9", "--row"),
        ("--row 2", "--row needs --frontier"),
        ("--linkage single", "need --optimizer"),
        ("--optimizer hrp --choose knee", "choose"),
        ("--optimizer hrp --points 5", "--points means nothing"),
        ("--strategy buy-and-hold --band 5%", "--band means nothing"),
    ],
)
def test_flags_that_do_not_go_together_are_refused(run, flags, message):
    assert message in " ".join(run(f"backtest {DATA} {flags}", status=2).split())
