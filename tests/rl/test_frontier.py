import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.balancing import BALANCERS
from mofin.market.synthetic import autoregressive
from mofin.rl import Agent, Retrain, Reward, frontier, train
from mofin.rl.population import Population
from mofin.rl.preferences import spread

QUICK = {"steps": 40_000, "short": True}
DIRECT = QUICK | {"method": "direct"}


@pytest.fixture(scope="module")
def market():
    return mofin.load(autoregressive(900, (0.8, -0.8)).close, risk_free=0.02)


@pytest.fixture(scope="module")
def front(market):
    return frontier(market, "return,cvar,turnover", points=8, seeds=2, **QUICK)


def assert_rows_are_their_agents_backtests(front, market):
    for row in front.scores.index[[0, len(front) // 2, -1]]:
        agent = Agent.from_front(front, row)
        assert agent.settings["preference"] == pytest.approx(front.solutions.loc[row].tolist())
        chosen_on = agent.test(
            market.between(None, agent.periods["validation"][1]),
            start=agent.periods["training"][1],
            in_sample=True,
        )
        for scores, result in ((front.scores, chosen_on), (front.holdout, agent.test(market))):
            expected = result.summary()[scores.columns]
            np.testing.assert_allclose(scores.loc[row], expected, rtol=1e-6, atol=1e-12)


def test_rows_are_their_agents_backtests_also_after_loading(front, market, tmp_path):
    front.save(tmp_path)
    loaded = mofin.Front.load(tmp_path)
    assert_rows_are_their_agents_backtests(loaded, market)
    assert "Seeds" in loaded.report(tmp_path / "page.html").read_text()
    assert set(front.details["seed"]) == {0, 1}


@pytest.mark.parametrize("method", ["ppo", "dqn"])
def test_every_method_makes_a_front(market, method):
    one = market.select(["S1"])
    front = frontier(one, "log_return,variance", method=method, points=3, **QUICK)
    assert len(front) > 1
    assert_rows_are_their_agents_backtests(front, one)


@pytest.mark.parametrize(
    ("method", "delay", "end"), [("ppo", 0, 800), ("ppo", 1, 830), ("direct", 0, 830)]
)
def test_that_holds_with_no_delay_and_across_a_long_hole(market, method, delay, end):
    prices = market.close.copy()
    prices.iloc[800:end, 1] = np.nan
    front = frontier(prices, "log_return,turnover", method=method, points=2, delay=delay, **QUICK)
    assert front.scores["turnover"].max() > 10
    assert_rows_are_their_agents_backtests(front, mofin.load(prices))


def test_a_conditioned_front_may_hold_what_fell_in_training_and_rose_in_validation():
    drift = np.where(np.arange(900) < 540, -0.002, 0.004).cumsum()
    prices = autoregressive(900, (0,)).close.mul(np.exp(drift), axis=0)
    assert frontier(prices, steps=40_000).details["test gross_exposure"].max() > 0.9


@pytest.mark.slow
def test_test_bars_and_workers_change_nothing_that_is_chosen(front, market):
    changed = market.close.copy()
    changed.iloc[720:] *= np.random.default_rng(0).uniform(1, 1.1, (180, 2))
    changed = market.replace(close=changed)
    again = frontier(changed, "return,cvar,turnover", points=8, seeds=2, n_jobs=2, **QUICK)
    pd.testing.assert_frame_equal(again.scores, front.scores, check_exact=True)
    assert not again.holdout.equals(front.holdout)


def test_static_portfolios_see_the_training_bars_and_pay_the_same_costs(market):
    seen = []

    def portfolios(past):
        seen.append(past.dates[-1])
        return pd.DataFrame({"S2": [0.3], "S1": [0.7]})

    front = frontier(market, "return,volatility", points=2, portfolios=portfolios, **QUICK)
    periods = Agent.from_front(front, 0).periods
    mix = mofin.portfolio.ConstantMix({"S1": 0.7, "S2": 0.3}, every=1)
    expected = mofin.backtest(market, mix, start=periods["validation"][1]).summary()
    assert seen == [periods["training"][1]]
    np.testing.assert_allclose(
        front.holdout_others["static portfolios"].iloc[0], expected[["return", "volatility"]]
    )


def test_a_reward_with_no_objective_is_scored_by_its_mean(market):
    small = Reward("small", lambda step: -np.abs(step.weights).sum(axis=1))
    front = frontier(market, ["log_return", small], method="ppo", points=2, **QUICK)
    np.testing.assert_allclose(front.holdout["small"], -front.details["test gross_exposure"], 1e-5)


@pytest.mark.parametrize("network", ["mlp", "lstm", "autoencoder"])
def test_a_conditioned_agent_serves_any_preference_and_comes_back_whole(market, network, tmp_path):
    prices = market.close.copy()
    prices.iloc[[100, 600, 800, 801], 0] = np.nan
    agent = train(prices, "return,volatility", network=network, conditioned=True, **DIRECT)
    agent.save(tmp_path)
    results = [agent.with_preference({"return": x}).test(prices) for x in (0, 0.23, 0.61)]
    risks = [result.summary()["volatility"] for result in results]
    assert 0 == risks[0] < risks[1] < risks[2]
    assert results[2].summary()["sharpe"] > 3
    loaded = Agent.load(tmp_path).with_preference({"return": 0.61})
    pd.testing.assert_frame_equal(loaded.test(prices).weights, results[2].weights, check_exact=True)
    assert mofin.check_lookahead(prices, loaded, cuts=2, start=agent.periods["test"][0])
    account = {"holdings": results[2].shares.iloc[-2], "cash": results[2].accounts["cash"].iloc[-2]}
    orders = mofin.orders(prices.iloc[:-1], loaded, **account)["weight"].sort_index()
    np.testing.assert_allclose(orders, results[2].weights.iloc[-1], atol=1e-3)


@pytest.mark.parametrize("balance", BALANCERS)
def test_direct_learns_under_every_balancer(market, balance):
    agent = train(
        market, "sharpe,downside_risk,skewness", preference=[8, 1, 1], balance=balance, **DIRECT
    )
    assert agent.test(market).summary()["sharpe"] > 5


def test_direct_takes_your_own_objective_if_it_has_a_gradient(market):
    def fourth(x):
        return (x**4).mean(axis=-1)

    own = mofin.Objective("return_fourth", fourth, "min", lambda x: 4 * x**3 / x.shape[-1])
    bold, careful = (
        fourth(
            train(market, ["return", own], preference=[1, x], **DIRECT)
            .test(market)
            .returns.to_numpy()
        )
        for x in (0, 5)
    )
    assert 0 < careful < bold / 2
    with pytest.raises(ValueError, match="needs the gradient of fourth"):
        train(market, ["return", mofin.Objective("fourth", fourth, "min")], **DIRECT)


def test_direct_does_not_churn_on_noise():
    noise = autoregressive(3000, (0, 0, 0))
    assert train(noise, method="direct", short=True).test(noise).summary()["turnover"] < 2


@pytest.mark.parametrize("method", ["ppo", "direct"])
def test_a_population_copies_its_best_and_varies_its_weights(market, method, monkeypatch):
    advance, seen = Population.advance, []

    def watched(self):
        figures = advance(self)
        seen.append([x.actor().layers[0] for x in self.members])
        return figures

    monkeypatch.setattr(Population, "advance", watched)
    agent = train(
        market, method=method, balance="population", population=3, short=True, steps=62_000
    )
    distinct = [len({layer.tobytes() for layer in layers}) for layers in seen]
    assert distinct[:4] == [3, 3, 2, 3]
    assert agent.history["weight variance"].nunique() > 1
    assert agent.test(market).summary()["sharpe"] > 3


@pytest.mark.slow
def test_retraining_follows_a_signal_that_turns_round():
    returns = pd.concat([autoregressive(700, (x,), seed=1).returns for x in (0.6, -0.6)])
    prices = (1 + returns).cumprod().set_axis(pd.bdate_range("2000", periods=len(returns)))
    free = {"costs": mofin.Costs.none(), "delay": 0}
    strategy = Retrain(lookback=300, every=350, **free, **QUICK)
    once = Retrain(lookback=300, every="never", **free, **QUICK)
    late = [mofin.backtest(prices, x, **free).returns.iloc[-350:].mean() for x in (strategy, once)]
    assert late[0] > 0 > late[1]
    assert mofin.check_lookahead(prices.iloc[:700], strategy, cuts=1, **free)


@pytest.mark.parametrize(("objectives", "count"), [(2, 5), (3, 3), (4, 30)])
def test_preferences_are_distinct_shares_with_the_corners(objectives, count):
    shares = spread(objectives, count)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert len(np.unique(shares, axis=0)) == count
    assert (shares.max(axis=0) == 1).all()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m: train(m, network="lstm"), ValueError, 'needs method="direct"'),
        (lambda m: train(m, conditioned=True), ValueError, "all preferences"),
        (lambda m: train(m, method="dqn"), ValueError, "one asset"),
        (lambda m: train(m, method="direct", discrete=True), ValueError, "no gradient"),
        (lambda m: train(m, "return,half_life", method="direct"), ValueError, "half_life cannot"),
        (lambda m: train(m, "return_low", method="direct"), ValueError, "return_low cannot"),
        (lambda m: train(m, "trapezoid_risk", method="direct"), ValueError, "risk cannot"),
        (lambda m: train(m, **DIRECT).with_preference([1, 2]), ValueError, "conditioned=True"),
        (lambda m: frontier(m, "sharpe"), ValueError, "at least 2"),
        (lambda m: frontier(m, test=0), ValueError, "test must be above zero"),
        (lambda m: frontier(m, test=0.001), mofin.DataError, "1 bars to test on"),
        (lambda m: train(m, population=3), ValueError, "needs balance"),
        (lambda m: train(m, short="no"), TypeError, "True or False"),
        (lambda m: Retrain(windw=5), TypeError, "windw"),
        (lambda m: Agent.from_front(mofin.frontier(m), 0), mofin.DataError, "no agents"),
    ],
)
def test_bad_arguments(market, call, error, message):
    with pytest.raises(error, match=message):
        call(market)
