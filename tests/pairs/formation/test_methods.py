import numpy as np
import pytest

import mofin
from mofin.pairs import Trader, scan, select
from mofin.pairs.baskets import Baskets
from mofin.pairs.formation.base import FormationMethod
from mofin.pairs.formation.methods import FORMATION_METHODS
from tests.pairs.markets import planted, walks
from tests.pairs.scripted import WINDOWS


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


def test_the_method_select_trades_what_it_finds_and_only_the_significant_on_request():
    market = mofin.load(planted(walks(0, bars=250, assets=60), 0, count=3, persistence=0.5)[0])
    front = select(market.bars(0, 240), count=8, effort=0.3)
    assert 0 < front.details["significant"].sum() < len(front)
    for only, rows in [
        (False, front.solutions),
        (True, front.solutions[front.details["significant"]]),
    ]:
        trader = Trader("select", significant_only=only, **WINDOWS | {"count": 8})
        legs = mofin.backtest(market.bars(0, 250), trader).records["legs"]
        np.testing.assert_allclose(
            sorted(legs["weight"]), np.sort(rows.to_numpy()[rows.to_numpy() != 0])
        )


def test_a_new_method_only_has_to_pick(monkeypatch):
    class LastTwo(FormationMethod):
        def pick(self, universe):
            last = len(universe.tickers) - 1
            return Baskets(np.array([[last - 1, last]]), np.array([[0.5, -0.5]]))

    monkeypatch.setitem(FORMATION_METHODS, "last two", LastTwo)
    result = mofin.backtest(walks(0, 260, 5), Trader("last two", **WINDOWS))
    assert result.records["legs"]["ticker"].tolist() == ["T003", "T004"]
    assert result.baskets["p_value"].between(0, 1).all()


def test_only_a_users_own_weights_may_be_one_sided():
    prices = walks(0, 260, 2)
    lopsided = {"T000": 0.9, "T001": -0.1}
    as_given = mofin.backtest(prices, Trader(baskets=lopsided, formation=240))
    assert as_given.records["legs"]["weight"].tolist() == pytest.approx([0.9, -0.1])
    prices["T001"] = 1 / prices["T000"] * prices["T001"] ** 0.1
    refitted = mofin.backtest(prices, Trader(baskets=lopsided, formation=240, hedge="ols"))
    assert refitted.baskets.empty
