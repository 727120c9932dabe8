import pandas as pd
import pytest

from mofin.pairs.formation.given import read_baskets


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("A, B", [["A", "B"]]),
        (["A", "B"], [["A", "B"]]),
        (["A,B", ("C", "D")], [["A", "B"], ["C", "D"]]),
        ({"A": 1, "B": -2, "C": 0}, [{"A": 1.0, "B": -2.0}]),
        (pd.Series({"A": 1, "B": -1}), [{"A": 1.0, "B": -1.0}]),
        (
            pd.DataFrame({"a": [1, None], "b": [-1, 1], "c": [0, -1]}),
            [{"a": 1.0, "b": -1.0}, {"b": 1.0, "c": -1.0}],
        ),
        (pd.DataFrame({"a": ["X"], "b": ["Y"], "hedge_ratio": [0.8]}), [["X", "Y"]]),
    ],
)
def test_each_form_of_basket_is_read(given, expected):
    assert read_baskets(given) == (expected, None)
