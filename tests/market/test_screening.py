import warnings

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import DataError, DataWarning
from mofin.core import NoteKind
from tests.helpers import random_prices

pytestmark = pytest.mark.filterwarnings("error::mofin.DataWarning")


@pytest.fixture
def prices():
    return random_prices(bars=300, assets=3, tickers=["A", "B", "C"])


@pytest.mark.parametrize("factor", [100, 1000, 0.01, 0.001])
@pytest.mark.parametrize("bars", [slice(200, None), slice(50, 51), slice(50, 60), slice(300, None)])
def test_a_change_of_unit_is_refused_repaired_or_kept(prices, factor, bars):
    wrong = prices.copy()
    wrong.iloc[bars, 1] *= factor
    for use in (mofin.load, mofin.Market, mofin.frontier):
        with pytest.raises(DataError, match=f"B goes from .* on {prices.index[bars][0]:%Y-%m-%d}"):
            use(wrong)
    repaired = mofin.Market(wrong, high=wrong * 1.01, unadjusted=prices * 2, units="repair")
    np.testing.assert_allclose(repaired.close, prices)
    np.testing.assert_allclose(repaired.high, prices * 1.01)
    np.testing.assert_allclose(repaired.unadjusted, prices * 2)
    assert "Repaired" in repaired.notes[0]
    with pytest.warns(DataWarning, match="unit change in B"):
        kept = mofin.load(wrong, units="keep")
    np.testing.assert_array_equal(mofin.load(kept.replace(missing="trim")).close, wrong)


def test_a_change_of_unit_is_found_across_a_hole_and_in_a_benchmark(prices):
    wrong = prices.copy()
    wrong.iloc[200:, 1] *= 100
    wrong.iloc[195:200, 1] = np.nan
    with pytest.raises(DataError, match="B goes from"):
        mofin.load(wrong)
    with pytest.raises(DataError, match="B goes from"):
        mofin.load(prices[["A"]], benchmark=wrong["B"])


@pytest.mark.parametrize(
    ("before", "after"), [(54.92, 1.23), (50, 0.0001), (10.02, 0.01), (9, 0.04)]
)
def test_a_real_crash_loads(prices, before, after):
    prices["B"] *= before / prices["B"].iloc[-2]
    prices.iloc[-1, 1] = after
    with pytest.warns(DataWarning):
        assert mofin.load(prices).returns["B"].iloc[-1] == pytest.approx(after / before - 1)


@pytest.mark.parametrize("ratio", [2, 4, 0.1, 1.5])
def test_a_split_warns_once_at_the_callers_line_and_its_note_stays(prices, ratio):
    prices.iloc[100:, 1:] /= ratio
    with pytest.warns(DataWarning) as caught:
        market = mofin.load(prices)
    assert [warning.filename for warning in caught] == [__file__]
    part = market.select(["A", "B"]).between("2020-02").replace(risk_free=0.01)
    assert part.notes == (str(caught[0].message),)
    assert part.notes[0].kind is NoteKind.DATA


@pytest.mark.parametrize("name", ["sample:stocks", "sample:ohlcv"])
def test_the_samples_raise_nothing(name):
    assert mofin.load(mofin.load(name).close).notes == ()


@pytest.fixture
def actions():
    """The true total return, and the quotes of a stock that splits 3 for 1 and pays 2% often."""
    returns = np.random.default_rng(0).normal(0, 0.005, 300)
    dates = pd.bdate_range("2020", periods=300, name="Date")
    table = pd.DataFrame({"Close": 90.0, "Dividends": 0.0, "Stock Splits": 0.0}, dates)
    for bar in range(1, 300):
        worth = table.iat[bar - 1, 0] * (1 + returns[bar]) / (3 if bar == 150 else 1)
        paid = 0.02 * worth if bar % 40 == 0 else 0
        table.iloc[bar] = [worth - paid, paid, 3 if bar == 150 else 0]
    return returns[1:], table.assign(Volume=1000, Open=table["Close"])


@pytest.mark.parametrize("split", [3, "3:1", 1 / 3])
def test_a_files_own_actions_adjust_its_closes(actions, tmp_path, split):
    returns, table = actions
    table["Stock Splits"] = [split if ratio else "" for ratio in table["Stock Splits"]]
    table.to_csv(tmp_path / "X.csv")
    market = mofin.load(tmp_path / "X.csv")
    np.testing.assert_allclose(market.returns["X"], returns, atol=1e-12)
    np.testing.assert_allclose(market.unadjusted["X"], table["Close"])
    np.testing.assert_allclose(market.open, market.close)


