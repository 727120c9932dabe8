import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.workflows import holdout_backtest, strategy_of, tune_strategy
from tests.helpers import random_prices


@pytest.fixture(scope="module")
def prices():
    return random_prices(4, 600)


def test_later_bars_do_not_steer_the_search(prices):
    changed = prices.copy()
    changed.iloc[421:] *= np.random.default_rng(0).uniform(1, 1.05, (180, 6))
    one, other = (tune_strategy(x, "portfolio", trials=5) for x in (prices, changed))
    pd.testing.assert_frame_equal(one.tables["trials"]["table"], other.tables["trials"]["table"])
    assert not one.holdout.equals(other.holdout)


def test_a_saved_front_gives_back_the_backtest_behind_each_holdout_score(prices, tmp_path):
    rules = {"costs": mofin.Costs(3, 7), "delay": 2}
    tune_strategy(prices, "portfolio", trials=4, **rules).save(tmp_path)
    front = mofin.Front.load(tmp_path)
    for row in front.solutions.index:
        assert strategy_of(front, row).lookback == front.solutions.loc[row, "lookback"]
        result = holdout_backtest(prices, front, row, **rules)
        assert result.equity.index[0] == prices.index[420]
        scores = result.summary()[["sharpe", "max_drawdown"]]
        np.testing.assert_allclose(scores, front.holdout.loc[row])
    with pytest.raises(mofin.DataError, match="no bar before the holdout"):
        holdout_backtest(prices.iloc[500:], front, 0)


def test_other_fronts_have_no_strategies(prices):
    with pytest.raises(ValueError, match="did not come from tune_strategy"):
        strategy_of(mofin.frontier(prices, points=3), 0)
