"""A trained LSTM, run through bars in order."""

import numpy as np
from numba import njit

from mofin.core import Floats


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def remembered(driven: Floats, recurrent: Floats) -> Floats:
    """The outputs from a blank state. The gates are input, forget, cell and output, as in torch."""
    size = len(recurrent)
    outputs, cell, gates = np.zeros((len(driven) + 1, size)), np.zeros(size), np.empty(4 * size)
    for bar in range(len(driven)):
        gates[:] = driven[bar]
        for unit in range(size):
            for gate in range(4 * size):
                gates[gate] += outputs[bar, unit] * recurrent[unit, gate]
        for unit in range(size):
            admit, keep = _logistic(gates[unit]), _logistic(gates[size + unit])
            cell[unit] = keep * cell[unit] + admit * _tanh(gates[2 * size + unit])
            outputs[bar + 1, unit] = _logistic(gates[3 * size + unit]) * _tanh(cell[unit])
    return outputs[1:]


@njit(cache=True, nogil=True, inline="always")
def _logistic(value: float) -> float:
    return float(1 / (1 + np.exp(-value)))


@njit(cache=True, nogil=True, inline="always")
def _tanh(value: float) -> float:
    return 2 * _logistic(2 * value) - 1  # several times quicker than the C library's
