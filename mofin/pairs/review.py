"""What a trader adds to its finished backtest: its records, facts and notes."""

from collections.abc import Sequence

from mofin.backtesting import Backtest
from mofin.core import Note, NoteKind, bars_in_words, counted, in_calendar_words, prefixed
from mofin.pairs.recording import records_of
from mofin.pairs.results import PairsBacktest
from mofin.pairs.trading.policy import TradingConfig, TradingLog
from mofin.pareto import Axis

_MAX_WINDOW_NOTES = 3


def reviewed(
    result: Backtest, log: TradingLog, config: TradingConfig, axes: Sequence[Axis]
) -> PairsBacktest:
    """Return a backtest that knows its baskets.

    Args:
        result: As the engine left it.
        log: What the trader's policies kept.
        config: How they traded.
        axes: The objectives of any fronts that the baskets were chosen from.
    """
    records = records_of(log, config.rule, axes)
    records.write(result)
    result.notes += _window_notes(list(dict.fromkeys(log.notes)))
    if log.unprofitable_signals and result.fills.empty:
        text = (
            f"It passed over {counted(log.unprofitable_signals, 'signal')} whose expected gain was "
            "too small for the costs. min_gain=0 takes every signal."
        )
        result.notes.append(Note(text, NoteKind.METHOD))
    result.facts["Rules"] = in_calendar_words(config.rule.describe(), result.periods_per_year)
    result.facts["Sizes"] = config.sizing.describe()
    if config.limits:
        result.facts["Limits"] = config.limits.describe()
    if config.overlap > 1 or not config.close_at_end:
        ending = "closed when it ends" if config.close_at_end else "left to reach their exits"
        length = bars_in_words(config.bars, result.periods_per_year)
        result.facts["Windows"] = (
            f"{config.overlap} at once, of {length} each, with positions {ending}"
        )
    if len(result.fills):
        level = result.break_even_bps
        result.facts["Breaks even"] = (
            f"at {level:.1f} bp a trade" if level > 0 else "never: it lost before trading costs"
        )
    baskets = records.baskets
    if tested := baskets["p_value"].count():
        result.facts["Significant"] = (
            f"{baskets['significant'].sum()} of {counted(len(baskets), 'basket')}, {tested} of "
            "which were tested"
        )
    return PairsBacktest.like(result)


def _window_notes(notes: list[str]) -> list[Note]:
    """Return the first few notes of a run's windows, and where to find the rest."""
    shown = [prefixed("In some windows: ", note) for note in notes[:_MAX_WINDOW_NOTES]]
    hidden = len(notes) - len(shown)
    if hidden:
        text = f"And {hidden} more such notes, in records['notes']."
        shown.append(Note(text, NoteKind.EXCLUSION))
    return shown
