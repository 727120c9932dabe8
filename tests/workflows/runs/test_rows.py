"""Any row of a front of agents, settings or points: what it holds, and its orders."""

import json
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import mofin
from mofin.cli import app
from mofin.market.synthetic import autoregressive
from mofin.workflows import RunRecord, SavedRun, holdout_backtest, save_front, tune_strategy
from tests.helpers import random_prices

RELEASED = Path(__file__).parents[2] / "compatibility" / "format_1"
CASH = 1e6


def typed_orders(folder, market, *flags):
    market.close.to_csv(folder / "prices.csv")
    line = ["orders", str(folder / "run"), str(folder / "prices.csv"), "--cash", "1e6", "--json"]
    result = CliRunner().invoke(app, [*line, *flags], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return {order["ticker"]: order["shares"] for order in json.loads(result.stdout)["orders"]}


def assert_rows_are_followed(front, market, folder, strategy_and_backtest_of):
    """A row's orders and holdings are those of its own strategy, run afresh."""
    save_front(folder / "run", front, RunRecord.of(market), front.choose())
    saved = mofin.Front.load(folder / "run")
    assert saved.chosen in saved.reasons
    later = saved.baselines if saved.holdout is None else saved.holdout_baselines
    assert later.loc["equal weight"].notna().all()

    found = {}
    for row in {0, saved.chosen, len(saved) - 1}:
        strategy, result = strategy_and_backtest_of(row)
        expected = mofin.orders(market, strategy, cash=CASH, start=result.equity.index[0])
        found[row] = typed_orders(folder, market, "--row", str(row))
        assert found[row] == expected["shares"].to_dict()
        # An agent's leave out the bar before its first trade.
        np.testing.assert_allclose(saved.holdings.loc[row], result.weights.mean(), atol=0.01)
        assert f" {row} of " in SavedRun.open(folder / "run", row=row).description
    assert found[0] != found[len(saved) - 1]
    assert typed_orders(folder, market) == found[saved.chosen]


@pytest.mark.parametrize(
    ("kind", "space"),
    [
        ("portfolio", {"every": ["quarter"]}),
        pytest.param(
            "pairs",
            {
                "method": ["distance"],
                "count": (6, 12),
                "entry": (0.1, 0.3),
                "exit": [0.0],
                "trading": [180],
            },
            marks=pytest.mark.slow,
        ),
        pytest.param("agent", {"steps": [20_000]}, marks=pytest.mark.slow),
    ],
)
def test_tuned_settings(kind, space, tmp_path):
    market = (
        autoregressive(600, (0.5, -0.5)) if kind == "agent" else mofin.load(random_prices(4, 600))
    )
    # Opposed objectives, so that several trials are on the front.
    objectives = {"turnover": "max", "slippage": "min"}
    front = tune_strategy(market, kind, objectives, space=space, trials=3)

    def of(row):
        return mofin.workflows.strategy_of(front, row), holdout_backtest(market, front, row)

    assert_rows_are_followed(front, market, tmp_path, of)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "direct"},
        pytest.param({"method": "direct", "network": "mlp", "seeds": 2}, marks=pytest.mark.slow),
        pytest.param({"method": "ppo", "seeds": 2}, marks=pytest.mark.slow),
        pytest.param({"method": "dqn", "seeds": 2, "short": True}, marks=pytest.mark.slow),
    ],
)
def test_agents(options, tmp_path):
    market = autoregressive(600, (0.5,) if options["method"] == "dqn" else (0.5, -0.5))
    front = mofin.rl.frontier(market, "log_return,variance", points=3, steps=20_000, **options)

    def of(row):
        agent = mofin.rl.Agent.from_front(front, row)
        return agent, agent.test(market)

    assert_rows_are_followed(front, market, tmp_path, of)


def test_points_of_a_walk_forward_frontier(tmp_path):
    market = mofin.load(random_prices(4, 300))
    front = mofin.portfolio.walk_forward(market, "return,volatility", points=3, lookback=100)

    def of(row):
        strategy = mofin.portfolio.strategy_of(front, row)
        return strategy, mofin.backtest(market, strategy)

    assert_rows_are_followed(front, market, tmp_path, of)


def test_a_resumed_study_still_knows_what_its_trials_held(tmp_path):
    prices = random_prices(2, 100)

    def trial(share):
        return mofin.backtest(prices, mofin.portfolio.ConstantMix({"S0": share}))

    search = (trial, {"share": (0.1, 0.9)}, {"volatility": "max", "max_drawdown": "min"})
    mofin.tune(*search, trials=2, storage=tmp_path / "study.db")
    front = mofin.tune(*search, trials=3, storage=tmp_path / "study.db")
    assert len(front) == 3
    assert "mofin orders" not in front.report(tmp_path / "page.html").read_text(encoding="utf-8")
    np.testing.assert_allclose(front.holdings["S0"], front.solutions["share"], atol=0.03)


def test_scores_alone_have_no_holdings_and_no_orders(tmp_path):
    front = mofin.tune(
        lambda x: {"a": x, "b": x}, {"x": (0.0, 1.0)}, {"a": "max", "b": "min"}, trials=2
    )
    assert front.holdings is None
    front.save(tmp_path)
    with pytest.raises(mofin.DataError, match="no rule to trade them"):
        SavedRun.open(tmp_path).orders(random_prices(2, 100), cash=CASH)


def test_a_released_tuning_run_is_followed_at_the_one_row_that_it_backtested():
    folder = RELEASED / "command_tune_portfolio"
    front = mofin.Front.load(folder)
    assert (
        SavedRun.open(folder).strategy.to_saved()
        == SavedRun.open(folder / "chosen").strategy.to_saved()
    )
    for row in front.solutions.index.drop(front.chosen_solution().name):
        with pytest.raises(mofin.DataError, match="no rule to trade them"):
            _ = SavedRun.open(folder, row=row).strategy
