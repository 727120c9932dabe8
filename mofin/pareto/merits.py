"""Merits: what points are ranked by. They are the scores, but for ratios below zero.

More risk brings a negative Sharpe ratio nearer to zero, so the ratio cannot rank such points.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mofin.core import Floats, Note, NoteKind
from mofin.objectives import BaseObjective, Batch, Sample, ratio_merit
from mofin.reporting import term_for


def merits_from_returns(
    scores: Floats, risks: Sequence[BaseObjective | None], returns: Floats
) -> Floats:
    """Return the merits of accounts whose returns are known, (accounts, objectives).

    Args:
        scores: (accounts, objectives).
        risks: The risk that each objective is a ratio over, or None if it is no such ratio.
        returns: (accounts, bars).
    """
    merits = scores.astype(float)
    batch = Batch(Sample(pd.Index([]), periods_per_year=1), series=returns)
    for column, risk in enumerate(risks):
        if risk is not None:
            merits[:, column] = ratio_merit(merits[:, column], risk.value(batch))
    return merits


def in_units_of(scores: Floats, merits: Floats) -> Floats:
    """Return merits in the same order, with those below zero stretched to the size of scores.

    The worst point of each objective then has its own score, so a scale from best to worst spans
    true ratios.

    Args:
        scores: (points, objectives).
        merits: The same points' merits. Those of at least one point are finite.
    """
    stretched = merits.copy()
    for column in np.flatnonzero((merits != scores).any(axis=0)):
        is_losing = merits[:, column] < 0
        worst = np.where(is_losing, merits[:, column], 0).argmin()
        if is_losing[worst] and scores[worst, column] < 0:
            stretched[is_losing, column] *= scores[worst, column] / merits[worst, column]
    return stretched


def merit_notes(scores: pd.DataFrame, merits: pd.DataFrame, noun: str) -> list[str]:
    """Return a note for each objective that does not rank the rows by itself.

    Args:
        scores: A front's scores.
        merits: The same rows' merits.
        noun: What one row is called.
    """
    notes: list[str] = []
    for name in scores.columns:
        is_losing = (merits[name] != scores[name]) & (merits[name] < 0)
        if not is_losing.any():
            continue
        text = (
            f"More risk would improve a losing {term_for(name).noun}, so such {noun}s are ranked "
            "by their shortfall times their risk."
        )
        if is_losing.all():
            notes.append(Note(f"No {noun} on this front beats cash. {text}", NoteKind.EVENT))
        else:
            notes.append(Note(text, NoteKind.METHOD))
    return notes
