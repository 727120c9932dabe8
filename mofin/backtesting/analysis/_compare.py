"""`compare`: whether backtests differ by more than luck."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from mofin.backtesting.analysis.comparison import Comparison, compare_returns
from mofin.backtesting.analysis.merged_notes import merged_notes
from mofin.backtesting.analysis.metrics import PerformanceMetrics
from mofin.backtesting.analysis.result import Backtest
from mofin.core import DataError, cautions_among, checks
from mofin.market import infer_periods_per_year, period_label

_FEWEST_DATES = 3


def compare(
    backtests: Mapping[str, Backtest],
    *,
    against: str | None = None,
    trials: int | None = None,
    level: float = 0.95,
    resamples: int = 1000,
    seed: int = 0,
) -> Comparison:
    """Compare backtests on the dates that they share.

    Args:
        backtests: Two or more, by name.
        against: The one that the others are measured from; the last unless given.
        trials: How many variants you tried in all, if more than these. The deflated Sharpe ratio
            allows for picking the best of that many.
        level: The confidence of the intervals.
        resamples: How many times the paired block bootstrap resamples the bars.
        seed: The same seed gives the same intervals.

    Returns:
        Each one's metrics, and its differences from `against`, with intervals.
    """
    if not isinstance(backtests, Mapping) or not all(
        isinstance(result, Backtest) for result in backtests.values()
    ):
        raise TypeError("compare takes backtests by name, as in {'mine': result, 'other': other}.")
    if len(backtests) < 2:
        raise ValueError("compare needs at least two backtests.")
    named = {str(name): result for name, result in backtests.items()}
    against = list(named)[-1] if against is None else checks.one_of("against", against, named)
    trials = len(named) if trials is None else checks.whole_number("trials", trials, len(named))
    returns = _shared_returns(named)
    metrics = _metrics_on(pd.DatetimeIndex(returns.index), named[against])
    comparison = compare_returns(returns, metrics, against, trials, level, resamples, seed)
    has_risk_free = named[against].data_settings.has_risk_free
    notes = merged_notes({name: cautions_among(result.notes) for name, result in named.items()})
    return replace(comparison, has_risk_free=has_risk_free, notes=notes)


def _shared_returns(backtests: Mapping[str, Backtest]) -> pd.DataFrame:
    curves = {name: result.equity for name, result in backtests.items()}
    if len({pd.DatetimeIndex(curve.index).tz is None for curve in curves.values()}) > 1:
        raise DataError("Some of the backtests have a time zone and some do not.")
    shared = pd.concat(curves, axis=1, join="inner")
    if len(shared) < _FEWEST_DATES:
        periods = [f"{name}: {period_label(curve.index)}" for name, curve in curves.items()]
        raise DataError(
            f"The backtests share fewer than {_FEWEST_DATES} dates ({'; '.join(periods)})."
        )
    start = shared.index[0]
    for name, result in backtests.items():
        if result.equity.index[0] == start:  # so that its first return bears the cost of entry
            shared.loc[start, name] = result.config.capital
    return shared.pct_change().iloc[1:]


def _metrics_on(dates: pd.DatetimeIndex, result: Backtest) -> PerformanceMetrics:
    """A backtest's calendar and risk-free rate, on some of its dates."""
    if dates.equals(result.returns.index):
        return result.metrics
    skips_bars = len(result.returns.loc[dates[0] : dates[-1]]) != len(dates)
    rates = result.accounts["risk_free"].loc[dates]
    return PerformanceMetrics(
        periods_per_year=infer_periods_per_year(dates) if skips_bars else result.periods_per_year,
        risk_free=float(rates.mean()) * result.periods_per_year,
    )
