import pytest
from playwright.sync_api import expect

from tests.portfolio.test_stability import front_of


@pytest.mark.slow
def test_ranges_follow_the_picked_portfolio(open_page, tmp_path):
    front = front_of(edge=1e-6)
    page = open_page(front.report(tmp_path / "front.html", front.choose("tilt")))
    expect(page.locator(".range")).to_have_text(["50% to 50%"] * 2)
    expect(page.locator(".remark")).to_contain_text(
        "30 resamples of the same returns, on average 0%"
    )
    page.locator(".points tbody tr").nth(10).click()
    expect(page.locator(".amount")).to_have_text(["100.00%", "0.00%"])
    expect(page.locator(".range")).to_have_text(["0% to 100%"] * 2)
