"""Walk a strategy forward: fit on the past, trade the next stretch, and repeat."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from mofin.backtesting.costs import Costs
from mofin.backtesting.engine.simulation import Rules, Simulation
from mofin.backtesting.strategy.base import Strategy
from mofin.backtesting.strategy.baselines import GivenTargets
from mofin.backtesting.strategy.decisions import Decision, Targets, targets_from
from mofin.backtesting.strategy.schedule import Schedule, fit_all
from mofin.core import DataError, checks
from mofin.market import (
    DateLike,
    Market,
    as_dates,
    date_label,
    in_timezone_of,
    period_label,
    positions_between,
)


class NoTargetsError(DataError):
    """A table of target weights has none within the market's dates."""


def rules_for(
    market: Market, costs: Costs, delay: int, capital: float, delist_after: int | None = None
) -> Rules:
    """Check a run's arguments."""
    # One bar accrues nothing, so it needs no calendar.
    periods = market.periods_per_year if len(market) > 1 else 252
    return Rules(
        Costs.checked(costs).terms(periods, delist_after),
        periods,
        checks.whole_number("delay", delay, 0),
        checks.positive("capital", capital),
    )


def unseen_start(market: Market, strategy: Strategy, start: DateLike | None) -> DateLike | None:
    """Where a run may start without trading on bars that the strategy learnt from."""
    if strategy.learnt_until is None:
        return start
    dates = market.dates
    learnt = in_timezone_of(dates, strategy.learnt_until)
    if learnt > dates[-1] or (
        start is not None and dates[positions_between(dates, start, None).start] < learnt
    ):
        raise DataError(
            f"The strategy learnt from bars up to {date_label(learnt)}, so earlier results would "
            "be in sample. Use later bars, or pass in_sample=True."
        )
    return learnt if start is None else start


def walk(
    market: Market,
    strategy: Strategy,
    rules: Rules,
    start: DateLike | None = None,
    *,
    until: int | None = None,
    before_last: Callable[[Simulation], None] | None = None,
    n_jobs: int = 1,
    progress: bool = False,
) -> Simulation:
    """Run to the end, or through the bar `until`. `before_last` precedes the last decision."""
    schedule = Schedule.of(strategy)
    if strategy.margin is not None:
        terms = rules.terms._replace(maintenance=strategy.margin.maintenance)
        rules = rules._replace(terms=terms, margin=strategy.margin)
    first, end = schedule.first_bar(market, start), len(market) if until is None else until + 1
    if isinstance(strategy, GivenTargets):
        return _follow_table(market, strategy.table, rules, first, end)
    bars, asked = schedule.fit_bars(market, first), schedule.decision_bars(market, first)
    stretches = [
        (a, b)
        for a, b in zip(bars.tolist(), [*bars[1:].tolist(), len(market)], strict=True)
        if a < end
    ]
    fitted = fit_all(
        strategy, market, bars[: len(stretches)], rules.terms.patience, n_jobs, progress
    )
    simulation = Simulation(market, first, rules, strategy.flat_at_close)
    for (begin, stop), policy in zip(stretches, fitted, strict=True):
        simulation.advance(begin + 1)
        if simulation.ruined:
            break
        if not (hasattr(policy, "decide") or hasattr(policy, "plan")):
            simulation.decide(begin, policy)
        elif (plan := _plan(policy, schedule, simulation, begin, stop)) is not None:
            simulation.follow(plan)
        else:
            _ask_each_bar(
                policy,
                schedule,
                simulation,
                asked[slice(*np.searchsorted(asked, [begin, min(stop, end)]))].tolist(),
                before_last,
            )
    simulation.advance(end)
    return simulation


def _plan(
    policy: Any, schedule: Schedule, simulation: Simulation, begin: int, stop: int
) -> Targets | None:
    if not hasattr(policy, "plan"):
        return None
    table = policy.plan(schedule.window(simulation.market, begin, stop), simulation.dates[begin])
    if table is None:
        return None
    targets = targets_from(table, simulation.dates, simulation.places)
    return (targets.since(begin) if begin == simulation.first else targets).between(begin, stop)


def _ask_each_bar(
    policy: Any,
    schedule: Schedule,
    simulation: Simulation,
    bars: list[int],
    before_last: Callable[[Simulation], None] | None,
) -> None:
    for bar in bars:
        simulation.advance(bar + 1)
        if simulation.ruined:
            return
        if before_last is not None and bar + 1 == len(simulation.dates):
            before_last(simulation)
        book = simulation.book()
        try:
            decision: Decision = policy.decide(schedule.window(simulation.market, bar), book)
            simulation.decide(bar, decision)
        except Exception as error:
            error.add_note(f"While deciding on {date_label(book.date)}.")
            raise


def _follow_table(
    market: Market, table: pd.DataFrame, rules: Rules, first: int, end: int
) -> Simulation:
    places = {ticker: place for place, ticker in enumerate(market.tickers)}
    targets = targets_from(table, market.dates, places)
    if not len(targets.bars):
        raise NoTargetsError(
            f"No target weights are dated by the end of {period_label(market.dates)}."
        )
    # The run begins with its first decision, or at the start with the decision then in force.
    targets = targets.since(first)
    simulation = Simulation(market, int(targets.bars[0]), rules)
    simulation.follow(targets)
    latest = as_dates(table.index).max()
    if in_timezone_of(market.dates, latest) > market.dates[-1]:
        simulation.notes.append(
            f"Targets dated after the last bar, up to {date_label(latest)}, are not yet in force."
        )
    simulation.advance(end)
    return simulation
