"""Fronts of baskets: the objectives that they may have, and how one is filled in."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from mofin.core import listing
from mofin.objectives import BaseObjective, ObjectiveLike, front_objectives, score
from mofin.pairs.baskets import NO_LEG, Baskets
from mofin.pairs.formation.constraints import BasketConstraints
from mofin.pairs.universe import Universe
from mofin.pareto import BASKET, Front, axes_of

DEFAULT_OBJECTIVES = ("spread_volatility", "zero_crossings", "adf_margin", "spread_magnitude")


def basket_objectives(objectives: ObjectiveLike | Iterable[ObjectiveLike]) -> list[BaseObjective]:
    """Return the objectives of a front of baskets, and refuse any that a spread does not have.

    Args:
        objectives: Names of spread objectives, or a user's own Objectives.
    """
    resolved = front_objectives(objectives)
    unsuitable = [objective.name for objective in resolved if not objective.measures_spreads]
    if unsuitable:
        raise ValueError(
            f"A spread has no {listing(unsuitable)}. Choose from {listing(DEFAULT_OBJECTIVES)}, "
            "adf and half_life."
        )
    return resolved


def basket_front(
    objectives: Sequence[BaseObjective],
    universe: Universe,
    constraints: BasketConstraints,
    baskets: Baskets,
) -> Front:
    """Return a front of some baskets.

    Args:
        objectives: Its axes.
        universe: The bars to score the baskets on.
        constraints: What they were found under, for its facts.
        baskets: Its rows, in order.
    """
    legs, weights = baskets
    spreads = universe.spreads(legs, weights)
    is_used = legs != NO_LEG
    rows, _ = is_used.nonzero()
    weights_by_ticker = np.zeros((len(legs), len(universe.tickers)))
    weights_by_ticker[rows, legs[is_used]] = weights[is_used]
    details = {
        "legs": is_used.sum(axis=1),
        "net": weights.sum(axis=1),
        "half_life": spreads.statistics().half_life,
    }
    names = [objective.name for objective in objectives]
    return Front(
        pd.DataFrame(score(objectives, spreads), columns=names),
        pd.DataFrame(weights_by_ticker, columns=universe.tickers),
        axes_of(objectives),
        details=pd.DataFrame(details),
        returns=pd.DataFrame(np.diff(spreads.series).T, universe.dates[1:]),
        kind=BASKET,
        facts={"Data": universe.describe(), "Baskets": constraints.describe()},
        notes=list(universe.notes),
    )
