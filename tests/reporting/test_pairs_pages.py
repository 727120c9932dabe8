import numpy as np
import pytest
from playwright.sync_api import expect

import mofin
from mofin.pairs import scan_page
from mofin.reporting import write_page


def picture(page, part="data"):
    return page.locator(".gallery .picture").evaluate(f"chart => chart.{part}")


def test_a_click_on_a_basket_shows_its_spread_bands_and_trades(open_page, stocks, tmp_path):
    result = mofin.backtest(stocks, mofin.pairs.Trader("cointegration", count=3))
    page = open_page(result.report(tmp_path / "page.html"))
    expect(page.locator(".facts")).to_contain_text(f"of {len(result.baskets)} baskets")
    name = result.baskets["round_trips"].idxmax()
    page.locator(".gallery tbody tr", has_text=name).click()
    spread, opened, _ = picture(page)
    trips = result.round_trips[result.round_trips["basket"] == name]
    assert opened["x"] == trips["opened"].astype(str).tolist()
    assert len(spread["x"]) == 504 + 125
    *bands, trading = picture(page, "layout.shapes")
    assert sorted(band["y0"] for band in bands) == [-4, -2, 2, 4]
    assert trading["x0"].startswith(f"{result.baskets['formed'][name]:%F}")


@pytest.mark.slow
def test_baskets_sort_by_profit_and_have_one_name(open_page, stocks, tmp_path):
    trader = mofin.pairs.Trader(formation=200, trading=20, effort=0.1)
    result = mofin.backtest(stocks.bars(0, 700), trader)
    page = open_page(result.report(tmp_path / "page.html"))
    profits = result.baskets["profit"]
    first_row = page.locator(".gallery tbody tr").first
    for name in (profits.idxmax(), profits.idxmin()):
        page.locator(".gallery th", has_text="Profit").click()
        expect(first_row.locator("td")).to_contain_text([name, f"{profits[name]:,.2f}"])
        first_row.click()
        expect(page.locator(".gallery .name")).to_have_text(name)
        trips = result.round_trips[result.round_trips["basket"] == name]
        assert picture(page)[1]["x"] == trips["opened"].astype(str).tolist()

    listed = page.locator(".long-table", has=page.get_by_role("heading", name="Round trips"))
    listed.get_by_placeholder("Search").fill(name)
    expect(listed.locator("tbody tr", has_text=name)).to_have_count(len(trips))

    gallery = result.own_blocks()[1]
    undrawn = gallery.table.columns[0].values.reset_index(drop=True).drop(gallery.rows).iloc[0]
    page.locator(".gallery").get_by_placeholder("Search").fill(undrawn)
    page.locator(".gallery tbody tr", has_text=undrawn).click()
    expect(page.locator(".gallery .remark")).to_contain_text("plot_basket")
    expect(page.locator(".gallery .picture")).to_be_hidden()


@pytest.mark.slow
def test_a_trader_that_finds_nothing_has_a_page(open_page, stocks, tmp_path):
    trader = mofin.pairs.Trader(baskets=["AMD", "GE"], significant_only=True, trading=900)
    page = open_page(mofin.backtest(stocks, trader).report(tmp_path / "page.html"))
    expect(page.locator(".notes")).to_contain_text("never traded")


@pytest.mark.slow
def test_a_selection_shows_each_spread_into_the_holdout(open_page, stocks, tmp_path):
    front = mofin.pairs.select(stocks, count=3)
    page = open_page(front.report(tmp_path / "page.html", front.solutions.iloc[1]))
    spread = np.log(stocks.close) @ front.solutions.iloc[1]
    fitted = spread[front.returns.index]
    drawn = page.evaluate("document.querySelector('.history .chart').data[0].y")
    assert drawn[-1] == pytest.approx((spread.iloc[-1] - fitted.mean()) / fitted.std(), rel=1e-3)
    expect(page.locator(".picked")).to_contain_text("Significant")


@pytest.mark.slow
def test_a_scan_has_a_page(open_page, stocks, tmp_path):
    table = mofin.pairs.scan(stocks)
    page = open_page(write_page(tmp_path / "page.html", scan_page(table, stocks)))
    expect(page.locator(".gallery tr.selected")).to_contain_text(table["a"][0])
    passed = (table["p_value"] < 0.05).sum()
    expect(page.locator(".finding")).to_contain_text(f"Of 190 pairs, {passed} passed")
    assert np.std(picture(page)[0]["y"]) == pytest.approx(1, abs=0.05)
