"""`mofin evaluate`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from mofin.cli.invocation import Invocation, command
from mofin.cli.options.agent import AnyTickers, Features
from mofin.cli.options.choice import ChoiceOptions, Row
from mofin.cli.options.common import Seed, Sources, option
from mofin.cli.options.costs import PANEL, CostOptions
from mofin.cli.options.data import DataOptions
from mofin.cli.options.saved_run import later_prices, opened_run
from mofin.cli.output.backtests import report_backtest


@command
def evaluate(
    agent: Annotated[Path, typer.Argument(metavar="AGENT", help="A folder from `mofin train`.")],
    sources: Sources,
    invocation: Invocation,
    data: DataOptions,
    choice: ChoiceOptions,
    costs: CostOptions,
    row: Row = None,
    delay: Annotated[
        int | None, option(PANEL, "DAYS", "The wait before a trade: the agent's own.")
    ] = None,
    capital: Annotated[
        float | None, typer.Option(help="The cash to start with: the agent's own.")
    ] = None,
    trade_from: Annotated[str | None, typer.Option(metavar="DATE", help="Start here.")] = None,
    features: Features = None,
    any_tickers: AnyTickers = False,
    in_sample: Annotated[
        bool, typer.Option("--in-sample", help="Allow dates that it learnt from.")
    ] = False,
    seed: Seed = 0,
) -> None:
    """Backtest a saved agent on dates it has not seen, by default with its own costs and delay.

    Example: mofin evaluate agent sample:stocks
    """
    out = invocation.out and invocation.out.expanduser()
    if out is not None and any((out / name).exists() for name in ("agent.json", "front.json")):
        raise ValueError(f"{out} holds a run, with its own page. Choose another folder for --out.")
    with opened_run(agent, choice, row, features, data) as run:
        config = run.agent.config
    charged = costs.costs(usual=config.costs)
    run, data, market = later_prices(run, sources, data, invocation.typed)
    if any_tickers:
        run = run.with_tickers(market.tickers)
    result = run.evaluate(
        market,
        costs=charged,
        delay=config.delay if delay is None else delay,
        capital=config.capital if capital is None else capital,
        start=trade_from,
        in_sample=in_sample,
    )
    report_backtest(replace(invocation, data=data, followed_run=agent), market, result)
