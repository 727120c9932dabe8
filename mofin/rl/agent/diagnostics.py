"""Notes on an agent that trades under other rules than it learnt, or hardly trades."""

import numpy as np
import pandas as pd

from mofin.backtesting import Backtest, Costs
from mofin.core import DataError, Note, NoteKind, bar_size, listing
from mofin.market import Market
from mofin.rl.agent.outcome import IDLE_EXPOSURE
from mofin.rl.envs.features import FeatureFunction
from mofin.rl.inputs.statistics import LONG_HALF_LIFE

_NOTABLE_TIME_IN_CASH = 0.1  # of the bars
_MOST_CALENDAR_RATIO = 1.6  # of bars a year: daily bars may have five days a week, or seven
_DELAY_OF_ORDERS = 1
_ENOUGH_HISTORY = 3 * LONG_HALF_LIFE


def trading_notes(result: Backtest, costs: Costs, delay: int, capital: float) -> list[str]:
    """Return what to know of a backtest of one agent or of several.

    Args:
        result: The backtest.
        costs: Those that they were trained with.
        delay: The one that they were trained with.
        capital: The size of their accounts in training.
    """
    notes: list[str] = []
    if costs != result.config.costs or delay != result.config.delay:
        text = "The agent was trained with other costs or another delay than these."
        notes.append(Note(text, NoteKind.METHOD))
    if costs.has_impact and capital != result.config.capital:
        text = (
            f"The agent learnt the market impact of an account of {capital:,.0f}, and this one "
            f"has {result.config.capital:,.0f}."
        )
        notes.append(Note(text, NoteKind.METHOD))
    exposures = (result.accounts["long"] + result.accounts["short"]) / result.equity
    mean_exposure = exposures.mean()
    time_in_cash = (exposures < IDLE_EXPOSURE).mean()
    if mean_exposure < IDLE_EXPOSURE:
        text = f"Here the agent does next to nothing: it invests {mean_exposure:.2%} on average."
        notes.append(Note(text, NoteKind.EVENT))
    elif time_in_cash > _NOTABLE_TIME_IN_CASH:
        notes.append(Note(f"It was in cash {time_in_cash:.0%} of the time.", NoteKind.EVENT))
    return notes


def check_bar_size(trained: float, traded: float) -> None:
    """Refuse bars of another length than an agent learnt from.

    Args:
        trained: Bars in a year of its training.
        traded: Bars in a year of the market that it meets.
    """
    if max(trained / traded, traded / trained) > _MOST_CALENDAR_RATIO:
        raise DataError(
            f"The agent was trained on bars of another length than these: {trained:,.0f} a year, "
            f"and not {traded:,.0f}. Give it bars like those, or train an agent on these."
        )


def delay_notes(delay: int) -> list[str]:
    """Return a note if an agent's orders trade after another delay than it learnt.

    Args:
        delay: The one that it was trained with.
    """
    if delay == _DELAY_OF_ORDERS:
        return []
    text = f"The agent was trained with a delay of {delay}, and these orders have 1."
    return [Note(text, NoteKind.METHOD)]


def history_notes(market: Market, first_trained: pd.Timestamp) -> list[str]:
    """Return a note if a shared policy is given less history than its inputs look back over.

    Args:
        market: The prices that its orders come from.
        first_trained: The first date of its training.
    """
    if len(market) >= _ENOUGH_HISTORY or market.dates[0].date() <= first_trained.date():
        return []
    needed = bar_size(market.periods_per_year).counted(_ENOUGH_HISTORY)
    text = (
        f"The agent's inputs look back over some {needed}, and these prices have "
        f"{len(market)}. With more history, its orders would be nearer to its backtest's."
    )
    return [Note(text, NoteKind.METHOD)]


def leak_notes(function: FeatureFunction | None, market: Market) -> list[str]:
    """Return a note if features change when later bars are taken away.

    Args:
        function: From a market to its features, or None if there is none.
        market: What the agent learns from.
    """
    if function is None:
        return []
    early = pd.DataFrame(function(market.bars(0, len(market) // 2)))
    whole = pd.DataFrame(function(market)).reindex_like(early)
    is_same = np.isclose(early.to_numpy(float), whole.to_numpy(float), atol=0, equal_nan=True)
    leaking = early.columns[np.flatnonzero(~is_same.all(axis=0))]
    if leaking.empty:
        return []
    text = f"The features look ahead: later prices change {listing(leaking)}. Trust no result."
    return [Note(text, NoteKind.HINDSIGHT)]
