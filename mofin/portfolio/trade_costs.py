"""The cost of trading, as a fit plans with it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mofin.backtesting import CostQuote
from mofin.core import Floats
from mofin.objectives import Sample, TradeCosts


def trade_costs_of(quote: CostQuote, tickers: pd.Index, equity: float) -> TradeCosts:
    """Return what changing each weight costs an account.

    Args:
        quote: The costs in money, of at least these assets.
        tickers: The assets of a fit.
        equity: The account's value, on which impact depends.
    """
    quote = quote.select(tickers).for_equity(equity)
    return TradeCosts(_one_if_alike(quote.rates), _one_if_alike(quote.impact))


def with_trade_costs(sample: Sample, quote: CostQuote, equity: float) -> Sample:
    """Return a sample that knows what its trades cost.

    Args:
        sample: The data of a fit.
        quote: The costs in money, of at least the sample's assets.
        equity: The account's value, on which impact depends.
    """
    return replace(sample, trade_costs=trade_costs_of(quote, sample.tickers, equity))


def _one_if_alike(values: Floats) -> float | Floats:
    """Solvers are quicker with one rate for all."""
    return values if np.ptp(values) else float(values[0])
