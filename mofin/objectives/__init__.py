"""The one vocabulary of objectives that scores frontiers, backtests and agents."""

from mofin.objectives.base import BaseObjective, Direction
from mofin.objectives.batch import Batch
from mofin.objectives.custom import Objective
from mofin.objectives.gradient import Gradient
from mofin.objectives.holdings import Score
from mofin.objectives.sample import Sample
from mofin.objectives.vocabulary import (
    VOCABULARY,
    ObjectiveLike,
    get,
    needs,
    resolve,
    score,
    trade_off,
)

__all__ = [
    "VOCABULARY",
    "BaseObjective",
    "Batch",
    "Direction",
    "Gradient",
    "Objective",
    "ObjectiveLike",
    "Sample",
    "Score",
    "get",
    "needs",
    "resolve",
    "score",
    "trade_off",
]
