import numpy as np
import pytest

import mofin
from mofin.pairs.formation.null_scan import null_scan
from mofin.pairs.formation.pair_statistics import all_pairs, engle_granger
from mofin.pairs.universe import Universe
from tests.pairs.markets import walks


def sampled_and_whole(assets, seed):
    rng = np.random.default_rng(seed)
    null = Universe.of(mofin.Market(walks(seed, assets=assets).iloc[:250])).sign_flipped(rng)
    pairs = all_pairs(null)
    return null_scan(null, pairs, None, 1, rng), engle_granger(null, pairs).residuals.adf


def test_a_small_market_is_tested_whole():
    sampled, whole = sampled_and_whole(30, seed=0)
    np.testing.assert_array_equal(sampled.statistics, whole)
    assert (sampled.weights == 1).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_sample_has_the_extremes_and_the_counts_of_the_whole(seed):
    sampled, whole = sampled_and_whole(250, seed)
    assert len(sampled.statistics) < len(whole) / 3
    whole = np.sort(whole)
    np.testing.assert_allclose(np.sort(sampled.statistics)[:5], whole[:5], rtol=1e-12)
    for count in (100, 1000, 10_000, len(whole)):
        is_below = sampled.statistics <= whole[count - 1]
        assert sampled.weights[is_below].sum() == pytest.approx(count, rel=0.06)


def test_no_pairs_give_no_statistics():
    null = Universe.of(mofin.Market(walks(0, assets=3)))
    found = null_scan(null, np.empty((0, 2), np.intp), None, 1, np.random.default_rng(0))
    assert not len(found.statistics)
