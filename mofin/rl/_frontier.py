"""`frontier`: the trade-offs that agents reach, chosen on earlier bars and judged on later."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mofin.core import Floats, Note, NoteKind, checks, limits
from mofin.market import Market, MarketLike, as_market
from mofin.pareto import Front, preference_grid
from mofin.rl._train import Objectives, check_networks_fit, train
from mofin.rl.agent.agent import Agent
from mofin.rl.config import POPULATION
from mofin.rl.envs.rewards import DEFAULT_REWARDS
from mofin.rl.fronts.axes import axes_for
from mofin.rl.fronts.batch_backtest import batch_backtest
from mofin.rl.fronts.selection import Candidate, Candidates, select_front
from mofin.rl.history import TEST, TRAINING
from mofin.rl.interrupts import finishing, plain_interrupts
from mofin.rl.methods import get_method, objectives_for
from mofin.rl.training.several import Trainings, train_several

_MOST_POINTS = 200
_POINTS_IF_CONDITIONED = 21
_POINTS_IF_TRAINED_APART = 9

Portfolios = Callable[[Market], pd.DataFrame]


class _Job(NamedTuple):
    seed: int
    preference: int | None  # its position, or None for a network that serves all


def frontier(
    market: MarketLike,
    objectives: Objectives = DEFAULT_REWARDS,
    *,
    method: str = "direct",
    conditioned: bool | None = None,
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
        conditioned: Train one network for all preferences, or if False one for each. Unless
            given, it is one for all wherever the method allows that.
        points: How many preferences to try: 21, or 9 if each is trained apart, unless given.
        portfolios: A function from the training bars to rows of constant weights by ticker, which
            are traded under the same rules and drawn beside the agents.
            `mofin.workflows.agent_frontier` passes a portfolio frontier, as the command does.
        seeds: How many times to repeat all of it.
        seed: The first seed.
        n_jobs: Processes for the trainings; −1 means every core. The result is the same.
        progress: Show a bar on stderr.
        options: The other keywords of `train`.

    Returns:
        A Front whose `solutions` are preferences. `scores` are from the bars that the agents learnt
        from (for a perceptron, the validation bars), so `choose` never sees the test bars, whose
        scores are `holdout`. `Agent.from_front` gives a row's agent. Ctrl-C ends training, and
        gives the front of the trainings that had finished.
    """
    market = as_market(market)
    resolved = objectives_for(method, objectives)
    if len(resolved) < 2:
        raise ValueError("A front takes at least 2 objectives.")
    _check_options(options, portfolios)
    options.pop("preference", None)
    if conditioned is None:
        has_population = options.get("balance") == POPULATION
        conditioned = get_method(method).can_be_conditioned and not has_population
    if points is None:
        points = _POINTS_IF_CONDITIONED if conditioned else _POINTS_IF_TRAINED_APART
    points = checks.whole_number("points", points, 2, _MOST_POINTS)
    preferences = preference_grid(len(resolved), points)
    seed = checks.whole_number("seed", seed, 0)
    all_seeds = range(seed, seed + checks.whole_number("seeds", seeds, 1, limits.MAX_SEEDS))
    trained_for = [None] if conditioned else list(range(len(preferences)))
    jobs = [_Job(each_seed, preference) for each_seed in all_seeds for preference in trained_for]
    check_networks_fit(len(jobs), market, options.get("window"), fewer="assets, points or seeds")
    is_alone = len(jobs) == 1

    def train_one(position: int) -> Agent:
        job = jobs[position]
        preference = None if job.preference is None else preferences[job.preference]
        return train(
            market,
            resolved,
            method=method,
            conditioned=conditioned,
            preference=preference,
            seed=job.seed,
            progress=progress and is_alone,
            **options,
        )

    # One training shows its own bar. For several, one bar counts those that have finished.
    label = "Training" if progress and not is_alone else None
    trainings = train_several(train_one, len(jobs), resolved, n_jobs, label)
    first = next(iter(trainings.agents.values()))
    events = trainings.notes
    try:
        with plain_interrupts():
            mixes = _constant_mixes(market, first, portfolios)
    except KeyboardInterrupt:
        mixes = _constant_mixes(market, first, None)
        text = "Interrupted while fitting the static portfolios, which are left out."
        events.append(Note(text, NoteKind.EVENT))
    with finishing():
        candidates = _candidates(trainings, jobs, preferences)
        agents = candidates.agents()
        traded = market.select(first.tickers)
        seen = batch_backtest(traded, agents, mixes, resolved, first.config.chosen_on)
        test = batch_backtest(traded, agents, mixes, resolved, TEST)
        return select_front(candidates, axes_for(resolved), seen, test, events)


def _check_options(options: Mapping[str, Any], portfolios: Portfolios | None) -> None:
    for name in ("preference", "checkpoint"):
        if options.get(name) is not None:
            raise ValueError(f"A frontier takes no {name}. Choose from it, and save it, after.")
    if not (portfolios is None or callable(portfolios)):
        raise TypeError("portfolios must be a function from the training bars to weights.")
    if options.get("test") == 0:
        raise ValueError("test must be above zero, since a frontier is reported on the test bars.")


def _candidates(trainings: Trainings, jobs: list[_Job], preferences: Floats) -> Candidates:
    members = []
    for training, position in enumerate(trainings.agents):
        trained_for = jobs[position].preference
        served = range(len(preferences)) if trained_for is None else [trained_for]
        members += [Candidate(training, preference) for preference in served]
    return Candidates(list(trainings.agents.values()), preferences, members)


def _constant_mixes(market: Market, agent: Agent, portfolios: Portfolios | None) -> Floats:
    """Equal weight, and then the portfolios: (mixes, assets)."""
    equal_weight = np.full((1, len(agent.tickers)), 1 / len(agent.tickers))
    if portfolios is None:
        return equal_weight
    weights = portfolios(market.select(agent.tickers).between(*agent.periods[TRAINING]))
    if not isinstance(weights, pd.DataFrame) or not weights.columns.isin(agent.tickers).all():
        raise TypeError("portfolios must give a DataFrame of weights by the market's tickers.")
    return np.vstack([equal_weight, weights.reindex(columns=agent.tickers).fillna(0)])
