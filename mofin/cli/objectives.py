"""`mofin objectives`."""

from mofin.cli import options, output


def objectives(json: options.Json = False) -> None:
    """List every objective, with its direction, unit and definition."""
    from mofin.objectives import VOCABULARY
    from mofin.reporting import Table

    entries, rows = [], []
    for name, kind in VOCABULARY.items():
        entry = {key: getattr(kind, key) for key in ("name", "direction", "unit", "definition")}
        typed, definition = name, kind.definition
        if parameter := kind.parameter:
            entry["parameter"] = {"name": parameter.name, "default": parameter.default}
            typed += f"[:{parameter.name}]"
            definition += f"; {parameter.name} {parameter.default:g} unless given"
        entries.append(entry)
        rows.append([typed, kind.direction, kind.unit, definition])
    if json:
        output.say_json(entries)
    else:
        caption = "Use two to ten at once, as in --objectives return,cvar:0.99,skewness."
        header = ["objective", "aim", "unit", "definition"]
        output.say_table(Table("", header, rows, caption, words=range(4)))
