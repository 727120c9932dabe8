"""`Trader`: form baskets on one window, trade them through the next, and repeat."""

import copy
from collections.abc import Iterable
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from mofin.backtesting import DEFAULT_COSTS, Backtest, Costs, Policy, Strategy
from mofin.core import DataError, checks, counted, limits, listing, suggestion
from mofin.market import Market, date_label
from mofin.pairs import formation
from mofin.pairs.baskets import NO_LEG, BasketRules
from mofin.pairs.formation import Baskets, Formed
from mofin.pairs.given import Given, as_baskets
from mofin.pairs.hedges import STATIC_HEDGES, static_weights
from mofin.pairs.policy import Traded, WindowPolicy
from mofin.pairs.results import PairsBacktest
from mofin.pairs.rules import Bands, Stance
from mofin.pairs.searching import DEFAULT_OBJECTIVES, basket_objectives, tradable
from mofin.pairs.selection import FDR, HOLDOUT, MOST_BASKETS, pick
from mofin.pairs.signals import KalmanSpread, LogSpread, RebasedSpread
from mofin.pairs.universe import FEWEST_BARS, Groups, TooFewTickersError, Universe

METHODS = ("nsga2", "cointegration", "distance")
HEDGES = (*STATIC_HEDGES, "kalman")
_MOST_NOTES = 3
_GIVEN = "The baskets were given. If these bars helped to choose them, all results are in sample."


