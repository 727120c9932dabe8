"""What a user can do with an agent whose weights are shared across assets."""

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import Constraints, DataError
from mofin.core import InfeasibleError
from mofin.market.synthetic import autoregressive
from mofin.rl import Agent, Outcome, Retrain, train
from tests.rl.learning import FREE
from tests.rl.many_assets import lead_lag, noise, one_signal_of_eight, reversal

BRIEF = {"method": "direct", "steps": 40_000, "costs": mofin.Costs.none()}
STRONG = {"sharpe": 12, "bars": 900}


@pytest.fixture(scope="module")
def market():
    return reversal(8, seed=0, **STRONG).market


@pytest.fixture(scope="module")
def agent(market):
    return train(market, short=True, **BRIEF)


def decisions(agent, market):
    return agent.policy().plan(market, market.dates[0])


def test_it_trades_tickers_that_it_never_saw_only_when_asked(agent):
    other = reversal(12, seed=1, **STRONG).market.close.add_prefix("new ")
    with pytest.raises(DataError, match="with_tickers"):
        mofin.backtest(other, agent)
    moved = agent.with_tickers(other.columns)
    result = moved.test(other)
    assert result.weights.columns.equals(other.columns)
    assert result.summary()["sharpe"] > 5
    assert any("not trained on new A0" in note for note in result.notes)
    assert agent.tickers == [f"A{number}" for number in range(8)]
    assert not any("not trained on" in note for note in agent.notes)


def test_the_order_of_the_tickers_changes_no_decision(agent, market):
    backwards = decisions(agent.with_tickers(market.tickers[::-1]), market)
    np.testing.assert_allclose(backwards[market.tickers], decisions(agent, market), atol=1e-6)


def test_a_perceptron_has_neither_other_tickers_nor_inputs(market):
    perceptron = train(market, method="direct", network="mlp", steps=1)
    with pytest.raises(ValueError, match='network="shared"'):
        perceptron.with_tickers(["A0"])
    with pytest.raises(AttributeError, match='network="shared"'):
        _ = perceptron.inputs


def test_its_inputs_name_the_true_signal_first_and_reach_its_page(tmp_path):
    market = one_signal_of_eight(8, seed=0, **STRONG).market
    agent = train(market, short=True, **BRIEF)
    inputs = agent.inputs
    assert agent.outcome is Outcome.LEARNT
    assert inputs["input"][0].startswith("signal s5")
    assert inputs["direction"][0] == "with"
    assert inputs["size"].is_monotonic_decreasing
    assert inputs["share"].sum() == pytest.approx(1)
    assert "signal s5" in agent.report(market, tmp_path / "page.html").read_text()
    assert mofin.check_lookahead(market, agent, cuts=2)
    with pytest.raises(DataError, match="no signal s"):
        agent.test(market.close)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("planted", "options"),
    [
        (reversal, {"constraints": Constraints(max_weight={"A1": 0.1, "*": 0.4})}),
        (lead_lag, {"short": True, "conditioned": True}),
        (one_signal_of_eight, {"method": "ppo"}),
    ],
)
def test_it_comes_back_bit_for_bit(planted, options, tmp_path):
    market = planted(6, seed=0, **STRONG).market
    agent = train(market, **BRIEF | options)
    agent.save(tmp_path)
    loaded = Agent.load(tmp_path)
    assert loaded.outcome is Outcome.LEARNT
    assert loaded.config == agent.config
    assert loaded.files() == agent.files()
    pd.testing.assert_frame_equal(loaded.inputs, agent.inputs, check_exact=True)
    expected = decisions(agent, market)
    pd.testing.assert_frame_equal(decisions(loaded, market), expected, check_exact=True)


@pytest.mark.parametrize("method", ["direct", "ppo"])
def test_assets_that_list_late_or_leave_are_held_while_they_trade(market, method):
    prices = market.close.copy()
    prices.iloc[:400, 0] = np.nan
    prices.iloc[:780, 1] = np.nan  # it lists in the test bars
    prices.iloc[300:, 2] = np.nan
    prices.iloc[820:, 3] = np.nan
    agent = train(prices, short=True, **BRIEF | {"method": method})
    assert agent.tickers == market.tickers
    assert agent.periods["training"][0] == market.dates[0]
    result = agent.test(prices)
    is_held = result.shares.reindex(columns=market.tickers, fill_value=0) != 0
    assert is_held["A0"].iloc[1:].all()
    assert not is_held["A1"].loc[: market.dates[780]].any()
    assert is_held["A1"].loc[market.dates[810] :].all()
    assert not is_held["A2"].any()
    assert is_held["A3"].loc[market.dates[819]]
    assert not is_held["A3"].iloc[-1]
    assert result.summary()["sharpe"] > 4
    assert mofin.check_lookahead(prices, agent, cuts=3)


