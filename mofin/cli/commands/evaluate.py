"""`mofin evaluate`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mofin.cli.invocation import Invocation, command
from mofin.cli.options.agent import Features
from mofin.cli.options.choice import ChoiceOptions
from mofin.cli.options.common import Seed, Sources, option
from mofin.cli.options.data import DataOptions
from mofin.cli.options.saved_run import opened_run
from mofin.cli.output.backtests import report_backtest

if TYPE_CHECKING:
    from mofin.backtesting import Costs

_PANEL = "In place of the agent's own"


@command
def evaluate(
    agent: Annotated[Path, typer.Argument(metavar="AGENT", help="A folder from `mofin train`.")],
    sources: Sources,
    invocation: Invocation,
    data: DataOptions,
    choice: ChoiceOptions,
    commission_bps: Annotated[float | None, option(_PANEL, "BP", "On traded value.")] = None,
    slippage_bps: Annotated[float | None, option(_PANEL, "BP", "On traded value.")] = None,
    no_costs: Annotated[bool, option(_PANEL, None, "Charge nothing.", "--no-costs")] = False,
    delay: Annotated[int | None, option(_PANEL, "BARS", "From a decision to its trade.")] = None,
    capital: Annotated[float, typer.Option(help="The cash to start with.")] = 1e6,
    trade_from: Annotated[str | None, typer.Option(metavar="DATE", help="Start here.")] = None,
    features: Features = None,
    in_sample: Annotated[
        bool, typer.Option("--in-sample", help="Allow bars it learnt from.")
    ] = False,
    seed: Seed = 0,
) -> None:
    """Backtest a saved agent on bars that it has not seen, by default under the rules it knew."""
    out = invocation.out
    if out is not None and any((out / name).exists() for name in ("agent.json", "front.json")):
        raise ValueError(f"{out} holds a run, with its own page. Choose another folder for --out.")
    with opened_run(agent, choice, features, data) as run:
        config = run.agent.config
    costs = _changed_costs(config.costs, commission_bps, slippage_bps, no_costs)
    data = data.inheriting(run.data_settings)
    market = data.market(sources)
    result = run.evaluate(
        market,
        inherit_settings=False,
        costs=costs,
        delay=config.delay if delay is None else delay,
        capital=capital,
        start=trade_from,
        in_sample=in_sample,
    )
    report_backtest(replace(invocation, data=data, followed_run=agent), market, result)


def _changed_costs(
    costs: "Costs", commission_bps: float | None, slippage_bps: float | None, no_costs: bool
) -> "Costs":
    """The agent's own costs, with those that were given in their place."""
    if no_costs and (commission_bps or slippage_bps):
        raise ValueError("Give --no-costs or a cost, not both.")
    if commission_bps is not None:
        costs = replace(costs, commission_bps=commission_bps)
    if slippage_bps is not None:
        costs = replace(costs, slippage_bps=slippage_bps)
    return costs.none() if no_costs else costs
