"""The scale of each objective, as measured on the training bars, and the utility built on it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from mofin.core import Floats, checks

# The loss's slope at the best score. That score is only an estimate, so beating it must still gain.
_PULL_AT_BEST = 0.15
_INFINITE_SHORTFALL = 1e3  # stands for a score that is infinitely bad


@dataclass(frozen=True, eq=False)
class Calibration(ABC):
    """What makes a preference scale-free: each objective counts in units of its range.

    Attributes:
        ranges: How far each objective's score can move, (objectives,).
        saved_as: The name of its utility in saved agents, which must never change.
    """

    saved_as: ClassVar[str]
    ranges: Floats

    @abstractmethod
    def utility(self, scores: Floats, preference: Floats) -> float:
        """Return one number for a policy's scores. Higher is better.

        Args:
            scores: In natural sign and unit, (objectives,).
            preference: Weights that sum to 1, (objectives,).
        """

    @abstractmethod
    def slopes(self, scores: Floats, preference: Floats) -> Floats:
        """Return the derivative of the utility by each score: (objectives,).

        Args:
            scores: Where it is taken: (objectives,).
            preference: A weight for each objective.
        """

    @abstractmethod
    def to_saved(self) -> dict[str, Any]:
        """Return it as JSON."""

    @classmethod
    @abstractmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> Self:
        """Return a saved calibration of this class.

        Args:
            saved: What `to_saved` gave.
        """


@dataclass(frozen=True, eq=False)
class LinearCalibration(Calibration):
    """Utility is Σ preference · mean reward / range. PPO and the DQN maximise it.

    Attributes:
        ranges: How far each mean reward moves from cash to seeking return, (objectives,).
    """

    saved_as = "linear"

    def utility(self, scores: Floats, preference: Floats) -> float:
        return float(preference / self.ranges @ scores)

    def slopes(self, scores: Floats, preference: Floats) -> Floats:
        return preference / self.ranges

    def to_saved(self) -> dict[str, Any]:
        return {"utility": self.saved_as, "ranges": self.ranges.tolist()}

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> Self:
        return cls(ranges=np.array(saved["ranges"]))


@dataclass(frozen=True, eq=False)
class CompromiseCalibration(Calibration):
    """Utility is −Σ preference · (u²/2 + 0.15u), with u the shortfall from the best over the range.

    A plain weighted sum would not do: return and CVaR both grow in step with the position, so every
    preference would choose either cash or the whole stake.

    Attributes:
        ranges: From the worst score to the best, so negative for what is minimised, (objectives,).
        ideal: The best score of each objective, (objectives,).
    """

    saved_as = "compromise"
    ideal: Floats

    @classmethod
    def from_scores(cls, scores: Floats, signs: Floats) -> Self:
        """Return the calibration that spans some policies. A ratio or a skewness is 0 in cash.

        Args:
            scores: In natural sign, and NaN where undefined, (policies, objectives).
            signs: 1 for what is minimised and −1 for what is maximised, (objectives,).
        """
        losses = np.where(np.isnan(scores) & (signs < 0), 0, scores * signs)
        known = np.ma.masked_invalid(losses)
        least = known.min(axis=0).filled(0)
        spans = np.ma.ptp(known, axis=0).filled(0)
        return cls(ranges=-signs * np.where(spans > 0, spans, 1), ideal=least * signs)

    def losses(self, scores: Floats) -> tuple[Floats, Floats]:
        """Return each score's loss, and that loss's derivative by the score, in its shape.

        Args:
            scores: In natural sign and unit, (..., objectives).
        """
        scores = np.where(np.isnan(scores) & (self.ranges > 0), 0, scores)
        shortfalls = (self.ideal - scores) / self.ranges
        shortfalls = np.nan_to_num(shortfalls, nan=1, posinf=_INFINITE_SHORTFALL)
        behind = np.maximum(shortfalls, 0)
        losses = behind**2 / 2 + _PULL_AT_BEST * shortfalls
        derivatives = -(behind + _PULL_AT_BEST) / self.ranges
        return losses, derivatives

    def utility(self, scores: Floats, preference: Floats) -> float:
        """Return the utility, or its mean if each of several preferences has its own scores.

        Args:
            scores: (objectives,) or (preferences, objectives).
            preference: In the same shape.
        """
        losses, _ = self.losses(scores)
        return float(np.mean(-np.vecdot(losses, preference)))

    def slopes(self, scores: Floats, preference: Floats) -> Floats:
        _, derivatives = self.losses(scores)
        return -preference * derivatives

    def to_saved(self) -> dict[str, Any]:
        return {
            "utility": self.saved_as,
            "ranges": self.ranges.tolist(),
            "ideal": self.ideal.tolist(),
        }

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> Self:
        return cls(ranges=np.array(saved["ranges"]), ideal=np.array(saved["ideal"]))


_CALIBRATIONS: dict[str, type[Calibration]] = {
    LinearCalibration.saved_as: LinearCalibration,
    CompromiseCalibration.saved_as: CompromiseCalibration,
}


def calibration_from_saved(saved: Mapping[str, Any]) -> Calibration:
    """Return a saved calibration, of whichever class it was.

    Args:
        saved: What `Calibration.to_saved` gave.
    """
    name = checks.one_of("utility", saved["utility"], _CALIBRATIONS)
    return _CALIBRATIONS[name].from_saved(saved)
