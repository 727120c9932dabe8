"""Prices and where they come from."""

from mofin.market.loading import MarketLike, as_market, load
from mofin.market.market import Market
from mofin.market.moments import Moments

__all__ = ["Market", "MarketLike", "Moments", "as_market", "load"]
