"""One agent from several trainings that differ only in their seeds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from mofin.backtesting import Backtest
from mofin.core import PathLike, checks, cluster, limits, parallel_map
from mofin.market import MarketLike, as_market
from mofin.workflows.runs.saving import AGENT_FILE

if TYPE_CHECKING:
    from mofin.rl import Agent


@dataclass(frozen=True)
class BestOfSeeds:
    """The agent that validation picked.

    Attributes:
        agent: The best on the validation bars.
        result: Its backtest on the test bars.
        seeds: A row per seed, with its validation utility and test scores. None for one seed.
    """

    agent: "Agent"
    result: Backtest
    seeds: pd.DataFrame | None


def train_best_of_seeds(
    market: MarketLike,
    objectives: Any = None,
    *,
    seeds: int = 3,
    seed: int = 0,
    capital: float = 1e6,
    folder: PathLike | None = None,
    n_jobs: int = 1,
    progress: bool = False,
    **options: Any,
) -> BestOfSeeds:
    """Return the best on the validation bars of several agents. The test bars take no part.

    Where they train one after another, Ctrl-C ends training and picks among those so far.

    Args:
        market: A Market or a DataFrame of prices.
        objectives: What each agent is trained for. Those of `mofin.rl.train` unless given.
        seeds: How many agents to train.
        seed: The first one's seed. The others count up from it.
        capital: The cash that each backtest on the test bars starts with.
        folder: Where to save the agent that is picked, and until then the first seed's best.
        n_jobs: Processes for the trainings; −1 means every core. The result is the same.
        progress: Show bars on stderr.
        options: Other keywords of `mofin.rl.train`.
    """
    from mofin.rl import best_of_seeds, train

    if "checkpoint" in options:
        raise TypeError("Several seeds cannot share a checkpoint. Give folder in its place.")
    market = as_market(market)
    seeds = checks.whole_number("seeds", seeds, 1, limits.MAX_SEEDS)
    first_seed = checks.whole_number("seed", seed, 0)
    all_seeds = range(first_seed, first_seed + seeds)
    if objectives is not None:
        options["objectives"] = objectives
    on_cluster = cluster.active_client() is not None
    in_turn = seeds == 1 or (n_jobs == 1 and not on_cluster)
    # A cluster's workers need not share this machine's disk.
    checkpoint = None if folder is None or on_cluster else _checkpoint_in(folder)

    def train_one(seed: int) -> "Agent":
        return train(
            market,
            seed=seed,
            checkpoint=checkpoint if seed == first_seed else None,
            progress=progress and in_turn,
            **options,
        )

    if in_turn:
        agents = _train_in_turn(train_one, all_seeds)
    else:
        agents = parallel_map(train_one, all_seeds, seeds, n_jobs)
    results = [
        agent.test(market, capital=capital, n_jobs=n_jobs, progress=progress) for agent in agents
    ]
    agent, result = best_of_seeds(agents, results)
    if folder is not None:
        agent.save(folder)
    return BestOfSeeds(agent, result, result.records.get("seeds"))


def _checkpoint_in(folder: PathLike) -> Path:
    """An agent that is already there stays whole until its successor is ready."""
    root = Path(folder).expanduser()
    return root / "checkpoint" if (root / AGENT_FILE).exists() else root


def _train_in_turn(train_one: "Callable[[int], Agent]", seeds: Iterable[int]) -> "list[Agent]":
    """An agent for each seed, or those so far after Ctrl-C."""
    agents = []
    try:
        for seed in seeds:
            agents.append(train_one(seed))
            if agents[-1].interrupted:
                break
    except KeyboardInterrupt:
        if not agents:
            raise
    return agents
