"""A trained actor as plain arrays, which needs no torch to run or to save."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mofin.core import Floats
from mofin.rl.recurrence import remembered

WARM_UP = 64  # the bars that an LSTM reads before its first decision


@dataclass(frozen=True, eq=False)
class Network:
    """A perceptron with tanh between its layers. Each layer is its matrix above a row of biases.

    Attributes:
        memory: An LSTM before the last layer, as one such layer from its input and its last output
            to its four gates. With one, the rows that the network is given are bars in order.
    """

    layers: list[Floats]
    discrete: bool
    memory: Floats | None = None

    def __post_init__(self) -> None:
        # One memory layout, so that a loaded network gives the same last bits.
        self.layers[:] = map(np.ascontiguousarray, self.layers)

    def scaled(self, factor: float, plus: float = 0.0) -> Self:
        """The same policy at another size, plus a constant weight. At 0 it holds only that."""
        last = factor * self.layers[-1]
        last[-1, 1 if self.discrete else slice(None)] += plus  # action 1 is long
        return replace(self, layers=[*self.layers[:-1], last])

    def hidden(self, observations: Floats) -> Floats:
        """What the last layer reads."""
        values = observations
        for layer in self.layers[:-1]:
            values = np.tanh(_through(layer, values))
        if self.memory is None:
            return values
        own = np.s_[values.shape[1] : -1]  # the rows that read its last output
        driven = _through(np.delete(self.memory, own, axis=0), values)
        return remembered(driven.astype(float), np.ascontiguousarray(self.memory[own]))

    def __call__(self, observations: Floats) -> np.ndarray:
        """The likeliest action for each row."""
        values = _through(self.layers[-1], self.hidden(observations))
        return values.argmax(axis=1) if self.discrete else values


@dataclass(frozen=True, eq=False)
class Family:
    """A network for every condition, which is a preference and perhaps a discount.

    The condition's code is itself, followed by the tanh of the layer `embedding` on it. Each layer
    named in `shifts` is the base's plus the code times that matrix, reshaped. With a `gate`, the
    code is first scaled by the condition times that.
    """

    base: Network
    embedding: Floats
    shifts: Mapping[int, Floats]
    gate: Floats | None = None

    def at(self, condition: Floats) -> Network:
        """The network for one condition."""
        code = np.append(condition, np.tanh(_through(self.embedding, condition)))
        code *= 1 if self.gate is None else condition @ self.gate
        layers = list(self.base.layers)
        for number, shift in self.shifts.items():
            moved = code @ np.ascontiguousarray(shift)
            layers[number] = layers[number] + moved.reshape(layers[number].shape)
        return replace(self.base, layers=layers)


def _through(layer: Floats, values: Floats) -> Floats:
    return np.asarray(values @ np.ascontiguousarray(layer[:-1]) + layer[-1])
