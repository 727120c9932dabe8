"""The look that all new prices get: a change of unit is an error, and a split a warning."""

import inspect
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from mofin.core import DataError, DataWarning, Note, NoteKind, listing
from mofin.market import quality, units
from mofin.market.calendar import date_label
from mofin.market.io.reading import Reading
from mofin.market.moves import large_moves
from mofin.market.samples import is_known_crash

_PACKAGE = f"{Path(__file__).parent.parent}{os.sep}"


def screened(
    tables: Mapping[str, pd.DataFrame], rule: units.UnitRule, readings: Sequence[Reading] = ()
) -> tuple[Mapping[str, pd.DataFrame], list[Note], list[quality.Oddity]]:
    """Return the panels, notes on any repair, and the moves that may still be wrong.

    Args:
        tables: Aligned panels by name, "close" among them.
        rule: What to do about a change of unit.
        readings: How each file was understood. In a table of returns, −99% is meant.
    """
    moves = large_moves(tables["close"])
    from_returns = any(reading.from_returns for reading in readings)
    changes = units.unit_changes(moves, trusts_falls=from_returns)
    notes: list[Note] = []
    if changes and rule.refuses:
        raise units.unit_error(changes)
    if changes and rule.repairs:
        tables, notes = units.repaired(tables, changes)
        moves = large_moves(tables["close"])
    moves = quality.without_delistings(moves, tables["close"], readings)
    doubtful = [move for move in moves if not is_known_crash(move.ticker, move.date)]
    doubtful.sort(key=lambda move: -move.size)
    return tables, notes, list(quality.odd_moves(doubtful))


def total_loss_notes(close: pd.DataFrame) -> list[Note]:
    """Return a note that names any total losses, or raise if they are a row of placeholders.

    Args:
        close: Tidy prices, dates by tickers.
    """
    values = close.to_numpy()
    if (values[-1] > 0).all() or np.fmin.reduce(values, axis=None) > 0:  # no price follows a 0
        return []
    bars, assets = np.nonzero(values == 0)
    if len(set(bars)) == 1 and len(assets) > 1 and not (values[bars[0] :] > 0).any():
        raise DataError(
            f"Every price is 0 on {date_label(close.index[bars[0]])}, which would be a total loss "
            "of them all. If that bar has no prices yet, leave it empty, or end before it."
        )
    losses = [
        f"{close.columns[asset]} on {date_label(close.index[bar])}"
        for bar, asset in zip(bars.tolist(), assets.tolist(), strict=True)
    ]
    return [Note(f"A last price of 0 counts as a total loss: {listing(losses)}.", NoteKind.DATA)]


def warn_of(doubts: list[quality.Oddity]) -> Note:
    """Return a note on some moves, and raise it as one DataWarning at the user's own line.

    Args:
        doubts: One or more moves that may be wrong.
    """
    note = quality.summarise_moves(doubts)
    warnings.warn(str(note), DataWarning, stacklevel=_depth_within_mofin() + 1)
    return note


def _depth_within_mofin() -> int:
    """How many frames, from the caller's outwards, are mofin's own."""
    depth = -1
    frame = inspect.currentframe()
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        depth += 1
        frame = frame.f_back
    return depth
