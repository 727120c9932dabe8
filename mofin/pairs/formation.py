"""Which baskets a trader takes from a formation window, by each method."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import Floats, Indices
from mofin.pairs.baskets import NO_LEG, BasketRules
from mofin.pairs.scanning import all_pairs, caveats_of, distances, engle_granger
from mofin.pairs.selection import disjoint, holdout_test, split
from mofin.pairs.significance import engle_granger_p_values
from mofin.pairs.universe import Universe

Baskets = tuple[Indices, Floats]
Picker = Callable[[Universe], Baskets]


class Formed(NamedTuple):
    """One basket: its weights by ticker, and its test on the holdout."""

    weights: pd.Series
    p_value: float
    significant: bool


def cointegrated_pairs(universe: Universe, count: int) -> Baskets:
    """The most stationary pairs by Engle-Granger, among those that pass at 5%, with no overlap."""
    legs = all_pairs(universe)
    ratios, found = engle_granger(universe, legs)
    sound = (caveats_of(universe, legs, ratios, found) == 0) & (
        engle_granger_p_values(found.adf) < 0.05
    )
    sound &= np.abs(1 - ratios) <= BasketRules.max_net * (1 + ratios)
    ranked = np.flatnonzero(sound)[np.argsort(found.adf[sound], kind="stable")]
    rows = ranked[disjoint(universe, legs[ranked], count)]
    weights = np.column_stack([np.ones(len(rows)), -ratios[rows]])
    return legs[rows], weights / np.abs(weights).sum(axis=1, keepdims=True)


def closest_pairs(universe: Universe, count: int) -> Baskets:
    """The pairs whose rebased prices stayed closest, leaving out twins and narrow spreads."""
    legs, levels, moves = all_pairs(universe), universe.level_covariance, universe.change_covariance
    a, b = legs.T
    volatility, move = (
        np.sqrt(np.maximum(x[a, a] + x[b, b] - 2 * x[a, b], 0)) / 2 for x in (levels, moves)
    )
    legs = legs[~universe.too_narrow(volatility, move) & (universe.family[a] != universe.family[b])]
    legs = legs[np.argsort(distances(universe)[legs[:, 0], legs[:, 1]], kind="stable")[:count]]
    return legs, np.tile([0.5, -0.5], (len(legs), 1))


def tested(
    universe: Universe, picker: Picker, holdout: float, fdr: float, seed: int
) -> list[Formed]:
    """Pick on the earlier bars of the window, and test on its later ones."""
    earlier, later = split(universe, holdout)
    legs, weights = picker(earlier)
    return _formed(earlier, legs, weights, holdout_test(later, legs, weights, fdr, seed))


def on_whole_window(universe: Universe, picker: Picker, early: list[Formed]) -> list[Formed]:
    """Pick on the whole window. A pair keeps its test if the earlier bars picked it too."""
    tests = {frozenset(basket.weights.index): basket for basket in early}
    formed = _formed(universe, *picker(universe), None)
    return [
        tests.get(frozenset(basket.weights.index), basket)._replace(weights=basket.weights)
        for basket in formed
    ]


def _formed(
    universe: Universe, legs: Indices, weights: Floats, tests: pd.DataFrame | None
) -> list[Formed]:
    return [
        Formed(
            pd.Series(sizes[places != NO_LEG], universe.tickers[places[places != NO_LEG]]),
            np.nan if tests is None else float(tests["p_value"][row]),
            tests is not None and bool(tests["significant"][row]),
        )
        for row, (places, sizes) in enumerate(zip(legs, weights, strict=True))
    ]
