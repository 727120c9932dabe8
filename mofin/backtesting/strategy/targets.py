"""Target weights at many bars, aligned with a market by date and ticker."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.backtesting.strategy.decisions import columns_of
from mofin.core import DataError, Floats, Indices, limits
from mofin.market import date_label, local_days, tidy_table

_TICKERS_AT_ONCE = 16


class Targets(NamedTuple):
    """Target weights at some bars.

    Attributes:
        bars: In order: (decisions,).
        weights: (assets, decisions).
    """

    bars: Indices
    weights: Floats

    def since(self, bar: int) -> "Targets":
        """Return the targets from a bar on, starting with the one that is in force there.

        Args:
            bar: The first bar.
        """
        in_force = max(int(np.searchsorted(self.bars, bar, side="right")) - 1, 0)
        return Targets(np.maximum(self.bars[in_force:], bar), self.weights[:, in_force:])

    def between(self, start: int, stop: int) -> "Targets":
        """Return the targets that were decided within some bars.

        Args:
            start: The first bar.
            stop: The bar after the last.
        """
        low, high = np.searchsorted(self.bars, [start, stop])
        return Targets(self.bars[low:high], self.weights[:, low:high])

    def sampled_at(self, bars: Indices) -> "Targets":
        """Return, for each of some bars, the latest target decided since the one before.

        Args:
            bars: The only bars at which a decision counts, in order.
        """
        if np.isin(self.bars, bars).all():
            return self
        latest = np.searchsorted(self.bars, bars, side="right") - 1
        is_new = np.diff(latest, prepend=-1) > 0
        return Targets(bars[is_new], self.weights[:, latest[is_new]])


def targets_from(
    table: pd.DataFrame, dates: pd.DatetimeIndex, columns: Mapping[str, int]
) -> Targets:
    """Return a user's table of target weights, aligned with a market.

    Args:
        table: Dates by tickers. A row of NaN is no decision, and a NaN within a row is a weight of
            zero. A date that is no bar is decided at the next bar, never the one before.
        dates: The market's dates.
        columns: The position of each of the market's tickers.
    """
    table = tidy_table(table)
    named = columns_of(table.columns.tolist(), columns, "target weights")
    weights = table.to_numpy().T
    decided = pd.DatetimeIndex(table.index)
    gross = np.zeros(len(decided))
    for first in range(0, len(weights), _TICKERS_AT_ONCE):  # which needs no second table
        gross += np.abs(weights[first : first + _TICKERS_AT_ONCE]).sum(axis=0)
    if np.isnan(gross).any():
        is_decision = ~np.isnan(weights).all(axis=0)
        weights = np.where(np.isnan(weights), 0, weights)[:, is_decision]
        decided = decided[is_decision]
        gross = np.abs(weights).sum(axis=0)
    if len(gross):
        largest = int(gross.argmax())
        check_leverage(weights[:, largest], table.columns, decided[largest])

    bars = _decision_bars(decided, dates)
    is_last_of_its_bar = bars != np.append(bars[1:], -1)
    kept = is_last_of_its_bar & (bars < len(dates))
    if not kept.all():
        bars = bars[kept]
        weights = weights[:, kept]
    if named == list(range(len(columns))):
        return Targets(bars, weights)
    all_weights = np.zeros((len(columns), len(bars)))
    all_weights[named] = weights
    return Targets(bars, all_weights)


def _decision_bars(decided: pd.DatetimeIndex, dates: pd.DatetimeIndex) -> Indices:
    """The first bar at which each row may be known."""
    if decided.equals(dates) and np.diff(local_days(dates)).all():
        return np.arange(len(dates))
    if dates.tz is None or decided.tz is None:
        dates = dates.tz_localize(None)
        decided = decided.tz_localize(None)
    bars = dates.as_unit("us").searchsorted(decided.as_unit("us"))
    has_no_times = len(decided) and (decided == decided.normalize()).all()
    if has_no_times and (len(decided) > 1 or decided[0] not in dates):
        # A row dated only by its day may know that day's close, so it waits for the last bar.
        last_of_day = np.searchsorted(local_days(dates), local_days(decided), side="right") - 1
        bars = np.maximum(bars, last_of_day)
    return bars


def check_leverage(weights: Floats, tickers: pd.Index, date: pd.Timestamp) -> None:
    """Refuse weights that can only be percentages, shares or infinite.

    Args:
        weights: One target: (assets,).
        tickers: Their names.
        date: When the target was decided.
    """
    gross = np.abs(weights).sum()
    if gross > limits.MAX_LEVERAGE:
        largest = int(np.abs(weights).argmax())
        raise DataError(
            f"The target weights of {date_label(date)} add up to {gross:g} times equity, with "
            f"{weights[largest]:g} in {tickers[largest]}. Weights are finite fractions, 0.2 for "
            f"20%, and may add up to {limits.MAX_LEVERAGE} at most."
        )
