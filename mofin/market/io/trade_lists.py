"""Tell a list of what is held from a history of trades, whose quantities are no holdings."""

import re

from mofin.core import DataError
from mofin.market.io.headers import plain
from mofin.market.io.lots import lot_columns
from mofin.market.io.side_labels import columns_like
from mofin.market.io.side_lines import matches
from mofin.market.io.side_tables import SideTable

# Labels, as `plain` gives them.
_ONLY_IN_HISTORIES = (
    "(settle(ment)?|sale|closed?)date|date(sold|closed)|(order|trade|exec|transaction)id|"
    "exectime|timeplaced|ordertype|(net|sales?)?proceeds|trans(action)?code"
)
_DIVIDEND_DATES = "(ex|pay)date"
_ACTION = (
    "(?!analyst).*(action|activity|opera[tc]ion|side|type?|tipo|sens|buysell|direction|event|"
    "status)|bs"
)
_DAY = "(trade|run|activity|process|transaction)?date(time)?"

_TRADED = (
    r"(?i:(.*\b(market|limit|you|stop) )?(buy|bought|bot|purchase|sell|sold|sld|sale|(ver)?kauf|"
    r"achat|vente|compra|venta|venda)([\W_].*)?|closed)"
)
_TRADE_IN_WORDS = r"(?i:(you )?(bought|sold|bot) .*\d.*)"
_OTHER_EVENT = "(?i:div.*|reinvest.*|deposit|transfer.*)"
_HISTORY_TITLE = re.compile(
    r"(?i)^(trades|transactions|transfers|(open |pending )?orders|closed|sold|watch ?list)\b|"
    r"\bhistory\b"
)
_OPEN_TITLE = re.compile(r"(?i)(long |short )?open positions")


def only_positions(tables: list[SideTable]) -> list[SideTable]:
    """Return a statement without its trades, dividends and lent shares, or raise if that is all.

    Args:
        tables: Those that have a column of shares.
    """
    signs = [_sign_of_history(table) for table in tables]
    held = [table for table, sign in zip(tables, signs, strict=True) if not sign]
    # Under the header of positions and no other title, it is an account that must not go missing.
    headers = [table.header for table in held]
    doubts = [
        sign
        for table, sign in zip(tables, signs, strict=True)
        if sign and table.header in headers and not _is_titled_history(table)
    ]
    if doubts or not held:
        sign = (doubts or signs)[0]
        raise DataError(
            f"This is a history of transactions, not a list of what is held: {sign}. Give your "
            "broker's list of positions, or a file of ticker and shares."
        )
    held = [table for table in held if _OPEN_TITLE.fullmatch(table.titles[0])] or held
    return [table.where(~table.is_under(_HISTORY_TITLE.search)) for table in held]


def _is_titled_history(table: SideTable) -> bool:
    return bool(table.is_under(_HISTORY_TITLE.search).all())


def _sign_of_history(table: SideTable) -> str | None:
    if _is_titled_history(table):
        return f"its title is {table.titles[0]!r}"
    return _word_for_a_trade(table) or _column_of_trades(table) or _changes_by_day(table)


def _word_for_a_trade(table: SideTable) -> str | None:
    has_days = columns_like(_DAY, table.cells).shape[1] > 0
    for label, column in columns_like(f"{_ACTION}|description", table.cells).items():
        if plain(label) == "description":
            words = _TRADE_IN_WORDS
        elif plain(label) in ("bs", "buysell", "side"):
            words = f"{_TRADED}|B"  # S is also short
        elif has_days or "action" in plain(label):
            words = f"{_TRADED}|{_OTHER_EVENT}"
        else:
            words = _TRADED  # "Dividend" is a type of stock too
        if (is_trade := matches(column, words)).any():
            return f"it has {column[is_trade].iloc[0]!r} under {label}"
    return None


def _column_of_trades(table: SideTable) -> str | None:
    """Positions may show their next dividend, but then they show their value too."""
    known = (
        _ONLY_IN_HISTORIES if table.places("value") else f"{_ONLY_IN_HISTORIES}|{_DIVIDEND_DATES}"
    )
    labels = columns_like(known, table.cells).columns
    return f"it has a column {labels[0]}" if len(labels) else None


def _changes_by_day(table: SideTable) -> str | None:
    """In any language: sales or repeats on several days, and nothing that makes them lots."""
    tickers = table.cells.index
    has_changes = (table.amounts("shares") < 0).any() or tickers[tickers != ""].has_duplicates
    if not has_changes or lot_columns(table.cells).shape[1]:
        return None
    for label, days in columns_like(_DAY, table.cells).items():
        if days.nunique() > 1:
            return f'it has several days under {label} (if they date lots, add "::lot={label}")'
    return None
