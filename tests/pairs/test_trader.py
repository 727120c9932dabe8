import json

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import Costs
from mofin.core import Note, NoteKind, from_saved, kind_of
from mofin.pairs import Trader
from tests.pairs.markets import frame, planted, walks
from tests.pairs.scripted import FORMATION, PAIR, WINDOWS


@pytest.mark.slow
@pytest.mark.parametrize("hedge", [None, "ols", "tls", "johansen", "kalman"])
@pytest.mark.parametrize("method", ["nsga2", "disjoint", "cointegration", "distance", "given"])
def test_every_method_and_hedge_trades_without_look_ahead(market, method, hedge):
    source = (
        {"baskets": [("A", "T012"), {"B": 1, "T013": -1}]}
        if method == "given"
        else {"method": method}
    )
    trader = Trader(**source, hedge=hedge, **WINDOWS)
    result = mofin.backtest(market, trader, costs=Costs(1, 4, 0.005, 0))
    assert len(result.round_trips) > 3
    # Netting between baskets can only save costs.
    saved = result.equity.iloc[-1] - 1e6 - result.round_trips["profit"].sum()
    assert -1e-6 < saved < 0.3 * result.round_trips["costs"].sum()
    assert result.baskets["profit"].sum() == pytest.approx(result.by_significance["profit"].sum())
    outcome = mofin.check_lookahead(market, trader, cuts=1)
    assert outcome, str(outcome)


