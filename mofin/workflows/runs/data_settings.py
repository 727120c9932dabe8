"""The settings of a run's prices that change what its strategy decides."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from mofin.market import Market


@dataclass(frozen=True)
class DataSettings:
    """How a run read its prices, so that later prices can be read alike. None is the default.

    Attributes:
        risk_free: An annual rate, or the ticker that gives it.
        benchmark: The benchmark's ticker.
        periods_per_year: The bars in a year, if they were stated and not inferred.
        interval: The size of downloaded bars, such as "1wk".
        currency: What downloaded prices were converted to.
    """

    risk_free: float | str | None = None
    benchmark: str | None = None
    periods_per_year: float | None = None
    interval: str | None = None
    currency: str | None = None

    @classmethod
    def of(cls, market: Market) -> Self:
        """Return the settings that a market shows.

        Args:
            market: The prices of a run. A Series of rates is data, not a setting, and is not kept.
        """
        return cls(
            risk_free=market.risk_free if isinstance(market.risk_free, float) else None,
            benchmark=None if market.benchmark is None else str(market.benchmark.name),
            periods_per_year=market.stated_periods_per_year,
        )

    def apply_to(self, market: Market) -> Market:
        """Return a market with these settings wherever it has none of its own.

        Args:
            market: Later prices. They must include any ticker that a setting names.
        """
        changes: dict[str, Any] = {}
        has_no_rate = isinstance(market.risk_free, float) and market.risk_free == 0
        if self.risk_free and has_no_rate:
            changes["risk_free"] = self.risk_free
        if self.benchmark and market.benchmark is None:
            changes["benchmark"] = self.benchmark
        if self.periods_per_year and market.stated_periods_per_year is None:
            changes["periods_per_year"] = self.periods_per_year
        return market.replace(**changes) if changes else market

    def to_saved(self) -> dict[str, Any]:
        """Return them as JSON."""
        return {
            "risk_free": self.risk_free,
            "benchmark": self.benchmark,
            "periods_per_year": self.periods_per_year,
            "interval": self.interval,
            "currency": self.currency,
        }

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> Self:
        """Return the settings of a saved record.

        Args:
            saved: What `to_saved` gave.
        """
        return cls(
            risk_free=saved["risk_free"],
            benchmark=saved["benchmark"],
            periods_per_year=saved["periods_per_year"],
            interval=saved["interval"],
            currency=saved["currency"],
        )
