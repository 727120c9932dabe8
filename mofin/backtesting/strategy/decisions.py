"""What a policy may answer: target weights, share orders, or nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, Indices, limits, listing, suggestion
from mofin.market import date_label, local_days, tidy_table

ByTicker = Mapping[str, float] | pd.Series


@dataclass(frozen=True)
class Order:
    """Shares to buy, or to sell if negative. Its legs fill together or not at all.

    Args:
        shares: By ticker, in the units of the market's adjusted closes.
        tag: Names the position that the order adds to, which `Close` can later end.
        reason: Why, for the list of trades.
    """

    shares: ByTicker
    tag: str = ""
    reason: str = "order"

    def __post_init__(self) -> None:
        if not hasattr(self.shares, "items") or not isinstance(self.tag, str):
            raise TypeError("An order is shares by ticker and a name: Order({'KO': 10}, 'cola').")


@dataclass(frozen=True)
class Close:
    """An order to trade away whatever is held under a tag when it fills."""

    tag: str = ""
    reason: str = "close"


@dataclass(frozen=True)
class Hold:
    """Trade nothing, and record why."""

    reason: str


Decision = ByTicker | Order | Close | Sequence[Order | Close | Hold] | Hold | None


class Targets(NamedTuple):
    """Target weights at some bars."""

    bars: Indices
    weights: Floats  # assets by decisions

    def since(self, bar: int) -> "Targets":
        """Those from this bar on, starting with the one that is in force at it."""
        first = max(int(np.searchsorted(self.bars, bar, side="right")) - 1, 0)
        return Targets(np.maximum(self.bars[first:], bar), self.weights[:, first:])

    def between(self, start: int, stop: int) -> "Targets":
        """Those decided from bar `start` up to, but not including, `stop`."""
        first, last = np.searchsorted(self.bars, [start, stop])
        return Targets(self.bars[first:last], self.weights[:, first:last])


def aligned(
    amounts: ByTicker, positions: Mapping[str, int], what: str, blank: float = np.nan
) -> Floats:
    """Amounts in the order of the market's tickers. A NaN is an error, unless `blank` fills it."""
    if isinstance(amounts, pd.Series):
        names, values = amounts.index.tolist(), amounts.to_numpy(float)
    else:
        names, values = list(amounts), np.array(list(amounts.values()), dtype=float)
    places = _places(names, positions, what)
    if len(set(places)) < len(places):
        raise DataError(f"The {what} name a ticker twice.")
    values = np.where(np.isnan(values), blank, values)
    if not np.isfinite(values).all():
        first = np.isfinite(values).argmin()
        found = "NaN" if np.isnan(values[first]) else "an infinity"
        raise DataError(f"The {what} hold {found} for {names[first]}.")
    result = np.zeros(len(positions))
    result[places] = values
    return result


def targets_from(
    table: pd.DataFrame, dates: pd.DatetimeIndex, positions: Mapping[str, int]
) -> Targets:
    """Align target weights by date and ticker.

    A date that is no bar is decided at the next bar, never the one before. A row of NaN is no
    decision, and a NaN within a row is a weight of zero.
    """
    table = tidy_table(table, copy=False)
    places = _places(table.columns.tolist(), positions, "target weights")
    weights, decided = table.to_numpy().T, pd.DatetimeIndex(table.index)
    gross = np.zeros(len(decided))
    for row in weights:  # a ticker at a time, which needs no second table
        gross += np.abs(row)
    if np.isnan(gross).any():
        kept = ~np.isnan(weights).all(axis=0)
        weights, decided = np.where(np.isnan(weights), 0, weights)[:, kept], decided[kept]
        gross = np.abs(weights).sum(axis=0)
    if len(gross) and gross.max() > limits.MAX_LEVERAGE:
        check_leverage(weights[:, gross.argmax()], table.columns, decided[int(gross.argmax())])
    if dates.tz is None or decided.tz is None:
        dates, decided = dates.tz_localize(None), decided.tz_localize(None)
    bars = dates.as_unit("us").searchsorted(decided.as_unit("us"))
    if (
        len(decided)
        and (decided == decided.normalize()).all()
        and (len(decided) > 1 or decided[0] not in dates)
    ):
        # A row dated only by its day may know that day's close, so it waits for the last bar.
        bars = np.maximum(
            bars, np.searchsorted(local_days(dates), local_days(decided), side="right") - 1
        )
    # Of several dates that fall to one bar, the last counts.
    counts = (bars < len(dates)) & (bars != np.append(bars[1:], -1))
    if not counts.all():
        bars, weights = bars[counts], weights[:, counts]
    if places != list(range(len(positions))):
        spread = np.zeros((len(positions), len(bars)))
        spread[places] = weights
        weights = spread
    return Targets(bars, weights)


def check_leverage(weights: Floats, tickers: pd.Index, date: pd.Timestamp) -> None:
    """Refuse weights that can only be percentages, shares or infinite."""
    if np.abs(weights).sum() > limits.MAX_LEVERAGE:
        largest = int(np.abs(weights).argmax())
        raise DataError(
            f"The target weights of {date_label(date)} add up to {np.abs(weights).sum():g} times "
            f"equity, with {weights[largest]:g} in {tickers[largest]}. Weights are finite "
            f"fractions, 0.2 for 20%, and may add up to {limits.MAX_LEVERAGE} at most."
        )


def _places(names: list[str], positions: Mapping[str, int], what: str) -> list[int]:
    try:
        return [positions[str(name)] for name in names]
    except KeyError:
        unknown = [str(name) for name in names if str(name) not in positions]
        hint = suggestion(unknown[0], positions)
        raise DataError(f"The {what} name {listing(unknown)}, not in the market. {hint}") from None
