import json
from pathlib import Path

import pandas as pd
import pytest

import mofin
from tests.helpers import random_prices

FLAGS = (
    "prices.csv --objectives net_return:20,max:esg,cvar --scores scores.csv --bounds bounds.csv"
    " --min-weight -10% --max-leverage 1.2 --max-assets 4 --min-position 2% --max-turnover 40%"
    " --require min:carbon=4,volatility=1 --horizon 5 --mean shrunk --effort 0.05 --points 8"
)


@pytest.fixture
def same(run):
    """The prices, and the keywords that the flags stand for."""
    prices = random_prices(2, 200)
    prices.to_csv("prices.csv")
    scores = pd.DataFrame({"ESG": [5, 1, 4, 2, 6, 3], "carbon": range(6)}, prices.columns)
    scores.rename_axis("Ticker").to_csv("scores.csv")
    Path("bounds.csv").write_text("ticker,min_weight,max_weight\nS0,10%,\nS4,,0.3\n")
    Path("held.csv").write_text("ticker,weight\nS0,50%\nS1,50%\n")
    constraints = mofin.Constraints(
        min_weight={"S0": 0.1, "*": -0.1},
        max_weight={"S4": 0.3},
        max_leverage=1.2,
        max_assets=4,
        min_position=0.02,
        max_turnover=0.4,
        limits={mofin.Score("carbon", scores["carbon"], "min"): 4, "volatility": 1},
    )
    return mofin.load("prices.csv"), {
        "objectives": ["net_return:20", mofin.Score("esg", scores["ESG"]), "cvar"],
        "constraints": constraints,
        "estimates": mofin.Estimates(mean="shrunk"),
        "horizon": 5,
        "effort": 0.05,
        "points": 8,
    }


def test_a_frontier_takes_the_whole_mandate(run, same):
    document = json.loads(run(f"frontier {FLAGS} --holdings held.csv --json"))
    front = mofin.frontier(same[0], holdings={"S0": 0.5, "S1": 0.5}, **same[1])
    pd.testing.assert_frame_equal(pd.DataFrame(document["scores"]), front.scores)
    assert "give --holdings" in run(f"frontier {FLAGS}", status=2)
    message = run("frontier prices.csv --max-assets 2 --max-weight 0.4", status=2)
    assert "--max-assets and --max-weight" in message


def test_so_does_a_backtest_and_its_saved_run_gives_the_same_orders(run, same):
    run(f"backtest {FLAGS} --lookback 100 --every 50 --out run")
    orders = json.loads(run("orders run prices.csv --cash 1e6 --json"))["orders"]
    strategy = mofin.portfolio.Rebalance(lookback=100, every=50, **same[1])
    expected = mofin.orders(same[0], strategy, cash=1e6)["shares"].to_dict()
    assert {order["ticker"]: order["shares"] for order in orders} == expected != {}
    between = mofin.orders(same[0].bars(0, -5), strategy, holdings={"S3": 1000}, cash=1e4)
    assert between.empty
    assert "only on its rebalancing dates" in " ".join(between.attrs["notes"])


@pytest.mark.parametrize(
    ("flags", "shown"),
    [
        ("--objectives fuzzy --max-assets 3", "fuzzy skewness"),
        (
            "--objectives trapezoid_return,trapezoid_risk --trapezoids own.csv "
            "--goal trapezoid_risk=5%::2%",
            "goals",
        ),
        (
            "--objectives intervals --margin 0.5:0.5:0.25:0.3 --min-weight -1 --choose knee:2/3",
            "maintenance",
        ),
        (
            "--objectives wealth,variance --forecast ridge --periods 2 --step 3",
            "2 periods of 3 days",
        ),
    ],
)
def test_uncertain_returns_reach_both_commands_their_pages_and_orders(run, same, flags, shown):
    rows = [f"S{x},-{x + 1}%,0,1%,{3 * x + 2}%" for x in range(6)]
    Path("own.csv").write_text("\n".join(["ticker,low,core_low,core_high,high", *rows]))
    flags = f"prices.csv {flags} --points 8 --effort 0.02"
    assert shown in run(f"frontier {flags} --out front").lower()
    assert shown in run(f"backtest {flags} --lookback 150 --every 50 --out run")
    assert shown in Path("run/report.html").read_text()
    assert json.loads(run("orders run prices.csv --cash 1e6 --json"))["orders"]
