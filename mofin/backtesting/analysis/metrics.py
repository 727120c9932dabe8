"""A backtest's returns, scored by the shared objectives."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import Floats
from mofin.objectives import (
    ANNUAL_TURNOVER,
    VOCABULARY,
    Batch,
    Need,
    ObjectiveLike,
    Sample,
    Unit,
    nan_if_riskless,
    resolve_objectives,
    score,
)
from mofin.reporting import term_for

# What a series of returns can give an objective.
RETURN_SERIES_NEEDS = frozenset({Need.HISTORY, Need.RISK_FREE})
MAIN_METRICS = ("return", "volatility", "sharpe", "cvar", "max_drawdown")  # these get intervals
_RETURN_METRICS = [
    name
    for name, kind in VOCABULARY.items()
    if kind.needs <= RETURN_SERIES_NEEDS and kind.bundle is None
]


def _units_of(*metrics: str) -> dict[str, Unit]:
    return {metric: term_for(metric).unit for metric in metrics}


# The rest of a backtest's summary.
TRADING_UNITS = {
    "turnover": ANNUAL_TURNOVER,
    **_units_of("gross_exposure", "net_exposure"),
    **_units_of("commission", "slippage", "impact", "short_fee", "financing", "interest"),
}
# Those that a backtest has only against a benchmark.
ACTIVE_UNITS = _units_of(
    "active_return", "tracking_error", "information_ratio", "beta", "alpha", "active_share"
)
METRIC_UNITS = {
    **ACTIVE_UNITS,
    **{name: kind.unit for name, kind in VOCABULARY.items()},
    **_units_of("cagr", "calmar", "probabilistic_sharpe", "deflated_sharpe"),
    **TRADING_UNITS,
}


class PerformanceMetrics(NamedTuple):
    """Measures series of returns by one calendar and one risk-free rate.

    Attributes:
        periods_per_year: Bars in a year.
        risk_free: The annual rate.
    """

    periods_per_year: float
    risk_free: float

    def years(self, bars: int) -> float:
        """Return a length of time in years.

        Args:
            bars: The same length in bars.
        """
        return bars / self.periods_per_year

    def excess(self, returns: Floats) -> Floats:
        """Return what was earned above the risk-free rate.

        Args:
            returns: Simple returns a bar, in any shape.
        """
        return returns - self.risk_free / self.periods_per_year

    def main(self, returns: Floats) -> Floats:
        """Return the metrics that get intervals: (series, len(MAIN_METRICS)).

        Args:
            returns: (series, bars).
        """
        return self.score(returns, MAIN_METRICS)

    def measure(self, returns: Floats) -> pd.DataFrame:
        """Return every objective that reads only returns, CAGR and Calmar: a row per series.

        Args:
            returns: (series, bars).
        """
        table = pd.DataFrame(self.score(returns, _RETURN_METRICS), columns=_RETURN_METRICS)
        with np.errstate(over="ignore"):
            table.insert(0, "cagr", np.expm1(table["log_return"]))
        drawdown = nan_if_riskless(table["max_drawdown"].to_numpy())
        return table.assign(calmar=table["cagr"] / drawdown)

    def score(self, returns: Floats, objectives: Sequence[ObjectiveLike]) -> Floats:
        """Return the scores of some series: (series, objectives).

        Args:
            returns: (series, bars).
            objectives: Any that read only returns.
        """
        sample = Sample(pd.Index([]), self.periods_per_year, risk_free=self.risk_free)
        return score(resolve_objectives(objectives), Batch(sample, series=returns))
