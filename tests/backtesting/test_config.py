import json
from pathlib import Path

import pytest

import mofin
from mofin import (
    Backtest,
    BacktestConfig,
    Costs,
    DebtMargin,
    portfolio,  # noqa: F401 - a class can be loaded once it is imported
)
from mofin.backtesting import (
    BuyAndHold,
    ConstantMix,
    EqualWeight,
    InverseVolatility,
    strategy_from_version_1,
)
from mofin.core import NoteKind, from_saved
from tests.backtesting.strategies import Momentum

RELEASED = Path(__file__).parent.parent / "compatibility/format_1"
LEVERED = {"KO": 2.5, "PEP": 2.5}


def test_the_whole_configuration_is_saved(stocks, tmp_path):
    given = {
        "costs": Costs(2, 3, 0.01, 0.02),
        "delay": 2,
        "capital": 5e4,
        "margin": DebtMargin(0.625, 0.5, 1.25),
        "delist_after": 4,
    }
    mofin.backtest(stocks, LEVERED, **given).save(tmp_path)
    assert Backtest.load(tmp_path).config == BacktestConfig(**given)


def test_defaults_are_saved_as_they_were_resolved(stocks):
    assert mofin.backtest(stocks, EqualWeight()).config.delist_after == 10


def test_a_margin_is_recovered_from_format_1():
    assert Backtest.load(RELEASED / "constant_mix_on_margin").config.margin == DebtMargin(
        0.5, 0.5, 1.3
    )


def test_orders_keep_within_a_margin(stocks):
    # Half the debt may not pass equity, so the debt is 2 and the positions are 3.
    trades = mofin.orders(stocks, LEVERED, cash=1e6, margin=DebtMargin(0.5, 0.5, 1.3))
    assert trades["weight"].sum() == pytest.approx(3, abs=0.001)


@pytest.mark.parametrize(
    "strategy",
    [EqualWeight(5), InverseVolatility(60, "week"), ConstantMix(LEVERED), BuyAndHold({"KO": 1})],
    ids=lambda strategy: strategy.saved_as,
)
def test_a_saved_strategy_trades_the_same(stocks, strategy):
    result = mofin.backtest(stocks, strategy)
    rebuilt = from_saved(json.loads(json.dumps(result.saved_strategy)))
    assert mofin.backtest(stocks, rebuilt).equity.equals(result.equity)


def test_a_subclass_is_never_saved_as_its_parent(stocks):
    class Half(EqualWeight):
        def fit(self, past):
            return dict.fromkeys(past.tickers, 0.5 / len(past.tickers))

    result = mofin.backtest(stocks, Half())
    assert result.saved_strategy is None
    assert "your own code" in result.why_not_saved


def test_your_own_strategy_gives_its_parameters():
    assert Momentum(every="week").get_params() == {
        "band": None,
        "every": "week",
        "lookback": Momentum.lookback,
        "min_history": None,
    }


def test_notes_are_strings_and_keep_their_kinds(stocks, tmp_path):
    result = mofin.backtest(stocks, {"KO": 1.0})
    result.save(tmp_path)
    loaded = Backtest.load(tmp_path).notes
    assert " ".join(loaded) == " ".join(result.notes)
    assert [note.kind for note in loaded] == [NoteKind.DATA, NoteKind.HINDSIGHT]


def test_a_partial_preference_of_format_1_still_gives_the_others_nothing():
    recipe = {"objectives": ["return", "variance"], "preference": {"variance": 0.1}}
    rebuilt = from_saved(strategy_from_version_1("mofin.Rebalance", recipe))
    assert rebuilt.preference == {"variance": pytest.approx(1.6)}


@pytest.mark.parametrize(
    ("limits", "method"), [([["tracking_error", 0.05]], "search_limits"), ([], "auto")]
)
def test_a_limit_on_risk_of_format_1_is_still_met_by_search(stocks, limits, method):
    recipe = {"objectives": ["return", "volatility"], "method": "auto", "estimates": {}}
    recipe["constraints"] = {"limits": limits}
    rebuilt = from_saved(strategy_from_version_1("mofin.Rebalance", recipe))
    assert rebuilt.method == method
    options = {"constraints": rebuilt.constraints, "points": 5, "effort": 0.1}
    assert mofin.frontier(stocks, method=method, **options).exact == (not limits)
    assert mofin.frontier(stocks, **options).exact
