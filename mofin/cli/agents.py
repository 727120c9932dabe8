"""`mofin train` and `mofin evaluate`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import mofin
from mofin.cli import options, output
from mofin.cli.backtest import finish_backtest
from mofin.cli.options import option
from mofin.cli.sources import DataOptions
from mofin.cli.trading import TradingOptions

if TYPE_CHECKING:
    import pandas as pd

    from mofin.backtesting import Backtest
    from mofin.rl import Agent

_AGENT = "Agent"
Features = Annotated[Path | None, option(_AGENT, "FILE", "Your own columns, by date.")]


@options.grouped
def train(
    sources: options.Sources,
    data: DataOptions,
    account: TradingOptions,
    objectives: Annotated[
        str, option(_AGENT, "A,B", "Rewards, joined by commas.")
    ] = "log_return,variance",
    balance: Annotated[str, option(_AGENT, "NAME", "A gradient balancer.")] = "cagrad",
    prefer: Annotated[
        list[str] | None, option(_AGENT, "OBJECTIVE=SHARE", "Such as log_return=1,variance=3.")
    ] = None,
    anchored: Annotated[
        bool, option(_AGENT, None, "Follow the preference, not only the balancer.")
    ] = True,
    short: Annotated[bool, option(_AGENT, None, "Allow short positions.", "--short")] = False,
    discrete: Annotated[
        bool, option(_AGENT, None, "One asset: all or nothing.", "--discrete")
    ] = False,
    flat_at_close: Annotated[
        bool, option(_AGENT, None, "Hold nothing overnight.", "--flat-at-close")
    ] = False,
    window: Annotated[int, option(_AGENT, "BARS", "How many past returns it sees.")] = 10,
    features: Features = None,
    validation: Annotated[float, option(_AGENT, "SHARE", "Bars that pick the best agent.")] = 0.2,
    test: Annotated[float, option(_AGENT, "SHARE", "The last bars, which only judge it.")] = 0.2,
    steps: Annotated[int, option(_AGENT, "N", "The most steps to learn from.")] = 500_000,
    seeds: Annotated[
        int, option(_AGENT, "N", "Train several, and keep the best on validation.")
    ] = 1,
    seed: options.Seed = 0,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Train an agent on the earlier bars, and test it on the last ones."""
    from mofin.core import checks
    from mofin.core.parallel import parallel_map
    from mofin.rl.results import best_of_seeds, seeds_table

    checks.whole_number("seeds", seeds, 1, 100)
    checks.positive("test", test, 0.9)
    shares = {
        name: options.fraction(x, "--prefer")
        for name, x in options.assignments(prefer, "--prefer").items()
    }
    settings: dict[str, Any] = {
        "objectives": objectives,
        "balance": balance,
        "preference": shares or None,
    }
    settings |= {"anchored": anchored, "short": short, "discrete": discrete, "window": window}
    settings |= {
        "flat_at_close": flat_at_close,
        "validation": validation,
        "test": test,
        "steps": steps,
    }
    own: dict[str, Any] = {
        "costs": account.costs(),
        "delay": account.delay,
        "features": _read(features, data),
    }
    with output.working("Reading prices"):
        market = data.market(sources)
    in_turn, agents = account.jobs == 1 or seeds == 1, []

    def trained(number: int) -> "Agent":
        saving: dict[str, Any] = {
            "checkpoint": out if number == seed else None,
            "progress": in_turn and sys.stderr.isatty(),
        }
        return mofin.rl.train(market, seed=number, **settings | own | saving)

    if in_turn:
        for number in range(seed, seed + seeds):
            agents.append(trained(number))
            if agents[-1].settings.get("interrupted"):
                break
    else:
        agents = parallel_map(trained, range(seed, seed + seeds), seeds, account.jobs)
    results = [account.backtest(market.select(agent.tickers), agent) for agent in agents]
    agent, result = best_of_seeds(agents, results)
    if out is not None:
        agent.save(out)
    arguments = {"sources": sources, "seed": seed, "seeds": seeds, "features": features}
    arguments |= settings | asdict(data) | asdict(account)
    spread = {"seeds": result.records["seeds"]} if "seeds" in result.records else {}
    tables = [seeds_table(table) for table in spread.values()]
    finish_backtest("train", result, market, arguments, out, json, tables, spread)


@options.grouped
def evaluate(
    agent: Annotated[Path, typer.Argument(metavar="AGENT", help="A folder from `mofin train`.")],
    sources: options.Sources,
    data: DataOptions,
    account: TradingOptions,
    features: Features = None,
    in_sample: Annotated[
        bool, typer.Option("--in-sample", help="Allow bars that it learnt from.")
    ] = False,
    seed: options.Seed = 0,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Backtest a saved agent on bars that it has not seen, by default under the rules it knew."""
    loaded = mofin.rl.Agent.load(agent)
    if (columns := _read(features, data)) is not None:
        loaded = loaded.with_features(columns)
    with output.working("Reading prices"):
        market = data.market(sources)
    rules: dict[str, Any] = {
        "capital": account.capital,
        "start": account.trade_from,
        "in_sample": in_sample,
    }
    rules |= {"costs": account.costs()} if account.costs() != TradingOptions().costs() else {}
    rules |= {"delay": account.delay} if account.delay != TradingOptions.delay else {}
    result: Backtest = loaded.test(market, **rules)
    arguments = {"agent": agent, "sources": sources, "features": features, "in_sample": in_sample}
    arguments |= {"seed": seed} | asdict(data) | asdict(account)
    finish_backtest("evaluate", result, market, arguments, out, json)


def _read(features: Path | None, data: DataOptions) -> "pd.DataFrame | None":
    from mofin.market.lists import read_by_date

    return None if features is None else read_by_date(features, data.date_format)
