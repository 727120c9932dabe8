"""What a reader should be told about a run: its events, how it was made, and cautions."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.backtesting.engine.simulation import Simulation
from mofin.backtesting.events import EventKind
from mofin.backtesting.strategy.base import Strategy
from mofin.backtesting.strategy.decisions import Hold
from mofin.backtesting.strategy.schedule import Schedule
from mofin.core import Note, NoteKind, bar_size, counted, in_calendar_words, listing
from mofin.market import (
    date_label,
    in_timezone_of,
    is_priced,
    listed_at_end,
    long_gaps,
    period_label,
)
from mofin.reporting import risk_free_fact


class _Event(NamedTuple):
    bar: int
    kind: EventKind
    reason: str


def events_of(run: Simulation) -> pd.DataFrame:
    """Return everything of an `EventKind` that happened: its `date`, `kind` and `reason`.

    Args:
        run: A finished simulation.
    """
    events = sorted(_events(run))
    columns = {
        "date": run.dates[np.array([event.bar for event in events], np.intp)],
        "kind": np.array([event.kind.value for event in events], object),
        "reason": np.array([event.reason for event in events], object),
    }
    return pd.DataFrame(columns, copy=False)


def _events(run: Simulation) -> Iterator[_Event]:
    for logged in run.log:
        if isinstance(logged.decision, Hold):
            yield _Event(logged.bar, EventKind.HOLD, logged.decision.reason)
    for bar, reason in run.compromises.items():
        yield _Event(bar, EventKind.COMPROMISE, reason)
    for bar, reason in run.orders.cancelled:
        yield _Event(bar, EventKind.CANCELLED, reason)
    yield from _unfilled_targets(run)
    yield from _silences(run)
    for bar, asset in [] if run.leavers is None else run.leavers.sales:
        price = run.market.close.to_numpy()[bar, asset]
        reason = f"{run.tickers[asset]} was no longer a member, and was closed at {price:.6g}."
        yield _Event(bar, EventKind.LEFT, reason)
    for bar in run.margin_calls:
        reason = "The maintenance margin was breached, so every position was sold."
        yield _Event(bar, EventKind.MARGIN_CALL, reason)
    if run.ruined:
        yield _Event(run.done - 1, EventKind.RUIN, "Equity reached zero, which ended the run.")


def _silences(run: Simulation) -> Iterator[_Event]:
    """What became of positions whose price stopped."""
    close = run.market.close
    for bar, asset in run.delistings():
        last = close.iloc[: bar + 1, asset].dropna()
        if last.iloc[-1] == 0:
            reason = f"{last.name} fell to a price of zero, and was written off."
        elif _was_frozen(run, bar, asset):
            reason = (
                f"{last.name} had stood at {last.iloc[-1]:.6g} since {_last_move(last)}, and was "
                "closed at that price. A real delisting may pay less."
            )
        else:
            reason = (
                f"{last.name} had no price after {date_label(last.index[-1])}, and was closed at "
                f"that one, {last.iloc[-1]:.6g}. A real delisting may pay less."
            )
        yield _Event(bar, EventKind.DELISTED, reason)
    for halt in run.held_halts:
        prices = close.iloc[: halt.resumes + 1, halt.asset].dropna()
        if _was_frozen(run, halt.sold, halt.asset):
            silence = f"no new price between {_last_move(prices.iloc[:-1])}"
        else:
            silence = f"no price between {date_label(prices.index[-2])}"
        reason = (
            f"{prices.name} had {silence} and {date_label(prices.index[-1])}. It was held "
            f"throughout, and moved {prices.iloc[-1] / prices.iloc[-2] - 1:+.1%}."
        )
        yield _Event(halt.resumes, EventKind.HALT, reason)


def _was_frozen(run: Simulation, bar: int, asset: int) -> bool:
    return run.is_frozen is not None and bool(run.is_frozen[bar, asset])


def _last_move(prices: pd.Series) -> str:
    return date_label(prices.index[prices != prices.shift()][-1])


def _unfilled_targets(run: Simulation) -> Iterator[_Event]:
    """Targets for assets that had no price in all the time that they could wait for one."""
    close = run.market.close.to_numpy()
    for asset in run.gappy_assets.tolist():
        decided = [targets.bars[targets.weights[asset] != 0] for targets in run.targets]
        due = np.concatenate([np.empty(0, np.intp), *decided]) + run.config.delay
        due = due[due < run.done]
        prices_before = np.append(0, np.cumsum(is_priced(close[:, asset])))
        deadline = np.minimum(due + run.delist_after, len(close))
        missed = due[prices_before[deadline] == prices_before[due]]
        if len(missed):
            reason = f"{run.tickers[asset]} had no price for {counted(len(missed), 'target')}."
            yield _Event(int(missed[0]), EventKind.UNFILLED, reason)


def facts_of(run: Simulation, strategy: Strategy) -> dict[str, str]:
    """Return which bars fitted the strategy, which judged it, and under what rules.

    Args:
        run: A finished simulation.
        strategy: What it ran.
    """
    schedule = Schedule.of(strategy)
    config = run.config
    facts = {"Strategy": strategy.describe()}
    timing = in_calendar_words(schedule.describe_timing(), run.periods_per_year)
    if schedule.min_history and schedule.fits:
        first_window = period_label(schedule.window(run.market, run.first).dates)
        facts["Fitted"] = f"{timing}, on {schedule.describe_window()}; first on {first_window}"
    elif schedule.every not in ("never", 1):
        # A fitted policy trades between its fits, so for it the schedule is not one of trades.
        trades_between = run.follows_fitted_policies and strategy.band is None
        facts["Fitted" if trades_between else "Rebalanced"] = timing
    if strategy.band is not None:
        facts["Band"] = f"trades only if a weight is over {strategy.band * 100:g} points off target"
    traded = run.dates[run.first : run.done]
    facts["Judged on"] = f"{counted(len(traded) - 1, 'return')} from {period_label(traded)}"
    if config.delay:
        facts["Trades"] = (
            f"{bar_size(run.periods_per_year).counted(config.delay)} after each decision"
        )
    else:
        facts["Trades"] = "at the deciding close"
    facts["Costs"] = config.costs.describe()
    if config.margin is not None:
        facts["Margin"] = config.margin.describe()
    rates = run.rates[run.first + 1 : run.done]
    rate = float(rates.mean()) * run.periods_per_year if len(rates) else 0.0
    return facts | risk_free_fact(rate, is_given=run.market.has_risk_free)


def cautions_of(run: Simulation, strategy: Strategy, events: pd.DataFrame) -> list[str]:
    """Return notes on whatever might mislead a reader of the result.

    Args:
        run: A finished simulation.
        strategy: What it ran.
        events: What `events_of` gave.
    """
    return [
        *run.market.notes,
        *strategy.cautions(),
        *run.notes,
        *run.notes_on_members(),
        *_cautions_on_method(run, strategy),
        *_summaries_of(events),
    ]


def _cautions_on_method(run: Simulation, strategy: Strategy) -> Iterator[Note]:
    learnt = strategy.learnt_until
    if learnt is not None and run.dates[run.first] < in_timezone_of(run.dates, learnt):
        text = f"In sample: the strategy learnt from the prices up to {date_label(learnt)}."
        yield Note(text, NoteKind.HINDSIGHT)
    schedule = Schedule.of(strategy)
    first_fit = schedule.fit_bars(run.market, run.first)[0]
    unpriced = ~listed_at_end(run.market.close.to_numpy()[: first_fit + 1], run.delist_after)
    if schedule.fits and schedule.every == "never" and unpriced.any():
        text = f"At its only fit there was no price for {listing(run.tickers[unpriced])}."
        yield Note(text, NoteKind.EXCLUSION)
    if not run.last_shares.any() and not run.shares.any():  # the first test is quick
        yield Note("The strategy never traded.", NoteKind.EVENT)
    if run.config.delay == 0:
        text = "With no delay, trades fill at the very close that the decision has seen."
        yield Note(text, NoteKind.HINDSIGHT)
    if holes := int(long_gaps(run.dates[run.first :]).sum()):
        text = (
            f"The dates have {counted(holes, 'long hole')}. Each counts as one "
            f"{bar_size(run.periods_per_year).noun}, which distorts the figures."
        )
        yield Note(text, NoteKind.DATA)


def _summaries_of(events: pd.DataFrame) -> Iterator[Note]:
    """A note for each kind of event, with the first of that kind."""
    if events.empty:
        return
    for kind, group in events.groupby("kind"):
        when = date_label(group["date"].iloc[0])
        if len(group) > 1:
            when = f"{len(group):,} in all, first on {when}"
        yield Note(f"{str(kind).capitalize()} ({when}): {group['reason'].iloc[0]}", NoteKind.EVENT)
