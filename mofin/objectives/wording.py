"""A built-in objective's title and meaning, filled in for its setting and its span of time."""

import re
from typing import NamedTuple

from mofin.core import bar_size, bars_in_words
from mofin.objectives.base import BaseObjective
from mofin.objectives.units import Unit
from mofin.objectives.vocabulary import get_objective

# What `OverHorizon` adds to a definition. Saved results have the horizon nowhere else.
_HORIZON = re.compile(r"; a bar here is (\d+), held without rebalancing")
_SETTING = re.compile(r"^ \([^)]*\)")


class Wording(NamedTuple):
    """A figure's words.

    Attributes:
        title: Its name for people, to which a label adds the span of time in its unit.
        unit: The unit of its values.
        meaning: One plain sentence, without its full stop.
    """

    title: str
    unit: Unit
    meaning: str


def built_in_wording(
    name: str, periods_per_year: float | None, unit: Unit | None = None, definition: str = ""
) -> Wording | None:
    """Return the words for a built-in objective, or None if this is not one.

    Args:
        name: With any parameter, as in "cvar:0.99".
        periods_per_year: The market's bars in a year, or None if that is not known.
        unit: Its unit in some result, if that is not its usual one.
        definition: Its definition in that result. A user's objective of the same name has another.
    """
    try:
        objective = get_objective(name)
    except ValueError:
        return None
    qualifier = _qualifier(objective, definition)
    if qualifier is None:
        return None
    unit = objective.unit if unit is None else unit

    bars = unit.bars
    if horizon := _HORIZON.search(qualifier):
        bars = int(horizon[1])
        held = f", from returns over {bars_in_words(bars, periods_per_year)}"
        qualifier = qualifier.replace(horizon[0], "" if bars == unit.bars else held)
    blanks = _setting_words(objective) | _span_words(bars, unit, periods_per_year)
    title = objective.title.format_map(blanks) + _unusual_setting(objective)
    return Wording(title, unit, objective.meaning.format_map(blanks) + qualifier)


def _qualifier(objective: BaseObjective, definition: str) -> str | None:
    """What a definition adds to the built-in's own, or None if it defines something else."""
    if not definition:
        return ""
    definition = definition.replace("\N{MINUS SIGN}", "-")  # as format version 1 has it
    for form in (objective, objective.for_account()):
        if definition.startswith(type(form).definition):
            return _SETTING.sub("", definition.removeprefix(type(form).definition))
    return None


def _setting_words(objective: BaseObjective) -> dict[str, str]:
    if objective.parameter is None:
        return {}
    setting = objective.setting
    return {
        "setting": f"{setting:g}",
        "level": f"{100 * setting:g}%",
        "tail": f"{100 * (1 - setting):g}%",
    }


def _unusual_setting(objective: BaseObjective) -> str:
    """A setting that the title leaves out, so that no two objectives share a label."""
    if objective.parameter is None or "{" in objective.title:
        return ""
    is_typed = objective.name.removeprefix("min:").removeprefix("max:").count(":")
    return f" ({objective.parameter.name} {objective.setting:g})" if is_typed else ""


def _span_words(bars: int, unit: Unit, periods_per_year: float | None) -> dict[str, str]:
    if unit.is_per_period:
        return {"span": "a period", "spans": "periods"}
    size = bar_size(periods_per_year)
    spans = f"{size.noun}s" if bars == 1 else f"stretches of {size.counted(bars)}"
    return {"span": bars_in_words(bars, periods_per_year), "spans": spans}
