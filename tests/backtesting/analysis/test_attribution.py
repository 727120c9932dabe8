import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.backtesting import compare_with_baselines, tear_sheet, verdict
from mofin.portfolio import BuyAndHold, Rebalance, backtest_of, walk_forward
from mofin.reporting import render

FREE = mofin.Costs(0, 0)
GROUPS = {"A": "Tech", "B": "Tech", "C": "Oil"}


def run(prices, weights, benchmark, costs=FREE):
    close = pd.DataFrame(
        prices, pd.bdate_range("2020-01-06", periods=len(prices["A"])), dtype=float
    )
    market = mofin.Market(close, benchmark_weights=benchmark, periods_per_year=252)
    return mofin.backtest(market, BuyAndHold(weights), costs=costs, delay=0, capital=100)


def random_prices(seed, bars=130):
    rng = np.random.default_rng(seed)
    growth = np.exp(rng.normal(0, 0.02, (bars, 5)).cumsum(axis=0))
    return pd.DataFrame(50 * growth, pd.bdate_range("2020-01-06", periods=bars), list("ABCDE"))


def test_one_bar_by_hand():
    # The benchmark makes 2.5% + 0 − 5% = −2.5%, with 5% in Tech. The strategy makes 6% − 2% = 4%.
    prices = {"A": [10, 11], "B": [10, 10], "C": [10, 9]}
    result = run(prices, {"A": 0.6, "B": 0.1, "C": 0.2}, {"A": 0.25, "B": 0.25, "C": 0.5})
    assets = result.attribution()
    assert assets["contribution"].tolist() == pytest.approx([0.06, 0, -0.02, 0, 0, 0])
    active = [0.35 * 0.125, -0.15 * 0.025, -0.3 * -0.075, 0.1 * 0.025, 0, 0]
    assert assets["active"].tolist() == pytest.approx(active)
    groups = result.attribution(groups=GROUPS)
    assert groups.loc["Tech", "allocation"] == pytest.approx(0.2 * (0.05 + 0.025))
    assert groups.loc["Tech", "selection"] == pytest.approx(0.06 - 0.7 * 0.05)
    assert groups.loc["Oil", ["allocation", "selection"]].tolist() == pytest.approx([0.0225, 0])
    assert groups["active"].sum() == pytest.approx(0.065)


def test_two_bars_are_linked_by_hand():
    # The strategy makes 10% and 20%, and the benchmark 5% and 5%.
    result = run({"A": [100, 110, 132], "B": [100, 100, 90]}, {"A": 1}, {"A": 0.5, "B": 0.5})
    table = result.attribution()
    each = 0.5 * 0.05 * 1.05 + 0.5 * 0.15 * 1.1
    assert table.loc[["A", "B"], "active"].tolist() == pytest.approx([each, each])
    assert 2 * each == pytest.approx(1.32 - 1.05**2)
    assert result.summary()["active_share"] == pytest.approx(0.5)


def test_the_cost_of_entry_has_its_own_line():
    result = run({"A": [10, 10], "B": [10, 10]}, {"A": 1}, {"A": 1}, mofin.Costs(100, 0))
    assert result.attribution().loc["(costs)", "active"] == pytest.approx(1 / 1.01 - 1)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("against", ["benchmark", "equal_weight", "zero"])
def test_it_adds_up_through_shorts_debt_halts_and_delistings(seed, against):
    prices = random_prices(seed)
    prices.iloc[30:50, 0] = np.nan
    prices.iloc[70:, 1] = np.nan
    prices.iloc[:25, 2] = np.nan
    prices.iloc[100, 3] = 0
    prices.iloc[101:, 3] = np.nan
    rng = np.random.default_rng(seed)
    index = pd.DataFrame(rng.dirichlet(np.ones(5), 5), prices.index[::26], prices.columns)
    market = mofin.Market(prices, benchmark_weights=index, risk_free=0.03, units=None)
    targets = pd.DataFrame(rng.normal(0.3, 0.4, (13, 4)), prices.index[::10], list("ABCD"))
    costs = mofin.Costs(5, 5, short_fee=0.02, financing_spread=0.01)
    result = mofin.backtest(market.select(list("ABCD")), targets, costs=costs, delay=seed % 2)

    own = result.equity.iloc[-1] / result.config.capital - 1
    table = result.attribution(groups=GROUPS, against=against)
    assert table["contribution"].sum() == pytest.approx(own, abs=1e-12)
    assert table.loc["(carry)", "contribution"] < 0
    theirs = table.get("benchmark_contribution", pd.Series([0])).sum()
    assert table["active"].sum() == pytest.approx(own - theirs, abs=1e-12)
    assert result.attribution(against=against)["active"].sum() == pytest.approx(own - theirs)
    if against == "benchmark":
        levels = market.benchmark.loc[result.equity.index[result.config.delay :]]
        assert theirs == pytest.approx(levels.iloc[-1] / levels.iloc[0] - 1, abs=1e-12)
        assert (table["allocation"] + table["selection"]).tolist() == pytest.approx(table["active"])
        assert "(rest of benchmark)" in table.index


