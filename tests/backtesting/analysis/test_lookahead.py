import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.portfolio import BuyAndHold, ConstantMix, EqualWeight, InverseVolatility, Rebalance
from tests.backtesting.strategies import Momentum, Spread, TrailingStop, Trend
from tests.helpers import random_prices


@pytest.fixture(scope="module")
def market():
    prices = random_prices(assets=5)
    prices.iloc[:70, 2] = prices.iloc[180:, 3] = prices.iloc[100:103, 4] = np.nan
    rates = pd.Series(np.linspace(0, 0.05, 251), prices.index)
    return mofin.Market(prices, volume=prices * 1e3, risk_free=rates, benchmark="S0")


HONEST = [
    BuyAndHold(),
    ConstantMix({"S0": 1.5, "S3": -0.5}),
    EqualWeight("week"),
    InverseVolatility(30),
    Rebalance(["return", "cvar"], lookback=60, points=10),
    Rebalance(["return", "variance"], choose="variance", lookback=None, min_history=40),
    Rebalance("sharpe,liquidity,beta_gap", lookback=60, every="quarter", effort=0.05),
    Momentum(),
    Spread(),
    TrailingStop(),
    Trend(),
]


@pytest.mark.parametrize("strategy", HONEST, ids=lambda strategy: strategy.describe())
def test_honest_strategies_pass(market, strategy):
    outcome = mofin.check_lookahead(market, strategy, cuts=3)
    assert outcome, str(outcome)
    assert outcome.checked >= 3


def test_a_peek_at_the_next_bar_is_caught(market):
    class Peeks(Trend):
        shift = -1

    outcome = mofin.check_lookahead(market, Peeks())
    assert not outcome.passed
    assert outcome.date == outcome.cut == market.dates[0]
    assert "decision of 2020-01-01 changed" in str(outcome)


def test_scaling_by_the_whole_sample_is_caught_at_the_first_decision(market):
    outcome = mofin.check_lookahead(market, lambda m: (m.returns / m.returns.std()).iloc[20:] / 10)
    assert outcome.date == market.dates[21]


def test_picking_survivors_is_caught_by_blanking(market):
    def survivors(m):
        alive = m.close.columns[m.close.iloc[-1].notna()]
        return ConstantMix(pd.Series(1 / len(alive), alive))

    assert mofin.check_lookahead(market, survivors).how == "blanked"


def test_knowing_when_the_data_ends_is_caught_by_cutting(market):
    def sells_at_the_end(m):
        return pd.DataFrame({"S0": [*[1.0] * (len(m) - 1), 0.0]}, m.dates)

    assert not mofin.check_lookahead(market, sells_at_the_end)


def test_what_cannot_be_checked_is_not_passed(market):
    class Idle(mofin.Strategy):
        def decide(self, past, book):
            return None

    class Unseeded(mofin.Strategy):
        def fit(self, past):
            return {"S0": np.random.default_rng().random()}

    with pytest.raises(TypeError, match="Pass the function"):
        mofin.check_lookahead(market, market.close * 0)
    with pytest.raises(mofin.DataError, match="decides nothing"):
        mofin.check_lookahead(market, Idle())
    with pytest.raises(mofin.DataError, match="Seed it"):
        mofin.check_lookahead(market, Unseeded())


def test_a_rare_leak_and_a_filled_hole_are_caught(market):
    def dodges_crashes(m):
        calm = ~(m.close["S0"].pct_change().shift(-2) < -0.03)
        return (calm * (0.5 + m.close["S0"].pct_change().fillna(0))).to_frame()

    assert not mofin.check_lookahead(market, dodges_crashes)
    assert not mofin.check_lookahead(market, lambda m: m.close[["S4"]].interpolate() / 1000)


def test_annualising_is_no_leak():
    hourly = random_prices(assets=1, freq="h")
    assert mofin.check_lookahead(hourly, lambda m: m.close * 0 + m.periods_per_year**-0.5)


def test_a_rate_whose_unit_was_stated_is_not_doubted_again():
    prices = random_prices(assets=2)
    rates = pd.Series(25.0, prices.index)
    market = mofin.Market(prices, risk_free=rates, risk_free_kind="percent")
    assert mofin.check_lookahead(market, EqualWeight(), cuts=1)


@pytest.mark.parametrize("panel", mofin.market.PANELS)
def test_a_peek_at_any_panel_is_caught(panel):
    market = mofin.load("sample:ohlcv", start="2012-06")

    def rule(shift):
        def weights(market):
            table = market.panels[panel]
            return (table.shift(shift) > table) / 5

        return weights

    assert mofin.check_lookahead(market, rule(shift=1), cuts=2)
    assert not mofin.check_lookahead(market, rule(shift=-1), cuts=2)
