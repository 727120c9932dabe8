"""`backtest`: what a strategy would have earned."""

from dataclasses import asdict
from functools import partial

import numpy as np
import pandas as pd

from mofin.backtesting.baselines import EqualWeight, GivenTargets, as_strategy
from mofin.backtesting.book import Fill
from mofin.backtesting.costs import Costs
from mofin.backtesting.decisions import ByTicker, Hold
from mofin.backtesting.result import Backtest
from mofin.backtesting.schedule import Schedule
from mofin.backtesting.simulation import Rules, Simulation
from mofin.backtesting.strategy import Strategy
from mofin.backtesting.walking import rules_for, walk
from mofin.core.errors import DataError
from mofin.core.text import counted
from mofin.market import Market, MarketLike, as_market
from mofin.market.calendar import DateLike, date_label, period_label
from mofin.market.gaps import long_steps

StrategyLike = Strategy | pd.DataFrame | ByTicker
DEFAULT_COSTS = Costs()


def backtest(
    market: MarketLike,
    strategy: StrategyLike,
    *,
    costs: Costs = DEFAULT_COSTS,
    delay: int = 1,
    capital: float = 1e6,
    start: DateLike | None = None,
    delist_after: int | None = None,
    n_jobs: int = 1,
    progress: bool = False,
) -> Backtest:
    """Trade a strategy through a market, with no sight of later prices.

    Args:
        market: A Market or a DataFrame of prices.
        strategy: A Strategy; a DataFrame of target weights by decision date; or one set of
            weights, restored every month.
        costs: What trading and carrying positions cost.
        delay: A decision at one bar's close trades at the close this many bars later.
        capital: The cash to start with.
        start: Decide nothing before this date. Earlier bars serve as history.
        delist_after: Close an asset at its last price after this many bars without one. Two
            weeks' worth unless given.
        n_jobs: Processes for the fits; −1 means every core. The result is the same.
        progress: Show a bar on stderr.
    """
    from mofin.backtesting.ledger import ACCOUNT

    market, strategy = as_market(market), as_strategy(strategy)
    rules = rules_for(market, costs, delay, capital, delist_after)
    run = walk(market, strategy, rules, start, n_jobs=n_jobs, progress=progress)
    if run.first + 1 == len(market):
        raise DataError(
            f"The first decision falls on the last bar, {date_label(run.dates[-1])}, which leaves "
            "nothing to trade on."
        )
    bars = slice(run.first, run.done)
    dates = run.dates[bars]
    accounts = pd.DataFrame(run.accounts[bars], dates, list(ACCOUNT)).assign(
        risk_free=run.rates[bars]
    )
    events = _events(run)
    return Backtest(
        accounts,
        pd.DataFrame(run.shares[bars], dates, run.tickers, copy=False),
        market.close.iloc[bars],
        pd.DataFrame(run.desk.fills, columns=list(Fill._fields)),
        events,
        name=strategy.describe(),
        settings={
            "costs": asdict(costs),
            "delay": rules.delay,
            "capital": rules.capital,
            "periods_per_year": rules.periods_per_year,
            "delist_after": rules.terms.patience,
            "strategy": f"{type(strategy).__module__.partition('.')[0]}.{type(strategy).__name__}",
            "recipe": strategy.recipe(),
        },
        facts=_facts(run, strategy, costs),
        notes=[*market.notes, *strategy.cautions(), *_cautions(run, events)],
        make_baselines=partial(_baselines, market, run.first, run.done, rules),
    )


def _baselines(market: Market, first: int, stop: int, rules: Rules) -> pd.DataFrame:
    """The equity of equal weight under the same rules, and of the benchmark if there is one."""
    run = walk(market.bars(first, stop), EqualWeight(), rules)
    table = pd.DataFrame({"equal weight": run.accounts[:, 0]}, run.dates)
    if market.benchmark is not None:
        prices = market.benchmark.ffill().iloc[first:stop]
        if (
            prices.notna().all()
            and market.benchmark.iloc[first:stop].iloc[-rules.terms.patience :].notna().any()
        ):
            table[f"{prices.name} (benchmark)"] = rules.capital * prices / prices.iloc[0]
    return table


def _events(run: Simulation) -> pd.DataFrame:
    holds = [
        (e.bar, "hold", e.decision.reason) for e in run.entries if isinstance(e.decision, Hold)
    ]
    rows = holds + [(bar, "cancelled", reason) for bar, reason in run.desk.cancelled]
    rows += _unfilled(run)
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


def _facts(run: Simulation, strategy: Strategy, costs: Costs) -> dict[str, str]:
    schedule, delay = Schedule.of(strategy), run.rules.delay
    traded = run.dates[run.first : run.done]
    facts = {"Strategy": strategy.describe()}
    if schedule.history and not isinstance(strategy, GivenTargets):
        first_fit = schedule.window(run.market, run.first).dates
        facts["Fitted"] = f"{schedule.describe()}; first on {period_label(first_fit)}"
    elif schedule.every != "never":
        facts["Rebalanced"] = schedule.describe().partition(",")[0]
    when = f"{counted(delay, 'bar')} after each decision" if delay else "at the deciding close"
    return facts | {
        "Judged on": f"{counted(len(traded) - 1, 'return')} from {period_label(traded)}",
        "Trades": when,
        "Costs": costs.describe(),
    }


def _cautions(run: Simulation, events: pd.DataFrame) -> list[str]:
    cautions = []
    if run.rules.delay == 0:
        cautions.append("With no delay, trades fill at the very close that the decision has seen.")
    if holes := int(long_steps(run.dates[run.first :]).sum()):
        gaps = counted(holes, "long hole")
        cautions.append(
            f"The dates have {gaps}. Each counts as one bar, which distorts the figures."
        )
    for kind, group in events.groupby("kind"):
        when, reason = date_label(group["date"].iloc[0]), group["reason"].iloc[0]
        count = f"{len(group):,} in all, first on " if len(group) > 1 else ""
        cautions.append(f"{str(kind).capitalize()} ({count}{when}): {reason}")
    return cautions
