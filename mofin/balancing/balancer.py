"""The interface that every balancer shares."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from mofin.balancing.inputs import proportions, unit_trace, vector
from mofin.core import Floats

_ABSENT: Floats = np.empty(0)


class Balancer(ABC):
    """A rule that gives weights w for the update Σ w_i g_i, where g_i is the gradient of loss i.

    It sees the m gradients only through their Gram matrix G_ij = g_i·g_j, so its cost does not
    grow with the model. A subclass writes `weigh`, and says what that reads.

    Attributes:
        name: What `get` and error messages call it.
        reads_gram: Whether `weigh` needs the Gram matrix.
        reads_losses: Whether `weigh` needs the losses.
    """

    name: str = "custom"
    reads_gram: bool = True
    reads_losses: bool = False

    def weights(
        self,
        gram: ArrayLike | None,
        losses: ArrayLike | None = None,
        preference: ArrayLike | None = None,
    ) -> Floats:
        """Return a weight for each objective. For a rule with state, one call is one step.

        Args:
            gram: The dot products of the gradients: (objectives, objectives). It may be None if
                the rule does not read it.
            losses: The current losses: (objectives,). They may be None if the rule does not read
                them.
            preference: How much each objective matters, on any scale: (objectives,). It is
                uniform by default.
        """
        if gram is None and self.reads_gram:
            raise ValueError(f"{self.name} needs gram, the dot products of the gradients.")
        if losses is None and self.reads_losses:
            raise ValueError(f"{self.name} needs losses, one for each objective.")
        gram = _ABSENT if gram is None else unit_trace(gram)
        losses = _ABSENT if losses is None else vector("losses", losses)
        preference = _ABSENT if preference is None else proportions("preference", preference)
        count = _objective_count(gram=len(gram), losses=len(losses), preference=len(preference))
        if preference is _ABSENT:
            preference = np.full(count, 1 / count)

        weights = vector(f"The weights from {self.name}", self.weigh(gram, losses, preference))
        if len(weights) != count:
            raise ValueError(f"{self.name} gave {len(weights)} weights for {count} objectives.")
        return weights

    @abstractmethod
    def weigh(self, gram: Floats, losses: Floats, preference: Floats) -> Floats:
        """Return the rule's weights for checked inputs: (objectives,).

        Args:
            gram: The Gram matrix, with a trace of 1 or else all zeros: (objectives, objectives).
                It may be empty if the rule does not read it.
            losses: The current losses: (objectives,). They may be empty if the rule does not read
                them.
            preference: How much each objective matters, summing to 1: (objectives,).
        """

    def __repr__(self) -> str:
        options = (
            f"{name}={value!r}" for name, value in vars(self).items() if not name.startswith("_")
        )
        return f"{type(self).__name__}({', '.join(options)})"


def _objective_count(**sizes: int) -> int:
    counts = set(sizes.values()) - {0}
    if not counts:
        raise ValueError("Pass gram, losses or preference, to show how many objectives there are.")
    if len(counts) > 1:
        found = ", ".join(f"{name} has {size}" for name, size in sizes.items() if size)
        raise ValueError(f"The inputs differ in their number of objectives: {found}.")
    return counts.pop()
