"""`frontier`: the trade-offs that agents reach, chosen on validation bars and judged on later."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mofin.core import Floats, checks, limits, parallel_map
from mofin.market import Market, MarketLike, as_market
from mofin.pareto import Front
from mofin.rl._train import Objectives, train
from mofin.rl.agent.agent import Agent
from mofin.rl.config import POPULATION
from mofin.rl.envs.rewards import DEFAULT_REWARDS
from mofin.rl.fronts.axes import axes_for
from mofin.rl.fronts.batch_backtest import batch_backtest
from mofin.rl.fronts.selection import Candidates, select_front
from mofin.rl.history import TEST, TRAINING, VALIDATION
from mofin.rl.methods import get_method, objectives_for
from mofin.rl.preferences import preference_grid

_MOST_POINTS = 200
_POINTS_IF_CONDITIONED = 21
_POINTS_IF_TRAINED_APART = 9

Portfolios = Callable[[Market], pd.DataFrame]


class _Job(NamedTuple):
    seed: int
    preference: Floats | None  # None for a network that serves all


def frontier(
    market: MarketLike,
    objectives: Objectives = DEFAULT_REWARDS,
    *,
    method: str = "direct",
    points: int | None = None,
    portfolios: Portfolios | None = None,
    seeds: int = 1,
    seed: int = 0,
    n_jobs: int = 1,
    progress: bool = False,
    **options: Any,
) -> Front:
    """Train agents for a range of preferences, and keep those that no other beats.

    Args:
        market: A Market or a DataFrame of prices.
        objectives: At least two rewards; or for "direct", a frontier's objectives and "turnover".
        method: "direct" and "dqn" train once for all preferences, and "ppo" once for each.
        points: How many preferences to try: 21, or 9 if each is trained apart, unless given.
        portfolios: A function from the training bars to rows of constant weights by ticker, which
            are traded under the same rules and drawn beside the agents.
            `mofin.workflows.agent_frontier` passes a portfolio frontier, as the command does.
        seeds: How many times to repeat all of it.
        seed: The first seed.
        n_jobs: Processes for the trainings; −1 means every core. The result is the same.
        progress: Show a bar on stderr.
        options: The other keywords of `train`. With `conditioned=False`, each preference is
            trained apart.

    Returns:
        A Front whose `solutions` are preferences. `scores` are from the validation bars, so
        `choose` never sees the test bars, whose scores are `holdout`. `Agent.from_front` gives a
        row's agent.
    """
    market = as_market(market)
    resolved = objectives_for(method, objectives)
    if len(resolved) < 2:
        raise ValueError("A front takes at least 2 objectives.")
    _check_options(options, portfolios)
    can_condition = get_method(method).can_be_conditioned and options.get("balance") != POPULATION
    conditioned = options.setdefault("conditioned", can_condition)
    if points is None:
        points = _POINTS_IF_CONDITIONED if conditioned else _POINTS_IF_TRAINED_APART
    points = checks.whole_number("points", points, 2, _MOST_POINTS)
    preferences = preference_grid(len(resolved), points)
    seed = checks.whole_number("seed", seed, 0)
    all_seeds = range(seed, seed + checks.whole_number("seeds", seeds, 1, limits.MAX_SEEDS))
    trained_for = [None] if conditioned else list(preferences)
    jobs = [_Job(each_seed, preference) for each_seed in all_seeds for preference in trained_for]

    trainings = _train_each(market, resolved, options | {"method": method}, jobs, n_jobs, progress)
    candidates = Candidates(trainings, all_seeds, preferences)
    agents = candidates.agents()
    market = market.select(agents[0].tickers)
    mixes = _constant_mixes(market, agents[0], portfolios)
    validation = batch_backtest(market, agents, mixes, resolved, VALIDATION)
    test = batch_backtest(market, agents, mixes, resolved, TEST)
    return select_front(candidates, axes_for(resolved), validation, test)


def _check_options(options: Mapping[str, Any], portfolios: Portfolios | None) -> None:
    for name in ("preference", "checkpoint"):
        if options.get(name) is not None:
            raise ValueError(f"A frontier takes no {name}. Choose from it, and save it, after.")
    if not (portfolios is None or callable(portfolios)):
        raise TypeError("portfolios must be a function from the training bars to weights.")
    if options.get("test") == 0:
        raise ValueError("test must be above zero, since a frontier is reported on the test bars.")


def _train_each(
    market: Market,
    objectives: Objectives,
    options: dict[str, Any],
    jobs: list[_Job],
    n_jobs: int,
    progress: bool,
) -> list[Agent]:
    """One training shows its own progress and may be cut short. Several are counted, and not."""
    is_alone = len(jobs) == 1

    def run(job: _Job) -> Agent:
        keywords: dict[str, Any] = options | {"seed": job.seed, "preference": job.preference}
        agent = train(market, objectives, progress=progress and is_alone, **keywords)
        if agent.interrupted and not is_alone:
            raise KeyboardInterrupt
        return agent

    label = "Training" if progress and not is_alone else None
    return parallel_map(run, jobs, len(jobs), n_jobs, label)


def _constant_mixes(market: Market, agent: Agent, portfolios: Portfolios | None) -> Floats:
    """Equal weight, and then the portfolios: (mixes, assets)."""
    equal_weight = np.full((1, len(agent.tickers)), 1 / len(agent.tickers))
    if portfolios is None:
        return equal_weight
    weights = portfolios(market.between(*agent.periods[TRAINING]))
    if not isinstance(weights, pd.DataFrame) or not weights.columns.isin(agent.tickers).all():
        raise TypeError("portfolios must give a DataFrame of weights by the market's tickers.")
    return np.vstack([equal_weight, weights.reindex(columns=agent.tickers).fillna(0)])