class Trader(Strategy):
    """A walk-forward portfolio of pairs or baskets.

    Args:
        method: "nsga2" picks as `select` does, "cointegration" the best pairs of a `scan`, and
            "distance" the pairs whose rebased prices stayed closest.
        baskets: Your own, in place of a method: weights by ticker, lists of tickers to fit weights
            to, rows of a scan, or a Front.
        count: How many baskets to trade. Each gets `leverage` / `count` of equity, gross.
        formation, trading: The bars that baskets are formed on, and then traded for.
        entry, exit, stop: Levels of |z|. `stop=None` never stops.
        max_hold: Close a position after this many bars.
        hedge: Refit the weights on the whole window by "ols", "tls" or "johansen", or let them
            adapt by "kalman". Unless given, the method's own weights are traded.
        significant_only: Trade only baskets that pass the test on the window's last third.
        max_legs, dollar_neutral, groups, costs, effort, seed: As in `select`. `costs` only decides
            which spreads are too narrow; the backtest's own are what is paid.
    """

    saved_as = "trader"
    forgets = True

    def __init__(
        self,
        method: str | None = None,
        *,
        baskets: Any = None,
        count: int = 10,
        formation: int = 504,
        trading: int = 126,
        entry: float = 2.0,
        exit: float = 0.0,
        stop: float | None = 4.0,
        max_hold: int | None = None,
        hedge: str | None = None,
        significant_only: bool = False,
        leverage: float = 1.0,
        max_legs: int = 4,
        dollar_neutral: bool = False,
        groups: Groups | None = None,
        costs: Costs = DEFAULT_COSTS,
        effort: float = 1.0,
        seed: int = 0,
    ) -> None:
        if baskets is not None and (method is not None or groups is not None):
            raise ValueError("Give baskets, or a method and groups to find them by, not both.")
        self.baskets = None if baskets is None else as_baskets(baskets)
        self.method = None if self.baskets else checks.one_of("method", method or "nsga2", METHODS)
        self.count = (
            len(self.baskets)
            if self.baskets
            else checks.whole_number("count", count, 1, MOST_BASKETS)
        )
        # Given baskets can be traded untested on a window too short to split.
        fewest = FEWEST_BARS if self.baskets and not significant_only else 3 * FEWEST_BARS + 1
        self.formation = checks.whole_number("formation", formation, fewest)
        self.trading = checks.whole_number("trading", trading, 2)
        super().__init__(lookback=self.formation - 1, every=self.trading)
        self.bands = Bands(entry, exit, stop, max_hold)
        self.entry = entry
        self.exit = exit
        self.stop = stop
        self.max_hold = max_hold
        self.max_legs = max_legs
        self.dollar_neutral = dollar_neutral
        self.hedge = None if hedge is None else checks.one_of("hedge", hedge, HEDGES)
        if dollar_neutral and (hedge or self.method not in ("nsga2", "distance")):
            raise ValueError("dollar_neutral needs the method nsga2 or distance, and no hedge.")
        self.significant_only, self.groups, self.costs = (
            significant_only,
            groups,
            Costs.checked(costs),
        )
        self.leverage = checks.positive("leverage", leverage, limits.MAX_LEVERAGE)
        self.rules = BasketRules(max_legs, max_net=0.0 if dollar_neutral else BasketRules.max_net)
        self.effort = checks.positive("effort", effort, limits.MAX_EFFORT)
        self.seed = checks.whole_number("seed", seed, 0)
        self._known: dict[pd.Timestamp, list[Formed]] = {}

    def prepare(self, tickers: pd.Index) -> None:
        if unknown := [t for basket in self.baskets or [] for t in basket if t not in tickers]:
            hint = suggestion(unknown[0], tickers)
            raise DataError(f"The baskets name {listing(unknown)}, not in the market. {hint}")
        if self.groups is not None and tickers.isin([*dict(self.groups)]).sum() < 2:
            raise DataError(f"groups names fewer than two of the tickers ({listing(tickers)}).")

    def resuming(self, result: Backtest) -> Self:
        """A trader that keeps the baskets of an earlier run in the windows which that run formed.

        A search can change its picks when the same prices are rounded or adjusted afresh.
        """
        resumed, legs = copy.copy(self), result.records["legs"].set_index("ticker")
        resumed._known = {}
        for name, formed, p_value, significant in result.records["baskets"].itertuples(index=False):
            weights = legs.loc[legs["basket"] == name, "weight"]
            resumed._known.setdefault(formed, []).append(Formed(weights, p_value, significant))
        return resumed

    def fit(self, past: Market) -> Policy:
        try:
            universe, formed = self._form(past)
        except TooFewTickersError as error:
            return WindowPolicy([], 0, self.trading, [], idle=str(error))
        notes = [note for note in universe.notes if note.startswith("Left out")]
        traded: list[Traded] = []
        for basket in formed:
            legs = "/".join(basket.weights.index)
            if basket.significant or not self.significant_only:
                spread = self._spread(universe, basket.weights)
                if isinstance(spread, str):
                    notes.append(f"Skipped {legs}: {spread}.")
                    continue
                tag = f"{date_label(past.dates[-1])} #{len(traded) + 1} {legs}"
                fitted = basket._replace(weights=pd.Series(spread.weights, basket.weights.index))
                traded.append(Traded(tag, fitted, spread, Stance(self.bands), universe.dates))
        notes += [
            f"Skipped {'/'.join(basket)}: too short a history."
            for basket in self.baskets or []
            if not set(basket) <= set(universe.tickers)
        ]
        idle = (
            ""
            if traded
            else f"No basket was {'significant' if self.significant_only else 'fit to trade'}."
        )
        return WindowPolicy(traded, self.leverage / self.count, self.trading, notes, idle)

    def _form(self, past: Market) -> tuple[Universe, list[Formed]]:
        if known := self._known.get(past.dates[-1]):
            return self._own_legs(past, [basket.weights.index for basket in known]), known
        if self.baskets:
            universe = self._own_legs(past, self.baskets)
            picker: formation.Picker = partial(_given, self.baskets)
            if len(universe.dates) <= 3 * FEWEST_BARS:
                return universe, formation.on_whole_window(universe, picker, [])
        else:
            universe = tradable(Universe.of(past, self.groups, self.costs.rate))
            picker = self._picked
        early = formation.tested(universe, picker, HOLDOUT, FDR, self.seed)
        if self.method == "nsga2":  # the largest leg first, since a hedge explains it by the others
            early = [
                x._replace(weights=x.weights.sort_values(key=abs, ascending=False)) for x in early
            ]
        if self.method == "nsga2" or self.significant_only:
            return universe, early
        return universe, formation.on_whole_window(universe, picker, early)

    def _own_legs(self, past: Market, baskets: Iterable[Iterable[str]]) -> Universe:
        """Just these baskets' tickers, on the dates that they share."""
        named = {ticker for basket in baskets for ticker in basket}
        if not (present := [ticker for ticker in past.tickers if ticker in named]):
            raise TooFewTickersError("No basket's tickers have enough history.")
        return Universe.of(past.select(present).replace(missing="trim"))

    def _picked(self, universe: Universe) -> Baskets:
        if self.method == "cointegration":
            return formation.cointegrated_pairs(universe, self.count)
        if self.method == "distance":
            return formation.closest_pairs(universe, self.count)
        objectives = basket_objectives(DEFAULT_OBJECTIVES)
        return pick(objectives, universe, self.rules, self.count, self.effort, self.seed)[:2]

    def _spread(self, universe: Universe, weights: pd.Series) -> LogSpread | str:
        """The spread to trade, or why there is none."""
        if not set(weights.index) <= set(universe.tickers):
            return "too short a history"
        levels = universe.levels[universe.tickers.get_indexer(weights.index)].T
        spread = LogSpread(levels, weights.to_numpy())
        if not spread.deviation >= 2 * universe.round_trip:
            return "its spread is too narrow"
        if self.hedge == "kalman":
            spread = KalmanSpread(levels)
        elif self.hedge:
            try:
                spread = LogSpread(levels, static_weights(levels, self.hedge))
            except DataError:
                return "a leg is a copy of others"
        elif self.method == "distance":
            spread = RebasedSpread(levels)
        as_given = not self.hedge and any(
            isinstance(x, dict) and list(x) == list(weights.index) for x in self.baskets or []
        )
        return (
            spread if as_given or spread.is_hedged else "its fitted weights are mostly on one side"
        )

    def review(self, result: Backtest, memory: dict[str, Any]) -> PairsBacktest:
        notes = list(dict.fromkeys(memory.get("notes", [])))
        result.notes += [f"In some windows: {note}" for note in notes[:_MOST_NOTES]]
        if len(notes) > _MOST_NOTES:
            result.notes.append(
                f"And {len(notes) - _MOST_NOTES} more such notes, in records['notes']."
            )
        result.records["notes"] = pd.DataFrame({"note": notes})
        return PairsBacktest.of(result, memory.get("baskets", []), self.bands)

    def describe(self) -> str:
        kind = counted(self.count, "basket" if self.method in (None, "nsga2") else "pair")
        source = "given" if self.method is None else f"by {self.method}"
        extras = [f"{self.hedge} hedge"] * bool(self.hedge) + [
            "significant only"
        ] * self.significant_only
        return ", ".join([f"{kind} {source}", *extras])

    def cautions(self) -> list[str]:
        return [_GIVEN] if self.baskets else []


def _given(baskets: list[Given], universe: Universe) -> Baskets:
    """Those whose tickers are all here, with weights fitted by regression where none were given."""
    present = [basket for basket in baskets if all(ticker in universe.tickers for ticker in basket)]
    shape = len(present), max(map(len, baskets))
    legs, weights = np.full(shape, NO_LEG), np.zeros(shape)
    for row, basket in enumerate(present):
        places = legs[row, : len(basket)] = universe.tickers.get_indexer(pd.Index(list(basket)))
        sizes = (
            np.array(list(basket.values()))
            if isinstance(basket, dict)
            else static_weights(universe.levels[places].T, "ols")
        )
        weights[row, : len(basket)] = sizes / np.abs(sizes).sum()
    return legs, weights
