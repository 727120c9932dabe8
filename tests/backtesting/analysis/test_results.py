from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import quantstats
from scipy import stats

import mofin
from mofin import Backtest, Costs
from mofin.backtesting.analysis import significance
from mofin.portfolio import BuyAndHold, EqualWeight, InverseVolatility
from tests.backtesting.strategies import Spread
from tests.helpers import prices_from, random_prices


def holding(returns):
    """A backtest with exactly these returns."""
    return mofin.backtest(prices_from(returns), BuyAndHold(), costs=Costs.none(), delay=0)


def test_the_summary_agrees_with_quantstats(stocks):
    result = mofin.backtest(stocks, InverseVolatility())
    summary, returns = result.summary(), result.returns
    for name in ("sharpe", "sortino", "volatility", "max_drawdown", "cagr", "calmar"):
        theirs = abs(getattr(quantstats.stats, name)(returns))
        assert summary[name] == pytest.approx(theirs, rel=1e-6), name


def test_turnover_exposure_and_the_rate_by_hand():
    prices = prices_from(np.zeros((126, 2)))
    targets = pd.DataFrame({"S0": [1.0, 0.0], "S1": [-0.5, 0.5]}, prices.index[[0, 63]])
    summary = mofin.backtest(prices, targets, costs=Costs.none(), delay=0).summary()
    assert summary["turnover"] == pytest.approx((1.5 + 2) / 2 / 0.5)
    assert summary["gross_exposure"] == pytest.approx((63 * 1.5 + 64 * 0.5) / 127)
    assert summary["net_exposure"] == pytest.approx(0.5)

    result = mofin.backtest(mofin.load(random_prices(), risk_free=0.04), EqualWeight())
    excess = 252 * result.returns.mean() - 0.04
    assert result.summary()["sharpe"] == pytest.approx(excess / result.returns.std() / 252**0.5)


def test_the_published_deflated_sharpe_ratio():
    # Bailey and López de Prado (2014): an annual 2.5 over 1,250 days, the best of 100 or of 46.
    spread = (0.5 / 250) ** 0.5
    assert significance.expected_max_sharpe(100, spread) == pytest.approx(0.1132, abs=5e-5)
    for trials, published in [(100, 0.9004), (46, 0.9505)]:
        hurdle = significance.expected_max_sharpe(trials, spread)
        found = significance.sharpe_confidence(2.5 / 250**0.5, hurdle, 1250, -3, 10)
        assert found == pytest.approx(published, abs=5e-5)


def test_the_probabilistic_sharpe_ratio_is_uniform_without_skill():
    noise = np.random.default_rng(0).standard_t(6, (300, 400))
    assert (
        stats.kstest([significance.probabilistic_sharpe(x) for x in noise], "uniform").pvalue > 0.05
    )


def test_intervals_match_theory_for_independent_returns():
    returns = np.random.default_rng(0).normal(0.0005, 0.01, 2520)
    table = holding(returns).intervals(level=0.9)
    widths = table["high"] - table["low"]
    assert widths["return"] == pytest.approx(2 * 1.645 * 252 * 0.01 / 2520**0.5, rel=0.15)
    assert widths["sharpe"] == pytest.approx(2 * 1.645 / 10**0.5, rel=0.15)
    assert ((table["low"] < table["estimate"]) & (table["estimate"] < table["high"])).all()


def test_blocks_widen_intervals_for_autocorrelated_returns():
    returns = np.convolve(np.random.default_rng(0).normal(0, 0.005, 2002), np.ones(3), "valid")
    widths = [
        np.ptp(holding(x).intervals().loc["return"])
        for x in (returns, np.random.default_rng(1).permutation(returns))
    ]
    assert widths[0] / widths[1] == pytest.approx(3**0.5, rel=0.2)


