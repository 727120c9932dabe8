import numpy as np
import pytest

import mofin
from mofin import DataError
from mofin.core import NoteKind
from mofin.market import complete_prices, shared_returns
from tests.helpers import random_prices


@pytest.fixture
def prices():
    return random_prices(bars=400, assets=3, tickers=["OLD", "NEW", "MID"])


def assert_estimated_from(front, returns, periods=252):
    np.testing.assert_allclose(front.components["return"], periods * returns.mean())
    np.testing.assert_allclose(front.components["volatility"], periods**0.5 * returns.std())


def test_crypto_weekends_and_holidays_are_bridged():
    prices = random_prices(bars=700, assets=3, tickers=["BTC", "US", "UK"], freq="D")
    prices.loc[prices.index.day_of_week > 4, ["US", "UK"]] = np.nan
    prices.iloc[30::70, 2] = np.nan
    front = mofin.frontier(prices)
    assert_estimated_from(front, prices.dropna().pct_change())
    assert f"Used the {len(prices.dropna())} of 701 dates" in front.notes[0]


def test_monthly_prices_among_daily_ones_make_a_monthly_estimate(prices):
    prices.loc[~prices.index.is_month_end, "NEW"] = np.nan
    with pytest.raises(DataError, match="NEW"):
        mofin.frontier(prices)
    assert_estimated_from(mofin.frontier(prices, missing="trim"), prices.dropna().pct_change(), 12)


@pytest.mark.parametrize("gone", [slice(0, 30), slice(-30, None), slice(100, 130), slice(None)])
def test_a_long_absence_is_an_error_with_remedies(prices, gone):
    prices.iloc[gone, 1] = np.nan
    prices.iloc[:3, 2] = np.nan
    with pytest.raises(DataError, match=r'of NEW \(.*missing="drop".*missing="trim"') as error:
        mofin.frontier(prices)
    assert "MID" not in str(error.value)
    dropped = mofin.frontier(mofin.load(prices, missing="drop"))
    assert_estimated_from(dropped, prices[["OLD", "MID"]].dropna().pct_change())
    assert "NEW" in dropped.notes[0]


def test_five_percent_is_tolerated(prices):
    prices.iloc[:20, 1] = np.nan
    assert_estimated_from(mofin.frontier(prices), prices.dropna().pct_change())


def test_small_losses_add_up(prices):
    prices.iloc[:15, 1] = prices.iloc[-14:, 2] = np.nan
    with pytest.raises(DataError, match="7% of the period"):
        mofin.frontier(prices)


def test_trimming_makes_no_giant_bar_of_a_hole(prices):
    prices.iloc[100:200, 1] = np.nan
    front = mofin.frontier(prices, missing="trim")
    assert_estimated_from(front, prices.ffill().pct_change())
    assert "NEW stays at its last price" in front.notes[0]


@pytest.mark.parametrize(("missing", "bars"), [("error", 15), ("drop", 15), ("trim", 60)])
def test_the_loss_across_a_halt_reaches_the_estimate(prices, missing, bars):
    prices.iloc[100 : 100 + bars, 1] = np.nan
    prices.iloc[100 + bars :, 1] *= 0.02 * prices.iloc[99, 1] / prices.iloc[100 + bars, 1]
    shared = shared_returns(prices, missing)
    np.testing.assert_allclose(shared.values[:, [0, 2]], prices[["OLD", "MID"]].pct_change()[1:])
    np.testing.assert_allclose(shared.values[99 : 100 + bars, 1], [0] * bars + [-0.98])


def test_a_halt_gives_a_stock_no_weekends():
    prices = random_prices(bars=700, assets=2, tickers=["BTC", "US"], freq="D")
    prices.iloc[300:325, 1] = np.nan
    weekdays = prices.index.day_of_week < 5
    expected = prices[weekdays].ffill().pct_change()[1:]
    prices.loc[~weekdays, "US"] = np.nan
    np.testing.assert_allclose(shared_returns(prices).values, expected)


def test_a_crash_across_a_hole_that_every_asset_has_still_counts(prices):
    prices.iloc[115:, 1] *= 0.02
    shared = shared_returns(prices.drop(prices.index[100:115]))
    across = prices.iloc[115] / prices.iloc[99] - 1
    assert shared.values[99, 1] == pytest.approx(across["NEW"])
    assert abs(shared.values[99, 0]) < abs(across["OLD"]) / 10


def test_histories_that_never_meet(prices):
    prices.iloc[:200, 1] = prices.iloc[200:, 2] = np.nan
    with pytest.raises(DataError, match="needs 3 dates"):
        mofin.frontier(prices, missing="trim")


def test_a_hole_that_all_assets_share_is_no_bar_either(prices):
    holed = prices.drop(prices.index[100:200])
    with pytest.raises(DataError, match="no asset has a price between 2020-05-19 and 2020-10-07"):
        mofin.frontier(holed)
    expected = prices.pct_change().drop(prices.index[100:201])
    assert_estimated_from(mofin.frontier(holed, missing="trim"), expected)


@pytest.mark.parametrize(("daily", "message"), [(300, "longer bars"), (8, "bars of one length")])
def test_monthly_bars_that_turn_daily_are_refused(prices, daily, message):
    with pytest.raises(DataError, match=message):
        mofin.frontier(prices[prices.index.is_month_end | (prices.index > prices.index[-daily])])


def test_only_notes_on_tickers_that_are_left_out_are_exclusions(prices):
    prices.iloc[:100, 1] = np.nan
    prices.iloc[200, [0, 2]] = np.nan
    prices = prices.drop(prices.index[300:312])
    kinds = [note.kind for note in shared_returns(prices, "drop").notes]
    assert kinds == [NoteKind.EXCLUSION, NoteKind.DATA, NoteKind.DATA]
    kept, notes = complete_prices(prices)
    assert kept.columns.tolist() == ["OLD", "MID"]
    assert [note.kind for note in notes] == [NoteKind.EXCLUSION, NoteKind.DATA]


@pytest.mark.parametrize("use", [shared_returns, complete_prices, mofin.load])
def test_an_unknown_policy_is_never_taken_for_another(prices, use):
    with pytest.raises(ValueError, match="Unknown missing 'trimm'. Did you mean 'trim'"):
        use(prices, missing="trimm")
