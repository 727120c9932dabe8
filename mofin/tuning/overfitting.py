"""How much of the best trials' record could be luck, given how many were tried."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mofin.backtesting import deflated_sharpes, overfitting_probability
from mofin.tuning.trial import Trial

_FEWEST_BARS = 4


@dataclass(frozen=True, eq=False)
class Overfitting:
    """Measures of luck over the trials that gave backtests, on the bars that all of them cover.

    Attributes:
        returns: The returns on those bars, with a column for each trial's number: (bars, trials).
        deflated_sharpes: By trial number, the confidence that its Sharpe ratio beats the highest
            that luck would give among all the trials.
        probability: The probability of backtest overfitting, or None with only one backtest.
        dates_differ: Whether some trial has bars that were left out.
    """

    returns: pd.DataFrame
    deflated_sharpes: dict[int, float]
    probability: float | None
    dates_differ: bool


def measure_overfitting(trials: Sequence[Trial]) -> Overfitting | None:
    """Return the measures, or None if the trials share too few bars.

    Args:
        trials: Every trial, in order. Those that failed count as attempts too. At least one must
            have returns.
    """
    all_returns = _returns_by_trial(trials)
    returns = all_returns.dropna()
    if len(returns) < _FEWEST_BARS:
        return None
    numbers = [int(number) for number in returns.columns]
    risk_free = np.array([trials[number].risk_free_per_bar for number in numbers])
    excess = returns.to_numpy().T - risk_free[:, None]
    return Overfitting(
        returns=returns,
        deflated_sharpes=dict(zip(numbers, deflated_sharpes(excess, len(trials)), strict=True)),
        probability=overfitting_probability(excess) if len(numbers) > 1 else None,
        dates_differ=len(returns) < len(all_returns),
    )


def _returns_by_trial(trials: Sequence[Trial]) -> pd.DataFrame:
    """Return a column for each trial with returns, NaN outside its dates: (bars, trials)."""
    series = {
        number: trial.returns for number, trial in enumerate(trials) if trial.returns is not None
    }
    table = pd.concat(series, axis=1, sort=True)
    for number, returns in series.items():
        if trials[number].ruined:  # its early end must not cut the others short
            table.loc[table.index > returns.index[-1], number] = 0.0
    return table
