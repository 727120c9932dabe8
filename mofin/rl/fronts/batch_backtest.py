"""Many agents on one period, through the real ledger, side by side."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.backtesting import PerformanceMetrics
from mofin.core import Floats, Mask
from mofin.market import Market, is_listed
from mofin.pareto import merits_from_returns
from mofin.rl.agent.agent import Agent
from mofin.rl.agent.inference import SharedPolicy
from mofin.rl.agent.networks import Network
from mofin.rl.agent.shared import SharedNetwork
from mofin.rl.envs.accounts import Accounts
from mofin.rl.envs.rewards import Reward
from mofin.rl.fronts.axes import scoring_objectives
from mofin.rl.history import IN_SAMPLE, VALIDATION
from mofin.rl.inputs.statistics import WARM_UP_BARS
from mofin.rl.methods import AgentObjective
from mofin.rl.scoring import Scorer, Trajectories, account_objectives

_Targets = Callable[[int], Floats]  # from the bars since the start to weights, (accounts, assets)
_WEIGHTS_AT_ONCE = 20_000_000  # accounts times assets times bars


class BatchResult(NamedTuple):
    """How each account did: the agents, and then the constant mixes.

    Attributes:
        scores: In natural sign and unit, (accounts, objectives).
        merits: What ranks the accounts: their scores, but for ratios below zero.
        details: A row per account: `cagr`, `sharpe`, `turnover` and `gross_exposure`.
        returns: By date, with a column per account.
        holdings: Average weights: a row per account and a column per ticker.
        risk_free: The mean annual rate on those dates.
        has_risk_free: Whether that rate was given, even as 0.
    """

    scores: Floats
    merits: Floats
    details: pd.DataFrame
    returns: pd.DataFrame
    holdings: pd.DataFrame
    risk_free: float
    has_risk_free: bool = False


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
        period: VALIDATION, IN_SAMPLE or TEST. Each account starts from cash at the bar before it.
    """
    first = agents[0]
    dates = first.periods[VALIDATION if period == IN_SAMPLE else period]
    first_bar, last_bar = market.dates.get_indexer(pd.Index(dates)).tolist()
    start = max(WARM_UP_BARS, first.config.window) if period == IN_SAMPLE else first_bar - 1
    market = market.bars(0, last_bar + 1)
    size = max(_WEIGHTS_AT_ONCE // (len(market.tickers) * (len(market) - start)), 1)
    groups = [agents[place : place + size] for place in range(0, len(agents), size)]
    results = []
    for group in groups:
        own_mixes = mixes if group is groups[-1] else mixes[:0]
        trajectories, mean_rewards = _simulate(market, start, group, own_mixes, objectives)
        results.append(_judge(market, start, trajectories, mean_rewards, objectives))
    return BatchResult(
        scores=np.vstack([result.scores for result in results]),
        merits=np.vstack([result.merits for result in results]),
        details=pd.concat([result.details for result in results], ignore_index=True),
        returns=pd.concat([result.returns for result in results], axis=1, ignore_index=True),
        holdings=pd.concat([result.holdings for result in results], ignore_index=True),
        risk_free=results[0].risk_free,
        has_risk_free=results[0].has_risk_free,
    )


def _judge(
    market: Market,
    start: int,
    trajectories: Trajectories[Floats],
    mean_rewards: Floats,
    objectives: Sequence[AgentObjective],
) -> BatchResult:
    """The scores of some accounts. As in a backtest, a ruined one is scored up to its ruin."""
    result = _scored(market, start, trajectories, mean_rewards, objectives)
    is_ruin = trajectories.returns <= -1
    for row in np.flatnonzero(is_ruin.any(axis=1)).tolist():
        bars = max(int(is_ruin[row].argmax()) + 1, 2)  # a variance needs two returns
        until_ruin = Trajectories(
            returns=trajectories.returns[[row], :bars],
            weights=trajectories.weights[[row], :, :bars],
            turnover=trajectories.turnover[[row], :bars],
        )
        lived = market.bars(0, start + bars + 1)
        own = _scored(lived, start, until_ruin, mean_rewards[[row]], objectives)
        result.scores[row] = own.scores[0]
        result.merits[row] = own.merits[0]
        result.details.iloc[row] = own.details.iloc[0]
        result.holdings.iloc[row] = own.holdings.iloc[0]
    return result


def _scored(
    market: Market,
    start: int,
    trajectories: Trajectories[Floats],
    mean_rewards: Floats,
    objectives: Sequence[AgentObjective],
) -> BatchResult:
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
    returns = pd.DataFrame(trajectories.returns.T, market.dates[start + 1 :])
    scores = np.column_stack(columns)
    risks = [None if objective is None else objective.divisor for objective in scored_by]
    merits = merits_from_returns(scores, risks, trajectories.returns)
    holdings = pd.DataFrame(
        trajectories.weights.mean(axis=2, dtype=float), columns=market.close.columns
    )
    return BatchResult(
        scores, merits, details, returns, holdings, metrics.risk_free, market.has_risk_free
    )


def _simulate(
    market: Market,
    start: int,
    agents: Sequence[Agent],
    mixes: Floats,
    objectives: Sequence[AgentObjective],
) -> tuple[Trajectories[Floats], Floats]:
    """What the accounts do from `start` on, and their mean rewards: (accounts, rewards)."""
    first = agents[0]
    config = first.config
    # An agent that was loaded has only the rewards that it observes.
    rewards = [objective for objective in objectives if isinstance(objective, Reward)]
    env_spec = config.env_spec(len(first.tickers), first.env_spec.periods_per_year, rewards)

    def open_accounts(with_hindsight: bool) -> Accounts:
        accounts = Accounts(
            market,
            env_spec,
            len(agents) + len(mixes),
            config.costs,
            capital=config.capital,
            features=first.features,
            scaler=first.scaler,
            flat_at_close=config.flat_at_close,
            with_hindsight=with_hindsight,
        )
        accounts.reset(np.arange(len(accounts)), start, accounts.last_bar)
        return accounts

    accounts = open_accounts(with_hindsight=False)
    if config.sees_account:
        agents_at = _stepwise_targets(agents, accounts, market, start)
    else:
        agents_at = _planned_targets(agents, market, start)
    listed = is_listed(market.close.to_numpy(), env_spec.delist_after)[start:]
    if market.members is not None:
        listed &= market.members.to_numpy()[start:]
    decided: list[Floats] = []

    def decide(bar: int) -> Floats:
        decided.append(np.vstack([agents_at(bar), _among_listed(mixes, listed[bar])]))
        return decided[-1]

    played = _play(accounts, decide, start)
    if not accounts.halted_bars[start:].any():
        return played
    # A backtest restates the bars of a halt as a holder's, with the same decisions.
    return _play(open_accounts(with_hindsight=True), decided.__getitem__, start)


def _among_listed(mixes: Floats, listed: Mask) -> Floats:
    """What is meant for an asset that is not listed goes to the others, in proportion."""
    if listed.all():
        return mixes
    kept = mixes * listed
    sizes = np.abs(kept).sum(axis=1, keepdims=True)
    return np.asarray(kept * np.abs(mixes).sum(axis=1, keepdims=True) / np.maximum(sizes, 1e-12))


def _play(
    accounts: Accounts, targets_at: _Targets, start: int
) -> tuple[Trajectories[Floats], Floats]:
    delay = accounts.env_spec.delay
    bars = accounts.last_bar - start
    # With no delay, a backtest also trades at the last bar, which takes one more step here.
    step_count = bars if delay else bars + 1
    steps = []
    rewards = []
    costs = []
    for bar in range(step_count):
        equity_before = np.where(accounts.equity > 0, accounts.equity, np.inf)
        step_rewards, _, _ = accounts.step_to_weights(targets_at(bar))
        steps.append(accounts.last_step)
        rewards.append(step_rewards)
        costs.append(accounts.costs_paid / equity_before)
    stepped = Trajectories(
        returns=np.stack([step.returns for step in steps], axis=-1),
        weights=np.stack([step.weights for step in steps], axis=-1),
        turnover=np.stack([step.turnover for step in steps], axis=-1),
    )
    mean_rewards = np.stack(rewards, axis=-1)[..., :bars].mean(axis=-1, dtype=float)
    return _as_in_a_backtest(stepped, np.stack(costs, axis=-1), delay), mean_rewards


def _as_in_a_backtest(
    steps: Trajectories[Floats], costs: Floats, delay: int
) -> Trajectories[Floats]:
    """A backtest sets a trade against the equity just before its cost, and charges it at once.

    With no delay an environment charges it in the next step. `costs` are fractions of the equity
    before each step, (accounts, steps).
    """
    if delay:
        before_costs = 1 + steps.returns + costs
        before_costs[before_costs <= 0] = np.inf  # the account is ruined
        return replace(steps, turnover=steps.turnover / before_costs)
    after_costs = 1 - costs
    after_costs[:, 0] = 1  # the cost of entry stays in the first bar
    returns = (1 + steps.returns[:, :-1]) / after_costs[:, :-1] * after_costs[:, 1:] - 1
    turnover = steps.turnover[:, 1:].copy()
    turnover[:, 0] += steps.turnover[:, 0]
    return Trajectories(returns, steps.weights[..., :-1], turnover)


def _planned_targets(agents: Sequence[Agent], market: Market, start: int) -> _Targets:
    """For agents that see only the market."""
    first = agents[0]
    policy = first.policy()
    if isinstance(policy, SharedPolicy):
        statistics = policy.statistics_of(market)  # once, as it takes longer than all the rest
        networks = [agent.network for agent in agents if isinstance(agent.network, SharedNetwork)]
        plans = [network.weights(statistics, slice(start, None)) for network in networks]
    else:
        recent = market.bars(max(start - (first.lookback or start), 0), None)
        plans = [np.asarray(agent.policy().plan(recent, market.dates[start])) for agent in agents]
    by_bar = np.stack(plans, axis=1)
    return lambda bar: np.asarray(by_bar[bar])


def _stepwise_targets(
    agents: Sequence[Agent], accounts: Accounts, market: Market, start: int
) -> _Targets:
    """For agents that see their accounts, which are the first of `accounts`."""
    networks = [agent.network for agent in agents if isinstance(agent.network, Network)]
    spec = accounts.env_spec
    listed = is_listed(market.close.to_numpy(), spec.delist_after)[start:]

    def targets_at(bar: int) -> Floats:
        observations = accounts.observe()
        actions = [network(observations[row : row + 1]) for row, network in enumerate(networks)]
        return np.asarray(spec.target_weights(np.concatenate(actions)) * listed[bar])

    return targets_at
