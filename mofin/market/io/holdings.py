"""The shares that an account holds, from a typed list or a broker's statement."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, Mask, PathLike, listing
from mofin.market.io import files
from mofin.market.io.dates import DATE
from mofin.market.io.headers import plain
from mofin.market.io.side_files import finished
from mofin.market.io.side_labels import Columns, SideFile, columns_like, respelt
from mofin.market.io.side_lines import any_matches, matches, only_shares
from mofin.market.io.side_tables import SideTable, fitting_tables

Holdings = Mapping[str, float] | pd.Series | PathLike

# Labels, as `plain` gives them.
_ONLY_IN_HISTORIES = (
    "(settle(ment)?|ex|pay|sale|closed?)date|date(sold|closed)|(order|trade|exec|transaction)id|"
    "exectime|timeplaced|ordertype|(net|sales?)?proceeds|trans(action)?code"
)
_ACTION = ".*(action|activity|operation|side|type|buysell|direction|event|typ)|bs"
_SIDE = "side|direction|longshort|ls|position(type|side)?"
_TAX_TERM = ".*(term|period|gain|tax).*"
_ACCOUNT = "(client|sub)?(account|acct|portfolio|broker|depot)(name|number|no|id|type)?|type"
_LOT = (
    "(tax)?lot(id|no|number|date)?|.*(acquired|acquisition|purchased?|bought).*|"
    "(open|buy|entry|trade)date(time)?|(date)?opened|.*cost.*|pricepaid|(buy|entry)price"
)
_AS_OF = "(asof|cob|report|statement)?date|asof"

_TRADED = r"(?i:(.*\b(market|limit|you|stop) )?(buy|bought|bot|sell|sold|sld|(ver)?kauf)(\W.*)?)"
_HISTORY_TITLE = re.compile(r"(?i)^(trades|transactions|transfers|orders|closed)\b|\bhistory\b")
_OPEN_TITLE = re.compile(r"(?i)(long |short )?open positions")
_SUMMARY_TITLE = re.compile(r"(?i)\b(total|all.accounts|summary|combined|consolidated|lots)\b")
_SHORT_TITLE = r"(?i:shorts?( (open )?(positions|stocks|equities))?)"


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
        tables = _of_positions(fitting_tables(file, _shares_places, "shares"))
        notes: list[str] = []
        parts = []
        for table in tables:
            table, left_out = only_shares(_with_shares_named(table, file), tickers)
            parts.append(_positions(table, file))
            notes += left_out
        lines = pd.concat(parts) if len(parts) > 1 else parts[0]
        shares = lines["shares"]
        if (is_repeat := shares.index.str.casefold().duplicated()).any():
            _check_repeats(lines, file)
            repeated = listing(shares.index[is_repeat].unique())
            notes.append(f"Added up the lots or accounts of {repeated}.")
            sums = shares.groupby(str.casefold, sort=False).sum()
            shares = sums.set_axis(shares.index[~is_repeat])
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


def _of_positions(tables: list[SideTable]) -> list[SideTable]:
    """A statement also lists its trades, its dividends and the shares that it has lent."""
    signs = [_sign_of_history(table) for table in tables]
    if all(signs):
        raise DataError(
            f"This is a history of transactions, not a list of what is held: {signs[0]}. Give "
            "your broker's list of positions, or a file of ticker and shares."
        )
    tables = [table for table, sign in zip(tables, signs, strict=True) if not sign]
    return [table for table in tables if _OPEN_TITLE.fullmatch(table.titles[0])] or tables


def _sign_of_history(table: SideTable) -> str | None:
    if _HISTORY_TITLE.search(table.titles[0]):
        return f"its title is {table.titles[0]!r}"
    for label, column in columns_like(_ACTION, table.cells).items():
        is_event = matches(column, "(?i:div.*|deposit|transfer.*)") & ("action" in plain(label))
        if (is_trade := matches(column, _TRADED) | is_event).any():
            return f"it has {column[is_trade].iloc[0]!r} under {label}"
    labels = columns_like(_ONLY_IN_HISTORIES, table.cells).columns
    return f"it has a column {labels[0]}" if len(labels) else None


def _with_shares_named(table: SideTable, file: SideFile) -> SideTable:
    places = _shares_places(table)
    if len(places) > 1:
        raise file.lacks(table.header, "shares")
    if table.places("shares"):
        return table
    return replace(
        table, cells=table.cells.rename(columns={table.cells.columns[places[0]]: "shares"})
    )


def _positions(table: SideTable, file: SideFile) -> pd.DataFrame:
    """Each line's shares, and what tells it from other lines of its ticker."""
    table = table.where(~_repeats_another_line(table))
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
    titles = [re.sub(DATE, "", title) for title in table.titles]
    lots = _joined(columns_like(_LOT, cells))
    lines = {
        "shares": _signed(table, shares, file),
        "account": _joined(columns_like(_ACCOUNT, cells)),
        "title": titles,
        "lot": lots,
        "as_of": _joined(columns_like(_AS_OF, cells)),
    }
    return pd.DataFrame(lines, cells.index)


