import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import mofin
from mofin import DataError, Market
from mofin.core import NoteKind
from mofin.market import split_holdout
from tests.helpers import random_prices

NAN = np.nan


def prices_on(dates, tickers="AB"):
    dates = pd.DatetimeIndex(dates)
    return pd.DataFrame({name: 10 + np.arange(len(dates)) / 100 for name in tickers}, dates)


def table(rows, tickers="AB"):
    return pd.DataFrame(list(rows.values()), pd.DatetimeIndex(list(rows)), list(tickers))


CLOSE = prices_on(pd.bdate_range("2024-01-29", "2024-02-05"))  # from Monday to Monday
VALUE = table(
    {
        "2023-12-31": [1, NAN],
        "2024-01-31": [-1, 0],
        "2024-02-03": [NAN, 7],  # a Saturday
        "2024-02-06": [99, 99],
    }
)
AT_BARS = [[1, NAN], [1, NAN], [-1, 0], [-1, 0], [-1, 0], [-1, 7]]


@pytest.fixture
def market():
    return Market(CLOSE, signals={"value": VALUE})


def test_a_bar_has_each_tickers_latest_known_value(market):
    signal = market.signals["value"]
    assert_array_equal(signal, AT_BARS)
    assert signal.index.equals(market.dates)
    assert list(signal) == market.tickers
    assert market.notes == ()


def test_signals_are_read_only_and_none_by_default(market):
    assert dict(Market(CLOSE).signals) == {}
    assert market.signals.get("size") is None
    with pytest.raises(TypeError):
        market.signals["size"] = CLOSE
    with pytest.raises(AttributeError):
        market.signals = {}
    with pytest.raises(DataError, match=r"^This market has no signal size, only value.*size=FILE"):
        market.signals["size"]


LONG = VALUE.rename_axis(index="date", columns="ticker").stack().dropna().rename("score")


@pytest.mark.parametrize(
    "given",
    [
        VALUE.iloc[::-1, ::-1],
        VALUE.assign(OTHER=5),
        VALUE.rename_axis("Date").reset_index(),
        VALUE.set_axis(VALUE.index.strftime("%Y-%m-%d")),
        VALUE.tz_localize("Asia/Tokyo"),
        VALUE.astype("Float64"),
        LONG,
        LONG.swaplevel(),
        LONG.reset_index(),
        LONG.reset_index().assign(sector="Tech"),
        LONG.rename("Value").reset_index().assign(size=3.5),
    ],
)
def test_the_layout_of_a_table_does_not_matter(given):
    assert_array_equal(mofin.load(CLOSE, signals={"value": given}).signals["value"], AT_BARS)


@pytest.mark.parametrize(
    "text",
    [
        "date,A,B\n2023-12-31,1,\n2024-01-31,-1,0\n2024-02-03,,7\n",
        "Scores\n\nDatum;B;A\n31.12.2023;;1,0\n31.01.2024;0,0;-1,0\n03.02.2024;7,0;\n",
        "date,ticker,value\n2023-12-31,A,1\n2024-01-31,A,-1\n2024-01-31,B,0\n2024-02-03,B,7\n",
        "symbol,date,pe\nA,2024-01-31,-1\nA,2023-12-31,1\nB,2024-02-03,7\nB,2024-01-31,0\n",
    ],
)
def test_files_are_read_wide_or_long(tmp_path, text):
    (tmp_path / "value.csv").write_text(text)
    market = mofin.load(CLOSE, signals={"value": tmp_path / "value.csv"})
    assert_array_equal(market.signals["value"], AT_BARS)


def test_a_date_format_settles_a_signals_file_only_if_it_needs_one(tmp_path):
    (tmp_path / "day_first.csv").write_text("date,A,B\n01/02/2024,1,2\n02/02/2024,3,4\n")
    VALUE.to_csv(tmp_path / "iso.csv")
    signals = {"value": tmp_path / "iso.csv", "size": tmp_path / "day_first.csv"}
    with pytest.raises(DataError, match=r"signal size.*date_format"):
        mofin.load(CLOSE, signals=signals)
    market = mofin.load(CLOSE, signals=signals, date_format="%d/%m/%Y")
    assert_array_equal(market.signals["size"]["A"], [NAN, NAN, NAN, 1, 3, 3])
    assert_array_equal(market.signals["value"], AT_BARS)


