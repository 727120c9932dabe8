"""One basket of a pairs backtest: found by its name, as a table, and on its front."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
import pandas as pd

from mofin.core import DataError, Note, NoteKind, counted, listing
from mofin.pairs.baskets import labelled
from mofin.pairs.records import PairsRecords
from mofin.pareto import BASKET, CHOSEN_UNTIL, Front

BasketName = str | int | Sequence[str]

_IN_SAMPLE = Note("Scores are in sample: they are of the formation window.", NoteKind.HINDSIGHT)


def row_of(records: PairsRecords, name: BasketName) -> int:
    """Return the position of a basket among all.

    Args:
        records: A backtest's.
        name: Its tag, its position, its tickers, or its anchor alone. Tickers mean the latest.
    """
    tags = records.baskets["basket"].tolist()
    if isinstance(name, Integral | int):
        if not -len(tags) <= name < len(tags):
            raise DataError(f"There is no basket {name} among {counted(len(tags), 'basket')}.")
        return int(name) % len(tags)
    if isinstance(name, str) and name in tags:
        return tags.index(name)

    latest_first = range(len(tags) - 1, -1, -1)
    if isinstance(name, str):
        for row in latest_first:
            if records.basket(row).tickers[0] == name:
                return row

    # A ticker may itself hold a slash.
    if isinstance(name, str):
        wanted = {part.strip() for part in name.replace(",", "/").split("/")}
    else:
        wanted = {part for ticker in name for part in ticker.split("/")}
    for row in latest_first:
        legs = [set(ticker.split("/")) for ticker in records.basket(row).tickers]
        if wanted in (legs[0], set().union(*legs)):
            return row
    examples = f" The latest are {listing(tags[:-4:-1])}." if tags else ""
    raise DataError(f"No basket is called {name!r}, or is made of those tickers.{examples}")


def basket_table(
    records: PairsRecords, row: int, prices: pd.DataFrame, trips: pd.DataFrame
) -> pd.DataFrame:
    """Return the table that `PairsBacktest.basket` describes.

    Args:
        records: A backtest's.
        row: The basket's position among all.
        prices: The backtest's closes.
        trips: The basket's round trips.
    """
    z = records.z_of(row)
    tickers = records.basket(row).tickers
    closes = prices[tickers]
    if len(records.history):
        closes = pd.concat([records.history[tickers], closes])
    # The last exit fills after the last z-score.
    last = max([z.index[-1], *trips["opened"], *trips["closed"].dropna()])
    dates = z.index.union(closes.index[(closes.index > z.index[-1]) & (closes.index <= last)])

    position = np.zeros(len(dates), int)
    events: list[list[str]] = [[] for _ in dates]
    for side, opened, closed, reason in trips[["side", "opened", "closed", "reason"]].to_numpy():
        first = int(dates.searchsorted(opened))
        stop = len(dates) if pd.isna(closed) else int(dates.searchsorted(closed))
        position[first:stop] = 1 if side == "long" else -1
        events[first].append("entry")
        if stop < len(dates):
            events[stop].append(reason)
    own = {"z": z, "position": position, "event": [", ".join(words) for words in events]}
    return pd.concat([closes.reindex(dates), pd.DataFrame(own, dates)], axis=1)


def front_of_basket(records: PairsRecords, row: int, tickers: list[str]) -> Front:
    """Return the front that a basket was chosen from.

    Args:
        records: A backtest's.
        row: The basket's position among all.
        tickers: All the market's.
    """
    basket = records.baskets.iloc[row]
    found = records.front_of(row, tickers)
    if found is None:
        raise DataError(
            f'{basket["basket"]} was not chosen from a front. The method "nsga2" has them.'
        )
    points = labelled(tickers, found.baskets)
    weights = pd.DataFrame([dict(zip(x.tickers, x.weights, strict=True)) for x in points])
    front = Front(
        pd.DataFrame(found.scores, columns=[axis.name for axis in records.axes]),
        weights.fillna(0.0),
        records.axes,
        details=pd.DataFrame({"legs": weights.count(axis=1)}),
        kind=BASKET,
        facts={"Anchor": points[0].tickers[0], "Traded": basket["basket"]},
        notes=[_IN_SAMPLE],
    )
    front.chosen = found.chosen
    front.solutions.attrs[CHOSEN_UNTIL] = basket["formed"].isoformat()
    return front
