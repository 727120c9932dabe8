import pandas as pd
import pytest
from playwright.sync_api import expect

import mofin
from tests.helpers import random_prices, random_returns

HOSTILE = ["<img src=x onerror=boom()>", "</script><b>B", "%{x} & {{7*7}}"]


def assert_shows(page, front, market, row):
    expect(page.locator(".name")).to_have_text(f"Portfolio {row}")
    weights = front.solutions.loc[row]
    expect(page.locator(".part").first).to_have_text(weights.idxmax())
    expect(page.locator(".amount").first).to_have_text(f"{weights.max():.2%}")
    curve = page.evaluate("document.querySelector('.history .chart').data.at(-1).y")
    assert curve[-1] == pytest.approx((1 + market.returns @ weights).prod(), rel=1e-4)


def click_on(page, mark):
    box = mark.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=50)


def test_a_click_on_the_scatter_shows_weights_and_wealth(open_page, stocks, tmp_path):
    front = mofin.frontier(stocks, points=12)
    page = open_page(front.report(tmp_path / "front.html"))
    assert_shows(page, front, stocks, front.choose().name)
    expect(page.locator(".overview .legendtext")).to_have_text(
        [
            *("single assets", "in sample", "expected", "equal weight", "equal weight, expected"),
            *mofin.portfolio.OPTIMIZERS,
            "selected (ring: expected)",
        ]
    )
    expect(page.locator(".notes")).to_contain_text("In sample")
    click_on(page, page.locator(".overview .scatterlayer .trace").nth(1).locator(".point").nth(9))
    assert_shows(page, front, stocks, 9)


def test_a_click_on_parallel_coordinates(open_page, stocks, tmp_path):
    front = mofin.frontier(stocks, "return,volatility,skewness,kurtosis", points=6)
    page = open_page(front.report(tmp_path / "front.html"))
    click_on(page, page.locator(".overview .scatterlayer .trace").nth(6).locator(".point").first)
    assert_shows(page, front, stocks, 5)


def test_three_objectives_are_a_scene_that_a_click_on_a_row_updates(open_page, stocks, tmp_path):
    front = mofin.frontier(stocks, "return,cvar,skewness", points=10)
    page = open_page(front.report(tmp_path / "front.html"))
    expect(page.locator(".overview .gl-container canvas")).to_be_visible()
    page.locator(".points tbody tr").nth(2).click()
    assert_shows(page, front, stocks, 2)
    height = page.evaluate("document.querySelector('.overview .chart').data.at(-1).z")
    marks = [front.scores["return"][2], front.expected["return"][2]]
    assert height[::2] == pytest.approx(marks, rel=1e-5)


def test_users_text_stays_text(open_page, tmp_path):
    spread = mofin.Objective("<i>spread", lambda x: x.std(axis=-1), "min")
    front = mofin.frontier(random_prices(assets=3, tickers=HOSTILE), ["return", spread], points=5)
    page = open_page(front.report(tmp_path / "front.html", front.choose("<i>spread")))
    assert sorted(page.locator(".part").all_text_contents()) == sorted(HOSTILE)
    assert page.locator(".overview .textpoint").all_text_contents() == HOSTILE
    expect(page.locator(".overview .xtitle")).to_contain_text("<i>spread")
    assert page.locator("img, b, i").count() == 0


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
