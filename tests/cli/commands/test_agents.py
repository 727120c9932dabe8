import html
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import mofin
from mofin.market.synthetic import autoregressive

TRAIN = (
    "train prices.csv --short --steps 40000 --prefer log_return=3,variance=1"
    " --slippage-bps 1 --risk-free 1%"
)


@pytest.fixture
def market(run):
    autoregressive(600, (0.8, -0.8)).close.to_csv("prices.csv")
    return mofin.load("prices.csv", risk_free=0.01)


def test_train_evaluate_and_orders_agree_with_python(run, market):
    document = json.loads(run(f"{TRAIN} --out agent --json"))
    agent = mofin.rl.train(
        market, short=True, steps=40_000, preference=[3, 1], costs=mofin.Costs(1, 1)
    )
    assert document["summary"] == pytest.approx(agent.test(market).summary().to_dict())
    assert json.loads(run("evaluate agent prices.csv --json"))["summary"] == document["summary"]
    assert "buy and hold" in run("evaluate agent prices.csv --in-sample --delay 0 --out again")
    changed = json.loads(run("evaluate agent prices.csv --commission-bps 2 --json"))["facts"][
        "Costs"
    ]
    assert changed.startswith("2 bp commission, 1 bp slippage")
    assert "is saved in: agent." in run("orders again prices.csv --cash 9", status=2)
    assert "with --conditioned" in run("evaluate agent prices.csv --prefer variance=1", status=2)
    assert "another folder" in run("evaluate agent prices.csv --out agent", status=2)
    assert "--in-sample" in run("evaluate agent prices.csv --end 1951-06", status=2)
    orders = json.loads(run("orders agent prices.csv --cash 100000 --json"))["orders"]
    expected = mofin.orders(market, agent, cash=1e5, costs=mofin.Costs(1, 1))["shares"].to_dict()
    assert {order["ticker"]: order["shares"] for order in orders} == expected


def test_of_several_seeds_the_best_on_validation_is_kept(run, market):
    seeds = json.loads(run(f"{TRAIN} --seeds 3 --seed 5 --out agent --json"))["seeds"]
    best = max(seeds, key=lambda row: row["validation utility"])
    assert [row["seed"] for row in seeds] == [5, 6, 7]
    assert mofin.rl.Agent.load("agent").config.seed == best["seed"]


@pytest.mark.slow
def test_a_frontier_is_drawn_beside_static_portfolios_and_gives_back_its_agents(run, market):
    command = "train prices.csv --frontier --short --steps 40000 --points 5 --risk-free 1%"
    document = json.loads(run(f"{command} --seeds 2 --choose log_return --out front --json"))
    front = mofin.Front.load("front")
    assert len(front.holdout_others["static portfolios"]) >= 1
    assert len(document["seeds"]) == 5
    for flags, rule in (("", "log_return"), ("--choose knee", "knee")):
        summary = json.loads(run(f"evaluate front prices.csv {flags} --json"))["summary"]
        expected = front.holdout.loc[front.choose(rule).name, "log_return"]
        assert summary["log_return"] == pytest.approx(expected)
    assert "direct method, shared network" in run("orders front prices.csv --cash 100000")
    bold = json.loads(run("evaluate front prices.csv --prefer variance=0.1 --json"))["summary"]
    assert bold["volatility"] > 0.05
    assert "another folder" in run("evaluate front prices.csv --out front", status=2)
    assert "is saved" in run(f"{command} --limit log_return=99 --out kept", status=2)
    assert len(mofin.Front.load("kept")) > 1
    assert "need --frontier" in run("train prices.csv --points 5", status=2)


def test_a_frontier_takes_goals_and_a_dated_holdout_as_one_of_portfolios_does(run, market):
    first = market.dates[-100]
    command = "train prices.csv --frontier --short --steps 40000 --points 3 --out front"
    run(f"{command} --holdout {first.date()} --goal variance=0")
    front = mofin.Front.load("front")
    assert front.holdout_returns.index[0] == first
    summary = json.loads(run("evaluate front prices.csv --json"))["summary"]
    calmest = front.choose(goals={"variance": 0}).name
    assert summary["variance"] == pytest.approx(front.holdout.loc[calmest, "variance"])


def test_a_conditioned_agent_takes_its_preference_when_it_is_used(run, market):
    run("train prices.csv --method direct --conditioned --short --steps 40000 --out agent")
    bold, careful = (
        json.loads(run(f"evaluate agent prices.csv --prefer variance={x} --json"))["summary"]
        for x in (0.1, 0.9)
    )
    assert 0 < careful["volatility"] < bold["volatility"] / 2


def test_a_retraining_run_gives_orders(run, market):
    run("train prices.csv --retrain 200 --lookback 300 --short --steps 40000 --out walk")
    orders = json.loads(run("orders walk prices.csv --cash 100000 --json"))["orders"]
    strategy = mofin.rl.Retrain(every=200, lookback=300, short=True, steps=40_000)
    expected = mofin.orders(market.close, strategy, cash=1e5)["shares"].to_dict()
    assert {order["ticker"]: order["shares"] for order in orders} == expected != {}


def test_without_the_extra_there_is_a_one_line_hint():
    code = "import sys; sys.modules['torch'] = None; from mofin.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "train", "sample:stocks"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert ".[rl]" in done.stderr


def test_the_page_of_an_agent_with_features_gives_a_command_that_works(run, market):
    features = market.close.iloc[:, 0].pct_change(5).fillna(0).to_frame("momentum")
    features.to_csv("my features.csv")
    run("train prices.csv --features 'my features.csv' --method direct --steps 20000 --out agent")
    page = html.unescape(Path("agent/report.html").read_text())
    command = re.search(r"mofin (orders agent [^<]*)", page)[1]
    assert "--features 'my features.csv'" in command

    orders = json.loads(run(f"{command} --json"))["orders"]
    expected = mofin.orders(mofin.load("prices.csv"), mofin.rl.Agent.load("agent"), cash=1e5)
    assert {order["ticker"]: order["shares"] for order in orders} == expected["shares"].to_dict()
    assert orders

    run("backtest prices.csv --strategy equal-weight --out plain")
    refusal = run("orders plain prices.csv --features 'my features.csv' --cash 9", status=2)
    assert "Features are for a saved agent" in refusal
