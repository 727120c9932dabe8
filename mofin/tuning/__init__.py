"""Tuning the parameters of an expensive function on several objectives."""

from mofin.tuning.results import parameters_of
from mofin.tuning.search import METHODS, tune

__all__ = ["METHODS", "parameters_of", "tune"]
