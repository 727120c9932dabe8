"""The shared objectives, on accounts whose weights change from bar to bar."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Generic, Self, TypeVar

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, Indices, checks, limits, listing
from mofin.market import Market, default_delist_after, is_listed
from mofin.objectives import (
    BaseObjective,
    Batch,
    Need,
    ObjectiveLike,
    Sample,
    data_needs,
    resolve_objectives,
)

_Values = TypeVar("_Values")
_SMOOTHING = 0.2
_UNKNOWN_TO_AN_ACCOUNT = frozenset({Need.SPREAD, Need.HOLDINGS})


@dataclass(frozen=True)
class Trajectories(Generic[_Values]):
    """What some accounts did, as arrays or as tensors.

    Attributes:
        returns: Net simple returns, (accounts, bars).
        weights: After each bar's trades, (accounts, assets, bars).
        turnover: The fraction of equity traded, (accounts, bars).
    """

    returns: _Values
    weights: _Values
    turnover: _Values

    def read_by(self, objective: BaseObjective) -> _Values:
        """Return the part that an objective scores.

        Args:
            objective: One from `account_objectives`.
        """
        parts = {
            Need.TRADES: self.turnover,
            Need.WEIGHTS: self.weights,
            Need.HISTORY: self.returns,
        }
        return parts[_main_need(objective)]


def account_objectives(objectives: ObjectiveLike | Iterable[ObjectiveLike]) -> list[BaseObjective]:
    """Return objectives that can score a running account, or fail.

    Args:
        objectives: An objective, a list of objectives and names, or names joined by commas.
    """
    resolved = [objective.for_account() for objective in resolve_objectives(objectives)]
    checks.whole_number("The number of objectives", len(resolved), 1, limits.MAX_OBJECTIVES)
    for objective in resolved:
        if objective.reads_assets or _UNKNOWN_TO_AN_ACCOUNT.intersection(objective.needs):
            raise ValueError(f"{objective.name} cannot be an agent's objective.")
    return resolved


@dataclass(frozen=True, eq=False)
class Scorer:
    """Scores accounts on some bars. An objective that reads weights is averaged over the bars.

    Attributes:
        objectives: From `account_objectives`.
        sample: What they read of the market on those bars.
    """

    objectives: list[BaseObjective]
    sample: Sample

    @classmethod
    def for_bars(cls, objectives: list[BaseObjective], market: Market, bars: Indices) -> Self:
        """Return a scorer of the returns from each of some bars to the next of them.

        Args:
            objectives: From `account_objectives`.
            market: The prices.
            bars: Positions in it, in order.
        """
        needs = data_needs(objectives)
        risk_free = float(market.cash_rates(market.dates[bars[0] : bars[-1] + 1]).mean())
        sample = Sample(market.close.columns, market.periods_per_year, risk_free=risk_free)
        if Need.BENCHMARK in needs:
            if market.benchmark is None:
                returns = _equal_weight_returns(market, bars)
            else:
                returns = market.benchmark.ffill().iloc[bars].pct_change()
            sample = replace(sample, benchmark=returns.fillna(0).to_numpy()[1:])
        if Need.TRADED_VALUE in needs:
            stretch = market.bars(bars[0], bars[-1] + 1)
            sample = replace(sample, traded_value=_median_traded_values(stretch))
        return cls(objectives, sample)

    def scores(self, trajectories: Trajectories[Floats]) -> Floats:
        """Return the scores in natural sign and unit, (accounts, objectives).

        Args:
            trajectories: What the accounts did on these bars.
        """
        accounts = len(trajectories.returns)
        columns = [
            objective.value(batch).reshape(accounts, -1).mean(axis=1)
            for objective, batch in self._batches(trajectories)
        ]
        return np.column_stack(columns)

    def gradients(self, trajectories: Trajectories[Floats]) -> list[Floats]:
        """Return each objective's derivative by the part that it reads, and 0 where undefined.

        Args:
            trajectories: What the accounts did on these bars.
        """
        accounts, assets, bars = trajectories.weights.shape
        derivatives = []
        for objective, batch in self._batches(trajectories):
            gradient = objective.gradient(batch)
            if gradient is None:
                raise ValueError(
                    f'method="direct" needs the gradient of {objective.name}: pass gradient= to '
                    "mofin.Objective."
                )
            if _main_need(objective) is Need.WEIGHTS:
                by_bar = gradient.in_weights(batch).reshape(accounts, bars, assets)
                derivative = by_bar.swapaxes(1, 2) / bars
            else:
                derivative = gradient.in_series(batch)
            derivatives.append(np.where(np.isfinite(derivative), derivative, 0))
        return derivatives

    def _batches(self, trajectories: Trajectories[Floats]) -> list[tuple[BaseObjective, Batch]]:
        """Objectives that read the same part share a batch, and so its cached moments."""
        batches: dict[Need, Batch] = {}
        for objective in self.objectives:
            need = _main_need(objective)
            if need in batches:
                continue
            part = trajectories.read_by(objective)
            if need is Need.WEIGHTS:
                portfolios = part.swapaxes(1, 2).reshape(-1, len(self.sample.tickers))
                batches[need] = Batch(self.sample, portfolios)
            else:
                batches[need] = Batch(self.sample, series=part, smoothing=_SMOOTHING)
        return [(objective, batches[_main_need(objective)]) for objective in self.objectives]


def _equal_weight_returns(market: Market, bars: Indices) -> pd.Series:
    """An asset counts at its last price through a short gap, and not once it is delisted."""
    close = market.close
    listed = is_listed(close.to_numpy(), default_delist_after(market.periods_per_year))
    returns = close.ffill().iloc[bars].pct_change()
    return market.mean_over_members(returns.where(np.roll(listed[bars], 1, axis=0)))


def _median_traded_values(market: Market) -> Floats:
    """Each asset's over its own bars, and 0 for one that has stopped trading: (assets,)."""
    traded = market.traded_value
    if traded is None:
        raise DataError("liquidity needs volumes, and this market has only prices.")
    medians = traded.median()
    is_unknown = medians.isna() & (market.close > 0).any()
    if is_unknown.any():
        unknown = listing(medians.index[is_unknown])
        raise DataError(f"liquidity needs volumes, and there are none for {unknown}.")
    return medians.fillna(0).to_numpy()


def _main_need(objective: BaseObjective) -> Need:
    """Whether it scores an account's trades, its weights or its history of returns."""
    if Need.TRADES in objective.needs:
        return Need.TRADES
    return Need.WEIGHTS if Need.WEIGHTS in objective.needs else Need.HISTORY
