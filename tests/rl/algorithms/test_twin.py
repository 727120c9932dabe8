import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import mofin
from mofin.market import rates_on
from mofin.rl.agent.networks import WARM_UP
from mofin.rl.algorithms.direct import twin
from mofin.rl.algorithms.direct.policy import DirectPolicy, InitialExposure
from mofin.rl.envs.accounts import Accounts
from mofin.rl.envs.spec import EnvSpec
from mofin.rl.scoring import Scorer, Trajectories, account_objectives
from tests.helpers import random_prices, with_volumes
from tests.rl.learning import UnequalCosts


def simulated(market, targets, costs, delay, capital=1e8):
    return twin.simulate(
        targets,
        torch.tensor(market.returns.to_numpy().T),
        torch.tensor(rates_on(market.dates[1:], market.risk_free) / 252),
        mofin.BacktestConfig(costs).ledger_params(market, 252).in_units_of(capital),
        delay,
    )


@pytest.mark.parametrize("kind_of_costs", [mofin.Costs, UnequalCosts])
@given(st.integers(0, 999), st.integers(0, 3), st.sampled_from([0, 5, 300]), st.floats(0.01, 1.5))
def test_the_twin_equals_the_ledger(kind_of_costs, seed, delay, bps, size):
    market = mofin.load(random_prices(seed, 120, 4), risk_free=0.03)
    targets = np.random.default_rng(seed).normal(0, size / 2, (121, 4))
    targets[40:60] = targets[40]  # where only the drift is traded, whose side the cost can turn
    costs = kind_of_costs(bps / 5, bps, 0.04, 0.06)
    table = pd.DataFrame(targets, market.dates, market.tickers)
    real = mofin.backtest(market, table, costs=costs, delay=delay, capital=1)
    own = simulated(market, torch.tensor(targets.T[None]), costs, delay)
    np.testing.assert_allclose(own.returns[0], real.returns, rtol=0, atol=1e-9)
    np.testing.assert_allclose((1 + own.returns[0]).cumprod(0), real.equity.iloc[1:], rtol=1e-8)
    np.testing.assert_allclose(own.weights[0].T, real.weights.iloc[1:], atol=1e-9)
    turnover = real.accounts["traded"] / (real.equity + real.paid.sum(axis=1))
    np.testing.assert_allclose(own.turnover[0], turnover.iloc[1:], atol=1e-8)


@given(st.integers(0, 999), st.integers(0, 2), st.sampled_from([1e3, 1e7, 1e9]))
def test_the_twin_and_the_environment_equal_the_ledger_with_impact(seed, delay, capital):
    market = with_volumes(random_prices(seed, 120, 4), seed).replace(risk_free=0.0)
    targets = np.random.default_rng(seed).uniform(-0.25, 0.25, (121, 4))
    targets[:10] = 0  # before an environment's first decision
    first, second, *_ = market.tickers
    costs = mofin.Costs(1, {first: 30}, {second: 0.4}, impact={first: 2, "*": 1})
    table = pd.DataFrame(targets, market.dates, market.tickers)
    real = mofin.backtest(market, table, costs=costs, delay=delay, capital=capital)
    own = simulated(market, torch.tensor(targets.T[None]), costs, delay, capital)
    np.testing.assert_allclose(own.returns[0], real.returns, rtol=0, atol=1e-10)
    turnover = real.accounts["traded"] / (real.equity + real.paid.sum(axis=1))
    np.testing.assert_allclose(own.turnover[0], turnover.iloc[1:], atol=1e-9)

    # An environment trades at the close just left, so it shows a bar's costs a step later.
    spec = EnvSpec(4, 252, ["log_return"], window=10, short=True, discrete=False, delay=delay)
    accounts = Accounts(market, spec, 1, costs, capital=capital)
    accounts.reset(np.arange(1), 10, 120)
    for bar in range(10, 120):
        accounts.step_to_weights(targets[[bar]])
    unpaid = 0 if delay else real.paid.iloc[-1].sum()
    assert capital * accounts.equity[0] == pytest.approx(real.equity.iloc[-1] + unpaid, rel=1e-9)


def test_the_twin_charges_impact_on_entry():
    market = with_volumes(random_prices(0, 30, 2))
    costs = mofin.Costs(impact=1)
    table = pd.DataFrame(0.5, market.dates, market.tickers)
    real = mofin.backtest(market, table, costs=costs, delay=0, capital=1e8)
    own = simulated(market, torch.tensor(table.to_numpy().T[None]), costs, 0)
    np.testing.assert_allclose(own.returns[0], real.returns, rtol=0, atol=1e-10)


@pytest.mark.parametrize(
    "name",
    [
        "sharpe",
        "downside_risk",
        "cvar",
        "skewness",
        "max_drawdown",
        "beta_gap",
        "turnover",
        "liquidity",
    ],
)
@pytest.mark.parametrize(
    "costs", [mofin.Costs(10, 10), UnequalCosts(10, 10), mofin.Costs(10, 10, impact=1)]
)
def test_an_objectives_gradient_reaches_the_targets(name, costs):
    market = mofin.load("sample:ohlcv").select(["AAPL", "IBM"]).bars(-61, None)
    (objective,) = account_objectives(name)
    scorer = Scorer.for_bars([objective], market, np.arange(61))
    start, direction = torch.tensor(np.random.default_rng(0).normal(0, 0.4, (2, 1, 2, 61)))

    def value(targets):
        own = simulated(market, targets, costs, 1)
        copied = Trajectories(*(x.detach().numpy() for x in vars(own).values()))
        return own, copied, scorer.scores(copied).item()

    own, copied, _ = value(start.requires_grad_())
    slope = torch.tensor(scorer.gradients(copied)[0])
    (gradient,) = torch.autograd.grad((own.read_by(objective) * slope).sum(), start)
    ahead, behind = (value(start + step * direction)[2] for step in (1e-7, -1e-7))
    assert (gradient * direction).sum().item() == pytest.approx((ahead - behind) / 2e-7, rel=1e-5)


@pytest.mark.parametrize("recurrent", [False, True])
def test_the_saved_arrays_compute_what_torch_trained(recurrent):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        policy = DirectPolicy(
            7, 3, InitialExposure(np.array([1, 0.5]), np.array([1.0, 0])), recurrent
        )
        for parameter in policy.parameters():
            parameter.data += 0.2 * torch.randn_like(parameter)
        seen, shares = torch.randn(WARM_UP + 50, 7), torch.tensor([[0.7, 0.3]])
    arrays = policy.export().at(shares[0].numpy())(seen.numpy())
    trained = policy(seen, shares)[0].T.detach()
    np.testing.assert_allclose(arrays[-len(trained) :], trained, atol=1e-4)