def test_a_month_counts_from_its_last_day():
    monthly = pd.DataFrame({"A": [1, 2, 3]}, pd.period_range("2023-12", periods=3, freq="M"))
    assert Market(CLOSE, signals={"x": monthly}).signals["x"]["A"].tolist() == [1, 1, 2, 2, 2, 2]


def test_no_screening_of_prices_applies():
    wild = pd.DataFrame({"A": [1, 100, 0, -5, 1e5, 0], "B": [True, False] * 3}, CLOSE.index)
    market = mofin.load(CLOSE, signals={"wild": wild})
    assert_array_equal(market.signals["wild"], wild.astype(float))
    assert market.notes == ()


@pytest.mark.parametrize("given", [VALUE["A"], VALUE["A"].to_frame("VIX")])
def test_one_series_by_date_is_for_every_ticker(given):
    market = Market(CLOSE, signals={"vix": given})
    assert_array_equal(market.signals["vix"].T, [[1, 1, -1, -1, -1, -1]] * 2)
    assert market.replace(close=CLOSE.assign(C=5.0)).signals["vix"]["C"].iloc[-1] == -1


def test_letter_case_counts_only_where_it_tells_tickers_apart():
    market = Market(CLOSE, signals={"value": VALUE.set_axis(["a", "B"], axis=1)})
    assert_array_equal(market.signals["value"], AT_BARS)
    assert market.notes == ("The signal value: Read a as A.",)
    both = Market(CLOSE, signals={"value": VALUE.assign(a=5)})
    assert_array_equal(both.signals["value"], AT_BARS)


def test_a_ticker_without_values_is_unknown_and_named():
    market = Market(CLOSE, signals={"value": VALUE[["A"]]})
    assert market.signals["value"]["B"].isna().all()
    assert market.notes == ("The signal value has no values for B.",)
    assert market.notes[0].kind is NoteKind.DATA
    assert market.replace(risk_free=0.01).notes == market.notes
    assert market.replace(signals={"value": VALUE}).notes == ()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (pd.Series({"A": 1, "B": 2}), "hindsight"),
        ({"A": 1, "B": 2}, "hindsight"),
        (VALUE.T, "rows are tickers"),
        (VALUE.set_axis(["X", "Y"], axis=1), "has X, Y, and none of the market's tickers: A, B"),
        (VALUE["A"].to_frame("C"), "call its column value"),
        (VALUE.shift(400, "D"), "runs from 2025-02-03 to 2025-03-12, so it says nothing"),
        (VALUE.shift(-200, "D"), "says nothing of the market's dates"),
        (VALUE * NAN, "is empty"),
        (VALUE.iloc[:0], "is empty"),
        (VALUE.replace(7, np.inf), "B is infinite on 2024-02-03"),
        (pd.concat([VALUE, VALUE + 1]), "appears more than once"),
        (LONG.reset_index().assign(size=1.5), "score, size, one must be called value"),
        (VALUE.reset_index(drop=True), "need dates"),
        ("absent.csv", "no file 'absent.csv'"),
    ],
)
def test_a_signal_that_cannot_be_right_is_refused_by_name(given, message):
    with pytest.raises(DataError, match=f"^The signal value.*{message}"):
        Market(CLOSE, signals={"value": given})


def test_a_file_by_ticker_is_refused_as_hindsight(tmp_path):
    (tmp_path / "now.csv").write_text("ticker,value\nA,1.5\nB,2.5\n")
    with pytest.raises(DataError, match="hindsight"):
        mofin.load(CLOSE, signals={"value": tmp_path / "now.csv"})


@pytest.mark.parametrize("signals", [VALUE, [VALUE], {1: VALUE}, {"value": VALUE.to_numpy()}])
def test_signals_are_tables_by_name(signals):
    with pytest.raises(TypeError, match="signal"):
        Market(CLOSE, signals=signals)


