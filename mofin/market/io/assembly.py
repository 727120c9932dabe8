"""From the numbers of each panel, as a layout gives them, to one source's tidy Quotes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mofin.core import DataError, listing
from mofin.market.io.actions import adjusted_for_actions
from mofin.market.io.adjustment import Basis, adjusted_like_close
from mofin.market.io.headers import Field
from mofin.market.io.options import ADJUST_RULES, AdjustRule, ReadOptions, RepeatRule
from mofin.market.io.quotes import Quotes
from mofin.market.io.reading import Reading
from mofin.market.io.tables import settle_repeats, tidy_table
from mofin.market.panels import PANELS, PanelKind


def assemble_quotes(
    strict: Mapping[str, pd.DataFrame],
    lenient: Mapping[str, pd.DataFrame],
    basis: Basis,
    options: ReadOptions,
    reading: Reading,
) -> Quotes:
    """Return tidy panels with one row per date, and every price adjusted as the close is.

    Args:
        strict: The closes, and the other panels in which a fault is an error, by name.
        lenient: The panels in which a fault leaves values missing, and any splits and dividends.
        basis: How the bar's other prices stand to the close.
        options: What to do about a date that has different closes.
        reading: Where such dates are recorded.
    """
    close = settle_repeats(strict["close"], options.repeats, reading)
    if (unadjusted := strict.get("unadjusted")) is not None:
        _check_adjusted_closes(close, unadjusted, reading)
    # Only the closes can conflict. The other panels follow the row that wins.
    rule = RepeatRule(keeps_last=options.repeats.keeps_last)

    def tidied(table: pd.DataFrame) -> pd.DataFrame:
        return tidy_table(settle_repeats(table, rule, Reading("")))

    others = {
        name: tidied(table)
        for name, table in strict.items()
        if name != "close" and _is_known(name, table)
    }
    close = tidy_table(close)
    actions = {}
    for name, table in lenient.items():
        if name not in PANELS:
            table = _without_repeated_tickers(table)
            actions[name] = tidied(_one_sum_a_date(table) if name == Field.DIVIDEND else table)
        elif _is_known(name, table):
            others[name] = tidied(_without_repeated_tickers(table))
    if actions:
        adjusted = _adjusted(close, actions, options.adjust, reading)
        if adjusted is not None:
            others["unadjusted"] = close
            close = adjusted
            basis = Basis.QUOTED

    prices = {
        name: table.reindex_like(close)
        for name, table in others.items()
        if PANELS[name].kind is PanelKind.PRICE
    }
    quoted = prices.pop("unadjusted", None)
    if prices:
        others |= adjusted_like_close(prices, close, quoted, basis)
    for name in lenient.keys() & others.keys():
        if not PANELS[name].lenient or np.isnan(others[name].to_numpy()).all():
            del others[name]  # it was read only to adjust the rest, or nothing of it is left
    return Quotes(close, others)


def _adjusted(
    close: pd.DataFrame, actions: Mapping[str, pd.DataFrame], rule: AdjustRule, reading: Reading
) -> pd.DataFrame | None:
    """The closes adjusted by columns of splits and dividends, or of their running factors."""

    def growth_of(name: str) -> pd.DataFrame:
        factors = actions[name].where(actions[name] > 0).ffill()
        return factors / factors.shift()

    splits = actions.get(Field.SPLIT)
    dividends = actions.get(Field.DIVIDEND)
    if Field.SPLIT_FACTOR in actions:
        splits = 1 / growth_of(Field.SPLIT_FACTOR)
        rule = ADJUST_RULES["always"]  # such factors come only beside closes as quoted
    if Field.DIVIDEND_FACTOR in actions:
        dividends = close.bfill() * (growth_of(Field.DIVIDEND_FACTOR) - 1)
        rule = ADJUST_RULES["always"]
    return adjusted_for_actions(close, splits, dividends, rule, reading)


def _one_sum_a_date(dividends: pd.DataFrame) -> pd.DataFrame:
    """A row that comes again with another dividend is a second payment on that day."""
    if dividends.index.is_unique:
        return dividends
    is_repeat = dividends.index.duplicated(keep=False)
    paid = pd.Series(dividends[is_repeat].stack()).dropna()
    is_new = ~paid.reset_index(allow_duplicates=True).duplicated().to_numpy()
    sums = paid[is_new].groupby(level=[0, 1]).sum().unstack()
    return pd.concat([dividends[~is_repeat], sums])


def _is_known(name: str, table: pd.DataFrame) -> bool:
    """A quantity of zero throughout stands for unknown."""
    return PANELS[name].kind is not PanelKind.QUANTITY or bool((table.to_numpy(float) > 0).any())


def _without_repeated_tickers(table: pd.DataFrame) -> pd.DataFrame:
    """Of two columns for one ticker, nothing says which is right."""
    tickers = [str(label).strip() for label in table.columns.tolist()]
    if len(set(tickers)) == len(tickers):
        return table
    return table.loc[:, ~pd.Index(tickers).duplicated(keep=False)]


def _check_adjusted_closes(close: pd.DataFrame, unadjusted: pd.DataFrame, reading: Reading) -> None:
    """Refuse a ticker that has quoted closes and no adjusted one."""
    has_adjusted = ~np.isnan(close.to_numpy(float)).all(axis=0)
    if has_adjusted.all() and close.columns.equals(unadjusted.columns):
        return
    with_quoted = unadjusted.columns[unadjusted.notna().any()]
    if len(lacking := with_quoted.difference(close.columns[has_adjusted])):
        raise DataError(
            f"{reading.prices_from} is empty for {listing(lacking)}. To use every ticker's "
            'quoted closes, which allow for no split or dividend, name them, as in column="Close".'
        )
