"""The data that objectives are measured on."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, Indices, listing
from mofin.market import (
    Moments,
    TooFewDatesError,
)
from mofin.objectives.active_risk import ActiveRisk
from mofin.objectives.cash_funds import implied_rate
from mofin.objectives.factor_covariance import Covariance, FactorCovariance
from mofin.objectives.scenarios import ScenarioRows, Scenarios, benchmark_beside, with_moments

FEWEST_HORIZONS = 3  # separate holding periods in a sample
CASH_LIKE = 0.05  # a Treasury bill fund's volatility, as a share of the median asset's
CORNERS = (0.05, 0.4, 0.6, 0.95)  # the quantiles that make a trapezoid


class TradeCosts(NamedTuple):
    """Changing a weight by x costs `rates * |x| + impact * |x| ** 1.5` of equity.

    Attributes:
        rates: Commission and slippage: one for all, or (assets,).
        impact: The coefficients of market impact at the account's size: one, or (assets,).
    """

    rates: float | Floats
    impact: float | Floats = 0.0


@dataclass(frozen=True, eq=False)
class Sample:
    """Returns, or stated moments, with whatever else objectives read.

    Scoring the same portfolios on later bars, or under better estimates, is just another sample.
    Returns and rates are per bar, unless they are said to be annual.

    Attributes:
        tickers: The assets.
        periods_per_year: How many bars make a year.
        history: The real simple returns, (bars, assets). Stated moments have none.
        dates: Where each return ends.
        stated_mean: Expected returns in place of the history's, (assets,).
        stated_covariance: A covariance in place of the history's, (assets, assets).
        risk_free: The annual risk-free rate.
        benchmark: The benchmark's real returns, (bars,).
        traded_value: Each asset's median traded value, (assets,).
        benchmark_name: What the benchmark is called in results.
        benchmark_is_equal_weight: Whether the assets' mean stands in for a benchmark.
        notes: What a reader should know of the data.
        holdings: The current weights, (assets,).
        held_elsewhere: The size of the holdings in other assets, which any trade sells.
        cash_rate: What is earned on the cash that the weights leave of 1.
        financing: What is paid beyond that on debt.
        short_fee: What is paid on short positions: one rate, or (assets,).
        traded_corners: P5, P40, P60 and P95 of each asset's traded value, (4, assets).
        budget: What the weights sum to, for the convex forms.
        horizon: How many of the market's bars make one of these.
        scenarios: What objectives read in place of the real bars, if estimates have made any.
        cash_funds: The positions of the funds that imply the risk-free rate, the safest first, if
            no rate was given and there are any.
        price_dates: The dates of the prices behind the returns, in order, even in a resample.
        factor_model: A covariance in factor form, in place of the history's. A
            `stated_covariance` comes before it.
        benchmark_weights: The benchmark's weight in each asset as known at the last bar, (assets,),
            if it was given as weights. They sum to less than 1 if it has members outside.
        benchmark_outside: The weights of those members, by ticker.
        active_risk: What tracking error and beta measure against, if they read those weights.
        trade_costs: What trading from the holdings costs, if that is known.
        has_risk_free: Whether the user gave a risk-free rate, even one of 0.
        signals: Each signal as known at the last bar, (assets,), with NaN where it has no value.
        signal_tables: The same signals at every bar of the market, dates by tickers.
    """

    tickers: pd.Index
    periods_per_year: float
    history: Floats | None = None
    dates: pd.DatetimeIndex | None = None
    stated_mean: Floats | None = None
    stated_covariance: Floats | None = None
    risk_free: float = 0.0
    benchmark: Floats | None = None
    traded_value: Floats | None = None
    benchmark_name: str = "equal weight"
    benchmark_is_equal_weight: bool = True
    notes: tuple[str, ...] = ()
    holdings: Floats | None = None
    held_elsewhere: float = 0.0
    cash_rate: float = 0.0
    financing: float = 0.0
    short_fee: float | Floats = 0.0
    traded_corners: Floats | None = None
    budget: float = 1.0
    horizon: int = 1
    scenarios: Scenarios | None = None
    cash_funds: Indices | None = None
    price_dates: pd.DatetimeIndex | None = None
    factor_model: FactorCovariance | None = None
    benchmark_weights: Floats | None = None
    benchmark_outside: Mapping[str, float] = field(default_factory=dict)
    active_risk: ActiveRisk | None = None
    trade_costs: TradeCosts | None = None
    has_risk_free: bool = False
    signals: Mapping[str, Floats] = field(default_factory=dict)
    signal_tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)

    @classmethod
    def of_moments(cls, moments: Moments) -> Self:
        """Return stated moments as they are given, with no annualising.

        Args:
            moments: Expected returns, their covariance and a risk-free rate.
        """
        return cls(
            moments.mean.index,
            periods_per_year=1,
            stated_mean=moments.mean.to_numpy(),
            stated_covariance=moments.covariance.to_numpy(),
            risk_free=moments.risk_free,
        )

    def with_implied_rate(self) -> Self:
        """Return it with the rate that its `cash_funds`, if any, imply at its present moments."""
        if self.cash_funds is None:
            return self
        rate = implied_rate(self.mean, self.covariance, self.cash_funds, self.periods_per_year)
        return replace(self, risk_free=rate)

    @property
    def base_rate(self) -> float:
        """The annual rate that premiums are added to: as given, or what the safest fund earned."""
        if self.cash_funds is None:
            return self.risk_free
        earned = self.observed.returns[:, self.cash_funds[0]].mean() * self.periods_per_year
        return max(float(earned), 0.0)

    @property
    def rate_on_cash(self) -> float:
        """The annual rate on uninvested cash, which a fund's return is not, as in a backtest."""
        return self.risk_free if self.cash_funds is None else 0.0

    @property
    def risk_free_source(self) -> str:
        """Where the risk-free rate came from, in a few words, if funds imply it."""
        if self.cash_funds is None:
            return ""
        return f"implied by {listing(self.tickers[self.cash_funds])}, as none was given"

    @property
    def returns(self) -> Floats:
        """The scenarios or else the history, (bars, assets), or an error if there is neither."""
        if self.scenarios is not None:
            return self.scenarios.rows.returns
        if self.history is None:
            raise DataError("This needs a history of prices, and Moments have none.")
        return self.history

    @property
    def benchmark_returns(self) -> Floats | None:
        """The benchmark's returns beside `returns`, (bars,), if there is a benchmark."""
        return self.benchmark if self.scenarios is None else self.scenarios.rows.benchmark

    def matching(self, rows: Floats, benchmark: Floats | None = None) -> ScenarioRows:
        """Return the scenarios nearest to some rows that have this sample's stated moments.

        Args:
            rows: One for each real bar, (bars, assets).
            benchmark: The benchmark's returns beside those rows. The real ones unless given.
        """
        covariance = self.risk_model if self.has_stated_risk else None
        returns = with_moments(rows, self.mean, covariance, self.tickers)
        if self.benchmark is None:
            return ScenarioRows(returns, None)
        if self.benchmark_is_equal_weight:
            return ScenarioRows(returns, returns.mean(axis=1))
        if benchmark is None:
            rows, benchmark = self.observed.returns, self.benchmark
        return ScenarioRows(returns, benchmark_beside(returns, rows, benchmark))

    @cached_property
    def observed(self) -> "Sample":
        """The real bars that any estimates were applied to, with their own means and covariance."""
        is_estimated = self.stated_mean is not None or self.has_stated_risk
        if self.history is None or not is_estimated:
            return self
        return replace(
            self, stated_mean=None, stated_covariance=None, factor_model=None, scenarios=None
        )

    @property
    def has_stated_risk(self) -> bool:
        """Whether a covariance, in either form, takes the place of the history's."""
        return self.stated_covariance is not None or self.factor_model is not None

    @property
    def risk_model(self) -> Covariance:
        """The covariance, in factor form if it has one. Prefer it for products with weights."""
        if self.stated_covariance is None and self.factor_model is not None:
            return self.factor_model
        return self.covariance

    @property
    def held(self) -> Floats:
        """The current weights, (assets,), or an error if they are not known."""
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
        return bool(self.cash_rate or self.financing or np.ndim(self.short_fee) or self.short_fee)

    @cached_property
    def mean(self) -> Floats:
        """Each asset's expected return, (assets,)."""
        return self.returns.mean(axis=0) if self.stated_mean is None else self.stated_mean

    @cached_property
    def centred(self) -> Floats:
        """Returns less each asset's own mean over them, (bars, assets)."""
        own_mean = self.mean if self.stated_mean is None else self.returns.mean(axis=0)
        return self.returns - own_mean

    @cached_property
    def covariance(self) -> Floats:
        """The assets' covariance, (assets, assets)."""
        if self.stated_covariance is not None:
            return self.stated_covariance
        if self.factor_model is not None:
            return self.factor_model.dense()
        products = self.centred.T @ self.centred
        products /= len(self.centred) - 1
        return products

    @property
    def neutral_weights(self) -> Floats:
        """The benchmark's weights or else equal ones, (assets,). They sum to 1.

        The weight of members outside the sample is spread evenly over it.
        """
        assets = len(self.tickers)
        weights = np.zeros(assets) if self.benchmark_weights is None else self.benchmark_weights
        return np.asarray(weights + (1 - weights.sum()) / assets)

    @cached_property
    def deviations(self) -> Floats:
        """Each asset's standard deviation over these rows, (assets,)."""
        return np.asarray(
            np.sqrt(np.einsum("ba,ba->a", self.centred, self.centred) / len(self.centred))
        )

    @property
    def relative_risks(self) -> Floats:
        """Each asset's volatility over the median asset's, (assets,)."""
        risks = self.deviations
        typical = np.median(risks) or risks.max() or 1.0  # most assets, or all, may have no risk
        return np.asarray(risks / typical)

    @cached_property
    def return_corners(self) -> Floats:
        """P5, P40, P60 and P95 of each asset's returns, (4, assets)."""
        return np.asarray(np.quantile(self.returns, CORNERS, axis=0), self.returns.dtype)

    @cached_property
    def trailing_sums(self) -> Floats:
        """Each asset's last return, the sum of its last two, and so on: (bars, assets)."""
        return np.asarray(self.returns[::-1].cumsum(axis=0))

    def with_constant(self, constant: float) -> Floats:
        """Return the history with a column for a constant return, as a risk's form may have.

        Args:
            constant: What is added to every portfolio's return at every bar. Zero adds no column.
        """
        if not constant:
            return self.returns
        return np.pad(self.returns, [(0, 0), (0, 1)], constant_values=constant)

    def over(self, bars: int) -> "Sample":
        """Return the overlapping returns over a holding period. Means stay in proportion.

        Args:
            bars: The holding period.
        """
        if bars not in self._by_horizon:
            self._by_horizon[bars] = self._compounded_over(bars)
        return self._by_horizon[bars]

    @cached_property
    def _by_horizon(self) -> "dict[int, Sample]":
        return {}

    def _compounded_over(self, bars: int) -> "Sample":
        real = self.observed.returns
        if len(real) < FEWEST_HORIZONS * bars:
            raise TooFewDatesError(
                f"A horizon of {bars:,} bars needs {FEWEST_HORIZONS * bars:,} returns, and "
                f"there are {len(real):,} in the bars that are fitted or held out."
            )
        history = _compounded(real, bars)
        if self.benchmark is None:
            benchmark = None
        elif self.benchmark_is_equal_weight:
            benchmark = history.mean(axis=1)  # bought and held, like the portfolios
        else:
            benchmark = _compounded(self.benchmark, bars)
        covariance = self.stated_covariance
        risk = self.active_risk
        held = replace(
            self,
            periods_per_year=self.periods_per_year / bars,
            history=history,
            dates=None if self.dates is None else self.dates[bars - 1 :],
            stated_mean=self.mean * bars,
            stated_covariance=None if covariance is None else covariance * bars,
            factor_model=self.factor_model and self.factor_model.scaled(bars),
            benchmark=benchmark,
            active_risk=risk and risk._replace(unexplained=risk.unexplained * bars),
            cash_rate=self.cash_rate * bars,
            financing=self.financing * bars,
            short_fee=self.short_fee * bars,
            horizon=bars,
            scenarios=None,
        )
        if self.scenarios is None:
            return held
        return replace(held, scenarios=Scenarios(partial(held._scenarios_over, self.scenarios)))

    def _scenarios_over(self, of_one_bar: Scenarios) -> ScenarioRows:
        """Compound scenarios over the horizon, and give them the moments that are stated for it."""
        returns, benchmark = of_one_bar.rows
        if benchmark is not None:
            benchmark = _compounded(benchmark, self.horizon)
        return self.matching(_compounded(returns, self.horizon), benchmark)

    def with_stated_covariance(self) -> Self:
        """Return a long sample with its own covariance stated, so that variance reads no bars."""
        if self.has_stated_risk or self.history is None:
            return self
        bars, assets = self.returns.shape
        return replace(self, stated_covariance=self.covariance) if bars > assets else self

    def in_single_precision(self) -> Self:
        """Return a copy that is twice as quick to search on. Reported scores never come from it."""
        return replace(
            self,
            history=_single(self.history),
            stated_mean=_single(self.stated_mean),
            stated_covariance=_single(self.stated_covariance),
            factor_model=self.factor_model and self.factor_model.in_single_precision(),
            benchmark=_single(self.benchmark),
            traded_value=_single(self.traded_value),
            holdings=_single(self.holdings),
            scenarios=self.scenarios and Scenarios(partial(_single_rows, self.scenarios)),
        )


def _single_rows(scenarios: Scenarios) -> ScenarioRows:
    returns, benchmark = scenarios.rows
    return ScenarioRows(returns.astype(np.float32), _single(benchmark))


def _single(values: Floats | None) -> Floats | None:
    return None if values is None else values.astype(np.float32)


def _compounded(returns: Floats, bars: int) -> Floats:
    """The return of every run of this many bars, along the first axis."""

    def run_sums(values: np.ndarray) -> Floats:
        sums = np.cumulative_sum(values, axis=0, dtype=float, include_initial=True)
        return np.asarray(sums[bars:] - sums[:-bars])

    # A total loss has no logarithm, and is the return of every run that holds it.
    is_total_loss = returns <= -1
    if not is_total_loss.any():
        return np.asarray(np.expm1(run_sums(np.log1p(returns))), returns.dtype)
    otherwise = _compounded(np.where(is_total_loss, 0, returns), bars)
    return np.asarray(np.where(run_sums(is_total_loss) > 0, -1, otherwise), returns.dtype)