HOURS = pd.DatetimeIndex([f"2024-03-{day} {hour}:00" for day in (11, 12) for hour in (10, 15)])
BY_DAY = table({"2024-03-08": [1, 1], "2024-03-11": [2, 2], "2024-03-12": [3, 3]})


@pytest.mark.parametrize("zone", [None, "America/New_York", "Asia/Tokyo"])
def test_on_intraday_bars_a_row_dated_by_day_counts_from_its_end(zone):
    market = Market(prices_on(HOURS.tz_localize(zone)), signals={"x": BY_DAY})
    assert market.signals["x"]["A"].tolist() == [1, 1, 2, 2]
    assert market.bars(2, 3).replace(risk_free=0.01).signals["x"]["A"].tolist() == [2]


def test_times_are_compared_across_zones_and_a_missing_zone_is_noted():
    in_utc = table({"2024-03-11 14:00Z": [1, 1], "2024-03-11 19:01Z": [2, 2]})
    market = Market(prices_on(HOURS.tz_localize("America/New_York")), signals={"x": in_utc})
    assert market.signals["x"]["A"].tolist() == [1, 1, 2, 2]  # 10:00 and 15:01 in New York
    assert market.notes == ()
    assert "only one has a time zone" in Market(prices_on(HOURS), signals={"x": in_utc}).notes[0]


def test_other_bars_are_aligned_from_the_signals_own_rows():
    intraday = Market(prices_on(HOURS), signals={"x": BY_DAY.iloc[:2]})
    daily = intraday.replace(close=intraday.close.resample("D").last())
    assert daily.signals["x"]["A"].tolist() == [2, 2]
    assert daily.replace(close=intraday.close).signals["x"]["A"].tolist() == [1, 1, 2, 2]


YEARS = prices_on(pd.date_range("2020-01-01", "2023-12-31"))
MONTHLY = pd.DataFrame(1.0, pd.date_range("2019-12-31", "2023-12-31", freq="ME"), ["A", "B"])


def test_a_signal_that_ends_is_noted_and_not_carried_for_ever():
    market = Market(YEARS, signals={"x": MONTHLY[:"2020-12"]})
    last_known = pd.Timestamp("2022-07-02")  # 548 days after 2020-12-31
    assert market.signals["x"]["A"].last_valid_index() == last_known
    assert market.replace(close=YEARS.iloc[1:]).signals["x"]["A"].last_valid_index() == last_known
    assert market.notes[0].startswith("The signal x ends on 2020-12-31, well before the prices")


def test_a_ticker_whose_values_end_is_named_unless_its_prices_do_too():
    signal = MONTHLY.assign(B=MONTHLY["B"][:"2022"])
    assert "x has ended for B." in Market(YEARS, signals={"x": signal}).notes[0]
    assert Market(YEARS.assign(B=YEARS["B"][:"2022"]), signals={"x": signal}).notes == ()


def test_a_late_start_is_noted():
    market = Market(YEARS, signals={"x": MONTHLY["2022":]})
    assert market.notes == ("The signal x begins on 2022-01-31, and is unknown before.",)


def test_quarterly_reports_on_different_dates_have_not_ended():
    quarters = pd.date_range("2019-10-15", "2023-10-15", freq=pd.DateOffset(months=3))
    signal = pd.DataFrame({"A": pd.Series(1, quarters), "B": pd.Series(2, quarters.shift(1, "D"))})
    market = Market(YEARS, signals={"x": signal})
    assert market.notes == ()
    assert market.signals.order_notes(market.close) == []


def test_orders_note_a_late_signal_and_refuse_one_that_has_ended():
    def notes_until(month):
        market = Market(YEARS[:"2023-12-20"], signals={"x": MONTHLY[:month]})
        notes = mofin.orders(market, {"A": 1.0}, cash=1e4).attrs["notes"]
        return [note for note in notes if "signal" in note]

    assert notes_until("2023-11") == []
    assert notes_until("2023-10") == [
        "The latest values of the signal x are of 2023-10-31, and the prices of 2023-12-20."
    ]
    with pytest.raises(DataError, match=r"x ends on 2023-09-30.*Bring it up to date"):
        notes_until("2023-09")


