"""What research databases mean by a negative price, and the returns that they keep apart."""

import numpy as np
import pandas as pd

from mofin.core import counted
from mofin.market.io.headers import Field, field_of, fields_in, plain
from mofin.market.io.options import ReadOptions
from mofin.market.io.reading import Reading
from mofin.market.io.return_sizes import without_minus_99, without_placeholders
from mofin.market.io.tables import as_numbers

# Under these labels a minus marks the midpoint of bid and ask, and 0 is no price at all.
_SIGNED_PRICES = frozenset({"prc", "altprc", "dlyprc", "mthprc", "priceorbidaskaverage"})
_RETURNS_WITH_DELISTING = frozenset({"dlyret", "mthret"})


def decoded(
    fields: list[pd.Series], table: pd.DataFrame, options: ReadOptions, reading: Reading
) -> list[pd.Series]:
    """Return a bar's fields as plain prices and volumes, or as returns that include delistings.

    Args:
        fields: The closes or returns, and then any others, each named by its label.
        table: The cells that they were read from.
        options: Whether they are returns.
        reading: Where what was done is noted.
    """
    values, *others = fields
    places = fields_in(table.columns)
    delisting = places.get(Field.DELISTING_RETURN)
    if options.kind.is_return:
        includes_delistings = plain(values.name) in _RETURNS_WITH_DELISTING
        reading.has_delistings = includes_delistings or delisting is not None
        if delisting is not None and not includes_delistings:
            values = _with_delistings(values, table, delisting, options, reading)
        return [values, *others]

    is_signed = plain(values.name) in _SIGNED_PRICES
    if Field.RETURN in places and (is_signed or delisting is not None):
        reading.add_note(
            f"{values.name} may miss dividends and losses on delisting that the returns in "
            f'{reading.source} have. To read those, pass kind="returns".'
        )
    elif delisting is not None and table.iloc[:, delisting].notna().any():
        reading.add_note(
            f"{table.columns[delisting]} is left out, since it goes with returns and not prices."
        )
    if not is_signed:
        return fields
    if midpoints := int((values < 0).sum()):
        reading.add_note(
            f"{reading.source}: read {counted(midpoints, 'negative price')} as the midpoint of bid "
            "and ask."
        )
    return [values.abs().where(values != 0), *(other.where(other >= 0) for other in others)]


def _with_delistings(
    returns: pd.Series, table: pd.DataFrame, place: int, options: ReadOptions, reading: Reading
) -> pd.Series:
    label = table.columns[place]
    both = as_numbers(table, [place], options, reading).assign(returns=returns.to_numpy())
    if options.kind.in_percent:
        both = without_minus_99(both, reading)
    final, usual = without_placeholders(both, options.kind.in_percent).to_numpy(float).T
    is_added = ~np.isnan(final) & (final != usual)  # an equal one has been copied there already
    is_plain = field_of(returns.name) is Field.RETURN or plain(returns.name) == "retx"
    if not is_plain and (is_added & ~np.isnan(usual)).any():
        reading.add_note(f"{label} is left out beside a {returns.name}, which may include it.")
        is_added &= np.isnan(usual)
    if is_added.any():
        reading.add_note(f"Compounded {counted(is_added.sum(), 'delisting return')} from {label}.")
    combined = np.where(is_added, (1 + np.nan_to_num(usual)) * (1 + final) - 1, usual)
    return pd.Series(combined, returns.index, name=returns.name)
