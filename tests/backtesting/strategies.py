"""Strategies written as a user would, through the public interface."""

import pandas as pd

import mofin


class Scripted(mofin.Strategy):
    """Gives set decisions at set bars."""

    def __init__(self, **by_bar):
        self.script = {int(name.removeprefix("bar")): decision for name, decision in by_bar.items()}

    def decide(self, past, book):
        return self.script.get(len(past) - 1)


class Momentum(mofin.Strategy):
    lookback = 40

    def fit(self, past):
        winners = (1 + past.returns).prod().nlargest(2).index
        return pd.Series(1 / len(winners), winners)


class TrailingStop(mofin.Strategy):
    """Stateful: sells after a 5% fall from the peak, and buys again ten bars later."""

    peak, wait = 0.0, 0

    def decide(self, past, book):
        if book.pending:
            return None
        if book.shares["S0"] == 0:
            self.wait, self.peak = self.wait - 1, 0.0
            return {"S0": 1.0} if self.wait <= 0 else None
        self.peak = max(self.peak, book.prices["S0"])
        if book.prices["S0"] < 0.95 * self.peak:
            self.wait = 10
            return {}
        return None


class Spread(mofin.Strategy):
    """Share orders: sells the richer of two assets, and holds those shares until they cross."""

    lookback, every = 30, 50

    def fit(self, past):
        self.usual = (
            (past.close["S0"] / past.close["S1"]).mean()
            if "S0" in past.tickers and "S1" in past.tickers
            else None
        )
        return self

    def decide(self, past, book):
        if book.pending or self.usual is None:
            return None
        gap = book.prices["S0"] / book.prices["S1"] / self.usual - 1
        if "pair" in book.positions:
            crossed = gap * book.positions["pair"]["S0"] > 0
            return mofin.Close("pair", "crossed") if crossed else None
        if abs(gap) > 0.02:
            side = book.equity / 2 * (-1 if gap > 0 else 1)
            legs = {"S0": side / book.prices["S0"], "S1": -side / book.prices["S1"]}
            return mofin.Order(legs, tag="pair", reason="entry")
        return None


class Trend(mofin.Strategy):
    """Plans a stretch at once. A negative `shift` peeks."""

    shift = 0

    def plan(self, market, start):
        return (market.close.diff().shift(self.shift) > 0) / len(market.tickers)
