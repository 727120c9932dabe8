"""Which of a run's notes someone who trades on it must see again."""

from collections.abc import Iterable

from mofin.backtesting import Backtest, EventKind
from mofin.core import Note, NoteKind, cautions_among
from mofin.market import date_label


def backtest_cautions(result: Backtest) -> list[str]:
    """Return the cautions among a backtest's notes, after a note on its ruin if it ended so.

    Args:
        result: The backtest.
    """
    cautions = cautions_among(result.notes)
    if not result.ruined:
        return cautions
    reason = result.events["reason"][result.events["kind"] == EventKind.RUIN].iloc[0]
    text = f"The backtest was ruined on {date_label(result.equity.index[-1])}. {reason}"
    # Format version 1 kept no kinds, so its own note of the ruin is among the cautions.
    return [Note(text, NoteKind.EVENT), *(note for note in cautions if reason not in note)]


def once_each(notes: Iterable[str]) -> list[str]:
    """Return the notes, less any that an earlier one repeats, with or without a prefix.

    Args:
        notes: In the order to show them.
    """
    kept: list[str] = []
    for note in notes:
        if not any(earlier == note or earlier.endswith(f": {note}") for earlier in kept):
            kept.append(note)
    return kept
