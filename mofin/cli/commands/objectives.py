"""`mofin objectives`."""

from typing import TYPE_CHECKING, Any

from mofin.cli.invocation import command
from mofin.cli.options.common import Json
from mofin.cli.output.documents import print_json
from mofin.cli.output.terminal import print_table

if TYPE_CHECKING:
    from mofin.objectives import BaseObjective


@command
def objectives(json: Json = False) -> None:
    """List every objective, with the name to type for it and what it means."""
    from mofin.objectives import VOCABULARY
    from mofin.reporting import Table

    if json:
        print_json([_json_entry(objective) for objective in VOCABULARY.values()])
        return
    header = ["Name to type", "Better", "What it is"]
    rows = [_row(name, objective) for name, objective in VOCABULARY.items()]
    caption = (
        "Use two to ten at once, as in --objectives return,cvar:0.99,skewness. Daily figures are "
        "weekly on weekly prices, and so on."
    )
    print_table(Table("", header, rows, caption, words=range(len(header))))


def _json_entry(objective: "type[BaseObjective]") -> dict[str, Any]:
    entry: dict[str, Any] = {
        "name": objective.name,
        "direction": objective.direction,
        "unit": objective.unit,
        "definition": objective.definition,
    }
    if parameter := objective.parameter:
        entry["parameter"] = {"name": parameter.name, "default": parameter.default}
    return entry


def _row(name: str, objective: "type[BaseObjective]") -> list[str]:
    from mofin.market import TRADING_DAYS
    from mofin.reporting import term_for

    term = term_for(name, TRADING_DAYS)
    text = f"{term.label}. {term.explanation}"
    if objective.measures_spreads:
        text += " For pairs."
    if parameter := objective.parameter:
        name += f"[:{parameter.name}]"
        text += f" Default {parameter.name}: {parameter.default:g}."
    return [name, "lower" if objective.direction == "min" else "higher", text]
