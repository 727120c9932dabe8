import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import pairs
from tests.pairs.markets import assert_valid, legs_of, planted, recovery, sign_flipped, walks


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
