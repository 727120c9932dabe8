"""Returns on the dates that all assets share, which is what an estimate is made from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, Mask, counted, listing
from mofin.market.calendar import date_label, local_days, period_label

MISSING_POLICIES = ("error", "drop", "trim")
TOLERATED_LOSS = 0.05
# Holidays close an exchange for up to this many weekdays; a longer silence is a hole.
_HOLIDAY_WEEKDAYS = 6
_INTRADAY_HOLIDAY_WEEKDAYS = 2
_FEW_TICKERS = 0.1
_CLOSURE_WEEKDAYS = 10  # when every asset is silent


class TooFewDatesError(DataError):
    """The assets share too few dates to estimate anything."""


@dataclass(frozen=True)
class SharedReturns:
    """Returns with no gaps, and an account of what was left out to get them."""

    values: Floats  # bars by tickers
    tickers: pd.Index
    dates: pd.DatetimeIndex  # where each return ends
    price_dates: pd.DatetimeIndex  # the shared dates themselves
    notes: tuple[str, ...]


def shared_returns(close: pd.DataFrame, missing: str = "error") -> SharedReturns:
    """Returns between the dates on which every column has a price.

    Holidays and weekends are bridged. If late listings, early ends or long holes cost over 5% of
    the period, `missing` decides: "error", "drop" those tickers, or "trim" those dates.
    """
    prices, tickers, dates = close.to_numpy(), close.columns, pd.DatetimeIndex(close.index)
    unpriced = np.isnan(prices)
    notes = []
    after_absence = None
    if len(dates) > 2:
        _check_calendar(dates, missing)
    if unpriced.any():
        absent = _long_absences(unpriced, dates)
        blamed = _to_blame(absent)
        if blamed.any() and missing != "trim":
            if missing == "error" or blamed.all():
                raise DataError(_blame(close, absent, blamed))
            notes.append(f"Dropped for too short a history: {listing(tickers[blamed], most=40)}.")
            prices, tickers = prices[:, ~blamed], tickers[~blamed]
            unpriced, absent = unpriced[:, ~blamed], absent[:, ~blamed]
        shared = ~unpriced.any(axis=1)
        if not shared.all():
            notes.append(
                f"Used the {shared.sum():,} of {counted(len(dates), 'date')} that all assets "
                f"share; prices are missing for {listing(tickers[unpriced.any(axis=0)])}."
            )
            after_absence = np.diff(np.cumsum(absent.any(axis=1))[shared]) > 0
            prices, dates = np.asfortranarray(prices[shared]), dates[shared]
    if len(dates) < 3:
        raise TooFewDatesError(
            f"An estimate needs 3 dates on which every asset has a price, and there are "
            f"{len(dates)}. {' '.join(notes)}".strip()
        )
    values = prices[1:] / prices[:-1]
    values -= 1
    ends, spans_hole = dates[1:], long_gaps(dates)
    if after_absence is not None:
        spans_hole |= after_absence & long_gaps(dates, _INTRADAY_HOLIDAY_WEEKDAYS)
    if spans_hole.any():
        # A return across weeks of silence would pass for one enormous bar.
        values, ends = values[~spans_hole], ends[~spans_hole]
        notes.append(f"Left out {counted(int(spans_hole.sum()), 'return')} across a long hole.")
    return SharedReturns(values, tickers, ends, dates, tuple(notes))


def complete_prices(close: pd.DataFrame, missing: str = "error") -> tuple[pd.DataFrame, list[str]]:
    """A table with no gaps, and notes on what was left out of it.

    Tickers that list late, end early or have long holes go, unless `missing` is "trim". So do the
    few that miss a date which most have. Gaps that many have, such as holidays, are bridged.
    """
    unpriced, dates, notes = np.isnan(close.to_numpy()), pd.DatetimeIndex(close.index), []
    if len(dates) > 2:
        _check_calendar(dates, missing)
    if not unpriced.any():
        return close, []
    kept = np.ones(close.shape[1], dtype=bool)
    if missing != "trim":
        kept &= ~_long_absences(unpriced, dates).any(axis=0)
        if kept.any():
            rarely_missed = unpriced[:, kept].mean(axis=1) < _FEW_TICKERS
            gappy = kept & unpriced[rarely_missed].any(axis=0)
            if gappy.sum() <= _FEW_TICKERS * kept.sum():
                kept &= ~gappy
    if not kept.all():
        notes.append(
            f"Left out for an incomplete history: {listing(close.columns[~kept], most=100)}."
        )
    shared = ~unpriced[:, kept].any(axis=1)
    if not shared.all():
        notes.append(f"Used the {shared.sum():,} of {counted(len(dates), 'date')} that all share.")
    return close.iloc[np.flatnonzero(shared), np.flatnonzero(kept)], notes


def well_covered(unpriced: Mask, dates: pd.DatetimeIndex) -> Mask:
    """Mark the columns whose long holes cost no more of the period than is tolerated."""
    return np.asarray(_long_absences(unpriced, dates, ends=False).mean(axis=0) <= TOLERATED_LOSS)


def _long_absences(unpriced: Mask, dates: pd.DatetimeIndex, ends: bool = True) -> Mask:
    """Mark the bars within a long hole and, with `ends`, before a first price or after a last."""
    days = local_days(dates)
    intraday = len(np.unique(days)) < len(days) / 2
    longest_holiday = _INTRADAY_HOLIDAY_WEEKDAYS if intraday else _HOLIDAY_WEEKDAYS
    absent = np.zeros_like(unpriced)
    for column in np.flatnonzero(unpriced.any(axis=0)):
        edges = np.flatnonzero(np.diff(unpriced[:, column], prepend=False, append=False))
        starts, stops = edges[::2], edges[1::2]
        silent_weekdays = np.busday_count(days[starts], days[stops - 1] + np.timedelta64(1, "D"))
        at_an_end = (starts == 0) | (stops == len(dates))
        # A weekend at either end of the data is no late listing.
        long = silent_weekdays > np.where(at_an_end & ends, 0, longest_holiday)
        for start, stop in zip(starts[long], stops[long], strict=True):
            absent[start:stop, column] = True
    return absent


def _to_blame(absent: Mask) -> Mask:
    """The most absent tickers, as many as must go for the rest to lose no more than tolerated."""
    blamed = np.zeros(absent.shape[1], dtype=bool)
    lost = np.zeros(len(absent), dtype=bool)
    for column in np.argsort(absent.sum(axis=0), kind="stable"):
        widened = lost | absent[:, column]
        if widened.mean() > TOLERATED_LOSS:
            blamed[column] = True
        else:
            lost = widened
    return blamed


def long_gaps(dates: pd.DatetimeIndex, weekdays: int = _CLOSURE_WEEKDAYS) -> Mask:
    """Mark the steps between dates that skip more than this many weekdays and several bars."""
    days = local_days(dates)
    steps = np.diff(days).astype(int)
    long = steps > max(weekdays, 2.5 * np.median(steps))
    if long.any():
        long &= np.busday_count(days[:-1], days[1:]) - 1 > weekdays
    return np.asarray(long)


def _check_calendar(dates: pd.DatetimeIndex, missing: str) -> None:
    """Refuse dates that every asset lacks for long, or that are not one length of bar."""
    steps, holes = np.diff(local_days(dates)).astype(int), long_gaps(dates)
    if missing != "trim" and steps[holes].sum() > TOLERATED_LOSS * steps.sum():
        before, after = map(date_label, dates[int(steps.argmax()) :][:2])
        raise DataError(
            f"Long holes, or longer bars, take up {steps[holes].sum() / steps.sum():.0%} of the "
            f"period: no asset has a price between {before} and {after}. Pass "
            'missing="trim" to leave out those dates.'
        )
    if np.median(steps) > 4 and (
        short := 4 * steps < np.median(steps)
    ).mean() > 2 * TOLERATED_LOSS + 1 / len(steps):
        raise DataError(
            f"Bars are mostly {np.median(steps):g} days long, but much shorter from "
            f"{date_label(dates[int(short.argmax())])}. Give bars of one length."
        )


def _blame(close: pd.DataFrame, absent: Mask, blamed: Mask) -> str:
    def history(column: int) -> str:
        priced = close.index[close.iloc[:, column].notna()]
        if not len(priced):
            return f"{close.columns[column]} (no prices)"
        share = f"{absent[:, column].mean():.0%} missing"
        return f"{close.columns[column]} ({period_label(priced)}, {share})"

    worst_first = sorted(
        np.flatnonzero(blamed).tolist(), key=lambda column: -absent[:, column].sum()
    )
    return (
        f"Late listings, early ends or long holes would cost {absent.any(axis=1).mean():.0%} of "
        f"the period {period_label(close.index)}, because of {listing(map(history, worst_first))}. "
        + ("Pass " if blamed.all() else 'Pass missing="drop" to leave out those tickers, or ')
        + 'missing="trim" to leave out those dates.'
    )
