"""Every tilt uses only the bars up to each, and holds only what can trade."""

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.rl.inputs.indicators import INDICATORS
from mofin.rl.inputs.statistics import MarketStatistics
from mofin.rl.inputs.tilts import (
    STYLES,
    AssetTermsTilt,
    EqualWeightTilt,
    IndicatorTilt,
    LeastVarianceTilt,
    VolatilityTimingTilt,
)
from tests.helpers import random_prices

CUTS = (15, 70, 125, 160, 222, 262)  # before, in and after each gap


@pytest.fixture(scope="module")
def statistics():
    """S0 lists late, S1 is halted, S2 leaves, S3 goes bankrupt and S4 freezes."""
    close = random_prices(bars=300, assets=7)
    close.iloc[:60, 0] = np.nan
    close.iloc[120:150, 1] = np.nan
    close.iloc[220:, 2] = np.nan
    close.iloc[260, 3] = 0
    close.iloc[261:, 3] = np.nan
    close.iloc[155:200, 4] = close.iloc[154, 4]
    rng = np.random.default_rng(0)

    def noise(low, high):
        return pd.DataFrame(rng.uniform(low, high, close.shape), close.index, close.columns)

    market = mofin.Market(
        close,
        volume=noise(1e5, 1e6),
        high=close * noise(1.001, 1.02),
        low=close * noise(0.98, 0.999),
        signals={"value": noise(-1, 1)},
        periods_per_year=252,
    )
    return MarketStatistics(market, noise(-1, 1).assign(rates=rng.normal(size=len(close))))


def assert_causal(tilt, statistics):
    weights = tilt.weights(statistics)
    assert np.isfinite(weights).all()
    assert weights.any()
    assert not weights[~statistics.tradable].any()
    for cut in CUTS:
        past = MarketStatistics(statistics.market.bars(0, cut), statistics.features.iloc[:cut])
        np.testing.assert_allclose(tilt.weights(past), weights[:cut], rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("indicator", INDICATORS)
def test_an_indicator_is_causal_in_every_style(statistics, indicator):
    parameters = list(INDICATORS[indicator].parameters(statistics, 3))
    assert parameters
    for parameter in {parameters[0], parameters[-1]}:
        for style in STYLES:
            assert_causal(IndicatorTilt(indicator, parameter, style, mean=0.1), statistics)


def test_the_other_tilts_are_causal(statistics):
    tickers = statistics.market.tickers
    terms = pd.DataFrame(np.random.default_rng(0).normal(size=(7, 7)), tickers, tickers)
    for tilt in (
        EqualWeightTilt(),
        LeastVarianceTilt(),
        VolatilityTimingTilt(8, by_asset=True, usual_variance=1e-4),
        VolatilityTimingTilt(8, by_asset=False, usual_variance=1e-4),
        AssetTermsTilt(terms["S0"], terms),
    ):
        assert_causal(tilt, statistics)


def test_what_is_gone_or_frozen_cannot_be_held(statistics):
    assert statistics.tradable[30].tolist() == [False] + [True] * 6
    assert statistics.tradable[145].tolist() == [True, False] + [True] * 5
    assert statistics.tradable[195].tolist() == [True] * 4 + [False, True, True]
    assert statistics.tradable[260].tolist() == [True, True, False, False, True, True, True]
    np.testing.assert_allclose(statistics.equal_weights.sum(axis=1), 1)


def test_a_bet_against_the_others_has_no_beta(statistics):
    weights = IndicatorTilt("momentum", 21, "relative").weights(statistics)
    np.testing.assert_allclose(np.vecdot(weights, statistics.beta), 0, atol=1e-9)


def test_a_signal_is_held_in_inverse_proportion_to_volatility(statistics):
    market = statistics.market.select(["S5", "S6"])
    squares = market.close.pct_change() ** 2
    variance = (squares.ewm(halflife=20).mean() + squares.ewm(halflife=250).mean()) / 2
    expected = (market.signals["value"] - 0.1) / 0.5 / np.sqrt(variance) / 2
    tilt = IndicatorTilt("signal", "value", "own", mean=0.1, std=0.5)
    weights = tilt.weights(MarketStatistics(market))
    np.testing.assert_allclose(weights[20:], expected.iloc[20:])
    assert not weights[:20].any()


def test_terms_by_ticker_follow_the_labels_and_pass_over_new_tickers(statistics):
    cross = pd.DataFrame([[0.0, 1.0], [0.0, 0.0]], ["S6", "S5"], ["S6", "S5"])
    weights = AssetTermsTilt(pd.Series(0.0, cross.index), cross).weights(statistics)
    leader = statistics.market.close["S6"].pct_change()
    np.testing.assert_array_equal(np.sign(weights[20:, 5]), np.sign(leader.iloc[20:]))
    assert not np.delete(weights, 5, axis=1).any()