def _joined(cells: pd.DataFrame) -> list[str]:
    return ["|".join(map(str, row)).strip("|") for row in cells.to_numpy(object, na_value="")]


def _repeats_another_line(table: SideTable) -> Mask:
    """The lots below a line that sums them up, and a last line of totals that has no label."""
    cells = table.cells
    is_nameless = cells.index == ""
    is_extra = is_nameless | (matches(cells.index, DATE) & ~cells.index.str.isdigit())
    if cells.index.is_unique and not is_extra.any():
        return is_extra
    is_lot = any_matches(cells, "(?i:lot)")
    is_lot &= cells.index.isin(cells.index[~is_lot])
    shares = table.amounts("shares")
    summary = np.maximum.accumulate(np.where(is_extra, 0, np.arange(len(cells))))
    sums = np.bincount(summary, np.where(is_extra, np.nan_to_num(shares), 0), len(cells))
    is_summed = np.isclose(sums, shares)[summary] & ~is_extra[summary]
    is_summed &= ~is_nameless | (np.bincount(summary)[summary] > 2)
    is_total = np.isclose(shares, np.nansum(shares[~is_extra])) & (np.sum(~is_extra) > 1)
    is_total[:-1] = False
    has_nothing = is_nameless & np.isnan(shares)
    has_nothing &= cells.iloc[:, table.places("name")].isna().all(axis=1).to_numpy()
    return np.asarray(is_lot | is_extra & (is_summed | is_total | has_nothing))


def _signed(table: SideTable, shares: Floats, file: SideFile) -> Floats:
    """Some files give a short position as a positive number, and say "Short" beside it."""
    cells = table.cells
    is_short = any_matches(columns_like(_SIDE, cells), "(?i:short|s|-)")
    is_short |= matches(pd.Index(table.titles), _SHORT_TITLE)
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


def _check_repeats(lines: pd.DataFrame, file: SideFile) -> None:
    """Lines of one ticker add up only if they are of different accounts, or are all lots."""
    for _, same in lines[lines.index.str.casefold().duplicated(keep=False)].groupby(str.casefold):
        is_summary = any(map(_SUMMARY_TITLE.search, same["title"])) and same["title"].nunique() > 1
        is_plain = same["as_of"].nunique() == 1 and not is_summary
        is_plain &= same["account"].eq("").nunique() == 1
        for _, lots in same.groupby(["account", "title"]):
            is_plain &= len(lots) == 1 or _are_lots(lots)
        if not is_plain:
            raise DataError(
                f"{same.index[0]} is on {len(same)} lines, and nothing shows that they are lots or "
                "accounts to add up. Keep one line for it, or say which column is the lot or the "
                f"account. {file.advice('lot')}"
            )


def _are_lots(lines: pd.DataFrame) -> bool:
    """A line that was pasted twice is none, and nor is one that sums up the others."""
    shares = lines["shares"].to_numpy()
    details = lines["lot"].map(lambda lot: sum(bool(re.search(r"\w", x)) for x in lot.split("|")))
    has_summary = np.isclose(2 * shares, shares.sum()) & (
        (len(lines) > 2) | (details < details.max())
    )
    is_dated = lines["lot"].str.contains(r"\d[-/.]\d+[-/.]\d").all()
    is_doubtful = has_summary.any() and not is_dated
    return bool(details.all() and not is_doubtful and not lines.duplicated().any())
