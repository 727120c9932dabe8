"""A small LSTM with scikit-learn's interface. This needs the extra `rl`."""

from typing import Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin

from mofin.core import Floats

_BATCH = 512


class LSTMRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Reads each row as a sequence, oldest first. It starts from predicting the mean."""

    def __init__(self, cells: int = 16, updates: int = 150, random_state: int = 0) -> None:
        self.cells, self.updates, self.random_state = cells, updates, random_state

    def fit(self, inputs: Floats, targets: Floats) -> Self:
        """Minimise the squared error."""
        rows = torch.tensor(inputs, dtype=torch.float32)
        wanted = torch.tensor(targets, dtype=torch.float32).reshape(len(rows), -1)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.random_state)
            self.memory_ = torch.nn.LSTM(1, self.cells, batch_first=True)
            self.head_ = torch.nn.Linear(self.cells, wanted.shape[1])
            self.head_.weight.data[:], self.head_.bias.data[:] = 0, wanted.mean(dim=0)
            optimiser = torch.optim.AdamW([*self.memory_.parameters(), *self.head_.parameters()])
            for update in range(self.updates):
                batch = torch.randint(len(rows), (_BATCH,))
                optimiser.param_groups[0]["lr"] = 0.02 * (1 - update / self.updates)
                optimiser.zero_grad()
                loss = torch.nn.functional.mse_loss(self._outputs(rows[batch]), wanted[batch])
                loss.backward()  # type: ignore[no-untyped-call]
                optimiser.step()
        return self

    def predict(self, inputs: Floats) -> Floats:
        """A row of predictions for each row of inputs."""
        with torch.no_grad():
            return np.asarray(self._outputs(torch.tensor(inputs, dtype=torch.float32)), float)

    def _outputs(self, rows: torch.Tensor) -> torch.Tensor:
        outputs: torch.Tensor = self.head_(self.memory_(rows[..., None])[0][:, -1])
        return outputs