def test_nothing_significant_holds_cash_and_says_why():
    result = mofin.backtest(walks(0, 300, 6), Trader(significant_only=True, **WINDOWS))
    assert result.round_trips.empty
    assert result.open_positions.empty
    assert result.events["reason"].str.startswith("No basket").all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "coint"}, "Unknown method"),
        ({"method": "distance", "baskets": PAIR}, "not both"),
        ({"entry": 1, "exit": 2}, "below entry"),
        ({"stop": 1.5}, "above entry"),
        ({"formation": 50}, "at least 91"),
        ({"baskets": []}, "empty"),
        ({"baskets": ["A"]}, "2 to 6 different"),
        ({"baskets": {"A": 1, "B": 1}}, "long and short"),
        ({"baskets": [PAIR, PAIR]}, "twice"),
        ({"hedge": "ols", "spread": "kalman"}, "its own hedge"),
        ({"method": "distance", "choose": "knee"}, "choose is for the method nsga2"),
        ({"method": "distance", "factors": 3}, "factors is for the method factors"),
        ({"factors": 3, "groups": "clusters"}, "groups is for"),
        ({"groups": "sectors"}, "or 'clusters'"),
        ({"objectives": ["return", "adf"]}, "A spread has no return"),
        ({"objectives": ["min:return", "adf"]}, "its own direction"),
        ({"choose": "sharpe"}, "Unknown rule"),
        ({"rule": "linear", "entry": 1}, "default bands"),
        ({"spread": "fixed:3"}, "cannot take the setting"),
        ({"spread": "rolling:1"}, "at least 3"),
        ({"sizing": "equal:beta", "dollar_neutral": True}, "not in both"),
        ({"max_net": 0}, "max_net"),
        ({"trading": 5, "overlap": 6}, "overlap"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(ValueError, match=message):
        Trader(**options)


def test_a_misspelt_basket_is_an_error(market):
    with pytest.raises(mofin.DataError, match="T0122, not in the market"):
        mofin.backtest(market, Trader(baskets=["A", "T0122"], formation=100))


def test_the_trader_earns_on_planted_baskets_after_costs():
    prices, truth = planted(walks(0, assets=60), 0, count=4)
    result = mofin.backtest(prices, Trader("select", count=6))
    legs = result.records["legs"].groupby("basket")["ticker"].agg(set)
    is_planted = legs.map(lambda found: any(basket <= found for basket in truth))
    assert result.baskets["profit"][is_planted].sum() > 0.02 * 1e6
    assert result.equity.iloc[-1] > 1e6


def test_a_follower_who_joins_midway_is_only_ever_hedged_and_ends_flat(stocks):
    market, trader = stocks.between(end="2019-03"), Trader("distance", formation=126, trading=60)
    model = mofin.backtest(market, trader)
    assert (
        model.records["legs"]
        .groupby(model.records["legs"]["basket"].str[:10])["ticker"]
        .nunique()
        .max()
        < 20
    )
    held, cash, traded = pd.Series(0.0, market.tickers), 1e5, 0
    for bar in range(215, 247):  # the window ends at bar 245
        past = market.bars(0, bar + 1)
        orders = mofin.orders(past, trader.resuming(model), holdings=held, cash=cash)
        held, cash = held.add(orders["shares"], fill_value=0), orders.attrs["cash"]
        values, traded = held * past.close.iloc[-1], traded + len(orders)
        assert abs(values.sum()) < 0.03 * 1e5
        assert values.abs().sum() < 1.1 * 1e5
        assert bar != 245 or not held.any()
    assert traded > 6


def test_orders_close_strays_skip_naked_legs_and_do_not_enter_twice():
    gap = np.append(FORMATION, 2.5) * 0.01
    prices = frame(np.column_stack([6 + gap, 2 - gap, 4 + 0 * gap]))
    trader, free = Trader(baskets=PAIR, formation=100), {"costs": Costs.none()}
    first = mofin.orders(prices, trader, holdings={"T002": 5}, cash=1e5, **free)
    assert np.sign(first["shares"]).to_dict() == {"T000": -1, "T002": -1, "T001": 1}
    assert first.loc["T002", ["after", "reason"]].tolist() == [0, "no longer held"]
    assert mofin.orders(
        prices, trader, holdings=first["after"], cash=first.attrs["cash"], **free
    ).empty
    small = mofin.orders(prices, trader, cash=500)
    assert small.empty
    assert "unhedged" in " ".join(small.attrs["notes"])


def test_a_resumed_trader_keeps_its_baskets_when_history_is_revised(market):
    result = mofin.backtest(market, Trader(**WINDOWS))
    revised = market.close * np.exp(np.random.default_rng(0).normal(0, 0.02, market.close.shape))
    again = mofin.backtest(revised, Trader(**WINDOWS).resuming(result))
    pd.testing.assert_frame_equal(again.records["legs"], result.records["legs"])


def test_what_is_not_traded_is_explained():
    prices = walks(0, 300, 12)
    prices["MIRROR"] = 1e4 / prices["T000"] * np.exp(np.random.default_rng(0).normal(0, 0.02, 300))
    prices["COPY"] = prices["T001"]
    given = (basket for basket in ["T000,MIRROR", "T001,COPY"])
    notes = " ".join(mofin.backtest(prices, Trader(baskets=given, formation=200)).notes)
    assert "T000/MIRROR: its fitted weights are mostly on one side" in notes
    assert "T001/COPY: its spread is too narrow" in notes

    prices.iloc[180:, 2], prices.iloc[50, 3] = prices.iloc[180, 2], np.nan
    notes = " ".join(mofin.backtest(prices, Trader("distance", formation=200)).notes)
    assert "unchanged on most dates: T002" in notes
    assert "incomplete history: T003" in notes


def test_a_window_notes_only_what_it_left_out_itself():
    prices = walks(0, 300, 12)
    prices.iloc[50, 3] = np.nan
    dropped = Note("Dropped: XYZ.", NoteKind.EXCLUSION)
    look_alike = Note("Left out of this note is any ticker.", NoteKind.DATA)
    market = mofin.load(prices).replace(notes=(dropped, look_alike))
    result = mofin.backtest(market, Trader("distance", formation=200))
    assert result.records["notes"]["note"].tolist() == ["Left out for an incomplete history: T003."]
    assert {dropped, look_alike} <= set(result.notes)
    assert result.notes[-1].startswith("In some windows: Left out")
    assert kind_of(result.notes[-1]) is NoteKind.EXCLUSION
    assert [kind_of(note) for note in Trader(baskets=PAIR).cautions()] == [NoteKind.HINDSIGHT]


@pytest.mark.parametrize(
    "options",
    [
        {"method": "distance", "stop": None, "max_hold": 9, "dollar_neutral": True},
        {"choose": "adf_margin", "overlap": 3, "max_net": None, "groups": "clusters:2"},
        {"factors": ["T012", "T013"], "close_at_end": True, "min_gain": 0.5},
        {"baskets": [["A", "T012"], {"B": 1, "T013": -1}], "hedge": "tls", "entry": 1.2},
    ],
)
def test_a_trader_is_built_again_from_its_saved_parameters(market, options):
    trader = Trader(**options, **WINDOWS)
    rebuilt = from_saved(json.loads(json.dumps(trader.to_saved())))
    assert options.items() <= rebuilt.get_params().items()
    expected = mofin.backtest(market, trader).fills
    assert len(expected)
    pd.testing.assert_frame_equal(mofin.backtest(market, rebuilt).fills, expected)
