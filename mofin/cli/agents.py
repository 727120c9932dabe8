"""`mofin train` and `mofin evaluate`."""

import sys
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import mofin
from mofin.cli import options
from mofin.cli.finishing import finish_backtest, finish_front
from mofin.cli.learning import AgentOptions, Features
from mofin.cli.mandate import ChoiceOptions
from mofin.cli.options import option
from mofin.cli.sources import DataOptions
from mofin.cli.trading import TradingOptions
from mofin.core import limits

if TYPE_CHECKING:
    from mofin.market import Market
    from mofin.rl import Agent

_RUN, _CHANGES = "What to train", "In place of the agent's own"


@options.grouped
def train(
    sources: options.Sources,
    data: DataOptions,
    learning: AgentOptions,
    account: TradingOptions,
    holdout: Annotated[
        str,
        option(_RUN, "SHARE|DATE", "The last bars, which only judge it.", "--holdout", "--test"),
    ] = "0.2",
    seeds: Annotated[int, option(_RUN, "N", "Train several; validation picks among them.")] = 1,
    conditioned: Annotated[
        bool, option(_RUN, None, "One network for all preferences.", "--conditioned")
    ] = False,
    frontier: Annotated[
        bool, option(_RUN, None, "Agents for a range of preferences.", "--frontier")
    ] = False,
    points: Annotated[int | None, option(_RUN, "N", "Frontier: how many preferences.")] = None,
    choose: Annotated[str | None, option(_RUN, "RULE", "Frontier: as in mofin frontier.")] = None,
    limit: Annotated[
        list[str] | None, option(_RUN, "OBJECTIVE=WORST", "Frontier: choose within a limit.")
    ] = None,
    goal: Annotated[
        list[str] | None, option(_RUN, "OBJECTIVE=TARGET", "Frontier: choose by goals.")
    ] = None,
    retrain: Annotated[
        str | None, option(_RUN, "EVERY", "Walk forward, with a new agent every year, say.")
    ] = None,
    lookback: Annotated[int | None, option(_RUN, "BARS", "Retraining: 1,260 unless given.")] = None,
    seed: options.Seed = 0,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Train an agent, or a frontier of them, on the earlier bars, and test on the last ones."""
    from mofin.core import checks

    mofin.rl  # noqa: B018 - without the extra, say so before reading any data
    checks.whole_number("seeds", seeds, 1, limits.MAX_SEEDS)
    test = options.share_or_date(holdout)
    if isinstance(test, float):
        checks.positive("--holdout", test, 0.9)
    if not frontier and (points is not None or choose or limit or goal):
        raise ValueError("--points, --choose, --limit and --goal need --frontier.")
    if frontier and account.capital != TradingOptions.capital:
        raise ValueError("A frontier of agents is scored on returns, so it takes no --capital.")
    if retrain and (frontier or conditioned or seeds > 1 or test != 0.2):
        raise ValueError("--retrain takes no --frontier, --conditioned, --seeds or --holdout.")
    if not retrain and (account.trade_from or lookback is not None):
        raise ValueError(
            "--trade-from and --lookback need --retrain. One agent is tested on its --holdout."
        )
    arguments = {"sources": sources, "seed": seed, "seeds": seeds, "test": test, "points": points}
    arguments |= {"conditioned": conditioned, "frontier": frontier, "choose": choose}
    arguments |= {"limit": limit, "goal": goal, "retrain": retrain, "lookback": lookback}
    arguments |= asdict(learning) | asdict(data) | asdict(account)
    settings = learning.arguments(data.date_format)
    settings |= {"costs": account.costs(), "delay": account.delay, "seed": seed}
    settings |= {"conditioned": True} if conditioned else {}
    market = data.market(sources)
    if retrain:
        settings["every"] = options.period(retrain)
        settings |= {} if lookback is None else {"lookback": lookback}
        result = account.backtest(market, mofin.rl.Retrain(**settings))
        finish_backtest("train", result, market, arguments, out, json)
    elif frontier:
        settings.pop("preference", None)  # it chooses from the front
        settings |= {"test": test, "points": points, "seeds": seeds, "n_jobs": account.jobs}
        choice = ChoiceOptions(choose, limit, learning.prefer, goal)
        _frontier(market, settings, choice, arguments, out, json)
    else:
        _one_agent(market, settings | {"test": test}, account, arguments, out, json)


def _frontier(
    market: "Market",
    settings: dict[str, Any],
    choice: ChoiceOptions,
    arguments: dict[str, Any],
    out: Path | None,
    json: bool,
) -> None:
    from mofin.pareto import Choice
    from mofin.rl import axes_for, objectives_for
    from mofin.workflows import static_portfolios

    axes = axes_for(objectives_for(settings.get("method", "direct"), settings["objectives"]))
    names = [axis.name for axis in axes]
    rule, static = (
        Choice(axes, **choice.among_agents(names)).rule,
        partial(static_portfolios, names),
    )
    front = mofin.rl.frontier(market, portfolios=static, progress=sys.stderr.isatty(), **settings)
    finish_front("train", front, choice, rule, market, arguments, out, json)


def _one_agent(
    market: "Market",
    settings: dict[str, Any],
    account: TradingOptions,
    arguments: dict[str, Any],
    out: Path | None,
    json: bool,
) -> None:
    from mofin.core import parallel_map
    from mofin.rl import best_of_seeds, seeds_table

    seeds = range(settings["seed"], settings["seed"] + arguments["seeds"])
    in_turn, agents = (account.jobs == 1 and not account.cluster) or len(seeds) == 1, []
    # An agent that is already there stays whole until its successor is ready.
    checkpoint = out / "checkpoint" if out and (out / "agent.json").exists() else out

    def trained(seed: int) -> "Agent":
        own: dict[str, Any] = {
            "seed": seed,
            "checkpoint": checkpoint if seed == seeds[0] and not account.cluster else None,
            "progress": in_turn and sys.stderr.isatty(),
        }
        return mofin.rl.train(market, **settings | own)

    if in_turn:
        try:
            for seed in seeds:
                agents.append(trained(seed))
                if agents[-1].settings.get("interrupted"):
                    break
        except KeyboardInterrupt:
            if not agents:
                raise
    else:
        agents = parallel_map(trained, seeds, len(seeds), account.jobs)
    results = [account.backtest(market.select(agent.tickers), agent) for agent in agents]
    agent, result = best_of_seeds(agents, results)
    if out is not None:
        agent.save(out)
    spread = {"seeds": result.records["seeds"]} if "seeds" in result.records else {}
    tables = [seeds_table(table) for table in spread.values()]
    finish_backtest("train", result, market, arguments, out, json, tables, spread)


@options.grouped
def evaluate(
    agent: Annotated[Path, typer.Argument(metavar="AGENT", help="A folder from `mofin train`.")],
    sources: options.Sources,
    data: DataOptions,
    choice: ChoiceOptions,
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

    if out is not None and any((out / x).exists() for x in ("agent.json", "front.json")):
        raise ValueError(f"{out} holds a run, with its own page. Choose another folder for --out.")
    saved = SavedStrategy.of_agent(agent, choice, features, data.date_format)
    loaded, data = saved.arguments["strategy"], saved.data_options(data)
    given = {"commission_bps": commission_bps, "slippage_bps": slippage_bps}
    if no_costs and (commission_bps or slippage_bps):
        raise ValueError("Give --no-costs or a cost, not both.")
    costs = replace(
        saved.arguments["costs"], **{name: x for name, x in given.items() if x is not None}
    )
    rules: dict[str, Any] = {"costs": costs.none() if no_costs else costs, "capital": capital}
    rules |= {"delay": loaded.task.delay if delay is None else delay, "in_sample": in_sample}
    market = data.market(sources)
    result = loaded.test(market, start=trade_from, **rules)
    arguments = {"agent": agent, "sources": sources, "features": features, "seed": seed}
    arguments |= rules | {"trade_from": trade_from} | asdict(data) | asdict(choice)
    finish_backtest("evaluate", result, market, arguments, out, json)
