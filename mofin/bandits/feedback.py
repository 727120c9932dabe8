"""How much of each bar's losses the allocator's bandit is shown."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from mofin.bandits.bandit import Bandit
from mofin.core import Floats


class Feedback(ABC):
    """A rule for which arms a bandit sees.

    Attributes:
        needs_exploration: Whether the bandit must try an arm in order to see it.
    """

    needs_exploration: ClassVar[bool]

    @abstractmethod
    def teach(self, bandit: Bandit, losses: Floats, was_invested: bool) -> None:
        """Update a bandit with what it may see of one bar.

        Args:
            bandit: The bandit.
            losses: The bar's losses in [0, 1], NaN for an arm without a return: (arms, objectives).
            was_invested: Whether any arm could be funded as the bar began.
        """


class _FullFeedback(Feedback):
    """Every arm, funded or not."""

    needs_exploration = False

    def teach(self, bandit: Bandit, losses: Floats, was_invested: bool) -> None:
        bandit.update_all(losses)


class _BanditFeedback(Feedback):
    """One arm, drawn from the mixture."""

    needs_exploration = True

    def teach(self, bandit: Bandit, losses: Floats, was_invested: bool) -> None:
        if not was_invested:
            return
        arm = bandit.choose()
        if not np.isnan(losses[arm, 0]):
            bandit.update(arm, losses[arm])


FEEDBACKS: dict[str, Feedback] = {"full": _FullFeedback(), "bandit": _BanditFeedback()}
