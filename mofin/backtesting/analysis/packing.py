"""Several backtests of one market, kept compactly inside another saved result."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mofin.backtesting.analysis.result import Backtest
from mofin.core import store

_VERSION = 1


def pack_backtests(results: Sequence[Backtest]) -> store.Content:
    """Return backtests as JSON and tables: prices once, and holdings only where they change.

    Args:
        results: Backtests that start on the same bar of the same market.
    """
    longest = max(results, key=lambda result: len(result.prices))
    return {
        "version": _VERSION,
        "prices": longest.prices,
        "benchmark": longest.benchmark and longest.benchmark.to_saved(),
        "backtests": list(map(_packed, results)),
    }


def unpack_backtest(packed: store.Content, place: int) -> Backtest:
    """Return one of the backtests that were packed.

    Args:
        packed: What `pack_backtests` gave.
        place: Its position among them.
    """
    store.check_version("This record of backtests", packed["version"], _VERSION)
    saved = packed["backtests"][place]
    prices = packed["prices"].iloc[: len(saved["accounts"])]
    shares = saved["shares"].reindex(prices.index, method="ffill")
    tables = {
        "prices": prices,
        "benchmark": packed["benchmark"],
        "shares": shares.reindex(columns=prices.columns, fill_value=0.0),
        "paid": saved["paid"].reindex(index=prices.index, columns=prices.columns, fill_value=0.0),
    }
    return Backtest.from_saved(saved | tables)


def _packed(result: Backtest) -> store.Content:
    shares = result.shares.to_numpy()
    paid = result.paid.to_numpy()
    is_change = np.append(True, (shares[1:] != shares[:-1]).any(axis=1)) | paid.any(axis=1)
    is_traded = shares[is_change].any(axis=0) | paid[is_change].any(axis=0)

    def kept(values: np.ndarray) -> pd.DataFrame:
        dates = result.shares.index[is_change]
        return pd.DataFrame(
            values[is_change][:, is_traded], dates, result.shares.columns[is_traded]
        )

    shared = {"prices": None, "benchmark": None}
    return result.to_saved() | shared | {"shares": kept(shares), "paid": kept(paid)}
