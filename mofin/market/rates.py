"""The risk-free rate, from a number, a series of rates, a yield index or a cash fund."""

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, checks
from mofin.market.calendar import (
    date_label,
    in_timezone_of,
    infer_periods_per_year,
    local_days,
    rows_known_at,
)
from mofin.market.io.tables import tidy_prices, tidy_table

# Yahoo's Treasury indices are yields in percent, not prices.
YIELD_TICKERS = frozenset({"^IRX", "^FVX", "^TNX", "^TYX"})
# A series may reach 100% a year on this share of its dates. On more, it is in percent.
_MOST_EXTREME_RATES = 0.05
# A cash fund's median move, as an annual rate, is below this.
_MOST_CASH_RATE = 0.5
# A rate stands for this long, or for twice the longest step in its series if that is more.
_STALE_DAYS = 366
_PERCENT_HINT = "Rates are annual fractions: write 0.04 for 4%."


def annual_rates(risk_free: "float | pd.Series") -> "float | pd.Series":
    """Return a rate as a float, or rates as a tidy Series, unless they look like percent.

    Args:
        risk_free: An annual fraction, or a Series of them by date.
    """
    if isinstance(risk_free, pd.Series):
        rates = tidy_table(risk_free.to_frame()).iloc[:, 0].dropna().rename("risk_free")
        if rates.empty:
            raise DataError("The risk_free series holds no rates.")
        if (rates.abs() >= 1).mean() > _MOST_EXTREME_RATES or np.isinf(rates).any():
            raise ValueError(f"risk_free reaches {rates.abs().max():g}. {_PERCENT_HINT}")
        return rates
    rate = checks.number("risk_free", risk_free)
    if abs(rate) >= 1:
        raise ValueError(f"risk_free is {rate:g}. {_PERCENT_HINT}")
    return rate


def rates_from_quotes(ticker: str, quotes: pd.Series) -> pd.Series:
    """Return annual rates by date, from a yield index or a cash fund.

    Args:
        ticker: One of `YIELD_TICKERS`, or else a cash fund.
        quotes: The index's yields in percent, or the fund's adjusted prices.
    """
    if ticker.upper() in YIELD_TICKERS:
        return tidy_table(quotes.to_frame(ticker))[ticker] / 100
    prices = tidy_prices(quotes.to_frame(ticker))[ticker]
    rates = prices.pct_change() * infer_periods_per_year(pd.DatetimeIndex(prices.index))
    if rates.abs().median() > _MOST_CASH_RATE:
        raise DataError(
            f"{ticker} moves too much to be the price of a cash fund. If it is a rate, pass it as "
            f"a Series. {_PERCENT_HINT}"
        )
    return rates


def rates_on(dates: pd.DatetimeIndex, risk_free: "float | pd.Series") -> Floats:
    """Return the latest annual rate that is known at each date: (dates,).

    Args:
        dates: Dates in order. A series of rates must begin by the first, and not end long before
            the last.
        risk_free: A market's rate, or its Series of them.
    """
    if not isinstance(risk_free, pd.Series):
        return np.full(len(dates), risk_free)
    known = pd.DatetimeIndex(risk_free.index)
    latest = rows_known_at(known, dates)
    if len(dates) and latest[0] < 0:
        raise DataError(
            f"The risk-free rate is not known as early as {date_label(dates[0])}. Start later, or "
            "give a longer series or a number."
        )
    longest_step = np.diff(local_days(known)).astype(int).max(initial=0)
    stale_days = max(2 * longest_step, _STALE_DAYS)
    if len(dates) and (in_timezone_of(known, dates[-1]) - known[-1]).days > stale_days:
        raise DataError(
            f"The risk-free rate ends on {date_label(known[-1])}, long before "
            f"{date_label(dates[-1])}. Give a longer series, or a number."
        )
    return np.asarray(risk_free.to_numpy()[latest])
