"""Small files that give one value per ticker, such as sectors or holdings."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from mofin.core.errors import DataError
from mofin.market import files
from mofin.market.tables import as_tickers


def read_by_ticker(path: Path, value_names: Sequence[str]) -> pd.Series:
    """The text in the value column, by ticker. The header must name both columns."""
    with files.reading(path):
        table = files.read_table(path, as_text=True)
        header = [str(name).lower() for name in table.columns]
        tickers = [i for i, name in enumerate(header) if name in ("ticker", "symbol")]
        values = [i for i, name in enumerate(header) if any(x in name for x in value_names)]
        if tickers and not values and len(header) == 2:
            values = [1 - tickers[0]]
        if len(tickers) != 1 or len(values) != 1:
            raise DataError(f"The first line must name the columns ticker and {value_names[0]}.")
        pairs = table.iloc[:, tickers + values].dropna().astype(str).drop_duplicates()
        return pairs.iloc[:, 1].str.strip().set_axis(as_tickers(pd.Index(pairs.iloc[:, 0])))
