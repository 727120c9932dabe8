import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.core import DataError, NoteKind, kind_of
from mofin.objectives import get_objective
from mofin.portfolio import FrontierPoint, backtest_of, strategy_of, walk_forward
from mofin.portfolio.mandate import Mandate
from mofin.workflows import SavedRun

QUICK = {"points": 4, "lookback": 120, "every": "quarter"}


def simulated(bars=500, assets=6, seed=0, scales=1.0):
    """Normal returns whose means rise with their volatilities."""
    rng = np.random.default_rng(seed)
    deviations = np.linspace(0.005, 0.02, assets)
    noise = rng.standard_normal((bars, assets)) * deviations * np.reshape(scales, (-1, 1))
    dates = pd.bdate_range("2015-01-01", periods=bars)
    tickers = [f"S{asset}" for asset in range(assets)]
    return pd.DataFrame(100 * np.cumprod(1 + noise + 0.05 * deviations, axis=0), dates, tickers)


@pytest.fixture(scope="module")
def prices():
    prices = simulated()
    prices.iloc[:200, 4] = np.nan  # lists late
    prices.iloc[420:, 5] = np.nan  # is delisted
    return prices


@pytest.fixture(scope="module")
def front(prices):
    return walk_forward(prices, "return,cvar", **QUICK)


