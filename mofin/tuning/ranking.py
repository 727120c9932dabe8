"""What trials are ranked by: their scores, but for ratios that more risk would improve."""

from collections.abc import Sequence

import numpy as np

from mofin.core import Floats
from mofin.objectives import ratio_merit
from mofin.tuning.objectives import TuningObjectives
from mofin.tuning.trial import Trial


def merits_of(trials: Sequence[Trial], objectives: TuningObjectives) -> Floats:
    """Return the trials' merits, (trials, objectives), with NaN for those that failed.

    A ratio keeps its own order if the risk of a trial that lost is not known.

    Args:
        trials: Any trials.
        objectives: What they were scored on.
    """
    merits = scores_of(trials, objectives)
    for column, member in enumerate(objectives.members):
        if member.risk is None:
            continue
        (losing,) = np.nonzero(merits[:, column] < member.break_even)
        risks = np.array([trials[number].risk(member.risk) for number in losing.tolist()])
        if np.isfinite(risks).all():
            merits[losing, column] = ratio_merit(merits[losing, column] - member.break_even, risks)
    return merits


def scores_of(trials: Sequence[Trial], objectives: TuningObjectives) -> Floats:
    """Return the trials' scores, (trials, objectives), with NaN for those that failed.

    Args:
        trials: Any trials.
        objectives: What they were scored on.
    """
    no_scores = (np.nan,) * len(objectives.axes)
    return np.array([trial.scores or no_scores for trial in trials], float)