def test_closes_that_are_adjusted_already_are_left_alone(actions):
    returns, table = actions
    table["Close"] = 30 * np.cumprod(np.append(1, 1 + returns))
    market = mofin.load(table)
    np.testing.assert_array_equal(market.close["asset"], table["Close"])
    assert market.notes == ()


def test_dividends_alone_and_the_option(actions):
    returns, table = actions
    np.testing.assert_allclose(mofin.load(table[150:]).returns["asset"], returns[150:], atol=1e-12)
    with pytest.warns(DataWarning, match="3 for 1"):
        mofin.load(table, adjust="never")


def test_zeros_at_the_end_are_one_total_loss(prices):
    prices.iloc[200:, 1] = 0
    market = mofin.load(prices)
    assert market.close["B"].count() == 201
    assert market.select("B").returns["B"].iloc[-1] == -1
    assert "total loss: B" in market.notes[0]


def test_a_zero_with_later_prices_is_an_error_even_if_they_are_cut_off(prices):
    prices.iloc[200, 1] = 0
    for end in (None, prices.index[200]):
        with pytest.raises(DataError, match="only if no price follows"):
            mofin.load(prices, end=end)


def test_a_last_row_of_zeros_is_no_bankruptcy_of_everything(prices):
    prices.iloc[-1] = 0
    with pytest.raises(DataError, match="Every price is 0"):
        mofin.load(prices)


@pytest.mark.parametrize(("kind", "scale"), [("returns", 1), ("percent", 100)])
def test_a_return_of_minus_100_percent_and_the_advice_on_its_kind(prices, kind, scale):
    returns = prices.pct_change()[1:]
    returns.iloc[200:, 1] = [-1] + [0] * 99
    market = mofin.load(returns * scale, kind=kind)
    np.testing.assert_allclose(market.returns[:201], returns[:201], atol=1e-12)
    assert market.close["B"].iloc[202:].isna().all()
    with pytest.raises(DataError, match=f'kind="{kind}"') as error:
        mofin.load(returns * scale)
    assert str(error.value).count("kind=") == 1


@pytest.mark.parametrize(("value", "message"), [(-1.2, "more than 100%"), (-1, "and yet has")])
def test_an_impossible_return_does_not_advise_percent(prices, value, message):
    returns = prices.pct_change()[1:]
    returns.iloc[200, 1] = value
    with pytest.raises(DataError, match=message) as error:
        mofin.load(returns, kind="returns")
    assert "percent" not in str(error.value)


def test_a_stated_return_of_minus_99_percent_is_no_change_of_unit(prices):
    returns = prices.pct_change()[1:]
    returns.iloc[200, 1] = -0.99
    with warnings.catch_warnings(action="ignore"):
        assert mofin.load(returns, kind="returns").returns.iat[200, 1] == pytest.approx(-0.99)


def test_other_advice_misreads_nothing(prices, tmp_path):
    with pytest.raises(DataError, match="subtract 1 from each"):
        mofin.load(1 + prices.pct_change(), kind="returns")
    spliced = pd.concat([prices["A"], prices["B"]]).to_frame("Close")
    with pytest.raises(DataError, match="ticker_column=") as error:
        mofin.load(spliced)
    assert "repeats" not in str(error.value)
    rows = [f"2024-03-04,09:0{bar}:00,52,58,51,5{bar + 3},700" for bar in range(3)]
    (tmp_path / "X.csv").write_text("\n".join(["Date,Open,High,Low,Close,Volume", *rows]))
    assert mofin.load(tmp_path / "X.csv").close["X"].tolist() == [53, 54, 55]


def test_real_small_dividends_give_the_sources_own_adjusted_returns(test_data):
    table = pd.read_csv(test_data / "exports" / "long_ohlcv_quandl_wiki.csv", index_col=0)
    adjusted = table.pivot(index="Date", columns="Stock", values="AdjClose").pct_change()[1:]
    market = mofin.load(table[["Date", "Stock", "Close", "ExDividend", "SplitRatio"]])
    np.testing.assert_allclose(market.returns["COKE"], adjusted["COKE"], atol=1e-9)
    assert "Adjusted AAPL, COKE for the dividends" in market.notes[0]
