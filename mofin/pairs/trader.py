"""`Trader`: form baskets on one window, trade them through the next, and repeat."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from mofin.backtesting import DEFAULT_COSTS, Backtest, Costs, DailyBars, Policy, Strategy
from mofin.core import (
    DataError,
    Note,
    NoteKind,
    checks,
    counted,
    groups_by_ticker,
    kind_of,
    limits,
    listing,
    prefixed,
    suggestion,
)
from mofin.market import DateLike, Market, date_label, in_timezone_of, is_priced
from mofin.pairs.baskets import DEFAULT_MAX_NET, Formation, FormedBasket
from mofin.pairs.formation.constraints import DEFAULT_MAX_LEGS, BasketConstraints
from mofin.pairs.formation.given import read_baskets
from mofin.pairs.formation.holdout import MIN_BARS_TO_TEST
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
_TWO_YEARS = DailyBars(504, fewest=MIN_BARS_TO_TEST)
_SIX_MONTHS = DailyBars(126, fewest=6)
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
            to, rows of a scan, or a Front or rows of it.
        chosen_until: The last bar that helped to choose `baskets`. A backtest starts there, and
            refuses earlier bars unless `in_sample`. Scans and fronts bring their own.
        count: How many baskets to trade. With `baskets` it is their number.
        formation: The bars that baskets are formed on: 504 if they are daily, and fitted to other
            sizes of bar, unless given.
        trading: The bars that they are then traded for: 126 if they are daily, and so on.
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
        chosen_until: DateLike | None = None,
        count: int = 10,
        formation: int = _TWO_YEARS,
        trading: int = _SIX_MONTHS,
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
        self._chosen_until = None
        if baskets is None:
            if chosen_until is not None:
                raise ValueError("chosen_until is the date of your own baskets. Give those too.")
            self.method = checks.one_of("method", method or _DEFAULT_METHOD, FORMATION_METHODS)
            self.count = checks.whole_number("count", count, 1, MAX_BASKETS)
        elif method is None and groups is None:
            self.baskets, self._chosen_until = read_baskets(baskets, chosen_until)
            self.count = len(self.baskets)
        else:
            raise ValueError("Give baskets, or a method and groups to find them by, not both.")
        self.learnt_until = self._chosen_until
        self.significant_only = significant_only
        self.max_legs = max_legs
        self.dollar_neutral = dollar_neutral
        self.groups = groups
        self.costs = Costs.checked(costs)
        self.effort = checks.positive("effort", effort, limits.MAX_EFFORT)
        self.seed = checks.whole_number("seed", seed, 0)
        formation_method = self._formation_method()

        checks.whole_number("formation", formation, formation_method.min_bars)
        checks.whole_number("trading", trading, 2)
        self.formation = formation
        self.trading = trading
        self._set_schedule()

        self.entry = entry
        self.exit = exit
        self.stop = stop
        self.max_hold = max_hold
        self._trading_rule()  # which checks those four
        self.hedge = None if hedge is None else checks.one_of("hedge", hedge, HEDGES)
        if dollar_neutral and (hedge or not formation_method.can_be_dollar_neutral):
            raise ValueError("dollar_neutral needs the method nsga2 or distance, and no hedge.")
        self.leverage = checks.positive("leverage", leverage, limits.MAX_LEVERAGE)
        self._resumed_formations: list[Formation] = []

    @property
    def chosen_until(self) -> str | None:
        """The last bar that helped to choose its given baskets, as it is saved."""
        return None if self._chosen_until is None else self._chosen_until.isoformat()

    @property
    def searches(self) -> bool:
        """Whether its method searches, and so heeds `max_legs` and `effort`."""
        return self._formation_method().searches

    def for_run(self, periods_per_year: float, delist_after: int | None = None) -> Self:
        bound = super().for_run(periods_per_year, delist_after)
        bound._set_schedule()
        return bound

    def prepare(self, tickers: pd.Index) -> None:
        named = [ticker for basket in self.baskets or [] for ticker in basket]
        unknown = [ticker for ticker in named if ticker not in tickers]
        if unknown:
            hint = suggestion(unknown[0], tickers)
            raise DataError(f"The baskets name {listing(unknown)}, not in the market. {hint}")
        if self.groups is not None and tickers.isin([*groups_by_ticker(self.groups)]).sum() < 2:
            raise DataError(f"groups names fewer than two of the tickers ({listing(tickers)}).")

    def resuming(self, result: Backtest) -> Self:
        """Return a trader that keeps an earlier run's baskets, in the windows that it formed.

        A search can change its picks when the same prices are rounded or adjusted afresh. If that
        run began in sample, this trader may too.

        Args:
            result: That run's backtest, fresh or loaded.
        """
        resumed = copy.copy(self)
        resumed._resumed_formations = PairsRecords.read(result).formations()
        dates = pd.DatetimeIndex(result.equity.index)
        if self.learnt_until is not None and dates[0] < in_timezone_of(dates, self.learnt_until):
            # Its positions follow from those bars, though its next orders use no hindsight.
            resumed.learnt_until = None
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
        for legs in method.required:
            if absent := [ticker for ticker in legs if ticker not in past.close.columns]:
                notes.append(_skipped(legs, _lack_of_prices(absent)))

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
        if not self.baskets:
            return []
        if self._chosen_until is None:
            return [_GIVEN]
        when = date_label(self._chosen_until)
        notes: list[str] = []
        if self.learnt_until is None:
            text = f"The run that this follows traded the bars up to {when} that chose its baskets."
            notes.append(Note(text, NoteKind.HINDSIGHT))
        if self.significant_only:
            text = f"The bars up to {when} chose these baskets, so a test on them passes too often."
            notes.append(Note(text, NoteKind.METHOD))
        return notes

    def _set_schedule(self) -> None:
        self.lookback = self.formation - 1
        self.every = self.trading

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
            return GivenBaskets(config, self.baskets or [], self._chosen_until)
        return FORMATION_METHODS[self.method](config)

    def _trading_rule(self) -> TradingRule:
        return Bands(self.entry, self.exit, self.stop, self.max_hold)

    def _form(self, method: FormationMethod, past: Market) -> tuple[Universe, list[FormedBasket]]:
        """Return a window's tickers and baskets: a resumed run's own, or else the method's."""
        resumed = self._resumed_formation(past)
        if resumed is None:
            universe = method.universe(past)
            return universe, method.form(universe)
        universe = Universe.of_legs(past, [basket.tickers for basket in resumed.baskets])
        # The run left out the bars that any of its tickers lacked, and not only these legs.
        return universe.on_dates(resumed.dates), resumed.baskets

    def _resumed_formation(self, past: Market) -> Formation | None:
        """Return the resumed run's formation of a window, if it has one.

        That ends on the last bar that all tickers shared, which is not the window's last on a
        weekend or in a halt.
        """
        stretch = past.close.iloc[-self.trading :]
        complete_bars = np.flatnonzero(is_priced(stretch.to_numpy()).all(axis=1))
        possible_ends = stretch.index[complete_bars.max(initial=0) :]
        fitting = [found for found in self._resumed_formations if found.dates[-1] in possible_ends]
        return fitting[-1] if fitting else None

    def _spread(self, method: FormationMethod, universe: Universe, basket: FormedBasket) -> Spread:
        """Return the spread to trade, or raise _UntradableBasketError."""
        if absent := [ticker for ticker in basket.tickers if ticker not in universe.tickers]:
            raise _UntradableBasketError(_lack_of_prices(absent))
        log_prices = universe.log_prices_of(basket.tickers)
        weights = basket.weights.to_numpy()
        if not LogSpread(log_prices, weights).deviation >= universe.min_spread_volatility:
            raise _UntradableBasketError("its spread is too narrow for the trader's costs")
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


def _lack_of_prices(tickers: Iterable[str]) -> str:
    return f"too short a history, or no recent price, for {listing(tickers)}"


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
