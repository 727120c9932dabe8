"""Balancers applied one after another."""

import numpy as np

from mofin.balancing.balancer import Balancer
from mofin.core import Floats


class Chain(Balancer):
    """Each link balances the gradients as the links before it have weighted them.

        w = a⊙b,  a = first(G),  b = second(G⊙aaᵀ)

    Every link sees the losses as given. Only the last sees the preference, so it counts once.

    Args:
        *links: The balancers, in the order that they are applied.
    """

    def __init__(self, *links: Balancer) -> None:
        if not links:
            raise ValueError("A chain needs at least one balancer.")
        self.links = links
        self.name = "+".join(link.name for link in links)
        self.reads_gram = any(link.reads_gram for link in links)
        self.reads_losses = any(link.reads_losses for link in links)

    def weigh(self, gram: Floats, losses: Floats, preference: Floats) -> Floats:
        weights: Floats = np.ones(len(preference))
        uniform = weights / len(weights)
        for place, link in enumerate(self.links, start=1):
            weights = weights * link.weights(
                gram * weights * weights[:, None] if link.reads_gram else None,
                losses if link.reads_losses else None,
                preference if place == len(self.links) else uniform,
            )
        return weights

    def __repr__(self) -> str:
        return f"Chain({', '.join(map(repr, self.links))})"
