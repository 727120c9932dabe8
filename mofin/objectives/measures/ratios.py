"""Return per unit of risk."""

from typing import ClassVar

from mofin.core import Floats
from mofin.objectives.base import BaseObjective
from mofin.objectives.batch import Batch, nan_if_riskless
from mofin.objectives.gradient import Gradient
from mofin.objectives.measures.returns import Return
from mofin.objectives.measures.risk import DownsideRisk, Volatility
from mofin.objectives.needs import Need
from mofin.objectives.units import RATIO


class _ExcessOverRisk(BaseObjective):
    direction = "max"
    unit = RATIO
    reads_horizon = True
    reads_means = True
    is_scale_free = True
    reward: ClassVar = Return()
    risk: ClassVar[Volatility | DownsideRisk]

    def value(self, batch: Batch) -> Floats:
        return self._excess(batch) / nan_if_riskless(self.risk.value(batch))

    def gradient(self, batch: Batch) -> Gradient:
        risk = nan_if_riskless(self.risk.value(batch))
        through_reward = (self.reward.gradient(batch), 1 / risk)
        through_risk = (self.risk.gradient(batch), -self._excess(batch) / risk**2)
        return Gradient.mix([through_reward, through_risk])

    def as_ratio(self) -> tuple[BaseObjective, BaseObjective]:
        return self.reward, self.risk

    def _excess(self, batch: Batch) -> Floats:
        return self.reward.value(batch) - batch.sample.risk_free


class Sharpe(_ExcessOverRisk):
    """The Sharpe ratio."""

    name = "sharpe"
    definition = "Return above the risk-free rate, over volatility"
    needs = frozenset({Need.RISK_FREE})
    risk = Volatility()
    reads_covariance = True


class Sortino(_ExcessOverRisk):
    """The Sortino ratio, with a threshold of zero."""

    name = "sortino"
    definition = "Return above the risk-free rate, over downside risk"
    needs = frozenset({Need.HISTORY, Need.RISK_FREE})
    risk = DownsideRisk()
