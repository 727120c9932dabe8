"""A small LSTM with scikit-learn's interface. This needs the extra `rl`."""

from typing import Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin

from mofin.core import Floats

_BATCH_SIZE = 512
_FIRST_LEARNING_RATE = 0.02  # it falls in a straight line to zero


class LSTMRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Reads each row as a sequence, oldest first. It starts from predicting the mean.

    Args:
        cells: The size of its hidden state.
        updates: The steps of gradient descent.
        random_state: The same seed gives the same fit.
        signals: How many of a row's values, the last, are signals. Each step sees them all.
    """

    def __init__(
        self, cells: int = 16, updates: int = 150, random_state: int = 0, signals: int = 0
    ) -> None:
        self.cells = cells
        self.updates = updates
        self.random_state = random_state
        self.signals = signals

    def fit(self, inputs: Floats, targets: Floats) -> Self:
        """Return itself, fitted to minimise the squared error.

        Args:
            inputs: (rows, lags)
            targets: (rows, periods), or (rows,) for one period.
        """
        sequences = torch.tensor(inputs, dtype=torch.float32)
        outputs = torch.tensor(targets, dtype=torch.float32).reshape(len(sequences), -1)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.random_state)
            self.lstm_ = torch.nn.LSTM(1 + self.signals, self.cells, batch_first=True)
            self.head_ = torch.nn.Linear(self.cells, outputs.shape[1])
            self.head_.weight.data[:] = 0
            self.head_.bias.data[:] = outputs.mean(dim=0)
            optimizer = torch.optim.AdamW([*self.lstm_.parameters(), *self.head_.parameters()])
            for update in range(self.updates):
                rows = torch.randint(len(sequences), (_BATCH_SIZE,))
                optimizer.param_groups[0]["lr"] = _FIRST_LEARNING_RATE * (1 - update / self.updates)
                optimizer.zero_grad()
                loss = torch.nn.functional.mse_loss(self._forward(sequences[rows]), outputs[rows])
                loss.backward()  # type: ignore[no-untyped-call]
                optimizer.step()
        return self

    def predict(self, inputs: Floats) -> Floats:
        """Return the predictions: (rows, periods).

        Args:
            inputs: (rows, lags)
        """
        with torch.no_grad():
            return np.asarray(self._forward(torch.tensor(inputs, dtype=torch.float32)), float)

    def _forward(self, sequences: torch.Tensor) -> torch.Tensor:
        lags = sequences.shape[1] - self.signals
        signals = sequences[:, None, lags:].expand(-1, lags, -1)
        hidden_states, _ = self.lstm_(torch.cat([sequences[:, :lags, None], signals], dim=2))
        outputs: torch.Tensor = self.head_(hidden_states[:, -1])
        return outputs
