"""What agents and allocators add to the finding that opens a tear sheet."""

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.backtesting import tear_sheet
from mofin.market.synthetic import autoregressive
from mofin.reporting import Command, weights_in_words


@pytest.mark.parametrize(
    ("weights", "words"),
    [
        ({"A": 0.0}, "cash"),
        ({"A": 0.25, "B": -0.5, "C": 0.0}, "B -50% and A 25%"),
        ({"A": 0.4, "B": 0.3, "C": 0.2, "D": 0.06, "E": 0.04}, "A 40%, B 30%, C 20% and 2 more"),
    ],
)
def test_weights_in_words(weights, words):
    assert weights_in_words(pd.Series(weights)) == words


def test_an_agents_page_says_whether_its_test_is_fair_what_it_held_and_how_to_trade_it():
    market = autoregressive(600, (0.8, -0.8))
    agent = mofin.rl.train(market, method="direct", steps=5000)
    result = agent.test(market)
    page = tear_sheet(result)
    weights = result.weights.mean()
    assert "after the prices that it learnt from" in page.finding
    assert "equal weight" in page.finding
    assert f"held {weights.idxmax()} {weights.max():.0%}" in page.finding
    (command,) = [block for block in page.blocks if isinstance(block, Command)]
    assert command.text.startswith("mofin orders RUN")
    seen = agent.test(market, start=market.dates[100], in_sample=True)
    assert "not fairly" in tear_sheet(seen).finding


def test_an_allocator_that_finds_the_one_good_arm_says_so():
    returns = np.random.default_rng(0).normal(
        [0.003, -0.001, -0.001], [0.002, 0.02, 0.02], (400, 3)
    )
    prices = pd.DataFrame(
        np.exp(returns.cumsum(axis=0)), pd.bdate_range("2020", periods=400), [*"ABC"]
    )
    finding = tear_sheet(mofin.backtest(prices, mofin.bandits.Allocator())).finding
    assert "it beat equal weight. Its latest mixture is A " in finding
