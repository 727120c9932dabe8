import numpy as np

from mofin.market import bars_since_price, default_delist_after, is_listed, listed_at_end

# One asset lists late and takes a holiday. The other goes silent, and comes back.
CLOSE = np.array([[np.nan, 1, np.nan, 1, 1, 1], [1, np.nan, np.nan, np.nan, 1, np.nan]]).T


def test_an_asset_is_listed_from_its_first_price_until_a_long_silence():
    assert bars_since_price(CLOSE)[:, 1].tolist() == [0, 1, 2, 3, 0, 1]
    assert is_listed(CLOSE, 2).T.astype(int).tolist() == [[0, 1, 1, 1, 1, 1], [1, 1, 0, 0, 1, 1]]


def test_each_answer_uses_only_the_bars_up_to_it():
    for delist_after in (1, 2, 3, 10):
        by_bar = [listed_at_end(CLOSE[: bar + 1], delist_after) for bar in range(len(CLOSE))]
        np.testing.assert_array_equal(is_listed(CLOSE, delist_after), by_bar)


def test_two_weeks_delist_an_asset():
    assert [default_delist_after(x) for x in (252, 365, 12, 8760)] == [10, 14, 2, 348]
