"""Walk a strategy forward: fit on the past, trade the next stretch, and repeat."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mofin.backtesting.config import BacktestConfig
from mofin.backtesting.engine.fitting import Fits, fit_all
from mofin.backtesting.engine.simulation import Simulation, periods_per_year_of
from mofin.backtesting.engine.stale_prices import frozen_prices, notes_on_stale_prices, stale_by_bar
from mofin.backtesting.strategy.base import Strategy, is_policy
from mofin.backtesting.strategy.baselines import GivenTargets
from mofin.backtesting.strategy.schedule import Schedule
from mofin.backtesting.strategy.targets import Targets, targets_from
from mofin.core import DataError, Note, NoteKind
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


def resolved_config(config: BacktestConfig, market: Market, strategy: Strategy) -> BacktestConfig:
    """Return a configuration with what it left open filled in.

    Args:
        config: As the user gave it.
        market: Its size of bar gives the default of `delist_after`.
        strategy: Its own margin applies if the configuration has none.
    """
    return replace(
        config,
        margin=config.margin or strategy.margin,
        delist_after=config.bars_to_delist(periods_per_year_of(market)),
    )


def out_of_sample_start(
    market: Market, strategy: Strategy, start: DateLike | None
) -> DateLike | None:
    """Return where a run may start without trading on bars that the strategy learnt from.

    Args:
        market: The prices.
        strategy: One that comes ready fitted says in `learnt_until` what it has seen.
        start: The start that was asked for, if any.

    Raises:
        DataError: If that start, or the whole market, is in sample.
    """
    if strategy.learnt_until is None:
        return start
    dates = market.dates
    learnt_until = in_timezone_of(dates, strategy.learnt_until)
    if learnt_until > dates[-1] or (
        start is not None and dates[positions_between(dates, start, None).start] < learnt_until
    ):
        raise in_sample_error(market, strategy)
    return learnt_until if start is None else start


def in_sample_error(market: Market, strategy: Strategy) -> DataError:
    """Return the refusal to trade on bars that a strategy learnt from.

    Args:
        market: The prices.
        strategy: One that comes ready fitted.
    """
    assert strategy.learnt_until is not None
    learnt_until = date_label(in_timezone_of(market.dates, strategy.learnt_until))
    return DataError(
        f"The strategy learnt from prices up to {learnt_until}, so earlier results would be in "
        "sample. Use later prices. For a backtest, you may instead pass in_sample=True."
    )


def walk_forward(
    market: Market,
    strategy: Strategy,
    config: BacktestConfig,
    start: DateLike | None = None,
    *,
    until: int | None = None,
    before_last: Callable[[Simulation], None] | None = None,
    n_jobs: int = 1,
    progress: bool = False,
) -> Simulation:
    """Return the simulation of a strategy that is fitted on its schedule and trades in between.

    Args:
        market: The prices, history included.
        strategy: What to run.
        config: The rules to run it under.
        start: Decide nothing before this date.
        until: The last bar to run, if not the market's last.
        before_last: Called just before a policy decides at the market's last bar.
        n_jobs: Processes for the fits; −1 means every core.
        progress: Show a bar on stderr.
    """
    config = resolved_config(config, market, strategy)
    strategy = strategy.for_run(periods_per_year_of(market), config.delist_after)
    end = len(market) if until is None else until + 1
    if isinstance(strategy, GivenTargets):
        first = Schedule.of(strategy).first_bar(market, start)
        return _follow_table(market, strategy.table, config, first, end)
    fits = fit_on_schedule(market, strategy, start, end, n_jobs, progress)
    with closing(fits.fitted):
        return trade_fits(market, strategy, config, fits, before_last)


def fit_on_schedule(
    market: Market,
    strategy: Strategy,
    start: DateLike | None,
    end: int,
    n_jobs: int = 1,
    progress: bool = False,
) -> Fits:
    """Return a strategy's fits, on each date of its schedule.

    Args:
        market: The prices, history included.
        strategy: As `for_run` gave it.
        start: Fit nothing before this date.
        end: Fit only on the bars before this one.
        n_jobs: Processes for the fits; −1 means every core.
        progress: Show a bar on stderr.
    """
    assert strategy.delist_after is not None
    schedule = Schedule.of(strategy)
    first = schedule.first_bar(market, start)
    bars = schedule.fit_bars(market, first)
    stops = np.append(bars[1:], len(market))
    bars = bars[bars < end]
    stale_at = stale_by_bar(schedule, market, bars)
    return Fits(
        first=first,
        end=end,
        bars=bars,
        stops=stops[: len(bars)],
        fitted=fit_all(strategy, market, bars, strategy.delist_after, n_jobs, progress, stale_at),
        is_frozen=frozen_prices(market, stale_at),
        notes=list(notes_on_stale_prices(market, stale_at, len(bars))),
    )


def trade_fits(
    market: Market,
    strategy: Strategy,
    config: BacktestConfig,
    fits: Fits,
    before_last: Callable[[Simulation], None] | None = None,
) -> Simulation:
    """Return the simulation that follows each of a strategy's fits until the next.

    Args:
        market: The prices, history included.
        strategy: As `for_run` gave it.
        config: As `resolved_config` gave it.
        fits: What `fit_on_schedule` gave.
        before_last: Called just before a policy decides at the market's last bar.
    """
    schedule = Schedule.of(strategy)
    decision_bars = schedule.decision_bars(market, fits.first)
    simulation = Simulation(market, fits.first, config, strategy.flat_at_close, fits.is_frozen)
    simulation.notes += fits.notes
    stretches = zip(fits.bars.tolist(), fits.stops.tolist(), fits.fitted, strict=False)
    for begin, stop, fitted in stretches:
        simulation.advance(begin + 1)
        if simulation.ruined:
            break
        simulation.follows_fitted_policies |= schedule.fits and is_policy(fitted)
        if not is_policy(fitted):
            simulation.decide(begin, fitted)  # type: ignore[arg-type]
        elif (plan := _plan(fitted, schedule, simulation, begin, stop)) is not None:
            if begin == fits.bars[0]:
                plan = plan.since(begin)
            plan = plan.between(begin, stop)
            # With a fit, `every` says when to fit, and the policy may decide at any bar.
            simulation.follow(plan if schedule.fits else plan.sampled_at(decision_bars))
        else:
            low, high = np.searchsorted(decision_bars, [begin, min(stop, fits.end)])
            bars = decision_bars[low:high].tolist()
            _ask_each_bar(fitted, schedule, simulation, bars, before_last)
    simulation.advance(fits.end)
    return simulation


def _plan(
    policy: Any, schedule: Schedule, simulation: Simulation, begin: int, stop: int
) -> Targets | None:
    """The targets of a whole stretch, if the policy can give them at once."""
    if not hasattr(policy, "plan"):
        return None
    table = policy.plan(schedule.window(simulation.market, begin, stop), simulation.dates[begin])
    return None if table is None else targets_from(table, simulation.dates, simulation.columns)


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
            simulation.decide(bar, policy.decide(schedule.window(simulation.market, bar), book))
        except Exception as error:
            error.add_note(f"While deciding on {date_label(book.date)}.")
            raise


def _follow_table(
    market: Market, table: pd.DataFrame, config: BacktestConfig, first: int, end: int
) -> Simulation:
    columns = {ticker: column for column, ticker in enumerate(market.tickers)}
    targets = targets_from(table, market.dates, columns)
    if not len(targets.bars):
        raise NoTargetsError(
            f"No target weights are dated by the end of {period_label(market.dates)}."
        )
    # The run begins with its first decision, or at the start with the decision then in force.
    targets = targets.since(first)
    simulation = Simulation(market, int(targets.bars[0]), config)
    simulation.follow(targets)
    latest = as_dates(table.index).max()
    if in_timezone_of(market.dates, latest) > market.dates[-1]:
        text = (
            f"Targets dated after the last price, up to {date_label(latest)}, are not yet in force."
        )
        simulation.notes.append(Note(text, NoteKind.METHOD))
    simulation.advance(end)
    return simulation
