"""`mofin train` and `mofin evaluate`."""

import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import mofin
from mofin.cli import options
from mofin.cli.backtest import finish_backtest
from mofin.cli.options import option
from mofin.cli.sources import DataOptions
from mofin.cli.trading import TradingOptions

if TYPE_CHECKING:
    from mofin.rl import Agent

_AGENT, _CHANGES = "Agent", "In place of the agent's own"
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
    from mofin.market.lists import read_by_date
    from mofin.rl.results import best_of_seeds, seeds_table

    checks.whole_number("seeds", seeds, 1, 100)
    checks.positive("test", test, 0.9)
    if account.trade_from:
        raise ValueError(
            "An agent is tested on the --test bars. `mofin evaluate` takes --trade-from."
        )
    shares = options.named_fractions(prefer, "--prefer")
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
        "features": features and read_by_date(features, data.date_format),
    }
    market = data.market(sources)
    in_turn, agents = account.jobs == 1 or seeds == 1, []

    # An agent that is already there stays whole until its successor is ready.
    checkpoint = out / "checkpoint" if out and (out / "agent.json").exists() else out

    def trained(number: int) -> "Agent":
        saving: dict[str, Any] = {
            "checkpoint": checkpoint if number == seed else None,
            "progress": in_turn and sys.stderr.isatty(),
        }
        return mofin.rl.train(market, seed=number, **settings | own | saving)

    if in_turn:
        try:
            for number in range(seed, seed + seeds):
                agents.append(trained(number))
                if agents[-1].settings.get("interrupted"):
                    break
        except KeyboardInterrupt:
            if not agents:
                raise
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
    commission_bps: Annotated[float | None, option(_CHANGES, "BP", "On traded value.")] = None,
    slippage_bps: Annotated[float | None, option(_CHANGES, "BP", "On traded value.")] = None,
    no_costs: Annotated[bool, option(_CHANGES, None, "Charge nothing.", "--no-costs")] = False,
    delay: Annotated[int | None, option(_CHANGES, "BARS", "From a decision to its trade.")] = None,
    capital: Annotated[float, typer.Option(help="The cash to start with.")] = 1e6,
    trade_from: Annotated[str | None, typer.Option(metavar="DATE", help="Start here.")] = None,
    features: Features = None,
    in_sample: Annotated[
        bool, typer.Option("--in-sample", help="Allow bars it learnt from.")
    ] = False,
    seed: options.Seed = 0,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Backtest a saved agent on bars that it has not seen, by default under the rules it knew."""
    from mofin.cli.recipes import SavedStrategy

    if out is not None and (out / "agent.json").exists():
        raise ValueError(
            f"{out} holds an agent, with its own page. Choose another folder for --out."
        )
    saved = SavedStrategy.of_agent(agent, features, data.date_format)
    loaded, data = saved.arguments["strategy"], saved.data_options(data)
    given = {"commission_bps": commission_bps, "slippage_bps": slippage_bps}
    costs = replace(
        saved.arguments["costs"], **{name: x for name, x in given.items() if x is not None}
    )
    rules: dict[str, Any] = {"costs": costs.none() if no_costs else costs, "capital": capital}
    rules |= {"delay": loaded.task.delay if delay is None else delay, "in_sample": in_sample}
    market = data.market(sources)
    result = loaded.test(market, start=trade_from, **rules)
    arguments = {"agent": agent, "sources": sources, "features": features, "seed": seed}
    arguments |= rules | {"trade_from": trade_from} | asdict(data)
    finish_backtest("evaluate", result, market, arguments, out, json)
