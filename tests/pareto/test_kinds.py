import copy
import pickle

import numpy as np
import pandas as pd
import pytest

from mofin import Front
from mofin.objectives import ANNUAL, ANNUAL_TURNOVER, PER_BAR, RATIO
from mofin.pareto import (
    AGENT,
    BASKET,
    PORTFOLIO,
    SETTING,
    SOLUTION,
    Axis,
    ExtraTable,
    check_not_percentage,
    parts_text,
    terminal_extra_tables,
    terminal_table,
)

KINDS = [SOLUTION, PORTFOLIO, BASKET, AGENT, SETTING]


def front_of(kind, **fields):
    # The least sum of the scaled losses is in row 1, and the least worst one in row 2.
    rows = [(0, 1), (4, 2), (5.5, 5.5), (9, 8), (10, 11)]
    scores = pd.DataFrame(rows, columns=["gain", "risk"], dtype=float)
    solutions = pd.DataFrame({"A": np.linspace(0, 1, 5), "B": np.linspace(1, 0, 5)})
    return Front(scores, solutions, [("gain", "max"), ("risk", "min")], kind=kind, **fields)


@pytest.mark.parametrize(
    ("kind", "title", "chosen", "parts"),
    [
        (SOLUTION, "Efficient frontier of 5 solutions", 1, "A 0.2500, B 0.7500"),
        (PORTFOLIO, "Efficient frontier of 5 portfolios", 1, "B 75.00%, A 25.00%"),
        (BASKET, "Efficient frontier of 5 baskets", 1, "B 75.00%, A 25.00%"),
        (AGENT, "Efficient frontier of 5 agents", 2, "A 25%, B 75%"),
        (SETTING, "Front of 5 settings", 1, "A 0.2500, B 0.7500"),
    ],
)
def test_the_kind_decides_how_a_front_behaves(kind, title, chosen, parts):
    front = front_of(kind)
    assert front.page().title == title
    assert front.choose().name == chosen
    assert parts_text(front, 1) == parts


@pytest.mark.parametrize("kind", KINDS, ids=repr)
def test_a_kind_is_one_object_everywhere(kind, tmp_path):
    front_of(kind).save(tmp_path)
    assert Front.load(tmp_path).kind is kind
    assert pickle.loads(pickle.dumps(kind)) is kind
    assert copy.deepcopy(kind) is kind


def test_a_kind_is_not_its_noun():
    with pytest.raises(TypeError, match="mofin.pareto.PORTFOLIO"):
        front_of("portfolio")


def test_goals_override_the_kinds_rule():
    assert front_of(AGENT).choose(goals={"gain": 10}).name == 4


def test_details_can_tell_solutions_apart():
    details = pd.DataFrame({"seed": [7, 8, 7, 8, 7]})
    assert parts_text(front_of(AGENT, details=details), 1) == "A 25%, B 75%"
    told_apart = front_of(AGENT, details=details, part_details=["seed"])
    assert parts_text(told_apart, 1) == "A 25%, B 75%, seed 8"


def test_a_selection_is_not_called_a_frontier():
    assert front_of(BASKET, is_selection=True).page().title == "Selection of 5 baskets"


def test_standing_limits_hold_unless_they_are_given_again():
    front = front_of(SETTING, standing_limits={"risk": 6})
    assert front.choose("gain").name == 2
    assert front.choose("gain", limits={"risk": 9}).name == 3


def test_a_terminal_shows_the_chosen_row_and_the_baselines():
    baselines = pd.DataFrame({"gain": [3.0], "risk": [4.0]}, ["equal weight"])
    table, marked = terminal_table(front_of(PORTFOLIO, baselines=baselines), chosen=1, most_rows=2)
    assert table.title == "3 of 5 portfolios"
    assert [row[0] for row in table.rows] == ["0", "1", "4", ""]
    assert table.rows[-1] == ["", "3.000", "4.000", "equal weight"]
    assert marked == 1


def test_a_terminal_leaves_out_the_table_of_every_trial():
    tables = {"more": ExtraTable(pd.DataFrame({"yield": [0.05]}), {"yield": ANNUAL}, "")}
    assert terminal_extra_tables(front_of(SETTING, tables=tables)) == []
    (shown,) = terminal_extra_tables(front_of(PORTFOLIO, tables=tables))
    assert shown.rows == [["5.00%"]]


@pytest.mark.parametrize(
    ("axis", "passes", "refused"),
    [
        (Axis("cvar", "min", PER_BAR), 0.99, 1),
        (Axis("volatility", "min", ANNUAL), 1.99, 2),
        (Axis("turnover", "min", ANNUAL), 1.99, 3),
        (Axis("trading", "min", ANNUAL_TURNOVER), 300, None),
        (Axis("return", "max", ANNUAL), 300, None),
        (Axis("kurtosis", "min", RATIO), 300, None),
    ],
)
def test_only_the_unit_says_that_a_risk_must_be_a_percentage(axis, passes, refused):
    check_not_percentage(axis, passes)
    check_not_percentage(axis, np.inf)
    if refused is not None:
        with pytest.raises(ValueError, match="Write 0.05 for 5%"):
            check_not_percentage(axis, refused)
