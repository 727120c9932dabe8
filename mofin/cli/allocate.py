"""`mofin allocate`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import mofin
from mofin.cli import options
from mofin.cli.finishing import finish_backtest
from mofin.cli.sources import DataOptions
from mofin.cli.trading import TradingOptions

if TYPE_CHECKING:
    import pandas as pd

    from mofin.market import Market

# The data options that mean something when every source is a saved backtest.
_FOR_BACKTESTS = ("start", "end", "risk_free", "benchmark", "periods_per_year")


@options.grouped
def allocate(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE",
            help="Folders of saved backtests, tickers, files, a folder or sample:stocks.",
        ),
    ],
    data: DataOptions,
    trading: TradingOptions,
    method: Annotated[str, typer.Option(help="ogde, lp, contextual or ucb.")] = "ogde",
    feedback: Annotated[
        str, typer.Option(help="full sees every arm at each bar; bandit sees one.")
    ] = "full",
    step: Annotated[float, typer.Option(help="A factor on how fast ogde moves.")] = 1.0,
    gini_weights: Annotated[
        str, typer.Option(metavar="A,B,C", help="Of the three costs, from the worst to the best.")
    ] = "1,0.5,0.25",
    every: Annotated[
        str, typer.Option(help="Trade each day, week, month, quarter, year, or so many bars.")
    ] = "month",
    min_history: Annotated[
        int, typer.Option(help="Returns that an arm needs before it gets capital.")
    ] = 20,
    seed: options.Seed = 0,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Split capital over assets or strategies by return, downside and cost, learning as it goes."""
    from mofin.bandits import Allocator, AllocatorBacktest

    if out and out.resolve() in [Path(source).expanduser().resolve() for source in sources]:
        raise ValueError("--out names one of the sources. Choose another folder.")
    weights = [options.fraction(x.strip(), "--gini-weights") for x in gini_weights.split(",")]
    market, own_costs = _arms(sources, data)
    allocator = Allocator(
        method,
        weights=weights,
        feedback=feedback,
        step=step,
        own_costs=own_costs,
        every=options.period(every),
        min_history=min_history,
        seed=seed,
    )
    result = AllocatorBacktest.like(trading.backtest(market, allocator))
    arguments = {
        "sources": sources,
        "method": method,
        "feedback": feedback,
        "step": step,
        "seed": seed,
    }
    arguments |= {"gini_weights": gini_weights, "every": every, "min_history": min_history}
    arguments |= asdict(data) | asdict(trading)
    extras = {}
    if records := result.records:
        latest = records["mixture"].iloc[-1].rename_axis("arm").rename("share")
        extras = {"parts": records["parts"].reset_index(), "mixture": latest.reset_index()}
    finish_backtest("allocate", result, market, arguments, out, json, result.tables(), extras)


def _arms(sources: list[str], data: DataOptions) -> "tuple[Market, pd.DataFrame | None]":
    """The market of all the sources, and the own costs of any saved backtests among them."""
    from mofin.bandits import market_of

    folders = [x for x in sources if (Path(x).expanduser() / "backtest.json").is_file()]
    others = [x for x in sources if x not in folders]
    if not folders:
        return data.market(sources), None
    names = [Path(folder).resolve().name for folder in folders]
    names = names if len(set(names)) == len(names) else folders
    saved = dict(zip(names, map(mofin.Backtest.load, folders), strict=True))
    market, own_costs = market_of(saved, data.market(others) if others else None)
    if others:
        return market.between(data.start, data.end), own_costs
    for name, value in asdict(data).items():
        if name not in _FOR_BACKTESTS and value != getattr(DataOptions, name):
            raise ValueError(f"--{name.replace('_', '-')} means nothing to saved backtests.")
    settings = {name: getattr(data, name) for name in _FOR_BACKTESTS}
    is_given = data.risk_free != DataOptions.risk_free
    rate = options.fraction(data.risk_free, "--risk-free") if is_given else market.risk_free
    settings["risk_free"] = rate
    return mofin.load(market, **settings), own_costs
