"""Shared agents on awkward markets and inputs."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.rl.algorithms.shared.stretch import Stretch
from mofin.rl.inputs.statistics import MarketStatistics
from mofin.rl.inputs.tilts import IndicatorTilt
from mofin.workflows import SavedRun, tune_strategy
from mofin.workflows.tuning.rows import strategy_of
from mofin.workflows.tuning.spaces import STRATEGY_KINDS, StrategyKind
from tests.helpers import random_prices
from tests.rl.many_assets import noise, one_signal_of_eight

FREE = mofin.Costs(0, 0, 0, 0)


def planted(bars=1000, assets=8):
    """Prices, and a normal signal that forecasts the return two bars later."""
    rng = np.random.default_rng(0)
    signal = rng.standard_normal((bars, assets))
    returns = rng.standard_normal((bars, assets))
    returns[2:] += 0.15 * signal[:-2]
    dates = pd.bdate_range("2000-01-03", periods=bars)
    tickers = [f"A{asset}" for asset in range(assets)]
    prices = pd.DataFrame(100 * np.cumprod(1 + 0.01 * returns, axis=0), dates, tickers)
    return prices, pd.DataFrame(signal, dates, tickers)


def test_a_few_huge_values_do_not_hide_a_signal(tmp_path):
    prices, signal = planted()
    is_spoilt = np.random.default_rng(1).random(signal.shape) < 0.002
    market = mofin.Market(prices, signals={"score": signal.mask(is_spoilt, 1e6)})
    agent = mofin.rl.train(market, method="direct", short=True, costs=FREE, steps=40_000)
    returns = agent.test(market).returns

    best = (signal.shift(2) * prices.pct_change()).sum(axis=1).loc[returns.index]
    assert returns.corr(best) > 0.8
    agent.save(tmp_path / "agent")
    loaded = mofin.rl.Agent.load(tmp_path / "agent")
    pd.testing.assert_series_equal(loaded.test(market).returns, returns)


@pytest.mark.parametrize("is_rare_event", [False, True])
def test_a_signal_without_outliers_is_not_clipped(is_rare_event):
    prices, signal = planted()
    if is_rare_event:
        signal = (signal > 2.3).astype(float)
    statistics = MarketStatistics(mofin.Market(prices, signals={"score": signal}))
    tilt, _ = IndicatorTilt("signal", "score", "own").scaled_on(statistics, 600)
    assert (tilt.lowest, tilt.highest) == (None, None)


def test_holding_through_a_halt_does_not_depend_on_later_prices():
    prices, _ = planted(300, 3)
    prices.iloc[100:130, 0] = np.nan
    prices.iloc[250, 1] = prices.iloc[249, 1]  # the only return of zero
    market = mofin.Market(prices)
    assert MarketStatistics(market, delist_after=60).tradable.all()
    assert MarketStatistics(mofin.Market(prices[:200]), delist_after=60).tradable.all()


def test_features_by_ticker_are_not_silently_dropped_for_other_tickers():
    prices, signal = planted()
    own = ["A0", "A1", "A2", "A3"]
    agent = mofin.rl.train(
        prices[own], method="direct", features=signal[own], short=True, costs=FREE, steps=20_000
    )
    with pytest.raises(mofin.DataError, match="has none for A4, A5"):
        mofin.orders(prices, agent.with_tickers(["A4", "A5"]), cash=10_000)


def test_a_retrain_keeps_a_bound_on_a_stock_that_lists_late_however_it_is_spelt():
    prices = random_prices(0, 700, 4).rename(columns={"S3": "BRK-B"})
    prices.iloc[:200, 3] = np.nan
    limits = mofin.Constraints(min_weight={"brk.b": 0.6})
    retrain = mofin.rl.Retrain(lookback=300, every=250, steps=500, constraints=limits)
    held = mofin.backtest(prices, retrain).weights["BRK-B"]
    assert (held.iloc[:250] == 0).all()
    assert held.iloc[252:].min() > 0.55


@pytest.mark.slow
def test_a_saved_retrain_with_constraints_opens_in_a_new_process():
    saved = mofin.rl.Retrain(constraints=mofin.Constraints(max_weight=0.3)).to_saved()
    code = (
        "from mofin.workflows.strategies import strategy_from_saved\n"
        f"assert strategy_from_saved({saved!r}).to_saved() == {saved!r}"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_saved_retrain_is_not_followed_without_its_signals(tmp_path):
    market = one_signal_of_eight(4, seed=0, bars=400).market
    strategy = mofin.rl.Retrain(lookback=300, every=100, steps=4000)
    mofin.backtest(market, strategy).save(tmp_path)
    run = SavedRun.open(tmp_path)
    assert len(run.orders(market, cash=1e6))
    with pytest.raises(mofin.DataError, match="signals that this data lacks: s0"):
        run.orders(market.close, cash=1e6)


@pytest.mark.slow
def test_a_study_from_before_shared_policies_goes_on_with_perceptrons(tmp_path, monkeypatch):
    market = noise(2, seed=0, bars=700)
    options = {"space": {"steps": [2000]}, "storage": tmp_path / "study.json"}
    kind = STRATEGY_KINDS["agent"]

    def as_it_was(*arguments):
        tunable = kind.tunable(*arguments)
        del tunable.space["network"]
        return tunable

    with monkeypatch.context() as patch:
        patch.setitem(STRATEGY_KINDS, "agent", StrategyKind(as_it_was, kind.default_objectives))
        tune_strategy(market, "agent", trials=2, **options)
    resumed = tune_strategy(market, "agent", trials=3, **options)
    assert strategy_of(resumed, 0).options.network == "mlp"
    fresh = tune_strategy(market, "agent", trials=2, space=options["space"])
    assert strategy_of(fresh, 0).options.network == "shared"


@pytest.mark.parametrize("kind", ["fund", "percent"])
def test_a_stretch_earns_the_cash_rate_of_its_market(kind):
    prices, _ = planted(bars=400, assets=3)
    # As fractions, a fund that is quoted in cents and a rate of 25% both look like percent.
    cents = np.random.default_rng(0).integers(-1, 2, len(prices)) / 100
    quotes = pd.Series(91.5 + cents if kind == "fund" else 25.0, prices.index)
    market = mofin.Market(prices.iloc[::5], risk_free=quotes, risk_free_kind=kind)
    stretch = Stretch(MarketStatistics(market), np.arange(20, len(market)), delay=1)
    own = stretch.market(stretch.returns)
    assert own.cash_rates(own.dates) == pytest.approx(market.cash_rates(own.dates))


@pytest.fixture(scope="module", params=["late", "gone", "outsiders"])
def pair_and_crowd(request):
    """Two assets alone, and beside two that cannot be held while an agent learns."""
    rng = np.random.default_rng(0)
    returns = rng.normal(3e-4, 0.01, (500, 1)) + rng.normal(0, 0.005, (500, 4))
    dates = pd.bdate_range("2010", periods=500)
    prices = pd.DataFrame(100 * np.cumprod(1 + returns, axis=0), dates, list("WXYZ"))
    pair = ["W", "X"]
    members = None
    if request.param == "late":
        prices.iloc[:420, 2:] = np.nan
    elif request.param == "gone":
        prices.iloc[5:, 2:] = np.nan
    else:
        members = pd.DataFrame(1, dates, pair)
    crowd = mofin.Market(prices, volume=0 * prices + 1e6, members=members)
    return crowd.select(pair), crowd


@pytest.mark.parametrize("objective", ["beta_gap:0.8", "tracking_error", "liquidity"])
def test_assets_that_cannot_be_held_do_not_change_what_is_learnt(pair_and_crowd, objective):
    alone, crowded = (
        mofin.rl.train(market, [objective, "volatility"], method="direct", steps=20_000)
        .test(market)
        .weights.iloc[1:15, :2]
        for market in pair_and_crowd
    )
    assert alone.mean(axis=None) > 0.1
    np.testing.assert_allclose(crowded, alone, atol=0.005)


def test_equal_weight_tracks_itself_on_a_front(pair_and_crowd):
    _, crowd = pair_and_crowd
    objectives = ["tracking_error", "volatility"]
    front = mofin.rl.frontier(crowd, objectives, points=2, delay=0, costs=FREE, steps=2048)
    assert front.holdout_baselines["tracking_error"].item() == pytest.approx(0, abs=1e-6)
