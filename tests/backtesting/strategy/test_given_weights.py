import pytest

import mofin
from mofin.backtesting import BuyAndHold, ConstantMix
from mofin.core import NoteKind, kind_of


def hindsight(result):
    return [note for note in result.notes if kind_of(note) is NoteKind.HINDSIGHT]


@pytest.fixture(scope="module")
def market():
    return mofin.load("sample:stocks", start="2021").select(["AAPL", "KO", "XOM"])


@pytest.fixture(scope="module")
def front(market):
    return mofin.frontier(market, points=5, holdout="2022-01-01")


@pytest.mark.parametrize("strategy_of", [lambda row: row, ConstantMix, BuyAndHold])
def test_a_row_of_a_frontier_counts_its_returns_in_sample(market, front, strategy_of):
    fitted = len(market.close.loc["2021"]) - 1
    (note,) = hindsight(mofin.backtest(market, strategy_of(front.choose())))
    assert note.startswith("In sample")
    assert f"up to 2021-12-31, so {fitted} of these {len(market) - 1} returns" in note


def test_a_loaded_frontier_has_the_same_date(market, front, tmp_path):
    front.save(tmp_path)
    (note,) = hindsight(mofin.backtest(market, mofin.Front.load(tmp_path).choose()))
    assert "up to 2021-12-31" in note


def test_later_bars_and_undated_weights_are_only_in_doubt(market, front):
    later = mofin.backtest(market, front.choose(), start="2021-12-31")
    undated = mofin.backtest(market, front.choose().to_dict())
    (note,) = hindsight(later)
    assert hindsight(undated) == [note]
    assert "If these dates helped" in note
    assert not hindsight(mofin.backtest(market, BuyAndHold()))
