"""Tuning the parameters of an expensive function on several objectives."""

from mofin.tuning._tune import tune
from mofin.tuning.methods import METHODS
from mofin.tuning.objectives import TuningObjectives, TuningObjectivesLike
from mofin.tuning.record import TuningRecord, parameters_of
from mofin.tuning.resuming import is_study_of
from mofin.tuning.trial import score_backtest

__all__ = [
    "METHODS",
    "TuningObjectives",
    "TuningObjectivesLike",
    "TuningRecord",
    "is_study_of",
    "parameters_of",
    "score_backtest",
    "tune",
]
