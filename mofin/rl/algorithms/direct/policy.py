"""The networks of the method "direct", in torch. They see the market, and not the account."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from mofin.core import Floats
from mofin.rl.agent.lstm import GATES
from mofin.rl.agent.networks import WARM_UP, ConditionedNetwork, Network
from mofin.rl.algorithms.layers import as_layer

_HIDDEN_UNITS = 32
_EMBEDDING_UNITS = 4
_CHUNK_BARS = 128  # that one run of the LSTM is scored on, after its warm-up
_SLOW_CELLS = 8
_SLOW_FORGET_BIASES = (1, 3.5)  # from the quickest of those cells to the slowest
_OPEN_GATE_BIAS = 3
_AUTOENCODER_STEPS = 200
_AUTOENCODER_BATCH = 512
_AUTOENCODER_NOISE = 0.3
_AUTOENCODER_RATE = 0.01


class InitialExposure(NamedTuple):
    """What a new policy holds, for each objective's sake alone.

    Attributes:
        sizes: The size of equal weight to begin with, (objectives,).
        gate: 0 for an objective that is best in cash, and else 1, (objectives,). Positions are
            scaled by preference · gate, so a cautious preference holds less of the same mix.
    """

    sizes: Floats
    gate: Floats


class DirectPolicy(nn.Module):
    """Features of the window, perhaps an LSTM, and a last layer that is made from the preference.

    So any number of preferences share one pass over the bars.

    Args:
        inputs: The size of an observation.
        assets: How many assets there are.
        exposure: What it holds before it has learnt anything.
        recurrent: Whether an LSTM follows the features.
    """

    def __init__(
        self, inputs: int, assets: int, exposure: InitialExposure, recurrent: bool
    ) -> None:
        super().__init__()
        objectives = len(exposure.gate)
        self._assets = assets
        self._gate = torch.as_tensor(exposure.gate).float()
        self.encoder = nn.Linear(inputs, _HIDDEN_UNITS)
        self.lstm = nn.LSTM(_HIDDEN_UNITS, _HIDDEN_UNITS, batch_first=True) if recurrent else None
        self.embedding = nn.Linear(objectives, _EMBEDDING_UNITS)
        nn.init.normal_(self.embedding.weight)
        # A last layer for each value of the preference's code.
        shape = (objectives + _EMBEDDING_UNITS, _HIDDEN_UNITS + 1, assets)
        self.heads = nn.Parameter(torch.zeros(shape))
        self._initial_heads = torch.zeros(shape)
        self._initial_heads[:objectives, -1] = torch.as_tensor(exposure.sizes[:, None] / assets)
        if self.lstm is not None:
            _initialise_lstm(self.lstm)

    def forward(self, observations: Tensor, preferences: Tensor) -> Tensor:
        """Return the actions, (preferences, assets, bars).

        Args:
            observations: (bars, inputs). For an LSTM, WARM_UP earlier bars come first.
            preferences: (preferences, objectives).
        """
        hidden = self.encoder(observations).tanh()
        if self.lstm is not None:
            hidden = _run_in_chunks(self.lstm, hidden)
        codes = torch.cat([preferences, self.embedding(preferences).tanh()], dim=1)
        codes = codes * (preferences @ self._gate)[:, None]
        last_layers = torch.einsum("pc,cha->pah", codes, self._effective_heads())
        return torch.add(last_layers[..., :-1] @ hidden.T, last_layers[..., -1:])

    def pretrain(self, observations: Tensor) -> None:
        """Start the features as an autoencoder's, which rebuilds the window from a noisy one.

        Args:
            observations: (bars, inputs).
        """
        decoder = nn.Linear(_HIDDEN_UNITS, observations.shape[1])
        parameters = [*self.encoder.parameters(), *decoder.parameters()]
        optimiser = torch.optim.Adam(parameters, _AUTOENCODER_RATE)
        for _ in range(_AUTOENCODER_STEPS):
            clean = observations[torch.randint(len(observations), (_AUTOENCODER_BATCH,))]
            noisy = clean + _AUTOENCODER_NOISE * torch.randn_like(clean)
            rebuilt = decoder(self.encoder(noisy).tanh())
            optimiser.zero_grad()
            nn.functional.mse_loss(rebuilt, clean).backward()  # type: ignore[no-untyped-call]
            optimiser.step()

    def prune(self, amount: float) -> None:
        """Shrink each input's weights together, so that those which only carry noise drop out.

        Args:
            amount: What is taken from the norm of each input's weights, as by a group lasso.
        """
        with torch.no_grad():
            norms = self.encoder.weight.norm(dim=0).clamp(min=1e-12)
            self.encoder.weight.mul_((1 - amount / norms).relu())

    def export(self) -> ConditionedNetwork:
        """Return a copy as plain arrays."""
        lstm = None
        if self.lstm is not None:
            from_input, from_output, bias, second_bias = self.lstm.parameters()
            lstm = as_layer(torch.hstack([from_input, from_output]), bias + second_bias)
        heads = self._effective_heads().detach().double().numpy()
        layers = [as_layer(self.encoder.weight, self.encoder.bias), np.zeros(heads.shape[1:])]
        return ConditionedNetwork(
            base=Network(layers, discrete=False, lstm=lstm),
            embedding=as_layer(self.embedding.weight, self.embedding.bias),
            shifts={len(layers) - 1: heads.reshape(len(heads), -1)},
            gate=self._gate.double().numpy(),
        )

    def _effective_heads(self) -> Tensor:
        # The weights share one budget, so each asset's moves less when there are many.
        return torch.add(self._initial_heads, self.heads, alpha=1 / self._assets)


def _run_in_chunks(lstm: nn.LSTM, features: Tensor) -> Tensor:
    """Short runs side by side, since one long one would take a step for every bar."""
    bars = len(features) - WARM_UP
    padded = nn.functional.pad(features, (0, 0, 0, -bars % _CHUNK_BARS))
    chunks = padded.unfold(0, WARM_UP + _CHUNK_BARS, _CHUNK_BARS).transpose(1, 2).contiguous()
    outputs: Tensor = lstm(chunks)[0]
    return outputs[:, WARM_UP:].reshape(-1, _HIDDEN_UNITS)[:bars]


def _initialise_lstm(lstm: nn.LSTM) -> None:
    """Begin with a few cells as moving averages, and the rest as a delay line of recent inputs.

    From the usual start an LSTM fits the noise long before it learns to recall a given bar.
    """
    from_input, from_output, bias, second_bias = lstm.parameters()
    slow = np.s_[:_SLOW_CELLS]
    quick = np.s_[_SLOW_CELLS:]
    with torch.no_grad():
        from_input.mul_(0.5)
        for parameter in (from_output, bias, second_bias):
            parameter.zero_()
        input_gate, forget_gate, _, output_gate = bias.view(GATES, _HIDDEN_UNITS)
        forget_gate[slow] = torch.linspace(*_SLOW_FORGET_BIASES, _SLOW_CELLS)
        input_gate[slow] = -forget_gate[slow]
        input_gate[quick] = _OPEN_GATE_BIAS
        forget_gate[quick] = -_OPEN_GATE_BIAS
        output_gate[:] = _OPEN_GATE_BIAS
        quick_cells = _HIDDEN_UNITS - _SLOW_CELLS
        _, _, output_to_cell, _ = from_output.view(GATES, _HIDDEN_UNITS, _HIDDEN_UNITS)
        output_to_cell[quick, quick] = nn.init.orthogonal_(torch.empty(quick_cells, quick_cells))
