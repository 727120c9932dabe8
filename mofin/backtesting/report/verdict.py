"""A backtest's finding in plain sentences: its return, its risk, and whether it could be luck."""

import numpy as np
import pandas as pd

from mofin.backtesting.analysis.benchmark import BacktestBenchmark, information_interval
from mofin.backtesting.analysis.comparison import Comparison
from mofin.backtesting.analysis.metrics import PerformanceMetrics
from mofin.market import date_label

EQUAL_WEIGHT = "equal weight"
STRATEGY = "strategy"

# A book is neutral if its mean net exposure is within both of these.
_NEUTRAL_NET = 0.3  # of equity
_NEUTRAL_NET_TO_GROSS = 0.5


def verdict_on(
    accounts: pd.DataFrame,
    risk_free: float,
    beside: Comparison,
    trades_spreads: bool = False,
    against: str | None = None,
) -> str:
    """Return what a strategy earned and risked, beside its benchmark, equal weight or cash.

    Args:
        accounts: The backtest's equity, long and short value by date.
        risk_free: The annual rate that cash earned.
        beside: The strategy and its baselines.
        trades_spreads: Judge it against cash, whatever its net exposure was.
        against: What `against_benchmark` gave, if it has a benchmark.
    """
    plain = _record(beside, EQUAL_WEIGHT)
    if accounts["equity"].iloc[-1] <= 0:
        when = date_label(accounts.index[-1])
        return (
            f"The account was ruined on {when}: it lost everything, whatever its ratios say. "
            f"Until then equal weight made {plain}."
        )
    gap, low, high = beside.less_baseline(STRATEGY).T["sharpe"].tolist()
    if np.isnan(beside.summary["sharpe"][STRATEGY]):
        return f"The strategy took no risk, so it has no Sharpe ratio. Equal weight made {plain}."
    own = f"After costs it made {_record(beside, STRATEGY)}."
    if _is_neutral(accounts):
        return f"{own} It is about as short as it is long, {_against_cash(beside, risk_free)}"
    if trades_spreads:
        return f"{own} It trades spreads, {_against_cash(beside, risk_free)}"
    if against is not None:
        return f"{own} {against}"
    if max(abs(low), abs(high)) < 1e-9:
        return f"{own} It is the same as its baseline, equal weight."
    records = f"{own} Equal weight made {plain}."
    if np.isnan(gap):
        return records
    if (beside.summary["sharpe"][[STRATEGY, EQUAL_WEIGHT]] < 0).all():
        # More risk brings a negative ratio nearer to zero, which is no merit.
        return f"{records} Both made less than cash, so their Sharpe ratios do not rank them."
    side = f"{abs(gap):.2f} {'above' if gap > 0 else 'below'}" if round(gap, 2) else "about"
    return (
        f"{records} Its Sharpe ratio is {side} equal weight's ({beside.level:.0%} interval of the "
        f"difference: {low:+.2f} to {high:+.2f}), {luck_clause(low, high)}."
    )


def against_benchmark(
    benchmark: BacktestBenchmark,
    summary: pd.Series,
    beside: Comparison,
    metrics: PerformanceMetrics,
) -> str:
    """Return what a benchmark made, how far a strategy led it, and whether that could be luck.

    Args:
        benchmark: The backtest's.
        summary: The backtest's summary.
        beside: The strategy and its baselines, among which is that benchmark.
        metrics: The backtest's calendar.
    """
    record = f"Its benchmark, {benchmark.name}, made {_record(beside, benchmark.label)}."
    ratio = summary["information_ratio"]
    if np.isnan(ratio):
        return f"{record} The two moved as one."
    active = (beside.returns[STRATEGY] - beside.returns[benchmark.label]).to_numpy()
    low, high = information_interval(active, metrics.periods_per_year, beside.level)
    lead = summary["active_return"]
    finding = (
        f"{record} On average it {'led' if lead > 0 else 'trailed'} by {abs(lead):.2%} a year at "
        f"{summary['tracking_error']:.2%} tracking error: an information ratio of {ratio:z.2f} "
        f"({beside.level:.0%} interval: {low:+.2f} to {high:+.2f}), {luck_clause(low, high)}."
    )
    if np.isnan(summary["beta"]):
        return finding
    return f"{finding} At a beta of {summary['beta']:z.2f}, its alpha is {summary['alpha']:z.2%}."


def _record(beside: Comparison, name: str) -> str:
    cagr, volatility, drawdown = beside.summary.T[name][["cagr", "volatility", "max_drawdown"]]
    return f"{cagr:z.1%} a year at {volatility:.1%} volatility, and fell {drawdown:.1%} at worst"


def _is_neutral(accounts: pd.DataFrame) -> bool:
    long = (accounts["long"] / accounts["equity"]).mean()
    short = (accounts["short"] / accounts["equity"]).mean()
    return bool(abs(long - short) < min(_NEUTRAL_NET, _NEUTRAL_NET_TO_GROSS * (long + short)))


def _against_cash(beside: Comparison, risk_free: float) -> str:
    sharpe, low, high = beside.intervals.T[STRATEGY, "sharpe"].tolist()
    return (
        f"so it is judged against cash, at {risk_free:.1%} a "
        f"year. Its Sharpe ratio is {sharpe:z.2f} ({beside.level:.0%} interval: {low:+.2f} to "
        f"{high:+.2f}), {'above' if sharpe > 0 else 'below'} cash by a margin "
        f"{luck_clause(low, high)}."
    )


def luck_clause(low: float, high: float) -> str:
    """Return the words that say whether a difference could be luck.

    Args:
        low: The low end of its interval.
        high: The high end.
    """
    return "which is more than luck explains" if low * high > 0 else "which luck could explain"
