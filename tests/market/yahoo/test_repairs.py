"""Wrong adjusted closes: real ones beside yfinance's own repaired files, and planted ones."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest
from yfinance.scrapers.history import PriceHistory

from mofin import DataError, download
from tests.market.yahoo.fake import FX

LONDON = {"zone": "Europe/London", "hours": ("08:00", "16:30")}
MILAN = {"zone": "Europe/Rome", "hours": ("09:00", "17:30"), "currency": "EUR"}


def read_rows(path):
    rows = pd.read_csv(path, index_col=0)
    return rows.set_axis(pd.to_datetime(rows.index.str[:10]))


def growth(closes):
    return closes.iloc[-1] / closes.iloc[0]


@pytest.mark.parametrize(
    ("name", "scale", "listing"),
    [
        ("VWILX-1d-cg-double-count", 1, {"kind": "MUTUALFUND"}),
        ("KME-MI-1d-bad-div", 1, MILAN),
        ("LSC-L-1d-bad-div", 1, LONDON | {"currency": "GBP"}),
        ("LSC-L-1d-bad-div", 100, LONDON | {"currency": "GBp"}),
    ],
)
def test_real_faults_are_repaired_as_in_yfinance_s_own_files(
    yahoo, test_data, name, scale, listing
):
    rows = read_rows(test_data / "yahoo" / "adjustments" / f"{name}.csv")
    right = read_rows(test_data / "yahoo" / "adjustments" / f"{name}-fixed.csv")["Adj Close"]
    right = right.where(right < 10 * right.median(), right / 100)  # it leaves some in pence
    wrong = rows["Adj Close"].copy()
    rows[["Open", "High", "Low", "Close", "Adj Close", "Dividends"]] *= scale
    yahoo.now = pd.Timestamp("2026-02-02 15:00", tz="UTC")
    yahoo.add_rows("X", rows, **listing)
    for offline in (False, True):
        market = download("X", "2022", offline=offline)
        assert market.close["X"].tolist() == pytest.approx(right.tolist(), rel=1e-3)
        assert market.notes[0].endswith(
            f"is {growth(right) - 1:+.1%}, where Yahoo has {growth(wrong) - 1:+.1%}."
        )
    as_sent = download("X", "2024", repair=False, units=None)
    assert as_sent.close["X"].tolist() == pytest.approx(wrong["2024":].tolist())
    assert yahoo.asked == ["X"]


@pytest.mark.parametrize("name", ["AAPL", "NVDA_split", "WSU_DE"])
def test_good_real_replies_are_unchanged(yahoo, test_data, name):
    path = test_data / "yahoo" / f"chart_{name}.json"
    yahoo.now = pd.Timestamp("2025-10-30 02:00", tz="UTC")
    yahoo.replay("X", path)
    sent = json.loads(path.read_text())["chart"]["result"][0]["indicators"]
    market = download("X", "2020")
    assert market.close["X"].tolist() == sent["adjclose"][0]["adjclose"]
    assert market.unadjusted["X"].tolist() == sent["quote"][0]["close"]
    assert market.volume["X"].tolist() == sent["quote"][0]["volume"]
    assert (market.notes, yahoo.asked) == ((), ["X"])


def sound_rows(seed=0, payout=0.02):
    """A year of bars with two dividends, rightly adjusted."""
    rng = np.random.default_rng(seed)
    dates = pd.bdate_range(end="2024-03-12", periods=250)
    paid = pd.Series(0.0, dates)
    paid.iloc[[60, 180]] = payout
    total = pd.Series(50 * np.exp(rng.normal(0, 0.005, 250).cumsum()), dates)
    close = total * (1 - paid).cumprod()
    return pd.DataFrame(
        {
            "Open": close,
            "High": close * 1.004,
            "Low": close * 0.996,
            "Close": close,
            "Adj Close": total * (1 - paid).prod(),
            "Volume": rng.integers(9_000, 11_000, 250),
            "Dividends": (paid * close.shift()).fillna(0),
        }
    )


def without_adjustment(rows):
    return rows.assign(**{"Adj Close": rows["Close"]})


@pytest.mark.parametrize("seed", range(3))
def test_a_forgotten_dividend_is_put_back_and_a_sound_history_is_left_alone(yahoo, seed):
    rows = sound_rows(seed)
    yahoo.add_rows("SOUND", rows)
    yahoo.add_rows("FORGOT", without_adjustment(rows))
    market = download("SOUND FORGOT")
    assert market.close["SOUND"].tolist() == rows["Adj Close"].tolist()
    assert market.close["FORGOT"].tolist() == pytest.approx(rows["Adj Close"].tolist())
    assert market.open["FORGOT"].tolist() == pytest.approx(rows["Adj Close"].tolist())
    (note,) = market.notes
    assert (
        f"of FORGOT for dividends, splits or units, in 180 closes up to {rows.index[179]:%F}"
        in note
    )
    assert download("FORGOT", rows.index[180]).notes == ()


def test_a_forgotten_split_is_applied(yahoo):
    rows = sound_rows(payout=0).assign(**{"Stock Splits": 0.0})
    right = rows["Close"].tolist()
    rows.loc[rows.index[200], "Stock Splits"] = 4
    rows.loc[: rows.index[199], ["Open", "High", "Low", "Close", "Adj Close"]] *= 4
    rows.loc[: rows.index[199], "Volume"] //= 4
    yahoo.add_rows("A", rows)
    assert download("A").close["A"].tolist() == pytest.approx(right)


def test_a_dividend_paid_in_another_currency_is_converted(yahoo):
    rows = sound_rows()
    in_dollars = without_adjustment(rows).assign(Dividends=rows["Dividends"] / 10)
    yahoo.add_rows("A", in_dollars, currency="NOK", paid_in="USD")
    yahoo.add("NOK=X", [10, 10], **FX)
    assert download("A").close["A"].tolist() == pytest.approx(rows["Adj Close"].tolist())


@pytest.mark.parametrize("has_hours", [True, False])
def test_a_crash_that_the_repair_checks_against_hourly_bars_is_kept(yahoo, has_hours):
    yahoo.now = pd.Timestamp.now("UTC")  # yfinance reads the real clock to see what Yahoo serves
    rows = sound_rows()
    rows.index = pd.bdate_range(end=yahoo.now.date() - pd.offsets.BDay(7), periods=len(rows))
    rows.loc[rows.index[220] :, ["Open", "High", "Low", "Close", "Adj Close"]] /= 3
    yahoo.add_rows("A", without_adjustment(rows))
    if has_hours:
        yahoo.add("A", rows["Close"].shift(freq="10h"), interval="1h")
    market = download("A", units=None)
    assert market.close["A"].tolist() == pytest.approx(rows["Adj Close"].tolist())
    assert yahoo.asked[:2] == ["A", "A"]


def test_a_fund_whose_capital_gain_is_counted_once_is_left_alone(yahoo):
    rows = sound_rows().rename(columns={"Dividends": "Capital Gains"})
    yahoo.add_rows("FUND", rows, kind="MUTUALFUND")
    market = download("FUND")
    assert (market.close["FUND"].tolist(), market.notes) == (rows["Adj Close"].tolist(), ())


def test_a_benchmark_and_a_cash_fund_are_repaired_too(yahoo):
    rows = sound_rows()
    yahoo.add_rows("A", rows)
    yahoo.add_rows("INDEX", without_adjustment(rows))
    cash = rows.assign(**dict.fromkeys(["Open", "High", "Low", "Close", "Adj Close"], 50.0))
    yahoo.add_rows("CASH", cash.assign(Dividends=rows["Dividends"] / 10))
    market = download("A", benchmark="INDEX", risk_free="CASH")
    assert market.benchmark.tolist() == pytest.approx(rows["Adj Close"].tolist())
    assert [note.split()[4] for note in market.notes] == ["INDEX", "CASH"]


def test_many_repairs_are_described_largest_first(yahoo):
    for number in range(1, 13):
        rows = sound_rows(payout=0.01 + number / 1000)[170:190]
        yahoo.add_rows(f"T{number}", without_adjustment(rows))
    notes = download([f"T{number}" for number in range(1, 13)]).notes
    assert "of T12 for" in notes[0]
    assert notes[10:] == ("Made smaller repairs to T2, T1.",)


def test_a_slip_into_another_unit_and_back_is_repaired(yahoo):
    rows = sound_rows(payout=0)
    slipped = rows.copy()
    slipped.loc[rows.index[[20, 90, 91]], ["Open", "High", "Low", "Close", "Adj Close"]] *= 100
    yahoo.add_rows("A", slipped)
    market = download("A")
    for panel, column in {"close": "Adj Close", "unadjusted": "Close", "high": "High"}.items():
        assert market.panels[panel]["A"].tolist() == pytest.approx(rows[column].tolist())
    assert "in 3 closes" in market.notes[0]


def test_a_lasting_change_of_unit_is_left_to_its_option(yahoo):
    rows = sound_rows(payout=0)
    rows.loc[rows.index[200] :, ["Open", "High", "Low", "Close", "Adj Close"]] /= 100
    yahoo.add_rows("A", rows)
    with pytest.raises(DataError, match="change of unit"):
        download("A")
    assert download("A", units=None).close["A"].tolist() == rows["Close"].tolist()


def test_the_repair_makes_up_no_bar_from_finer_ones(yahoo):
    yahoo.now = pd.Timestamp.now("UTC")  # yfinance reads the real clock to see what Yahoo serves
    start = yahoo.now.tz_localize(None).normalize() - pd.Timedelta(days=30)
    yahoo.add("A", [10, None, 11, 12], start=start)
    assert download("A").close["A"].tolist() == [10, 11, 12]
    assert yahoo.asked == ["A"]


def test_a_repair_that_fails_is_noted_and_tried_again(yahoo, monkeypatch):
    rows = sound_rows()
    yahoo.add_rows("A", without_adjustment(rows))
    with monkeypatch.context() as patch:
        patch.setattr(PriceHistory, "_fix_bad_div_adjust", lambda: None)
        market = download("A")
    assert market.close["A"].tolist() == rows["Close"].tolist()
    assert "A are as Yahoo sent them" in market.notes[0]
    assert download("A").close["A"].tolist() == pytest.approx(rows["Adj Close"].tolist())


def test_a_file_of_the_first_release_is_renewed_and_until_then_is_noted(yahoo, tmp_path):
    rows = sound_rows()
    stored = {
        "format": 1,
        "currency": "USD",
        "zone": None,
        "since": "2023-01-01T00:00:00",
        "pending": "2024-03-13T00:00:00",
        "fetched": "2024-03-13T12:00:00+00:00",
        "expires": "2024-03-13T20:30:00+00:00",
        # Yesterday's bar had no prices yet.
        "seconds": rows.index[:-1].as_unit("s").astype("int64").tolist(),
        "bars": {name: rows["Close"][:-1].tolist() for name in ("close", "unadjusted", "volume")},
    }
    (tmp_path / "yahoo-1d-A.json.gz").write_bytes(gzip.compress(json.dumps(stored).encode()))
    yahoo.add_rows("A", without_adjustment(rows))
    asked = {"tickers": "A", "start": "2023", "end": "2024-03-12", "cache": tmp_path}
    old = download(**asked, offline=True)
    assert old.close["A"].tolist() == stored["bars"]["close"]
    (note,) = old.notes
    assert "cached before mofin made repairs" in note
    for _ in ("fetched", "cached"):
        assert download(**asked).close["A"].tolist() == pytest.approx(rows["Adj Close"].tolist())
    assert yahoo.asked == ["A"]


@pytest.mark.parametrize(
    ("adjusted", "kept"),
    [
        ([-3, -2, 10, 11, 12], [10, 11, 12]),
        ([8, -9, 10, 11, 12], [8, 10, 11, 12]),
        ([8, np.inf, 10, 11, 12], [8, 10, 11, 12]),
        # Two negative factors make a positive one, which is no less wrong.
        ([90, -2, 10, 11, 12], [10, 11, 12]),
    ],
)
def test_impossible_adjusted_closes_cost_only_their_own_bars(yahoo, adjusted, kept):
    yahoo.add("A", [8, 9, 10, 11, 12], adjusted=adjusted)
    yahoo.add("B", [1] * 5)
    for offline in (False, True):
        market = download("A B", offline=offline)
        assert (market.close["A"].dropna().tolist(), len(market)) == (kept, 5)
        assert "of A with a negative or infinite close" in market.notes[0]


def test_a_ticker_with_nothing_else_has_no_prices(yahoo):
    yahoo.add("A", [8, 9], adjusted=[-1, -2])
    yahoo.add("B", [1, 1])
    with pytest.raises(DataError, match="No 1d prices .* for A.* negative"):
        download("A B")
    assert download("A B", missing="drop").tickers == ["B"]
