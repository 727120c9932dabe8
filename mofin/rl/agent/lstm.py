"""A trained LSTM, run through bars in order."""

import numpy as np

from mofin.core import Floats, compiled

GATES = 4  # input, forget, cell and output, in torch's order


@compiled(fastmath={"reassoc", "contract"})
def run_lstm(input_terms: Floats, recurrent_weights: Floats) -> Floats:
    """Return the outputs from a blank state, (bars, cells).

    Args:
        input_terms: What the input and the biases add to each gate, (bars, 4 · cells).
        recurrent_weights: From the last output to the gates, (cells, 4 · cells).
    """
    size = len(recurrent_weights)
    outputs = np.zeros((len(input_terms) + 1, size))
    cell = np.zeros(size)
    gates = np.empty(GATES * size)
    for bar in range(len(input_terms)):
        gates[:] = input_terms[bar]
        for unit in range(size):
            for gate in range(GATES * size):
                gates[gate] += outputs[bar, unit] * recurrent_weights[unit, gate]
        for unit in range(size):
            input_gate = _sigmoid(gates[unit])
            forget_gate = _sigmoid(gates[size + unit])
            cell[unit] = forget_gate * cell[unit] + input_gate * _tanh(gates[2 * size + unit])
            outputs[bar + 1, unit] = _sigmoid(gates[3 * size + unit]) * _tanh(cell[unit])
    return outputs[1:]


@compiled(inline="always")
def _sigmoid(value: float) -> float:
    return float(1 / (1 + np.exp(-value)))


@compiled(inline="always")
def _tanh(value: float) -> float:
    return 2 * _sigmoid(2 * value) - 1  # several times quicker than the C library's
