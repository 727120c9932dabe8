"""What a strategy wants done with a real account, after the last bar."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.backtesting.engine.simulation import Rules, Simulation
from mofin.backtesting.engine.walk_forward import unseen_start, walk
from mofin.backtesting.strategy.base import Strategy
from mofin.backtesting.strategy.baselines import ConstantMix
from mofin.backtesting.strategy.decisions import Hold, Order
from mofin.backtesting.strategy.schedule import Schedule, fit_all
from mofin.core import DataError, Floats, listing
from mofin.market import DateLike, Market, closing_bars, date_label

# Between rebalances, an account that would trade less than this share of itself is left alone.
_NEAR_ENOUGH = 0.02
_MOST_ROUNDED = 0.1


class Account(NamedTuple):
    """Holdings in the adjusted shares that strategies count in, cash, and their total value."""

    shares: Floats
    cash: float
    equity: float
    units: Floats  # the adjusted shares in one real share


class Intent(NamedTuple):
    """Target weights, or else adjusted shares to trade, with a reason for each asset."""

    weights: Floats | None
    shares: Floats
    reasons: list[str]
    notes: list[str]


def intent(
    market: Market,
    strategy: Strategy,
    account: Account,
    rules: Rules,
    start: DateLike | None,
    n_jobs: int,
    progress: bool,
) -> Intent:
    """Walk the strategy up to the last bar, and let it decide there on the real account."""
    start = unseen_start(market, strategy, start)
    cautions = strategy.order_cautions(market)
    strategy, start = _shortcut(market, strategy, start, rules.terms.patience)
    run = _replay(market, strategy, account, rules, start, n_jobs, progress)
    decided = int(run.targets[-1].bars[-1]) if run.targets else -1
    later = [entry for entry in run.entries if entry.bar > decided]
    notes = run.notes + cautions
    if later and isinstance(hold := later[-1].decision, Hold):
        notes.append(f"It held on {date_label(run.dates[later[-1].bar])}: {hold.reason}")
    if run.margin_calls and run.margin_calls[-1] > decided:
        called = date_label(run.dates[run.margin_calls[-1]])
        notes.append(f"A margin call on {called} sold everything, until its next decision.")
    nothing, size = np.zeros(len(account.shares)), len(account.shares)
    if decided < 0 or not all(isinstance(entry.decision, Hold) for entry in later):
        due = _due_orders(run, account, clear_up=strategy.forgets)
        return due._replace(notes=notes + due.notes)
    if strategy.flat_at_close and _closes_next(run.dates):
        return Intent(nothing, nothing, ["flat at close"] * size, notes)
    if decided + 1 == run.done or run.awaits_prices:
        return Intent(run.targets[-1].weights[:, -1], nothing, ["rebalance"] * size, notes)
    if strategy.reads_holdings and account.shares.any():
        notes.append("It trades from your own holdings, and only on its rebalancing dates.")
        return Intent(None, nothing, [""] * size, notes)
    prices = run.book().prices.fillna(0).to_numpy()
    drifted = run.shares[-1] * prices / run.equity[-1]
    if np.abs(drifted - account.shares * prices / account.equity).sum() < _NEAR_ENOUGH:
        return Intent(None, nothing, [""] * size, notes)
    if strategy.margin is not None:
        drifted = strategy.margin.allowed(drifted)
    reason = f"as held since {date_label(run.dates[decided])}"
    return Intent(drifted, nothing, [reason] * size, notes)


def _closes_next(dates: pd.DatetimeIndex) -> bool:
    """Whether the next bar will be the day's last, going by the day before."""
    closing = closing_bars(dates)
    if closing[-1] or not closing.any():
        return False
    close = dates[closing][-1]
    following = dates[-1] + pd.Series(dates[-100:]).diff().median()
    return bool(following - dates[-1].normalize() >= close - close.normalize())


def _shortcut(
    market: Market, strategy: Strategy, start: DateLike | None, patience: int
) -> tuple[Strategy, DateLike | None]:
    """Skip the fits that cannot matter to the last bar."""
    schedule = Schedule.of(strategy)
    bars = schedule.fit_bars(market, schedule.first_bar(market, start)).tolist()
    if len(bars) > 1 and strategy.forgets:
        return strategy, market.dates[bars[-2]]
    if len(bars) > 1:
        (latest,) = fit_all(strategy, market, np.array(bars[-1:]), patience)
        if isinstance(latest, pd.Series | dict):
            held = ConstantMix(latest, every="never")
            held.margin, held.flat_at_close = strategy.margin, strategy.flat_at_close
            return held, market.dates[bars[-1]]
    return strategy, start


def _replay(
    market: Market,
    strategy: Strategy,
    account: Account,
    rules: Rules,
    start: DateLike | None,
    n_jobs: int,
    progress: bool,
) -> Simulation:
    asked = False

    def adopt(run: Simulation) -> None:
        nonlocal asked
        asked = True
        run.adopt(account.shares, account.cash)

    def walked(capital: float) -> Simulation:
        funded = rules._replace(capital=capital)
        return walk(
            market, strategy, funded, start, before_last=adopt, n_jobs=n_jobs, progress=progress
        )

    run = walked(rules.capital)
    if run.ruined:
        raise DataError(f"The strategy was ruined on {date_label(run.dates[run.done - 1])}.")
    if asked and not strategy.forgets:
        # A policy may remember amounts of money, such as a peak, so its past must lead up to the
        # size of the real account.
        scaled = walked(rules.capital * account.equity / run.equity[-1])
        run = run if scaled.ruined else scaled
    return run


def _due_orders(run: Simulation, account: Account, clear_up: bool) -> Intent:
    """The net of the waiting orders. With `clear_up`, shares that no position explains go too."""
    prices, held = run.book().prices.fillna(0).to_numpy(), account.shares
    stray = run.adopt(held, account.cash)
    wanted, reasons, notes = np.zeros(len(held)), ["no longer held"] * len(held), []
    for order, shares in run.desk.upcoming(held):
        lost = np.abs(np.fmod(shares, account.units)) @ prices
        if (
            isinstance(order, Order)
            and np.count_nonzero(shares) > 1
            and lost > _MOST_ROUNDED * np.abs(shares) @ prices
        ):
            notes.append(
                f"Skipped {order.tag or 'an order'}: whole shares would leave it unhedged."
            )
            continue
        wanted += shares
        for asset in np.flatnonzero(shares).tolist():
            reasons[asset] = f"{order.reason} {order.tag}".strip()
    if clear_up:
        # Rounding within a position that stays open is not worth a trade.
        stays_open = np.abs(held - stray + wanted) > 1e-6
        wanted -= np.where(
            stays_open & (np.abs(stray) * prices < _NEAR_ENOUGH / 4 * account.equity), 0, stray
        )
    if (lacking := (run.shares[-1] != 0) & (held == 0) & (wanted == 0)).any():
        notes.append(
            f"The strategy already holds {listing(run.tickers[lacking])}, and you do not. No order "
            "joins a position midway."
        )
    return Intent(None, wanted, reasons, notes)
