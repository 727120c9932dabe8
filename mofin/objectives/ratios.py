"""Return per unit of risk."""

from typing import ClassVar

from mofin.core import Floats
from mofin.objectives.base import RATIO, BaseObjective
from mofin.objectives.batch import Batch, nan_if_riskless
from mofin.objectives.gradient import Gradient
from mofin.objectives.returns import Return
from mofin.objectives.risk import DownsideRisk, Volatility


class _ExcessOverRisk(BaseObjective):
    direction, unit, reads_horizon = "max", RATIO, True
    reward: ClassVar = Return()
    risk: ClassVar[Volatility | DownsideRisk]

    def value(self, batch: Batch) -> Floats:
        return self._excess(batch) / nan_if_riskless(self.risk.value(batch))

    def gradient(self, batch: Batch) -> Gradient:
        risk = nan_if_riskless(self.risk.value(batch))
        return Gradient.mix(
            [
                (self.reward.gradient(batch), 1 / risk),
                (self.risk.gradient(batch), -self._excess(batch) / risk**2),
            ]
        )

    def as_ratio(self) -> tuple[BaseObjective, BaseObjective]:
        return self.reward, self.risk

    def _excess(self, batch: Batch) -> Floats:
        return self.reward.value(batch) - batch.sample.risk_free


class Sharpe(_ExcessOverRisk):
    name, definition = "sharpe", "Return above the risk-free rate, over volatility"
    needs = ("risk_free",)
    risk = Volatility()


class Sortino(_ExcessOverRisk):
    name, definition = "sortino", "Return above the risk-free rate, over downside risk"
    needs = ("history", "risk_free")
    risk = DownsideRisk()
