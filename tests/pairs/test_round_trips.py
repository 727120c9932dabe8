import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import Close, Costs, Order
from mofin.pairs.round_trips import list_round_trips
from tests.backtesting.broad_book import BroadBook, walks
from tests.backtesting.strategies import Scripted


def test_a_resized_and_flipped_position_by_hand():
    prices = pd.DataFrame(
        {"A": [10.0, 11, 13, 12, 11], "B": [20.0, 20, 21, 22, 24]},
        pd.bdate_range("2024-01-01", periods=5),
    )
    script = Scripted(
        bar0=Order({"A": 2, "B": -1}, "pair"),
        bar1=Order({"A": 4, "B": -2}, "pair"),
        bar2=Order({"A": -2, "B": 1}, "pair"),
        bar3=[Close("pair", "flip"), Order({"A": -2, "B": 1}, "pair")],
    )
    fills = mofin.backtest(prices, script, delay=0, costs=Costs.none()).fills
    legs = pd.DataFrame({"basket": "pair", "ticker": ["B", "A"], "weight": [-0.5, 0.5]})
    trips = list_round_trips(fills, legs, prices, np.full(prices.shape[1], 0.01))
    assert trips[["side", "bars", "reason"]].to_numpy().tolist() == [
        ["long", 3, "flip"],
        ["short", 1, "open"],
    ]
    assert trips["closed"].isna().tolist() == [False, True]
    assert trips["capital"].tolist() == [6 * 11 + 3 * 20, 2 * 12 + 22]
    assert trips["gross_profit"].tolist() == [2 + (12 - 3) + (-4 - 2), 2 + 2]
    assert trips["costs"].tolist() == pytest.approx([0.01 * (20 + 60 + 42), 0.01 * 24])


def one_by_one(fills, marks):
    """Each trip's tag and capital, by walking through the fills."""
    held = {}
    trips = []
    for fill in fills.itertuples():
        if fill.tag not in held:
            trips.append({"basket": fill.tag, "opened": fill.date, "gross": {}})
            held[fill.tag] = (trips[-1], {})
        trip, legs = held[fill.tag]
        before = legs.get(fill.ticker, 0)
        legs[fill.ticker] = before + fill.shares
        if abs(legs[fill.ticker]) > abs(before):
            values = [abs(shares) * marks.at[fill.date, name] for name, shares in legs.items()]
            trip["gross"][fill.date] = sum(values)
        if max(map(abs, legs.values())) < 1e-8:
            del held[fill.tag]
    rows = [(trip["opened"], trip["basket"], max(trip["gross"].values())) for trip in trips]
    return sorted(rows, key=lambda row: row[:2])


@pytest.mark.parametrize("seed", range(6))
def test_trips_add_up_to_the_account_through_halts_and_delistings(seed):
    prices = walks(seed, 120, 10)
    for asset, (start, stop) in enumerate([(20, 22), (40, 55), (50, 70), (90, 120)]):
        prices.iloc[start:stop, asset] = np.nan
    strategy = BroadBook(prices, 30, seed, activity=0.2)
    result = mofin.backtest(prices, strategy, costs=Costs.none(), delay=seed % 3, delist_after=4)
    trips = list_round_trips(
        result.fills, strategy.legs, result.prices, np.zeros(result.prices.shape[1])
    )
    assert {"halt", "delisted"} <= set(result.events["kind"])
    assert trips["gross_profit"].sum() == pytest.approx(result.equity.iloc[-1] - 1e6, abs=1e-6)
    _, baskets, capital = zip(*one_by_one(result.fills, prices.ffill()), strict=True)
    assert trips["basket"].tolist() == list(baskets)
    np.testing.assert_allclose(trips["capital"], capital)
