"""With a cash-like fund and no rate given, the best Sharpe ratio is not that fund."""

import numpy as np
import pytest

import mofin
from mofin.backtesting import DataSettings
from mofin.objectives import Need, sample_of
from mofin.portfolio import Rebalance
from tests.helpers import prices_from, random_returns


@pytest.fixture
def prices():
    """Three stocks, and a fund that earns 3% at a volatility of 1.3% and hedges them."""
    stocks = random_returns(0, 600, 3)
    stocks += 0.0005 - stocks.mean(axis=0)
    fund = np.random.default_rng(1).normal(0, 0.0008, 600) - 0.03 * stocks.mean(axis=1)
    fund += 0.03 / 252 - fund.mean()
    return prices_from(np.column_stack([stocks, fund]), ["A", "B", "C", "FUND"])


def best_ratios(market, estimates):
    front = mofin.frontier(market, ["sharpe", "volatility"], estimates=estimates, points=5)
    yield front.solutions.loc[front.scores["sharpe"].idxmax()]
    front = mofin.frontier(market, estimates=estimates)
    yield front.solutions.loc[front.choose("sharpe").name]
    yield mofin.optimize(market, "max_sharpe", estimates=estimates)


@pytest.mark.parametrize("estimates", ["historical", "forward", mofin.Estimates(mean="shrunk")])
def test_the_fund_is_left_out(prices, estimates):
    assert max(weights["FUND"] for weights in best_ratios(prices, estimates)) < 0.05


@pytest.mark.parametrize("estimates", ["historical", "forward"])
def test_walking_forward_too(prices, estimates):
    strategy = Rebalance(
        ["sharpe", "volatility"], choose="sharpe", estimates=estimates, lookback=500
    )
    assert mofin.backtest(prices, strategy).weights["FUND"].max() < 0.05


def test_the_rate_is_the_lowest_that_does_it_and_is_stated(prices):
    sample = sample_of(mofin.load(prices), [Need.RISK_FREE])
    assert sample.base_rate == pytest.approx(0.03)
    assert 0.03 < sample.risk_free < 0.04
    for rate, is_held in ((sample.risk_free, False), (sample.risk_free - 0.0003, True)):
        weights = mofin.optimize(mofin.load(prices, risk_free=rate), "max_sharpe")
        assert (weights["FUND"] > 1e-6) == is_held
    assert "FUND" in mofin.frontier(prices).facts["Risk-free rate"]


def test_a_rate_of_zero_is_obeyed_wherever_the_market_goes(prices):
    market = mofin.load(prices, risk_free=0)
    saved = DataSettings.from_saved(DataSettings.of(market).to_saved())
    for same in (market.bars(1, None).replace(missing="trim"), saved.apply_to(mofin.load(prices))):
        assert min(weights["FUND"] for weights in best_ratios(same, "historical")) > 0.8
    unset = DataSettings.of(mofin.load(prices)).apply_to(mofin.load(prices))
    assert not unset.replace(missing="trim").has_risk_free


def test_quiet_assets_among_their_like_are_not_cash():
    market = mofin.load(prices_from(0.0001 + random_returns(0) / 12))
    assert sample_of(market, [Need.RISK_FREE]).risk_free == 0


def test_uninvested_cash_earns_nothing_as_in_a_backtest(prices):
    front = mofin.frontier(prices, constraints=mofin.Constraints(budget=0.5), points=3)
    earned = 252 * front.solutions @ prices.pct_change().mean()
    np.testing.assert_allclose(front.scores["return"], earned)


@pytest.mark.slow
@pytest.mark.parametrize("tickers", [None, ["SPY", "SHY"], ["SPY", "TLT", "GLD", "SHY", "BIL"]])
@pytest.mark.parametrize("estimates", ["historical", "forward"])
def test_on_real_funds(test_data, tickers, estimates):
    market = mofin.load(test_data / "etfs.csv.gz", start="2010", units=None)
    for weights in best_ratios(market.select(tickers or list(market.tickers)), estimates):
        assert weights.reindex(["SHY", "BIL"]).sum() < 0.1
