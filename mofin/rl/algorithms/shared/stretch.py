"""The bars that a shared policy is fitted or judged on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mofin.core import Floats, Indices, Mask
from mofin.market import Market, is_priced
from mofin.rl.inputs.statistics import WARM_UP_BARS, MarketStatistics, lagged
from mofin.rl.inputs.tilts import Tilt

_LEAST_PRICED_SHARE = 0.9  # of the tradable assets, at a bar that is learnt from
_LEAST_GROWTH = 1e-4  # in one bar, so that a bankrupt asset keeps a price to divide by


def usable_bars(statistics: MarketStatistics) -> Indices:
    """Return the bars to learn from: those after the warm-up at which nearly every asset trades.

    Where an exchange is shut, a policy could otherwise learn to trade at its stale prices.

    Args:
        statistics: Those of the market.
    """
    tradable = statistics.tradable
    priced = (tradable & is_priced(statistics.market.close.to_numpy())).sum(axis=1)
    is_usable = (priced > 0) & (priced >= _LEAST_PRICED_SHARE * tradable.sum(axis=1))
    is_usable[:WARM_UP_BARS] = False
    return np.flatnonzero(is_usable)


@dataclass(frozen=True, eq=False)
class Stretch:
    """Some bars of a market, with every asset marked at its last price.

    Attributes:
        statistics: Those of the whole market.
        bars: The positions of the bars in it. A return spans any that are left out between two.
        delay: The bars from a decision to its trade.
    """

    statistics: MarketStatistics
    bars: Indices
    delay: int

    @cached_property
    def returns(self) -> Floats:
        """From each bar to the next, as a holder's: (bars − 1, assets)."""
        close = self.statistics.market.close.ffill().to_numpy()[self.bars]
        growth = np.divide(close[1:], close[:-1], out=np.ones_like(close[1:]), where=close[:-1] > 0)
        return np.asarray(np.maximum(growth, _LEAST_GROWTH) - 1)

    @cached_property
    def excess_returns(self) -> Floats:
        """The same, above the risk-free rate."""
        market = self.statistics.market
        rates = market.cash_rates(market.dates[self.bars]) / market.periods_per_year
        return np.asarray(self.returns - rates[:, None])

    @cached_property
    def tradable(self) -> Mask:
        """Which assets may be held: (bars, assets)."""
        return np.asarray(self.statistics.tradable[self.bars])

    @property
    def years(self) -> float:
        """Its length."""
        return len(self.bars) / self.statistics.market.periods_per_year

    def held(self, weights: Floats) -> Floats:
        """Return what is held through each return, after the delay: (bars − 1, assets).

        Args:
            weights: Decided at each bar of the whole market: (all bars, assets).
        """
        return lagged(weights[self.bars], self.delay)[:-1]

    def earnings(self, weights: Floats) -> Floats:
        """Return what weights earn above cash, before costs: (bars − 1,).

        Args:
            weights: Decided at each bar of the whole market: (all bars, assets).
        """
        decided = self.bars[: len(self.bars) - 1 - self.delay]
        earned = np.vecdot(weights[decided], self.excess_returns[self.delay :])
        return np.append(np.zeros(self.delay), earned)

    def weights_of(self, tilts: Sequence[Tilt]) -> Floats:
        """Return the weights of some tilts, in single precision: (tilts, bars, assets).

        Args:
            tilts: Any.
        """
        return np.stack([self.statistics.weights_of(tilt)[self.bars] for tilt in tilts])

    def market(self, returns: Floats) -> Market:
        """Return a market of these bars with no gaps, for the ledger and its twin.

        Args:
            returns: What the assets earn in it: (bars − 1, assets).
        """
        whole = self.statistics.market
        growth = np.maximum(1 + returns, _LEAST_GROWTH)
        prices = np.vstack([np.ones(returns.shape[1]), growth.cumprod(axis=0)])
        close = pd.DataFrame(prices, whole.dates[self.bars], whole.close.columns)
        traded_value = self._traded_value()
        return Market(
            close,
            volume=None if traded_value is None else traded_value / close,
            benchmark=self._benchmark(growth),
            periods_per_year=whole.periods_per_year,
            missing="trim",
            units=None,  # the real prices were screened, and a total loss here looks like a fault
            **whole.rate_keywords(),
        )

    def _benchmark(self, growth: Floats) -> pd.Series | None:
        """The market's own; or equal weight, which must leave out the prices that fill gaps."""
        whole = self.statistics.market
        if whole.benchmark is not None or self.tradable.all():
            return whole.benchmark
        weights = self.statistics.equal_weights[self.bars[:-1]]
        index = np.append(1, np.vecdot(weights, growth)).cumprod()
        return pd.Series(index, whole.dates[self.bars])

    def _traded_value(self) -> pd.DataFrame | None:
        """A price that fills a gap gets the asset's median, or 0 if it never trades here."""
        whole = self.statistics.market
        if (traded := whole.traded_value) is None:
            return None
        traded = traded.iloc[self.bars]
        priced = is_priced(whole.close.to_numpy()[self.bars])
        medians = np.where(priced.any(axis=0), traded.median(), 0)
        return pd.DataFrame(np.where(priced, traded, medians), traded.index, traded.columns)
