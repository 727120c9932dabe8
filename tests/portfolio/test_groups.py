import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import Constraints
from mofin.core import group_key
from mofin.market import read_groups
from mofin.portfolio import Rebalance
from tests.helpers import random_prices

PRICES = random_prices()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Tech", "tech "),
        ("Health Care", "HEALTHCARE"),
        ("Real-Estate", "real_estate."),
        ("Oil & Gas", "Oil\u00a0and gas"),
        (10, 10.0),
        ("10", 10),
    ],
)
def test_near_identical_names_are_one_group(one, other):
    groups = {"S0": one, "S1": other, "S2": one, "S3": other}
    constraints = Constraints(groups=groups, group_limits={other: (None, 0.2)})
    front = mofin.frontier(PRICES, constraints=constraints, points=9)
    assert front.solutions[list(groups)].sum(axis=1).max() == pytest.approx(0.2)


@pytest.mark.parametrize(
    "names",
    [("BBB", "BBB+", "BBB-"), ("1-3y", "13y", "1.3y"), ("<5y", ">5y"), (1, -1), ("金", "銀")],
)
def test_signs_and_numbers_keep_groups_apart(names):
    assert len({group_key(name) for name in names} - {""}) == len(names)


def test_spellings_in_a_file_are_one_group(tmp_path):
    path = tmp_path / "groups.csv"
    path.write_text("ticker,sector\nS0,Tech\nS1,tech \nS2,TECH.\nS3,\n")
    constraints = Constraints(groups=read_groups(path), group_limits={"Tech": (0.9, None)})
    assert constraints.compile(PRICES.columns).membership.tolist() == [[1, 1, 1, 0, 0, 0]]


def test_doubtful_groups_are_refused():
    with pytest.raises(ValueError, match="one group twice: 'Tech' and 'tech'"):
        Constraints(groups={"S0": "Tech"}, group_limits={"Tech": (0, 0.2), "tech": (0, 0.3)})
    with pytest.raises(ValueError, match="puts S0 in Tech and in Energy"):
        Constraints(groups=pd.Series(["Tech", "Energy"], ["S0", "S0"]))


def test_assets_in_no_group_and_groups_with_no_asset_are_named_everywhere():
    groups = {"S0": "Tech", "S1": " ", "S2": np.nan, "S3": None, "S4": pd.NA, "XOM": "Energy"}
    constraints = Constraints(groups=groups, group_limits={"Tech": (0, 0.2), "Energy": (0, 0.1)})
    strategy = Rebalance(constraints=constraints, lookback=200)
    forecast = mofin.Forecast("mean", periods=1, step=5)
    for notes in (
        mofin.frontier(PRICES, constraints=constraints, points=3).notes,
        mofin.frontier(PRICES, constraints=constraints, points=3, forecast=forecast).notes,
        mofin.backtest(PRICES, strategy).notes,
        mofin.orders(PRICES, strategy, cash=1e5).attrs["notes"],
    ):
        assert "In no group, and so under no group limit: S1, S2, S3, S4, S5." in notes
        assert "None of these assets is in Energy, whose limit caps nothing." in notes
