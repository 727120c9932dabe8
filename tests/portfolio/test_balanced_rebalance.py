"""Rebalance's default: the balanced portfolio on forward estimates, net of the cost of trading."""

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import Constraints, Costs
from mofin.core import from_saved
from mofin.objectives import Linear, Need, sample_of
from mofin.portfolio import Rebalance, as_estimates
from mofin.portfolio.optimizers.convex.utility import greatest_utility

SHORT = {"lookback": 250}


def solved(mean, covariance, aversion, held, cost, limits_on):
    w = cp.Variable(len(mean))
    utility = (
        mean @ w - aversion * cp.quad_form(w, cp.psd_wrap(covariance)) - cost * cp.norm1(w - held)
    )
    tight = {"tol_gap_abs": 1e-12, "tol_gap_rel": 1e-12, "tol_feas": 1e-12}
    cp.Problem(cp.Maximize(1e4 * utility), [cp.sum(w) == 1, *limits_on(w)]).solve(
        "CLARABEL", **tight
    )
    return w.value


@pytest.mark.parametrize("seed", range(24))
def test_the_greatest_utility_agrees_with_cvxpy(seed):
    rng = np.random.default_rng(seed)
    assets = int(rng.integers(4, 40))
    returns = rng.normal(4e-4, 0.01, (200, assets)) + rng.normal(0, 0.01, (200, 1))
    mean, covariance = returns.mean(axis=0) / 5, np.cov(returns.T)
    tickers = pd.Index([f"S{i}" for i in range(assets)])
    held = rng.dirichlet(np.full(assets, 0.3)) * rng.choice([1, 0.9])
    least, most, leverage = rng.choice([0, -0.1]), rng.choice([0.4, 1]), rng.choice([1.3, 9])
    groups = {"groups": dict.fromkeys(tickers[:2], "A"), "group_limits": {"A": (0.1, 0.3)}}
    constraints = Constraints(min_weight=least, max_weight=most, max_leverage=leverage, **groups)
    cost = rng.choice([0, 2e-5, 1e-4])
    allowed = constraints.compile(tickers, None, held)
    weights = greatest_utility(Linear(mean, trading=-cost), covariance, 2.0, allowed)

    def limits_on(w):
        return [
            w >= least,
            w <= most,
            cp.norm1(w) <= leverage,
            w[0] + w[1] >= 0.1,
            w[0] + w[1] <= 0.3,
        ]

    np.testing.assert_allclose(
        weights, solved(mean, covariance, 2, held, cost, limits_on), atol=2e-5
    )


@pytest.mark.parametrize("basis_points", [0, 5, 40])
def test_each_trade_is_the_best_from_what_is_held(stocks, basis_points):
    market = stocks.bars(0, 330)
    result = mofin.backtest(
        market, Rebalance(every=40, **SHORT), costs=Costs(basis_points, 0), delay=0
    )
    sample = sample_of(market.bars(40, 291), {Need.RISK_FREE})
    sample = as_estimates("forward").apply(sample)
    values = result.shares.iloc[39] * result.prices.iloc[40]
    aversion = 0.4 / np.sqrt(252 * sample.covariance.mean())
    held = (values / values.sum()).to_numpy()
    cost = basis_points / 1e4 / 21
    best = solved(sample.mean, sample.covariance, aversion, held, cost, lambda w: [w >= 0])
    np.testing.assert_allclose(result.weights.iloc[40], best, atol=2e-5)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"objectives": "return,cvar", "points": 20},
        {"estimates": "historical", "points": 20},
        {"limits": {"return": 0.09}},
        {"constraints": Constraints(max_weight=0.15, max_turnover=0.3)},
    ],
    ids=["default", "cvar", "historical", "limit", "turnover"],
)
def test_costs_cut_its_trading_and_it_never_looks_ahead(stocks, options):
    market = stocks.bars(0, 520)
    weighing, blind = (
        mofin.backtest(market, Rebalance(costs=costs, **options, **SHORT)).summary()["turnover"]
        for costs in (None, Costs.none())
    )
    assert weighing < 0.75 * blind
    assert mofin.check_lookahead(market.bars(0, 320), Rebalance(**options, **SHORT), cuts=1)


def test_it_sells_what_drift_has_taken_past_a_cap(stocks):
    strategy = Rebalance(constraints=Constraints(max_weight=0.08), **SHORT)
    result = mofin.backtest(stocks.bars(0, 520), strategy, delay=0, costs=Costs(100, 0))
    on_trades = result.weights[result.accounts["traded"] > 0]
    assert len(on_trades) > 8
    assert on_trades.max(axis=None) <= 0.08 + 1e-9 < result.weights.max(axis=None)


