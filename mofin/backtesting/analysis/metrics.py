"""A backtest's returns, scored by the shared objectives."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import Floats
from mofin.objectives import (
    ANNUAL,
    BUNDLES,
    FRACTION,
    RATIO,
    VOCABULARY,
    Batch,
    ObjectiveLike,
    Sample,
    nan_if_riskless,
    resolve_objectives,
    score,
)

RETURN_SERIES_NEEDS = {"history", "risk_free"}  # what a series of returns can give an objective
MAIN_METRICS = ("return", "volatility", "sharpe", "cvar", "max_drawdown")
_ALL = [
    name
    for name, kind in VOCABULARY.items()
    if set(kind.needs) <= RETURN_SERIES_NEEDS
    and not any(name in bundle for bundle in BUNDLES.values())
]
METRIC_UNITS = {name: kind.unit for name, kind in VOCABULARY.items()} | {
    "cagr": ANNUAL,
    "calmar": RATIO,
    "probabilistic_sharpe": FRACTION,
    "deflated_sharpe": FRACTION,
    "turnover": ANNUAL,
    "gross_exposure": FRACTION,
    "net_exposure": FRACTION,
    **dict.fromkeys(("commission", "slippage", "short_fee", "financing", "interest"), "money"),
}


class PerformanceMetrics(NamedTuple):
    """Measures return series, a row each, by one calendar and one annual risk-free rate."""

    periods_per_year: float
    risk_free: float

    def years(self, bars: int) -> float:
        """How long this many bars take."""
        return bars / self.periods_per_year

    def excess(self, returns: Floats) -> Floats:
        """Returns above the risk-free rate."""
        return returns - self.risk_free / self.periods_per_year

    def main(self, returns: Floats) -> Floats:
        """The measures in MAIN, which are those that get intervals."""
        return self.score(returns, MAIN_METRICS)

    def measure(self, returns: Floats) -> pd.DataFrame:
        """Every objective that reads only returns, with CAGR and the Calmar ratio."""
        table = pd.DataFrame(self.score(returns, _ALL), columns=_ALL)
        with np.errstate(over="ignore"):
            table.insert(0, "cagr", np.expm1(table["log_return"]))
        return table.assign(
            calmar=table["cagr"] / nan_if_riskless(table["max_drawdown"].to_numpy())
        )

    def score(self, returns: Floats, names: Sequence[ObjectiveLike]) -> Floats:
        """Any objectives that read only returns."""
        sample = Sample(pd.Index([]), self.periods_per_year, risk_free=self.risk_free)
        return score(resolve_objectives(names), Batch(sample, series=returns))
