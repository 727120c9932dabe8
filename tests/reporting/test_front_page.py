import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import mofin
from tests.helpers import random_prices, random_returns
from tests.reporting.browsing import centre_of_mark, downloaded, overview_traces

HOSTILE = ["<img src=x onerror=boom()>", "</script><b>B", "%{x} & {{7*7}}", "=SUM(A1)" + "x" * 80]


def assert_shows(page, front, market, row):
    expect(page.locator(".name")).to_have_text(f"Portfolio {row}")
    weights = front.solutions.loc[row]
    expect(page.locator(".part").first).to_have_text(weights.idxmax())
    expect(page.locator(".amount").first).to_have_text(f"{weights.max():.2%}")
    expect(page.locator(".points tr.selected td").first).to_have_text(str(row))
    expect(page.locator(".history .legendtext").last).to_have_text(f"Portfolio {row}")
    curve = page.evaluate("document.querySelector('.history .chart').data.at(-1).y")
    assert curve[-1] == pytest.approx((1 + market.returns @ weights).prod(), rel=1e-4)


@pytest.mark.slow
def test_the_page_opens_on_its_finding_and_the_chosen_row(open_page, stocks, tmp_path):
    front = mofin.frontier(stocks, "return,cvar", points=12, holdout=0.25)
    chosen = front.choose("return", limits={"cvar": 0.04})
    page = open_page(front.report(tmp_path / "front.html", chosen))
    later = front.holdout.loc[chosen.name]
    finding = page.locator(".finding")
    expect(finding).to_contain_text(
        f"Portfolio {chosen.name} is chosen as the highest return, among those with CVaR 95% at "
        "most 4.00% a day. On later data (the holdout) it"
    )
    baseline = front.holdout_baselines["cvar"].iloc[0]
    expect(finding).to_contain_text(f"({later['cvar']:.2%} a day, against {baseline:.2%})")
    expect(page.get_by_label("CVaR 95%, daily: at most")).to_have_value("4")
    within = (front.scores["cvar"] <= 0.04).sum()
    expect(page.locator(".status")).to_have_text(
        f"{within} of 12 portfolios are within the run's own limits."
    )
    expect(page.locator(".picked tbody tr").first.locator("td")).to_have_text(
        ["Return, yearly"]
        + [f"{x['return'][chosen.name]:.2%}" for x in (front.scores, front.expected, front.holdout)]
    )
    looks = {
        (trace["marker"]["symbol"], trace["marker"]["color"])
        for trace in overview_traces(page)
        if trace.get("customdata")
    }
    assert [len(set(part)) for part in zip(*looks, strict=True)] == [3, 3]


@pytest.mark.slow
def test_clicks_hit_the_nearest_mark_where_marks_overlap(open_page, stocks, tmp_path):
    front = mofin.frontier(stocks)
    page = open_page(front.report(tmp_path / "front.html"))
    for row in (0, 1, 2, 3, 5, 8, 60):
        page.mouse.click(*centre_of_mark(page, row))
        expect(page.locator(".name")).to_have_text(f"Portfolio {row}")
    assert_shows(page, front, stocks, 60)
    page.mouse.move(*centre_of_mark(page, 4))
    expect(page.locator(".tip:visible")).to_contain_text("Portfolio 4, in sample")


@pytest.mark.slow
def test_a_click_on_a_line_of_parallel_axes(open_page, stocks, tmp_path):
    front = mofin.frontier(stocks, "return,volatility,skewness,kurtosis", points=8)
    page = open_page(front.report(tmp_path / "front.html"))
    for row in range(8):
        ends = [centre_of_mark(page, 4 * row + axis) for axis in (0, 1)]
        page.mouse.click(*np.average(ends, axis=0, weights=[0.85, 0.15]))
        expect(page.locator(".name")).to_have_text(f"Portfolio {row}")
    assert_shows(page, front, stocks, 7)


