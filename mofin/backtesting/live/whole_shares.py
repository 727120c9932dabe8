"""From ideal trades to whole shares that the cash can pay for."""

import numpy as np

from mofin.backtesting.config import LedgerParams
from mofin.core import Floats, largest_fraction

# So that 99.9999999999 shares, from rounding in the prices, count as 100.
_SLACK = 1e-9
_ROUNDING = 1e-12


def cost_of(trades: Floats, prices: Floats, params: LedgerParams) -> float:
    """Return what the ledger would charge for some trades, in money.

    Args:
        trades: Shares to buy, or to sell if negative: (assets,).
        prices: (assets,).
        params: The costs, of one bar alone.
    """
    from mofin.backtesting.engine.ledger import trade_cost

    return float(trade_cost(trades * prices, np.arange(len(trades)), 0, params).sum())


def shares_for_weights(
    weights: Floats, held: Floats, prices: Floats, equity: float, params: LedgerParams
) -> Floats:
    """Return the shares that the ledger would hold after trading to some weights: (assets,).

    Args:
        weights: The target: (assets,).
        held: The shares held now: (assets,).
        prices: The prices to trade at, and 0 where there is none: (assets,).
        equity: The account's value at those prices.
        params: The costs, of one bar alone.
    """
    from mofin.backtesting.engine import ledger

    books = ledger.Books.in_cash(1, len(held), equity - float(held @ prices))
    books.shares[0] = held
    trading_only = LedgerParams(
        params.cost_rates, short_fee=0.0, financing=0.0, impact=params.impact
    )
    no_interest = np.zeros(1)
    order = np.array([weights])
    bar = np.zeros(1, np.intp)
    ledger.step(books, np.array([prices]), no_interest, bar, order, trading_only, False, np.ones(1))
    return np.asarray(books.shares[0])


def whole_trades(
    wanted: Floats,
    held: Floats,
    prices: Floats,
    cash: float,
    params: LedgerParams,
    keep_hedged: bool,
) -> Floats:
    """Return trades rounded towards zero, with purchases cut until the cash can pay: (assets,).

    Args:
        wanted: The ideal shares to buy, or to sell if negative: (assets,).
        held: The shares held now: (assets,).
        prices: (assets,).
        cash: The most that the trades and their costs may take.
        params: The costs, of one bar alone.
        keep_hedged: Cut new short sales in step with purchases, so that a basket stays hedged.
    """
    budget = cash + _ROUNDING * float((np.abs(wanted) + np.abs(held)) @ prices)

    def is_affordable(trades: Floats) -> bool:
        return float(trades @ prices) + cost_of(trades, prices, params) <= budget

    trades = _towards_zero(wanted)
    if is_affordable(trades):
        return trades

    # A sale that was rounded down raises too little. One share more comes nearer than a lost buy.
    has_a_share_left = held + trades >= 1
    sales = np.where((wanted < trades - 0.5) & has_a_share_left, trades - 1, trades)
    if not is_affordable(np.minimum(sales, 0)):
        sales = np.where((wanted < trades) & has_a_share_left, trades - 1, trades)
    can_be_cut = (held * wanted >= 0) if keep_hedged else (wanted > 0)

    def cut_to(fraction: float) -> Floats:
        return np.where(can_be_cut, _towards_zero(fraction * wanted), sales)

    return cut_to(largest_fraction(lambda fraction: is_affordable(cut_to(fraction))))


def _towards_zero(trades: Floats) -> Floats:
    return np.asarray(np.trunc(trades * (1 + _ROUNDING) + np.sign(trades) * _SLACK))
