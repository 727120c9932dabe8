import copy
import json
import math
import pickle

import pytest

import mofin
from mofin.objectives import (
    ANNUAL,
    ANNUAL_TURNOVER,
    FRACTION,
    MONEY,
    NO_UNIT,
    PER_BAR,
    RATIO,
    VOCABULARY,
    Notation,
    Unit,
    as_unit,
    get_objective,
    over_horizon,
)

CONSTANTS = [ANNUAL, ANNUAL_TURNOVER, FRACTION, MONEY, NO_UNIT, PER_BAR, RATIO]


def fields_of(unit):
    return str(unit), unit.notation, unit.risk_ceiling


@pytest.mark.parametrize(
    ("text", "notation", "ceiling", "label"),
    [
        ("fraction", Notation.PERCENT, 2, "%"),
        ("fraction of days", Notation.PERCENT, 2, "% of days"),
        ("fraction a bar", Notation.PERCENT, 1, "% a bar"),
        ("money", Notation.MONEY, math.inf, "money"),
        ("money a bar", Notation.NUMBER, math.inf, "money a bar"),
        ("squared fraction", Notation.NUMBER, math.inf, "squared fraction"),
        ("", Notation.NUMBER, math.inf, ""),
    ],
)
def test_a_users_text_is_parsed_where_it_comes_in(text, notation, ceiling, label):
    objective = mofin.Objective("own", sum, "min", unit=text)
    score = mofin.Score("own", {"A": 1}, unit=text)
    for unit in (objective.unit, score.unit):
        assert fields_of(unit) == (text, notation, ceiling)
        assert unit.label == label


def test_a_unit_is_never_parsed_again():
    assert ANNUAL_TURNOVER == ANNUAL
    assert as_unit(ANNUAL_TURNOVER).risk_ceiling == math.inf
    own = mofin.Objective("own", sum, "min", unit=Unit("fractional dimension"))
    assert not own.unit.is_percentage


@pytest.mark.parametrize("unit", CONSTANTS, ids=repr)
def test_its_fields_survive_copying_and_saving(unit):
    saved = json.loads(json.dumps(unit.to_saved(), allow_nan=False))
    for again in (copy.deepcopy(unit), pickle.loads(pickle.dumps(unit)), Unit.from_saved(saved)):
        assert fields_of(again) == fields_of(unit)


def test_every_built_in_objective_has_a_typed_unit():
    assert {type(kind.unit) for kind in VOCABULARY.values()} == {Unit}


def test_longer_bars_reword_a_unit_and_keep_its_notation():
    monthly = over_horizon(get_objective("cvar"), 21).unit
    assert fields_of(monthly) == ("fraction in 21 bars", Notation.PERCENT, 1)
    assert fields_of(PER_BAR.over_period(21)) == ("fraction a period", Notation.PERCENT, 2)
    assert over_horizon(get_objective("skewness"), 21).unit == "of 21-bar returns"
    assert fields_of(ANNUAL_TURNOVER.over_period(21)) == fields_of(ANNUAL_TURNOVER)
