import numpy as np
import pytest
from scipy.signal import lfilter

import mofin
from mofin.pairs import Trader
from tests.pairs.markets import frame

SECTOR = np.arange(30) % 3


def sectors(persistence, seed=0, bars=900):
    """Thirty stocks in three sectors, each with its own AR(1) residual, and a fund for each."""
    rng = np.random.default_rng(seed)
    funds = (rng.normal(0, 0.01, (bars, 1)) + rng.normal(0, 0.01, (bars, 3))).cumsum(axis=0)
    betas = rng.uniform(0.7, 1.3, 30)
    residuals = lfilter([1], [1, -persistence], rng.normal(0, 0.01, (bars, 30)), axis=0)
    prices = frame(4 + funds[:, SECTOR] * betas + residuals)
    return prices, prices.assign(**{f"F{i}": np.exp(4 + funds[:, i]) for i in range(3)}), betas


def test_each_stock_is_regressed_on_its_own_fund():
    _, with_funds, betas = sectors(1)
    legs = mofin.backtest(with_funds[:510], Trader(factors="F0,F1,F2", max_legs=2)).records["legs"]
    stocks = legs[::2]
    funds = legs[1::2]
    assert stocks["ticker"].tolist() == with_funds.columns[:30].tolist()
    assert funds["ticker"].tolist() == [f"F{sector}" for sector in SECTOR]
    returns = np.log(with_funds[:504]).diff()
    slopes = [
        returns[a].cov(returns[b]) / returns[b].var()
        for a, b in zip(stocks.ticker, funds.ticker, strict=True)
    ]
    np.testing.assert_allclose(-funds["weight"].to_numpy() / stocks["weight"], slopes)
    np.testing.assert_allclose(slopes, betas, atol=0.12)


@pytest.mark.parametrize("factors", [None, 3])
def test_components_leave_little_of_the_true_factors(factors):
    prices, _, betas = sectors(1)
    legs = mofin.backtest(prices[:510], Trader("factors", factors=factors)).records["legs"]
    assert legs["basket"].nunique() == 30
    loadings = betas[:, None] * np.eye(3)[SECTOR]
    for _, basket in legs.groupby("basket"):
        weights = basket["weight"].to_numpy() / basket["weight"].iloc[0]
        exposure = weights @ loadings[prices.columns.get_indexer(basket["ticker"])]
        assert np.abs(exposure).max() < 0.2


@pytest.mark.parametrize(
    "options", [{"factors": ["F0", "F1", "F2"]}, {"factors": 3}, {"groups": "clusters:3"}], ids=str
)
def test_residuals_that_revert_are_earned_without_look_ahead(options):
    _, with_funds, _ = sectors(0.85, bars=700)
    assert mofin.backtest(with_funds, Trader(**options)).summary()["sharpe"] > 3
    assert mofin.check_lookahead(with_funds[:580], Trader(**options), cuts=1)


def test_clusters_are_the_planted_sectors():
    prices, _, _ = sectors(1)
    pairs = mofin.pairs.scan(prices, groups="clusters")
    sector_of = dict(zip(prices.columns, SECTOR, strict=True))
    assert len(pairs) == 3 * 45
    assert pairs["a"].map(sector_of).equals(pairs["b"].map(sector_of))


def test_select_finds_its_clusters_without_the_bars_of_its_test():
    prices, _, _ = sectors(0.85)
    shuffled = prices.copy()
    later_growth = (prices[601:] / prices.iloc[600]).to_numpy()
    shuffled[601:] = prices.iloc[600].to_numpy() * np.sort(later_growth, axis=1) ** 5
    picks = [mofin.pairs.select(x, groups="clusters").solutions for x in (prices, shuffled)]
    assert len(picks[0])
    assert picks[0].equals(picks[1])


def test_an_unknown_fund_is_named():
    with pytest.raises(mofin.DataError, match="factors names F9, not in the market"):
        mofin.backtest(sectors(1)[1], Trader(factors=["F0", "F9"]))
