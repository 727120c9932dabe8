"""`mofin train`."""

from typing import TYPE_CHECKING, Annotated, Any

import mofin
from mofin.cli.invocation import Invocation, command
from mofin.cli.options.agent import AgentOptions
from mofin.cli.options.choice import ChoiceOptions
from mofin.cli.options.common import Seed, Sources, option
from mofin.cli.options.data import DataOptions
from mofin.cli.options.parsing import parse_holdout, parse_period
from mofin.cli.options.trading import TradingOptions
from mofin.cli.output.backtests import report_backtest
from mofin.cli.output.fronts import report_front
from mofin.cli.output.terminal import shows_progress
from mofin.core import extras, limits

if TYPE_CHECKING:
    from mofin.market import Market

_PANEL = "What to train"
_USUAL_HOLDOUT = 0.2
_LARGEST_HOLDOUT = 0.9


@command
def train(
    sources: Sources,
    invocation: Invocation,
    data: DataOptions,
    agent: AgentOptions,
    trading: TradingOptions,
    holdout: Annotated[
        str,
        option(_PANEL, "SHARE|DATE", "The last bars, which only judge it.", "--holdout", "--test"),
    ] = str(_USUAL_HOLDOUT),
    seeds: Annotated[int, option(_PANEL, "N", "Train several; validation picks among them.")] = 1,
    conditioned: Annotated[
        bool, option(_PANEL, None, "One network for all preferences.", "--conditioned")
    ] = False,
    frontier: Annotated[
        bool, option(_PANEL, None, "Agents for a range of preferences.", "--frontier")
    ] = False,
    points: Annotated[int | None, option(_PANEL, "N", "Frontier: how many preferences.")] = None,
    choose: Annotated[str | None, option(_PANEL, "RULE", "Frontier: as in mofin frontier.")] = None,
    limit: Annotated[
        list[str] | None, option(_PANEL, "OBJECTIVE=WORST", "Frontier: choose within a limit.")
    ] = None,
    goal: Annotated[
        list[str] | None, option(_PANEL, "OBJECTIVE=TARGET", "Frontier: choose by goals.")
    ] = None,
    retrain: Annotated[
        str | None, option(_PANEL, "EVERY", "Walk forward, with a new agent every year, say.")
    ] = None,
    lookback: Annotated[
        int | None, option(_PANEL, "BARS", "Retraining: 1,260 unless given.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Train an agent, or a frontier of them, on the earlier bars, and test on the last ones."""
    from mofin.core import checks

    extras.require("rl", "mofin.rl")  # before any data is read
    checks.whole_number("seeds", seeds, 1, limits.MAX_SEEDS)
    test = parse_holdout(holdout)
    if isinstance(test, float):
        checks.positive("--holdout", test, _LARGEST_HOLDOUT)
    if not frontier and (points is not None or choose or limit or goal):
        raise ValueError("--points, --choose, --limit and --goal need --frontier.")
    if frontier and trading.capital != TradingOptions.capital:
        raise ValueError("A frontier of agents is scored on returns, so it takes no --capital.")
    if retrain and (frontier or conditioned or seeds > 1 or test != _USUAL_HOLDOUT):
        raise ValueError("--retrain takes no --frontier, --conditioned, --seeds or --holdout.")
    if not retrain and (trading.trade_from or lookback is not None):
        raise ValueError(
            "--trade-from and --lookback need --retrain. One agent is tested on its --holdout."
        )

    keywords = agent.keywords(data.date_format)
    keywords |= {"costs": trading.costs(), "delay": trading.delay, "seed": seed}
    if conditioned:
        keywords["conditioned"] = True
    if lookback is not None:
        keywords["lookback"] = lookback
    market = data.market(sources)
    if retrain:
        strategy = mofin.rl.Retrain(every=parse_period(retrain), **keywords)
        report_backtest(invocation, market, trading.backtest(market, strategy))
        return
    keywords |= {"test": test, "seeds": seeds, "n_jobs": trading.jobs, "progress": shows_progress()}
    if frontier:
        keywords.pop("preference", None)  # it chooses from the front
        choice = ChoiceOptions(choose=choose, limit=limit, prefer=agent.prefer, goal=goal)
        _train_frontier(invocation, market, choice, points=points, **keywords)
    else:
        _train_agent(invocation, market, capital=trading.capital, **keywords)


def _train_frontier(
    invocation: Invocation,
    market: "Market",
    choice: ChoiceOptions,
    objectives: str,
    method: str = "direct",
    **keywords: Any,
) -> None:
    from mofin.rl import axes_for, objectives_for
    from mofin.workflows import agent_frontier

    # A mistake in the choice is reported before the long training.
    axes = axes_for(objectives_for(method, objectives))
    row_choice = choice.row_choice().among_agents([axis.name for axis in axes])
    rule = row_choice.rule_on(axes)
    front = agent_frontier(market, objectives, method=method, **keywords)
    report_front(invocation, market, front, row_choice, rule)


def _train_agent(invocation: Invocation, market: "Market", **keywords: Any) -> None:
    from mofin.rl import seeds_table
    from mofin.workflows import train_best_of_seeds

    best = train_best_of_seeds(market, folder=invocation.out, **keywords)
    tables = []
    json_tables = {}
    if best.seeds is not None:
        tables.append(seeds_table(best.seeds))
        json_tables["seeds"] = best.seeds
    report_backtest(invocation, market, best.result, tables, json_tables, agent=best.agent)
