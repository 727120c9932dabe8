"""The ways in which a front's objectives were measured: in sample, as expected, and later."""

from typing import NamedTuple

import pandas as pd

from mofin.pareto.data import FrontData
from mofin.reporting import Term, term_for

EXPECTED = "expected"


class ScoreSet(NamedTuple):
    """A front's objectives, measured one way.

    Attributes:
        name: Such as "in sample", "expected" or "holdout".
        prefix: What tells its columns from those of the front's own scores, which have none.
        meaning: What sets it apart, in a sentence.
        rows: The scores of the front's rows.
        baselines: Those of the baselines.
        landmarks: Those of the well-known portfolios.
    """

    name: str
    prefix: str
    meaning: str
    rows: pd.DataFrame
    baselines: pd.DataFrame | None
    landmarks: pd.DataFrame | None


def score_sets(front: FrontData, holdout: bool = True, expected: bool = True) -> list[ScoreSet]:
    """Return the front's own scores, and whichever of the others it has and are wanted.

    Args:
        front: The front.
        holdout: Whether those on later bars are wanted.
        expected: Whether those on forward estimates are.
    """
    marks = front.landmarks
    own_name, later_name = front.stretches
    meaning = f"Measured on the data that chose these {front.kind.noun}s, which flatters them."
    if front.promised is not None:
        meaning = "Earned after costs, by trading on what was known at each date."
    own = None if marks is None else marks.scores
    found = [ScoreSet(own_name, "", meaning, front.scores, front.baselines, own)]
    if expected and (ahead := front.shown_expectations):
        meaning = "An estimate for the future, which distrusts past winners and weighs recent risk."
        forward = None if marks is None else marks.expected
        found.append(ScoreSet(EXPECTED, EXPECTED, meaning, ahead.scores, ahead.baselines, forward))
    if holdout and front.holdout is not None:
        meaning = "Measured on later data, which the search never saw."
        later = None if marks is None else marks.holdout
        found.append(
            ScoreSet(later_name, later_name, meaning, front.holdout, front.holdout_baselines, later)
        )
    return found


def tests_of(front: FrontData) -> dict[str, Term]:
    """Return the statistical tests that were run on a front, by column of its details.

    Args:
        front: The front.
    """
    return {
        name: term_for(name, front.periods_per_year, unit=unit)
        for name, unit in front.kind.tests.items()
        if name in front.details
    }
