"""`Trader`: form baskets on one window, trade them through the next, and repeat."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import pandas as pd

from mofin.backtesting import DEFAULT_COSTS, Backtest, Costs, Policy, Strategy
from mofin.core import (
    DataError,
    Note,
    NoteKind,
    checks,
    counted,
    kind_of,
    limits,
    listing,
    prefixed,
    suggestion,
)
from mofin.market import Market, date_label
from mofin.pairs.baskets import DEFAULT_MAX_NET, FormedBasket
from mofin.pairs.formation.constraints import DEFAULT_MAX_LEGS, BasketConstraints
from mofin.pairs.formation.given import as_baskets
from mofin.pairs.formation.methods import (
    FORMATION_METHODS,
    FormationConfig,
    FormationMethod,
    GivenBaskets,
)
from mofin.pairs.formation.ranking import MAX_BASKETS
from mofin.pairs.records import PairsRecords
from mofin.pairs.results import PairsBacktest
from mofin.pairs.trading.hedges import DependentLegsError
from mofin.pairs.trading.policy import TradedBasket, TradingLog, WindowPolicy
from mofin.pairs.trading.rules import Bands, TradingRule
from mofin.pairs.trading.sizing import EqualSizing
from mofin.pairs.trading.spreads import HEDGES, LogSpread, Spread
from mofin.pairs.universe import Groups, TooFewTickersError, Universe

_DEFAULT_METHOD = "nsga2"
_MAX_WINDOW_NOTES = 3
_TOO_SHORT = "too short a history"
_GIVEN = Note(
    "The baskets were given. If these bars helped to choose them, all results are in sample.",
    NoteKind.HINDSIGHT,
)


class _UntradableBasketError(Exception):
    """A formed basket must be skipped. The message says why."""


class Trader(Strategy):
    """A walk-forward portfolio of pairs or baskets.

    Args:
        method: "nsga2", the default, picks as `select` does, "cointegration" the best pairs of a
            `scan`, and "distance" the pairs whose rebased prices stayed closest.
        baskets: Your own, in place of a method: weights by ticker, lists of tickers to fit weights
            to, rows of a scan, or a Front.
        count: How many baskets to trade. With `baskets` it is their number.
        formation: The bars that baskets are formed on.
        trading: The bars that they are then traded for.
        entry: Open a position when |z| reaches this.
        exit: Close it when z is back within this of the mean. A negative level lies past the mean.
        stop: Close it when |z| reaches this. None never stops.
        max_hold: Close it after this many bars.
        hedge: Refit the weights on the whole window by "ols", "tls" or "johansen", or let them
            adapt by "kalman". Unless given, the method's own weights are traded.
        significant_only: Trade only baskets that pass the test on the window's last third.
        leverage: Each position opens at `leverage` / `count` of equity, gross.
        max_legs: The most tickers in a basket that "nsga2" finds, from 2 to 6.
        dollar_neutral: Hold as much short as long. It needs "nsga2" or "distance", and no hedge.
        groups: The group of each ticker, such as its sector. A basket stays within one.
        costs: Decide which spreads are too narrow to trade. The backtest's own are what is paid.
        effort: Scales the work, and the time, of each search by "nsga2".
        seed: Of the search and the test. The same seed gives the same baskets.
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
        max_legs: int = DEFAULT_MAX_LEGS,
        dollar_neutral: bool = False,
        groups: Groups | None = None,
        costs: Costs = DEFAULT_COSTS,
        effort: float = 1.0,
        seed: int = 0,
    ) -> None:
        self.baskets = None
        self.method = None
        if baskets is None:
            self.method = checks.one_of("method", method or _DEFAULT_METHOD, FORMATION_METHODS)
            self.count = checks.whole_number("count", count, 1, MAX_BASKETS)
        elif method is None and groups is None:
            self.baskets = as_baskets(baskets)
            self.count = len(self.baskets)
        else:
            raise ValueError("Give baskets, or a method and groups to find them by, not both.")
        self.significant_only = significant_only
        self.max_legs = max_legs
        self.dollar_neutral = dollar_neutral
        self.groups = groups
        self.costs = Costs.checked(costs)
        self.effort = checks.positive("effort", effort, limits.MAX_EFFORT)
        self.seed = checks.whole_number("seed", seed, 0)
        formation_method = self._formation_method()

        self.formation = checks.whole_number("formation", formation, formation_method.min_bars)
        self.trading = checks.whole_number("trading", trading, 2)
        super().__init__(lookback=self.formation - 1, every=self.trading)

        self.entry = entry
        self.exit = exit
        self.stop = stop
        self.max_hold = max_hold
        self._trading_rule()  # which checks those four
        self.hedge = None if hedge is None else checks.one_of("hedge", hedge, HEDGES)
        if dollar_neutral and (hedge or not formation_method.can_be_dollar_neutral):
            raise ValueError("dollar_neutral needs the method nsga2 or distance, and no hedge.")
        self.leverage = checks.positive("leverage", leverage, limits.MAX_LEVERAGE)
        self._resumed_formations: dict[pd.Timestamp, list[FormedBasket]] = {}

    def prepare(self, tickers: pd.Index) -> None:
        named = [ticker for basket in self.baskets or [] for ticker in basket]
        unknown = [ticker for ticker in named if ticker not in tickers]
        if unknown:
            hint = suggestion(unknown[0], tickers)
            raise DataError(f"The baskets name {listing(unknown)}, not in the market. {hint}")
        if self.groups is not None and tickers.isin([*dict(self.groups)]).sum() < 2:
            raise DataError(f"groups names fewer than two of the tickers ({listing(tickers)}).")

    def resuming(self, result: Backtest) -> Self:
        """Return a trader that keeps an earlier run's baskets, in the windows that it formed.

        A search can change its picks when the same prices are rounded or adjusted afresh.

        Args:
            result: That run's backtest, fresh or loaded.
        """
        resumed = copy.copy(self)
        resumed._resumed_formations = PairsRecords.read(result).formations()
        return resumed

    def fit(self, past: Market) -> Policy:
        method = self._formation_method()
        try:
            universe, formed = self._form(method, past)
        except TooFewTickersError as error:
            return self._policy([], [], hold_reason=str(error))
        if self.significant_only:
            formed = [basket for basket in formed if basket.significant]

        notes = _exclusions(universe, past)
        traded: list[TradedBasket] = []
        for basket in formed:
            try:
                spread = self._spread(method, universe, basket)
            except _UntradableBasketError as error:
                notes.append(_skipped(basket.tickers, str(error)))
                continue
            tag = f"{date_label(past.dates[-1])} #{len(traded) + 1} {'/'.join(basket.tickers)}"
            hedged = replace(basket, weights=pd.Series(spread.weights, basket.weights.index))
            traded.append(TradedBasket(tag, hedged, spread, universe.dates))
        notes += [_skipped(tickers, _TOO_SHORT) for tickers in method.unavailable(universe)]

        if traded:
            return self._policy(traded, notes)
        wanted = "significant" if self.significant_only else "fit to trade"
        return self._policy([], notes, hold_reason=f"No basket was {wanted}.")

    def review(self, result: Backtest, memory: dict[str, Any]) -> PairsBacktest:
        log = TradingLog.kept_in(memory)
        rule = self._trading_rule()
        distinct_notes = list(dict.fromkeys(log.notes))
        PairsRecords.of(log.baskets, distinct_notes, rule).write(result)
        result.notes += _window_notes(distinct_notes)
        result.facts["Rules"] = rule.describe()
        result.facts["Significant"] = _significance_fact([entry.basket for entry in log.baskets])
        return PairsBacktest.like(result)

    def describe(self) -> str:
        source = "given" if self.method is None else f"by {self.method}"
        parts = [f"{counted(self.count, self._formation_method().noun)} {source}"]
        if self.hedge:
            parts.append(f"{self.hedge} hedge")
        if self.significant_only:
            parts.append("significant only")
        return ", ".join(parts)

    def cautions(self) -> list[str]:
        return [_GIVEN] if self.baskets else []

    def _formation_method(self) -> FormationMethod:
        max_net = 0.0 if self.dollar_neutral else DEFAULT_MAX_NET
        config = FormationConfig(
            count=self.count,
            significant_only=self.significant_only,
            constraints=BasketConstraints(self.max_legs, max_net=max_net),
            groups=self.groups,
            cost_rate=self.costs.rate,
            effort=self.effort,
            seed=self.seed,
        )
        if self.method is None:
            return GivenBaskets(config, self.baskets or [])
        return FORMATION_METHODS[self.method](config)

    def _trading_rule(self) -> TradingRule:
        return Bands(self.entry, self.exit, self.stop, self.max_hold)

    def _form(self, method: FormationMethod, past: Market) -> tuple[Universe, list[FormedBasket]]:
        """Return a window's tickers and baskets: a resumed run's own, or else the method's."""
        resumed = self._resumed_formations.get(past.dates[-1])
        if resumed:
            return Universe.of_legs(past, [basket.tickers for basket in resumed]), resumed
        universe = method.universe(past)
        return universe, method.form(universe)

    def _spread(self, method: FormationMethod, universe: Universe, basket: FormedBasket) -> Spread:
        """Return the spread to trade, or raise _UntradableBasketError."""
        if not universe.has(basket.tickers):
            raise _UntradableBasketError(_TOO_SHORT)
        log_prices = universe.log_prices_of(basket.tickers)
        weights = basket.weights.to_numpy()
        if not LogSpread(log_prices, weights).deviation >= universe.min_spread_volatility:
            raise _UntradableBasketError("its spread is too narrow")
        make_spread = method.spread_type if self.hedge is None else HEDGES[self.hedge]
        try:
            spread = make_spread(log_prices, weights)
        except DependentLegsError as error:
            raise _UntradableBasketError("a leg is a copy of others") from error
        is_as_given = self.hedge is None and method.has_users_weights(basket)
        if not (spread.is_hedged or is_as_given):
            raise _UntradableBasketError("its fitted weights are mostly on one side")
        return spread

    def _policy(
        self, traded: list[TradedBasket], notes: list[str], hold_reason: str | None = None
    ) -> WindowPolicy:
        sizing = EqualSizing(self.leverage / self.count)
        return WindowPolicy(traded, self._trading_rule(), sizing, self.trading, notes, hold_reason)


def _exclusions(universe: Universe, past: Market) -> list[str]:
    """Return what a window left out. The market's own notes are in the backtest already."""
    own_notes = [note for note in universe.notes if note not in past.notes]
    return [note for note in own_notes if kind_of(note) is NoteKind.EXCLUSION]


def _skipped(tickers: Iterable[str], reason: str) -> Note:
    return Note(f"Skipped {'/'.join(tickers)}: {reason}.", NoteKind.EXCLUSION)


def _window_notes(notes: list[str]) -> list[Note]:
    """Return the first few notes of a run's windows, and where to find the rest."""
    shown = [prefixed("In some windows: ", note) for note in notes[:_MAX_WINDOW_NOTES]]
    hidden = len(notes) - len(shown)
    if hidden:
        text = f"And {hidden} more such notes, in records['notes']."
        shown.append(Note(text, NoteKind.EXCLUSION))
    return shown


def _significance_fact(baskets: list[FormedBasket]) -> str:
    significant = sum(basket.significant for basket in baskets)
    tested = sum(basket.is_tested for basket in baskets)
    return f"{significant} of {counted(len(baskets), 'basket')}, {tested} of which were tested"
