"""What a strategy wants done with a real account, after the last bar."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from mofin.backtesting.config import BacktestConfig
from mofin.backtesting.engine.fitting import fit_all
from mofin.backtesting.engine.simulation import Simulation, periods_per_year_of
from mofin.backtesting.engine.walk_forward import out_of_sample_start, walk_forward
from mofin.backtesting.events import EventKind
from mofin.backtesting.live.share_orders import (
    Account,
    Adoption,
    adopt,
    is_worth_a_trade,
    net_orders,
)
from mofin.backtesting.strategy.base import Strategy
from mofin.backtesting.strategy.baselines import ConstantMix
from mofin.backtesting.strategy.decisions import Compromise, Hold
from mofin.backtesting.strategy.schedule import Schedule
from mofin.core import DataError, Floats, Note, NoteKind, checks
from mofin.market import DateLike, Market, closing_bars, date_label, listed_at_end

# Between rebalances, an account that would trade less than this share of itself is left alone.
_NEAR_ENOUGH = 0.02
_LEAST_IDLE = 0.001  # of the account, in spare cash, that is worth a note
_BARS_FOR_STEP = 100  # the recent bars that show how long one is


@dataclass(frozen=True)
class TradeToWeights:
    """The account should be brought to a target.

    Attributes:
        weights: (assets,).
        reason: Why.
    """

    weights: Floats
    reason: str


@dataclass(frozen=True)
class TradeShares:
    """The account should make some trades, which may be none.

    Attributes:
        shares: Adjusted shares to buy, or to sell if negative: (assets,).
        reasons: Why, for each asset.
    """

    shares: Floats
    reasons: list[str]


Intent = TradeToWeights | TradeShares


def reconcile(
    market: Market,
    strategy: Strategy,
    account: Account,
    config: BacktestConfig,
    start: DateLike | None,
    n_jobs: int,
    progress: bool,
) -> tuple[Intent, list[str]]:
    """Walk a strategy up to the last bar, and let it decide there on a real account.

    Args:
        market: The prices, up to the latest close.
        strategy: What is being followed.
        account: What is really held.
        config: The rules that the strategy runs under, its margin included.
        start: When the user began to follow it.
        n_jobs: Processes for the fits; −1 means every core.
        progress: Show a bar on stderr.

    Returns:
        What to do, and notes on it.
    """
    start = out_of_sample_start(market, strategy, start)
    cautions = [*strategy.cautions(), *strategy.order_cautions(market)]
    strategy, start = _skip_old_fits(market, strategy, config, start, cautions)
    replay = partial(
        _replay, market, strategy, config=config, start=start, n_jobs=n_jobs, progress=progress
    )
    run, adoption = replay(account)
    notes = list(cautions)

    target_bar = int(run.targets[-1].bars[-1]) if run.targets else -1
    since_target = [logged for logged in run.log if logged.bar > target_bar]
    if since_target and isinstance(hold := since_target[-1].decision, Hold):
        when = date_label(run.dates[since_target[-1].bar])
        notes.append(Note(f"It held on {when}: {hold.reason}", NoteKind.EVENT))
    if target_bar in run.compromises:
        notes.append(_on_compromise(run.dates[target_bar], run.compromises[target_bar]))
    if run.margin_calls and run.margin_calls[-1] > target_bar:
        when = date_label(run.dates[run.margin_calls[-1]])
        text = f"A margin call on {when} sold everything, until its next decision."
        notes.append(Note(text, NoteKind.EVENT))

    ordered_shares = any(not isinstance(logged.decision, Hold) for logged in since_target)
    if ordered_shares or not run.targets:
        adoption = adoption or adopt(run, account)
        if strategy.forgets:
            run, adoption = _with_strays_sold(replay, run, adoption, account)
        wanted, reasons = net_orders(run, account, adoption, strategy.forgets, notes)
        if not wanted.any():
            notes += _on_idle_cash(run, account, "The strategy has no order for it now.")
        intent: Intent = TradeShares(wanted, reasons)
    else:
        own_positions = partial(_own_positions, market, strategy, account, run, target_bar)
        intent = _follow_target(run, strategy, account, target_bar, own_positions, notes)
    return _without_leavers(intent, run, account), [*run.notes, *run.notes_on_members(), *notes]


def _with_strays_sold(
    replay: Callable[[Account], tuple[Simulation, Adoption | None]],
    run: Simulation,
    adoption: Adoption,
    account: Account,
) -> tuple[Simulation, Adoption]:
    """Decide again without the holdings that these orders close, which must not use up a limit."""
    sold = adoption.strays * is_worth_a_trade(adoption.strays, run.marks, account.equity)
    if not sold.any():
        return run, adoption
    cleared = account._replace(
        shares=account.shares - sold, cash=account.cash + float(sold @ run.marks)
    )
    run, again = replay(cleared)
    again = again or adopt(run, cleared)
    return run, again._replace(strays=again.strays + sold)


def _without_leavers(intent: Intent, run: Simulation, account: Account) -> Intent:
    """Whatever is no member at the last bar is sold now, even between rebalancing dates."""
    if run.leavers is None:
        return intent
    is_outside = run.leavers.outsiders(run.done - 1)
    if isinstance(intent, TradeToWeights):
        return replace(intent, weights=np.where(is_outside, 0.0, intent.weights))
    is_outside = is_outside & (run.marks > 0)  # there is no market for a worthless one
    reasons = [
        EventKind.LEFT.value if has_left else reason
        for has_left, reason in zip(is_outside, intent.reasons, strict=True)
    ]
    return TradeShares(np.where(is_outside, -account.shares, intent.shares), reasons)


def _on_compromise(date: pd.Timestamp, reason: str) -> Note:
    return Note(f"Compromise ({date_label(date)}): {reason}", NoteKind.EVENT)


def _follow_target(
    run: Simulation,
    strategy: Strategy,
    account: Account,
    target_bar: int,
    own_positions: Callable[[], Floats | None],
    notes: list[str],
) -> Intent:
    """What to do for a strategy whose last decision was target weights."""
    assets = len(account.shares)
    nothing = TradeShares(np.zeros(assets), [""] * len(account.shares))
    if strategy.flat_at_close and _next_bar_closes_the_day(run.dates):
        return TradeToWeights(np.zeros(assets), "flat at close")
    rebalance = TradeToWeights(run.targets[-1].weights[:, -1], "rebalance")
    may_differ = strategy.stays_near_holdings and account.shares.any()
    decides_anew = may_differ and not (strategy.reads_holdings or strategy.band)
    if target_bar + 1 == run.done or (run.awaits_prices and not decides_anew):
        return rebalance
    if (strategy.reads_holdings or strategy.band) and account.shares.any():
        text = "It trades from your own holdings, and only on its rebalancing dates."
        notes.append(Note(text, NoteKind.METHOD))
        notes += _on_idle_cash(run, account, "It waits for the next rebalancing date.")
        return nothing
    drifted = run.last_shares * run.marks / run.equity[-1]
    held = account.shares * run.marks / account.equity
    if may_differ and (run.awaits_prices or np.abs(drifted - held).sum() >= _NEAR_ENOUGH):
        if (own := own_positions()) is not None:
            drifted = own
        elif run.awaits_prices:
            return rebalance
    if np.abs(drifted - held).sum() < _NEAR_ENOUGH:
        why = (
            f"The account is within {_NEAR_ENOUGH:.0%} of the strategy's positions, so it waits "
            "for the next rebalancing date."
        )
        notes += _on_idle_cash(run, account, why)
        return nothing
    if run.config.margin is not None:
        drifted = run.config.margin.allowed(drifted)
    return TradeToWeights(drifted, f"as held since {date_label(run.dates[target_bar])}")


def _own_positions(
    market: Market, strategy: Strategy, account: Account, run: Simulation, target_bar: int
) -> Floats | None:
    """What the last decision makes of the real account, as it has drifted since: (assets,).

    An account that traded on that decision gets back what it holds. None if the decision no longer
    stands, or cannot be taken on this account.
    """
    if run.margin_calls and run.margin_calls[-1] > target_bar:
        return None
    past = market.bars(0, target_bar + 1)
    prices = past.close.ffill().iloc[-1].fillna(0.0).to_numpy()
    equity = account.cash + float(account.shares @ prices)
    if equity <= 0:
        return None
    as_then = account._replace(equity=equity)
    decided, _ = _replay(past, strategy, as_then, run.config, past.dates[-1], 1, False)
    if not decided.targets:
        return None
    weights = decided.targets[-1].weights[:, -1]
    values = weights * np.divide(run.marks, prices, out=np.zeros(len(prices)), where=prices > 0)
    growth = 1 + values.sum() - weights.sum()
    delist_after = run.config.bars_to_delist(periods_per_year_of(market))
    is_listed = listed_at_end(market.close.to_numpy(), delist_after)
    return np.where(is_listed, values / growth, 0.0) if growth > 0 else None


def _on_idle_cash(run: Simulation, account: Account, why: str) -> list[str]:
    """A note on any cash, such as a deposit, beyond the share that the strategy itself keeps."""
    invested = run.last_shares @ run.marks / run.equity[-1]
    idle = account.cash - (1 - invested) * account.equity
    is_hedged = invested < np.abs(run.last_shares) @ run.marks / run.equity[-1] / 2
    if is_hedged or idle < _LEAST_IDLE * account.equity:  # its cash says nothing of its size
        return []
    return [Note(f"Cash of about {idle:,.0f} is not invested. {why}", NoteKind.METHOD)]


def _next_bar_closes_the_day(dates: pd.DatetimeIndex) -> bool:
    """Whether the next bar will be the day's last, going by the day before."""
    is_closing = closing_bars(dates)
    if is_closing[-1] or not is_closing.any():
        return False
    last_close = dates[is_closing][-1]
    next_bar = dates[-1] + pd.Series(dates[-_BARS_FOR_STEP:]).diff().median()
    return bool(next_bar - dates[-1].normalize() >= last_close - last_close.normalize())


