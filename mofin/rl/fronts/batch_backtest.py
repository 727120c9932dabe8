"""Many agents on one period, through the real ledger, side by side."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.backtesting import PerformanceMetrics
from mofin.core import Floats
from mofin.market import Market, is_listed
from mofin.pareto import merits_from_returns
from mofin.rl.agent.agent import Agent
from mofin.rl.envs.accounts import Accounts
from mofin.rl.fronts.axes import scoring_objectives
from mofin.rl.methods import AgentObjective
from mofin.rl.scoring import Scorer, Trajectories, account_objectives

_Targets = Callable[[int], Floats]  # from the bars since the start to weights, (agents, assets)


class BatchResult(NamedTuple):
    """How each account did: the agents, and then the constant mixes.

    Attributes:
        scores: In natural sign and unit, (accounts, objectives).
        merits: What ranks the accounts: their scores, but for ratios below zero.
        details: A row per account: `cagr`, `sharpe`, `turnover` and `gross_exposure`.
        returns: By date, with a column per account.
    """

    scores: Floats
    merits: Floats
    details: pd.DataFrame
    returns: pd.DataFrame


def batch_backtest(
    market: Market,
    agents: Sequence[Agent],
    mixes: Floats,
    objectives: Sequence[AgentObjective],
    period: str,
) -> BatchResult:
    """Return what a backtest of each agent and each mix would, with all of them stepped together.

    Args:
        market: The agents' tickers, in their order.
        agents: Trained on the same bars, with the same arguments but for the preference and seed.
        mixes: Constant weights that are restored at every bar, (mixes, assets).
        objectives: Those that the agents learnt from.
        period: VALIDATION or TEST. Each account starts from cash at the bar before it.
    """
    first_bar, last_bar = market.dates.get_indexer(pd.Index(agents[0].periods[period])).tolist()
    start = first_bar - 1
    market = market.bars(0, last_bar + 1)
    trajectories, mean_rewards = _simulate(market, start, agents, mixes)

    scored_by = scoring_objectives(objectives)
    measured = [objective for objective in scored_by if objective is not None]
    scorer = Scorer.for_bars(
        [*measured, *account_objectives("turnover")], market, np.arange(start, len(market))
    )
    *measured_scores, turnover = scorer.scores(trajectories).T
    columns = [
        mean_rewards[:, position] if objective is None else measured_scores.pop(0)
        for position, objective in enumerate(scored_by)
    ]

    metrics = PerformanceMetrics(market.periods_per_year, scorer.sample.risk_free)
    details = metrics.measure(trajectories.returns)[["cagr", "sharpe"]].assign(
        turnover=turnover, gross_exposure=np.abs(trajectories.weights).sum(axis=1).mean(axis=1)
    )
    returns = pd.DataFrame(trajectories.returns.T, market.dates[first_bar:])
    scores = np.column_stack(columns)
    risks = [None if objective is None else objective.divisor for objective in scored_by]
    merits = merits_from_returns(scores, risks, trajectories.returns)
    return BatchResult(scores, merits, details, returns)


def _simulate(
    market: Market, start: int, agents: Sequence[Agent], mixes: Floats
) -> tuple[Trajectories[Floats], Floats]:
    """What the accounts do from `start` on, and their mean rewards: (accounts, rewards)."""
    first = agents[0]
    config = first.config
    accounts = Accounts(
        market,
        first.env_spec,
        len(agents) + len(mixes),
        config.costs,
        features=first.features,
        scaler=first.scaler,
        flat_at_close=config.flat_at_close,
    )
    accounts.reset(np.arange(len(accounts)), start, accounts.last_bar)
    if config.method.sees_account:
        targets_at = _stepwise_targets(agents, accounts, market, start)
    else:
        targets_at = _planned_targets(agents, market, start)

    bars = accounts.last_bar - start
    # With no delay, a backtest also trades at the last bar, which takes one more step here.
    step_count = bars if config.delay else bars + 1
    steps = []
    rewards = []
    costs = []
    for bar in range(step_count):
        equity_before = np.where(accounts.equity > 0, accounts.equity, np.inf)
        step_rewards, _, _ = accounts.step_to_weights(np.vstack([targets_at(bar), mixes]))
        steps.append(accounts.last_step)
        rewards.append(step_rewards)
        costs.append(accounts.costs_paid / equity_before)
    stepped = Trajectories(
        returns=np.stack([step.returns for step in steps], axis=-1),
        weights=np.stack([step.weights for step in steps], axis=-1),
        turnover=np.stack([step.turnover for step in steps], axis=-1),
    )
    mean_rewards = np.stack(rewards, axis=-1)[..., :bars].mean(axis=-1, dtype=float)
    return _as_in_a_backtest(stepped, np.stack(costs, axis=-1), config.delay), mean_rewards


def _as_in_a_backtest(
    steps: Trajectories[Floats], costs: Floats, delay: int
) -> Trajectories[Floats]:
    """A backtest sets a trade against the equity just before its cost, and charges it at once.

    With no delay an environment charges it in the next step. `costs` are fractions of the equity
    before each step, (accounts, steps).
    """
    if delay:
        return replace(steps, turnover=steps.turnover / (1 + steps.returns + costs))
    after_costs = 1 - costs
    after_costs[:, 0] = 1  # the cost of entry stays in the first bar
    returns = (1 + steps.returns[:, :-1]) / after_costs[:, :-1] * after_costs[:, 1:] - 1
    turnover = steps.turnover[:, 1:].copy()
    turnover[:, 0] += steps.turnover[:, 0]
    return Trajectories(returns, steps.weights[..., :-1], turnover)


def _planned_targets(agents: Sequence[Agent], market: Market, start: int) -> _Targets:
    """For agents that see only the market."""
    recent = market.bars(max(start - (agents[0].lookback or 0), 0), None)
    plans = [np.asarray(agent.policy().plan(recent, market.dates[start])) for agent in agents]
    by_bar = np.stack(plans, axis=1)
    return lambda bar: np.asarray(by_bar[bar])


def _stepwise_targets(
    agents: Sequence[Agent], accounts: Accounts, market: Market, start: int
) -> _Targets:
    """For agents that see their accounts, which are the first of `accounts`."""
    spec = accounts.env_spec
    listed = is_listed(market.close.to_numpy(), spec.delist_after)[start:]

    def targets_at(bar: int) -> Floats:
        observations = accounts.observe()
        actions = [agent.network(observations[row : row + 1]) for row, agent in enumerate(agents)]
        return np.asarray(spec.target_weights(np.concatenate(actions)) * listed[bar])

    return targets_at
