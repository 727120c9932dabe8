"""Pages on a phone, in the dark and on paper."""

import pytest
from playwright.sync_api import expect

import mofin
from mofin.reporting import Chart, Page, write_page
from tests.reporting.browsing import PHONE, centre_of_mark

OVERLAPS = """labels => {
    const boxes = labels.filter((x) => x.style.visibility !== "hidden" && x.textContent)
        .map((x) => x.getBoundingClientRect());
    const meet = (a, b) =>
        a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    return [boxes.length, boxes.filter((a, i) => boxes.slice(0, i).some((b) => meet(a, b))).length];
}"""


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    front = mofin.frontier(mofin.load("sample:stocks", start="2019"), holdout=0.25, points=60)
    return front.report(tmp_path_factory.mktemp("screens") / "front.html")


@pytest.mark.slow
def test_on_a_phone_a_swipe_scrolls_and_a_tap_picks(open_page, path):
    page = open_page(path, **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.touchscreen.tap(*centre_of_mark(page, 40))
    expect(page.locator(".name")).to_have_text("Portfolio 40")

    x, y = centre_of_mark(page, 40)
    view = "[scrollY, document.querySelector('.overview .chart').layout.yaxis.range]"
    top, span = page.evaluate(view)
    touches = page.context.new_cdp_session(page)
    for step, kind in enumerate(["touchStart", *["touchMove"] * 8]):
        points = [{"x": x, "y": y - 20 * step}]
        touches.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    touches.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_function(f"scrollY > {top + 80}")
    assert page.evaluate(view)[1] == span

    page.locator(".points tbody tr").nth(38).tap()
    expect(page.locator(".name")).to_have_text("Portfolio 38")
    expect(page.locator(".name")).to_be_in_viewport()


@pytest.mark.slow
def test_labels_do_not_overprint(open_page, path):
    page = open_page(path, **PHONE)
    for labels in (".overview .textpoint text", ".history .ytick text"):
        shown, overlapping = page.locator(labels).evaluate_all(OVERLAPS)
        assert shown > 2
        assert not overlapping


@pytest.mark.slow
def test_a_dark_screen_gets_dark_charts_and_paper_light_ones(open_page, path):
    page = open_page(path, color_scheme="dark")
    paper = "document.querySelector('.overview .chart').layout.paper_bgcolor"
    expect(page.locator(".overview")).to_have_css("background-color", "rgb(22, 27, 34)")
    assert page.evaluate(paper) == "#161b22"
    page.emulate_media(media="print")
    page.wait_for_function(f"{paper} === 'white'")


def test_paper_has_every_row_and_whole_charts(open_page, path):
    page = open_page(path, viewport={"width": 1280, "height": 800})
    page.emulate_media(media="print")
    page.wait_for_selector("details[open]")
    page.set_viewport_size({"width": 688, "height": 1000})  # A4, within its margins
    assert page.locator(".points tbody tr").count() == 60
    boxes = page.locator(".scroll, .dt-layout-full, .picked")
    assert boxes.evaluate_all("all => all.every((x) => x.scrollHeight <= x.clientHeight + 1)")
    drawn = page.locator(".main-svg, table")
    assert drawn.evaluate_all("all => all.every((x) => x.getBoundingClientRect().right <= 688)")


@pytest.mark.slow
def test_a_users_chart_of_any_kind_is_drawn(open_page, tmp_path):
    heatmap = {"data": [{"type": "heatmap", "z": [[1, 2], [3, 4]]}], "layout": {}}
    page = open_page(write_page(tmp_path / "page.html", Page("Mine", "", [Chart("Heat", heatmap)])))
    expect(page.locator(".heatmaplayer image")).to_be_visible()
