"""The benchmark that a backtest keeps, and the figures that judge it against that."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from mofin.backtesting.analysis.metrics import PerformanceMetrics
from mofin.backtesting.analysis.significance import block_resamples
from mofin.core import Floats, store
from mofin.market import Market, listed_at_end
from mofin.objectives import NO_RISK

_RESAMPLES = 1000
_CELLS_AT_ONCE = 2_000_000  # resamples times bars


@dataclass(frozen=True, eq=False)
class BacktestBenchmark:
    """A market's benchmark over the dates of a backtest. It pays no costs.

    It is bought at the close of the first bar on which the strategy can trade. One bar's start on
    a strategy that is still in cash can pass for several points of tracking error.

    Attributes:
        prices: Its level at each date, under its name. Before it is bought, that at which it is.
        weights: Its weights after each close, dates by the backtest's tickers, or None if only its
            prices are known. What a row lacks of 1 is in other tickers.
    """

    prices: pd.Series
    weights: pd.DataFrame | None

    @classmethod
    def of(cls, market: Market, bars: slice, delist_after: int, delay: int) -> Self | None:
        """Return a market's benchmark, or None unless it has one that spans some bars.

        Args:
            market: The prices.
            bars: The positions of the backtest's dates.
            delist_after: The bars without a price after which a benchmark has ended.
            delay: The bars from a decision to its trade.
        """
        if market.benchmark is None:
            return None
        prices = market.benchmark.ffill().iloc[bars]
        lasts = listed_at_end(market.benchmark.iloc[bars].to_numpy(), delist_after)
        if prices.isna().any() or not lasts:
            return None
        bought = min(delay, len(prices) - 1)
        prices = prices.mask(np.arange(len(prices)) < bought, prices.iloc[bought])
        weights = market.benchmark_weights
        return cls(prices, None if weights is None else weights.iloc[bars].fillna(0))

    @property
    def name(self) -> str:
        """What it is called."""
        return str(self.prices.name)

    @property
    def label(self) -> str:
        """Its name among a backtest's baselines."""
        return f"{self.name} (benchmark)"

    def equity(self, capital: float) -> pd.Series:
        """Return what some money in it would be worth at each date.

        Args:
            capital: The money at the first date.
        """
        return capital * self.prices / float(self.prices.iloc[0])

    def active_share(self, weights: pd.DataFrame) -> float | None:
        """Return half the sum of the active weights' sizes, averaged from the first holding on.

        Args:
            weights: The strategy's, dates by tickers.
        """
        if self.weights is None:
            return None
        own = weights.to_numpy()
        theirs = self.weights.to_numpy()
        outside = np.abs(1 - theirs.sum(axis=1))
        by_date = (np.abs(own - theirs).sum(axis=1) + outside) / 2
        first_holding = own.any(axis=1).argmax()
        return float(by_date[first_holding:].mean())

    def to_saved(self) -> store.Content:
        """Return it as JSON and tables."""
        return {"name": self.name, "prices": self.prices.to_frame("level"), "weights": self.weights}

    @classmethod
    def from_saved(cls, saved: store.Content, bars: int) -> Self:
        """Return what `to_saved` was called on.

        Args:
            saved: What that gave.
            bars: How many the backtest has, since it may end sooner.
        """
        weights = None if saved["weights"] is None else saved["weights"].iloc[:bars]
        return cls(saved["prices"]["level"].iloc[:bars].rename(saved["name"]), weights)


def active_figures(own: Floats, theirs: Floats, metrics: PerformanceMetrics) -> dict[str, float]:
    """Return beta, and the annual alpha, active return, tracking error and information ratio.

    Alpha is Jensen's: the mean return above cash, less beta times the benchmark's.

    Args:
        own: The strategy's returns, (bars,).
        theirs: The benchmark's, (bars,).
        metrics: The calendar and the risk-free rate.
    """
    year = metrics.periods_per_year
    centred = theirs - theirs.mean()
    beta = own @ centred / (centred @ centred) if centred.std() > NO_RISK else np.nan
    active = own - theirs
    return {
        "beta": beta,
        "alpha": year * (metrics.excess(own).mean() - beta * metrics.excess(theirs).mean()),
        "active_return": year * active.mean(),
        "tracking_error": float(_deviations(active)) * year**0.5,
        "information_ratio": float(_information_ratios(active, year)),
    }


def information_interval(
    active: Floats, periods_per_year: float, level: float, seed: int = 0
) -> tuple[float, float]:
    """Return the ends of a block-bootstrap interval of the information ratio.

    Args:
        active: The strategy's returns less the benchmark's, (bars,).
        periods_per_year: Bars in a year.
        level: Its confidence.
        seed: The same seed gives the same interval.
    """
    rng = np.random.default_rng(seed)
    at_once = max(_CELLS_AT_ONCE // len(active), 1)
    ratios = []
    for done in range(0, _RESAMPLES, at_once):
        bars = block_resamples(len(active), min(at_once, _RESAMPLES - done), rng)
        ratios.append(_information_ratios(active[bars], periods_per_year))
    # A resample in which it never differs from the benchmark neither beats it nor loses to it.
    draws = np.nan_to_num(np.concatenate(ratios))
    low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)


def _deviations(active: Floats) -> Floats:
    if active.shape[-1] < 2:
        return np.full(active.shape[:-1], np.nan)
    return np.asarray(active.std(axis=-1, ddof=1))


def _information_ratios(active: Floats, periods_per_year: float) -> Floats:
    deviations = _deviations(active)
    risk = np.where(deviations > NO_RISK, deviations, np.nan)
    return np.asarray(active.mean(axis=-1) / risk * periods_per_year**0.5)
