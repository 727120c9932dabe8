"""Returns on the dates that all assets share, which is what an estimate is made from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, Indices, Mask, Note, NoteKind, checks, counted, listing
from mofin.market.availability import is_priced
from mofin.market.bar_sizes import check_side_by_side
from mofin.market.calendar import LONGEST_DAILY_STEP, date_label, local_days, period_label
from mofin.market.marking import shocks, with_halts_marked, with_losses_marked
from mofin.market.staleness import Staleness, Unfit

# The share of the period that short histories may cost before the `missing` policy decides.
TOLERATED_LOSS = 0.05
# Holidays close an exchange for up to this many weekdays; a longer silence is a hole.
_HOLIDAY_WEEKDAYS = 6
_INTRADAY_HOLIDAY_WEEKDAYS = 2
_CLOSURE_WEEKDAYS = 10  # when every asset is silent
_USUAL_STEPS_IN_A_HOLE = 2.5
_SHORT_STEPS_IN_A_USUAL_ONE = 4
_FEW_TICKERS = 0.1  # as a share of all
_FEWEST_DATES = 3


@dataclass(frozen=True)
class MissingPolicy:
    """What an estimate does when short histories cost over 5% of the period.

    One that neither drops tickers nor trims dates refuses.

    Attributes:
        name: What users pass as `missing`.
        drops_tickers: Whether it leaves out the tickers to blame.
        trims_dates: Whether it leaves out the dates that any ticker lacks.
    """

    name: str
    drops_tickers: bool = False
    trims_dates: bool = False


MISSING_POLICIES = {
    "error": MissingPolicy("error"),
    "drop": MissingPolicy("drop", drops_tickers=True),
    "trim": MissingPolicy("trim", trims_dates=True),
}


def missing_policy(name: str) -> MissingPolicy:
    """Return the policy of a name, or raise a ValueError if there is none.

    Args:
        name: "error", "drop" or "trim".
    """
    return MISSING_POLICIES[checks.one_of("missing", name, MISSING_POLICIES)]


class TooFewDatesError(DataError):
    """The assets share too few dates to estimate anything."""


@dataclass(frozen=True)
class SharedReturns:
    """Returns with no gaps, and an account of what was left out to get them.

    Attributes:
        values: Simple returns, (bars, assets).
        tickers: The assets that were kept.
        dates: Where each return ends.
        price_dates: The dates on which all of those assets have a price, or are marked at their
            last one.
        notes: What was left out.
    """

    values: Floats
    tickers: pd.Index
    dates: pd.DatetimeIndex
    price_dates: pd.DatetimeIndex
    notes: tuple[str, ...]


def shared_returns(
    close: pd.DataFrame, missing: str = "error", unfit: Unfit | None = None
) -> SharedReturns:
    """Return the returns between the dates on which every ticker has a price.

    Holidays and weekends are bridged. Through a halt an asset keeps its last price, as in a
    holder's account, so its whole move falls on the bar at which it reopens.

    Args:
        close: Prices, dates by tickers.
        missing: What to do if late listings, early ends or long holes cost over 5% of the period:
            "error", "drop" those tickers, or "trim" those dates.
        unfit: The assets to leave out: those that `close` shows to be worthless or stale, unless
            given. `Unfit()` keeps all, as a score of given weights must. A worthless one then loses
            100%, and has returns of 0 afterwards.
    """
    policy = missing_policy(missing)
    close, notes = _without_unfit(close, unfit)
    if not close.shape[1]:
        raise TooFewDatesError(f"No asset is left to estimate from. {' '.join(notes)}")
    prices = close.to_numpy()
    tickers = close.columns
    dates = pd.DatetimeIndex(close.index)
    _check_calendar(dates, policy)
    spans_absence = None
    has_gaps = not is_priced(prices).all()
    if has_gaps:
        check_side_by_side(close, intraday_only=True)
        prices = with_losses_marked(prices)
        absent = _long_absences(np.isnan(prices), dates)
        dropped = _tickers_to_drop(close, absent, policy)
        if dropped.any():
            text = f"Dropped for too short a history: {listing(tickers[dropped], most=40)}."
            notes.append(Note(text, NoteKind.EXCLUSION))
            prices = prices[:, ~dropped]
            tickers = tickers[~dropped]
            absent = absent[:, ~dropped]
        prices, is_halted = with_halts_marked(prices, absent, dates)
        if is_halted.any():
            text = (
                f"Through a halt or a long hole, {listing(_with_any(tickers, is_halted))} stays "
                "at its last price, and its whole move falls on the bar at which it reopens."
            )
            notes.append(Note(text, NoteKind.DATA))
        unpriced = np.isnan(prices)
        shared = np.asarray(~unpriced.any(axis=1))
        if not shared.all():
            text = (
                f"Used the {shared.sum():,} of {counted(len(dates), 'date')} that all assets "
                f"share; prices are missing for {listing(_with_any(tickers, unpriced))}."
            )
            notes.append(Note(text, NoteKind.DATA))
            spans_absence = np.diff(np.cumsum((absent & ~is_halted).any(axis=1))[shared]) > 0
            prices = np.asfortranarray(prices[shared])
            dates = dates[shared]
    if len(dates) < _FEWEST_DATES:
        raise TooFewDatesError(
            f"An estimate needs {_FEWEST_DATES} dates on which every asset has a price, and there "
            f"are {len(dates)}. {' '.join(notes)}".strip()
        )
    with np.errstate(invalid="ignore"):
        returns = prices[1:] / prices[:-1]
    returns -= 1
    if has_gaps:
        returns[prices[:-1] == 0] = 0
    spans_hole = long_gaps(dates)
    if spans_absence is not None:
        spans_hole |= spans_absence & long_gaps(dates, _INTRADAY_HOLIDAY_WEEKDAYS)
    whole = SharedReturns(returns, tickers, dates[1:], dates, tuple(notes))
    return _without_holes(whole, spans_hole) if spans_hole.any() else whole


def _without_holes(shared: SharedReturns, spans_hole: Mask) -> SharedReturns:
    """Without the returns across weeks of silence, which would pass for enormous bars.

    One that holds a shock stays, with the other assets at one bar's share of their returns.
    """
    returns = shared.values
    notes = list(shared.notes)
    days = local_days(shared.price_dates)
    steps = np.diff(days).astype(int)
    days_a_bar = max(steps[~spans_hole].sum(), 1) / max((~spans_hole).sum(), 1)
    bars = np.maximum(steps[spans_hole] / days_a_bar, 1)[:, None]
    across = returns[spans_hole]
    is_shock = shocks(across, bars, returns[~spans_hole])
    returns[spans_hole] = np.where(is_shock, across, (1 + across) ** (1 / bars) - 1)
    kept = ~spans_hole
    kept[spans_hole] = is_shock.any(axis=1)
    if not kept.all():
        text = f"Left out {counted(int((~kept).sum()), 'return')} across a long hole."
        notes.append(Note(text, NoteKind.DATA))
    if is_shock.any():
        text = (
            f"{listing(_with_any(shared.tickers, is_shock))} moved across a long hole by more "
            "than its length explains, so that move counts as one bar."
        )
        notes.append(Note(text, NoteKind.DATA))
    is_used = np.append(kept, False) | np.append(False, kept)
    price_dates = shared.price_dates[is_used] if kept.any() else shared.price_dates
    return SharedReturns(
        returns[kept], shared.tickers, shared.dates[kept], price_dates, tuple(notes)
    )


def _with_any(tickers: pd.Index, flags: Mask) -> pd.Index:
    """The tickers that are flagged at some bar, given (bars, assets)."""
    return tickers[np.flatnonzero(flags.any(axis=0))]


def _without_unfit(close: pd.DataFrame, unfit: Unfit | None) -> tuple[pd.DataFrame, list[str]]:
    """The other assets, on the dates that any of them has, and notes that name those left out."""
    if unfit is None:
        unfit = Staleness(close).unfit()
    if not unfit.tickers:
        return close, []
    return close.drop(columns=list(unfit.tickers)).dropna(how="all"), unfit.notes


def complete_prices(
    close: pd.DataFrame, missing: str = "error", unfit: Unfit | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """Return a table of prices with no gaps, and notes on what was left out of it.

    Gaps that many tickers have, such as holidays, are bridged.

    Args:
        close: Prices, dates by tickers.
        missing: "trim" keeps every ticker. Otherwise those go that list late, end early or have
            long holes, and so do the few that miss a date which most have.
        unfit: The assets to leave out: those that `close` shows to be worthless or stale, unless
            given.
    """
    policy = missing_policy(missing)
    close, notes = _without_unfit(close, unfit)
    dates = pd.DatetimeIndex(close.index)
    _check_calendar(dates, policy)
    priced = is_priced(close.to_numpy())
    if priced.all():
        return close, notes
    check_side_by_side(close, intraday_only=True)
    if policy.trims_dates:
        kept = np.ones(close.shape[1], dtype=bool)
    else:
        kept = _complete_tickers(~priced, dates)
    if not kept.all():
        text = f"Left out for an incomplete history: {listing(close.columns[~kept], most=100)}."
        notes.append(Note(text, NoteKind.EXCLUSION))
    shared = priced[:, kept].all(axis=1)
    if not shared.all():
        text = f"Used the {shared.sum():,} of {counted(len(dates), 'date')} that all share."
        notes.append(Note(text, NoteKind.DATA))
    return close.iloc[np.flatnonzero(shared), np.flatnonzero(kept)], notes


def well_covered(unpriced: Mask, dates: pd.DatetimeIndex) -> Mask:
    """Return which assets lose no more of the period to long holes than is tolerated: (assets,).

    Args:
        unpriced: Where an asset has no price, (bars, assets).
        dates: The date of each bar.
    """
    absent = _long_absences(unpriced, dates, at_ends=False)
    return np.asarray(absent.mean(axis=0) <= TOLERATED_LOSS)


def long_gaps(dates: pd.DatetimeIndex, weekdays: int = _CLOSURE_WEEKDAYS) -> Mask:
    """Return which steps between dates skip several bars and many weekdays: (bars − 1,).

    Args:
        dates: The date of each bar, in order.
        weekdays: The most weekdays that a step may skip and not be long.
    """
    days = local_days(dates)
    steps = np.diff(days).astype(int)
    is_long = steps > weekdays
    if is_long.any():
        is_long &= steps > _USUAL_STEPS_IN_A_HOLE * np.median(steps)
        is_long &= np.busday_count(days[:-1], days[1:]) - 1 > weekdays
    return np.asarray(is_long)


def _complete_tickers(unpriced: Mask, dates: pd.DatetimeIndex) -> Mask:
    """The tickers with no long absence, less the few that miss a date which most have."""
    kept = ~_long_absences(unpriced, dates).any(axis=0)
    if kept.any():
        rarely_missed = unpriced[:, kept].mean(axis=1) < _FEW_TICKERS
        gappy = kept & unpriced[rarely_missed].any(axis=0)
        if gappy.sum() <= _FEW_TICKERS * kept.sum():
            kept &= ~gappy
    return np.asarray(kept)


def opening_bars(unpriced: Mask, dates: pd.DatetimeIndex) -> Indices:
    """Return the bar of the first price of each asset whose exchange was shut as the data began.

    Such an asset was listed all along: its first price follows no more than a holiday.

    Args:
        unpriced: Where there is no price: (bars, assets).
        dates: The date of each bar.

    Returns:
        A bar for each asset, which is 0 for any other, a late listing included: (assets,).
    """
    first_priced = unpriced.argmin(axis=0)
    if not first_priced.any():
        return np.asarray(first_priced)
    days = local_days(dates)
    silent_weekdays = np.busday_count(days[0], days[first_priced])
    return np.where(silent_weekdays <= _longest_holiday(days), first_priced, 0)


def _longest_holiday(days: np.ndarray) -> int:
    is_intraday = len(np.unique(days)) < len(days) / 2
    return _INTRADAY_HOLIDAY_WEEKDAYS if is_intraday else _HOLIDAY_WEEKDAYS


def _long_absences(unpriced: Mask, dates: pd.DatetimeIndex, at_ends: bool = True) -> Mask:
    """The bars within a long hole and, with `at_ends`, before a first price or after a last."""
    days = local_days(dates)
    longest_holiday = _longest_holiday(days)
    absent = np.zeros_like(unpriced)
    for asset in np.flatnonzero(unpriced.any(axis=0)):
        edges = np.flatnonzero(np.diff(unpriced[:, asset], prepend=False, append=False))
        starts = edges[::2]
        stops = edges[1::2]
        silent_weekdays = np.busday_count(days[starts], days[stops - 1] + np.timedelta64(1, "D"))
        is_at_an_end = (starts == 0) | (stops == len(dates))
        # A weekend at either end of the data is no late listing.
        is_long = silent_weekdays > np.where(is_at_an_end & at_ends, 0, longest_holiday)
        for start, stop in zip(starts[is_long], stops[is_long], strict=True):
            absent[start:stop, asset] = True
    return absent


def _tickers_to_drop(close: pd.DataFrame, absent: Mask, policy: MissingPolicy) -> Mask:
    """Apply the policy to the tickers whose absences cost too much: (assets,)."""
    if policy.trims_dates:
        return np.zeros(absent.shape[1], dtype=bool)
    blamed = _tickers_to_blame(absent)
    if blamed.any() and (blamed.all() or not policy.drops_tickers):
        raise _short_history_error(close, absent, blamed)
    return blamed


def _tickers_to_blame(absent: Mask) -> Mask:
    """The most absent tickers, as many as must go for the rest to lose no more than tolerated."""
    blamed = np.zeros(absent.shape[1], dtype=bool)
    lost_bars = np.zeros(len(absent), dtype=bool)
    for asset in np.argsort(absent.sum(axis=0), kind="stable"):
        lost_with_it = lost_bars | absent[:, asset]
        if lost_with_it.mean() > TOLERATED_LOSS:
            blamed[asset] = True
        else:
            lost_bars = lost_with_it
    return blamed


def _check_calendar(dates: pd.DatetimeIndex, policy: MissingPolicy) -> None:
    """Refuse dates that every asset lacks for long, or that are not one length of bar."""
    if len(dates) < _FEWEST_DATES:
        return
    steps = np.diff(local_days(dates)).astype(int)
    if steps.max() <= min(_CLOSURE_WEEKDAYS, LONGEST_DAILY_STEP):
        return
    days_in_holes = steps[long_gaps(dates)].sum()
    if not policy.trims_dates and days_in_holes > TOLERATED_LOSS * steps.sum():
        longest = int(steps.argmax())
        raise DataError(
            f"Long holes, or longer bars, take up {days_in_holes / steps.sum():.0%} of the "
            f"period: no asset has a price between {date_label(dates[longest])} and "
            f'{date_label(dates[longest + 1])}. Pass missing="trim" to leave out those dates.'
        )
    usual_step = np.median(steps)
    if usual_step <= LONGEST_DAILY_STEP:
        return
    is_short = _SHORT_STEPS_IN_A_USUAL_ONE * steps < usual_step
    # One step more is let through, for an unfinished last week or month.
    if is_short.mean() > 2 * TOLERATED_LOSS + 1 / len(steps):
        raise DataError(
            f"Bars are mostly {usual_step:g} days long, but much shorter from "
            f"{date_label(dates[int(is_short.argmax())])}. Give bars of one length."
        )


def _short_history_error(close: pd.DataFrame, absent: Mask, blamed: Mask) -> DataError:
    def history(asset: int) -> str:
        ticker = close.columns[asset]
        priced_dates = close.index[is_priced(close.iloc[:, asset].to_numpy())]
        if not len(priced_dates):
            return f"{ticker} (no prices)"
        return f"{ticker} ({period_label(priced_dates)}, {absent[:, asset].mean():.0%} missing)"

    worst_first = sorted(np.flatnonzero(blamed).tolist(), key=lambda asset: -absent[:, asset].sum())
    remedy = 'missing="trim" to leave out those dates'
    if not blamed.all():
        remedy = f'missing="drop" to leave out those tickers, or {remedy}'
    return DataError(
        f"Late listings, early ends or long holes would cost {absent.any(axis=1).mean():.0%} of "
        f"the period {period_label(close.index)}, because of {listing(map(history, worst_first))}. "
        f"Pass {remedy}."
    )