@pytest.mark.parametrize("network", ["shared", "mlp"])
def test_a_feature_function_that_leaks_is_caught(network):
    market = noise(4, seed=0, bars=700)

    def tomorrow(market):
        return market.close.pct_change().shift(-2).fillna(0)

    agent = train(market, network=network, features=tomorrow, short=True, **BRIEF)
    assert agent.test(market).summary()["sharpe"] > 10
    assert any("look ahead" in note for note in agent.notes)
    assert not mofin.check_lookahead(market, agent, cuts=2)


def test_an_honest_feature_function_passes_and_is_continued_after_loading(tmp_path):
    market = autoregressive(900, (0.8, 0.8), lag=15)  # beyond the window

    def long_ago(market):
        return market.close.pct_change().shift(14).fillna(0)

    agent = train(market.bars(0, 800), features=long_ago, short=True, **BRIEF | FREE)
    assert agent.inputs["input"][0].startswith("own feature")
    assert not any("look ahead" in note for note in agent.notes)
    assert mofin.check_lookahead(market, agent, cuts=2)
    agent.save(tmp_path)
    loaded = Agent.load(tmp_path).with_features(long_ago)
    assert decisions(loaded, market).equals(decisions(agent, market))


@pytest.mark.slow
@pytest.mark.parametrize(("method", "steps"), [("direct", 40_000), ("ppo", 160_000)])
@pytest.mark.parametrize(
    ("least", "most", "budget", "leverage"),
    [(0, 1, 1, 1), (-0.3, 0.3, 0, 1), (0.02, 0.2, 1, 1), (-0.5, 0.8, 1, 2)],
    ids=["fully invested", "neutral", "capped", "leveraged"],
)
def test_constraints_hold_on_every_bar(market, method, steps, least, most, budget, leverage):
    prices = market.close.copy()
    prices.iloc[:300, 0] = np.nan
    constraints = Constraints(
        min_weight=least, max_weight=most, budget=budget, max_leverage=leverage
    )
    options = BRIEF | {"method": method, "preference": [9, 1], "steps": steps}
    agent = train(prices, constraints=constraints, **options)
    result = agent.test(prices, in_sample=True, delay=0)
    weights = result.weights.where(prices.notna())
    assert weights.min(axis=None) >= least - 1e-6
    assert weights.max(axis=None) <= most + 1e-6
    np.testing.assert_allclose(weights.sum(axis=1), budget, atol=1e-6)
    assert 0.75 * leverage < weights.abs().sum(axis=1).max() <= leverage + 1e-6
    assert weights.iloc[-100:].std().min() > 0.02


def test_retraining_keeps_them_too(market):
    constraints = Constraints(max_weight=0.15)
    strategy = Retrain(lookback=400, every=300, constraints=constraints, steps=10_000)
    weights = mofin.backtest(market, strategy, **FREE).weights
    np.testing.assert_allclose(weights.sum(axis=1), 1, atol=1e-6)
    assert 0.14 < weights.max(axis=None) < 0.15 + 1e-6  # equal weight is 0.125


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"constraints": Constraints(max_assets=3)}, ValueError, "cannot keep to max_assets"),
        ({"constraints": Constraints(max_weight=0.1)}, InfeasibleError, "No weights in 8 assets"),
        ({"constraints": Constraints(max_weight={"ZZ": 0.1})}, ValueError, "ZZ, not in the market"),
        ({"constraints": Constraints(), "short": True}, ValueError, "allow none"),
        ({"constraints": Constraints(), "network": "mlp"}, ValueError, 'need network="shared"'),
        ({"constraints": {"max_weight": 0.5}}, TypeError, "mofin.Constraints"),
        ({"network": "shared", "discrete": True}, ValueError, 'need network="mlp"'),
    ],
)
def test_what_it_cannot_keep_to_is_refused(market, options, error, message):
    with pytest.raises(error, match=message):
        train(market, steps=1, **options)


def test_other_tickers_must_be_able_to_meet_its_constraints(market):
    agent = train(market, constraints=Constraints(max_weight=0.2), method="direct", steps=1)
    with pytest.raises(InfeasibleError, match="No weights in 3 assets"):
        agent.with_tickers(market.tickers[:3])
