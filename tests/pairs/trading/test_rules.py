import numpy as np
import pytest

from mofin.pairs import PairsBacktest, Trader
from mofin.pairs.trading.rules import Enter, Exit, Side, TradingRule
from tests.pairs.scripted import scripted, story


@pytest.mark.parametrize(
    ("scores", "options", "expected"),
    [
        ([2.1, 1.9, 2.1], {}, [("short", 0, None, "open")]),
        ([0, 4.5], {}, []),
        ([0, 4.5, 3, 1, -2.5], {}, [("long", 4, None, "open")]),
        (
            [2.5, 4.1, 3, 2.5, 1.9, 2.2, -0.1],
            {},
            [("short", 0, 1, "stop"), ("short", 5, 6, "exit")],
        ),
        ([-2.5, -9, -0.6, -0.4], {"stop": None, "exit": 0.5}, [("long", 0, 3, "exit")]),
        (
            [3, 3, 3, 3, 1, 3],
            {"max_hold": 2},
            [("short", 0, 2, "time limit"), ("short", 5, None, "open")],
        ),
        ([2.5, -2.5, -2.5], {}, [("short", 0, 1, "exit"), ("long", 2, None, "open")]),
        ([2.5, 1, 1, 1], {"trading": 3}, [("short", 0, 2, "window ended")]),
        ([2.5, 1, -1, 0], {"delay": 1}, [("short", 1, 3, "exit")]),
        ([2.5, np.nan, 1, -1], {}, [("short", 0, 3, "exit")]),
        ([2.5, 1, *[np.nan] * 4], {}, [("short", 0, 4, "T001 delisted")]),
    ],
)
def test_the_rules(scores, options, expected):
    result = scripted(scores, **options)
    assert story(result) == expected
    assert result.shares.iloc[-1].any() == (bool(expected) and expected[-1][3] == "open")


class Breakout(TradingRule):
    """Follows a spread that leaves the band. Its reasons are words that `Bands` uses otherwise."""

    def __init__(self, reason):
        self.reason = reason

    def signal(self, z, position):
        if position.side is Side.FLAT:
            return Enter(Side.LONG if z > 0 else Side.SHORT) if abs(z) > 3 else None
        return Exit(self.reason) if position.bars_held == 2 else None

    def describe(self):
        return "follow a breakout for two bars"

    def chart_levels(self):
        return [3]


@pytest.mark.parametrize("reason", ["entry", "open"])
def test_another_rule_gets_round_trips_and_a_page_and_is_saved(reason, tmp_path):
    class BreakoutTrader(Trader):
        def _trading_rule(self):
            return Breakout(reason)

    scripted([2.5, 3.5, 4, 5, 0, -3.5, -3], trader_type=BreakoutTrader).save(tmp_path)
    result = PairsBacktest.load(tmp_path)
    assert story(result) == [("long", 1, 3, reason), ("short", 5, None, "open")]
    assert result.round_trips["profit"].sum() == pytest.approx(result.equity.iloc[-1] - 1e6)
    assert result.facts["Rules"] == "follow a breakout for two bars"
    _, gallery, _ = result.own_blocks()
    *bands, _ = gallery.figures[0]["layout"]["shapes"]
    assert [band["y0"] for band in bands] == [3, -3]
