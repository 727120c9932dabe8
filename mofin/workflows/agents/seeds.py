"""One agent from several trainings that differ only in their seeds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from mofin.backtesting import Backtest
from mofin.core import PathLike, check_can_save, checks, cluster, limits
from mofin.market import MarketLike, as_market
from mofin.reporting import Brief, Briefed
from mofin.workflows.runs.saving import AGENT_FILE

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from mofin.rl import Agent


@dataclass(frozen=True, repr=False)
class BestOfSeeds(Briefed):
    """The agent that validation picked.

    Attributes:
        agent: The best on the validation bars.
        result: Its backtest on the test bars.
        seeds: A row per seed, with its validation utility and test scores. None for one seed.
    """

    agent: "Agent"
    result: Backtest
    seeds: pd.DataFrame | None

    def plot(self) -> "Figure":
        """Return a plotly figure of its equity in the test period, beside its baselines'."""
        return self.result.plot()

    def _brief(self) -> Brief:
        from mofin.rl import seeds_table

        brief = self.result._brief()
        if self.seeds is None:
            return brief
        seeds = seeds_table(self.seeds, self.result.periods_per_year)
        return replace(brief, tables=[*brief.tables, seeds])


def train_best_of_seeds(
    market: MarketLike,
    objectives: Any = None,
    *,
    seeds: int = 3,
    seed: int = 0,
    capital: float = 1e6,
    folder: PathLike | None = None,
    checkpoint: PathLike | None = None,
    n_jobs: int = 1,
    progress: bool = False,
    **options: Any,
) -> BestOfSeeds:
    """Return the best on the validation bars of several agents. The test bars take no part.

    Ctrl-C ends training, and picks among the seeds that had finished. A note says so.

    Args:
        market: A Market or a DataFrame of prices.
        objectives: What each agent is trained for. Those of `mofin.rl.train` unless given.
        seeds: How many agents to train.
        seed: The first one's seed. The others count up from it.
        capital: The cash that each account starts with, in training and on the test bars.
        folder: Where to save the agent that is picked.
        checkpoint: Where to keep the first seed's best until then; `folder` unless given. An agent
            that is already there stays, and the new one goes under `checkpoint/`.
        n_jobs: Processes for the trainings; −1 means every core. The result is the same.
        progress: Show bars on stderr.
        options: Other keywords of `mofin.rl.train`.
    """
    from mofin import rl

    market = as_market(market)
    seeds = checks.whole_number("seeds", seeds, 1, limits.MAX_SEEDS)
    first_seed = checks.whole_number("seed", seed, 0)
    rl.check_networks_fit(seeds, market, options.get("window"), fewer="assets or seeds")
    checks.positive("capital", capital)
    if objectives is None:
        objectives = rl.DEFAULT_REWARDS
    elif isinstance(objectives, Iterator):
        objectives = list(objectives)
    on_cluster = cluster.active_client() is not None
    in_turn = seeds == 1 or (n_jobs == 1 and not on_cluster)
    if folder is not None:
        check_can_save(folder, [AGENT_FILE])
    checkpoint = checkpoint or folder
    # A cluster's workers need not share this machine's disk.
    checkpoint = None if checkpoint is None or on_cluster else _checkpoint_in(checkpoint)

    def train_one(position: int) -> "Agent":
        return rl.train(
            market,
            objectives,
            capital=capital,
            seed=first_seed + position,
            checkpoint=checkpoint if position == 0 else None,
            progress=progress and in_turn,
            **options,
        )

    listed = objectives if isinstance(objectives, Iterable) else [objectives]
    label = "Training" if progress and not in_turn else None
    trainings = rl.train_several(train_one, seeds, listed, n_jobs, label)
    with rl.finishing():
        agents = list(trainings.agents.values())
        results = [agent.test(market, capital=capital) for agent in agents]
        agent, result = rl.best_of_seeds(agents, results)
        result.notes += trainings.notes
        if folder is not None:
            result.notes += rl.try_to_save(agent, folder)
        return BestOfSeeds(agent, result, result.records.get("seeds"))


def _checkpoint_in(folder: PathLike) -> Path:
    """An agent that is already there stays whole until its successor is ready."""
    root = Path(folder).expanduser()
    return root / "checkpoint" if (root / AGENT_FILE).exists() else root
