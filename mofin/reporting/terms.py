"""What people read in place of a figure's name: "CVaR 95%, daily" for `cvar`."""

from dataclasses import dataclass
from typing import Protocol

from mofin.core import capitalised
from mofin.objectives import NO_UNIT, Unit, Wording, as_unit, built_in_wording
from mofin.reporting.glossary import GLOSSARY
from mofin.reporting.numbers import format_value

_SURNAMES = ("Sharpe", "Sortino", "Calmar", "Gini")


@dataclass(frozen=True)
class Term:
    """A figure as it is shown to people.

    Attributes:
        label: A few words with its unit, for the head of a column or an axis.
        explanation: One plain sentence, or nothing for a user's own figure that has no definition.
        unit: What `format_value` takes. Its text has days or weeks in place of bars.
        noun: The figure's name within a sentence, with no unit: "return" or "CVaR 95%".
    """

    label: str
    explanation: str
    unit: Unit
    noun: str = ""

    def qualified(self, word: str) -> str:
        """Return the label after a word, as in "Expected return, yearly".

        Args:
            word: Such as "expected" or "holdout". With none, the label is as it was.
        """
        if not word:
            return self.label
        return f"{capitalised(word)} {self.noun}{self.label[len(self.noun) :]}"

    def amount(self, value: float) -> str:
        """Return a value for a sentence, with the time that it is for: "2.64% a day".

        Args:
            value: In the figure's unit.
        """
        span = self.unit.label.removeprefix("%") if self.unit.label.startswith("%") else ""
        return format_value(float(value), self.unit) + span


class _Measure(Protocol):
    """An objective, or a front's record of one."""

    @property
    def name(self) -> str: ...
    @property
    def unit(self) -> Unit: ...
    @property
    def definition(self) -> str: ...


def term_for(
    name: str,
    periods_per_year: float | None = None,
    *,
    unit: Unit | None = None,
    definition: str = "",
) -> Term:
    """Return the words for an objective, a backtest's metric or a common column of details.

    A name of the user's own is its own label, exactly as it was typed.

    Args:
        name: Such as "cvar:0.99", "cagr" or "q_value".
        periods_per_year: The market's bars in a year, which tell "daily" from "weekly".
        unit: The figure's unit in this result, which tells a holding period from one bar and a
            year's turnover from one trade's. Its usual one unless given.
        definition: The result's definition of it, which tells a user's own figure from a
            built-in one of the same name.

    Example:
        >>> term_for("cvar:0.99", 252).label
        'CVaR 99%, daily'
    """
    name = str(name)
    unit = None if unit is None else as_unit(unit)
    wording = built_in_wording(name, periods_per_year, unit, definition)
    if wording is None and not definition:
        wording = _from_glossary(name, unit)
    if wording is None:
        return own_term(name, periods_per_year, unit=unit or NO_UNIT, definition=definition)
    span = wording.unit.span(periods_per_year)
    label = f"{wording.title}, {span}" if span else wording.title
    shown_unit = wording.unit.on_bars_of(periods_per_year)
    return Term(label, f"{wording.meaning}.", shown_unit, _within_a_sentence(wording.title))


def term_of(objective: _Measure, periods_per_year: float | None = None) -> Term:
    """Return the words for an objective that is at hand, or for an axis of a front.

    Args:
        objective: A built-in one or a user's own.
        periods_per_year: The market's bars in a year, or None if that is not known.
    """
    name, unit, definition = objective.name, objective.unit, objective.definition
    # A built-in objective has a definition. A backtest's metric has none, but has its own unit.
    is_metric = name in GLOSSARY and unit == GLOSSARY[name].unit != NO_UNIT
    if not (definition or is_metric):
        return own_term(name, periods_per_year, unit=unit)
    return term_for(name, periods_per_year, unit=unit, definition=definition)


def own_term(
    name: str, periods_per_year: float | None, *, unit: Unit = NO_UNIT, definition: str = ""
) -> Term:
    """Return the term for a figure that is known to be a user's own, whatever its name.

    Args:
        name: Its label.
        periods_per_year: The market's bars in a year.
        unit: Its unit.
        definition: Its explanation.
    """
    return Term(name, definition, unit.on_bars_of(periods_per_year), name)


def _within_a_sentence(title: str) -> str:
    first_word = title.partition(" ")[0]
    is_plain_word = first_word[1:].islower() and first_word not in _SURNAMES
    return title[0].lower() + title[1:] if is_plain_word else title


def _from_glossary(name: str, unit: Unit | None) -> Wording | None:
    entry = GLOSSARY.get(name)
    if entry is None or (unit is not None and unit.notation is not entry.unit.notation):
        return None
    return entry if unit is None else entry._replace(unit=unit)
