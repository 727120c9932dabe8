"""A backtest's finding in plain sentences: its return, its risk, and whether it could be luck."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.backtesting.analysis.benchmark import BacktestBenchmark, information_interval
from mofin.backtesting.analysis.comparison import Comparison
from mofin.backtesting.analysis.metrics import PerformanceMetrics
from mofin.backtesting.report.metric_words import luck_clause
from mofin.market import date_label

EQUAL_WEIGHT = "equal weight"
STRATEGY = "strategy"

# A book is neutral if its mean net exposure is within both of these.
_NEUTRAL_NET = 0.3  # of equity
_NEUTRAL_NET_TO_GROSS = 0.5


class Verdict(NamedTuple):
    """The sentences of a verdict, in order. Any but the first may be empty.

    Attributes:
        record: What the strategy earned and risked.
        baseline: What it is judged against.
        judgement: Whether it did better, and whether that could be luck.
        aside: Anything further.
    """

    record: str
    baseline: str = ""
    judgement: str = ""
    aside: str = ""

    @property
    def text(self) -> str:
        """All of it."""
        return " ".join(filter(None, self))

    @property
    def finding(self) -> str:
        """The two sentences that matter most."""
        return f"{self.record} {self.judgement or self.baseline}"

    @property
    def rest(self) -> str:
        """What the finding leaves out."""
        return f"{self.baseline} {self.aside}".strip() if self.judgement else ""


def verdict_on(
    accounts: pd.DataFrame,
    risk_free: float,
    beside: Comparison,
    trades_spreads: bool = False,
    against: Verdict | None = None,
) -> Verdict:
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
        return Verdict(
            f"The account was ruined on {when}: it lost everything, whatever its ratios say.",
            f"Until then equal weight made {plain}.",
        )
    baseline = f"Equal weight made {plain}."
    gap, low, high = beside.less_baseline(STRATEGY).T["sharpe"].tolist()
    if np.isnan(beside.summary["sharpe"][STRATEGY]):
        return Verdict("The strategy took no risk, so it has no Sharpe ratio.", baseline)
    own = _own_record(beside)
    if _is_neutral(accounts):
        return _against_cash(beside, risk_free, "It is about as short as it is long")
    if trades_spreads:
        return _against_cash(beside, risk_free, "It trades spreads")
    if against is not None:
        return against
    if max(abs(low), abs(high)) < 1e-9:
        return Verdict(own, judgement="It is the same as its baseline, equal weight.")
    if np.isnan(gap):
        return Verdict(own, baseline)
    if (beside.summary["sharpe"][[STRATEGY, EQUAL_WEIGHT]] < 0).all():
        # More risk brings a negative ratio nearer to zero, which is no merit.
        judgement = (
            "It and equal weight both made less than cash, so their Sharpe ratios do not rank them."
        )
        return Verdict(own, baseline, judgement)
    side = f"{abs(gap):.2f} {'above' if gap > 0 else 'below'}" if round(gap, 2) else "about"
    judgement = (
        f"Its Sharpe ratio is {side} equal weight's ({beside.level:.0%} interval of the "
        f"difference: {low:+.2f} to {high:+.2f}), {luck_clause(low, high)}."
    )
    return Verdict(own, baseline, judgement)


def against_benchmark(
    benchmark: BacktestBenchmark,
    summary: pd.Series,
    beside: Comparison,
    metrics: PerformanceMetrics,
) -> Verdict:
    """Return what a benchmark made, how far a strategy led it, and whether that could be luck.

    Args:
        benchmark: The backtest's.
        summary: The backtest's summary.
        beside: The strategy and its baselines, among which is that benchmark.
        metrics: The backtest's calendar.
    """
    own = _own_record(beside)
    record = f"Its benchmark, {benchmark.name}, made {_record(beside, benchmark.label)}."
    ratio = summary["information_ratio"]
    if np.isnan(ratio):
        return Verdict(own, record, "It moved as one with its benchmark.")
    active = (beside.returns[STRATEGY] - beside.returns[benchmark.label]).to_numpy()
    low, high = information_interval(active, metrics.periods_per_year, beside.level)
    lead = summary["active_return"]
    judgement = (
        f"On average it {'led' if lead > 0 else 'trailed'} {benchmark.name} by {abs(lead):.2%} a "
        f"year at {summary['tracking_error']:.2%} tracking error: an information ratio of "
        f"{ratio:z.2f} ({beside.level:.0%} interval: {low:+.2f} to {high:+.2f}), "
        f"{luck_clause(low, high)}."
    )
    if np.isnan(summary["beta"]):
        return Verdict(own, record, judgement)
    alpha = f"At a beta of {summary['beta']:z.2f}, its alpha is {summary['alpha']:z.2%}."
    return Verdict(own, record, judgement, alpha)


def _own_record(beside: Comparison) -> str:
    return f"After costs it made {_record(beside, STRATEGY)}."


def _record(beside: Comparison, name: str) -> str:
    cagr, volatility, drawdown = beside.summary.T[name][["cagr", "volatility", "max_drawdown"]]
    return f"{cagr:z.1%} a year at {volatility:.1%} volatility, and fell {drawdown:.1%} at worst"


def _is_neutral(accounts: pd.DataFrame) -> bool:
    long = (accounts["long"] / accounts["equity"]).mean()
    short = (accounts["short"] / accounts["equity"]).mean()
    return bool(abs(long - short) < min(_NEUTRAL_NET, _NEUTRAL_NET_TO_GROSS * (long + short)))


def _against_cash(beside: Comparison, risk_free: float, why: str) -> Verdict:
    sharpe, low, high = beside.intervals.T[STRATEGY, "sharpe"].tolist()
    return Verdict(
        _own_record(beside),
        f"{why}, so it is judged against cash, at {risk_free:.1%} a year.",
        f"Its Sharpe ratio is {sharpe:z.2f} ({beside.level:.0%} interval: {low:+.2f} to "
        f"{high:+.2f}), {'above' if sharpe > 0 else 'below'} cash by a margin "
        f"{luck_clause(low, high)}.",
    )
