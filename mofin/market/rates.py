"""The risk-free rate, from a number, a series of rates, a yield index or a cash fund."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, checks
from mofin.market.calendar import (
    date_label,
    in_timezone_of,
    local_days,
    on_bars,
    rows_known_at,
    usual_periods_per_year,
)
from mofin.market.io.tables import tidy_prices, tidy_table

# Yahoo's Treasury indices are yields in percent, not prices.
YIELD_TICKERS = frozenset({"^IRX", "^FVX", "^TNX", "^TYX"})
# This one is the discount on a 13-week bill, which is less than the bill earns.
_BILL_TICKER = "^IRX"
_BILL_DAYS = 91
# A series may reach 100% a year on this share of its dates. On more, it is in percent.
_MOST_EXTREME_RATES = 0.05
# A cash fund's median move, as an annual rate, is below this.
_MOST_CASH_RATE = 0.5
# A rate stands for this long, or for twice the longest step in its series if that is more.
_STALE_DAYS = 366
# A fund's price may be silent for this long, as over a holiday. Then it is taken to go on growing
# as it did over some of its latest prices.
_HOLIDAY_DAYS = 10
_RECENT_PRICES = 21
# What an annual rate is divided by, for each `risk_free_kind` but "fund".
RATE_UNITS = {"percent": 100, "fraction": 1}
# As fractions, rates outside these are rarer than low rates in percent.
_USUAL_RATES = (-0.02, 0.2)
# Nor does a fraction go up and down this often by whole hundredths.
_FEWEST_TURNS = 5
# A column below this level may be rates in percent, unless it creeps up as a fund does.
_HIGHEST_USUAL_PERCENT = 25
_LEAST_RISING = 0.1  # the share of its bars
_LEAST_RISES_A_FALL = 1.5
# A fund that stands still on most bars does not move by this share on any.
_LARGEST_STEP = 0.02
_RATE_KINDS = 'risk_free_kind="percent" if 1.5 means 1.5% a year, or risk_free_kind="fraction"'
_PERCENT_HINT = "Rates are annual fractions: write 0.04 for 4%."


@dataclass(frozen=True)
class CashFund:
    """A fund that stands for cash, which earns what the fund makes, on any calendar.

    Attributes:
        prices: Its adjusted prices, each dated when it became known.
    """

    prices: pd.Series

    @property
    def rates(self) -> pd.Series:
        """Its return on each of its own bars, as an annual rate."""
        dates = pd.DatetimeIndex(self.prices.index)
        return self.prices.pct_change() * usual_periods_per_year(dates)

    def known_by(self, date: pd.Timestamp) -> Self:
        """Return the fund without its later prices.

        Args:
            date: The last date to keep.
        """
        return type(self)(up_to(self.prices, date))

    def returns_between(self, dates: pd.DatetimeIndex) -> Floats:
        """Return what it made from each date to the next: (dates − 1,).

        Args:
            dates: Dates in order.
        """
        known = pd.DatetimeIndex(self.prices.index)
        if len(dates) < 2:
            return np.empty(0)
        days = local_days(dates).astype(int)
        known_days = local_days(known).astype(int)
        if not len(known) or known_days[0] - days[0] > _HOLIDAY_DAYS:
            raise _late_start_error(dates[1])
        _check_end(known, dates[-1])
        prices = self.prices.to_numpy()
        latest = np.maximum(rows_known_at(known, dates), 0)
        earlier = np.maximum(latest - _RECENT_PRICES, 0)
        span = np.maximum(known_days[latest] - known_days[earlier], 1)
        usual_step = span / np.maximum(latest - earlier, 1)
        overdue = days - known_days[latest] - np.maximum(2 * usual_step, _HOLIDAY_DAYS)
        growth = (prices[latest] / prices[earlier]) ** (np.maximum(overdue, 0) / span)
        values = prices[latest] * growth
        return np.asarray(values[1:] / values[:-1] - 1)


def up_to(series: pd.Series, date: pd.Timestamp) -> pd.Series:
    """Return the part of a series that is known by a date.

    Args:
        series: Values by date, in order.
        date: The last date to keep.
    """
    known = pd.DatetimeIndex(series.index)
    return series[known <= in_timezone_of(known, date)]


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


def check_kind(kind: str | None, risk_free: object) -> None:
    """Raise if a `risk_free_kind` is unknown, or has no ticker or Series to describe.

    Args:
        kind: What the user gave, if anything.
        risk_free: The rate that it goes with.
    """
    if kind is None:
        return
    checks.one_of("risk_free_kind", kind, ["fund", *RATE_UNITS])
    if not isinstance(risk_free, str | pd.Series | CashFund):
        raise ValueError("risk_free_kind is for a risk_free that is a ticker or a Series.")


def is_fund(quotes: pd.Series, kind: str | None) -> bool:
    """Return whether a column is a cash fund's prices and not rates, or raise if that is in doubt.

    Args:
        quotes: Its values by date, named by its ticker.
        kind: "fund", one of `RATE_UNITS`, or None if the user did not say.
    """
    if kind is not None:
        return kind == "fund"
    if str(quotes.name).upper() in YIELD_TICKERS:
        return False
    values = tidy_table(quotes.to_frame()).iloc[:, 0].dropna().to_numpy()
    if len(values) > 1 and _may_be_rates(values):
        raise DataError(
            f"{quotes.name} lies between {values.min():g} and {values.max():g}, and may be a rate "
            f"and not the price of a cash fund. Say which: {_RATE_KINDS}, or "
            'risk_free_kind="fund".'
        )
    return True


def rates_from_series(series: pd.Series, kind: str | None) -> "pd.Series | CashFund":
    """Return annual fractions by date, or a cash fund; or raise if they may be in percent.

    Args:
        series: What the user gave as the risk-free rate.
        kind: "fund", one of `RATE_UNITS`, or None if the user did not say.
    """
    if kind is not None:
        name = "risk_free" if series.name is None else str(series.name)
        return rates_from_quotes(name, series, kind)
    rates = pd.Series(annual_rates(series))
    hundredths = rates.to_numpy() * 100
    changes = np.diff(hundredths.round())
    turns = np.count_nonzero(np.diff(np.sign(changes[changes != 0])))
    is_coarse = turns >= _FEWEST_TURNS and np.allclose(hundredths, hundredths.round())
    if is_coarse or (~rates.between(*_USUAL_RATES)).mean() > _MOST_EXTREME_RATES:
        raise DataError(
            f"risk_free lies between {rates.min():g} and {rates.max():g}, and may be in percent. "
            f"Say which: {_RATE_KINDS} if 0.015 does."
        )
    return rates


def on_bars_of(
    risk_free: "float | pd.Series | CashFund", dates: pd.DatetimeIndex
) -> "float | pd.Series | CashFund":
    """Return a rate or a fund whose values count from the daily bar of their own day.

    Args:
        risk_free: A rate, tidy rates by date, or a fund, stamped at any time of day.
        dates: The date of each bar.
    """
    if isinstance(risk_free, CashFund):
        prices = on_bars_of(risk_free.prices, dates)
        return risk_free if prices is risk_free.prices else CashFund(pd.Series(prices))
    if isinstance(risk_free, pd.Series) and not pd.DatetimeIndex(risk_free.index).is_normalized:
        return on_bars(risk_free, dates)
    return risk_free


def _may_be_rates(values: Floats) -> bool:
    """A fund's price creeps up. A rate stands still and then steps, or wanders at a low level."""
    if (values[:-1] <= 0).any() or values[-1] < 0:
        return True
    moves = values[1:] / values[:-1] - 1
    has_steps = np.abs(moves).max() > _LARGEST_STEP
    if np.median(values) >= _HIGHEST_USUAL_PERCENT:
        return bool(has_steps and (moves == 0).mean() > 1 / 2)
    rising = (moves > 0).mean()
    creeps_up = rising >= max(_LEAST_RISING, _LEAST_RISES_A_FALL * (moves < 0).mean())
    return bool(has_steps or not creeps_up)


