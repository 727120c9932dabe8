"""What a run knew of its prices that changes what its strategy decides."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from mofin.core import DataError, Note, NoteKind, checks
from mofin.market import CashFund, Market, date_label, in_timezone_of

_DAY = pd.Timedelta(days=1)
# Months differ in length by a ninth, and no two usual sizes of bar by less than a half.
_SIZE_TOLERANCE = 1.25
# Fewer steps than this may all span a night or a long weekend.
_FEWEST_STEPS = 3
_STEPS_FOR_A_MEDIAN = 10
_LONGEST_CLOSURE = pd.Timedelta(days=5)
_LONG_BARS = {"weekly": 7, "monthly": 30.4, "quarterly": 91.3, "yearly": 365.2}  # in days
# One bar's rate may be mostly noise.
_RECENT_RATES = pd.Timedelta(days=28)


@dataclass(frozen=True)
class DataSettings:
    """How a run read its prices, so that later prices can be read alike. None is unknown or unset.

    Attributes:
        risk_free: An annual rate, or the ticker that gives it.
        risk_free_kind: What that ticker's column holds: "fund", "percent" or "fraction".
        file_options: The keywords of `mofin.load` that settled the layout of its files.
        benchmark: The benchmark's ticker.
        periods_per_year: The bars in a year, if they were stated and not inferred.
        interval: The size of downloaded bars, such as "1wk".
        currency: What downloaded prices were converted to.
        repair: False if they were Yahoo's own, unrepaired.
        signals: The names of its signals.
        has_members: Whether it had a point-in-time universe.
        benchmark_weights: The benchmark's weights by ticker, if they were constant.
        has_dated_weights: Whether the benchmark's weights were given by date.
        bar_size: The usual time from one bar to the next.
        last_bar: The date of the run's last price.
        rates: The annual risk-free rate by date, if it varied.
        cash_fund: The fund that gave those rates, if one did.
    """

    risk_free: float | str | None = None
    benchmark: str | None = None
    periods_per_year: float | None = None
    interval: str | None = None
    currency: str | None = None
    signals: tuple[str, ...] | None = None
    has_members: bool | None = None
    benchmark_weights: Mapping[str, float] | None = None
    has_dated_weights: bool | None = None
    risk_free_kind: str | None = None
    file_options: Mapping[str, str] | None = None
    repair: bool | None = None
    bar_size: pd.Timedelta | None = field(default=None, compare=False)
    last_bar: pd.Timestamp | None = field(default=None, compare=False)
    rates: pd.Series | None = field(default=None, compare=False, repr=False)
    cash_fund: CashFund | None = field(default=None, compare=False, repr=False)

    @property
    def has_risk_free(self) -> bool:
        """Whether a risk-free rate was given, even one of 0."""
        return self.risk_free is not None or self.rates is not None

    @property
    def ticker_kind(self) -> str | None:
        """What the run took the column of its rate's ticker for, as a `risk_free_kind`."""
        if not isinstance(self.risk_free, str):
            return None
        return self.risk_free_kind or (None if self.risk_free.startswith("^") else "fund")

    @classmethod
    def of(cls, market: Market) -> Self:
        """Return the settings that a market shows.

        Args:
            market: The prices of a run.
        """
        rate = market.risk_free if market.has_risk_free else None
        fund = market.cash_fund
        if fund is not None and len(market) > 1 and not market.dates.isin(fund.prices.index).all():
            # The fund's own rates suit only its own calendar.
            rate = pd.Series(market.cash_rates(market.dates), market.dates[1:], name="risk_free")
        fund = market.cash_fund
        ticker = None if fund is None else str(fund.prices.name)
        prices = None if market.benchmark_is_implied else market.benchmark
        weights = market.whole_benchmark
        return cls(
            risk_free=ticker if isinstance(rate, pd.Series) else rate,
            benchmark=None if prices is None else str(prices.name),
            periods_per_year=market.stated_periods_per_year,
            currency=market.currency,
            signals=tuple(market.signals) or None,
            has_members=market.membership is not None or None,
            benchmark_weights=None if weights is None else weights.constant_weights,
            has_dated_weights=(weights is not None and not weights.is_constant) or None,
            file_options=(market.readings[0].file_options or None) if market.readings else None,
            bar_size=bar_size_of(market.dates),
            last_bar=market.dates[-1],
            rates=rate if isinstance(rate, pd.Series) else None,
            cash_fund=fund,
        )

    def without_history(self) -> Self:
        """Return these settings without the `rates` and the `cash_fund`, which are tables."""
        return replace(self, rates=None, cash_fund=None)

    def updated(self, other: "DataSettings") -> Self:
        """Return these settings, with another's wherever it has one.

        Args:
            other: More that is known of the same run, such as the ticker behind its rates.
        """
        known = {name: value for name, value in vars(other).items() if value is not None}
        return replace(self, **known)

    def check_bar_size(self, market: Market) -> None:
        """Refuse prices whose bars are of another size than the run's.

        Args:
            market: Later prices. Their dates tell the size, whatever bars in a year they state.
        """
        found = bar_size_of(market.dates)
        if self.bar_size is None or found is None:
            return
        longest = self.bar_size * _SIZE_TOLERANCE
        if len(market) <= _FEWEST_STEPS:
            longest = max(longest, _LONGEST_CLOSURE)
        if not self.bar_size / _SIZE_TOLERANCE <= found <= longest:
            raise DataError(
                f"This run was made on {_size_label(self.bar_size)} bars, and these are "
                f"{_size_label(found)} bars. Give prices of the run's size, or make it again on "
                "these."
            )

    def apply_to(self, market: Market) -> Market:
        """Return a market with these settings wherever it has none of its own.

        Args:
            market: Later prices. If they lack the benchmark they get none, and if they lack the
                ticker of the rate they get the run's own `rates`.
        """
        changes: dict[str, Any] = {}
        if not isinstance(market.risk_free, pd.Series) and market.risk_free == 0:
            changes |= self._rate_for(market)
        lacks_prices = market.benchmark is None or market.benchmark_is_implied
        if lacks_prices and self.benchmark in market.tickers:
            changes["benchmark"] = self.benchmark
        weights = self.benchmark_weights
        if weights and market.whole_benchmark is None and set(weights) <= set(market.tickers):
            changes["benchmark_weights"] = weights
        if self.periods_per_year and market.stated_periods_per_year is None:
            changes["periods_per_year"] = self.periods_per_year
        return market.replace(**changes) if changes else market

    def _rate_for(self, market: Market) -> dict[str, Any]:
        """The keywords of `Market.replace` that give a market the run's risk-free rate."""
        if self.risk_free in market.tickers:
            return {"risk_free": self.risk_free, "risk_free_kind": self.ticker_kind}
        if self.rates is None:
            return {} if self.risk_free is None else {"risk_free": self.risk_free}
        dates = pd.DatetimeIndex(self.rates.index)
        known_until = dates[-1]
        if self.last_bar is not None:
            known_until = max(known_until, in_timezone_of(dates, self.last_bar))
        if in_timezone_of(dates, market.dates[-1]) <= known_until:
            return {"risk_free": self.cash_fund or self.rates, "risk_free_kind": "fraction"}
        recent = float(self.rates[dates > dates[-1] - _RECENT_RATES].mean())
        continued = pd.concat([self.rates, pd.Series(recent, [known_until + _DAY])])
        text = (
            f"The run's risk-free rate is known until {date_label(known_until)}. Later dates take "
            f"its last level, about {recent:.2%}, unless you give the rate."
        )
        return {
            "risk_free": self.cash_fund or continued,  # a fund continues itself
            "risk_free_kind": "fraction",
            "notes": (*market.notes, Note(text, NoteKind.DATA)),
        }

    def to_saved(self) -> dict[str, Any]:
        """Return them as JSON, but for the `rates` and the `cash_fund`, which are tables."""
        fund = self.cash_fund
        return {
            "risk_free": self.risk_free,
            "benchmark": self.benchmark,
            "periods_per_year": self.periods_per_year,
            "interval": self.interval,
            "currency": self.currency,
            "repair": self.repair,
            "signals": list(self.signals or ()),
            "has_members": bool(self.has_members),
            "benchmark_weights": dict(self.benchmark_weights or {}),
            "has_dated_weights": bool(self.has_dated_weights),
            "risk_free_kind": self.risk_free_kind,
            "file_options": dict(self.file_options or {}),
            "bar_seconds": None if self.bar_size is None else self.bar_size.total_seconds(),
            "last_bar": None if self.last_bar is None else self.last_bar.isoformat(),
            "rates": None if self.rates is None else self.rates.to_frame("rate"),
            "cash_fund": None if fund is None else fund.prices.to_frame(str(fund.prices.name)),
        }

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> Self:
        """Return saved settings.

        Args:
            saved: What `to_saved` gave.
        """
        for key in ("benchmark", "interval", "currency"):
            if not isinstance(saved[key], str | None):
                raise TypeError(f"its {key} is not text")
        if not isinstance(saved["risk_free"], str | None):
            checks.number("its risk_free", saved["risk_free"])
        if saved["periods_per_year"] is not None:
            checks.positive("its periods_per_year", saved["periods_per_year"])
        seconds = saved["bar_seconds"]
        fund_prices = saved["cash_fund"]
        return cls(
            risk_free=saved["risk_free"],
            benchmark=saved["benchmark"],
            periods_per_year=saved["periods_per_year"],
            interval=saved["interval"],
            currency=saved["currency"],
            repair=saved.get("repair"),
            signals=tuple(map(str, saved.get("signals", ()))) or None,
            has_members=bool(saved.get("has_members")) or None,
            benchmark_weights=dict(saved.get("benchmark_weights", {})) or None,
            has_dated_weights=bool(saved.get("has_dated_weights")) or None,
            risk_free_kind=saved.get("risk_free_kind"),
            file_options={str(k): str(v) for k, v in saved.get("file_options", {}).items()} or None,
            bar_size=None if seconds is None else pd.Timedelta(seconds=seconds),
            last_bar=None if saved["last_bar"] is None else pd.Timestamp(saved["last_bar"]),
            rates=None if saved["rates"] is None else saved["rates"]["rate"],
            cash_fund=None if fund_prices is None else CashFund(fund_prices.iloc[:, 0]),
        )


def bar_size_of(dates: pd.Index) -> pd.Timedelta | None:
    """Return the usual time from one bar to the next, or None for a single bar.

    Args:
        dates: The date of each bar, in order.
    """
    if len(dates) < 2:
        return None
    steps = (dates[1:] - dates[:-1]).to_numpy()
    # Nights, weekends and holidays only lengthen steps, and may be most of a few.
    position = 0 if len(steps) < _STEPS_FOR_A_MEDIAN else (len(steps) - 1) // 2
    size: pd.Timedelta = pd.Timedelta(np.sort(steps)[position])
    return size


def _size_label(size: pd.Timedelta) -> str:
    days = size / _DAY
    for name, usual_days in {"daily": 1, **_LONG_BARS}.items():
        if 1 / _SIZE_TOLERANCE <= days / usual_days <= _SIZE_TOLERANCE:
            return name
    return f"{days:.0f}-day" if days > 1 else f"{size.total_seconds() / 60:g}-minute"
