"""Notes on an agent that trades under other rules than it learnt, or hardly trades."""

from mofin.backtesting import Backtest, Costs
from mofin.core import Note, NoteKind
from mofin.rl.agent.outcome import IDLE_EXPOSURE

_NOTABLE_TIME_IN_CASH = 0.1  # of the bars
_CALENDAR_TOLERANCE = 0.5  # relative, in bars a year
_DELAY_OF_ORDERS = 1


def trading_notes(result: Backtest, costs: Costs, delay: int) -> list[str]:
    """Return what to know of a backtest of one agent or of several.

    Args:
        result: The backtest.
        costs: Those that they were trained with.
        delay: The one that they were trained with.
    """
    notes: list[str] = []
    if costs != result.config.costs or delay != result.config.delay:
        text = "The agent was trained with other costs or another delay than these."
        notes.append(Note(text, NoteKind.METHOD))
    exposures = (result.accounts["long"] + result.accounts["short"]) / result.equity
    mean_exposure = exposures.mean()
    time_in_cash = (exposures < IDLE_EXPOSURE).mean()
    if mean_exposure < IDLE_EXPOSURE:
        text = f"Here the agent does next to nothing: it invests {mean_exposure:.2%} on average."
        notes.append(Note(text, NoteKind.EVENT))
    elif time_in_cash > _NOTABLE_TIME_IN_CASH:
        notes.append(Note(f"It was in cash on {time_in_cash:.0%} of the bars.", NoteKind.EVENT))
    return notes


def calendar_notes(trained: float, traded: float) -> list[str]:
    """Return a note if an agent meets bars of another length.

    Args:
        trained: Bars in a year of its training.
        traded: Bars in a year of the market that it meets.
    """
    if abs(trained / traded - 1) > _CALENDAR_TOLERANCE:
        return [Note("The agent was trained on bars of another length than these.", NoteKind.DATA)]
    return []


def delay_notes(delay: int) -> list[str]:
    """Return a note if an agent's orders trade after another delay than it learnt.

    Args:
        delay: The one that it was trained with.
    """
    if delay == _DELAY_OF_ORDERS:
        return []
    text = f"The agent was trained with a delay of {delay}, and these orders have 1."
    return [Note(text, NoteKind.METHOD)]
