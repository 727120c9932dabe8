"""The backtest and the strategy behind each row of a walk-forward frontier."""

from collections.abc import Hashable, Sequence

import pandas as pd

from mofin.backtesting import Backtest, Strategy, pack_backtests, unpack_backtest
from mofin.core import DataError, Note, NoteKind, from_saved
from mofin.pareto import Front

_BACKTESTS_KEY = "backtests"
_STRATEGIES_KEY = "strategies"

CHOOSING_IS_HINDSIGHT = Note(
    "No point saw a later price, but choosing among their realised results is hindsight: expect "
    "less of the one that did best.",
    NoteKind.HINDSIGHT,
)


def attach_rows(front: Front, results: Sequence[Backtest], strategies: Sequence[Strategy]) -> None:
    """Keep each row's backtest and strategy in a front.

    Args:
        front: The front, which is changed.
        results: A backtest for each of its rows.
        strategies: What each of those ran.
    """
    front.attachments[_BACKTESTS_KEY] = pack_backtests(results)
    if results[0].saved_strategy is None:
        front.unsaved[_STRATEGIES_KEY] = list(strategies)


def backtest_of(front: Front, row: "pd.Series | Hashable | None" = None) -> Backtest:
    """Return the full backtest of one point of a walk-forward frontier.

    Args:
        front: What `walk_forward` returned, or the same loaded from a folder.
        row: What `front.choose` gives, or a row's label. The chosen row unless given.
    """
    place = _place_of(front, row)
    result = unpack_backtest(front.attachments[_BACKTESTS_KEY], place)
    result.notes.append(CHOOSING_IS_HINDSIGHT)
    return result


def strategy_of(front: Front, row: "pd.Series | Hashable | None" = None) -> Strategy:
    """Return the strategy of one point of a walk-forward frontier, for `mofin.orders`.

    Args:
        front: What `walk_forward` returned, or the same loaded from a folder.
        row: What `front.choose` gives, or a row's label. The chosen row unless given.
    """
    place = _place_of(front, row)
    if _STRATEGIES_KEY in front.unsaved:
        strategies: list[Strategy] = front.unsaved[_STRATEGIES_KEY]
        return strategies[place]
    result = backtest_of(front, row)
    if result.saved_strategy is None:
        raise DataError(result.why_not_saved)
    strategy: Strategy = from_saved(result.saved_strategy)
    return strategy


def _place_of(front: Front, row: "pd.Series | Hashable | None") -> int:
    if _BACKTESTS_KEY not in front.attachments:
        raise ValueError("This front has no backtests: give one from mofin.portfolio.walk_forward.")
    return front.position_of(front.chosen_solution() if row is None else row)