def _skip_old_fits(
    market: Market,
    strategy: Strategy,
    config: BacktestConfig,
    start: DateLike | None,
    notes: list[str],
) -> tuple[Strategy, DateLike | None]:
    """A strategy and a start that give the same last decision, with as few fits as can."""
    schedule = Schedule.of(strategy)
    fit_bars = schedule.fit_bars(market, schedule.first_bar(market, start))
    if len(fit_bars) == 1:
        return strategy, start
    if strategy.forgets:
        if strategy.replayed_fits is None:
            return strategy, start
        count = checks.whole_number("replayed_fits", strategy.replayed_fits, 1)
        return strategy, market.dates[fit_bars[-count:][0]]
    if strategy.band or strategy.reads_holdings:
        return strategy, start
    delist_after = config.bars_to_delist(periods_per_year_of(market))
    (latest,) = fit_all(strategy, market, fit_bars[-1:], delist_after)
    if isinstance(latest, Compromise):
        notes.append(_on_compromise(market.dates[fit_bars[-1]], latest.reason))
        latest = latest.weights
    if not isinstance(latest, pd.Series | dict):
        return strategy, start
    held = ConstantMix(latest, every="never")
    held.flat_at_close = strategy.flat_at_close
    return held, market.dates[fit_bars[-1]]


