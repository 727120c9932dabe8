"""The interface that every way of proposing trials shares."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from mofin.tuning.space import Point
from mofin.tuning.trial import Trial


class Sampler(ABC):
    """Proposes the points to try next.

    Attributes:
        name: What a front's facts call the method.
        is_stateful: Whether its proposals depend on its own earlier ones. A resumed run then asks
            for each finished batch again, which restores that state.
    """

    name: str
    is_stateful: ClassVar[bool]

    @abstractmethod
    def propose(self, history: Sequence[Trial], count: int) -> list[Point]:
        """Return distinct points that were not tried.

        Args:
            history: The finished trials, in order.
            count: How many points to propose.
        """
