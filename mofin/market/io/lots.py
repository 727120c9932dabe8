"""Several lines of one ticker, which add up only when they are plainly lots or accounts."""

import re

import numpy as np
import pandas as pd

from mofin.core import DataError, Mask
from mofin.market.io.dates import DATE
from mofin.market.io.side_labels import ACCOUNT_LABELS, SideFile, columns_like
from mofin.market.io.side_lines import any_matches, matches
from mofin.market.io.side_tables import SideTable
from mofin.market.io.tables import folded_tickers

# Labels, as `plain` gives them.
_LOT = (
    "(tax)?lot(id|no|number|date)?|.*(acquired|acquisition|purchased?|bought).*|"
    "(open|buy|entry)date(time)?|(date)?opened|.*cost.*|pricepaid|(buy|entry)price"
)
_AS_OF = "(asof|cob|report|statement)?date|asof"

_ACCOUNT_TITLE = re.compile(
    r"(?i)\b(account|acct|ira|roth|individual|joint|brokerage|taxable|pension|40[13]|hsa|isa|sipp|"
    r"tfsa|rrsp|depot|trust)\b|[.*x#]\d{3}|\d{5}"
)
_SUMMARY_TITLE = re.compile(r"(?i)\b(total|all.accounts|summary|combined|consolidated)\b")
_DAY = r"\d[-/. ]\w+[-/. ]\d|[A-Za-z]{3}[ -]\d\d?[,-] ?\d{4}|\b(?:19|20)\d{6}\b(?![.,])"


def lot_columns(cells: pd.DataFrame) -> pd.DataFrame:
    """Return the columns that tell lots apart. A date of trade alone could be a sale's.

    Args:
        cells: Positions.
    """
    lots = columns_like(_LOT, cells)
    return columns_like(f"{_LOT}|tradedate(time)?", cells) if lots.shape[1] else lots


def repeats_another_line(table: SideTable) -> Mask:
    """Return the lots below a line that sums them up, and a last total that has no label.

    Args:
        table: Positions, with a column of shares.
    """
    cells = table.cells
    is_nameless = cells.index == ""
    is_extra = is_nameless | (matches(cells.index, DATE) & ~cells.index.str.isdigit())
    if cells.index.is_unique and not is_extra.any():
        return is_extra
    is_lot = any_matches(cells, "(?i:(tax ?)?lot)")
    is_lot &= cells.index.isin(cells.index[~is_lot])  # its summary is there too
    shares = table.amounts("shares")

    # A line with a date or nothing for its ticker stands under the last line that has one.
    summary = np.maximum.accumulate(np.where(is_extra, 0, np.arange(len(cells))))
    sums = np.bincount(summary, np.where(is_extra, np.nan_to_num(shares), 0), len(cells))
    is_summed = np.isclose(sums, shares)[summary] & ~is_extra[summary]
    has_several_lots = np.bincount(summary)[summary] > 2
    is_summed &= ~is_nameless | has_several_lots  # a lone one may have lost its ticker

    is_total = np.isclose(shares, np.nansum(shares[~is_extra])) & (np.sum(~is_extra) > 1)
    is_total[:-1] = False
    has_no_name = cells.iloc[:, table.places("name")].isna().all(axis=1).to_numpy()
    has_nothing = is_nameless & has_no_name & np.isnan(shares)
    return np.asarray(is_lot | (is_extra & (is_summed | is_total | has_nothing)))


def added_up(shares: pd.Series, tables: list[SideTable], file: SideFile) -> pd.Series:
    """Return each ticker's shares over all its lines, or raise if they may not be added.

    Args:
        shares: Those of each line.
        tables: The same lines, in order.
        file: Where they are from.
    """
    lines = pd.concat(map(_origins, tables)).assign(shares=shares.to_numpy())
    folded = folded_tickers(shares.index)
    is_repeated = folded.duplicated(keep=False)
    sums = pd.Series(shares.to_numpy(), folded)[~folded.duplicated()]
    for ticker, same in lines[is_repeated].groupby(folded[is_repeated]):
        accounts = [_sum_of_lots(lots) for _, lots in same.groupby("account")]
        is_alike = same["as_of"].nunique() == 1 and same["account"].eq("").nunique() == 1
        if not is_alike or np.isnan(accounts).any():
            raise DataError(
                f"{same.index[0]} is on {len(same)} lines, and nothing shows that they are lots or "
                "accounts to add up. Keep one line for it, or say which column is the lot or the "
                f"account. {file.advice('lot')}"
            )
        sums[str(ticker)] = sum(accounts)
    return sums.set_axis(shares.index[~folded.duplicated()])


def _origins(table: SideTable) -> pd.DataFrame:
    """What tells each line from the others of its ticker: its account, its lot and its day."""
    cells = table.cells
    titles = pd.Series(table.titles, cells.index, "str")
    is_account = table.is_under(_ACCOUNT_TITLE.search) & ~table.is_under(_SUMMARY_TITLE.search)
    accounts = titles.where(is_account, "").map(lambda title: re.sub(DATE, "", title))
    kinds = columns_like("type", cells).apply(lambda x: x.where(matches(x, "(?i:cash|margin)")))
    days = titles.map(lambda title: "".join(re.findall(_DAY, title)))
    origins = {
        "account": _joined(
            pd.concat([accounts, columns_like(ACCOUNT_LABELS, cells), kinds], axis=1)
        ),
        "lot": _joined(lot_columns(cells)),
        "as_of": _joined(pd.concat([days, columns_like(_AS_OF, cells)], axis=1)),
    }
    return pd.DataFrame(origins, cells.index)


def _joined(cells: pd.DataFrame) -> list[str]:
    rows = cells.to_numpy(object, na_value="")
    return ["|".join(str(cell) for cell in row if re.search(r"\w", str(cell))) for row in rows]


def _sum_of_lots(lines: pd.DataFrame) -> float:
    """NaN if a line is no lot, was pasted twice, or could be the sum of the others."""
    shares = lines["shares"].to_numpy()
    if len(lines) == 1:
        return float(shares[0])
    is_undated = ~lines["lot"].str.contains(_DAY).to_numpy(bool)
    may_be_sum = is_undated & np.isclose(2 * shares, shares.sum())
    if may_be_sum.any() and is_undated.sum() == 1:
        # Of two equal lines, the undated one may as well be a lot of its own.
        return float(shares[may_be_sum][0]) if len(lines) > 2 else np.nan
    are_filled_alike = lines["lot"].str.count(r"\|").nunique() == 1
    is_doubtful = may_be_sum.any() and (len(lines) > 2 or not are_filled_alike)
    if is_doubtful or lines["lot"].eq("").any() or lines.duplicated().any():
        return np.nan
    return float(shares.sum())
