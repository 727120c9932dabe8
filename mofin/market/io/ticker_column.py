"""Find which asset each row of a long table is of, and give each asset a column."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mofin.core import DataError, limits, listing
from mofin.market.io.headers import Field, fields_in, id_column, named_column, plain
from mofin.market.io.numbers import has_decimals, read_cells
from mofin.market.io.options import ReadOptions
from mofin.market.io.reading import Reading
from mofin.market.io.tables import folded_tickers

_MOST_LONG_COLUMNS = 100
_ROWS_THAT_SHOW_TICKERS = 200
_LEAST_WORDS = 0.5  # the share of a column of tickers that is no number
# These change at a split or a change of domicile, while the ticker trades on.
_REISSUED_IDS = ("isin", "cusip", "sedol")
_CODE = r"0\d+|\d{4,}"


def split_off_tickers(
    table: pd.DataFrame, options: ReadOptions, reading: Reading
) -> "tuple[pd.Series | None, pd.DataFrame]":
    """Return the asset of each row of a long table, or else None, and the other columns.

    Args:
        table: Cells by date.
        options: Any column of tickers that the user named.
        reading: Where assets that are not named by their tickers are noted.
    """
    place = _ticker_column(table, options)
    if place is None:
        return None, table
    names = _as_text(table.iloc[:, place])
    series = fields_in(table.columns).get(Field.SERIES)
    ids = id_column(table.columns) if options.ticker_column is None else None
    taken = [place]
    if series is not None and series != place and not has_decimals(table.iloc[:, series]):
        names = _with_series(names, _as_text(table.iloc[:, series]), reading)
        taken.append(series)
    if ids is not None and ids != place:
        codes = _as_text(table.iloc[:, ids])
        if series is not None and plain(table.columns[series]) == "iid":  # a company's issues
            issues = _as_text(table.iloc[:, series])
            has_several = issues.groupby(codes.to_numpy()).transform("nunique") > 1
            codes = codes.mask(has_several, codes + "." + issues)
        names = _by_id(names, codes, str(table.columns[ids]), reading)
        taken.append(ids)
    elif options.ticker_column is None:
        _check_other_ids(names, table)
    return names, table.iloc[:, np.delete(np.arange(table.shape[1]), taken)]


def has_tickers(cells: pd.DataFrame, options: ReadOptions) -> bool:
    """Return whether a table has a column that is named or called as one of tickers.

    Args:
        cells: Any table.
        options: Any column of tickers that the user named.
    """
    place = _called_tickers(cells.columns, options) if cells.columns.nlevels == 1 else None
    return place is not None and not has_decimals(cells.iloc[:, place])


def share_tickers(tables: Sequence[pd.DataFrame], options: ReadOptions) -> bool:
    """Return whether some ticker is in several tables.

    Args:
        tables: Cells under one header, which `has_tickers`.
        options: Any column of tickers that the user named.
    """
    place = _called_tickers(tables[0].columns, options) or 0
    tickers = np.concatenate([table.iloc[:, place].unique() for table in tables])
    return not folded_tickers(pd.Index(tickers).astype("str").str.strip()).is_unique


def begins_with_a_code(table: pd.DataFrame) -> bool:
    """Return whether the first of several columns is one number throughout, such as 600001.

    Args:
        table: Cells by date.
    """
    if table.shape[1] < 2 or len(table) < 2 or table.iat[0, 0] != table.iat[-1, 0]:
        return False
    cells = table.iloc[:, 0]
    is_code = cells.head(1).astype("str").str.fullmatch(_CODE).all()
    return bool(is_code and cells.nunique() == 1 and not str(cells.iloc[0]).endswith("000"))


def unstacked(fields: list[pd.Series], names: pd.Series) -> list[pd.DataFrame]:
    """Return each field of a long table as dates by tickers.

    A date comes as often as any one ticker repeats it.

    Args:
        fields: Columns of numbers by date.
        names: The ticker of each row.
    """
    if names.isna().any():
        raise DataError(f"Row {int(names.isna().to_numpy().argmax()) + 1} has no ticker.")
    # Spellings that differ only in case or width are one ticker, which takes the first of them.
    spelling_of_row, spellings = pd.factorize(names)
    ticker_of_spelling, _ = folded_tickers(pd.Index(spellings)).factorize()
    _, first_spellings = np.unique(ticker_of_spelling, return_index=True)
    tickers = spellings[first_spellings]
    columns = ticker_of_spelling[spelling_of_row]

    date_of_row, dates = names.index.factorize()
    cell_of_row = date_of_row * len(tickers) + columns
    earlier_repeats = pd.Series(date_of_row).groupby(cell_of_row).cumcount().to_numpy()
    rows, row_keys = pd.factorize(earlier_repeats * len(dates) + date_of_row, sort=True)
    limits.check_table(len(row_keys), len(tickers))
    index = dates[row_keys % len(dates)]

    tables = []
    for field in fields:
        values = np.full((len(index), len(tickers)), np.nan)
        values[rows, columns] = field.to_numpy()
        tables.append(pd.DataFrame(values, index, tickers, copy=False))
    return tables


def _called_tickers(labels: pd.Index, options: ReadOptions) -> int | None:
    if options.ticker_column is not None:
        return named_column(labels, options.ticker_column)
    return fields_in(labels).get(Field.TICKER)


def _ticker_column(table: pd.DataFrame, options: ReadOptions) -> int | None:
    """The column that is named or called so, or else the only one of words where dates repeat."""
    if options.ticker_column is not None:
        return _called_tickers(table.columns, options)
    is_wide = table.shape[1] >= _MOST_LONG_COLUMNS and table.index.is_unique
    if table.shape[1] < 2 or is_wide:
        return None
    place = _called_tickers(table.columns, options)
    # STOCK and CODE could be tickers themselves, over columns of prices.
    if place is not None and not has_decimals(cells := table.iloc[:, place]):
        if not table.index.is_unique or cells.nunique() <= 1:
            return place
        if id_column([table.columns[place]]) == 0 or _as_text(cells).str.contains("[A-Za-z]").all():
            return place
    if table.index.is_unique or 2 * table.index.nunique() > len(table) + 1:
        return None  # most dates come only once
    head = table.head(_ROWS_THAT_SHOW_TICKERS)
    is_word = read_cells(head).unread
    is_code = head.astype("str").apply(lambda column: column.str.match(r"0\d+$")).to_numpy(bool)
    candidates = np.flatnonzero((is_word | is_code).mean(axis=0) >= _LEAST_WORDS)
    return int(candidates[0]) if len(candidates) == 1 else None


def _as_text(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind == "f" and (cells.dropna() % 1 == 0).all():
        cells = cells.astype("Int64")  # 90001, and not 90001.0
    text = cells.astype("str").str.strip()
    return text.mask(text == "")


def _with_series(names: pd.Series, series: pd.Series, reading: Reading) -> pd.Series:
    """Where a ticker has several series on a date, all but the table's commonest get a suffix."""
    if series.nunique() < 2:
        return names
    rows = pd.DataFrame({"date": names.index, "name": names.array, "series": series.array}).dropna()
    distinct = rows.drop_duplicates()
    clashing = distinct["name"][distinct.duplicated(["date", "name"])]
    rows = rows[rows["name"].isin(clashing)]
    commonness = rows["series"].map(series.value_counts().rank(method="first", ascending=False))
    rows = rows[commonness > commonness.groupby(rows["name"]).transform("min")]
    if rows.empty:
        return names
    names = names.copy()
    names.iloc[rows.index] = suffixed = (rows["name"] + "." + rows["series"]).array
    reading.add_note(f"Named by ticker and {series.name}: {listing(suffixed.unique())}.")
    return names


