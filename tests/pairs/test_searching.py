import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.tsa.adfvalues import mackinnoncrit
from statsmodels.tsa.stattools import adfuller

import mofin
from mofin import pairs
from mofin.pairs.baskets import BasketRules
from mofin.pareto.indicators import non_dominated
from tests.pairs.markets import legs_of, planted, recovery, sign_flipped, walks


def assert_valid(weights, max_legs=4, max_net=0.5, min_weight=0.05):
    legs = (weights != 0).sum(axis=1)
    assert ((legs >= 2) & (legs <= max_legs)).all()
    np.testing.assert_allclose(np.abs(weights).sum(axis=1), 1)
    assert np.abs(weights[weights != 0]).min() >= min_weight
    assert np.abs(weights.sum(axis=1)).max() <= max_net + 1e-15
    assert ((weights.min(axis=1) < 0) & (weights.max(axis=1) > 0)).all()


@given(st.integers(0, 999), st.integers(2, 6), st.sampled_from([0, 0.2, 0.5, 1]))
def test_repair_makes_any_basket_valid_and_leaves_a_valid_one(seed, width, max_net):
    rng = np.random.default_rng(seed)
    legs = np.argsort(rng.random((50, 20)))[:, :width]
    legs[:, 2:][rng.random((50, width - 2)) < 0.4] = -1
    rules = BasketRules(width, max_net=max_net)
    repaired = rules.repair(legs, rng.normal(size=legs.shape) ** 3 + rng.choice([0, 3]))
    assert_valid(repaired[1], width, max_net)
    np.testing.assert_allclose(rules.repair(*repaired), repaired, atol=1e-9)


@pytest.mark.parametrize(("max_legs", "neutral"), [(2, False), (4, False), (6, True)])
def test_a_front_of_valid_baskets_scored_as_statsmodels_would(stocks, max_legs, neutral):
    market = stocks.between("2021")
    front = pairs.search(market, max_legs=max_legs, dollar_neutral=neutral, points=20)
    assert len(front) == 20
    assert_valid(front.solutions.to_numpy(), max_legs, 0 if neutral else 0.5)
    assert non_dominated(front.scores.to_numpy() * [-1, -1, 1, 1]).all()
    for row, weights in front.solutions.iterrows():
        spread = np.log(market.close) @ weights
        critical = mackinnoncrit((weights != 0).sum(), "c", len(spread) - 1)[1]
        margin = adfuller(spread - spread.mean(), 1, "n", None)[0] - critical
        assert margin < 0
        assert front.scores.loc[row, ["adf_margin", "spread_volatility"]].tolist() == pytest.approx(
            [margin, spread.std()]
        )


def test_groups_seeds_and_a_users_objective(stocks):
    groups = pd.Series(np.arange(20) % 3, stocks.tickers)
    calm = mofin.Objective("jumps", lambda s: np.abs(np.diff(s)).max(axis=-1), "min")
    options = {"objectives": ["half_life", calm], "groups": groups, "effort": 0.3}
    front = pairs.search(stocks, **options)
    assert all(groups[list(legs)].nunique() == 1 for legs in legs_of(front))
    jumps = (np.log(stocks.close).diff() @ front.solutions.T).abs().max()
    np.testing.assert_allclose(front.scores["jumps"], jumps)
    reordered = pairs.search(stocks.close.iloc[:, ::-1], **options)
    pd.testing.assert_frame_equal(reordered.solutions, front.solutions, check_exact=True)


