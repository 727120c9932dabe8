"""A backtest's return against a benchmark, split among assets or groups so that it adds up.

In one bar, a line with the weights w and b and the return r, beside the benchmark's return R, has
the active return (w − b)·(r − R) of Brinson and Fachler. Bars are linked as by GRAP and Frongello:
each one's effects grow with the strategy before it, and with the benchmark after it. Their sum is
then exactly the strategy's total return less the benchmark's.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, Self

import numpy as np
import pandas as pd

from mofin.backtesting.analysis.benchmark import BacktestBenchmark
from mofin.backtesting.config import BacktestConfig
from mofin.core import DataError, Floats, checks
from mofin.market import is_priced
from mofin.pareto import REST_OF_BENCHMARK, group_members

CASH = "(cash)"
COSTS = "(costs)"
CARRY = "(carry)"
_BENCHMARK, _EQUAL_WEIGHT, _ZERO = AGAINST = ("benchmark", "equal_weight", "zero")
_ROUNDING = 1e-12


class Records(Protocol):
    """What attribution reads of a `Backtest`, which explains each part."""

    accounts: pd.DataFrame
    shares: pd.DataFrame
    prices: pd.DataFrame
    paid: pd.DataFrame
    config: BacktestConfig
    benchmark: BacktestBenchmark | None


class _Rival(NamedTuple):
    """What a strategy is set against: its weights into each bar, and its return over each."""

    name: str
    weights: Floats  # (bars, assets)
    returns: Floats  # (bars,)
    invested: Floats  # (bars,): 1, or 0 while it is in cash


@dataclass(frozen=True, eq=False)
class Lines:
    """Both sides' weights into each bar, and what each line then earned. All are (bars, lines).

    The first bar has only the cost of any entry.

    Attributes:
        names: The assets or groups, and after them the lines that are neither.
        held: How many of the lines are assets or groups.
        weights: The strategy's, as fractions of its equity before the bar.
        earned: Its profit, in the same unit.
        rival_weights: The benchmark's weights.
        rival_earned: Its profit.
        against: The benchmark's name, or None for zero.
    """

    names: pd.Index
    held: int
    weights: Floats
    earned: Floats
    rival_weights: Floats
    rival_earned: Floats
    against: str | None

    @classmethod
    def of(cls, result: Records, against: str | None) -> Self:
        """Return a line for each asset that either side held, and for cash, costs and carry.

        Args:
            result: A backtest.
            against: One of AGAINST, or None for its benchmark if it has one, and otherwise zero.
        """
        if against is None:
            against = _ZERO if result.benchmark is None else _BENCHMARK
        against = checks.one_of("against", against, AGAINST)
        accounts = result.accounts
        equity = np.append(result.config.capital, accounts["equity"].to_numpy()[:-1])
        marks = result.prices.ffill().fillna(0).to_numpy()
        marks_before = _before(marks)
        growth = np.divide(marks, marks_before, out=np.ones(marks.shape), where=marks_before > 0)
        weights = _before(result.shares.to_numpy()) * marks_before / equity[:, None]
        rival = _rival(result, against, growth - 1)

        is_held = weights.any(axis=0) | rival.weights.any(axis=0)
        returns = growth[:, is_held] - 1
        weights = weights[:, is_held]
        rival_weights = rival.weights[:, is_held]
        rival_earned = rival_weights * returns

        none = np.zeros(len(equity))
        carry = (accounts["short_fee"] + accounts["financing"]).to_numpy()
        interest = accounts["interest"].to_numpy() / equity
        others = {
            CASH: (1 - weights.sum(axis=1), interest, 1 - rival.invested, none),
            COSTS: (none, -result.paid.to_numpy().sum(axis=1) / equity, none, none),
            CARRY: (none, -carry / equity, none, none),
        }
        rest_weight = rival.invested - rival_weights.sum(axis=1)
        rest_earned = rival.returns - rival_earned.sum(axis=1)
        if np.abs([*rest_weight[1:], *rest_earned]).max() > _ROUNDING:
            others[REST_OF_BENCHMARK] = (none, none, rest_weight, rest_earned)

        of_assets = (weights, weights * returns, rival_weights, rival_earned)
        columns = [
            np.column_stack([assets, *(line[part] for line in others.values())])
            for part, assets in enumerate(of_assets)
        ]
        return cls(
            names=pd.Index([*result.prices.columns[is_held], *others], name="ticker"),
            held=int(is_held.sum()),
            weights=columns[0],
            earned=columns[1],
            rival_weights=columns[2],
            rival_earned=columns[3],
            against=None if against == _ZERO else rival.name,
        )

    def grouped(self, group_of: Mapping[str, str]) -> Self:
        """Return the same with a line for each group in place of its assets.

        Args:
            group_of: Each ticker's group.
        """
        members = group_members(self.names[: self.held], group_of)

        def summed(values: Floats) -> Floats:
            of_assets, of_others = np.hsplit(values, [self.held])
            return np.hstack([of_assets @ members.to_numpy(), of_others])

        return replace(
            self,
            names=pd.Index([*members.columns, *self.names[self.held :]], name="group"),
            held=members.shape[1],
            weights=summed(self.weights),
            earned=summed(self.earned),
            rival_weights=summed(self.rival_weights),
            rival_earned=summed(self.rival_earned),
        )

    def table(self, splits_effects: bool = False) -> pd.DataFrame:
        """Return the totals over all bars, a row per line.

        Args:
            splits_effects: Add `allocation` and `selection`, if the benchmark's weights are known.
        """
        own_growth = _growth_before(self.earned.sum(axis=1))
        columns = {
            "weight": self.weights[1:].mean(axis=0),
            "contribution": own_growth @ self.earned,
        }
        if self.against is None:
            columns["active"] = columns["contribution"]
        else:
            rival_returns = self.rival_earned.sum(axis=1)
            links = own_growth * _growth_before(rival_returns[::-1])[::-1]
            active = self.earned - self.rival_earned
            active -= (self.weights - self.rival_weights) * rival_returns[:, None]
            columns["benchmark_weight"] = self.rival_weights[1:].mean(axis=0)
            columns["benchmark_contribution"] = _growth_before(rival_returns) @ self.rival_earned
            if splits_effects and self.rival_weights[:, : self.held].any():
                selection = self._selection()
                columns["allocation"] = links @ (active - selection)
                columns["selection"] = links @ selection
            columns["active"] = links @ active
        table = pd.DataFrame(columns, self.names) + 0.0  # which leaves no negative zero
        table.attrs["against"] = self.against or _ZERO
        return table

    def _selection(self) -> Floats:
        """What a group earned beyond the benchmark's own mix of it, at the strategy's weight.

        To hold a group that the benchmark lacks is all allocation, and so is cash.
        """
        is_shared = np.abs(self.rival_weights) > _ROUNDING
        rival_returns = self.rival_earned / np.where(is_shared, self.rival_weights, 1)
        selection = np.where(is_shared, self.earned - self.weights * rival_returns, 0)
        selection[:, self.names == CASH] = 0
        is_charge = self.names.isin([COSTS, CARRY])
        selection[:, is_charge] = self.earned[:, is_charge]
        return selection


def _rival(result: Records, against: str, returns: Floats) -> _Rival:
    nothing = np.zeros(returns.shape)
    if against == _ZERO:
        return _Rival(_ZERO, nothing, nothing[:, 0], invested=nothing[:, 0])
    invested = (np.arange(len(returns)) > result.config.delay).astype(float)
    if against == _EQUAL_WEIGHT:
        is_held = is_priced(result.prices.to_numpy())
        weights = _before(is_held / is_held.sum(axis=1, keepdims=True).clip(min=1))
        weights *= invested[:, None]
        return _Rival("equal weight", weights, (weights * returns).sum(axis=1), invested)
    benchmark = result.benchmark
    if benchmark is None:
        raise DataError(
            "This backtest keeps no benchmark. Run it on a market with a benchmark or "
            f'benchmark_weights for all its dates, or pass against="{_EQUAL_WEIGHT}" or "{_ZERO}".'
        )
    weights = nothing if benchmark.weights is None else _before(benchmark.weights.to_numpy())
    own_returns = benchmark.prices.pct_change().fillna(0).to_numpy()
    return _Rival(benchmark.name, weights * invested[:, None], own_returns, invested)


def _before(values: Floats) -> Floats:
    """Each bar's row before it, and zeros for the first."""
    return np.vstack([np.zeros(values.shape[1]), values[:-1]])


def _growth_before(returns: Floats) -> Floats:
    return np.cumulative_prod(1 + returns[:-1], include_initial=True)