def test_orders_are_the_next_fills_on_a_rebalancing_date_and_nothing_between(stocks):
    market = stocks.bars(0, 400)
    strategy = Rebalance(every=40, **SHORT)
    result = mofin.backtest(market, strategy, delay=0)
    held = result.shares.iloc[119]
    account = {"holdings": held, "cash": result.accounts["cash"].iloc[119]}
    trades = mofin.orders(market.bars(0, 371), strategy, **account)["shares"]
    assert (result.shares.iloc[120] - held).sub(trades, fill_value=0).abs().max() <= 2
    assert mofin.orders(market.bars(0, 365), strategy, **account).empty
    # An account that holds something else is brought to the strategy's positions.
    other = mofin.orders(market.bars(0, 365), strategy, holdings={"AMD": 10_000})
    assert other.loc["AMD", "weight"] < 0.1


def followed(market, strategy, deposits):
    """The value traded at each of some bars by an account that does as `orders` says."""
    held, cash, traded = pd.Series(dtype=float), 0.0, []
    for bar, deposit in deposits.items():
        trades = mofin.orders(market.bars(0, bar + 1), strategy, holdings=held, cash=cash + deposit)
        held = held.add(trades["shares"], fill_value=0)
        cash = trades.attrs["cash"]
        traded.append(trades["value"].abs().sum())
    return traded


@pytest.mark.parametrize(
    "deposits",
    [
        {370: 1e6, 371: 0, 380: 0},
        {365: 1e6, 370: 5e5, 371: 0, 380: 0},
        {370: 1e6, 375: 5e5, 376: 0, 380: 0},
    ],
    ids=["newcomer", "deposit on the date", "deposit between dates"],
)
def test_orders_do_not_undo_what_they_ordered(stocks, deposits):
    strategy = Rebalance(every=40, costs=Costs(10, 10), **SHORT)
    traded = followed(stocks, strategy, deposits)
    assert traded[-2:] == [0, 0]
    assert sum(traded) == pytest.approx(sum(deposits.values()), rel=0.1)


def test_orders_do_not_undo_themselves_during_a_halt(stocks):
    prices = stocks.close.copy()
    prices.loc[prices.index[371:376], "KO"] = np.nan
    strategy = Rebalance(every=40, costs=Costs(10, 10), **SHORT)
    assert followed(mofin.load(prices), strategy, {370: 1e6, 372: 0, 377: 0})[1:] == [0, 0]


def test_settings_that_could_do_nothing_are_refused():
    with pytest.raises(ValueError, match="never rebalance"):
        Rebalance(band=0.05, constraints=mofin.Constraints(max_turnover=0.05))
    with pytest.raises(ValueError, match="leave out method"):
        Rebalance(optimizer="hrp", method="nsga2")


def test_workers_change_nothing(stocks):
    one, two = (mofin.backtest(stocks.bars(0, 350), Rebalance(**SHORT), n_jobs=n) for n in (1, 2))
    pd.testing.assert_series_equal(one.equity, two.equity, check_exact=True)


def test_it_chooses_by_an_objective_that_is_no_axis(stocks):
    weights = Rebalance(choose="sharpe", estimates="historical", points=400).fit(stocks)
    np.testing.assert_allclose(weights, mofin.optimize(stocks, "max_sharpe"), atol=0.01)


@pytest.mark.parametrize("name", mofin.portfolio.OPTIMIZERS)
def test_an_optimizer_is_a_strategy_that_is_saved(stocks, name):
    result = mofin.backtest(
        stocks.bars(0, 300), Rebalance(optimizer=name, every=40, **SHORT), delay=0
    )
    expected = mofin.optimize(stocks.bars(40, 291), name, estimates="forward")
    np.testing.assert_allclose(result.weights.iloc[40], expected, atol=1e-8)
    again = mofin.backtest(stocks.bars(0, 300), from_saved(result.saved_strategy), delay=0)
    pd.testing.assert_series_equal(again.equity, result.equity)


def test_with_no_gain_to_be_had_the_best_sharpe_ratio_gives_way_and_says_so(stocks):
    market = stocks.bars(0, 300).replace(risk_free=0.9)
    strategy = Rebalance(optimizer="max_sharpe", estimates="historical", **SHORT)
    result = mofin.backtest(market.select(["KO", "PG", "JNJ"]), strategy)
    assert set(result.events["kind"]) == {"compromise"}
    assert result.weights.iloc[-1].sum() == pytest.approx(1)


def test_an_optimizer_refuses_what_belongs_to_a_frontier():
    with pytest.raises(ValueError, match="leave out objectives, choose"):
        Rebalance("return,cvar", optimizer="hrp", choose="cvar")
