"""Plans follow costs by asset and market impact."""

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.backtesting.analysis.migrations import _with_first_net_return
from mofin.portfolio import Rebalance

TICKERS = list("ABCD")
HELD = {"A": 0.4, "B": 0.3, "C": 0.2, "D": 0.1}


@pytest.fixture(scope="module")
def market():
    rng = np.random.default_rng(0)
    dates = pd.bdate_range("2015-01-01", periods=330)
    close = pd.DataFrame(100 * (1 + rng.normal(4e-4, 0.012, (330, 4))).cumprod(0), dates, TICKERS)
    return mofin.Market(close, volume=1e8 / close)


@pytest.mark.parametrize("impact", [0, 1])
def test_net_return_pays_each_assets_own_cost(market, impact):
    costs = mofin.Costs(commission_bps=0, slippage_bps={"A": 300, "*": 10}, impact=impact)
    front = mofin.frontier(
        market, "net_return,volatility", holdings=HELD, costs=costs, capital=1e8, points=5
    )
    sizes = (front.solutions - pd.Series(HELD)).abs()
    paid = sizes @ [0.03, 0.001, 0.001, 0.001]
    paid += (sizes * 1e8) ** 1.5 @ costs.quote(market).impact / 1e8
    gross = front.solutions @ market.returns.mean() * 252
    np.testing.assert_allclose(front.scores["net_return"], gross - paid)
    assert front.exact


def test_a_stated_rate_is_obeyed(market):
    costs = mofin.Costs(slippage_bps=500)
    names = "net_return:20,volatility"
    stated = mofin.frontier(market, names, holdings=HELD, costs=costs, points=3)
    plain = mofin.frontier(market, names, holdings=HELD, points=3)
    pd.testing.assert_frame_equal(stated.scores, plain.scores)


def test_version_1_keeps_its_five_basis_points():
    limits = {"limits": [["net_return", 0.1]]}
    as_column = _with_first_net_return(
        {"objectives": ["net_return", "cvar"], "constraints": limits}
    )
    assert as_column == {"objectives": ["net_return:5", "cvar"], "constraints": limits}
    as_limit = _with_first_net_return({"objectives": ["return", "cvar"], "constraints": limits})
    assert as_limit["constraints"]["limits"] == [["net_return:5", 0.1]]


def traded(market, strategy, **options):
    result = mofin.backtest(market, strategy, **options)
    trades = result.trades
    later = trades[trades["date"] > trades["date"].min()]
    sizes = later["value"].abs().groupby(later["ticker"]).sum() / result.equity.iloc[0]
    return sizes.reindex(TICKERS, fill_value=0.0)


def test_balanced_leaves_a_costly_asset_alone(market):
    costs = mofin.Costs(commission_bps=0, slippage_bps={"A": 500, "*": 0})
    sizes = traded(market, Rebalance(lookback=100), costs=costs)
    free = traded(market, Rebalance(lookback=100), costs=mofin.Costs.none())
    assert sizes["A"] < 0.1 * free["A"]  # what is left is the drift between decision and trade
    assert (sizes.drop("A") > 0.5 * free.drop("A")).all()


@pytest.mark.parametrize("objectives", ["return,volatility", "net_return,volatility"])
def test_a_larger_account_trades_less(market, objectives):
    choose = "net_return" if "net" in objectives else None
    strategy = Rebalance(objectives, choose=choose, lookback=100)
    costs = mofin.Costs(commission_bps=0, slippage_bps=0, impact=1)
    small, large = (traded(market, strategy, costs=costs, capital=size) for size in (1e2, 3e8))
    assert large.sum() < 0.6 * small.sum()


def test_a_misspelt_ticker_in_the_costs_is_noted_wherever_they_count(market):
    costs = mofin.Costs(slippage_bps={"AA": 300})
    note = "The costs name AA, not among the assets."
    assert note in mofin.frontier(market, "net_return,variance", holdings=HELD, costs=costs).notes
    assert note in mofin.orders(market, HELD, cash=1e5, costs=costs).attrs["notes"]
    assert note not in mofin.frontier(market, costs=costs).notes


def test_a_walked_point_that_cannot_be_saved_still_plans_with_the_runs_costs(market):
    costs = mofin.Costs(slippage_bps=300)
    own = mofin.Estimates(mean=lambda returns: returns.mean())
    front = mofin.portfolio.walk_forward(
        market, "net_return,variance", estimates=own, points=2, lookback=280, costs=costs
    )
    assert mofin.portfolio.strategy_of(front, 1).costs == costs
