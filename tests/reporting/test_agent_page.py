import pytest
from playwright.sync_api import expect

import mofin
from mofin.market.synthetic import autoregressive
from tests.reporting.test_backtest_pages import chart_data


@pytest.mark.slow
def test_the_page_shows_learning_and_the_test_bars(open_page, tmp_path):
    market = autoregressive(600, (0.8, -0.8))
    agent = mofin.rl.train(market, steps=40_000, short=True)
    page = open_page(agent.report(market, tmp_path / "page.html"))
    names = [trace["name"] for trace in chart_data(page, "Equity")]
    assert names == [
        "strategy",
        "equal weight",
        "least variance",
        "volatility target",
        "buy and hold",
    ]
    curve = chart_data(page, "Learning: variance")[1]["y"]
    assert curve == pytest.approx(agent.history["validation variance"].tolist(), rel=1e-4)
    assert sum(trace["y"][-1] for trace in chart_data(page, "Balancer's weights")) == pytest.approx(
        1, abs=1e-3
    )
    assert -1 <= chart_data(page, "Conflict between gradients")[0]["y"][-1] <= 1
    expect(page.locator(".facts")).to_contain_text("Validation")