def test_it_adds_up_with_leavers_frozen_prices_and_impact():
    prices = random_prices(7)
    prices.iloc[40:90, 0] = prices.iloc[40, 0]
    members = pd.DataFrame(True, prices.index, prices.columns)
    members.iloc[55:, 1] = False
    market = mofin.Market(prices, members=members, volume=prices * 0 + 1e5)
    result = mofin.backtest(market, Rebalance(lookback=30), costs=mofin.Costs(impact=1.0))
    own = result.equity.iloc[-1] / result.config.capital - 1
    assert result.attribution()["contribution"].sum() == pytest.approx(own, abs=1e-12)


@pytest.mark.parametrize("delay", [0, 1, 3])
def test_holding_the_benchmark_has_no_active_line(delay):
    prices = random_prices(0)
    index = {"A": 0.6, "B": 0.4}
    targets = pd.DataFrame(index, prices.index)
    market = mofin.Market(prices, benchmark_weights=index)
    result = mofin.backtest(market, targets, costs=FREE, delay=delay)
    table = result.attribution()
    assert table["active"].abs().max() < 1e-12
    np.testing.assert_allclose(table["weight"], table["benchmark_weight"], atol=1e-12)
    figures = result.summary()[["beta", "alpha", "tracking_error", "active_share"]]
    assert figures.tolist() == pytest.approx([1, 0, 0, 0], abs=1e-9)
    assert "moved as one" in verdict(result, compare_with_baselines(result))


def test_the_figures_are_those_of_a_regression():
    prices = random_prices(1)
    result = mofin.backtest(
        mofin.Market(prices, benchmark="A", risk_free=0.04), {"A": 0.5, "B": 0.5}
    )
    theirs = prices["A"].pct_change().loc[result.returns.index]
    theirs.iloc[0] = 0  # it is bought with the strategy's first trade, at that bar's close
    beta, alpha = np.polyfit(theirs - 0.04 / 252, result.returns - 0.04 / 252, 1)
    active = result.returns - theirs
    summary = result.summary()
    assert summary[["beta", "alpha"]].tolist() == pytest.approx([beta, 252 * alpha])
    assert summary["information_ratio"] == pytest.approx(active.mean() / active.std() * 252**0.5)
    assert "active_share" not in summary
    total = (1 + result.returns).prod() - (1 + theirs).prod()
    assert result.attribution()["active"].sum() == pytest.approx(total)


def test_without_a_benchmark_it_is_against_zero():
    result = mofin.backtest(random_prices(2), {"A": 1})
    assert "beta" not in result.summary()
    assert result.attribution().attrs["against"] == "zero"
    assert [trace.name for trace in result.plot().data] == ["strategy", "equal weight"]
    with pytest.raises(mofin.DataError, match="keeps no benchmark"):
        result.attribution(against="benchmark")
    with pytest.raises(mofin.DataError, match="knows no groups"):
        result.attribution("group")
    with pytest.raises(mofin.DataError, match="none of A"):
        result.attribution(groups={"Z": "Tech"})


def test_groups_and_the_benchmark_outlast_saving(tmp_path):
    market = mofin.Market(random_prices(3), benchmark_weights={"A": 0.6, "C": 0.4})
    groups = pd.DataFrame({"sector": GROUPS, "country": {"A": "US", "B": "UK", "C": "US"}})
    constraints = mofin.Constraints(groups=groups, group_limits={"Tech": (0.2, 0.6)})
    result = mofin.backtest(market, Rebalance(constraints=constraints, lookback=60))
    result.save(tmp_path / "run")
    again = mofin.Backtest.load(tmp_path / "run")
    pd.testing.assert_frame_equal(again.attribution("country"), result.attribution("country"))
    pd.testing.assert_series_equal(again.summary(), result.summary())
    page = render(tear_sheet(again)).decode()
    assert all(words in page for words in ("Return by sector", "information ratio", "Active share"))

    walk_forward(market, points=3, constraints=constraints, lookback=60).save(tmp_path / "front")
    front = mofin.Front.load(tmp_path / "front")
    assert "selection" in backtest_of(front, front.solutions.iloc[0]).attribution("sector")
