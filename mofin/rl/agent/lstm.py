"""A trained LSTM, run through bars in order."""

import numpy as np

from mofin.core import Floats, compiled, compiled_part

GATES = 4  # input, forget, cell and output, in torch's order


def run_lstm(input_terms: Floats, recurrent_weights: Floats) -> Floats:
    """Return the outputs from a blank state, (bars, cells).

    Args:
        input_terms: What the input and the biases add to each gate, (bars, 4 · cells).
        recurrent_weights: From the last output to the gates, (cells, 4 · cells).
    """
    size = len(recurrent_weights)
    outputs = np.zeros((len(input_terms) + 1, size))
    _run(input_terms, recurrent_weights, np.zeros(size), np.empty(GATES * size), outputs)
    return outputs[1:]


@compiled(fastmath={"reassoc", "contract"})
def _run(
    input_terms: Floats, recurrent_weights: Floats, cell: Floats, gates: Floats, outputs: Floats
) -> None:
    size = len(cell)
    for bar in range(len(input_terms)):
        for gate in range(GATES * size):
            gates[gate] = input_terms[bar, gate]
        for unit in range(size):
            for gate in range(GATES * size):
                gates[gate] += outputs[bar, unit] * recurrent_weights[unit, gate]
        for unit in range(size):
            input_gate = _sigmoid(gates[unit])
            forget_gate = _sigmoid(gates[size + unit])
            cell[unit] = forget_gate * cell[unit] + input_gate * _tanh(gates[2 * size + unit])
            outputs[bar + 1, unit] = _sigmoid(gates[3 * size + unit]) * _tanh(cell[unit])


@compiled_part()
def _sigmoid(value: float) -> float:
    return float(1 / (1 + np.exp(-value)))


@compiled_part()
def _tanh(value: float) -> float:
    return 2 * _sigmoid(2 * value) - 1  # several times quicker than the C library's
