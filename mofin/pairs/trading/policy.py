"""Trades every formation's baskets in one book."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from mofin.backtesting import Book, Decision, Hold, Policy
from mofin.core import Floats
from mofin.market import Market, is_priced
from mofin.pairs.baskets import is_hedged
from mofin.pairs.trading.cohort import Cohort, TradedBasket
from mofin.pairs.trading.exposure import ExposureLimits
from mofin.pairs.trading.order_list import Addition, OrderList
from mofin.pairs.trading.rules import Exit, Rule
from mofin.pairs.trading.sizing import Sizing

_MEMORY_KEY = "pairs"
_PLAIN_EXIT = Exit("exit")
_OUT_OF_STEP = Exit("out of step", armed=False)


@dataclass(frozen=True)
class TradingConfig:
    """A trader's settings that bear on trading.

    Attributes:
        rule: Says what position to hold.
        sizing: Balances the sides of each entry.
        limits: On the netted book.
        min_gain: An entry must expect to gain this many times its costs.
        bars: The length of a trading window.
        overlap: How many formations trade at once.
        close_at_end: Whether positions are closed when their window ends.
    """

    rule: Rule
    sizing: Sizing
    limits: ExposureLimits
    min_gain: float
    bars: int
    overlap: int
    close_at_end: bool


@dataclass
class TradingLog:
    """What a trader's policies keep from one formation to the next, and for its results.

    Attributes:
        cohorts: Every formation so far that has baskets.
        live: Those of them that still follow some.
        open: The baskets that have a position, by tag.
        notes: The tickers and baskets that each window left out.
        columns: The position of each of the market's tickers.
        unprofitable_signals: How often an entry was passed over as not worth its costs.
        history: The closes before the run's first bar, which its first baskets were formed on.
    """

    cohorts: list[Cohort] = field(default_factory=list)
    live: list[Cohort] = field(default_factory=list)
    open: dict[str, TradedBasket] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    columns: dict[str, int] = field(default_factory=dict)
    unprofitable_signals: int = 0
    history: pd.DataFrame | None = None

    @classmethod
    def kept_in(cls, memory: dict[str, Any]) -> "TradingLog":
        """Return a run's log, which starts empty.

        Args:
            memory: The run's `book.memory`.
        """
        if _MEMORY_KEY not in memory:
            memory[_MEMORY_KEY] = cls()
        log: TradingLog = memory[_MEMORY_KEY]
        return log


class BookPolicy(Policy):
    """Adds one formation to the book, and then trades the whole book until the next.

    Args:
        cohort: The new baskets, or None if there are none.
        config: How to trade.
        notes: What the formation left out.
        hold_reason: Why there are no baskets, if there are none.
    """

    def __init__(
        self,
        cohort: Cohort | None,
        config: TradingConfig,
        notes: Sequence[str] = (),
        hold_reason: str | None = None,
    ) -> None:
        self._cohort = cohort
        self._config = config
        self._notes = notes
        self._hold_reason = hold_reason
        self._has_started = False

    def decide(self, past: Market, book: Book) -> Decision:
        log = TradingLog.kept_in(book.memory)
        if log.history is None:
            log.columns = {ticker: column for column, ticker in enumerate(past.tickers)}
            log.history = past.close.iloc[:-1]
        prices = past.close.to_numpy()[-1]
        if past.members is not None:  # so no basket opens with a leaver. The engine closes others.
            prices = np.where(past.members.to_numpy()[-1], prices, np.nan)
        bar = _Bar(self._config, log, book, prices)
        if not self._has_started:
            self._has_started = True
            bar.start_formation(self._cohort)
            log.notes.extend(self._notes)
            if self._hold_reason is not None:
                bar.orders.orders.append(Hold(self._hold_reason))
        bar.trade()
        return bar.orders.orders


class _Bar:
    """The decisions of one bar."""

    def __init__(self, config: TradingConfig, log: TradingLog, book: Book, prices: Floats) -> None:
        self._config = config
        self._log = log
        self._book = book
        self._prices = np.where(is_priced(prices), prices, np.nan)
        self.orders = OrderList(book, log.columns)
        self._wishes: list[tuple[TradedBasket, float, Addition]] = []
        self._live_tags = self.orders.pending_tags.union(book.positions)
        self._ended_tags: set[str] = set()
        self._lost_positions: dict[str, float] = {}

    def start_formation(self, cohort: Cohort | None) -> None:
        """End the windows whose time is up, and add a new one."""
        config = self._config
        log = self._log
        # A position may outlive its window by as long again.
        last_age = config.overlap if config.close_at_end else 2 * config.overlap
        for earlier in log.live:
            earlier.later_formations += 1
            if earlier.later_formations >= last_age:
                self._ended_tags.update(traded.tag for traded in earlier.followed)
                earlier.follow([], log.columns)
        for tag in sorted(self._ended_tags & self._live_tags):
            self.orders.close(tag, "window ended")
        for tag in self._ended_tags:
            log.open.pop(tag, None)
        if cohort is not None:
            cohort.follow(cohort.baskets, log.columns)
            log.cohorts.append(cohort)
            log.live.append(cohort)

    def trade(self) -> None:
        """Move every basket on by a bar, and order what the rule and the limits call for."""
        log = self._log
        self._reconcile()
        for traded in log.open.values():
            traded.state.bars_held += 1
        log_prices = np.log(self._prices)
        for cohort in log.live:
            self._follow_rule(cohort, log_prices)
        log.live = [cohort for cohort in log.live if cohort.followed]

        limits = self._config.limits
        ordered = self.orders.add([addition for *_, addition in self._wishes], limits)
        for (traded, target, _), is_ordered in zip(self._wishes, ordered, strict=True):
            if is_ordered:
                self._set_position(traded, target)
        if self.orders.breaks(limits):
            tags = [tag for tag, traded in log.open.items() if self._can_trade(traded)]
            for tag in self.orders.trim(tags, limits) if tags else []:
                self._stand_down(log.open[tag])

    def _reconcile(self) -> None:
        """Follow what the account did without a signal."""
        log = self._log
        for tag in log.open.keys() - self._live_tags:
            # Its entry was cancelled, a leg delisted, or a real account does not hold it.
            self._lost_positions[tag] = log.open[tag].state.position
            self._stand_down(log.open[tag])
        for traded in [traded for traded in log.open.values() if self._is_reversed(traded)]:
            self._close(traded, _OUT_OF_STEP)
        leftovers = self._live_tags - log.open.keys() - self.orders.pending_tags - self._ended_tags
        for tag in sorted(leftovers):
            self.orders.close(tag, "a leg resumed")

    def _is_reversed(self, traded: TradedBasket) -> bool:
        """A reduction overshoots if margin takes the position, or cuts its entry, first."""
        shares = self.orders.shares_of(traded.tag, traded.state.tickers[0])
        return shares * traded.first_leg_entered < 0

    def _follow_rule(self, cohort: Cohort, log_prices: Floats) -> None:
        config = self._config
        has_ended = cohort.later_formations >= config.overlap
        if has_ended:
            still_open = [traded for traded in cohort.followed if traded.state.position]
            if len(still_open) < len(cohort.followed):
                cohort.follow(still_open, self._log.columns)
        if not cohort.followed:
            return
        if not cohort.bars:  # only now is the account's size known
            for traded in cohort.followed:
                traded.state.cost += traded.impact * math.sqrt(traded.size * self._book.equity)
        would_close_at_once = config.close_at_end and cohort.bars + 1 == config.bars
        may_add = not (has_ended or would_close_at_once)
        rule = config.rule
        for traded, z in cohort.observe(self._book.date, log_prices):
            state = traded.state
            position = state.position
            target = rule.target_without_z(state) if math.isnan(z) else rule.target(z, state)
            if state.position != position:
                name = type(rule).__name__
                raise ValueError(f"{name}.target must return a position, not set basket.position.")
            if self._lost_positions and traded.tag in self._lost_positions:
                target = self._reversal_of_lost(traded, z)
            if target != position:
                self._move(traded, z, target, may_add)

    def _reversal_of_lost(self, traded: TradedBasket, z: float) -> float:
        """A lost position is not joined midway. If it would now turn round, that is a new one."""
        if math.isnan(z):
            return 0.0
        lost = self._lost_positions[traded.tag]
        target = self._config.rule.target(z, replace(traded.state, position=lost))
        return float(target) if isinstance(target, Real) and float(target) * lost < 0 else 0.0

    def _move(self, traded: TradedBasket, z: float, target: float | Exit, may_add: bool) -> None:
        """Order a reduction at once, and note any wish to add."""
        state = traded.state
        if isinstance(target, Exit):
            self._close(traded, target)
            return
        if not (isinstance(target, Real | np.bool_) and math.isfinite(target)):
            raise ValueError(
                f"{type(self._config.rule).__name__}.target gave {target!r}. Return a position, "
                "which is basket.position to leave it as it is, or an Exit."
            )
        target = float(target)
        if state.position * target <= 0:
            self._close(traded, _PLAIN_EXIT)
        elif abs(target) < abs(state.position):
            self.orders.reduce(traded.tag, target / state.position, "resize")
            state.position = target
            return
        if target and may_add and self._is_worth_its_costs(traded, z):
            addition = self._addition(traded, target)
            if addition is not None:
                self._wishes.append((traded, target, addition))

    def _is_worth_its_costs(self, traded: TradedBasket, z: float) -> bool:
        config = self._config
        state = traded.state
        if not (config.min_gain and state.cost):
            return True
        gain = state.gain_per_z * config.rule.expected_move(z, state)
        if gain >= config.min_gain * state.cost:
            return True
        self._log.unprofitable_signals += 1
        return False

    def _addition(self, traded: TradedBasket, target: float) -> Addition | None:
        """Shares are set at entry. A position that grows keeps their proportions."""
        state = traded.state
        if state.position:
            shares = self.orders.scaled(traded.tag, target / state.position - 1)
            return Addition(traded.tag, shares, "resize") if shares else None
        weights = traded.spread.weights
        if traded.spread.reads_legs and traded.must_stay_hedged and not is_hedged(weights):
            state.armed = False
            return None
        balanced = self._config.sizing.balanced(weights, state)
        if balanced is None or not traded.size or not self._can_trade(traded):
            return None
        amounts = target * traded.size * self._book.equity * balanced / self._prices_of(traded)
        traded.first_leg_entered = float(amounts[0])
        return Addition(
            traded.tag, dict(zip(state.tickers, amounts.tolist(), strict=True)), "entry"
        )

    def _close(self, traded: TradedBasket, exit: Exit) -> None:
        if traded.state.position:
            self.orders.close(traded.tag, exit.reason)
            self._set_position(traded, 0.0)
            traded.state.armed = exit.armed

    def _stand_down(self, traded: TradedBasket) -> None:
        self._set_position(traded, 0.0)
        traded.state.armed = False

    def _set_position(self, traded: TradedBasket, position: float) -> None:
        if not traded.state.position:
            traded.state.bars_held = 0
        traded.state.position = position
        if position:
            self._log.open[traded.tag] = traded
        else:
            self._log.open.pop(traded.tag, None)

    def _prices_of(self, traded: TradedBasket) -> Floats:
        return self._prices[[self._log.columns[ticker] for ticker in traded.state.tickers]]

    def _can_trade(self, traded: TradedBasket) -> bool:
        return not math.isnan(self._prices_of(traded).sum())
