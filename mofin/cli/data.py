"""`mofin data`."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from mofin.cli import options, output
from mofin.cli.runs import save_run
from mofin.cli.sources import DataOptions

if TYPE_CHECKING:
    import pandas as pd

    from mofin.market import Market

_ROWS_SHOWN = 30


@options.grouped
def data(
    sources: options.Sources,
    given: DataOptions,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Show how the prices were understood, and what looks wrong in them."""
    import pandas as pd

    from mofin.core import store
    from mofin.reporting import Block, Facts, Notes, Page, table_of

    # Dates that conflict stop any other command. Here they are listed.
    market = replace(given, repeats="drop" if given.repeats == "error" else given.repeats).read(
        sources
    )
    read = [
        {"source": x.source, **{k.lower(): v for k, v in x.facts.items()}} for x in market.readings
    ]
    frames = {
        "read": pd.DataFrame(read).fillna(""),
        "coverage": _coverage(market),
        "oddities": market.oddities(),
    }
    facts = {"Market": repr(market).removeprefix("Market(")[:-1], "Frequency": _frequency(market)}
    facts["Volumes"] = "none" if market.volume is None else "yes"
    notes = [*market.notes, *["Nothing looks wrong."] * frames["oddities"].empty]
    titles = {"read": "How it was read", "coverage": "Coverage", "oddities": "What looks wrong"}
    shown = {titles[name]: x for name, x in frames.items() if len(x)}
    units, page = {"share": "fraction"}, None
    if out is not None:
        blocks: list[Block] = [
            Facts(facts),
            Notes(notes),
            *(table_of(x, name, units) for name, x in shown.items()),
        ]
        files = store.csv_files({"prices": market.close, **frames})
        arguments = {"sources": sources, "seed": 0} | asdict(given)
        page = save_run(
            out, "data", arguments, market, Page("Data", facts["Market"], blocks), files
        )
    if json:
        output.say_json(
            {"facts": facts, "notes": notes} | {x: output.records(y) for x, y in frames.items()}
        )
        return
    output.say_facts(facts, notes)
    for title, frame in shown.items():
        rest = f"And {len(frame) - _ROWS_SHOWN:,} more." if len(frame) > _ROWS_SHOWN else ""
        output.say_table(table_of(frame.head(_ROWS_SHOWN), title, units, rest))
    output.say_page(page)


def _coverage(market: "Market") -> "pd.DataFrame":
    """A row per ticker, the least complete first."""
    import pandas as pd

    close = market.close
    priced = close.notna()
    table = pd.DataFrame(
        {
            "bars": priced.sum(),
            "share": priced.mean(),
            "holes": (close.ffill().notna() & close.bfill().notna() & ~priced).sum(),
            "first": priced.idxmax().astype(object).where(priced.any(), None),
            "last": priced[::-1].idxmax().astype(object).where(priced.any(), None),
            "first price": close.bfill().iloc[0],
            "last price": close.ffill().iloc[-1],
        }
    )
    return table.sort_values("bars", kind="stable").reset_index()


def _frequency(market: "Market") -> str:
    if len(market) < 2:
        return "one bar"
    step = market.dates.to_series().diff().median()
    usual = f"{step.days}-day" if step.days else f"{step.total_seconds() / 60:g}-minute"
    names = {252: "daily", 365: "daily, all week", 52: "weekly", 12: "monthly", 4: "quarterly"}
    count = round(market.periods_per_year)
    return f"{names.get(count, usual)} bars, {count:,} a year"