def _check_other_ids(names: pd.Series, table: pd.DataFrame) -> None:
    """A column that is only called "id" may be permanent, or may number each day's rows."""
    labels = [plain(label) for label in table.columns]
    if "id" not in labels or (ids := table.iloc[:, labels.index("id")]).is_unique:
        return
    if len(several := names[ids.groupby(names.to_numpy()).transform("nunique") > 1]):
        raise DataError(
            f"{several.iloc[0]} has more than one {ids.name}, so it may be several companies. Say "
            f'which names the assets: ticker_column="{ids.name}" or ticker_column="{names.name}".'
        )


def _by_id(names: pd.Series, ids: pd.Series, label: str, reading: Reading) -> pd.Series:
    """Each id is one asset. It takes its latest ticker, unless another id has had one of its."""
    rows = pd.DataFrame({"date": names.index, "name": names.array, "id": ids.array})
    pairs = rows[["name", "id"]].drop_duplicates()
    if pairs["name"].is_unique and pairs["id"].dropna().is_unique and not names.hasnans:
        return names
    rows = rows.sort_values("date", kind="stable")
    rows["id"] = rows["id"].fillna(rows.groupby("name")["id"].ffill())
    rows["id"] = rows["id"].fillna(rows.groupby("name")["id"].bfill())
    # An id with two tickers on one date is a company's, or is listed twice. Its tickers stand.
    distinct = rows.dropna().drop_duplicates()
    rows = rows[~rows["id"].isin(distinct["id"][distinct.duplicated(["date", "id"])])]
    rows = rows.dropna(subset="id")
    if plain(label) in _REISSUED_IDS:
        rows["id"] = _first_ids(rows)
    pairs = rows[["name", "id"]].dropna().drop_duplicates(keep="last")
    sharing = pairs["id"][pairs["name"].duplicated(keep=False)]
    latest = pairs.groupby("id")["name"].last().drop(sharing.unique())
    assets = rows["id"].map(latest).astype("str").fillna(rows["id"])
    changes = (rows["name"] + " as " + assets)[rows["name"] != assets].dropna().unique()
    if len(changes):
        reading.add_note(
            f"Tickers in {reading.source} change or are reused, so assets follow {label}: "
            f"{listing(changes)}."
        )
    names = names.copy()
    names.iloc[rows.index] = assets.array
    return names


def _first_ids(rows: pd.DataFrame) -> pd.Series:
    """An id that takes over a ticker on the bar after another's last is that one, reissued."""
    bars = rows.assign(bar=pd.factorize(rows["date"])[0])
    firsts = bars.drop_duplicates("id")[["id", "name", "bar"]]
    lasts = bars.drop_duplicates("id", keep="last")[["id", "name", "bar"]]
    next_bars = lasts.assign(bar=lasts["bar"] + 1)
    handovers = firsts.merge(next_bars.dropna(), on=["name", "bar"], suffixes=("", "_before"))
    first_ids: dict[str, str] = {}
    for new, old in zip(handovers["id"], handovers["id_before"], strict=True):
        first_ids[new] = first_ids.get(old, old)
    return rows["id"].map(first_ids).astype("str").fillna(rows["id"])
