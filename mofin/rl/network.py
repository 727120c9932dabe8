"""A trained actor as plain arrays, which needs no torch to run or to save."""

from dataclasses import dataclass

import numpy as np

from mofin.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Network:
    """A perceptron with tanh between its layers. Each layer is its matrix above a row of biases."""

    layers: list[Floats]
    discrete: bool

    def __post_init__(self) -> None:
        # One memory layout, so that a loaded network gives the same last bits.
        self.layers[:] = map(np.ascontiguousarray, self.layers)

    def scaled(self, factor: float, plus: float = 0.0) -> "Network":
        """The same policy at another size, plus a constant weight. At 0 it holds only that."""
        last = factor * self.layers[-1]
        last[-1, 1 if self.discrete else slice(None)] += plus  # action 1 is long
        return Network([*self.layers[:-1], last], self.discrete)

    def __call__(self, observations: Floats) -> np.ndarray:
        """The likeliest action for each row."""
        values = observations.astype(float)
        for number, layer in enumerate(self.layers):
            values = (np.tanh(values) if number else values) @ layer[:-1] + layer[-1]
        return values.argmax(axis=1) if self.discrete else values