@pytest.mark.parametrize("find", [pairs.search, pairs.select])
def test_duplicates_stale_series_and_narrow_spreads_never_win(find):
    prices, rng = walks(0, assets=20), np.random.default_rng(0)
    prices["COPY"] = prices["T000"]
    prices["CLASS"] = prices["T001"] * (1 + rng.normal(0, 5e-4, 756))
    prices["STALE"] = (50 + rng.normal(size=756))[np.arange(756) // 2]
    prices["INDEX"] = np.sqrt(prices["T002"] * prices["T003"]) * (1 + rng.normal(0, 1e-4, 756))
    front = find(prices)
    assert "STALE" in front.notes[0]
    for legs in legs_of(front):
        assert not any(bad <= legs for bad in ({"COPY", "T000"}, {"CLASS", "T001"}, {"STALE"}))
        assert legs != {"INDEX", "T002", "T003"}
    assert front.scores["spread_volatility"].min() >= 0.002


def test_select_finds_planted_baskets_without_seeing_the_holdout():
    prices, truth = planted(walks(0, assets=60), 0, count=4)
    front = pairs.select(prices, count=6, resamples=19)
    assert recovery(front, truth) == (4, 4)
    assert_valid(front.solutions.to_numpy())
    assert (front.solutions != 0).sum().max() == 1
    is_planted = np.array([any(basket <= legs for basket in truth) for legs in legs_of(front)])
    assert not front.details["significant"][~is_planted].any()
    assert (front.details["search_p_value"][is_planted] <= 0.1).sum() >= 3
    assert (front.details["search_p_value"][~is_planted] > 0.1).all()

    broken = prices.copy()
    broken.iloc[504:] = walks(1, assets=60).iloc[504:].to_numpy()
    other = pairs.select(broken, count=6)
    pd.testing.assert_frame_equal(other.solutions, front.solutions)
    assert not other.details["significant"].any()


def test_nothing_to_find(tmp_path):
    apart = walks(1, assets=2, factor=False)
    with pytest.raises(mofin.InfeasibleError, match="cointegrated=False"):
        pairs.search(apart)
    assert len(pairs.search(apart, cointegrated=False))
    empty = pairs.select(apart, resamples=2)
    empty.save(tmp_path)
    assert mofin.Front.load(tmp_path).details["significant"].sum() == len(empty) == 0
    assert b"0 of 0 baskets" in empty.report(tmp_path / "page.html").read_bytes()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m: pairs.search(m, max_legs=7), ValueError, "at most 6"),
        (lambda m: pairs.search(m, "return,adf"), ValueError, "A spread has no return"),
        (lambda m: pairs.search(m, "adf:1.5,half_life"), ValueError, "whole number"),
        (lambda m: pairs.search(m.select(["KO"])), mofin.DataError, "two tickers"),
        (lambda m: pairs.search(m, groups={"KO": 1, "GE": 2}), mofin.DataError, "share a group"),
        (lambda m: pairs.scan(m.bars(0, 20)), mofin.DataError, "need 30 bars"),
        (lambda m: pairs.select(m.bars(0, 60)), mofin.DataError, "at least 30"),
        (lambda m: mofin.frontier(m, "return,adf"), ValueError, "pairs.search"),
    ],
)
def test_bad_arguments(stocks, call, error, message):
    with pytest.raises(error, match=message):
        call(stocks)


@pytest.fixture(scope="module")
def sp500(test_data):
    return mofin.load(test_data / "sp500.csv.gz").close


@pytest.mark.slow
def test_planted_baskets_are_recovered_among_real_stocks(sp500):
    prices = sp500.iloc[-756:].dropna(axis=1).iloc[:, :490]
    markets = (planted(prices, seed) for seed in range(100, 125))
    found, significant = (
        np.mean([recovery(pairs.select(x), truth) for x, truth in markets], axis=0) / 8
    )
    assert found >= 0.85
    assert significant >= 0.8


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["independent", "one factor", "sign-flipped"])
def test_null_markets_rarely_have_anything_significant(sp500, kind):
    real = sp500.loc["2019":"2022"].dropna(axis=1)

    def null(seed):
        if kind == "sign-flipped":
            return sign_flipped(real.sample(40, axis=1, random_state=seed), seed)
        return walks(seed, factor=kind == "one factor")

    assert (
        np.mean([pairs.select(null(seed)).details["significant"].any() for seed in range(134)])
        <= 0.1
    )