CASES = {
    "exact": ("return,cvar", {}),
    "history": ("volatility,return", {"estimates": "historical"}),
    "horizon": ("return,cvar", {"horizon": 5}),
    "band": ("return,volatility", {"band": 0.2}),
    "turnover limit": ("return,volatility", {"constraints": mofin.Constraints(max_turnover=0.1)}),
    "net return": ("net_return,volatility", {}),
    "impossible": ("return,cvar", {"constraints": mofin.Constraints(limits={"cvar": 1e-5})}),
    "searched": ("return,skewness", {"effort": 0.02, "every": "year"}),
    "three": ("return,volatility,concentration", {"effort": 0.02, "every": "year"}),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_a_row_is_the_backtest_of_its_own_strategy(prices, case):
    objectives, options = CASES[case]
    front = walk_forward(prices, objectives, **QUICK | options)
    row = backtest_of(front, 2)
    own = mofin.backtest(prices, strategy_of(front, 2))
    for table in ("accounts", "shares", "paid", "events", "prices", "baselines"):
        pd.testing.assert_frame_equal(getattr(row, table), getattr(own, table), check_exact=True)
    pd.testing.assert_series_equal(front.returns[2], own.returns, check_names=False)
    assert len(front) == 4
    assert front.scores.notna().all(axis=None)
    assert front.promised.notna().all(axis=None)
    assert "selected" in front.plot().to_json()


def test_scores_are_those_of_the_net_returns(front):
    for point in front.scores.index:
        returns = np.sort(backtest_of(front, point).returns.to_numpy())
        tail = 0.05 * len(returns)
        whole = int(tail)
        cvar = -(returns[:whole].sum() + (tail - whole) * returns[whole]) / tail
        year = backtest_of(front, point).periods_per_year
        assert front.scores.loc[point].tolist() == pytest.approx([returns.mean() * year, cvar])


def test_net_return_is_realised_by_the_ledger(prices):
    front = walk_forward(prices, "net_return,volatility", **QUICK)
    earned = [backtest_of(front, point).summary()["return"] for point in range(4)]
    np.testing.assert_allclose(front.scores["net_return"], earned)


def test_one_fit_promises_the_frontier_of_its_window():
    prices = simulated()
    options = {"points": 5, "estimates": "historical"}
    front = walk_forward(prices, "return,cvar", lookback=300, every="never", delay=0, **options)
    fitted = mofin.frontier(prices.iloc[:301], "return,cvar", **options)
    np.testing.assert_allclose(front.promised, fitted.scores, rtol=1e-5)
    np.testing.assert_allclose(front.promised_baselines, fitted.baselines.iloc[:1], rtol=1e-5)
    np.testing.assert_allclose(np.diff(front.promised["return"], 2), 0, atol=1e-8)
    held = [backtest_of(front, point).weights.iloc[0] for point in range(5)]
    np.testing.assert_allclose(held, fitted.solutions, atol=1e-6)


def test_calm_and_wild_years_are_promised_together():
    """Each fit sees one year, so the promises cover the first three, which alternate in risk."""
    prices = simulated(bars=1000, scales=np.repeat([1, 4, 1, 4], 250))
    options = {"estimates": "historical", "lookback": 250, "every": 250, "points": 2}
    front = walk_forward(prices, "volatility,cvar", effort=0.02, **options)
    seen = prices.pct_change().iloc[1:751].mean(axis=1)
    volatility, cvar = front.promised_baselines.iloc[0]
    year = backtest_of(front, 0).periods_per_year
    assert volatility == pytest.approx(seen.std() * year**0.5, rel=0.01)
    assert cvar == pytest.approx(-seen.nsmallest(38).mean(), rel=0.01)


def test_a_date_is_fitted_once_for_all_points(prices, monkeypatch):
    posed, problem = [], Mandate.problem
    monkeypatch.setattr(Mandate, "problem", lambda *given: posed.append(1) or problem(*given))
    walk_forward(prices, lookback=120, every=100)
    assert len(posed) == 4


@pytest.mark.parametrize("case", ["exact", "turnover limit"])
def test_no_point_looks_ahead(prices, case):
    objectives, options = CASES[case]
    changed = prices.copy()
    changed.iloc[330:] *= simulated(bars=170, seed=1).to_numpy() / 100
    fronts = [walk_forward(each, objectives, **QUICK | options) for each in (prices, changed)]
    before, after = (each.returns.loc[: prices.index[329]] for each in fronts)
    pd.testing.assert_frame_equal(before, after, check_exact=True)
    mofin.check_lookahead(prices, strategy_of(fronts[0], 1))


def test_a_limit_on_turnover_keeps_the_meaning_of_a_point():
    prices = simulated(bars=900)
    options = {"points": 5, "lookback": 250, "every": "quarter"}
    free = walk_forward(prices, **options)
    limited = walk_forward(prices, constraints=mofin.Constraints(max_turnover=0.15), **options)
    np.testing.assert_allclose(limited.promised, free.promised, rtol=0.2)
    accounts = backtest_of(limited, 3).accounts.iloc[2:]
    assert (accounts["traded"] / accounts["equity"]).max() / 2 < 0.17  # a bar's drift is added


def test_limits_that_cannot_be_met_are_reported(prices):
    objectives, options = CASES["impossible"]
    front = walk_forward(prices, objectives, **QUICK | options)
    assert (backtest_of(front, 3).events["kind"] == "compromise").any()
    assert any("could not be met" in note for note in front.notes)


def test_intervals_match_the_standard_error_of_a_mean(front):
    year = backtest_of(front, 0).periods_per_year
    errors = front.returns.std() / len(front.returns) ** 0.5 * year
    widths = (front.review.high - front.review.low)["return"]
    np.testing.assert_allclose(widths, 2 * 1.96 * errors, rtol=0.25)
    assert "From point 0 to point 3, CVaR 95% was promised to rise" in front.review.finding


@pytest.mark.slow
def test_workers_change_nothing(prices, front):
    parallel = walk_forward(prices, "return,cvar", n_jobs=2, **QUICK)
    pd.testing.assert_frame_equal(parallel.returns, front.returns, check_exact=True)


def test_it_saves_whole_and_its_rows_give_orders(prices, front, tmp_path):
    front.save(tmp_path, chosen=1)
    loaded = mofin.Front.load(tmp_path)
    for table in ("scores", "promised", "promised_baselines", "baselines", "details", "returns"):
        pd.testing.assert_frame_equal(
            getattr(loaded, table), getattr(front, table), check_freq=False
        )
    pages = [loaded.page(), front.page(front.choose(row=1))]
    assert len(set(map(mofin.reporting.render, pages))) == 1
    assert loaded.choose().name == front.choose().name
    assert loaded.choose("sharpe").name == front.details["sharpe"].idxmax()
    pd.testing.assert_frame_equal(backtest_of(loaded).trades, backtest_of(front, 1).trades)

    for row, point in ((None, 1), (3, 3)):
        trades = SavedRun.open(tmp_path, row=row).orders(prices, cash=1e6)
        strategy = FrontierPoint("return,cvar", point=point, **QUICK)
        pd.testing.assert_frame_equal(trades, mofin.orders(prices, strategy, cash=1e6))
        assert NoteKind.HINDSIGHT in map(kind_of, trades.attrs["notes"])


def test_your_own_objective_has_a_strategy_until_it_is_saved(prices, tmp_path):
    spread = mofin.Objective("spread", lambda returns: returns.std(axis=1), "min")
    front = walk_forward(prices, ["return", spread], effort=0.02, **QUICK | {"every": "never"})
    assert front.scores["spread"].tolist() == pytest.approx(front.returns.std(ddof=0).tolist())
    assert strategy_of(front, 1).point == 1
    front.save(tmp_path)
    with pytest.raises(DataError, match="own code"):
        strategy_of(mofin.Front.load(tmp_path), 1)


def test_a_ruined_point_keeps_its_row_and_is_never_chosen():
    prices = simulated()
    prices.iloc[:, 5] *= 1.01 ** np.arange(len(prices))
    prices.iloc[400:, 5] = 0.0
    front = walk_forward(prices, estimates="historical", **QUICK)
    assert backtest_of(front, 3).ruined
    assert front.scores.isna().all(axis=1).tolist() == [False, False, False, True]
    assert front.choose("return").name != 3
    assert "Point 3" in " ".join(front.notes)
    assert front.page().title


def test_a_benchmark_is_scored_and_drawn_beside_the_points():
    prices = simulated()
    index = prices.pop("S3")
    market = mofin.Market(prices, benchmark=index)
    front = walk_forward(market, "return,tracking_error", estimates="historical", **QUICK)
    theirs = index.pct_change().loc[front.returns.index]
    theirs.iloc[0] = 0  # it is bought with the first trades, at that bar's close
    active = front.returns.sub(theirs, axis=0)
    year = market.periods_per_year
    np.testing.assert_allclose(front.scores["tracking_error"], active.std() * year**0.5)
    assert front.baselines.loc["S3 (benchmark)", "tracking_error"] == pytest.approx(0, abs=1e-12)
    assert "S3 (benchmark)" in front.plot().to_json()
    assert front.page().title == "Realised frontier of 4 points"


@pytest.mark.parametrize(
    ("drift", "noise", "verdict"),
    [
        (0.01, 0.001, "beat 4 of them in both objectives, and lost to none"),
        (-0.02, 0.05, "beat none of them in both objectives, and lost to 4"),
    ],
)
def test_the_finding_sets_the_points_against_the_benchmark_too(drift, noise, verdict):
    prices = simulated()
    moves = np.random.default_rng(1).normal(drift, noise, len(prices))
    index = pd.Series(100 * np.cumprod(1 + moves), prices.index, name="Index")
    front = walk_forward(mofin.Market(prices, benchmark=index), "return,volatility", **QUICK)
    assert "Equal weight beat" in front.review.finding
    assert f"Index (benchmark) {verdict} in both." in front.review.finding


def test_a_cash_fund_gives_the_rate_and_not_the_best_sharpe_ratio():
    prices = simulated()
    bills = 1.0002 + 1e-4 * np.random.default_rng(5).standard_normal(len(prices))
    prices["BILLS"] = 100 * bills.cumprod()
    front = walk_forward(prices, estimates="historical", **QUICK)
    assert "BILLS" in front.facts["Risk-free rate"]
    assert backtest_of(front, 0).summary()["sharpe"] > 10
    assert front.details["sharpe"][0] < 3


def test_a_short_run_claims_nothing_about_luck(prices):
    front = walk_forward(prices, start=prices.index[-5], **QUICK)
    assert front.review.low.isna().all(axis=None)
    assert "luck" not in front.review.finding
    assert front.page().title
    with pytest.raises(DataError, match="horizon of 5"):
        walk_forward(prices, "return,cvar", horizon=5, start=prices.index[-5], **QUICK)


def test_bad_arguments_are_named(prices):
    with pytest.raises(ValueError, match="points"):
        walk_forward(prices, points=1)
    with pytest.raises(ValueError, match="point"):
        FrontierPoint(point=9)
    with pytest.raises(ValueError, match="walk_forward"):
        backtest_of(mofin.frontier(simulated(), points=3))


def test_a_choice_by_tracking_error_reads_the_benchmark_though_no_objective_did(stocks):
    market = stocks.bars(-600, None).replace(benchmark="AMD").select(["AAPL", "KO", "JNJ", "BBY"])
    front = walk_forward(market, points=3, lookback=200, every="year", estimates="historical")
    errors = [backtest_of(front, row).summary()["tracking_error"] for row in range(3)]
    merits = front.rescoring.merits(get_objective("tracking_error"))
    np.testing.assert_allclose(merits, errors)
    assert front.choose("tracking_error").name == np.argmin(errors)


def test_a_benchmark_that_ends_early_cannot_choose(stocks):
    market = stocks.bars(-600, None).select(["AAPL", "KO", "JNJ"])
    market = market.replace(benchmark=stocks.close["AMD"].iloc[-600:-100])
    front = walk_forward(market, points=2, lookback=200, every="year")
    with pytest.raises(DataError, match="needs a benchmark on all of this front's bars"):
        front.choose("tracking_error")
