import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import Close, Costs, Order
from mofin.pairs import PairsBacktest, Trader, scan, select
from tests.backtesting.strategies import Scripted
from tests.pairs.markets import frame, planted, walks

FORMATION = np.tile([1.0, -1.0, 0.5, -0.5], 25) / np.tile([1.0, -1.0, 0.5, -0.5], 25).std(ddof=1)
PAIR = {"T000": 0.5, "T001": -0.5}


def scripted(scores, costs=Costs.none(), delay=0, **options):  # noqa: B008
    """Trades one pair whose spread takes these z-scores after its formation."""
    gap = np.append(FORMATION, scores) * 0.01
    prices = frame(np.column_stack([4 + np.nan_to_num(gap), 4 - gap]))
    trader = Trader(baskets=PAIR, formation=100, trading=options.pop("trading", 50), **options)
    return mofin.backtest(prices, trader, costs=costs, delay=delay, delist_after=3)


def story(result):
    """Each round trip's side, the bars after formation that it opened and closed on, and why."""
    bars = {date: bar - 1 for bar, date in enumerate(result.equity.index)}
    trips = result.round_trips[["side", "opened", "closed", "reason"]].itertuples(index=False)
    return [(side, bars[opened], bars.get(closed), why) for side, opened, closed, why in trips]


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


def test_a_round_trip_by_hand():
    result = scripted([2.5, 1, -0.5], Costs(10, 0, 0.0252, 0))
    trip = result.round_trips.iloc[0]
    falls, rises = np.exp(-0.03), np.exp(0.03)
    assert trip["capital"] == pytest.approx(1e6)
    assert trip["gross_profit"] == pytest.approx(5e5 * (rises - falls))
    assert trip["costs"] == pytest.approx(1e3 + 500 * (rises + falls) + 50 * (1 + np.exp(-0.015)))
    assert trip["profit"] == pytest.approx(result.equity.iloc[-1] - 1e6)


def test_a_changed_hedge_at_fixed_prices_earns_nothing_and_pays_costs():
    prices, costs = frame(np.log(np.tile([10.0, 20.0], (4, 1)))), Costs(10, 0, 0, 0)
    rehedge = [Close("pair"), Order({"T000": 100, "T001": -80}, "pair")]
    script = Scripted(bar0=Order({"T000": 100, "T001": -50}, "pair"), bar2=rehedge)
    result = mofin.backtest(prices, script, costs=costs, delay=0)
    assert (1e6 - result.equity).tolist() == pytest.approx([2, 2, 2.6, 2.6])


@pytest.fixture(scope="module")
def market():
    prices, _ = planted(walks(3, bars=420, assets=14), 3, count=2)
    for first, second in (("T012", "A"), ("T013", "B")):
        noise = np.random.default_rng(ord(second)).normal(0, 0.02, 420)
        prices[second] = prices[first] * np.exp(noise)
    prices.iloc[:30, 0] = prices.iloc[380:, 1] = prices.iloc[300:302, 2] = np.nan
    return mofin.load(prices)


WINDOWS = {"formation": 240, "trading": 70, "count": 3, "effort": 0.3}


@pytest.mark.parametrize("hedge", [None, "ols", "tls", "johansen", "kalman"])
@pytest.mark.parametrize("method", ["nsga2", "cointegration", "distance", "given"])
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


def test_the_classical_methods_take_the_scans_best(market):
    table = scan(market.bars(0, 240))
    for method, best in [
        ("distance", table.nsmallest(3, "distance")),
        ("cointegration", table.head(2)),
    ]:
        legs = mofin.backtest(market.bars(0, 250), Trader(method, **WINDOWS)).records["legs"]
        assert (
            legs["ticker"].tolist()[: 2 * len(best)] == best[["a", "b"]].to_numpy().ravel().tolist()
        )


def test_nsga2_trades_what_select_picks_and_only_the_significant_on_request():
    market = mofin.load(planted(walks(0, bars=250, assets=60), 0, count=3, persistence=0.5)[0])
    front = select(market.bars(0, 240), count=8, effort=0.3)
    assert 0 < front.details["significant"].sum() < len(front)
    for only, rows in [
        (False, front.solutions),
        (True, front.solutions[front.details["significant"]]),
    ]:
        trader = Trader(significant_only=only, **WINDOWS | {"count": 8})
        legs = mofin.backtest(market.bars(0, 250), trader).records["legs"]
        np.testing.assert_allclose(
            sorted(legs["weight"]), np.sort(rows.to_numpy()[rows.to_numpy() != 0])
        )


def test_capital_is_split_over_the_baskets(market):
    result = mofin.backtest(market, Trader("distance", leverage=1.5, **WINDOWS), delay=0)
    first = result.round_trips.iloc[0]
    assert first["capital"] == pytest.approx(1e6 * 1.5 / 3)


def test_the_kalman_hedge_follows_a_drifting_ratio():
    rng = np.random.default_rng(0)
    base = np.cumsum(rng.normal(0, 0.02, 900))
    drift = np.append(np.zeros(300), np.linspace(0, 0.25, 600))
    prices = frame(4 + np.column_stack([base + drift + rng.normal(0, 0.02, 900), base]))
    last = {}
    for hedge in ("ols", "kalman"):
        trader = Trader(baskets=["T000", "T001"], hedge=hedge, formation=300, trading=700)
        last[hedge] = mofin.backtest(prices, trader).records["spreads"]["z"].iloc[-100:].mean()
    assert abs(last["kalman"]) < 3 < 8 < last["ols"]


def test_nothing_significant_holds_cash_and_says_why():
    result = mofin.backtest(walks(0, 300, 6), Trader(significant_only=True, **WINDOWS))
    assert result.round_trips.empty
    assert result.open_positions.empty
    assert result.events["reason"].str.startswith("No basket").all()


def test_open_positions_and_tomorrows_orders(market):
    trader = Trader("cointegration", **WINDOWS)
    full = mofin.backtest(market, trader)
    for reason in ("entry", "exit"):
        tomorrow = full.fills[full.fills["reason"] == reason]["date"].iloc[-1]
        past = market.bars(0, market.dates.get_loc(tomorrow))
        cut, expected = mofin.backtest(past, trader), full.fills[full.fills["date"] == tomorrow]
        np.testing.assert_allclose(np.sort(cut.pending["shares"]), np.sort(expected["shares"]))
        held = cut.open_positions.groupby("ticker")["shares"].sum()
        np.testing.assert_allclose(held, cut.shares.iloc[-1][held.index])
        orders = mofin.orders(past, trader, holdings=held, cash=cut.accounts["cash"].iloc[-1])
        assert (orders["shares"] - expected.groupby("ticker")["shares"].sum()).abs().max(
            skipna=False
        ) < 1


def test_a_pairs_backtest_comes_back_whole(market, tmp_path):
    result = mofin.backtest(market, Trader(**WINDOWS))
    result.save(tmp_path)
    loaded = PairsBacktest.load(tmp_path)
    for name in ("baskets", "round_trips", "by_significance", "open_positions"):
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(result, name))
    assert mofin.Backtest.load(tmp_path).records.keys() == result.records.keys()
    two = mofin.backtest(market, Trader(**WINDOWS), n_jobs=2)
    pd.testing.assert_series_equal(two.equity, result.equity, check_exact=True)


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
        ({"hedge": "kalman", "dollar_neutral": True}, "no hedge"),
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
    result = mofin.backtest(prices, Trader(count=6))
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
    assert "unhedged" in small.attrs["notes"][0]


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
    assert "stale prices: T002" in notes
    assert "incomplete history: T003" in notes
