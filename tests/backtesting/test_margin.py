import pandas as pd
import pytest

import mofin
from mofin import Close, Costs, DebtMargin, Margin, Order
from tests.backtesting.strategies import Scripted
from tests.helpers import prices_from

FREE = Costs.none()


def flat():
    return pd.DataFrame({"A": 10.0, "B": 20.0}, pd.bdate_range("2021-01-04", periods=4))


def on_margin(prices, strategy, margin=Margin(), costs=FREE):  # noqa: B008
    return mofin.backtest(prices, strategy, costs=costs, delay=0, capital=100, margin=margin)


@pytest.mark.parametrize(
    ("wanted", "held"),
    [
        ({"A": 2.5, "B": 2.5}, [1, 1]),
        ({"A": 3, "B": -1}, [1.5, -0.5]),
        ({"B": -5}, [0, -2]),
        ({"A": 1.3, "B": -0.3}, [1.3, -0.3]),
    ],
)
def test_regulation_t_opens_twice_equity_at_most(wanted, held):
    assert on_margin(flat(), wanted).weights.iloc[0].tolist() == pytest.approx(held)


def test_margin_on_the_debt_alone_opens_three_times():
    assert on_margin(flat(), {"A": 5}, DebtMargin()).weights["A"].iloc[0] == pytest.approx(3)


@pytest.mark.parametrize(
    ("weight", "move", "is_called"),
    [
        # Long 2: equity 1 + 2m is below 25% of 2(1 + m) once m < −1/3.
        (2, -0.33, False),
        (2, -0.34, True),
        # Short 2: equity 1 − 2m is below 30% of 2(1 + m) once m > 2/13.
        (-2, 0.153, False),
        (-2, 0.154, True),
    ],
)
def test_maintenance_is_a_quarter_of_long_and_three_tenths_of_short_value(weight, move, is_called):
    result = on_margin(prices_from([move, 0]), {"S0": weight})
    assert ("margin call" in result.events["kind"].tolist()) == is_called
    assert (result.shares["S0"].iloc[-1] == 0) == is_called


def test_orders_in_shares_are_cut_alike_to_the_initial_margin():
    script = Scripted(bar0=[Order({"A": 20, "B": -10}, "pair"), Order({"A": 10}, "more")])
    result = on_margin(flat(), script)  # 500 of positions, where 200 are allowed
    assert result.fills["shares"].tolist() == pytest.approx([8, -4, 4])
    assert any("share orders were cut" in note for note in result.notes)


def test_the_cut_leaves_room_for_costs():
    result = on_margin(flat(), Scripted(bar0=Order({"A": 50})), costs=Costs(100, 0, 0, 0))
    assert result.weights["A"].iloc[0] == pytest.approx(2)


def test_a_close_makes_room_for_an_order_of_the_same_bar():
    script = Scripted(bar0=Order({"A": 20}, "old"), bar1=[Order({"B": 10}, "new"), Close("old")])
    assert on_margin(flat(), script).shares.iloc[-1].tolist() == pytest.approx([0, 10])


def test_tomorrows_orders_in_shares_are_cut_too():
    script = Scripted(bar3=Order({"A": 50}))
    trades = mofin.orders(flat(), script, cash=100, costs=FREE, margin=Margin())
    assert trades["weight"].sum() <= 2
    assert any("share orders were cut" in note for note in trades.attrs["notes"])


def test_a_ratio_is_not_taken_for_a_fraction():
    with pytest.raises(ValueError, match="DebtMargin"):
        Margin(0.5, 0.5, 1.3)
