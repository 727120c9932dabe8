"""From formed baskets to tradable ones: their hedges, their spreads and their statistics."""

import copy
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mofin.backtesting import CostQuote, Costs
from mofin.core import Floats, listing
from mofin.market import Market, is_priced
from mofin.pairs.baskets import FormedBasket, is_hedged
from mofin.pairs.trading.cohort import TradedBasket
from mofin.pairs.trading.hedges import STATIC_HEDGES, DependentLegsError
from mofin.pairs.trading.spreads import Spread
from mofin.pairs.trading.state import BasketState
from mofin.pairs.universe import Universe, min_spread_volatility

_HALF_LIVES_HELD = 2
_FEWEST_Z_SCORES = 3


class UntradableBasketError(Exception):
    """A formed basket must be skipped. The message says why."""


def lack_of_prices(tickers: Iterable[str]) -> str:
    """Return why a basket with these legs cannot trade.

    Args:
        tickers: Those that the formation window lacks.
    """
    return f"too short a history, or no recent price, for {listing(tickers)}"


@dataclass(frozen=True, eq=False)
class Preparation:
    """What one formation's baskets are made ready with.

    Attributes:
        universe: The formation window.
        betas: Of its tickers: (assets,).
        hedge: The name of a hedge that refits each basket's weights, or None.
        spread: Each basket gets a copy.
        costs: What trading is expected to cost.
        quote: What trading each of the market's assets costs at the formation, or None if
            all cost the same at any size.
        longest_hold: The bars for which a position may be expected to pay its short fee, at most.
    """

    universe: Universe
    betas: Floats
    hedge: str | None
    spread: Spread
    costs: Costs
    quote: CostQuote | None
    longest_hold: int

    def traded(self, basket: FormedBasket, tag: str, has_users_weights: bool) -> TradedBasket:
        """Return a basket ready to trade, or raise UntradableBasketError.

        Args:
            basket: As it was formed.
            tag: Its name.
            has_users_weights: Whether the user chose its weights, which may then be one-sided.
        """
        if absent := [ticker for ticker in basket.tickers if ticker not in self.universe.rows]:
            raise UntradableBasketError(lack_of_prices(absent))
        log_prices = self.universe.log_prices_of(basket.tickers)
        given = basket.weights / np.abs(basket.weights).sum()
        quote = None if self.quote is None else self.quote.select(pd.Index(basket.tickers))
        narrowest = self.universe.min_spread_volatility
        if quote is not None:  # the universe knows only the cheapest asset's rate
            narrowest = max(narrowest, min_spread_volatility(2 * np.abs(given) @ quote.rates))
        if not (log_prices @ given).std(ddof=1) >= narrowest:
            raise UntradableBasketError("its spread is too narrow for the trader's costs")

        spread = copy.deepcopy(self.spread)
        spread.weights = given if self.hedge is None else _refitted(log_prices, self.hedge)
        z = np.asarray(spread.fit_legs(log_prices), float)
        if z.shape != log_prices.shape[:1]:
            raise ValueError(
                f"{type(spread).__name__}.fit must return a z-score for each of the "
                f"{len(log_prices)} formation bars, not shape {z.shape}."
            )
        z = np.where(np.isinf(z), np.nan, z)
        is_as_given = has_users_weights and spread.weights is given
        if not (is_as_given or is_hedged(spread.weights)):
            raise UntradableBasketError("its fitted weights are mostly on one side")

        returns = np.diff(log_prices @ spread.weights)
        parts = np.abs(spread.weights) / np.abs(spread.weights).sum()
        state = self._state(basket.tickers, parts, quote, returns, z)
        impact = 0.0 if quote is None else 2 * float(parts**1.5 @ quote.impact)
        hedged = replace(basket, weights=spread.weights.copy())
        return TradedBasket(
            tag, hedged, spread, state, z, must_stay_hedged=not is_as_given, impact=impact
        )

    def _state(
        self, tickers: list[str], parts: Floats, quote: CostQuote | None, returns: Floats, z: Floats
    ) -> BasketState:
        reversion, gain = _reversion_and_gain(z, returns)
        half_life = math.log(2) / reversion if reversion > 0 else math.inf
        years_held = min(_HALF_LIVES_HELD * half_life, self.longest_hold)
        years_held /= self.universe.periods_per_year
        if quote is None:
            rate = self.costs.rate
            short_fee = self.costs.usual_short_fee
        else:
            rate = float(parts @ quote.rates)
            short_fee = float(parts @ self.costs.short_fees(quote.tickers))
        # Long or short the spread, about half of its gross value is borrowed.
        cost = 2 * rate + short_fee * years_held / 2
        return BasketState(
            tickers=tickers,
            volatility=math.sqrt(returns @ returns / len(returns)),
            half_life=half_life,
            gain_per_z=gain / reversion if reversion > 0 else 0.0,
            cost=cost,
            betas=self.betas[[self.universe.rows[ticker] for ticker in tickers]],
        )


def market_betas(past: Market, universe: Universe) -> Floats:
    """Return each ticker's beta to the market's benchmark, or else to equal weight: (assets,).

    Args:
        past: The formation window, with all the market's tickers.
        universe: The tickers and bars that baskets are made of.
    """
    index: pd.DataFrame = past.close
    if past.benchmark is not None and past.benchmark.loc[universe.dates].count() > 2:
        index = past.benchmark.ffill().to_frame()
    prices = index.to_numpy()[index.index.get_indexer(universe.dates)]
    returns = np.diff(np.log(np.where(is_priced(prices), prices, np.nan)), axis=0)
    market = np.nansum(returns, axis=1) / np.maximum((~np.isnan(returns)).sum(axis=1), 1)
    market -= market.mean()
    return np.asarray(np.diff(universe.log_prices) @ market / (market @ market or np.nan))


def _refitted(log_prices: Floats, hedge: str) -> Floats:
    try:
        weights = STATIC_HEDGES[hedge](log_prices)
    except DependentLegsError as error:
        raise UntradableBasketError("a leg is a copy of others") from error
    return np.asarray(weights / np.abs(weights).sum())


def _reversion_and_gain(z: Floats, returns: Floats) -> tuple[float, float]:
    """Return how far z falls, and what a short position earns, in the bar after a z of 1."""
    level = z[:-1]
    change = z[1:] - level
    if np.isnan(change.sum()):
        is_known = ~np.isnan(change)
        level = level[is_known]
        change = change[is_known]
        returns = returns[is_known]
    if len(level) < _FEWEST_Z_SCORES:
        return 0.0, 0.0
    level = level - level.mean()
    squares = float(level @ level) or math.inf
    return -float(level @ change) / squares, -float(level @ returns) / squares
