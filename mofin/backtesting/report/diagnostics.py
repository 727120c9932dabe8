"""What a reader should be told about a run: its events, how it was made, and cautions."""

import numpy as np
import pandas as pd

from mofin.backtesting.costs import Costs
from mofin.backtesting.engine.order_queue import MARGIN_CALL
from mofin.backtesting.engine.simulation import Simulation
from mofin.backtesting.strategy.base import Strategy
from mofin.backtesting.strategy.decisions import Hold
from mofin.backtesting.strategy.schedule import Schedule
from mofin.core import counted, listing
from mofin.market import date_label, in_timezone_of, long_gaps, period_label


def events_of(run: Simulation) -> pd.DataFrame:
    """Holds, cancelled orders, unfilled targets, margin calls and ruin, by date."""
    holds = [
        (e.bar, "hold", e.decision.reason) for e in run.entries if isinstance(e.decision, Hold)
    ]
    rows = holds + [(bar, "cancelled", reason) for bar, reason in run.desk.cancelled]
    called = "The maintenance ratio was breached, so every position was sold."
    rows += _unfilled(run) + [(bar, MARGIN_CALL, called) for bar in run.margin_calls]
    if run.ruined:
        rows.append((run.done - 1, "ruin", "Equity reached zero, which ended the run."))
    table = pd.DataFrame(sorted(rows), columns=["date", "kind", "reason"])
    return table.assign(date=run.dates[table["date"].to_numpy(int)])


def _unfilled(run: Simulation) -> list[tuple[int, str, str]]:
    """Targets for assets that had no price in all the time that they could wait for one."""
    prices, patience = run.market.close.to_numpy(), run.rules.terms.patience
    rows = []
    for asset in np.flatnonzero(np.isnan(prices.sum(axis=0))).tolist():
        wanted = [targets.bars[targets.weights[asset] != 0] for targets in run.targets]
        due = np.concatenate([np.empty(0, np.intp), *wanted]) + run.rules.delay
        due = due[due < run.done]
        quotes = np.append(0, np.cumsum(prices[:, asset] > 0))
        missed = due[quotes[np.minimum(due + patience, len(prices))] == quotes[due]]
        if len(missed):
            reason = f"{run.tickers[asset]} had no price for {counted(len(missed), 'target')}."
            rows.append((int(missed[0]), "unfilled", reason))
    return rows


def facts_of(run: Simulation, strategy: Strategy, costs: Costs) -> dict[str, str]:
    """Which bars fitted the strategy, which judged it, and under what rules."""
    schedule, delay = Schedule.of(strategy), run.rules.delay
    traded = run.dates[run.first : run.done]
    facts = {"Strategy": strategy.describe()}
    if schedule.history and schedule.fits:
        first_fit = schedule.window(run.market, run.first).dates
        facts["Fitted"] = f"{schedule.describe()}; first on {period_label(first_fit)}"
    elif schedule.every not in ("never", 1):
        facts["Rebalanced"] = schedule.describe().partition(",")[0]
    when = f"{counted(delay, 'bar')} after each decision" if delay else "at the deciding close"
    return facts | {
        "Judged on": f"{counted(len(traded) - 1, 'return')} from {period_label(traded)}",
        "Trades": when,
        "Costs": costs.describe(),
        **({} if strategy.margin is None else {"Margin": strategy.margin.describe()}),
    }


def cautions_of(run: Simulation, strategy: Strategy, events: pd.DataFrame) -> list[str]:
    """Whatever might mislead."""
    cautions = [*run.market.notes, *strategy.cautions(), *run.notes]
    schedule, unpriced = Schedule.of(strategy), run.market.close.iloc[run.first].isna()
    if (learnt := strategy.learnt_until) is not None and run.dates[run.first] < in_timezone_of(
        run.dates, learnt
    ):
        cautions.append(f"In sample: the strategy learnt from the bars up to {date_label(learnt)}.")
    if schedule.fits and schedule.every == "never" and unpriced.any():
        cautions.append(f"At its only fit there was no price for {listing(run.tickers[unpriced])}.")
    if not run.shares[run.done - 1].any() and not run.shares.any():
        cautions.append("The strategy never traded.")
    if run.rules.delay == 0:
        cautions.append("With no delay, trades fill at the very close that the decision has seen.")
    if holes := int(long_gaps(run.dates[run.first :]).sum()):
        gaps = counted(holes, "long hole")
        cautions.append(
            f"The dates have {gaps}. Each counts as one bar, which distorts the figures."
        )
    for kind, group in events.groupby("kind"):
        when, reason = date_label(group["date"].iloc[0]), group["reason"].iloc[0]
        count = f"{len(group):,} in all, first on " if len(group) > 1 else ""
        cautions.append(f"{str(kind).capitalize()} ({count}{when}): {reason}")
    return cautions
