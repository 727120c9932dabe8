import numpy as np
import pandas as pd
import pytest

from mofin.objectives import ANNUAL, MONEY, NO_UNIT, Notation, Unit
from mofin.reporting import format_value, style, table_of


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (0.1234, ANNUAL, "12.34%"),
        (0.0001234, ANNUAL, "0.0123%"),
        (-1e-12, ANNUAL, "0.00%"),
        (1234.5678, MONEY, "1,235"),
        (12.346, MONEY, "12.35"),
        (0.5, NO_UNIT, "0.5000"),
        (2.5e9, NO_UNIT, "2.5B"),
        (np.nan, ANNUAL, "n/a"),
        (1260, ANNUAL, "1,260"),
        (True, NO_UNIT, "yes"),
        (None, NO_UNIT, ""),
    ],
)
def test_values_are_written_in_their_unit(value, unit, text):
    assert format_value(value, unit) == text


def test_the_notation_decides_and_not_the_wording():
    share = Unit("of days", Notation.PERCENT)
    dimension = Unit("fractional dimension")
    assert [format_value(0.5, unit) for unit in (share, dimension)] == ["50.00%", "0.5000"]
    assert ["tickformat" in style.axis(unit=unit) for unit in (share, dimension)] == [True, False]


def test_a_table_takes_a_users_plain_units():
    frame = pd.DataFrame({"name": ["A"], "yield": [0.05], "cap": [1500.0], "beta": [0.5]})
    table = table_of(frame, "", {"yield": "fraction a year", "cap": "money"})
    assert table.rows == [["A", "5.00%", "1,500", "0.5000"]]
    assert table.words == [0]
