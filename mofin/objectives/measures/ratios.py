"""Return per unit of risk."""

from typing import ClassVar

import numpy as np

from mofin.core import Floats
from mofin.objectives.base import BaseObjective, WrappedObjective
from mofin.objectives.batch import Batch, nan_if_riskless
from mofin.objectives.gradient import Gradient
from mofin.objectives.measures.returns import Return
from mofin.objectives.measures.risk import DownsideRisk, Volatility
from mofin.objectives.needs import Need
from mofin.objectives.units import RATIO


def ratio_merit(ratios: Floats, risks: Floats) -> Floats:
    """Return what ranks ratios: each itself from zero up, and below that its reward times its risk.

    This is Israelsen's ordering, in which more reward and less risk are always better.

    Args:
        ratios: Reward over risk, in any shape.
        risks: What each was divided by.
    """
    return np.where(ratios < 0, ratios * risks**2, ratios)


class _ExcessOverRisk(BaseObjective):
    direction = "max"
    unit = RATIO
    reads_horizon = True
    reads_means = True
    is_scale_free = True
    reward: ClassVar = Return()
    risk: ClassVar[Volatility | DownsideRisk]

    def value(self, batch: Batch) -> Floats:
        return self.excess(batch) / nan_if_riskless(self.risk.value(batch))

    def gradient(self, batch: Batch) -> Gradient:
        risk = nan_if_riskless(self.risk.value(batch))
        through_reward = (self.reward.gradient(batch), 1 / risk)
        through_risk = (self.risk.gradient(batch), -self.excess(batch) / risk**2)
        return Gradient.mix([through_reward, through_risk])

    def as_ratio(self) -> tuple[BaseObjective, BaseObjective]:
        return self.reward, self.risk

    def for_ranking(self) -> BaseObjective:
        return _RatioMerit(self)

    def excess(self, batch: Batch) -> Floats:
        """Return the reward above the risk-free rate, (portfolios,).

        Args:
            batch: The portfolios, on their sample.
        """
        return self.reward.value(batch) - batch.sample.risk_free


class _RatioMerit(WrappedObjective):
    """The `ratio_merit` of a ratio."""

    inner: _ExcessOverRisk

    def value(self, batch: Batch) -> Floats:
        risk = nan_if_riskless(self.inner.risk.value(batch))
        return ratio_merit(self.inner.excess(batch) / risk, risk)

    def gradient(self, batch: Batch) -> Gradient:
        risk = nan_if_riskless(self.inner.risk.value(batch))
        excess = self.inner.excess(batch)
        by_reward = np.where(excess < 0, risk, 1 / risk)
        by_risk = np.where(excess < 0, excess, -excess / risk**2)
        through_reward = (self.inner.reward.gradient(batch), by_reward)
        through_risk = (self.inner.risk.gradient(batch), by_risk)
        return Gradient.mix([through_reward, through_risk])

    def as_ratio(self) -> tuple[BaseObjective, BaseObjective]:
        return self.inner.as_ratio()


class Sharpe(_ExcessOverRisk):
    """The Sharpe ratio."""

    name = "sharpe"
    title = "Sharpe ratio"
    meaning = "The return above the risk-free rate, for each unit of volatility"
    definition = "Return above the risk-free rate, over volatility"
    needs = frozenset({Need.RISK_FREE})
    risk = Volatility()
    reads_covariance = True


class Sortino(_ExcessOverRisk):
    """The Sortino ratio, with a threshold of zero."""

    name = "sortino"
    title = "Sortino ratio"
    meaning = "The return above the risk-free rate, for each unit of downside risk"
    definition = "Return above the risk-free rate, over downside risk"
    needs = frozenset({Need.HISTORY, Need.RISK_FREE})
    risk = DownsideRisk()
