import pickle

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.portfolio import BuyAndHold
from tests.helpers import random_prices

PRICES = random_prices(0, 90, 4)
FREE = mofin.Costs(commission_bps=0, slippage_bps=0)
SHARES = pd.Series([5.0, 1.0, 3.0, 2.0], PRICES.columns)
CAPS = PRICES * SHARES


def weights_of(source):
    return mofin.load(PRICES, benchmark_weights=source).benchmark_weights


@pytest.mark.parametrize("scale", [1, 100, 1e9])
def test_constant_weights_are_restored_at_every_bar(scale):
    market = mofin.load(PRICES, benchmark_weights={"S0": 0.6 * scale, "s2": 0.4 * scale})
    np.testing.assert_allclose(market.benchmark_weights, np.tile([0.6, 0, 0.4, 0], (91, 1)))
    returns = market.benchmark.pct_change().iloc[1:]
    np.testing.assert_allclose(returns, market.returns @ [0.6, 0, 0.4, 0], atol=1e-14)
    assert market.benchmark.name == "60% S0, 40% S2"


def test_monthly_capitalisations_drift_to_the_daily_ones():
    monthly = pd.concat([CAPS.iloc[:1], CAPS.resample("ME").last()])  # some are Saturdays
    market = mofin.load(PRICES, benchmark_weights=monthly)
    np.testing.assert_allclose(market.benchmark_weights, CAPS.div(CAPS.sum(axis=1), axis=0))
    held = mofin.backtest(market, BuyAndHold(market.benchmark_weights.iloc[0]), costs=FREE, delay=0)
    np.testing.assert_allclose(held.equity / 1e4, market.benchmark)


@pytest.mark.parametrize("seed", range(3))
def test_holding_the_weights_is_the_index_and_no_bar_knows_a_later_one(seed):
    rng = np.random.default_rng(seed)
    prices = PRICES.copy()
    prices.iloc[:30, 0] = np.nan
    rows = pd.DataFrame(rng.random(PRICES.shape), *PRICES.axes).iloc[5::20]
    market = mofin.load(prices, benchmark_weights=rows)
    assert market.benchmark_weights.iloc[:5].isna().all(axis=None)
    held = mofin.backtest(market, market.benchmark_weights, costs=FREE, delay=0)
    np.testing.assert_allclose(held.equity / 1e4, market.benchmark.dropna())
    early = mofin.load(prices.iloc[:50], benchmark_weights=rows)
    np.testing.assert_allclose(early.benchmark_weights, market.benchmark_weights.iloc[:50])


def test_long_tables_and_files_give_the_same(tmp_path):
    wide = CAPS.iloc[::30].rename_axis(index="date", columns="ticker")
    long = wide.stack().rename("weight")
    long.to_csv(path := tmp_path / "long.csv")
    for source in (long, long.reset_index(), path):
        np.testing.assert_allclose(weights_of(source), weights_of(wide))
    path.write_text("Name,Ticker,Shares,Weight (%)\nOne,S0,7,60\nTwo,S1,9,40\n")
    np.testing.assert_allclose(weights_of(path).iloc[-1], [0.6, 0.4, 0, 0])
    pd.Series({"S0": 0.6, "S1": 0.4}).to_csv(path)
    np.testing.assert_allclose(weights_of(path).iloc[-1], [0.6, 0.4, 0, 0])


def test_a_part_of_a_market_keeps_the_whole_benchmark():
    market = mofin.load(PRICES, benchmark_weights=CAPS.iloc[::30])
    part = pickle.loads(pickle.dumps(market.bars(10, 50).select(["S1", "S0"])))
    part = part.replace(close=part.close * 2)
    whole = market.benchmark_weights.iloc[10:50]
    np.testing.assert_allclose(part.benchmark_weights, whole[["S1", "S0"]])
    np.testing.assert_allclose(part.benchmark_outside, whole["S2"] + whole["S3"])
    np.testing.assert_allclose(
        part.benchmark / 100, market.benchmark[10:50] / market.benchmark.iloc[10]
    )


def test_given_prices_stay_the_benchmark_and_implied_ones_go_with_the_weights():
    market = mofin.load(PRICES, benchmark_weights={"S0": 1})
    assert market.replace(benchmark="S1").benchmark.equals(market.close["S1"])
    assert market.replace(benchmark_weights=None).fingerprint() == mofin.load(PRICES).fingerprint()


def test_a_small_ticker_without_prices_gives_its_weight_to_the_others():
    rows = pd.DataFrame({"S0": 57.0, "S1": 38.0, "GONE": 5.0}, PRICES.index[:1])
    market = mofin.load(PRICES, benchmark_weights=rows)
    np.testing.assert_allclose(market.benchmark_weights.iloc[0], [0.6, 0.4, 0, 0])
    assert "GONE, up to 5.0%" in market.notes[0]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"S0": 0.6, "AGG": 0.4}, "no prices for AGG"),
        ({"S0": 0.6, "S1": 0.3}, "add up to 0.9"),
        ({"S0": 1.2, "S1": -0.2}, "S1 has -0.2"),
        ({}, "There are none"),
        (PRICES["S0"], "use benchmark"),
        (CAPS.rename(columns={"S0": "AGG"}), "Add their prices"),
        (CAPS.shift(400, "D"), "after the last price"),
        (CAPS * 0, "All are zero"),
        (pd.DataFrame({"S0": [60, None], "S1": 40}, CAPS.index[:2]), "40 on 2020-01-02"),
    ],
    ids=[
        "unknown",
        "short",
        "negative",
        "empty",
        "prices",
        "lacking",
        "later",
        "zero",
        "lost cell",
    ],
)
def test_bad_weights_are_refused_with_their_cause(source, message):
    with pytest.raises(mofin.DataError, match=message):
        weights_of(source)
