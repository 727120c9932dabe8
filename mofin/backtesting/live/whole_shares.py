"""From ideal trades to whole shares that the cash can pay for."""

import numpy as np

from mofin.core import Floats

# So that 99.9999999999 shares, from rounding in the prices, count as 100.
_SLACK = 1e-9


def shares_for_weights(
    weights: Floats, held: Floats, prices: Floats, equity: float, cost_rate: float
) -> Floats:
    """The shares that the ledger would hold after trading to these weights at these prices."""
    from mofin.backtesting.costs import LedgerParams
    from mofin.backtesting.engine import ledger

    books = ledger.Books.in_cash(1, len(held), equity - float(held @ prices))
    books.shares[0] = held
    terms = LedgerParams(cost_rate, 0.0, 0.0, 2)
    ledger.step(
        books, np.array([prices]), np.zeros(1), ledger.WEIGHTS, np.array([weights]), terms, False
    )
    return np.asarray(books.shares[0])


def whole_trades(
    wanted: Floats, prices: Floats, cash: float, cost_rate: float, held: Floats, together: bool
) -> Floats:
    """Round trades towards zero, and then cut them until they cost no more than `cash`.

    Purchases are cut. With `together`, new short sales are cut in step, so a basket stays hedged.
    """

    def whole(trades: Floats) -> Floats:
        return np.asarray(np.trunc(trades * (1 + 1e-12) + np.sign(trades) * _SLACK))

    def spent(trades: Floats) -> float:
        return float(trades @ prices + cost_rate * np.abs(trades) @ prices)

    budget = cash + 1e-12 * float((np.abs(wanted) + np.abs(held)) @ prices)
    trades = whole(wanted)
    if spent(trades) <= budget:
        return trades
    # A sale that was rounded down raises too little. One share more comes nearer than a lost buy.
    sales = np.where((wanted < trades - 0.5) & (held + trades >= 1), trades - 1, trades)
    if spent(np.minimum(sales, 0)) > budget:
        sales = np.where((wanted < trades) & (held + trades >= 1), trades - 1, trades)
    opening = (held * wanted >= 0) if together else (wanted > 0)
    low, high = 0.0, 1.0 + _SLACK
    for _ in range(60):
        middle = (low + high) / 2
        if spent(np.where(opening, whole(min(middle, 1) * wanted), sales)) <= budget:
            low = middle
        else:
            high = middle
    return np.where(opening, whole(min(low, 1) * wanted), sales)
