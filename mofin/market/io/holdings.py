"""The shares that an account holds, from a typed list or a broker's statement."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, PathLike, listing
from mofin.market.io import files
from mofin.market.io.headers import plain
from mofin.market.io.lots import added_up, repeats_another_line
from mofin.market.io.side_files import finished
from mofin.market.io.side_finding import fitting_tables
from mofin.market.io.side_labels import Columns, SideFile, columns_like
from mofin.market.io.side_lines import any_matches, matches, only_shares
from mofin.market.io.side_tables import SideTable
from mofin.market.io.spelling import respelt
from mofin.market.io.tables import folded_tickers
from mofin.market.io.trade_lists import only_positions

Holdings = Mapping[str, float] | pd.Series | PathLike

# Labels, as `plain` gives them.
_SIDE = "side|direction|longshort|ls|position(type|side|direction)?"
_TAX_TERM = ".*(term|period|gain|tax).*"

_SHORT_TITLE = re.compile(r"(?i)shorts?( (open )?(positions|stocks|equities))?:?")


def read_holdings(
    path: PathLike, *, columns: Columns | None = None, tickers: Iterable[str] | None = None
) -> pd.Series:
    """Return the shares held of each ticker, negative if short.

    Lots and accounts add up. Cash, options and totals are left out, and `attrs["notes"]` says so.

    Args:
        path: A file with the columns ticker and shares, or a broker's list of positions.
        columns: The file's own labels where they are not found, as in {"ticker": "Code",
            "shares": "Held"}. "account", "lot" and "side" may be named too.
        tickers: The market's, so that "brk.b" is read as its BRK-B.

    Raises:
        DataError: If the file is a history of transactions, or repeats a ticker with nothing to
            show that its lines are lots or accounts.
    """
    file = SideFile.of(path, columns)
    tickers = None if tickers is None else list(tickers)
    with files.naming_errors(file.path):
        tables = only_positions(fitting_tables(file, _shares_places, "shares"))
        notes: list[str] = []
        kept = []
        for table in tables:
            table, left_out = only_shares(_with_shares_named(table, file), tickers)
            table = table.where(~repeats_another_line(table))
            kept.append(table)
            notes += left_out
        shares: pd.Series = pd.concat([_shares_in(table, file) for table in kept])
        if (is_repeat := folded_tickers(shares.index).duplicated()).any():
            repeated = listing(shares.index[is_repeat].unique())
            notes.append(f"Added up the lots or accounts of {repeated}.")
            shares = added_up(shares, kept, file)
        return finished(shares, tickers, file, notes)


def as_holdings(holdings: Holdings | None, tickers: Iterable[str]) -> pd.Series:
    """Return shares by ticker as a market spells them, with any notes in `attrs`.

    Args:
        holdings: Shares by ticker, or a file that `read_holdings` reads.
        tickers: The market's.
    """
    if isinstance(holdings, str | os.PathLike):
        shares = read_holdings(holdings, tickers=tickers)
        return shares[shares != 0]  # brokers go on listing what was sold
    shares = pd.Series({} if holdings is None else holdings, dtype=float)
    labels, changes = respelt(shares.index, pd.Index(list(tickers)))
    notes = [*getattr(holdings, "attrs", {}).get("notes", []), *changes]
    shares = shares.set_axis(labels)
    shares.attrs["notes"] = notes
    return shares


def _shares_places(table: SideTable) -> list[int]:
    """The columns that could be the shares. "Amount" is so only if a price times it is a value."""
    places = table.places("shares")
    labels = [plain(label) for label in table.cells.columns]
    if places or "amount" not in labels:
        return places
    place = labels.index("amount")
    values = table.numbers.values
    values = values[np.abs(values[:, place]) > 0]
    for price, value in permutations(np.delete(values, place, axis=1).T, 2):
        if (price != 1).any() and np.allclose(values[:, place] * price, value, 0.001, 0.01):
            return [place]
    return []


def _with_shares_named(table: SideTable, file: SideFile) -> SideTable:
    places = _shares_places(table)
    if len(places) > 1:
        raise file.lacks(table.header, "shares")
    if table.places("shares"):
        return table
    label = table.cells.columns[places[0]]
    return replace(table, cells=table.cells.rename(columns={label: "shares"}))


def _shares_in(table: SideTable, file: SideFile) -> pd.Series:
    table.check_lines()
    cells = table.cells
    (place,) = table.places("shares")
    shares = table.checked_numbers([place])[:, 0]
    if (is_missing := np.isnan(shares)).any():
        raise DataError(f"{cells.index[is_missing][0]} has no number of shares.")
    if (is_money := matches(cells.iloc[:, place], ".*[%$€£¥].*")).any():
        raise DataError(
            f"{cells.index[is_money][0]} has {cells.iloc[is_money, place].iloc[0]!r} under "
            f"{cells.columns[place]}, which is no number of shares."
        )
    return pd.Series(_signed(table, shares, file), cells.index)


def _signed(table: SideTable, shares: Floats, file: SideFile) -> Floats:
    """Some files give a short position as a positive number, and say "Short" beside it."""
    cells = table.cells
    is_short = any_matches(columns_like(_SIDE, cells), r"(?i:([\d.,]+ )?short|s|-)")
    is_short |= table.is_under(_SHORT_TITLE.fullmatch)
    shares = np.where(is_short, -np.abs(shares), shares)
    # "Short" is also how long a lot has been held.
    for label, column in columns_like(f"(?!{_TAX_TERM}).*", cells).items():
        if (is_unclear := matches(column, "(?i:short)") & (shares > 0)).any():
            raise DataError(
                f"{cells.index[is_unclear][0]} is 'Short' under {label}, but its shares are "
                f"positive. Give them a minus, or say that this is the side. {file.advice('side')}"
            )
    if table.places("value") and (is_unclear := (table.amounts("value") < 0) & (shares > 0)).any():
        raise DataError(
            f"{cells.index[is_unclear][0]} has a negative value but positive shares. Give a short "
            "position's shares a minus."
        )
    return shares