@pytest.mark.parametrize(
    "change",
    [
        lambda market: market.bars(1, -1).bars(1, None),
        lambda market: market.between("2024-02"),
        lambda market: market.select(["B", "A"]).bars(3, 5),
        lambda market: market.select("B").replace(missing="drop"),
        lambda market: market.bars(0, 2).select("B").replace(units="repair"),
        lambda market: market.replace(close=CLOSE.iloc[::2]),
        lambda market: mofin.load(market, start="2024-02-01", risk_free=0.02),
        lambda market: pickle.loads(pickle.dumps(market.bars(2, 5))),
        lambda market: copy.deepcopy(market.select("B").bars(0, 1)),
        lambda market: Market(CLOSE[["B"]], signals=market.signals),
    ],
)
def test_cutting_or_changing_a_market_keeps_its_signals_aligned(market, change):
    part = change(market)
    expected = pd.DataFrame(AT_BARS, CLOSE.index, CLOSE.columns).loc[part.dates, part.tickers]
    assert part.signals["value"].index.equals(part.dates)
    assert_array_equal(part.signals["value"], expected)


def test_a_cut_market_holds_no_later_values():
    secret = 1234.5678
    earlier = Market(CLOSE, signals={"value": VALUE.replace(7, secret)}).bars(0, 4)
    assert np.float64(secret).tobytes() not in pickle.dumps(earlier)
    assert earlier.replace(close=CLOSE).signals["value"]["B"].iloc[-1] == 0


def test_signals_count_in_the_fingerprint(market):
    def fingerprint(**signals):
        return Market(CLOSE, signals=signals).fingerprint()

    assert (
        fingerprint() == Market(CLOSE).fingerprint() == market.replace(signals=None).fingerprint()
    )
    assert fingerprint(a=VALUE, b=-VALUE) == fingerprint(b=-VALUE, a=VALUE)
    unknown_as_minus_one = VALUE.copy()
    unknown_as_minus_one.iloc[0, 1] = -1
    others = [fingerprint(), fingerprint(size=VALUE), fingerprint(value=unknown_as_minus_one)]
    assert market.fingerprint() not in others


@pytest.fixture(scope="module")
def scored():
    close = random_prices(assets=4)
    scores = np.random.default_rng(0).standard_normal(close.shape)
    return Market(close, signals={"score": pd.DataFrame(scores, close.index, close.columns)})


def test_a_holdout_splits_the_signals_too(scored):
    earlier = split_holdout(scored, 0.3)[0]
    assert earlier.signals["score"].equals(scored.signals["score"].iloc[: len(earlier)])


class BestScore(mofin.Strategy):
    every = 1
    lookback = 5

    def decide(self, market, book):
        scores = market.signals["score"]
        assert scores.index.equals(market.dates)
        return {scores.iloc[-1].idxmax(): 1.0}


def test_a_strategy_reads_the_signal_of_its_own_bar(scored):
    result = mofin.backtest(scored, BestScore(), costs=mofin.Costs(0, 0), delay=0)
    held = result.weights.iloc[:-1]
    assert held.idxmax(axis=1).tolist() == list(scored.signals["score"].idxmax(axis=1)[held.index])
    assert mofin.check_lookahead(scored, BestScore(), cuts=2)


@pytest.mark.parametrize(
    ("rows", "how"),
    [
        (slice(None), "perturbed"),
        (slice(120, None), "perturbed"),
        (slice(None, None, 21), "cut off"),
    ],
)
def test_reading_tomorrows_signal_is_caught(scored, rows, how):
    def buys_high_scores(lag):
        return lambda market: (market.signals["score"].shift(lag) > 0) / 4

    market = scored.replace(signals={"score": scored.signals["score"].iloc[rows]})
    assert mofin.check_lookahead(market, buys_high_scores(0))
    outcome = mofin.check_lookahead(market, buys_high_scores(-1))
    assert not outcome
    assert outcome.how == how
    assert "when prices and signals after" in str(outcome)
