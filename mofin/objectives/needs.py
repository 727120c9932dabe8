"""The data that an objective can ask for."""

from enum import StrEnum


class Need(StrEnum):
    """Something that an objective reads, and that whoever measures it must supply.

    Attributes:
        HISTORY: Returns bar by bar. Without this need, means and a covariance are enough.
        RISK_FREE: The risk-free rate.
        BENCHMARK: A benchmark's returns.
        TRADED_VALUE: Each asset's volume, in money.
        HOLDINGS: The current weights.
        SPREAD: A basket's spread.
        WEIGHTS: The weights themselves, and not just their returns.
        TRADES: What a running account traded at each bar.
    """

    HISTORY = "history"
    RISK_FREE = "risk_free"
    BENCHMARK = "benchmark"
    TRADED_VALUE = "traded_value"
    HOLDINGS = "holdings"
    SPREAD = "spread"
    WEIGHTS = "weights"
    TRADES = "trades"
