"""`mofin allocate`."""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import mofin
from mofin.cli.invocation import Invocation, command
from mofin.cli.options.common import Seed, flag_of
from mofin.cli.options.data import DataOptions
from mofin.cli.options.parsing import parse_fraction, parse_period
from mofin.cli.options.trading import BacktestOptions
from mofin.cli.output.backtests import report_backtest

if TYPE_CHECKING:
    import pandas as pd

    from mofin.backtesting import Backtest
    from mofin.bandits import AllocatorBacktest
    from mofin.market import Market

# The data options that mean something when every source is a saved backtest.
_FOR_BACKTESTS = ("start", "end", "risk_free", "benchmark", "periods_per_year")


@command
def allocate(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE",
            help="Folders of saved backtests, tickers, files, a folder or sample:stocks.",
        ),
    ],
    invocation: Invocation,
    data: DataOptions,
    trading: BacktestOptions,
    method: Annotated[str, typer.Option(help="ogde, lp, contextual or ucb.")] = "ogde",
    feedback: Annotated[
        str, typer.Option(help="full sees every holding's result each day; bandit sees one.")
    ] = "full",
    step: Annotated[float, typer.Option(help="A factor on how fast ogde moves.")] = 1.0,
    gini_weights: Annotated[
        str, typer.Option(metavar="A,B,C", help="Of the three losses, from the worst to the best.")
    ] = "1,0.5,0.25",
    every: Annotated[
        str,
        typer.Option(
            metavar="PERIOD|DAYS",
            help="Trade each day, week, month, quarter or year, or after so many days.",
        ),
    ] = "month",
    min_history: Annotated[
        int | None,
        typer.Option(metavar="DAYS", help="The history needed to get capital; 20 if daily."),
    ] = None,
    seed: Seed = 0,
) -> None:
    """Split capital over assets or strategies by return, downside and cost, learning as it goes."""
    from mofin.bandits import DEFAULT_MIN_HISTORY, Allocator, AllocatorBacktest

    weights = [parse_fraction(text.strip(), "--gini-weights") for text in gini_weights.split(",")]
    market, own_costs = _arms(sources, data)
    allocator = Allocator(
        method,
        weights=weights,
        feedback=feedback,
        step=step,
        own_costs=own_costs,
        every=parse_period(every),
        min_history=DEFAULT_MIN_HISTORY if min_history is None else min_history,
        seed=seed,
    )
    result = AllocatorBacktest.like(trading.backtest(market, allocator))
    report_backtest(invocation, market, result, result.tables(), _json_tables(result))


def _arms(sources: list[str], data: DataOptions) -> "tuple[Market, pd.DataFrame | None]":
    """The market of all the sources, and the own costs of any saved backtests among them."""
    from mofin.bandits import market_of

    folders = [source for source in sources if _holds_a_backtest(source)]
    price_sources = [source for source in sources if source not in folders]
    if not folders:
        return data.market(sources), None
    backtests = _backtests_by_name(folders)
    if price_sources:
        market, own_costs = market_of(backtests, data.market(price_sources))
        return market.between(data.start, data.end), own_costs
    market, own_costs = market_of(backtests)
    return _with_data_options(market, data), own_costs


def _holds_a_backtest(source: str) -> bool:
    return (Path(source).expanduser() / "backtest.json").is_file()


def _backtests_by_name(folders: list[str]) -> "dict[str, Backtest]":
    """Each is named after its folder, or by its whole path if two folders share a name."""
    names = [Path(folder).resolve().name for folder in folders]
    if len(set(names)) < len(names):
        names = folders
    return dict(zip(names, map(mofin.Backtest.load, folders), strict=True))


def _with_data_options(market: "Market", data: DataOptions) -> "Market":
    """A market of saved backtests, under the few data options that apply to one."""
    given = data.given(field.name for field in fields(data))
    for name, value in given.items():
        if name not in _FOR_BACKTESTS:
            raise ValueError(f"{flag_of(name, value)} means nothing to saved backtests.")
    risk_free = market.risk_free
    if data.risk_free is not None:
        risk_free = parse_fraction(data.risk_free, "--risk-free")
    return mofin.load(
        market,
        start=data.start,
        end=data.end,
        risk_free=risk_free,
        benchmark=data.benchmark,
        periods_per_year=data.periods_per_year,
    )


def _json_tables(result: "AllocatorBacktest") -> "dict[str, pd.DataFrame]":
    """The three losses and the latest mixture, if the allocator ever had an arm to fund."""
    allocation = result.allocation
    if allocation is None:
        return {}
    latest = allocation.mixture.iloc[-1].rename_axis("arm").rename("share")
    return {"parts": allocation.parts.reset_index(), "mixture": latest.reset_index()}
