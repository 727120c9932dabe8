"""The lines of a list of holdings that are no shares: totals, cash and derivatives."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from mofin.core import Mask, listing
from mofin.market.io.side_labels import ACCOUNT_LABELS, NAME_LABELS, columns_like
from mofin.market.io.side_tables import SideTable

_TOTAL = (
    r"(?i:(.* )?(sub-?)?totals?:?|summe|gesamt|totaal|(sub-?)?total +(\(|(for|of|in|equity|"
    r"equities|stocks|portfolio|account|holdings|assets|net|value|positions|weight)\b).*)"
)
_CASH = r"(?i:.*\b(f?cash|money (market|accounts?)|mmkt|sweep|deposit|pending|us dollar|forex)\b.*)"
_MONEY_FUND = r"[A-Z]{3}XX|\w+\*\*"  # as US exchanges list them, and as brokers mark a sweep
_MONEY = f"{_CASH}|{_MONEY_FUND}|USD|CASH_...|(?i:.* (balance|market value))"
_DERIVATIVE_KIND = (
    r"(?i:((equity|index|stock|and|&) )*(options?|futures?|opt|fut|fop|calls?|puts?|swaps?|cfds?|"
    r"forwards?|fx)( on futures)?|cash collateral.*|.*derivatives)"
)
_EXPIRY = r"(\d\d?/\d\d?/\d\d|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[ '-]*\d\d)"
# As in AAA240119C00150000, "AAA 19JAN24 150 C", "CALL AAA 01/19/24 150" and /ESH4.
_CONTRACT = (
    rf"(.*([A-Z] *\d{{6}}[CP]\d|{_EXPIRY}.*[\d ]([CP]|(?i:call|put))\b|"
    rf"(?i:\b(call|put)\b).*{_EXPIRY})|/[A-Z]).*"
)
_KIND_LABELS = "(asset|security|sec|instrument|product)(class|type|category)|sector"


def without_totals(table: SideTable) -> SideTable:
    """Return a table without its totals and subtotals.

    Args:
        table: Any table by ticker.
    """
    tickers = table.cells.index
    is_total = matches(tickers, _TOTAL)
    for line in np.flatnonzero(is_total).tolist():
        if tickers[line] == "TOTAL":  # it could be a ticker
            filled = table.cells.notna().sum(axis=1).to_numpy()
            values = table.numbers.values
            adds_up = np.isclose(np.nansum(values[:line], axis=0), values[line], 0.01).any()
            is_total[line] = adds_up or filled[line] < filled.max()
    accounts = columns_like(f"{ACCOUNT_LABELS}|lot(name|number|id)?", table.cells)
    is_total |= any_matches(accounts, f"{_TOTAL}|(?i:all( accounts)?|combined)")
    if (is_nameless := tickers == "").any():
        is_total[is_nameless] = any_matches(table.cells[is_nameless], _TOTAL)
    return table.where(~is_total)


def only_shares(table: SideTable, tickers: Iterable[str] | None) -> tuple[SideTable, list[str]]:
    """Return a table without its totals, cash and derivatives, and notes on the last two.

    Args:
        table: Any table by ticker.
        tickers: The market's, or None if they are not known.
    """
    table = without_totals(table)
    labels = table.cells.index
    is_known = labels != "" if tickers is None else labels.isin(list(tickers))
    if table.places("shares"):
        # A money-market fund that has prices of its own is a holding like any other.
        is_priced_fund = False if tickers is None else is_known & matches(labels, _MONEY_FUND)
        is_cash = _is_cash(table) & ~np.asarray(is_priced_fund)
        is_derivative = _is_derivative(table) & ~is_cash
    elif is_known.all():
        return table, []
    else:
        is_cash = _is_called_cash(table) & ~is_known
        is_derivative = _is_derivative(table) & ~is_known & ~is_cash
    notes = []
    if is_cash.any():
        notes.append(f"Left out the cash: {listing(_cash_lines(table, is_cash))}.")
    if is_derivative.any():
        names = dict.fromkeys(map(table.name_of, np.flatnonzero(is_derivative)))
        notes.append(f"Left out the lines of options or futures: {listing(names, 4)}.")
    return table.where(~(is_cash | is_derivative)), notes


def matches(text: pd.Index | pd.Series, pattern: str) -> Mask:
    """Return the cells that a pattern matches in whole.

    Args:
        text: The cells.
        pattern: A regular expression.
    """
    return np.array(text.astype("str").str.fullmatch(f"(?:{pattern})"), bool)


def any_matches(cells: pd.DataFrame, pattern: str) -> Mask:
    """Return the lines with a cell that a pattern matches in whole.

    Args:
        cells: Some columns.
        pattern: A regular expression.
    """
    found = np.zeros(len(cells), bool)
    for _, column in cells.items():
        found |= matches(column, pattern)
    return found


def _is_derivative(table: SideTable) -> Mask:
    """An option may stand under the ticker of its stock, so every other sign counts."""
    cells = table.cells
    kinds = columns_like(f"{_KIND_LABELS}|(option)?type|class|putcall|callput", cells)
    return (
        matches(cells.index, _CONTRACT)
        | any_matches(columns_like(NAME_LABELS, cells), _CONTRACT)
        | any_matches(kinds, _DERIVATIVE_KIND)
        | any_matches(columns_like("strike(price)?", cells), r".*[1-9].*")
        | table.is_under(re.compile(_DERIVATIVE_KIND).fullmatch)
    )


def _is_called_cash(table: SideTable) -> Mask:
    described = columns_like(f"{_KIND_LABELS}|{NAME_LABELS}", table.cells)
    is_named = matches(table.cells.index, _MONEY)
    return is_named | any_matches(described, _CASH)


def _is_cash(table: SideTable) -> Mask:
    """Words alone do not tell: CASH and USD are tickers, and funds have "cash" in their names."""
    is_called_cash = _is_called_cash(table)
    if not is_called_cash.any():
        return is_called_cash
    cells = table.cells
    tickers = cells.index
    quantity = table.amounts("shares")
    price = table.amounts("price")
    is_at_par = (price == 1) | np.isclose(quantity, table.amounts("value"), 1e-4)
    is_no_ticker = matches(tickers, r"|CASH_...|Cash|(?i:cash|pending) .*")
    has_no_shares = np.isnan(quantity) & matches(tickers, _MONEY)
    has_no_shares |= np.isnan(quantity) & np.isnan(price) & bool(table.places("price"))
    currencies = columns_like(".*currency", cells).to_numpy(object)
    is_currency = (currencies == tickers.to_numpy(object)[:, None]).any(axis=1)
    is_currency |= any_matches(columns_like(_KIND_LABELS, cells), "(?i:forex)")
    is_currency &= any_matches(columns_like(_KIND_LABELS, cells), _CASH)
    return np.asarray(is_called_cash & (is_at_par | is_no_ticker | has_no_shares | is_currency))


def _cash_lines(table: SideTable, is_cash: Mask) -> list[str]:
    value = table.amounts("value")
    amounts = np.where(np.isnan(value), table.amounts("shares"), value)
    return [
        table.name_of(line) + ("" if np.isnan(amounts[line]) else f" ({amounts[line]:,.2f})")
        for line in np.flatnonzero(is_cash)
    ]
