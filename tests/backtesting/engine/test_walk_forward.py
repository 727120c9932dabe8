import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import Costs, DataError
from mofin.portfolio import BuyAndHold, EqualWeight, InverseVolatility
from tests.backtesting.strategies import Momentum, Scripted, Spread, TrailingStop, Trend
from tests.helpers import prices_from, random_prices


@pytest.fixture
def prices():
    return random_prices(assets=3)


def trade_dates(result):
    return result.trades["date"].dt.strftime("%m-%d").unique().tolist()


def test_targets_align_by_label(prices):
    targets = pd.DataFrame({"S0": [0.2, 0.5], "S1": 0.0, "S2": [0.8, 0.0]}, prices.index[[3, 9]])
    clean = mofin.backtest(prices, targets)
    untidy = targets.iloc[::-1, ::-1].drop(columns="S1").replace(0, np.nan)
    pd.testing.assert_series_equal(
        mofin.backtest(prices, untidy.rename(index=str)).equity, clean.equity
    )
    assert clean.equity.index[0] == prices.index[3]


def test_a_weekend_target_is_decided_on_monday(prices):
    dates = pd.to_datetime(["2019-06-01", "2020-01-11", "2020-01-12", "2031-01-01"])
    result = mofin.backtest(prices, pd.DataFrame({"S0": [0.1, 0.2, 0.3, 0.4]}, dates), delay=0)
    assert trade_dates(result) == ["01-01", "01-13"]
    assert result.weights.loc["2020-01-13", "S0"] == pytest.approx(0.3)


def test_a_later_start_takes_the_target_then_in_force(prices):
    targets = pd.DataFrame({"S0": [0.1, 0.2, 0.3]}, prices.index[[0, 5, 40]])
    result = mofin.backtest(prices, targets, start="2020-02")
    assert result.weights["S0"].iloc[:2].tolist() == pytest.approx([0, 0.2])
    assert result.equity.index[0] == pd.Timestamp("2020-02-03")


@pytest.mark.parametrize(
    ("targets", "dates", "message"),
    [
        ({"S9": [1.0]}, ["2020-01-02"], "S9, not in the market"),
        ({"S0": [1.0], "S1": [-np.inf]}, ["2020-01-02"], "2020-01-02.*-inf in S1"),
        ({"S0": [60], "S1": [40]}, ["2020-01-02"], "0.2 for 20%"),
        ({"S0": ["half"]}, ["2020-01-02"], "'half'"),
        ({"S0": [1.0, 0.5]}, ["2020-01-02"] * 2, "more than once"),
        ({"S0": [1.0]}, ["2030-01-02"], "No target weights"),
        ({"S0": [np.nan]}, ["2020-01-02"], "No target weights"),
        ({"S0": [1.0]}, [0], "as a date"),
    ],
)
def test_bad_targets(prices, targets, dates, message):
    with pytest.raises(DataError, match=message):
        mofin.backtest(prices, pd.DataFrame(targets, dates))


@pytest.mark.parametrize(
    ("strategy", "keywords", "error", "message"),
    [
        (EqualWeight, {}, TypeError, "instance"),
        ("equal", {}, TypeError, "mofin.Strategy"),
        (mofin.Strategy(), {}, TypeError, "must define fit"),
        (EqualWeight("monthly"), {}, ValueError, "Did you mean 'month'"),
        (EqualWeight(), {"delay": -1}, ValueError, "delay"),
        (EqualWeight(), {"capital": 0}, ValueError, "capital"),
        (EqualWeight(), {"costs": 0.001}, TypeError, "mofin.Costs"),
        (EqualWeight(), {"start": "2030"}, DataError, "No prices from 2030"),
        (EqualWeight(), {"n_jobs": 0}, ValueError, "n_jobs"),
        (InverseVolatility(500), {}, DataError, "needs 500 returns"),
        (InverseVolatility(250), {}, DataError, "nothing to trade on"),
        (Scripted(bar1=np.ones(3)), {}, TypeError, "not ndarray"),
        (Scripted(bar1={"S0": np.inf}), {}, DataError, "infinity for S0"),
        (Scripted(bar1=mofin.Order({"S0": np.nan, "S1": 1})), {}, DataError, "NaN"),
    ],
)
def test_bad_arguments(prices, strategy, keywords, error, message):
    with pytest.raises(error, match=message):
        mofin.backtest(prices, strategy, **keywords)


@pytest.mark.parametrize(
    ("every", "expected"),
    [
        ("week", ["01-01", "01-06", "01-13"]),
        ("month", ["01-01", "02-03", "03-02"]),
        ("quarter", ["01-01", "04-01", "07-01"]),
        ("never", ["01-01"]),
        (10, ["01-01", "01-15", "01-29"]),
    ],
)
def test_schedules(prices, every, expected):
    assert trade_dates(mofin.backtest(prices, EqualWeight(every), delay=0))[:3] == expected


@pytest.mark.parametrize("lookback", [20, None])
def test_a_fit_sees_its_window_and_the_assets_with_enough_history(prices, lookback):
    prices.iloc[:45, 1] = prices.iloc[100:, 2] = prices.iloc[70, 0] = np.nan
    seen = []

    class Watcher(mofin.Strategy):
        def fit(self, past):
            seen.append((past.dates[-1], len(past), " ".join(past.tickers)))

    mofin.backtest(prices.iloc[:130], Watcher(every=30, lookback=lookback, min_history=20))
    bars, names = [20, 50, 80, 110], ["S0 S2", "S0 S2", "S0 S1 S2", "S0 S1"]
    lengths = [21 if lookback else bar + 1 for bar in bars]
    assert seen == list(zip(prices.index[bars], lengths, names, strict=True))


