import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import pairs
from tests.pairs.markets import (
    assert_valid,
    legs_of,
    planted,
    planted_variously,
    recovery,
    sign_flipped,
    walks,
)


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


@pytest.mark.parametrize(
    ("planting", "least"),
    [({}, 0.9), ({"half_lives": (20, 20)}, 0.7), ({"shared": True, "half_lives": (2, 4)}, 0.7)],
    ids=["quick", "slow", "noise in every leg"],
)
def test_baskets_of_any_signs_and_sizes_are_found(planting, least):
    markets = [planted_variously(walks(seed, assets=80), seed, **planting) for seed in range(3)]
    found = [recovery(pairs.select(prices), truth)[0] for prices, truth in markets]
    assert np.mean(found) / 8 >= least


def test_the_weights_are_the_planted_ones():
    levels = np.log(walks(3))
    noise = np.random.default_rng(0).normal(0, 0.008, len(levels))
    levels["T000"] = 1.2 * levels["T001"] - 0.6 * levels["T002"] + 0.2 * levels["T003"] + noise
    best = pairs.select(np.exp(levels), count=1).solutions.iloc[0]
    np.testing.assert_allclose(best.iloc[:4], np.array([1, -1.2, 0.6, -0.2]) / 3, atol=0.005)


@pytest.mark.parametrize(
    "limits", [{"max_net": 0.0}, {"max_legs": 2}, {"max_legs": 6}, {"min_weight": 0.15}], ids=str
)
def test_limits_and_groups_hold(limits):
    prices, _ = planted(walks(4), 4)
    groups = {ticker: str(number % 2) for number, ticker in enumerate(prices)}
    front = pairs.select(prices, groups=groups, **limits)
    assert len(front)
    assert_valid(front.solutions.to_numpy(), **limits)
    assert all(len({groups[ticker] for ticker in legs}) == 1 for legs in legs_of(front))


def test_exact_mixes_and_duplicates_are_not_picked():
    prices, truth = planted(walks(5, assets=12), 5, count=1)
    first, second, third = sorted(set(prices) - truth[0])[:3]
    prices["INDEX"] = np.sqrt(prices[first] * prices[second])
    prices["COPY"] = prices[third]
    front = pairs.select(prices)
    assert recovery(front, truth) == (1, 1)
    assert front.details["significant"].sum() == 1


def test_objectives_choose_among_baskets_that_fit_as_well():
    prices, truth = planted(walks(6), 6, count=4)

    def widths(sense):
        width = mofin.Objective("width", lambda spread: spread.std(axis=-1), sense)
        reach = mofin.Objective("reach", lambda spread: np.ptp(spread, axis=-1), sense)
        front = pairs.select(prices, [width, reach], count=4)
        assert recovery(front, truth)[0] == 4
        return front.scores["width"].sum()

    assert widths("max") > widths("min")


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
