"""The data that objectives are measured on."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from mofin.core.arrays import Floats
from mofin.core.errors import DataError
from mofin.core.text import listing
from mofin.market import Market, Moments
from mofin.market.calendar import infer_periods_per_year
from mofin.market.gaps import shared_returns
from mofin.market.rates import rates_on

_BENCHMARK = "the benchmark"


@dataclass(frozen=True, eq=False)
class Sample:
    """Returns, or stated moments, with whatever else objectives read. All are per bar.

    Scoring the same portfolios on later bars, or under better estimates, is just another sample.
    """

    tickers: pd.Index
    periods_per_year: float
    history: Floats | None = None  # bars by assets
    dates: pd.DatetimeIndex | None = None  # where each return ends
    stated_mean: Floats | None = None
    stated_covariance: Floats | None = None
    risk_free: float = 0.0  # annual
    benchmark: Floats | None = None
    traded_value: Floats | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of_market(
        cls, market: Market, needs: Collection[str] = (), missing: str | None = None
    ) -> Self:
        """Returns on the dates that all assets share, and the benchmark too if it is needed."""
        close = market.close
        with_benchmark = "benchmark" in needs and market.benchmark is not None
        if with_benchmark:
            close = close.assign(**{_BENCHMARK: market.benchmark})
        shared = shared_returns(close, missing or market.missing)
        returns, tickers, benchmark = shared.values, shared.tickers, None
        if with_benchmark:
            if tickers[-1] != _BENCHMARK or len(tickers) == 1:
                raise DataError(
                    'The benchmark and the assets cover different periods. Pass missing="trim".'
                )
            returns, tickers, benchmark = returns[:, :-1], tickers[:-1], returns[:, -1]
        elif "benchmark" in needs:
            benchmark = returns.mean(axis=1)
        return cls(
            tickers,
            market.stated_periods_per_year or infer_periods_per_year(shared.price_dates),
            returns,
            shared.dates,
            risk_free=(
                float(rates_on(shared.dates, market.risk_free).mean())
                if "risk_free" in needs
                else 0.0
            ),
            benchmark=benchmark,
            traded_value=(
                _median_traded_value(market, shared.price_dates, tickers)
                if "traded_value" in needs
                else None
            ),
            notes=market.notes + shared.notes,
        )

    @classmethod
    def of_moments(cls, moments: Moments) -> Self:
        """Stated moments, as given."""
        return cls(
            moments.mean.index,
            periods_per_year=1,
            stated_mean=moments.mean.to_numpy(),
            stated_covariance=moments.covariance.to_numpy(),
            risk_free=moments.risk_free,
        )

    @property
    def returns(self) -> Floats:
        """Bars by assets."""
        if self.history is None:
            raise DataError("This needs a history of prices, and Moments have none.")
        return self.history

    @cached_property
    def mean(self) -> Floats:
        """Each asset's expected return."""
        return self.returns.mean(axis=0) if self.stated_mean is None else self.stated_mean

    @cached_property
    def centred(self) -> Floats:
        """Returns less each asset's own mean."""
        return self.returns - (self.mean if self.stated_mean is None else self.returns.mean(axis=0))

    @cached_property
    def covariance(self) -> Floats:
        """The assets' covariance."""
        if self.stated_covariance is not None:
            return self.stated_covariance
        products = self.centred.T @ self.centred
        products /= len(self.centred) - 1
        return products

    def in_single_precision(self) -> Self:
        """A copy that is twice as quick to search on. Reported scores never come from it."""
        arrays = ("history", "stated_mean", "stated_covariance", "benchmark", "traded_value")
        present = {name: value for name in arrays if (value := getattr(self, name)) is not None}
        return replace(self, **{name: value.astype(np.float32) for name, value in present.items()})


def _median_traded_value(market: Market, dates: pd.DatetimeIndex, tickers: pd.Index) -> Floats:
    traded = market.traded_value
    if traded is None:
        raise DataError("liquidity needs volumes, and this market has only prices.")
    medians = traded.loc[dates, tickers].median()
    if medians.isna().any():
        unknown = listing(tickers[medians.isna()])
        raise DataError(f"liquidity needs volumes, and there are none for {unknown}.")
    return medians.to_numpy()
