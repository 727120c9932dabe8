"""A trained actor as plain arrays, which needs no torch to run or to save."""

from typing import NamedTuple

import numpy as np

from mofin.core.arrays import Floats


class Network(NamedTuple):
    """A perceptron with tanh between its layers. Each layer is its matrix above a row of biases."""

    layers: list[Floats]
    discrete: bool

    def in_cash(self) -> "Network":
        """A network of the same shape that never invests."""
        return self._replace(layers=[np.zeros_like(layer) for layer in self.layers])

    def __call__(self, observations: Floats) -> np.ndarray:
        """The likeliest action for each row."""
        values = observations.astype(float)
        for number, layer in enumerate(self.layers):
            values = (np.tanh(values) if number else values) @ layer[:-1] + layer[-1]
        return values.argmax(axis=1) if self.discrete else values
