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
    """A mix of two policies, each limits(Σ coefficient · tilt), for one preference or several.

    Attributes:
        tilts: What each input asks for.
        exposures: The mean gross exposure of each, on the bars that it learnt from: (tilts,).
        limits: What the weights must keep within.
        preferences: Those that it was trained for: (preferences, objectives).
        learnt: The coefficients of the policy that may forecast returns: (preferences, tilts).
        plain: Those of the one that only manages risk, in the same shape.
        trust: The share of the account that the validation bars gave to the first: (preferences,).
    """

    tilts: Sequence[Tilt]
    exposures: Floats
    limits: WeightLimits
    preferences: Floats
    learnt: Floats
    plain: Floats
    trust: Floats

    @property
    def coefficients(self) -> Floats:
        """Those of the two policies, mixed: (preferences, tilts)."""
        return np.asarray(self.plain + self.trust[:, None] * (self.learnt - self.plain))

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
            learnt=(mix @ self.learnt)[None],
            plain=(mix @ self.plain)[None],
            trust=np.array([mix @ self.trust]),
        )

    def weights(self, statistics: MarketStatistics, bars: Indices | slice) -> Floats:
        """Return the target weights at some bars, for its first preference: (bars, assets).

        Args:
            statistics: Those of the market to trade, whatever its tickers.
            bars: Positions in that market.
        """
        trust = float(self.trust[0])
        mixed = np.zeros(statistics.tradable[bars].shape)
        for share, coefficients in ((trust, self.learnt[0]), (1 - trust, self.plain[0])):
            if share:
                mixed += share * self._weights_of(coefficients, statistics, bars)
        return mixed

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

    def _weights_of(
        self, coefficients: Floats, statistics: MarketStatistics, bars: Indices | slice
    ) -> Floats:
        tradable = statistics.tradable[bars]
        raw = np.zeros(tradable.shape)
        for tilt, coefficient in zip(self.tilts, coefficients.tolist(), strict=True):
            if coefficient:
                raw += coefficient * statistics.weights_of(tilt)[bars]
        return self.limits.project(raw, tradable, statistics.market.tickers).weights


def _interpolation(known: Floats, wanted: Floats) -> Floats:
    """The mix of known preferences that gives the wanted one from as near as it can: (known,)."""
    distances = np.square(known - wanted).sum(axis=1)
    if distances.min() < 1e-18:
        return np.asarray(np.eye(len(known))[distances.argmin()])
    from scipy.optimize import linprog

    return np.asarray(linprog(distances, A_eq=known.T, b_eq=wanted).x)