def rates_from_quotes(
    ticker: str, quotes: pd.Series, kind: str | None = None
) -> "pd.Series | CashFund":
    """Return annual rates by date, or else a cash fund.

    Args:
        ticker: One of `YIELD_TICKERS`, or else a cash fund unless `kind` says otherwise.
        quotes: The index's yields in percent, or the fund's adjusted prices.
        kind: "fund", one of `RATE_UNITS`, or None to go by the ticker.
    """
    if ticker.upper() in YIELD_TICKERS and kind in (None, "percent"):
        rates = tidy_table(quotes.to_frame(ticker))[ticker] / 100
        return _bill_yields(rates) if ticker.upper() == _BILL_TICKER else rates
    if kind is not None and not is_fund(quotes, kind):
        return tidy_table(quotes.to_frame(ticker)).iloc[:, 0].dropna() / RATE_UNITS[kind]
    fund = CashFund(tidy_prices(quotes.to_frame(ticker))[ticker])
    if fund.rates.abs().median() > _MOST_CASH_RATE or (fund.prices == 0).any():
        raise DataError(
            f"{ticker} moves too much to be the price of a cash fund. If it is a rate, pass "
            f"{_RATE_KINDS}."
        )
    return fund


def _bill_yields(discounts: pd.Series) -> pd.Series:
    """A discount is a share of face value over 360 days, and a yield one of the price over 365."""
    return 365 * discounts / (360 - _BILL_DAYS * discounts)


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
    if len(dates):
        if latest[0] < 0:
            raise _late_start_error(dates[0])
        _check_end(known, dates[-1])
    return np.asarray(risk_free.to_numpy()[latest])


def _late_start_error(date: pd.Timestamp) -> DataError:
    return DataError(
        f"The risk-free rate is not known as early as {date_label(date)}. Start later, or give a "
        "longer series or a number."
    )


def _check_end(known: pd.DatetimeIndex, last: pd.Timestamp) -> None:
    longest_step = np.diff(local_days(known)).astype(int).max(initial=0)
    if (in_timezone_of(known, last) - known[-1]).days > max(2 * longest_step, _STALE_DAYS):
        raise DataError(
            f"The risk-free rate ends on {date_label(known[-1])}, long before {date_label(last)}. "
            "Give a longer series, or a number."
        )
