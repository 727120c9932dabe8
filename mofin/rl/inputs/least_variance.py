"""A walk-forward portfolio of least variance, in a time that is linear in the assets."""

import numpy as np
import pandas as pd

from mofin.core import MOST_DAILY_BARS, Floats, Mask, compiled
from mofin.market import local_days

_WINDOW = 756
_HALF_LIFE = 250
_FEWEST_RETURNS = 60
_SHRINKAGE = 0.03  # of each variance, added to it: it makes the solution unique
_MOST_SWEEPS = 500
_CONVERGED = 1e-5
_SWEEPS_BETWEEN_CHECKS = 10  # of the assets that are not held


def least_variance_weights(
    returns: Floats, tradable: Mask, dates: pd.DatetimeIndex, periods_per_year: float
) -> Floats:
    """Return long-only weights, fitted at the start of each month on the bars before it.

    They are equal until there are enough returns. Intraday, they are fitted each day.

    Args:
        returns: NaN where there is none: (bars, assets).
        tradable: Which assets may be held: (bars, assets).
        dates: The date of each bar.
        periods_per_year: Bars in a year.

    Returns:
        (bars, assets).
    """
    days = local_days(dates)
    periods = days if periods_per_year > MOST_DAILY_BARS else days.astype("datetime64[M]")
    fit_bars = np.flatnonzero(np.append(True, periods[1:] != periods[:-1])).tolist()
    weights = np.ones(returns.shape)
    solution = np.zeros(returns.shape[1])  # each fit starts from the last
    for bar, stop in zip(fit_bars, [*fit_bars[1:], len(dates)], strict=True):
        window = returns[max(bar + 1 - _WINDOW, 0) : bar + 1]
        known = (~np.isnan(window)).sum(axis=0)
        ready = tradable[bar] & (known >= max(_FEWEST_RETURNS, known.max() / 2))
        if ready.any():
            solution[~ready] = 0
            solution[ready] = _fit(window[:, ready], solution[ready])
            weights[bar:stop] = solution
    weights *= tradable
    has_lost_all = ~weights.any(axis=1)  # all that it held has left since the last fit
    weights[has_lost_all] = tradable[has_lost_all]
    total = weights.sum(axis=1, keepdims=True)
    return np.asarray(weights / np.where(total > 0, total, 1))


def _fit(window: Floats, start: Floats) -> Floats:
    """The x ≥ 0 that minimises ½xᵀΣx − Σx, which is the least-variance portfolio up to a scale."""
    ages = np.arange(len(window))[::-1, None]
    bar_weights = 0.5 ** (ages / _HALF_LIFE)
    is_known = ~np.isnan(window)
    # Each asset is scaled by its own bars, so that a short history does not pass for a calm one.
    scaled = np.where(is_known, window, 0) * np.sqrt(bar_weights / (bar_weights.T @ is_known))
    series = np.ascontiguousarray(scaled.T)
    solution = start.copy()
    _coordinate_descent(series, np.vecdot(series, series) + 1e-20, solution, solution @ series)
    return solution


@compiled(fastmath={"reassoc", "contract"})
def _coordinate_descent(
    series: Floats, variances: Floats, solution: Floats, portfolio: Floats
) -> None:
    """Σ is series·seriesᵀ, which is never formed. `solution` and its series change in place."""
    assets, bars = series.shape
    checks_all = True
    for sweep in range(_MOST_SWEEPS):
        largest_change = total = 0.0
        for asset in range(assets):
            if not checks_all and solution[asset] == 0:
                continue
            slope = _SHRINKAGE * variances[asset] * solution[asset] - 1
            for bar in range(bars):
                slope += series[asset, bar] * portfolio[bar]
            change = max(-slope / ((1 + _SHRINKAGE) * variances[asset]), -solution[asset])
            if change != 0:
                solution[asset] += change
                for bar in range(bars):
                    portfolio[bar] += change * series[asset, bar]
                largest_change = max(largest_change, abs(change))
            total += solution[asset]
        is_still = largest_change <= _CONVERGED * total
        if is_still and checks_all:
            return
        checks_all = is_still or sweep % _SWEEPS_BETWEEN_CHECKS == 0