def test_pairing_finds_a_small_steady_edge():
    rng = np.random.default_rng(0)
    base = rng.normal(0, 0.01, 1000)
    runs = {"edge": base + rng.normal(2e-4, 1e-3, 1000), "same": base, "base": base}
    comparison = mofin.compare({name: holding(x) for name, x in runs.items()})
    edge = comparison.differences.loc["edge", "return"]
    assert edge["estimate"] == pytest.approx(252 * (runs["edge"] - base).mean())
    assert 0 < edge["low"] < 252 * 2e-4 < edge["high"]
    assert comparison.differences.loc["same"].abs().max(axis=None) < 1e-12
    assert comparison.overfitting == 0
    assert "Differences from base" in repr(comparison)


def test_the_best_of_many_coin_flips_is_deflated():
    noise = np.random.default_rng(3).normal(0, 0.01, (40, 500))
    backtests = {f"run {i}": holding(x) for i, x in enumerate(noise)}
    summary = mofin.compare(backtests, resamples=100).summary
    assert summary["probabilistic_sharpe"].max() > 0.95 > summary["deflated_sharpe"].max()
    more = mofin.compare(backtests, trials=1000, resamples=100).summary
    assert (more["deflated_sharpe"] < summary["deflated_sharpe"]).all()


def test_overfitting_agrees_with_a_plain_count():
    returns = np.random.default_rng(0).normal(size=(6, 16))
    blocks, below = np.arange(16).reshape(8, 2), []
    for chosen in combinations(range(8), 4):
        inside = np.isin(np.arange(16), blocks[list(chosen)])
        early, late = (returns[:, x].mean(1) / returns[:, x].std(1) for x in (inside, ~inside))
        below.append(stats.rankdata(late)[early.argmax()] / 7 < 0.5)
    assert significance.overfitting_probability(returns) == pytest.approx(np.mean(below))


def test_backtests_are_compared_on_the_dates_they_share():
    prices = random_prices()
    late = mofin.backtest(prices, InverseVolatility(60))
    comparison = mofin.compare({"late": late, "early": mofin.backtest(prices, EqualWeight())})
    np.testing.assert_allclose(comparison.returns["late"], late.returns)
    assert comparison.summary.loc["late", "sharpe"] == pytest.approx(late.summary()["sharpe"])
    with pytest.raises(mofin.DataError, match="fewer than 3 dates"):
        mofin.compare({"late": late, "first": mofin.backtest(prices[:50], EqualWeight())})


@pytest.mark.parametrize("strategy", [Spread(), EqualWeight()], ids=["orders", "weights"])
def test_a_backtest_comes_back_whole(strategy, tmp_path):
    prices = random_prices(freq="h").tz_localize("UTC")
    result = mofin.backtest(mofin.load(prices, benchmark="S3", risk_free=0.01), strategy)
    result.save(tmp_path)
    loaded = Backtest.load(tmp_path)
    for name in ("accounts", "weights", "trades", "events", "fills", "paid", "baselines"):
        pd.testing.assert_frame_equal(
            getattr(loaded, name), getattr(result, name), check_freq=False
        )
    pd.testing.assert_series_equal(loaded.summary(), result.summary())
    assert (loaded.config, loaded.notes) == (result.config, result.notes)
    assert loaded.saved_strategy == result.saved_strategy


def test_format_1_still_opens():
    result = Backtest.load(Path(__file__).parent / "format_1")
    assert result.weights.iloc[1].tolist() == pytest.approx([0.5, 0.5])
    assert result.summary()["commission"] == pytest.approx(1e6 / 1.0005 * 1e-4)


def test_unseen_trials_deflate_even_when_those_seen_are_alike():
    returns = np.random.default_rng(1).normal(0.0012, 0.01, 1000)
    twins = {"a": holding(returns), "b": holding(returns)}
    few, many = (mofin.compare(twins, trials=n).summary["deflated_sharpe"]["a"] for n in (2, 1000))
    assert few > 0.95 > 0.5 > many
