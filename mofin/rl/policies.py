"""The networks of the method "direct", in torch. They see the market, and not the account."""

import numpy as np
import torch
from torch import Tensor, nn

from mofin.core import Floats
from mofin.rl.network import WARM_UP, Family, Network

_HIDDEN, _SLOW_CELLS, _EMBEDDING = 32, 8, 4
_CHUNK = 128  # bars that one run of the LSTM is scored on, after its warm-up
_AUTOENCODER_STEPS, _AUTOENCODER_ROWS = 200, 512


class DirectPolicy(nn.Module):
    """Features of the window, perhaps an LSTM, and a last layer that is made from the preference.

    So any number of preferences share one pass over the bars.

    Args:
        sizes: For each objective's sake alone, the size of equal weight to begin with.
        gate: 0 for an objective that is best in cash, and else 1. Positions shrink with the
            preference for the others, so small ones are as well aimed as large ones.
    """

    def __init__(
        self, inputs: int, assets: int, sizes: Floats, gate: Floats, recurrent: bool
    ) -> None:
        super().__init__()
        objectives, self._assets, self._gate = len(gate), assets, torch.as_tensor(gate).float()
        self.features = nn.Linear(inputs, _HIDDEN)
        self.memory = nn.LSTM(_HIDDEN, _HIDDEN, batch_first=True) if recurrent else None
        self.embedding = nn.Linear(objectives, _EMBEDDING)
        nn.init.normal_(self.embedding.weight)
        self.head = nn.Parameter(torch.zeros(objectives + _EMBEDDING, _HIDDEN + 1, self._assets))
        self._start = torch.zeros(self.head.shape)
        self._start[:objectives, -1] = torch.as_tensor(sizes[:, None] / assets)
        if self.memory is not None:
            _start_remembering(self.memory)

    def forward(self, seen: Tensor, shares: Tensor) -> Tensor:
        """Preferences by assets by bars. An LSTM's `seen` begins with WARM_UP earlier bars."""
        hidden = self.features(seen).tanh()
        if self.memory is not None:
            # Short runs side by side, since one long one would take a step for every bar.
            bars = len(seen) - WARM_UP
            padded = nn.functional.pad(hidden, (0, 0, 0, -bars % _CHUNK))
            runs = padded.unfold(0, WARM_UP + _CHUNK, _CHUNK).transpose(1, 2).contiguous()
            hidden = self.memory(runs)[0][:, WARM_UP:].reshape(-1, _HIDDEN)[:bars]
        code = (
            torch.cat([shares, self.embedding(shares).tanh()], dim=1)
            * (shares @ self._gate)[:, None]
        )
        last = torch.einsum("kc,cha->kah", code, self._last_layers())
        return torch.add(last[..., :-1] @ hidden.T, last[..., -1:])

    def pretrain(self, seen: Tensor) -> None:
        """Start the features as an autoencoder's, which rebuilds the window from a noisy one."""
        decoder = nn.Linear(_HIDDEN, seen.shape[1])
        optimiser = torch.optim.Adam([*self.features.parameters(), *decoder.parameters()], 0.01)
        for _ in range(_AUTOENCODER_STEPS):
            rows = seen[torch.randint(len(seen), (_AUTOENCODER_ROWS,))]
            rebuilt = decoder(self.features(rows + 0.3 * torch.randn_like(rows)).tanh())
            optimiser.zero_grad()
            nn.functional.mse_loss(rebuilt, rows).backward()  # type: ignore[no-untyped-call]
            optimiser.step()

    def prune(self, amount: float) -> None:
        """Shrink each input's weights together, so that those which only carry noise drop out."""
        with torch.no_grad():
            sizes = self.features.weight.norm(dim=0).clamp(min=1e-12)
            self.features.weight.mul_((1 - amount / sizes).relu())

    def family(self) -> Family:
        """A copy as plain arrays."""
        memory = None
        if (lstm := self.memory) is not None:
            ih, hh, *biases = lstm.parameters()
            memory = as_layer(torch.hstack([ih, hh]), biases[0] + biases[1])
        last = self._last_layers().detach().double().numpy()
        layers = [as_layer(*self.features.parameters()), np.zeros(last.shape[1:])]
        embedding = as_layer(*self.embedding.parameters())
        shifts, gate = {1: last.reshape(len(last), -1)}, self._gate.double().numpy()
        return Family(Network(layers, False, memory), embedding, shifts, gate)

    def _last_layers(self) -> Tensor:
        # The weights share one budget, so each asset's moves less when there are many.
        return torch.add(self._start, self.head, alpha=1 / self._assets)


def as_layer(weight: Tensor, bias: Tensor) -> Floats:
    """A linear module as `Network` keeps it."""
    return torch.vstack([weight.T, bias]).detach().double().numpy()


def _start_remembering(lstm: nn.LSTM) -> None:
    """Begin with a few cells as moving averages, and the rest passing their contents round.

    From the usual start an LSTM fits the noise long before it learns to recall a given bar.
    """
    from_input, from_output, bias, second_bias = lstm.parameters()
    slow, quick = np.s_[:_SLOW_CELLS], np.s_[_SLOW_CELLS:]
    with torch.no_grad():
        from_input.mul_(0.5)
        for part in (from_output, bias, second_bias):
            part.zero_()
        admit, keep, _, emit = bias.view(4, _HIDDEN)
        keep[slow] = torch.linspace(1, 3.5, _SLOW_CELLS)
        admit[slow], admit[quick], keep[quick], emit[:] = -keep[slow], 3, -3, 3
        turn = nn.init.orthogonal_(torch.empty(2 * [_HIDDEN - _SLOW_CELLS]))
        from_output.view(4, _HIDDEN, _HIDDEN)[2, quick, quick] = turn
