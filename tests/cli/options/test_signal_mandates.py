"""Signals, benchmark weights and planned costs on the command line."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mofin
from tests.helpers import random_prices


@pytest.fixture
def market(run):
    prices = random_prices(2, 200)
    prices.to_csv("prices.csv")
    np.log(prices).iloc[::20].to_csv("value.csv")
    return mofin.load("prices.csv", signals={"value": "value.csv"})


def test_a_signal_is_an_objective_a_limit_and_the_means(run, market):
    run(
        "frontier prices.csv --signal value=value.csv --objectives max:value,tracking_error "
        "--require active:value=0.01 --mean signal:value:0.1 --points 4 --out front"
    )
    expected = mofin.frontier(
        market,
        ["max:value", "tracking_error"],
        constraints=mofin.Constraints(limits={"active:value": 0.01}),
        estimates=mofin.Estimates(mean="signal:value:0.1"),
        points=4,
    )
    front = mofin.Front.load("front")
    pd.testing.assert_frame_equal(front.scores, expected.scores)
    assert front.facts["Estimates"] == expected.facts["Estimates"]


def test_orders_ask_for_the_file_of_a_forecasts_signal(run, market):
    run(
        "backtest prices.csv --signal value=value.csv --forecast ridge --forecast-signals value "
        "--periods 1 --step 5 --lookback 180 --points 3 --out run"
    )
    run("orders run prices.csv --signal value=value.csv --cash 10000")
    refusal = run("orders run prices.csv --cash 10000", status=2)
    assert "--signal value=FILE" in refusal


def test_a_frontier_takes_the_flags_of_costs(run, market):
    Path("held.csv").write_text("ticker,weight\nS0,50%\nS1,50%\n")
    run(
        "frontier prices.csv --objectives net_return,volatility --holdings held.csv "
        "--slippage-bps 80 --points 3 --out front"
    )
    holdings = {"S0": 0.5, "S1": 0.5}
    expected = mofin.frontier(market, "net_return:81,volatility", holdings=holdings, points=3)
    np.testing.assert_allclose(mofin.Front.load("front").scores, expected.scores)
