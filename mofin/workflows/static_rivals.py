"""The static portfolio frontier that a frontier of agents is drawn beside."""

from collections.abc import Sequence

import pandas as pd

from mofin.market import Market
from mofin.objectives import VOCABULARY
from mofin.portfolio import DEFAULT_OBJECTIVES, frontier

_POINTS = 20


def static_portfolios(objectives: Sequence[str], training: Market) -> pd.DataFrame:
    """Long-only weights for those objectives that a constant portfolio can trade off."""
    known = [x for x in objectives if x.partition(":")[0] in VOCABULARY and x != "turnover"]
    aims = known if len(known) > 1 else DEFAULT_OBJECTIVES
    return frontier(training, aims, points=_POINTS, missing="trim").solutions
