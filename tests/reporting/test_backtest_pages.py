import pandas as pd
import pytest
from playwright.sync_api import expect

import mofin
from mofin.portfolio import EqualWeight, InverseVolatility
from tests.helpers import prices_from, random_prices


def chart_data(page, title):
    section = page.locator("section", has=page.get_by_role("heading", name=title, exact=True))
    return section.locator(".chart").evaluate("chart => chart.data")


def test_the_tear_sheet_draws_the_result(open_page, stocks, tmp_path):
    result = mofin.backtest(mofin.load(stocks, benchmark="KO"), InverseVolatility())
    page = open_page(result.report(tmp_path / "page.html"))
    equity = chart_data(page, "Equity")
    assert [trace["name"] for trace in equity] == ["strategy", "equal weight", "KO (benchmark)"]
    assert equity[0]["y"][-1] == pytest.approx(result.equity.iloc[-1], rel=1e-4)
    deepest = -min(chart_data(page, "Drawdown")[0]["y"])
    assert deepest == pytest.approx(result.summary()["max_drawdown"], rel=1e-4)
    march = (1 + result.returns["2020-03"]).prod() - 1
    expect(page.locator(".shaded tr", has_text="2020").locator("td").nth(4)).to_have_text(
        f"{march:.1%}"
    )
    held = page.locator(".holdings .picture").evaluate("chart => chart.data")
    assert sum(trace["y"][-1] for trace in held) == pytest.approx(1, abs=1e-3)
    costs = sum(trace["y"][-1] for trace in chart_data(page, "Costs so far"))
    assert costs == pytest.approx(result.costs.sum().sum(), rel=1e-3)
    expect(page.locator(".finding")).to_contain_text("which luck could explain")
    expect(page.locator(".notes")).to_contain_text("Its benchmark, KO, made")


@pytest.mark.slow
@pytest.mark.parametrize(("weight", "words"), [(-1.0, "ruined"), (0.0, "took no risk")])
@pytest.mark.parametrize("bars", [1, 30])
def test_runs_that_go_nowhere_have_a_page(open_page, tmp_path, weight, words, bars):
    prices = prices_from([*[0.01] * (bars - 1), 1.5], ["<b>A"])
    result = mofin.backtest(prices, pd.DataFrame({"<b>A": [weight]}, prices.index[:1]), delay=0)
    page = open_page(result.report(tmp_path / "page.html"))
    expect(page.locator(".finding")).to_contain_text(words)
    assert page.locator("b").count() == 0


@pytest.mark.slow
def test_a_comparison_has_a_page(open_page, tmp_path):
    runs = {every: mofin.backtest(random_prices(), EqualWeight(every)) for every in ("day", "year")}
    page = open_page(mofin.compare(runs).report(tmp_path / "page.html"))
    assert [trace["name"] for trace in chart_data(page, "Equity")] == ["day", "year"]
    expect(page.get_by_role("heading", name="Differences from year")).to_be_visible()
    best = max(runs, key=lambda name: runs[name].summary()["sharpe"])
    sharpe = runs[best].summary()["sharpe"]
    expect(page.locator(".finding")).to_contain_text(f"that of {best}: {sharpe:.2f}")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 1000})  # A4, within its margins
    tables = page.locator("table")
    assert tables.evaluate_all("all => all.every((x) => x.getBoundingClientRect().right <= 688)")
