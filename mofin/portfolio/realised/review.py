"""How much of a realised frontier could be luck, and its finding in plain sentences."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mofin.backtesting import EQUAL_WEIGHT, block_resamples, luck_clause
from mofin.core import Floats
from mofin.objectives import BaseObjective
from mofin.pareto import Review
from mofin.portfolio.realised.scoring import Accounts, on_returns
from mofin.reporting import format_value, term_of

_LEVEL = 0.95
_RESAMPLES = 500
_FEWEST_PERIODS = 20  # resamples of fewer vary too little to say what luck could do
_MOST_DESCRIBED = 2  # objectives


def review_of(
    objectives: Sequence[BaseObjective],
    accounts: Accounts,
    scores: pd.DataFrame,
    promised: pd.DataFrame,
    baselines: pd.DataFrame,
    horizon: int,
    seed: int,
) -> Review:
    """Return block-bootstrap intervals of a front's realised scores, and its finding.

    Args:
        objectives: Those of the columns.
        accounts: The returns of its rows. All get the same resampled bars, so draws are paired.
        scores: What they earned, points by objectives.
        promised: What was promised of them.
        baselines: What the baselines earned.
        horizon: The holding period in bars, which the blocks must span.
        seed: The same seed gives the same intervals.
    """
    rng = np.random.default_rng(seed)
    bars = accounts.returns.shape[1]
    draws = np.array(
        [
            accounts.on_bars(block_resamples(bars, 1, rng, horizon)[0]).scores(objectives)
            for _ in range(_RESAMPLES)
        ]
    )
    draws[:, scores.isna().to_numpy()] = np.nan
    if bars < _FEWEST_PERIODS * horizon:
        draws[:] = np.nan
    low, high = _interval(draws)

    described = [column for column, each in enumerate(objectives) if on_returns(each) is not None]
    described = described[:_MOST_DESCRIBED]
    sentences = [
        _on_tradeoff(
            objectives[column], scores.iloc[:, column], promised.iloc[:, column], draws[..., column]
        )
        for column in described
    ]
    sentences.append(_on_promises([objectives[column] for column in described], scores, promised))
    sentences += [_on_baseline(objectives, scores, row) for _, row in baselines.iterrows()]
    return Review(
        low=pd.DataFrame(low, scores.index, scores.columns),
        high=pd.DataFrame(high, scores.index, scores.columns),
        level=_LEVEL,
        finding=" ".join(filter(None, sentences)) or "No point has scores to compare.",
    )


def _interval(draws: Floats) -> Floats:
    """The low and the high end over the first axis: (2, ...)."""
    return np.asarray(np.quantile(draws, [(1 - _LEVEL) / 2, (1 + _LEVEL) / 2], axis=0))


def _on_tradeoff(
    objective: BaseObjective, realised: pd.Series, promised: pd.Series, draws: Floats
) -> str:
    """Whether the difference between the two ends was real. Draws are (resamples, points)."""
    promised = promised.where(realised.notna())
    if not promised.max() > promised.min():
        return ""
    least = int(promised.argmin())
    most = int(promised.argmax())
    low, high = _interval(draws[:, most] - draws[:, least]).tolist()

    def span(first: float, last: float) -> str:
        return " to ".join(format_value(float(value), objective.unit) for value in (first, last))

    text = (
        f"From point {promised.index[least]} to point {promised.index[most]}, "
        f"{term_of(objective).noun} was promised to rise from "
        f"{span(*promised.iloc[[least, most]])} and went from "
        f"{span(*realised.iloc[[least, most]])}"
    )
    if np.isnan(low):
        return f"{text}."
    return f"{text}, a change {luck_clause(low, high)} ({_LEVEL:.0%} interval: {span(low, high)})."


def _on_promises(
    objectives: Sequence[BaseObjective], scores: pd.DataFrame, promised: pd.DataFrame
) -> str:
    counts = []
    for objective in objectives:
        shortfall = objective.sign * (scores[objective.name] - promised[objective.name]).dropna()
        if len(shortfall):
            counts.append(f"{term_of(objective).noun} at {(shortfall <= 0).sum()}")
    if not counts:
        return ""
    return f"The promise was kept for {', and for '.join(counts)} of the {len(scores)} points."


def _on_baseline(
    objectives: Sequence[BaseObjective], scores: pd.DataFrame, baseline: pd.Series
) -> str:
    if baseline.isna().any():
        return ""
    name = "Equal weight" if baseline.name == EQUAL_WEIGHT else baseline.name
    signs = [objective.sign for objective in objectives]
    excess_losses = (scores.to_numpy() - baseline.to_numpy()) * signs
    better = int((excess_losses < 0).all(axis=1).sum())
    worse = int((excess_losses > 0).all(axis=1).sum())
    where = "both" if len(objectives) == 2 else "all"
    return (
        f"{name} beat {worse or 'none'} of them in {where} objectives, and lost to "
        f"{better or 'none'} in {where}."
    )
