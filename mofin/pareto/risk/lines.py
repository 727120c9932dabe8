"""What tables of contributions share: their groups, their extra lines and their totals."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mofin.core import DataError, counted, group_key, groupings, listing, suggestion
from mofin.reporting import Table

# The brackets keep these apart from tickers and groups.
NO_GROUP = "(no group)"
REST_OF_BENCHMARK = "(rest of benchmark)"

# Each ticker's group, by the name of the grouping.
Groupings = dict[str, dict[str, str]]
GroupsLike = Mapping[str, Any] | pd.Series | pd.DataFrame


def grouping_for(
    by: str | None, given: GroupsLike | None, own: Groupings, others: Sequence[str] = ()
) -> tuple[str, dict[str, str] | None]:
    """Return the name of what to split by, and each ticker's group if that is a grouping.

    Args:
        by: "asset", "group" for the first grouping, a grouping's name, or one of `others`. None
            is "group" if groups are given, and otherwise "asset".
        given: Groups as `Constraints` takes them, in place of `own`.
        own: Those that the result keeps.
        others: What else it can be split by.
    """
    if by is None:
        by = "asset" if given is None else "group"
    if by in ("asset", *others):
        return by, None
    known = own if given is None else groupings(given)
    for name, group_of in known.items():
        if group_key(name) == group_key(by):
            return name, group_of
    if by != "group":
        raise ValueError(
            f"by cannot be {by!r}. {suggestion(by, ['asset', 'group', *others, *known])}"
        )
    if not known:
        raise DataError("This result knows no groups. Give groups, such as each ticker's sector.")
    return next(iter(known.items()))


def group_members(tickers: pd.Index, group_of: Mapping[str, str]) -> pd.DataFrame:
    """Return 1 where a ticker is in a group, tickers by groups. Any others are in NO_GROUP.

    Args:
        tickers: The assets.
        group_of: Each ticker's group.
    """
    labels = pd.Series([group_of.get(ticker, NO_GROUP) for ticker in tickers], tickers, object)
    names = sorted(set(labels), key=lambda name: (name == NO_GROUP, name))
    return pd.DataFrame(labels.to_numpy()[:, None] == np.array(names, object), tickers, names) * 1.0


def check_groups_fit(tickers: pd.Index, group_of: Mapping[str, str]) -> None:
    """Refuse groups that name none of some tickers.

    Args:
        tickers: All of a result's assets.
        group_of: Each ticker's group.
    """
    if not tickers.isin(list(group_of)).any():
        raise DataError(f"The groups have {listing(group_of)}, and none of {listing(tickers)}.")


def totalled_table(
    lines: pd.DataFrame,
    title: str,
    caption: str,
    most: int,
    always_shown: pd.Index,
    plain: Sequence[str] = (),
) -> Table:
    """Return the lines that are largest in the last column, the others as one, and the total.

    Args:
        lines: Fractions that add up down each column.
        title: The table's heading.
        caption: A sentence under it.
        most: How many lines to show, beside those that are always shown.
        always_shown: The labels of some lines that come last.
        plain: Columns that are no fractions, and do not add up.
    """

    def total_of(some: pd.DataFrame) -> pd.Series:
        return some.sum().mask(lines.columns.isin(plain))

    ranked = lines.drop(always_shown)
    ranked = ranked[ranked.fillna(0).any(axis=1)]
    ranked = ranked.iloc[np.argsort(-ranked.iloc[:, -1].abs().to_numpy(), kind="stable")]
    if len(ranked) == most + 1:
        most += 1
    largest = ranked.iloc[:most].sort_values(lines.columns[-1], ascending=False, kind="stable")
    rows = list(largest.iterrows())
    if len(ranked) > most:
        rows.append((counted(len(ranked) - most, "other"), total_of(ranked.iloc[most:])))
    rows += [*lines.loc[always_shown].iterrows(), ("total", total_of(lines))]
    writers = [_plain_text if name in plain else percent_text for name in lines.columns]
    cells = [
        [str(name), *(write(value) for write, value in zip(writers, values, strict=True))]
        for name, values in rows
    ]
    return Table(title, ["", *lines.columns.str.replace("_", " ").str.capitalize()], cells, caption)


def percent_text(value: float) -> str:
    """Return a fraction as a percentage, or "" for NaN.

    Args:
        value: The fraction.
    """
    return "" if np.isnan(value) else f"{value:z,.2%}"


def _plain_text(value: float) -> str:
    return "" if np.isnan(value) else f"{value:z.2f}"
