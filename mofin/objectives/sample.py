"""The data that objectives are measured on."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, listing
from mofin.market import (
    Market,
    Moments,
    TooFewDatesError,
    infer_periods_per_year,
    rates_on,
    shared_returns,
)

_BENCHMARK, _EQUAL_WEIGHT = "the benchmark", "equal weight"
FEWEST_HORIZONS = 3
_CORNERS = (0.05, 0.4, 0.6, 0.95)
# Volatility as a share of the median asset's: a Treasury bill fund's, and rounding in a price.
CASH_LIKE, _RISKLESS = 0.05, 0.003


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
    benchmark_name: str = _EQUAL_WEIGHT
    notes: tuple[str, ...] = ()
    holdings: Floats | None = None
    held_elsewhere: float = 0.0  # the size of holdings in other assets, which any trade sells
    cash_rate: float = 0.0  # earned on what weights leave of 1
    financing: float = 0.0  # paid beyond that on debt
    short_fee: float = 0.0
    traded_corners: Floats | None = None
    budget: float = 1.0  # what the weights sum to, for the convex forms
    horizon: int = 1  # the market's bars in one of these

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
        sample = cls(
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
            benchmark_name=_EQUAL_WEIGHT
            if market.benchmark is None
            else str(market.benchmark.name),
            notes=market.notes + shared.notes,
        )
        if "traded_value" in needs:
            levels = _traded_levels(market, shared.price_dates, tickers)
            sample = replace(sample, traded_value=levels[-1], traded_corners=levels[:-1])
        return sample._beside_cash() if "risk_free" in needs else sample

    @property
    def relative_risks(self) -> Floats:
        """Each asset's volatility over the median asset's."""
        risks = self.centred.std(axis=0)
        return np.asarray(risks / (np.median(risks) or risks.max() or 1.0))

    def _beside_cash(self) -> Self:
        """Deal with cash-like assets that beat the risk-free rate, which ratios would chase."""
        risks, earned = self.relative_risks, self.mean * self.periods_per_year
        candidates = np.where(
            (risks < CASH_LIKE) & (earned > self.risk_free + 1e-9), earned, -np.inf
        )
        if np.isinf(candidates.max()) or risks.max() < CASH_LIKE:
            return self
        riskless = np.where(risks < _RISKLESS, candidates, -np.inf)
        if np.isfinite(riskless.max()):
            # Against any lower rate, a ratio grows without limit as a portfolio nears that asset.
            ticker, rate = self.tickers[int(riskless.argmax())], float(riskless.max())
            note = f"{ticker} earns {rate:.2%} at no risk, so that is the risk-free rate."
            return replace(self, risk_free=rate, notes=(*self.notes, note))
        ticker = self.tickers[int(candidates.argmax())]
        note = (
            f"{ticker} is nearly riskless and earned {candidates.max():.2%} against a risk-free "
            f"rate of {self.risk_free:.2%}, which inflates ratios. Consider risk_free={ticker!r}."
        )
        return replace(self, notes=(*self.notes, note))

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

    @property
    def held(self) -> Floats:
        """The current weights."""
        if self.holdings is None:
            raise ValueError("Turnover and net_return start from current weights: give holdings.")
        return self.holdings

    @property
    def interest(self) -> float:
        """What the cash beside the budget earns."""
        return (1 - self.budget) * self.cash_rate

    @property
    def has_carry(self) -> bool:
        """Whether cash or borrowing counts."""
        return bool(self.cash_rate or self.financing or self.short_fee)

    @cached_property
    def return_corners(self) -> Floats:
        """Each asset's P5, P40, P60 and P95."""
        return np.asarray(np.quantile(self.returns, _CORNERS, axis=0), self.returns.dtype)

    @cached_property
    def trailing_sums(self) -> Floats:
        """Each asset's last return, the sum of its last two, and so on."""
        return np.asarray(self.returns[::-1].cumsum(axis=0))

    def over(self, bars: int) -> "Sample":
        """The overlapping returns of each asset over this many bars. Means stay in proportion."""
        if bars not in self._longer:
            if len(self.returns) < FEWEST_HORIZONS * bars:
                raise TooFewDatesError(
                    f"A horizon of {bars:,} bars needs {FEWEST_HORIZONS * bars:,} returns, and "
                    f"there are {len(self.returns):,} in the bars that are fitted or held out."
                )
            stated, history = self.stated_covariance, _compounded(self.returns, bars)
            benchmark = None if self.benchmark is None else _compounded(self.benchmark, bars)
            if benchmark is not None and self.benchmark_name == _EQUAL_WEIGHT:
                benchmark = history.mean(axis=1)  # bought and held, like the portfolios
            self._longer[bars] = replace(
                self,
                periods_per_year=self.periods_per_year / bars,
                history=history,
                dates=None if self.dates is None else self.dates[bars - 1 :],
                stated_mean=self.mean * bars,
                stated_covariance=None if stated is None else stated * bars,
                benchmark=benchmark,
                cash_rate=self.cash_rate * bars,
                financing=self.financing * bars,
                short_fee=self.short_fee * bars,
                horizon=bars,
            )
        return self._longer[bars]

    @cached_property
    def _longer(self) -> "dict[int, Sample]":
        return {}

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
        arrays = (
            "history",
            "stated_mean",
            "stated_covariance",
            "benchmark",
            "traded_value",
            "holdings",
        )
        present = {name: value for name in arrays if (value := getattr(self, name)) is not None}
        return replace(self, **{name: value.astype(np.float32) for name, value in present.items()})


def _compounded(returns: Floats, bars: int) -> Floats:
    sums = np.cumulative_sum(np.log1p(returns), axis=0, dtype=float, include_initial=True)
    return np.asarray(np.expm1(sums[bars:] - sums[:-bars]), returns.dtype)


def _traded_levels(market: Market, dates: pd.DatetimeIndex, tickers: pd.Index) -> Floats:
    """The corners of each asset's traded value, and then its median."""
    traded = market.traded_value
    if traded is None:
        raise DataError("liquidity needs volumes, and this market has only prices.")
    levels = traded.loc[dates, tickers].quantile([*_CORNERS, 0.5])
    if levels.isna().any(axis=None):
        unknown = listing(tickers[levels.isna().any()])
        raise DataError(f"liquidity needs volumes, and there are none for {unknown}.")
    return levels.to_numpy()
