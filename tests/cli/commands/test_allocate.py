import json
from pathlib import Path

import pandas as pd
import pytest

import mofin
from mofin.bandits import Allocator, market_of

DATA = "sample:stocks --start 2022 --tickers AAPL,KO,XOM"


@pytest.fixture(scope="module")
def market():
    return mofin.load("sample:stocks", start="2022").select(["AAPL", "KO", "XOM"])


def test_a_saved_allocation_gives_the_library_s_orders(run, market):
    text = run(
        f"allocate {DATA} --feedback bandit --gini-weights 3,2,1 --step 3 --seed 2 --out split"
    )
    assert "The three losses" in text
    assert "Gini index" in Path("split/report.html").read_text()
    orders = json.loads(run(f"orders split {DATA} --cash 1e6 --json"))["orders"]
    strategy = Allocator(feedback="bandit", weights=[3, 2, 1], step=3, seed=2)
    expected = mofin.orders(market, strategy, cash=1e6)["shares"].to_dict()
    assert {order["ticker"]: order["shares"] for order in orders} == expected


def test_saved_backtests_and_return_series_are_arms(run, market):
    saved = {name: mofin.backtest(market, {name: 0.6, "XOM": 0.4}) for name in ("AAPL", "KO")}
    for name, result in saved.items():
        result.save(name)
    arms, own_costs = market_of(saved)
    expected = mofin.backtest(arms.between("2022-03"), Allocator("lp", own_costs=own_costs))
    document = json.loads(run("allocate AAPL KO --method lp --start 2022-03 --json"))
    assert document["summary"]["cagr"] == pytest.approx(expected.summary()["cagr"])
    assert document["parts"][0]["cost"] > 0

    pd.DataFrame({"fund": 100 * market.returns["XOM"]}).to_csv("fund.csv")
    shares = json.loads(run("allocate AAPL KO fund.csv --kind percent --json"))["mixture"]
    assert [x["arm"] for x in shares] == ["AAPL", "KO", "fund"]
    assert sum(x["share"] for x in shares) == pytest.approx(1)
    assert "--kind means nothing" in run("allocate AAPL KO --kind returns", status=2)


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--method lp --step 2", "Only ogde"),
        ("--gini-weights 1,2,3", "rise"),
        ("--gini-weights a", "number"),
    ],
)
def test_mistakes(run, option, words):
    assert words in run(f"allocate {DATA} {option}", status=2)
