"""Choosing among agents that differ only in their seed."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from mofin.backtesting import Backtest
from mofin.rl.preferences import utility_of

if TYPE_CHECKING:
    from mofin.rl.agent import Agent


def best_of_seeds(
    agents: Sequence["Agent"], results: Sequence[Backtest]
) -> tuple["Agent", Backtest]:
    """The best agent on validation bars, and its backtest, which records how all of them did."""
    # Each run measured its own ranges, so all are judged by the first's.
    first = agents[0].settings
    rows = []
    for agent, result in zip(agents, results, strict=True):
        kept = agent.history.iloc[int(agent.history["validation utility"].argmax())]
        scores = kept[[f"validation {name}" for name in first["objectives"]]].to_numpy(float)
        utility = utility_of(scores, first)
        summary = result.summary()
        tested = summary[summary.index.isin(["cagr", "sharpe", "turnover", *first["scored_by"]])]
        rows.append(
            {"seed": agent.settings["seed"], "validation utility": utility, **tested.to_dict()}
        )
    table = pd.DataFrame(rows)
    best = int(table["validation utility"].argmax())
    if len(agents) > 1:
        results[best].records["seeds"] = table
    return agents[best], results[best]
