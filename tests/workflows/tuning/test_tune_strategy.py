from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.workflows import STRATEGY_KINDS, holdout_backtest, strategy_of, tune_strategy
from mofin.workflows.tuning import _tune_strategy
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


def test_a_holdout_backtest_keeps_the_rules_of_the_tuning_unless_given_others(prices, tmp_path):
    rules = {"costs": mofin.Costs(30, 70), "delay": 3, "capital": 5e4}
    tune_strategy(prices, "portfolio", trials=2, **rules).save(tmp_path)
    front = mofin.Front.load(tmp_path)
    result = holdout_backtest(prices, front, 0)
    np.testing.assert_allclose(result.summary()[["sharpe", "max_drawdown"]], front.holdout.loc[0])
    assert {name: getattr(result.config, name) for name in rules} == rules
    other = holdout_backtest(prices, front, 0, delay=1).config
    assert (other.delay, other.costs) == (1, rules["costs"])


def test_the_front_has_the_cautions_of_its_holdout(prices):
    holed = prices.drop(prices.index[480:540])
    front = tune_strategy(holed, "portfolio", trials=2, delay=0)
    assert sum(note.startswith("Holdout: The dates have 1 long hole") for note in front.notes) == 1
    assert sum("With no delay" in note for note in front.notes) == 1


def test_the_front_says_which_rows_were_ruined_on_the_holdout(prices):
    crashed = prices.copy()
    crashed.iloc[500:, 0] *= 1.1 ** np.arange(len(prices) - 500)
    space = {"method": ["distance"], "count": [12], "entry": [1.0], "stop": [None]}
    front = tune_strategy(crashed, "pairs", space=space, trials=2)
    assert holdout_backtest(crashed, front, 0).ruined
    assert any(note.startswith("Holdout") and "was ruined on" in note for note in front.notes)


def test_levels_of_bands_are_refused_if_no_trial_would_have_bands(prices):
    with pytest.raises(ValueError, match="entry would change nothing"):
        tune_strategy(prices, "pairs", space={"rule": ["linear"], "entry": [2.5]}, trials=1)


def test_other_fronts_have_no_strategies(prices):
    with pytest.raises(ValueError, match="did not come from tune_strategy"):
        strategy_of(mofin.frontier(prices, points=3), 0)


@pytest.fixture(scope="module")
def weekly():
    prices = random_prices(4, 900)
    return prices.set_axis(pd.date_range("2000-01-07", periods=len(prices), freq="W-FRI"))


def lookbacks(front):
    return front.tables["trials"]["table"]["lookback"]


def test_windows_fit_the_size_of_a_bar(weekly):
    assert lookbacks(tune_strategy(weekly, "portfolio", trials=4)).between(26, 3 * 52).all()


def test_a_study_with_the_windows_of_daily_bars_resumes(weekly, tmp_path, monkeypatch):
    storage = tmp_path / "study.db"
    with monkeypatch.context() as patch:  # to write a study as format version 1 did
        patch.setattr(_tune_strategy, "is_study_of", lambda *_: True)
        first = tune_strategy(weekly, "portfolio", trials=2, storage=storage)
    assert "covariance" not in first.solutions
    resumed = tune_strategy(weekly, "portfolio", trials=3, storage=storage)
    assert lookbacks(resumed).tolist()[:-1] == lookbacks(first).tolist()


def test_a_new_kind_of_cost_identifies_a_study_only_where_it_is_set(prices, tmp_path):
    @dataclass(frozen=True)
    class WithTax(mofin.Costs):
        tax_bps: float = 0.0

    options = {"trials": 2, "storage": tmp_path / "study.db"}
    tune_strategy(prices, "portfolio", **options)
    tune_strategy(prices, "portfolio", costs=WithTax(), **options)
    with pytest.raises(mofin.DataError, match="cannot be resumed"):
        tune_strategy(prices, "portfolio", costs=WithTax(tax_bps=50), **options)


def test_fractional_parameters_are_known_by_their_types(prices):
    tunable = STRATEGY_KINDS["pairs"].tunable(mofin.load(prices), mofin.Costs(), 1, 0, 252)
    assert all(map(tunable.is_fractional, ["entry", "exit", "stop", "leverage", "effort"]))
    assert not any(map(tunable.is_fractional, ["count", "formation", "max_hold", "nothing"]))


def test_a_rule_other_than_bands_is_tuned_without_their_levels(prices):
    tunable = STRATEGY_KINDS["pairs"].tunable(mofin.load(prices), mofin.Costs(), 1, 0, 252)
    trader = tunable.build(rule="linear", entry=1.5, exit=0.2, stop=4, max_hold=9, count=3)
    assert isinstance(trader.rule, mofin.pairs.LinearRule)
    assert tunable.build(rule="bands", entry=1.5).entry == 1.5
