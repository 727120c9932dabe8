import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.backtesting import tear_sheet, trading_table
from mofin.backtesting.analysis.comparison import compare_returns
from mofin.backtesting.analysis.metrics import PerformanceMetrics
from mofin.backtesting.report.drawdown_tables import drawdowns_table, worst_falls
from mofin.backtesting.report.holdings_chart import holdings_chart
from mofin.portfolio import EqualWeight
from mofin.reporting import Command
from tests.helpers import random_prices


def test_drawdowns_are_dated_as_by_hand():
    dates = pd.bdate_range("2024-01-01", periods=8)
    equity = pd.Series([100, 90, 100, 120, 90, 60, 110, 115], dates)
    returns = pd.DataFrame({"strategy": equity.pct_change(), "baseline": 0.1}).iloc[1:]
    assert drawdowns_table(returns, dates[0], 252).rows == [
        ["50.00%", "2024-01-04", "2024-01-08", "not yet", "4 days", "21.00%"],
        ["10.00%", "2024-01-01", "2024-01-02", "2024-01-03", "2 days", "10.00%"],
    ]


@pytest.mark.parametrize("seed", range(5))
def test_the_worst_fall_is_the_worst_between_any_two_dates(seed):
    returns = np.random.default_rng(seed).normal(0.002, 0.02, 200)
    wealth = np.append(1, np.cumprod(1 + returns))
    falls = worst_falls(returns, 5)
    assert falls[0].depth == pytest.approx(np.triu(1 - wealth / wealth[:, None]).max())
    for fall in falls:
        assert fall.depth == pytest.approx(1 - wealth[fall.low] / wealth[fall.peak])
        assert (wealth[fall.peak + 1 : fall.recovered] < wealth[fall.peak]).all()
        assert fall.recovered is None or wealth[fall.recovered] >= wealth[fall.peak]


def test_costs_have_a_total_that_leaves_out_interest_earned():
    market = mofin.load(random_prices(), risk_free=0.05)
    result = mofin.backtest(market, dict(zip(market.tickers, [0.6, -0.3], strict=False)))
    shown = {label: text for label, text in trading_table(result).rows if "%" not in text}
    money = {label: float(text.replace(",", "")) for label, text in shown.items()}
    costs = result.paid.to_numpy().sum() + result.accounts["short_fee"].sum()
    assert money["Total costs"] == pytest.approx(costs, abs=1)
    assert money["Income: interest on cash"] > costs


def test_a_chart_of_many_holdings_lumps_few_together():
    tickers = [f"T{number}" for number in range(40)]
    weights = pd.DataFrame(0.025, pd.bdate_range("2024-01-01", periods=3), tickers)

    def latest(groups):
        return {x["name"]: x["y"][-1] for x in holdings_chart(weights, groups).figure["data"]}

    assert latest({}) == {"long": 1, "10 largest positions": 0.25}
    sectors = {ticker: "Tech" if place < 10 else "Oil" for place, ticker in enumerate(tickers)}
    assert latest({"sector": sectors}) == {"Oil": 0.75, "Tech": 0.25}
    weights.iloc[:] = [0.2] * 4 + [0.01] * 14 + [0.002] * 22
    assert latest({}) == {**weights.iloc[-1, :18], "others, long": 0.044}


def test_a_saved_run_shows_the_command_for_its_own_orders(tmp_path):
    market = mofin.load(random_prices())
    result = mofin.backtest(market, EqualWeight())
    (command,) = (block for block in tear_sheet(result).blocks if isinstance(block, Command))
    assert command.text.startswith("mofin orders RUN PRICES")
    page = mofin.workflows.save_backtest(tmp_path, result, mofin.workflows.RunRecord.of(market))
    assert f"mofin orders {tmp_path} " in page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("lead", "best", "luck"),
    [
        (0.002, "rival", "more than luck"),
        (-0.002, "base", "more than luck"),
        (1e-5, "rival", "could"),
    ],
)
def test_a_comparison_finds_a_planted_lead(lead, best, luck):
    rng = np.random.default_rng(0)
    base = rng.normal(0.003, 0.01, 500)
    returns = pd.DataFrame({"rival": rng.permutation(base) + lead, "base": base})
    returns.index = pd.bdate_range("2020-01-01", periods=500)
    page = compare_returns(returns, PerformanceMetrics(252, 0), "base", trials=2).page()
    assert page.finding.startswith(f"The highest Sharpe ratio is that of {best}:")
    assert luck in page.finding
    (gaps,) = (
        block for block in page.blocks if getattr(block, "title", "") == "Differences from base"
    )
    _, label, gap, _, is_clear = gaps.rows[0]
    assert (label, gap) == ("Return, yearly", f"{252 * lead:.2%}")
    assert (is_clear == "yes") == (abs(lead) > 0.001)
