"""`mofin data`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from mofin.cli.invocation import Invocation, command
from mofin.cli.options.common import Sources
from mofin.cli.options.data import DataOptions, is_file_name
from mofin.cli.output.documents import json_rows, print_json
from mofin.cli.output.terminal import print_facts, print_page_path, print_table

if TYPE_CHECKING:
    import pandas as pd

    from mofin.market import Market
    from mofin.reporting import Table

_LABELS = {"bars": "Prices", "share": "Share of dates"}
_ROWS_SHOWN = 30
_TITLES = {"read": "How it was read", "coverage": "Coverage", "oddities": "What looks wrong"}


@command
def data(sources: Sources, invocation: Invocation, options: DataOptions) -> None:
    """Show how the prices were understood, and what looks wrong in them."""
    import pandas as pd

    from mofin.core import Note, NoteKind
    from mofin.reporting import Facts, Notes, Page
    from mofin.workflows import save_tables

    # Dates that conflict stop any other command. Here they are listed.
    if options.repeats == "error" and any(map(is_file_name, sources)):
        options = replace(options, repeats="drop")
    if options.units == "error":  # and so are changes of unit
        options = replace(options, units="keep")
    market = options.read(sources)
    frames = {
        "read": _readings(market),
        "coverage": market.coverage(),
        "oddities": market.oddities(),
    }
    facts = {
        "Market": market.summary(),
        "Frequency": market.frequency(),
        "Volumes": "none" if market.volume is None else "yes",
    }
    if market.has_risk_free:
        rates = pd.Series(market.risk_free)
        facts["Risk-free rate"] = f"{rates.mean():.2%} a year, on average over all its dates"
    if market.signals:
        facts["Signals"] = ", ".join(market.signals)
    if market.members is not None:
        counts = market.members.sum(axis=1)
        facts["Members"] = f"{counts.iloc[0]} at the start, and {counts.iloc[-1]} at the end"
    if market.whole_benchmark is not None:
        facts["Benchmark weights"] = market.whole_benchmark.name
    notes = list(market.notes)
    if frames["oddities"].empty:
        notes.append(Note("Nothing looks wrong.", NoteKind.DATA))
    shown = {_TITLES[name]: frame for name, frame in frames.items() if len(frame)}

    def save(folder: Path) -> Path:
        tables = [_table(frame, title, len(frame)) for title, frame in shown.items()]
        finding = _finding(frames["coverage"], frames["oddities"])
        page = Page("Data", facts["Market"], [Facts(facts), Notes(notes), *tables], finding)
        exports = {"prices": market.close, **frames}
        return save_tables(folder, exports, page, invocation.record(market))

    page_path = invocation.save(save)
    if invocation.json:
        rows = {name: json_rows(frame) for name, frame in frames.items()}
        print_json({"facts": facts, "notes": notes, **rows})
        return
    print_facts(facts, notes)
    for title, frame in shown.items():
        print_table(_table(frame, title, _ROWS_SHOWN))
    print_page_path(page_path)


def _finding(coverage: "pd.DataFrame", oddities: "pd.DataFrame") -> str:
    from mofin.core import counted

    complete = int((coverage["share"] == 1).sum())
    text = f"Tickers with a price on every date: {complete:,} of {len(coverage):,}."
    if oddities.empty:
        return f"Nothing looks wrong in these prices. {text}"
    return f"These prices have {counted(len(oddities), 'thing')} to check, listed below. {text}"


def _table(frame: "pd.DataFrame", title: str, most_rows: int) -> "Table":
    from mofin.core import capitalised
    from mofin.objectives import FRACTION, PRICE
    from mofin.reporting import table_of

    left_out = len(frame) - most_rows
    caption = f"And {left_out:,} more." if left_out > 0 else ""
    units = {"share": FRACTION, "first price": PRICE, "last price": PRICE}
    table = table_of(frame.head(most_rows), title, units, caption)
    return replace(table, header=[_LABELS.get(name, capitalised(name)) for name in table.header])


def _readings(market: "Market") -> "pd.DataFrame":
    """A row per file, with how it was understood."""
    import pandas as pd

    rows = []
    for reading in market.readings:
        facts = {name.lower(): fact for name, fact in reading.facts.items()}
        rows.append({"source": reading.source, **facts})
    return pd.DataFrame(rows).fillna("")
