"""Choosing among agents that differ only in their seed."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mofin.backtesting import Backtest
from mofin.rl.agent.agent import Agent
from mofin.rl.agent.result import SEEDS_RECORD
from mofin.rl.history import VALIDATION, best_round, score_column, utility_column

_ALWAYS_SHOWN = ("cagr", "sharpe", "turnover")


def best_of_seeds(agents: Sequence[Agent], results: Sequence[Backtest]) -> tuple[Agent, Backtest]:
    """Return the best agent on the validation bars, and its backtest.

    If there are several, that backtest's `records["seeds"]` says how each of them did.

    Args:
        agents: Trained with the same arguments but for `seed`.
        results: The backtest of each on the test bars, which takes no part in the choice.
    """
    shown = [*_ALWAYS_SHOWN, *agents[0].config.scored_by]
    rows = []
    for agent, result in zip(agents, results, strict=True):
        summary = result.summary()
        rows.append(
            {
                "seed": agent.config.seed,
                utility_column(VALIDATION): _validation_utility(agent, judge=agents[0]),
                **summary[summary.index.isin(shown)].to_dict(),
            }
        )
    table = pd.DataFrame(rows)
    best = int(table[utility_column(VALIDATION)].argmax())
    if len(agents) > 1:
        results[best].records[SEEDS_RECORD] = table
    return agents[best], results[best]


def _validation_utility(agent: Agent, judge: Agent) -> float:
    """Each training measured its own ranges, so all are compared by those of one."""
    kept_round = agent.history.iloc[best_round(agent.history)]
    columns = [score_column(VALIDATION, name) for name in judge.config.objectives]
    scores = kept_round[columns].to_numpy(float)
    return judge.calibration.utility(scores, np.array(judge.preference))
