"""Tuning the parameters of an expensive function on several objectives."""

from mofin.tuning.goals import TuningObjectives, TuningObjectivesLike
from mofin.tuning.results import parameters_of
from mofin.tuning.search import METHODS, tune
from mofin.tuning.trial import score_backtest

__all__ = [
    "METHODS",
    "TuningObjectives",
    "TuningObjectivesLike",
    "parameters_of",
    "score_backtest",
    "tune",
]
