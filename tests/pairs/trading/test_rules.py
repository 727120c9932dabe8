import numpy as np
import pytest

from mofin import Costs
from mofin.pairs import Exit, LinearRule, PairsBacktest, Rule, optimal_threshold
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


class Breakout(Rule):
    """Follows a spread that leaves the band. Its reasons are words that `Bands` uses otherwise."""

    def __init__(self, reason):
        self.reason = reason

    def target(self, z, basket):
        if not basket.position:
            return np.sign(z) if abs(z) > 3 else 0
        return Exit(self.reason) if basket.bars_held == 2 else basket.position

    def describe(self):
        return "follow a breakout for two bars"

    def chart_levels(self, basket):
        return [3]


@pytest.mark.parametrize("reason", ["entry", "open"])
def test_a_users_rule_gets_round_trips_and_a_page_and_is_saved(reason, tmp_path):
    scripted([2.5, 3.5, 4, 5, 0, -3.5, -3], rule=Breakout(reason)).save(tmp_path)
    result = PairsBacktest.load(tmp_path)
    assert story(result) == [("long", 1, 3, reason), ("short", 5, None, "open")]
    assert result.round_trips["profit"].sum() == pytest.approx(result.equity.iloc[-1] - 1e6)
    assert result.facts["Rules"] == "follow a breakout for two bars"
    _, gallery, *_ = result.own_blocks()
    *bands, _ = gallery.figures[0]["layout"]["shapes"]
    assert [band["y0"] for band in bands] == [3, -3]


def test_the_linear_rule_scales_in_and_out_and_turns_round():
    result = scripted([0.5, 1, 1.5, 2.2, 9, 2, 0.6, -1.2, 0.1], rule=LinearRule(full=4, step=0.24))
    shares = result.shares["T000"].to_numpy()[1:]
    np.testing.assert_allclose(shares[:7] / -shares[4], [0, -0.25, -0.25, -0.55, -1, -0.5, -0.5])
    assert story(result) == [("short", 1, 7, "exit"), ("long", 7, 8, "exit")]
    assert result.round_trips["profit"].sum() == pytest.approx(result.equity.iloc[-1] - 1e6)


def test_optimal_bands_turn_round_at_the_level_that_the_costs_give():
    # A round trip costs 40 basis points, and the spread's deviation is 100.
    level = optimal_threshold(0.4)
    scores = np.array([0.99, 1.01, 0, -0.99, -1.01, 0]) * level
    result = scripted(scores, Costs(20, 0, 0, 0), rule="optimal")
    assert story(result) == [("short", 1, 4, "exit"), ("long", 4, None, "open")]


@pytest.mark.parametrize(("min_gain", "opened"), [(0, 0), (1, 1), (2, None)])
def test_an_entry_must_expect_to_earn_its_costs(min_gain, opened):
    # From z to the exit it earns (z − 0.5)%, and a round trip costs 0.4%.
    options = {"entry": 0.7, "exit": 0.5, "min_gain": min_gain}
    result = scripted([0.88, 0.92, 1.25], Costs(20, 0, 0, 0), **options)
    assert story(result) == ([] if opened is None else [("short", opened, None, "open")])


def test_a_rule_that_gives_no_number_is_named():
    class Broken(Rule):
        def target(self, z, basket):
            return np.nan

    with pytest.raises(ValueError, match=r"Broken\.target gave nan"):
        scripted([1, 2], rule=Broken())
