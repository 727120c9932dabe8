"""Strategies as the tickers of a market."""

from collections.abc import Mapping

import pandas as pd

from mofin.backtesting import Backtest
from mofin.market import Market, MarketLike, Quotes, as_market, join_quotes, load

_START, _RUINED = 100.0, 1e-6  # a price must stay above zero


def market_of(
    strategies: Mapping[str, "Backtest | pd.Series"], beside: MarketLike | None = None
) -> tuple[Market, pd.DataFrame]:
    """A market in which each strategy is a fund that starts at 100, and the funds' own costs.

    The prices are net of those costs. Pass the table to `Allocator(own_costs=...)`.

    Args:
        strategies: By name, backtests or Series of net returns as fractions. A Series has no
            known costs. They may cover different dates.
        beside: Assets to offer as well. Their risk-free rate and benchmark are kept. Without
            them the rate is the mean of the backtests'.
    """
    if not isinstance(strategies, Mapping) or not strategies:
        raise TypeError(
            'Give the strategies by name, as in {"momentum": result, "carry": returns}.'
        )
    funds = [_fund(str(name), source) for name, source in strategies.items()]
    assets = None if beside is None else as_market(beside)
    if assets is not None:
        funds.append((assets.close, 0 * assets.close))
    close, own_costs = (
        join_quotes([*map(Quotes, side)]).close for side in zip(*funds, strict=True)
    )
    notes = [
        f"{name}: {note}"
        for name, source in strategies.items()
        for note in (source.notes if isinstance(source, Backtest) else [])
        if "in sample" in note.lower()
    ]
    if assets is None:
        return Market(close, risk_free=_shared_rate(strategies), notes=notes), own_costs
    changes = {"volume": None, "unadjusted": None, "notes": [*assets.notes, *notes]}
    return assets.replace(close=close, **changes), own_costs


def _shared_rate(strategies: Mapping[str, "Backtest | pd.Series"]) -> float:
    """The mean of the backtests' risk-free rates, which differ a little if a rate varied."""
    rates = [x.metrics.risk_free for x in strategies.values() if isinstance(x, Backtest)]
    return sum(rates) / max(len(rates), 1)


def _fund(name: str, source: "Backtest | pd.Series") -> tuple[pd.DataFrame, pd.DataFrame]:
    """A strategy's prices, and its costs as a fraction of the price before."""
    if isinstance(source, pd.Series):
        close = load(source.to_frame(name), kind="returns").close
        return close, 0 * close
    if not isinstance(source, Backtest):
        raise TypeError(
            f"{name} must be a Backtest or a Series of returns, not {type(source).__name__}."
        )
    value = source.equity.copy()
    value.iloc[0] = capital = source.config.capital
    # As in the backtest's returns, the first bar's costs count with the second's.
    paid = source.costs.sum(axis=1).cumsum()
    paid.iloc[0] = 0
    prices = (_START * value / capital).clip(lower=_RUINED)
    return prices.to_frame(name), (paid.diff() / value.shift()).clip(0, 1).to_frame(name)
