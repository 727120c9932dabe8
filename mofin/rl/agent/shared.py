"""A trained policy whose weights are shared across assets, as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from mofin.core import Floats, Indices
from mofin.rl.inputs.limits import WeightLimits
from mofin.rl.inputs.statistics import MarketStatistics
from mofin.rl.inputs.tilts import Tilt


@dataclass(frozen=True, eq=False)
class SharedNetwork:
    """Weights = limits(Σ coefficient · tilt), for one preference or for several.

    Attributes:
        tilts: What each input asks for.
        exposures: The mean gross exposure of each, on the bars that it learnt from: (tilts,).
        limits: What the weights must keep within.
        preferences: Those that it was trained for: (preferences, objectives).
        coefficients: Of the tilts, for each of those: (preferences, tilts).
        trust: For each, how far the validation bars let it move from the plain policy towards
            what it learnt about returns, from 0 to 1. The coefficients include that.
    """

    tilts: Sequence[Tilt]
    exposures: Floats
    limits: WeightLimits
    preferences: Floats
    coefficients: Floats
    trust: Floats

    @property
    def forecasts_returns(self) -> bool:
        """Whether, at some preference, it acts on a forecast of returns."""
        return bool(self.coefficients[:, [tilt.seeks_return for tilt in self.tilts]].any())

    def at(self, preference: Sequence[float] | Floats, discount: float | None = None) -> Self:
        """Return the network for one preference, interpolated between the nearest trained ones.

        Args:
            preference: A weight for each objective. They sum to 1.
            discount: Unused: only a DQN has one.
        """
        if len(self.preferences) == 1:
            return self
        mix = _interpolation(self.preferences, np.array(preference))
        return replace(
            self,
            preferences=np.array([preference]),
            coefficients=(mix @ self.coefficients)[None],
            trust=np.array([mix @ self.trust]),
        )

    def weights(self, statistics: MarketStatistics, bars: Indices | slice) -> Floats:
        """Return the target weights at some bars, for its first preference: (bars, assets).

        Args:
            statistics: Those of the market to trade, whatever its tickers.
            bars: Positions in that market.
        """
        tradable = statistics.tradable[bars]
        raw = np.zeros(tradable.shape)
        for tilt, coefficient in zip(self.tilts, self.coefficients[0].tolist(), strict=True):
            if coefficient:
                raw += coefficient * statistics.weights_of(tilt)[bars]
        return self.limits.project(raw, tradable, statistics.market.tickers).weights

    def inputs(self) -> pd.DataFrame:
        """Return how much each input in use asks for, before the limits, with the largest first."""
        coefficients = self.coefficients[0]
        table = pd.DataFrame(
            {
                "input": [tilt.label for tilt in self.tilts],
                "direction": np.where(coefficients > 0, "with", "against"),
                "size": np.abs(coefficients) * self.exposures,
            }
        )
        table = table.iloc[np.flatnonzero(coefficients)].copy()
        table["share"] = table["size"] / table["size"].sum()
        return table.sort_values("size", ascending=False, ignore_index=True)


def _interpolation(known: Floats, wanted: Floats) -> Floats:
    """The mix of known preferences that gives the wanted one from as near as it can: (known,)."""
    distances = np.square(known - wanted).sum(axis=1)
    if distances.min() < 1e-18:
        return np.asarray(np.eye(len(known))[distances.argmin()])
    from scipy.optimize import linprog

    return np.asarray(linprog(distances, A_eq=known.T, b_eq=wanted).x)
