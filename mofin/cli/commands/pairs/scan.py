"""`mofin pairs scan`."""

from typing import Annotated

import typer

import mofin
from mofin.cli.invocation import Invocation, command
from mofin.cli.options.baskets import CostBps, Groups, groups_in
from mofin.cli.options.common import Seed, Sources
from mofin.cli.options.data import DataOptions
from mofin.cli.output.documents import json_rows, print_json
from mofin.cli.output.terminal import print_facts, print_page_path, print_table, shows_progress


@command
def scan(
    sources: Sources,
    invocation: Invocation,
    data: DataOptions,
    groups: Groups = None,
    lags: Annotated[int | None, typer.Option(help="Lags in the test; by AIC unless given.")] = None,
    resamples: Annotated[
        int, typer.Option(help="Random markets behind the q-values. 0 is quicker, and gives none.")
    ] = 19,
    cost_bps: CostBps = 5.0,
    top: Annotated[int, typer.Option(min=1, help="How many pairs to print.")] = 15,
    seed: Seed = 0,
) -> None:
    """Test every pair for cointegration."""
    from mofin.pairs import scan_facts, scan_page, scan_table
    from mofin.workflows import save_tables

    group_of_ticker = groups_in(groups)
    market = data.market(sources)
    pairs = mofin.pairs.scan(
        market,
        groups=group_of_ticker,
        lags=lags,
        resamples=resamples,
        costs=mofin.Costs(0, cost_bps),
        seed=seed,
        progress=shows_progress(),
    )

    facts, notes = scan_facts(pairs)
    page_path = invocation.save(
        lambda folder: save_tables(
            folder, {"pairs": pairs}, scan_page(pairs, market), invocation.record(market)
        )
    )
    if invocation.json:
        print_json({"facts": facts, "notes": notes, "pairs": json_rows(pairs.head(top))})
        return
    print_facts(facts, notes)
    print_table(scan_table(pairs, top))
    print_page_path(page_path)
