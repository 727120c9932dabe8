"""Reading a backtest's holdings and trades off its page."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import mofin
from mofin.objectives import FRACTION, MONEY, PRICE
from mofin.reporting import Column, LongTable, Page, SortableTable, write_page
from tests.reporting.browsing import PHONE, downloaded


def long_short(bars, assets, dates=None):
    """A random book that trades every 20 bars, of assets that include a penny stock."""
    rng = np.random.default_rng(0)
    dates = pd.bdate_range("2020-01-01", periods=bars) if dates is None else dates
    prices = pd.DataFrame(50 * np.exp(rng.normal(0, 0.01, (bars, assets)).cumsum(axis=0)), dates)
    prices[0] /= 20_000
    prices = prices.add_prefix("T")
    targets = rng.choice([-1, 0, 1, 2], prices[::20].shape) / assets
    return mofin.backtest(prices, pd.DataFrame(targets, dates[::20], prices.columns))


def section(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title, exact=True))


def table_of(page, title):
    return downloaded(page, section(page, title).get_by_role("button", name="Download CSV"))


def assert_lists(page, result, date, resolution):
    listed = table_of(page, "Holdings").set_index("Ticker")
    values = (result.shares * result.prices).loc[date]
    values = values[values != 0]
    equity = result.equity[date]
    assert listed["Value"].to_dict() == pytest.approx(values.to_dict(), abs=resolution * equity)
    assert listed["Weight"].to_dict() == pytest.approx((values / equity).to_dict(), abs=resolution)
    assert listed["Weight"].abs().is_monotonic_decreasing
    sides = np.sign(result.shares[:date])
    opened = (sides != sides.shift())[::-1].idxmax()[listed.index]
    assert pd.to_datetime(listed["Held since"]).tolist() == opened.dt.tz_localize(None).tolist()


@pytest.mark.parametrize(
    ("bars", "assets", "resolution"),
    [(90, 30, 1e-8), pytest.param(1300, 400, 1e-5, marks=pytest.mark.slow)],
)
def test_all_that_was_held_on_any_date_is_listed(open_page, tmp_path, bars, assets, resolution):
    result = long_short(bars, assets)
    page = open_page(result.report(tmp_path / "page.html"))
    page.get_by_label("Held on").fill("2020-03-08")  # a Sunday
    equity = result.equity["2020-03-06"]
    expect(page.locator(".account")).to_contain_text(f"2020-03-06, equity was {equity:,.0f}")
    assert_lists(page, result, "2020-03-06", resolution)
    page.get_by_label("One bar later").click()
    expect(page.get_by_label("Held on")).to_have_value("2020-03-09")
    assert_lists(page, result, "2020-03-09", resolution)


@pytest.mark.slow
def test_a_click_on_the_chart_picks_a_bar_within_a_day(open_page, tmp_path):
    hours = pd.date_range("2024-01-01", periods=101, freq="h", tz="Asia/Tokyo")
    result = long_short(101, 8, hours)
    page = open_page(result.report(tmp_path / "page.html"))
    page.locator(".holdings .nsewdrag").click(force=True)
    expect(page.get_by_label("Held on")).to_have_value("2024-01-03T02:00")
    assert_lists(page, result, hours[50], 1e-8)


@pytest.mark.slow
def test_every_trade_can_be_sorted_and_searched(open_page, tmp_path):
    result = long_short(300, 30)
    page = open_page(result.report(tmp_path / "page.html"))
    trades = section(page, "Trades")
    trades.locator("th", has_text="Value").click()
    listed = table_of(page, "Trades")
    assert len(listed) > 200
    assert listed["Value"].is_monotonic_decreasing
    listed = listed.sort_values(["Date", "Ticker"])
    expected = result.trades.sort_values(["date", "ticker"])
    for name in ("shares", "price", "value", "cost"):
        np.testing.assert_allclose(listed[name.capitalize()], expected[name], atol=0.00501)

    penny = expected[expected["ticker"] == "T0"].iloc[0]
    trades.get_by_placeholder("Search").fill(f"t0 {penny['date']:%F}")
    expect(trades.locator("tbody tr")).to_have_count(1)
    expect(trades.locator("tbody td").nth(3)).to_have_text(f"{penny['price']:.6f}")


@pytest.mark.slow
def test_a_long_table_keeps_numbers_of_any_size_and_words_as_typed(open_page, tmp_path):
    numbers = pd.Series([0, -1234567890123.45, 0.000012346, 0.5, -3e20])
    words = pd.Series(["</script><b>", None, "é", "é", ""])
    columns = [Column("Word", words)]
    columns += [Column(str(unit), numbers, unit) for unit in (MONEY, PRICE, FRACTION)]
    blocks = [LongTable(SortableTable("Long", columns))]
    page = open_page(write_page(tmp_path / "page.html", Page("", "", blocks)))

    def column(number):
        return page.locator(f"tbody td:nth-child({number})").all_text_contents()

    assert column(1) == ["</script><b>", "", "é", "é", ""]
    huge = "-300,000,000,000,000,000,000.00"
    assert column(2) == ["0.00", "-1,234,567,890,123.45", "0.0000123", "0.50", huge]
    assert column(3)[2:4] == ["0.00001235", "0.5000"]
    assert column(4)[2:4] == ["0.00123%", "50.00%"]


@pytest.fixture(scope="module")
def pairs_page(tmp_path_factory):
    trader = mofin.pairs.Trader(effort=0.1)
    result = mofin.backtest(mofin.load("sample:stocks", start="2020"), trader)
    return result, result.report(tmp_path_factory.mktemp("pairs") / "page.html")


@pytest.mark.slow
def test_a_tear_sheet_fits_a_phone_and_a_tap_picks_a_date(open_page, pairs_page):
    _, path = pairs_page
    page = open_page(path, **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    expect(page.locator(".shaded td").nth(3)).to_have_css("font-size", "14px")
    layout = page.locator(".gallery .picture").evaluate("chart => chart.layout")
    assert layout["xaxis"]["domain"] == layout["xaxis2"]["domain"] == [0, 1]
    page.locator(".holdings .nsewdrag").tap(force=True)
    expect(page.locator(".account")).to_contain_text(re.compile("close of 2022-0[67]"))


@pytest.mark.slow
def test_paper_has_every_trade_and_whole_charts(open_page, pairs_page):
    result, path = pairs_page
    page = open_page(path)
    page.emulate_media(media="print")
    page.wait_for_selector("details[open]")
    page.set_viewport_size({"width": 688, "height": 1000})  # A4, within its margins
    assert len(result.trades) > 200
    expect(section(page, "Trades").locator("tbody tr")).to_have_count(len(result.trades))
    expect(page.locator(".gallery tbody tr")).to_have_count(len(result.baskets))
    drawn = page.locator(".main-svg, table")
    assert drawn.evaluate_all("all => all.every((x) => x.getBoundingClientRect().right <= 688)")
