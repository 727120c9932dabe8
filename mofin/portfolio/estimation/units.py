"""Whether stated numbers are annual fractions, judged by the sample that they are used on.

Only what is plainly in another unit is refused. Moments have no bars to compare with.
"""

import numpy as np

from mofin.core import DataError, Floats
from mofin.objectives import Sample
from mofin.portfolio.estimation.views import View

# Below this annual volatility an asset is a cash fund, whose risk can change tenfold in a year.
_CASH_VOLATILITY = 0.02
# Stated over historical variance. Less than a year of bars may be all crash, or all calm.
_VARIANCE_RATIOS = (1 / 10, 30)
_VARIANCE_RATIOS_OF_SHORT_SAMPLES = (1 / 50, 60)
_LARGEST_SHARE_OF_A_BAR = 1 / 3

# Return over volatility: a day's worth of a good Sharpe ratio, and more than any asset offers.
_DAILY_SHARPE = 1 / 252
_IMPOSSIBLE_SHARPE = 5
_LEAST_VOLATILITY = 0.05  # for that ratio, since cash earns much for its risk
_LARGEST_MEDIAN = 1
_LARGEST_MEAN = 5
_SMALLEST_ANNUAL_VIEW = 0.001
_MOSTLY = 0.75  # of the assets
_SAME_MEANS = 0.25  # the distance between two sets of means, over their size


class WrongUnitError(DataError, ValueError):
    """Stated numbers are per bar, or in percent, and not annual fractions."""


def variance_ratio(variances: Floats, sample: Sample) -> float:
    """Return the median asset's stated variance over its historical one, or 1 if there is none.

    Args:
        variances: As stated. (assets,)
        sample: The bars.

    Raises:
        WrongUnitError: If they are plainly not annual variances of returns as fractions.
    """
    if sample.history is None:
        return 1.0
    year = sample.periods_per_year
    volatilities = _volatilities(sample)
    is_risky = volatilities > _CASH_VOLATILITY
    compared = (is_risky if is_risky.any() else volatilities > 1e-6) & (variances > 0)
    if not compared.any():
        return 1.0
    ratio = float(np.median(variances[compared] / volatilities[compared] ** 2))
    is_telling = is_risky.any() and len(sample.returns) >= year
    least, most = _VARIANCE_RATIOS if is_telling else _VARIANCE_RATIOS_OF_SHORT_SAMPLES
    if year > 1 / _LARGEST_SHARE_OF_A_BAR:
        least = max(least, min(2 / year, _LARGEST_SHARE_OF_A_BAR))
    found = f"The covariance gives variances {ratio:.3g} times those of the prices"
    if ratio < least:
        raise WrongUnitError(
            f"{found}, so it is not annual. Multiply it by the number of its periods in a year: "
            f"these prices have {year:,.0f}."
        )
    if ratio > most:
        raise WrongUnitError(
            f"{found}, so it looks like percentages. Give the annual covariance of returns as "
            "fractions: 0.04 for a volatility of 20%."
        )
    return ratio


def check_means(means: Floats, sample: Sample) -> None:
    """Refuse expected returns that are plainly per bar, or in percent.

    Args:
        means: As stated. (assets,)
        sample: The bars.
    """
    if sample.history is None:
        return
    year = sample.periods_per_year
    per_bar = sample.returns.mean(axis=0)
    volatilities = _volatilities(sample)
    sizes = np.abs(means)
    sharpes = sizes / np.maximum(volatilities, _LEAST_VOLATILITY)
    is_huge = np.median(sizes) > _LARGEST_MEDIAN or sizes.max() >= _LARGEST_MEAN
    is_huge = is_huge or np.median(sharpes) > _IMPOSSIBLE_SHARPE
    if is_huge and not _are_alike(means, year * per_bar, tolerance=1):
        largest = int(sizes.argmax())
        raise WrongUnitError(
            f"mean gives {sample.tickers[largest]} {means[largest]:.0%} a year. Write fractions, "
            "such as 0.08 for 8%."
        )
    if year > 2 and (_are_alike(means, per_bar, _SAME_MEANS) or _are_daily(means, volatilities)):
        raise WrongUnitError(
            f"mean averages {means.mean():.3%}, and the prices returned {per_bar.mean():.3%} a bar "
            f"and {per_bar.mean() * year:.1%} a year, so it is not annual. Multiply it by the "
            f"number of its periods in a year: these prices have {year:,.0f}."
        )


def check_view(view: View, sample: Sample) -> None:
    """Refuse a view that is plainly per bar, or a percentage without its sign.

    Args:
        view: One on the sample's assets.
        sample: The bars.
    """
    if sample.history is None:
        return
    combination = np.array([view.coefficients.get(ticker, 0.0) for ticker in sample.tickers])
    volatility = float((sample.returns @ combination).std()) * sample.periods_per_year**0.5
    size = abs(view.value)
    if not view.in_percent and (
        size >= 1 or size > _IMPOSSIBLE_SHARPE * max(volatility, _LEAST_VOLATILITY)
    ):
        raise WrongUnitError(
            f"The view {view.text!r} means {view.value:.0%} a year. Write {view.value:g}% or "
            f"{view.value / 100:g}, or else {view.value:.0%}."
        )
    # One asset may well be expected to beat another by very little.
    is_absolute = not np.isclose(combination.sum(), 0)
    is_tiny = 0 < size < min(_SMALLEST_ANNUAL_VIEW, _DAILY_SHARPE * volatility)
    if is_absolute and is_tiny and volatility > _CASH_VOLATILITY:
        raise WrongUnitError(
            f"The view {view.text!r} means {view.value:.3%} a year, at a volatility of "
            f"{volatility:.0%}, so it looks like one bar's return. Give a year's, or 0."
        )


def _volatilities(sample: Sample) -> Floats:
    return np.asarray(sample.returns.std(axis=0) * sample.periods_per_year**0.5)


def _are_alike(means: Floats, historical: Floats, tolerance: float) -> bool:
    return bool(np.linalg.norm(means - historical) < tolerance * np.linalg.norm(historical))


def _are_daily(means: Floats, volatilities: Floats) -> bool:
    """Whether risky assets are mostly expected to gain, but only what they do in a day."""
    is_risky = volatilities > _CASH_VOLATILITY
    sharpes = means[is_risky] / volatilities[is_risky]
    if not len(sharpes) or np.mean(sharpes > 0) < _MOSTLY:  # alphas are often zero or negative
        return False
    return bool(np.median(sharpes) < _DAILY_SHARPE and np.abs(sharpes).max() < 3 * _DAILY_SHARPE)
