"""A strategy of many baskets that share tickers, and that are resized and flipped."""

import numpy as np
import pandas as pd

import mofin
from mofin import Close, Order


def walks(seed, bars, assets):
    rng = np.random.default_rng(seed)
    moves = 0.01 * rng.standard_normal((bars, assets)) + 0.01 * rng.standard_normal((bars, 1))
    prices = np.exp(rng.uniform(2.5, 5.5, assets) + moves.cumsum(axis=0))
    dates = pd.bdate_range("2010-01-01", periods=bars)
    return pd.DataFrame(prices, dates, [f"S{asset}" for asset in range(assets)])


class BroadBook(mofin.Strategy):
    """Each basket follows its own seeded script, whatever the prices do."""

    forgets = True
    replayed_fits = None

    def __init__(self, prices, count=200, seed=0, activity=0.1, gross=2.0):
        rng = np.random.default_rng(seed)
        bars, assets = prices.shape
        self.size = gross / count
        self.baskets = []
        for number in range(count):
            columns = rng.choice(assets, rng.integers(2, 5), replace=False)
            weights = rng.uniform(0.5, 1, len(columns)) * (-1) ** np.arange(len(columns))
            weights /= np.abs(weights).sum()
            legs = list(zip(prices.columns[columns], columns.tolist(), weights.tolist()))  # noqa: B905
            self.baskets.append((f"#{number}", legs))
        self.draws = rng.random((bars, count)) / activity

    @property
    def legs(self):
        rows = [(tag, ticker, weight) for tag, legs in self.baskets for ticker, _, weight in legs]
        return pd.DataFrame(rows, columns=["basket", "ticker", "weight"])

    def decide(self, past, book):
        draws = self.draws[len(past) - 1]
        prices = book.price_array.tolist()
        waiting = {order.tag for order in book.pending}
        orders = []
        for number in np.flatnonzero(draws < 1).tolist():
            tag, legs = self.baskets[number]
            draw = float(draws[number])
            held = book.positions.get(tag)
            if tag in waiting or not all(prices[column] for _, column, _ in legs):
                continue
            if held and draw < 0.2:
                part = 0.5 if draw < 0.1 else -0.4
                orders.append(Order({name: part * held[name] for name in held}, tag, "resize"))
                continue
            if held:
                orders.append(Close(tag, "exit"))
            if not held or draw > 0.8:
                money = self.size * book.equity * (1 if int(draw * 1000) % 2 else -1)
                shares = {name: money * weight / prices[column] for name, column, weight in legs}
                orders.append(Order(shares, tag, "entry"))
        return orders