def test_a_fit_that_keeps_state_cannot_leak_a_later_one(prices):
    class Remembers(mofin.Strategy):
        def fit(self, past):
            self.fitted_until = past.dates[-1]
            return self

        def decide(self, past, book):
            assert self.fitted_until <= book.date == past.dates[-1]
            book.memory["bars"] = book.memory.get("bars", 0) + 1
            return {"S0": book.memory["bars"] / 1000}

    strategy = Remembers()
    assert mofin.backtest(prices, strategy, delay=0).weights["S0"].iloc[-1] == pytest.approx(0.251)
    assert not hasattr(strategy, "fitted_until")


def test_a_stateful_strategy_by_hand():
    prices = prices_from([0, 0.1, -0.06, -0.5, *[0.01] * 12])
    strategy = TrailingStop()
    for _ in range(2):
        result = mofin.backtest(prices, strategy, costs=Costs.none(), capital=100)
        assert result.trades["date"].tolist() == prices.index[[1, 4, 14]].tolist()
        assert result.equity.iloc[-1] == pytest.approx(100 * 1.1 * 0.94 * 0.5 * 1.01**2)


def test_share_orders_hold_their_shares_from_entry_to_exit(prices):
    result = mofin.backtest(prices, Spread())
    legs = result.trades[result.trades["ticker"] == "S0"]
    assert len(legs) >= 4
    assert legs["reason"].tolist()[:4] == ["entry", "crossed"] * 2
    assert legs["shares"].iloc[0] == -legs["shares"].iloc[1]


@pytest.mark.parametrize("delay", [0, 1, 3])
def test_a_plan_equals_deciding_bar_by_bar(prices, delay):
    class Slow(mofin.Strategy):
        def decide(self, past, book):
            return (past.close.diff().iloc[-1] > 0) / 3

    planned, decided = (mofin.backtest(prices, s, delay=delay).equity for s in (Trend(), Slow()))
    pd.testing.assert_series_equal(planned, decided, rtol=1e-13)


def test_workers_change_nothing(prices):
    one, two = (mofin.backtest(prices, Momentum(), n_jobs=jobs).equity for jobs in (1, 2))
    pd.testing.assert_series_equal(one, two, check_exact=True)


def test_progress_is_shown_only_on_request(prices, capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    mofin.backtest(prices, Momentum())
    assert capsys.readouterr() == ("", "")
    mofin.backtest(prices, Momentum(), progress=True)
    assert "Fitting" in capsys.readouterr().err


def test_baselines_by_hand(prices):
    free = {"costs": Costs.none(), "delay": 0, "capital": 1}
    daily = mofin.backtest(prices, EqualWeight("day"), **free)
    np.testing.assert_allclose(daily.returns, prices.pct_change().mean(axis=1)[1:], atol=1e-14)
    np.testing.assert_allclose(
        mofin.backtest(prices, BuyAndHold(), **free).equity, prices.mean(axis=1) / 100
    )
    inverse = 1 / prices.iloc[:61].pct_change().std()
    weights = mofin.backtest(prices.assign(FLAT=1.0), InverseVolatility(60), **free).weights.iloc[0]
    np.testing.assert_allclose(weights, [*inverse / inverse.sum(), 0])
    monthly = mofin.backtest(prices, EqualWeight(), start="2020-03-10")
    np.testing.assert_allclose(monthly.baselines["equal weight"], monthly.equity)


def test_stocks_are_traded_when_a_month_opens_on_a_crypto_weekend():
    prices = random_prices(assets=2, freq="D")
    prices.loc[prices.index.day_of_week > 4, "S1"] = np.nan
    result = mofin.backtest(prices, EqualWeight(), delay=0)
    assert result.weights.loc["2020-02-03"].tolist() == pytest.approx([0.5, 0.5])


def test_a_holiday_on_a_fit_date_sells_nothing():
    prices = random_prices(assets=2, freq="D")
    prices.loc[(prices.index.day_of_week > 4) | (prices.index == "2020-06-01"), "S1"] = np.nan
    result = mofin.backtest(prices, EqualWeight(), start="2020-02-01")
    assert result.weights["S1"]["2020-02-04":].min() > 0.4
    np.testing.assert_allclose(result.baselines["equal weight"], result.equity)


def test_daily_targets_on_hourly_bars_wait_for_the_days_close():
    prices = random_prices(assets=1, freq="h")
    targets = pd.DataFrame({"S0": [1.0, 0.0]}, pd.to_datetime(["2020-01-02", "2020-01-03"]))
    traded = mofin.backtest(prices, targets, delay=0).trades["date"]
    assert traded.astype(str).tolist() == ["2020-01-02 23:00:00", "2020-01-03 23:00:00"]


def test_a_strategy_with_no_fit_decides_on_its_schedule(prices):
    class Monthly(mofin.Strategy):
        every = "month"

        def decide(self, past, book):
            return {"S0": 0.5}

    assert trade_dates(mofin.backtest(prices, Monthly(), delay=0))[:3] == [
        "01-01",
        "02-03",
        "03-02",
    ]


def test_strategies_that_cannot_work_are_told_so(prices):
    class Forgetful(TrailingStop):
        def fit(self, past):
            self.ready = True

    with pytest.raises(TypeError, match="return self"):
        mofin.backtest(prices, Forgetful())
    assert "never traded" in mofin.backtest(prices, Scripted(bar1=mofin.Close("typo"))).notes[0]
