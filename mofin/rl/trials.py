"""Many agents on one stretch of bars, through the real ledger, side by side."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mofin.backtesting import PerformanceMetrics
from mofin.core import Floats
from mofin.market import Market
from mofin.objectives import BaseObjective
from mofin.pareto import Axis, axes_of
from mofin.rl.acting import Planning, still_trading
from mofin.rl.agent import Agent
from mofin.rl.episodes import Episodes
from mofin.rl.scoring import Played, Scorer, Turnover, account_objectives


class Trial(NamedTuple):
    """A row per account, and for `returns` a column."""

    scores: Floats
    details: pd.DataFrame
    returns: pd.DataFrame


def judges_of(aims: Sequence[Any]) -> list[BaseObjective | None]:
    """The objective that scores each aim, or None for a reward that only its own mean can."""
    found: list[BaseObjective | None] = []
    for aim in aims:
        name = getattr(aim, "scored_by", aim)
        # A reward that shares its objective with another would add nothing to the front.
        shared = sum(getattr(x, "scored_by", None) == name for x in aims) > 1 and name != aim.name
        found.append(None if shared or not name else account_objectives([name])[0])
    return found


def axes_for(aims: Sequence[Any]) -> list[Axis]:
    """The columns of a trial's scores."""
    return [
        axes_of([judge])[0] if judge else Axis(aim.name, "max", "a bar", "The mean of this reward")
        for aim, judge in zip(aims, judges_of(aims), strict=True)
    ]


def trial(
    market: Market, agents: Sequence[Agent], mixes: Floats, aims: Sequence[Any], stretch: str
) -> Trial:
    """Play agents of one training's kind, and then constant mixes, each from cash."""
    first, task = agents[0], agents[0].task
    start, stop = market.dates.get_indexer(pd.Index(first.periods[stretch])) + np.array([-1, 1])
    bars, count = market.bars(0, stop), len(agents) + len(mixes)
    rules = first.costs, first.features, first.scaler, first.flat_at_close
    episodes = Episodes(bars, task, count, *rules)
    episodes.begin(np.arange(count), start, stop - 1)
    decide = _decider(agents, episodes, bars, start)
    steps = []
    for bar in range(stop - start - bool(task.delay)):
        rewards = episodes.step_to(np.vstack([decide(bar), mixes]))[0]
        steps.append((episodes.latest.returns, episodes.weights, episodes.latest.turnover, rewards))
    earned, weights, traded, rewards = (np.stack(x, axis=-1) for x in zip(*steps, strict=True))
    played = _as_in_a_backtest(Played(earned, weights, traded), first.costs.rate, task.delay)
    rewards = rewards[..., : stop - 1 - start].mean(axis=-1, dtype=float)
    judges = judges_of(aims)
    scorer = Scorer.of([*filter(None, judges), Turnover()], bars, np.arange(start, stop))
    *judged, turnover = scorer.values(played).T
    scores = [judged.pop(0) if x else rewards[:, i] for i, x in enumerate(judges)]
    measured = PerformanceMetrics(task.periods_per_year, scorer.sample.risk_free).measure(
        played.returns
    )
    details = measured[["cagr", "sharpe"]].assign(
        turnover=turnover, gross_exposure=np.abs(played.weights).sum(axis=1).mean(axis=1)
    )
    return Trial(
        np.column_stack(scores), details, pd.DataFrame(played.returns.T, bars.dates[start + 1 :])
    )


def _as_in_a_backtest(steps: Played[Floats], cost_rate: float, delay: int) -> Played[Floats]:
    """A backtest sets a trade against the equity just before its cost, and charges it at once.

    With no delay an environment charges it in the next step, so there is one step more.
    """
    if delay:
        return replace(steps, traded=steps.traded / (1 + steps.returns + cost_rate * steps.traded))
    left, traded = 1 - cost_rate * steps.traded, steps.traded[:, 1:].copy()
    left[:, 0] = 1  # the cost of entry stays in the first bar
    traded[:, 0] += steps.traded[:, 0]
    earned = (1 + steps.returns[:, :-1]) / left[:, :-1] * left[:, 1:] - 1
    return Played(earned, steps.weights[..., :-1], traded)


def _decider(
    agents: Sequence[Agent], episodes: Episodes, market: Market, start: int
) -> Callable[[int], Floats]:
    """From a count of bars since the start to each agent's target weights."""
    if not agents[0].sees_account:
        past = market.bars(max(start - (agents[0].lookback or 0), 0), None)
        plans = np.stack([Planning(x).plan(past, market.dates[start]) for x in agents], axis=1)
        return plans.__getitem__

    trading = still_trading(market, episodes.task.patience).to_numpy()[start:]

    def decide(bar: int) -> Floats:
        seen = episodes.observe()
        actions = [agent.network(seen[row : row + 1]) for row, agent in enumerate(agents)]
        return np.asarray(episodes.task.weights(np.concatenate(actions)) * trading[bar])

    return decide
