"""Methods that give every ticker a basket of its own. The baskets share tickers."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from mofin.core import InfeasibleError, listing
from mofin.pairs.baskets import NO_LEG, AnchorFront, Baskets, FormedBasket, is_hedged, labelled
from mofin.pairs.conventions import BROAD_BOOK
from mofin.pairs.formation.anchors import AnchorSearch
from mofin.pairs.formation.base import FormationMethod
from mofin.pairs.formation.factors import against_components, against_funds
from mofin.pairs.universe import TooFewTickersError, Universe


class _BroadMethod(FormationMethod):
    """Its spreads need not be cointegrated, so they are tested only if that is asked for."""

    conventions = BROAD_BOOK

    def form(self, universe: Universe) -> list[FormedBasket]:
        if self.config.significant_only:
            return self._pick_and_test(universe)
        return self._pick_untested(universe)


class AnchoredBaskets(_BroadMethod):
    """NSGA-II finds a front of hedges for each ticker, and the choosing rule takes one."""

    origin = "found by search"
    settings = frozenset({"groups", "objectives", "choose", "preference", "max_legs", "effort"})
    can_be_dollar_neutral = True

    def pick(self, universe: Universe) -> Baskets:
        baskets, _ = self._picks(universe)
        return baskets

    def _picks(self, universe: Universe) -> tuple[Baskets, list[FormedBasket]]:
        config = self.config
        constraints = replace(config.constraints, cointegrated=False)
        detrended = config.spread.detrended(universe.log_prices)
        search = AnchorSearch(config.objectives, universe, detrended, constraints)
        fronts = search.run(config.effort, config.seed)
        legs, weights = fronts.baskets
        tickers = list(universe.rows)

        front_of = {}
        traded_pairs = set()
        for rows in fronts.rows_by_anchor():
            with suppress(InfeasibleError):  # a segment of the front that holds no point
                chosen = config.choice.pick(fronts.scores[rows])
                own_legs = frozenset(legs[rows[chosen]].tolist()) - {NO_LEG}
                if own_legs in traded_pairs:
                    continue  # two tickers that chose each other
                if len(own_legs) == 2:
                    traded_pairs.add(own_legs)
                on_front = Baskets(legs[rows], weights[rows])
                front_of[rows[chosen]] = AnchorFront(tickers, on_front, fronts.scores[rows], chosen)

        picked = list(front_of)
        if config.count is not None and config.count < len(picked):
            others = picked
            picked = []
            with suppress(InfeasibleError):
                while len(picked) < config.count:
                    picked.append(others.pop(config.choice.pick(fronts.scores[others])))
        baskets = Baskets(legs[picked], weights[picked])
        formed = zip(labelled(tickers, baskets), picked, strict=True)
        return baskets, [replace(basket, front=front_of[row]) for basket, row in formed]


class FactorResiduals(_BroadMethod):
    """Each ticker against funds or principal components. A `count` keeps the quickest to revert."""

    origin = "hedged against common factors"
    conventions = replace(BROAD_BOOK, dollar_neutral=False)
    settings = frozenset({"factors", "max_legs"})

    def pick(self, universe: Universe) -> Baskets:
        factors = self.config.factors
        if isinstance(factors, list):
            funds = np.array([universe.rows[fund] for fund in factors if fund in universe.rows])
            if not len(funds):
                raise TooFewTickersError(f"No factor has enough history: {listing(factors)}.")
            legs, weights = against_funds(universe, funds, self.config.constraints.max_legs - 1)
        else:
            legs, weights = against_components(universe, factors)
        statistics = universe.spreads(legs, weights).statistics()
        is_wide = ~universe.is_too_narrow(statistics.volatility, statistics.move)
        rows = np.flatnonzero(is_wide & np.array([is_hedged(row) for row in weights], bool))
        if self.config.count is not None:
            rows = rows[np.argsort(statistics.half_life[rows], kind="stable")[: self.config.count]]
        return Baskets(legs[rows], weights[rows])
