"""Limits and preferences that are set on a frontier's page."""

import pandas as pd
import pytest
from playwright.sync_api import expect

import mofin
from mofin.pareto import Axis
from tests.reporting.browsing import centre_of_mark, downloaded, rows_in_chart, rows_in_table


@pytest.fixture(scope="module")
def front():
    market = mofin.load("sample:stocks", start="2020")
    found = mofin.frontier(market, "return,cvar,skewness,kurtosis", points=40, effort=0.2)
    found.make_ranges = None  # which take most of a page's time
    return found


@pytest.fixture
def page(open_page, front, tmp_path):
    return open_page(front.report(tmp_path / "front.html"))


@pytest.mark.slow
def test_limits_narrow_the_chart_and_the_table_and_outlive_a_reload(page, front):
    page.get_by_label("Return, yearly: at least").fill("25")
    page.get_by_label("CVaR 95%, daily: at most").fill("5")
    meeting = front.scores.query("`return` >= 0.25 and cvar <= 0.05").index.tolist()
    assert 1 < len(meeting) < 30
    for _ in range(2):
        expect(page.locator(".status")).to_contain_text(f"{len(meeting)} of 40 portfolios")
        assert rows_in_table(page) == rows_in_chart(page) == meeting
        assert int(page.locator(".name").text_content().split()[1]) in meeting
        page.wait_for_url("**/*cvar.most=5*")
        page.reload()
        page.wait_for_selector("body[data-ready]")

    saved = downloaded(page, page.get_by_role("button", name="Download CSV"))
    assert saved["Row"].tolist() == meeting
    assert saved["In sample Return, yearly"].tolist() == pytest.approx(
        front.scores["return"][meeting].tolist()
    )
    page.get_by_label("CVaR 95%, daily: at most").fill("0.1")
    expect(page.locator(".status")).to_have_text("No portfolio is within these limits.")
    page.get_by_role("button", name="Show all").click()
    assert rows_in_table(page) == rows_in_chart(page) == front.scores.index.tolist()


@pytest.mark.slow
def test_a_figure_typed_as_it_is_shown_keeps_its_row(page, front):
    cvar = front.scores["cvar"]
    row = (cvar - cvar.round(4)).idxmax()  # the one that is rounded down furthest
    page.get_by_label("CVaR 95%, daily: at most").fill(f"{100 * cvar[row]:.2f}")
    assert row in rows_in_table(page)


@pytest.mark.slow
@pytest.mark.parametrize("cares", [(80, 10, 5, 5), (10, 60, 30, 0), (25, 25, 25, 25)])
def test_a_preference_picks_what_python_chooses(page, front, cares):
    page.get_by_label("Return, yearly: at least").fill("20")
    for slider, care in zip(page.locator(".care").all(), cares, strict=True):
        slider.fill(str(care))
    preference = {name: care / 100 for name, care in zip(front.directions, cares, strict=True)}
    best = front.choose(preference=preference, limits={"return": 0.2}).name
    expect(page.locator(".name")).to_have_text(f"Portfolio {best}")
    assert rows_in_table(page)[0] == best
    assert sorted(rows_in_table(page)) == rows_in_chart(page)
    assert len(rows_in_chart(page)) == 10


@pytest.mark.slow
@pytest.mark.parametrize("view", [0, 1])
def test_a_box_on_the_chart_sets_limits(page, front, view):
    page.locator(".view").select_option(index=view)
    marks_a_row = 4 if view == 0 else 1
    places = [centre_of_mark(page, row * marks_a_row) for row in range(len(front))]
    area = page.locator(".overview .nsewdrag").bounding_box()
    left, right = area["x"] + 2, places[0][0] + 30 if view == 0 else area["x"] + area["width"] - 2
    top, bottom = area["y"] + 2, (places[29][1] + places[30][1]) / 2
    page.mouse.move(left, top)
    page.mouse.down()
    page.mouse.move(right, bottom, steps=5)
    page.mouse.up()
    expect(page.locator(".status")).to_contain_text("10 of 40")
    assert rows_in_table(page) == rows_in_chart(page) == list(range(30, 40))


@pytest.mark.slow
def test_a_click_on_a_heading_sorts_and_the_keys_follow(page, front):
    page.locator(".points th", has_text="Skewness").first.click()
    by_skewness = front.scores["skewness"].sort_values(ascending=False).index.tolist()
    expect(page.locator(".points tbody td").first).to_have_text(str(by_skewness[0]))
    assert rows_in_table(page) == by_skewness
    page.locator(".points tbody tr").first.click()
    page.keyboard.press("ArrowDown")
    expect(page.locator(".name")).to_have_text(f"Portfolio {by_skewness[1]}")
    page.get_by_label("Return, yearly: at least").fill("25")
    assert rows_in_table(page) == [
        row for row in by_skewness if front.scores["return"][row] >= 0.25
    ]


@pytest.mark.slow
def test_a_reload_keeps_the_view_and_the_end_of_a_long_slide(page):
    page.locator(".view").select_option(index=2)
    page.locator(".care").first.evaluate(
        "slider => { for (let care = 0; care <= 60; care++) {"
        " slider.value = care; slider.dispatchEvent(new Event('input', { bubbles: true })) } }"
    )
    page.wait_for_url("**/*return.care=60*")
    page.reload()
    page.wait_for_selector("body[data-ready]")
    expect(page.locator(".care").first).to_have_value("60")
    expect(page.locator(".view")).to_have_js_property("selectedIndex", 2)


@pytest.mark.slow
def test_a_row_that_lacks_a_score_fits_no_preference(open_page, tmp_path):
    scores = pd.DataFrame({"cost": [None, 1, 2, 3], "risk": [0, 3, 2, 1]}, dtype=float)
    front = mofin.Front(scores, scores, [Axis("cost", "min"), Axis("risk", "min")])
    page = open_page(front.report(tmp_path / "front.html"))
    page.get_by_label("cost: how much you care").fill("0")
    assert rows_in_table(page) == [3, 2, 1]
