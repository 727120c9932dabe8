"""A benchmark's weights as they were given: what they mean, and what they are at each bar."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, listing, suggestion
from mofin.market.availability import default_delist_after, is_listed, last_priced_bar
from mofin.market.calendar import (
    TRADING_DAYS,
    date_label,
    rows_known_at,
    times_known,
    usual_periods_per_year,
)
from mofin.market.signals.panels import is_intraday

# Fractions or percentages that add up to within this of the whole are only rounded.
_ROUNDING = 0.02
_WHOLES = (1, 100)
# Without a ticker that weighs this much, or several that weigh that much, it is another benchmark.
_MOST_LACKING_TICKER = 0.1
_MOST_LACKING = 0.5
_MOST_IN_A_MIX = 20  # more are an index, in which a few tickers without prices are no slip


@dataclass(frozen=True, eq=False)
class WeightHistory:
    """Rows of weights that each add up to 1.

    Attributes:
        rows: By the time at which each became known, and by ticker.
        is_constant: Whether its one row is restored at every bar. Otherwise each row drifts with
            prices until the next.
        first_bar: The date of the bar from which earlier rows drift.
    """

    rows: pd.DataFrame
    is_constant: bool
    first_bar: pd.Timestamp

    @classmethod
    def of(cls, amounts: pd.DataFrame | pd.Series, close: pd.DataFrame) -> tuple[Self, list[str]]:
        """Return some amounts as weights in a market's tickers, and what was done to them.

        Args:
            amounts: Fractions, percentages or capitalisations: by ticker, or dates by tickers.
            close: The market's closes.
        """
        if isinstance(amounts, pd.Series):
            _check_constant(amounts, close.columns)
            rows = amounts.to_frame().T.set_axis(close.index[:1])
        else:
            rows = _rows_in_force(amounts, close)
        totals = rows.sum(axis=1)
        if (totals == 0).any():
            raise DataError(f"All are zero on {date_label(totals.index[totals == 0][0])}.")
        _check_whole(totals)
        rows = rows.div(totals, axis=0)
        texts = _on_totals(totals.to_numpy()) + _on_lacking(rows, close)
        rows = rows.reindex(columns=close.columns, fill_value=0.0)
        return cls(rows, isinstance(amounts, pd.Series), close.index[0]), texts

    def count_known_at(self, moment: pd.Timestamp) -> int:
        """Return how many of the first rows are known at some moment.

        Args:
            moment: The date of a bar.
        """
        known = pd.DatetimeIndex(self.rows.index)
        return int(rows_known_at(known, pd.DatetimeIndex([moment]))[0]) + 1

    def within(self, weights: pd.DataFrame) -> Self:
        """Return it without later rows than some bars, and starting from the first bar's weights.

        Args:
            weights: What it gave at those bars.
        """
        if self.is_constant:
            return self
        if weights.empty:
            return replace(self, rows=self.rows.iloc[:0])
        first = self.count_known_at(weights.index[0])
        rows = self.rows.iloc[: self.count_known_at(weights.index[-1])]
        if first and weights.index[0] != self.first_bar:
            parts = [_without_zone(weights.iloc[:1].dropna()), _without_zone(rows.iloc[first:])]
            rows = pd.concat(parts)
        return replace(self, rows=rows, first_bar=weights.index[0])

    def at(self, close: pd.DataFrame) -> Floats:
        """Return the weights after each bar's close, or NaN before any are known: (bars, assets).

        Args:
            close: The closes of this history's tickers.
        """
        dates = pd.DatetimeIndex(close.index)
        prices = close.to_numpy()
        if not len(self.rows):
            return np.full(prices.shape, np.nan)
        periods_per_year = usual_periods_per_year(dates) if len(dates) > 1 else TRADING_DAYS
        listed = is_listed(prices, default_delist_after(periods_per_year))
        if self.is_constant:
            weights = self.rows.to_numpy()
            has_begun = last_priced_bar(prices[:, weights[0] > 0]).min(axis=1) >= 0
            amounts = weights * listed * has_begun[:, None]
        else:
            known = pd.DatetimeIndex(self.rows.index)
            row_of_bar = rows_known_at(known, dates)
            # A row that is dated on a holiday holds at the close before it.
            bar_of_row = np.maximum(rows_known_at(dates, known), 0)
            marks = close.ffill()
            # A ticker that has no price yet enters at its first.
            bases = marks.bfill().to_numpy()[bar_of_row]
            shares = np.divide(self.rows.to_numpy(), bases, np.zeros(bases.shape), where=bases > 0)
            is_held = listed & (row_of_bar >= 0)[:, None]
            amounts = np.where(is_held, shares[row_of_bar] * marks.to_numpy(), 0.0)
        with np.errstate(invalid="ignore"):
            return np.asarray(amounts / amounts.sum(axis=1, keepdims=True))


def _without_zone(table: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis(pd.DatetimeIndex(table.index).tz_localize(None))


def _rows_in_force(amounts: pd.DataFrame, close: pd.DataFrame) -> pd.DataFrame:
    """The rows that count at some bar, by the time at which they became known."""
    if amounts.empty:
        raise DataError("There are none.")
    known = times_known(pd.DatetimeIndex(amounts.index), is_intraday(close))
    zone = pd.DatetimeIndex(close.index).tz
    if known.tz is not None and zone is not None:
        known = known.tz_convert(zone)
    first, last = rows_known_at(known, pd.DatetimeIndex(close.index[[0, -1]]))
    if last < 0:
        raise DataError(
            f"They begin on {date_label(amounts.index[0])}, after the last price, of "
            f"{date_label(close.index[-1])}."
        )
    return amounts.set_axis(known).iloc[max(first, 0) : last + 1]


def _check_constant(amounts: pd.Series, tickers: pd.Index) -> None:
    lacking = amounts.index[(amounts > 0) & ~amounts.index.isin(tickers)].tolist()
    if lacking and len(amounts) <= _MOST_IN_A_MIX:
        hint = suggestion(lacking[0], tickers)
        raise DataError(f"There are no prices for {listing(lacking)}. {hint}".strip())
    if amounts.sum() < 1 - _ROUNDING:
        raise DataError(
            f"They add up to {amounts.sum():g}, not 1. If the rest is cash, give it to a cash fund."
        )


def _check_whole(totals: pd.Series) -> None:
    """Among rows of fractions or percentages, one that falls far short has lost a cell."""
    is_short = totals <= totals.max() * (1 - _MOST_LACKING_TICKER)
    if is_short.any() and any(abs(totals.max() / whole - 1) <= _ROUNDING for whole in _WHOLES):
        raise DataError(
            f"They add up to {totals[is_short].iloc[0]:g} on "
            f"{date_label(totals.index[is_short][0])}, and to {totals.max():g} on another date. "
            "Each date needs the whole benchmark, with a number for every ticker in it."
        )


def _on_totals(totals: Floats) -> list[str]:
    if any((np.abs(totals / whole - 1) <= _ROUNDING).all() for whole in _WHOLES):
        return []
    sums = " to ".join(dict.fromkeys(f"{total:.4g}" for total in (totals.min(), totals.max())))
    return [f"They add up to {sums}, and are taken as shares of their sum."]


def _on_lacking(rows: pd.DataFrame, close: pd.DataFrame) -> list[str]:
    """Of the tickers that have no price. Too many are an error."""
    priced = close.columns[close.notna().any()]
    lacking = rows.loc[:, ~rows.columns.isin(priced) & (rows.max() > 0)]
    if lacking.empty:
        return []
    heaviest = lacking.max().sort_values(ascending=False, kind="stable")
    share = lacking.sum(axis=1).max()
    text = f"There are no prices for {listing(heaviest.index, 4)}, up to {share:.1%} of the whole."
    if heaviest.iloc[0] >= _MOST_LACKING_TICKER or share > _MOST_LACKING:
        raise DataError(f"{text} Add their prices, or take them out of the weights.")
    return [f"{text} The others share their weight."]
