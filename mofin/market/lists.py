"""Users' files that hold something other than prices: sectors, holdings or target weights."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from mofin.core.errors import DataError
from mofin.market import files, layouts
from mofin.market.tables import as_tickers, tidy


def _read_by_ticker(path: Path, value_names: Sequence[str]) -> pd.Series:
    """The text in the value column, by ticker. The header must name both columns."""
    with files.reading(path):
        table = files.read_table(path, as_text=True)
        header = [str(name).lower() for name in table.columns]
        tickers = [i for i, name in enumerate(header) if name in ("ticker", "symbol")]
        values = [i for i, name in enumerate(header) if any(x in name.split() for x in value_names)]
        if len(tickers) != 1 or len(values) != 1:
            raise DataError(f"The first line must name the columns ticker and {value_names[0]}.")
        names, cells = (table.iloc[:, i].astype("str").str.strip() for i in tickers + values)
        if (names.isna() & cells.notna()).any():
            raise DataError(f"A line has {cells[names.isna()].dropna().iloc[0]!r} but no ticker.")
        return cells.set_axis(names)[names.notna().to_numpy()]


def read_groups(path: Path) -> pd.Series:
    """The group of each ticker."""
    groups = _read_by_ticker(path, ("group", "sector")).dropna()
    groups = groups[~groups.reset_index(allow_duplicates=True).duplicated().to_numpy()]
    with files.reading(path):
        return groups.set_axis(as_tickers(groups.index))


def read_holdings(path: Path) -> pd.Series:
    """The shares held of each ticker. Several lots of one add up."""
    text = _read_by_ticker(path, ("shares", "quantity", "qty", "units"))
    shares = pd.to_numeric(text, errors="coerce")
    if shares.isna().any():
        ticker, typed = next(iter(text[shares.isna()].fillna("").items()))
        raise DataError(
            f"{path}: {ticker} has {typed!r} shares. Write a plain number such as 1200."
        )
    return shares.groupby(level=0, sort=False).sum()


def read_by_date(path: Path, date_format: str | None = None) -> pd.DataFrame:
    """A table of numbers, dates by tickers."""
    with files.reading(path):
        return tidy(layouts.with_dates(files.read_table(path), date_format))
