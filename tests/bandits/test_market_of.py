import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.backtesting import EqualWeight, InverseVolatility
from mofin.bandits import Allocator, market_of
from mofin.core import Note, NoteKind, kind_of
from mofin.portfolio import Rebalance
from tests.compatibility.stored_runs import STORED
from tests.helpers import random_prices


@pytest.fixture(scope="module")
def stocks():
    return mofin.load("sample:stocks", start="2021").select(["AAPL", "KO", "XOM"])


@pytest.mark.parametrize("delay", [0, 1])
def test_strategies_pay_their_own_costs_once(stocks, delay):
    busy = mofin.backtest(stocks, InverseVolatility(5, every=1), delay=delay)
    market, own_costs = market_of({"busy": busy, "KO": stocks.returns["KO"]})
    assert market.returns["KO"].to_numpy() == pytest.approx(stocks.returns["KO"].to_numpy())
    held = mofin.backtest(
        market, {"busy": 1}, costs=mofin.Costs.none(), delay=0, start=busy.equity.index[0]
    )
    assert held.equity.iloc[-1] == pytest.approx(busy.equity.iloc[-1])
    paid = own_costs["busy"] * market.close["busy"].shift() * 1e4
    assert paid.sum() == pytest.approx(busy.trades["cost"].sum())


@pytest.mark.parametrize("rate", [None, 0.0, 0.03])
def test_the_funds_have_a_risk_free_rate_only_if_a_run_was_given_one(rate):
    result = mofin.backtest(mofin.load(random_prices(0, 60), risk_free=rate), EqualWeight())
    market, _ = market_of({"even": result})
    assert market.has_risk_free is (rate is not None)
    assert market.risk_free == pytest.approx(rate or 0)


def test_a_ruined_strategy_keeps_its_loss():
    prices = pd.DataFrame({"a": [100.0, 100, 100, 40, 40]}, pd.bdate_range("2001", periods=5))
    market, _ = market_of({"levered": mofin.backtest(prices, {"a": 2})})
    assert market.close["levered"].iloc[-1] == 0
    assert market.returns["levered"].iloc[-1] == -1


def test_assets_beside_funds_keep_their_closes_and_settings_and_no_other_panel():
    close = random_prices(3, 60)
    others = dict.fromkeys(("volume", "unadjusted", "open", "high", "low"), close)
    assets = mofin.Market(close, **others, risk_free=0.03, benchmark=close.columns[0])
    market, own_costs = market_of({"fund": mofin.backtest(assets, EqualWeight())}, beside=assets)
    assert market.tickers == ["fund", *assets.tickers]
    assert list(market.panels) == ["close"]
    np.testing.assert_array_equal(market.close[assets.tickers], close)
    assert market.risk_free == 0.03
    np.testing.assert_array_equal(market.benchmark, assets.benchmark)
    assert not own_costs[assets.tickers].any(axis=None)


def on_a_score():
    rating = mofin.Score("rating", {"AAPL": 3, "KO": 2, "XOM": 1})
    return Rebalance([rating, "variance"], lookback=252, every="quarter")


def on_views():
    return Rebalance(estimates=mofin.Estimates(views=["XOM = 8%"]), lookback=252, every="quarter")


@pytest.mark.parametrize("is_loaded", [False, True])
@pytest.mark.parametrize("make_strategy", [on_a_score, on_views])
def test_a_warning_of_hindsight_reaches_the_allocation(stocks, tmp_path, make_strategy, is_loaded):
    result = mofin.backtest(stocks, make_strategy())
    (warning,) = make_strategy().cautions()
    assert "in sample" not in warning.lower()
    if is_loaded:
        result.save(tmp_path)
        result = mofin.Backtest.load(tmp_path)
    funds, own_costs = market_of({"tilted": result, "KO": stocks.returns["KO"]})
    split = mofin.backtest(funds, Allocator(own_costs=own_costs))
    kinds = {note: kind_of(note) for note in split.notes}
    assert kinds[f"tilted: {warning}"] is kind_of(warning)


@pytest.mark.parametrize("run", ["rebalance_with_score", "rebalance_with_views"])
def test_a_run_saved_in_the_first_format_keeps_its_warning_of_hindsight(run):
    funds, _ = market_of({"old": mofin.Backtest.load(STORED / run)})
    (warning,) = [note for note in funds.notes if kind_of(note) is NoteKind.HINDSIGHT]
    assert warning.startswith("old: ")
    assert "hindsight" in warning


@pytest.mark.parametrize("is_loaded", [False, True])
@pytest.mark.parametrize("is_beside_assets", [False, True])
def test_notes_are_carried_by_their_kind_and_not_their_words(tmp_path, is_beside_assets, is_loaded):
    class Wordy(EqualWeight):
        def cautions(self):
            return ["I picked these by eye.", Note("Nothing is in sample.", NoteKind.METHOD)]

    assets = mofin.Market(random_prices(3, 60), notes=[Note("Some are stale.", NoteKind.DATA)])
    result = mofin.backtest(assets, Wordy())
    if is_loaded:
        result.save(tmp_path)
        result = mofin.Backtest.load(tmp_path)
    market, _ = market_of({"mine": result}, beside=assets if is_beside_assets else None)
    expected = [
        ("Some are stale.", NoteKind.DATA),
        ("mine: I picked these by eye.", NoteKind.UNSPECIFIED),
    ]
    assert [(note, kind_of(note)) for note in market.notes] == expected


@pytest.mark.parametrize("is_beside_assets", [False, True])
def test_a_fund_keeps_its_backtests_sharpe_ratio(is_beside_assets):
    prices = random_prices(0, 60)
    result = mofin.backtest(mofin.load(prices, risk_free=0.05, periods_per_year=300), EqualWeight())
    market, _ = market_of({"even": result}, beside=prices if is_beside_assets else None)
    held = mofin.backtest(
        market, {"even": 1}, costs=mofin.Costs.none(), delay=0, start=result.equity.index[0]
    )
    assert held.summary()["sharpe"] == pytest.approx(result.summary()["sharpe"])


def test_stated_bars_a_year_are_dropped_beside_assets_with_more_dates():
    weekdays = mofin.load(random_prices(0, 400), periods_per_year=250)
    every_day = pd.date_range(weekdays.dates[0], weekdays.dates[-1])
    coin = random_prices(1, len(every_day) - 1, 1).set_axis(every_day).set_axis(["coin"], axis=1)
    market, _ = market_of({"even": mofin.backtest(weekdays, EqualWeight())}, beside=coin)
    assert market.periods_per_year == 365
