"""What a policy may answer: target weights, share orders, or nothing."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, listing, suggestion

ByTicker = Mapping[str, float] | pd.Series
Legs = dict[str, float]  # shares by ticker, none of them zero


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
    """An order to trade away whatever is held under a tag when it fills.

    Args:
        tag: The position to end. The empty tag holds all that no other does.
        reason: Why, for the list of trades.
    """

    tag: str = ""
    reason: str = "close"


@dataclass(frozen=True)
class Hold:
    """Trade nothing, and record why.

    Args:
        reason: Why, for the backtest's `events`.
    """

    reason: str


@dataclass(frozen=True, eq=False)
class Compromise:
    """Trade to weights that fall short of what was asked, and record why.

    Args:
        weights: The target weights by ticker.
        reason: Why, for the backtest's `events` and the notes of orders.
    """

    weights: ByTicker
    reason: str


Decision = ByTicker | Compromise | Order | Close | Sequence[Order | Close | Hold] | Hold | None


def in_market_order(
    amounts: ByTicker, columns: Mapping[str, int], what: str, blank: float = np.nan
) -> Floats:
    """Return amounts as an array, (assets,), with zero for each ticker that is not named.

    Args:
        amounts: Weights or shares by ticker.
        columns: The position of each of the market's tickers.
        what: What the amounts are called in an error.
        blank: What a NaN stands for. Unless given, it is an error.
    """
    if isinstance(amounts, pd.Series):
        tickers = amounts.index.tolist()
        values = amounts.to_numpy(float)
    else:
        tickers = list(amounts)
        values = np.array(list(amounts.values()), dtype=float)
    named = columns_of(tickers, columns, what)
    if len(set(named)) < len(named):
        raise DataError(f"The {what} name a ticker twice.")
    values = np.where(np.isnan(values), blank, values)
    if not np.isfinite(values).all():
        first = np.isfinite(values).argmin()
        found = "NaN" if np.isnan(values[first]) else "an infinity"
        raise DataError(f"The {what} hold {found} for {tickers[first]}.")
    result = np.zeros(len(columns))
    result[named] = values
    return result


def legs_of(shares: ByTicker, columns: Mapping[str, int]) -> Legs:
    """Return an order's shares, checked and in the market's order.

    Args:
        shares: By ticker, as a policy gave them.
        columns: The position of each of the market's tickers.
    """
    if isinstance(shares, dict):
        try:
            tickers = sorted(shares, key=columns.__getitem__)
            legs = {ticker: amount for ticker in tickers if (amount := float(shares[ticker]))}
            if math.isfinite(sum(legs.values())):
                return legs
        except (KeyError, TypeError):
            pass  # the general way says what is wrong
    amounts = in_market_order(shares, columns, "order's shares")
    names = list(columns)
    return {names[asset]: float(amounts[asset]) for asset in np.flatnonzero(amounts).tolist()}


def columns_of(tickers: list[str], columns: Mapping[str, int], what: str) -> list[int]:
    """Return where some tickers are in the market.

    Args:
        tickers: As a user named them.
        columns: The position of each of the market's tickers.
        what: What named them, for an error.
    """
    try:
        return [columns[str(ticker)] for ticker in tickers]
    except KeyError:
        unknown = [str(ticker) for ticker in tickers if str(ticker) not in columns]
        hint = suggestion(unknown[0], columns)
        raise DataError(f"The {what} name {listing(unknown)}, not in the market. {hint}") from None
