"""A trained actor as plain arrays, which needs no torch to run or to save.

A layer is its matrix above a row of biases: (inputs + 1, outputs).
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mofin.core import Floats
from mofin.rl.agent.lstm import run_lstm
from mofin.rl.agent.shared import SharedNetwork
from mofin.rl.envs.actions import LONG_ACTION

WARM_UP = 64  # the bars that an LSTM reads before its first decision


@dataclass(frozen=True, eq=False)
class Network:
    """A perceptron with tanh between its layers, for one preference.

    Attributes:
        layers: In order.
        discrete: Whether the outputs score actions, of which the best is taken.
        lstm: An LSTM before the last layer, as one layer from its input and its last output to its
            four gates. With one, the rows that the network is given are bars in order.
    """

    layers: list[Floats]
    discrete: bool
    lstm: Floats | None = None

    def __post_init__(self) -> None:
        # One memory layout, so that a loaded network gives the same last bits.
        self.layers[:] = map(np.ascontiguousarray, self.layers)

    @property
    def warm_up(self) -> int:
        """How many bars it reads before its first decision."""
        return 0 if self.lstm is None else WARM_UP

    def at(self, preference: Sequence[float] | Floats, discount: float | None = None) -> Self:
        """Return this network, which is the same under every condition.

        Args:
            preference: Not used.
            discount: Not used.
        """
        return self

    def scaled(self, factor: float, offset: float = 0.0) -> Self:
        """Return the same policy at another size, plus a constant weight.

        Args:
            factor: What the outputs are multiplied by. At 0, only the offset is held.
            offset: What is added to every asset's weight, or to the score of being long.
        """
        last = factor * self.layers[-1]
        if self.discrete:
            last[-1, LONG_ACTION] += offset
        else:
            last[-1] += offset
        return replace(self, layers=[*self.layers[:-1], last])

    def hidden(self, observations: Floats) -> Floats:
        """Return what the last layer reads, (rows, units).

        Args:
            observations: (rows, values).
        """
        return self._recalled(self._encoded(observations))

    def outputs_in_pieces(self, pieces: Iterable[Floats]) -> Floats:
        """Return the last layer's outputs, holding one piece of input at a time: (rows, outputs).

        Args:
            pieces: Observations in order, each (rows, values).
        """
        encoded = np.concatenate([self._encoded(piece) for piece in pieces])
        return _affine(self.layers[-1], self._recalled(encoded))

    def _encoded(self, observations: Floats) -> Floats:
        values = observations
        for layer in self.layers[:-1]:
            values = np.tanh(_affine(layer, values))
        return values

    def _recalled(self, values: Floats) -> Floats:
        if self.lstm is None:
            return values
        recurrent_rows = np.s_[values.shape[1] : -1]
        input_terms = _affine(np.delete(self.lstm, recurrent_rows, axis=0), values)
        return run_lstm(input_terms.astype(float), np.ascontiguousarray(self.lstm[recurrent_rows]))

    def __call__(self, observations: Floats) -> np.ndarray:
        """Return the likeliest action for each row: (rows,) if discrete, or (rows, assets)."""
        outputs = _affine(self.layers[-1], self.hidden(observations))
        return outputs.argmax(axis=1) if self.discrete else outputs


@dataclass(frozen=True, eq=False)
class ConditionedNetwork:
    """A hypernetwork: it makes a `Network` for any condition, a preference and perhaps a discount.

    A condition's code is itself, followed by the tanh of its embedding.

    Attributes:
        base: The network for a code of zeros.
        embedding: A layer on the condition.
        shifts: By a layer's position, what the code is multiplied by to move that layer from the
            base's: (code, the layer's size).
        gate: If given, the code is first scaled by the condition times this, (condition,).
    """

    base: Network
    embedding: Floats
    shifts: Mapping[int, Floats]
    gate: Floats | None = None

    def at(self, preference: Sequence[float] | Floats, discount: float | None = None) -> Network:
        """Return the network for one condition.

        Args:
            preference: Weights that sum to 1, (objectives,).
            discount: The discount, if the network was conditioned on one.
        """
        condition = np.array(preference) if discount is None else np.append(preference, discount)
        code = np.append(condition, np.tanh(_affine(self.embedding, condition)))
        if self.gate is not None:
            code *= condition @ self.gate
        layers = list(self.base.layers)
        for position, shift in self.shifts.items():
            change = code @ np.ascontiguousarray(shift)
            layers[position] = layers[position] + change.reshape(layers[position].shape)
        return replace(self.base, layers=layers)


Perceptron = Network | ConditionedNetwork
Actor = Perceptron | SharedNetwork


def _affine(layer: Floats, values: Floats) -> Floats:
    return np.asarray(values @ np.ascontiguousarray(layer[:-1]) + layer[-1])