@pytest.mark.slow
def test_keys_step_through_rows_and_a_reload_keeps_the_pick(open_page, stocks, tmp_path):
    front = mofin.frontier(stocks, points=30)
    page = open_page(front.report(tmp_path / "front.html", front.solutions.loc[3]))
    for key in ("ArrowRight", "ArrowDown", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    assert_shows(page, front, stocks, 5)
    page.locator(".points tbody tr").nth(20).click()
    expect(page.locator(".name")).to_be_in_viewport()
    page.wait_for_url(f"**/*#row={page.locator('.name').text_content().split()[1]}")
    page.reload()
    assert_shows(page, front, stocks, 20)


@pytest.mark.slow
def test_the_weights_and_the_risk_follow_the_pick(open_page, stocks, tmp_path):
    sectors = {ticker: "ABC"[place % 3] for place, ticker in enumerate(stocks.tickers)}
    constraints = mofin.Constraints(max_weight=0.06, groups=sectors)
    estimates = mofin.Estimates(covariance="factor")
    front = mofin.frontier(stocks, constraints=constraints, estimates=estimates, points=10)
    page = open_page(front.report(tmp_path / "front.html"))
    chart = page.locator(".composition .nsewdrag")
    chart.click(position={"x": chart.bounding_box()["width"] * 7 / 9, "y": 50}, force=True)
    assert_shows(page, front, stocks, 7)
    held = front.solutions.loc[7][lambda weights: weights > 5e-5]
    assert len(held) > 15
    assert set(page.locator(".part").all_text_contents()) >= set(held.index)
    for place, by in enumerate(["asset", "group", "factor"]):
        parts = front.risk_contributions(7, by)
        largest = parts["share"].idxmax()
        cells = page.locator(".breakdown").nth(place).locator("tbody tr").first.locator("td")
        expect(cells.first).to_have_text(largest)
        expect(cells.nth(2)).to_have_text(f"{parts['contribution'][largest]:.2%}")
        expect(cells.last).to_have_text(f"{parts['share'][largest]:.2%}")


def test_users_text_stays_text(open_page, tmp_path):
    spread = mofin.Objective("<i>spread", lambda x: x.std(axis=-1), "min")
    front = mofin.frontier(random_prices(assets=4, tickers=HOSTILE), ["return", spread], points=17)
    page = open_page(front.report(tmp_path / "front.html", front.choose("<i>spread")))
    assert sorted(page.locator(".part").all_text_contents()) == sorted(HOSTILE)
    assert page.locator(".overview .textpoint").all_text_contents()[:4] == HOSTILE
    expect(page.locator(".overview .xtitle")).to_contain_text("<i>spread")
    assert page.locator(".picked").evaluate("panel => panel.scrollWidth <= panel.clientWidth")
    assert page.locator("img, b, i").count() == 0
    page.locator(".composition .nsewdrag").hover(force=True)
    expect(page.locator(".tip:visible")).to_contain_text("Portfolio")
    assert page.locator("img, i, .tip b ~ b").count() == 0
    page.get_by_placeholder("Search").fill("<img")
    expect(page.locator(".dt-info")).to_contain_text("Rows 1 to")
    saved = downloaded(page, page.locator(".picked .download"))
    assert sorted(saved["ticker"]) == sorted([*HOSTILE[:3], f"'{HOSTILE[3]}"])


@pytest.mark.slow
@pytest.mark.parametrize("objectives", ["return,cvar,skewness", "return,cvar,skewness,kurtosis"])
def test_every_view_of_a_saved_front_has_its_holdout(open_page, stocks, tmp_path, objectives):
    front = mofin.frontier(stocks, objectives, holdout=0.25, points=8, effort=0.1)
    front.save(tmp_path)
    page = open_page(mofin.Front.load(tmp_path).report(tmp_path / "page.html"))
    later = front.holdout["return"][front.choose().name]
    expect(page.locator(".picked tbody tr").first.locator("td").last).to_have_text(f"{later:.2%}")
    views = page.locator(".view option").count()
    assert views == {3: 3, 4: 6}[len(front.objectives)] + 1
    for view in range(views):
        page.locator(".view").select_option(index=view)
        assert {"in sample", "holdout"} <= {trace["name"] for trace in overview_traces(page)}


@pytest.mark.slow
def test_a_single_point_from_moments_has_a_page(open_page, tmp_path):
    returns = pd.DataFrame(random_returns(0, assets=1))
    front = mofin.frontier(mofin.Moments(returns.mean(), returns.cov()))
    page = open_page(front.report(tmp_path / "front.html"))
    expect(page.locator(".amount")).to_have_text(["100.00%"])
    assert page.locator(".history").count() == 0


@pytest.mark.parametrize(("count", "kind"), [(2, "scatter"), (3, "scatter3d"), (4, "scatter")])
def test_plot_is_a_valid_plotly_figure(count, kind):
    names = ["return", "volatility", "skewness", "kurtosis"][:count]
    front = mofin.frontier(random_prices(), names, points=8, effort=0.1)
    assert {trace.type for trace in front.plot().data} == {kind}