def _replay(
    market: Market,
    strategy: Strategy,
    account: Account,
    config: BacktestConfig,
    start: DateLike | None,
    n_jobs: int,
    progress: bool,
) -> tuple[Simulation, Adoption | None]:
    """Walk forward, with the real account put in just before any decision at the last bar."""

    def walk_with(capital: float) -> tuple[Simulation, Adoption | None]:
        adoption = None

        def put_in(run: Simulation) -> None:
            nonlocal adoption
            adoption = adopt(run, account)
            if strategy.forgets:  # orders that still wait for a price were sized for the replay
                run.orders.scale_waiting(adoption.scale)

        funded = replace(config, capital=capital)
        run = walk_forward(
            market, strategy, funded, start, before_last=put_in, n_jobs=n_jobs, progress=progress
        )
        return run, adoption

    has_impact = config.costs.has_impact
    capital = account.equity if has_impact else config.capital
    run, adoption = walk_with(capital)
    if run.ruined:
        raise DataError(f"The strategy was ruined on {date_label(run.dates[run.done - 1])}.")
    remembers_money = adoption is not None and strategy.remembers_money
    weighs_impact = has_impact and run.follows_fitted_policies
    if (remembers_money or weighs_impact) and not strategy.forgets:
        # A policy may remember amounts of money, such as a peak, or trade less in a large account,
        # so its past must lead up to the size of the real one.
        scaled, scaled_adoption = walk_with(capital * account.equity / run.equity[-1])
        if not scaled.ruined:
            return scaled, scaled_adoption
    return run, adoption
