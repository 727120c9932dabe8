"""A frontier of agents, with the frontier of static portfolios beside it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from mofin import portfolio
from mofin.market import Market, MarketLike
from mofin.objectives import ObjectiveLike
from mofin.pareto import Front

_STATIC_POINTS = 20


def agent_frontier(
    market: MarketLike, objectives: Any = None, *, method: str = "direct", **options: Any
) -> Front:
    """Return the front of `mofin.rl.frontier`, with static portfolios among its `others`.

    They are fitted on the training bars and traded under the agents' rules, so they show what
    learning adds.

    Args:
        market: A Market or a DataFrame of prices.
        objectives: What the agents trade off. Those of `mofin.rl.frontier` unless given.
        method: How they learn: "direct", "dqn" or "ppo".
        options: Other keywords of `mofin.rl.frontier`, such as `points` and `seeds`.
    """
    from mofin import rl

    if objectives is None:
        objectives = rl.DEFAULT_REWARDS
    resolved = rl.objectives_for(method, objectives)
    shared = {name: options[name] for name in ("constraints", "seed") if name in options}
    rivals = partial(static_portfolios, rl.portfolio_objectives(resolved), **shared)
    return rl.frontier(market, resolved, method=method, portfolios=rivals, **options)


def static_portfolios(
    objectives: Sequence[ObjectiveLike],
    training: Market,
    *,
    constraints: portfolio.Constraints | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Return a frontier's weights, (portfolios, tickers).

    Args:
        objectives: Those of the agents' that a constant portfolio can trade off. With fewer than
            two, the frontier is that of return and volatility.
        training: The bars to fit on.
        constraints: The agents' limits on weights. Long-only and fully invested unless given.
        seed: The same seed gives the same weights.
    """
    if len(objectives) < 2:
        objectives = portfolio.DEFAULT_OBJECTIVES
    front = portfolio.frontier(
        training,
        objectives,
        points=_STATIC_POINTS,
        constraints=constraints,
        missing="trim",
        seed=seed,
    )
    return front.solutions
