"""`mofin train`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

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


@dataclass(frozen=True)
class _Setup:
    """What every kind of training is given."""

    invocation: Invocation
    market: "Market"
    agent: AgentOptions
    trading: TradingOptions
    date_format: str | None
    seed: int


@command
def train(
    sources: Sources,
    invocation: Invocation,
    data: DataOptions,
    agent: AgentOptions,
    trading: TradingOptions,
    holdout: Annotated[
        str,
        option(_PANEL, "SHARE|DATE", "The last dates, which only judge it.", "--holdout", "--test"),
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
        int | None, option(_PANEL, "DAYS", "Retraining: the history; 1,260 if daily.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Train an agent, or a frontier of them, on the earlier dates, and test on the last ones."""
    from mofin.core import checks

    extras.require("rl", "mofin.rl")  # before any data is read
    checks.whole_number("seeds", seeds, 1, limits.MAX_SEEDS)
    test = parse_holdout(holdout)
    if isinstance(test, float):
        checks.positive("--holdout", test, _LARGEST_HOLDOUT)
    if not frontier and (points is not None or choose or limit or goal):
        raise ValueError("--points, --choose, --limit and --goal need --frontier.")
    if frontier and trading.capital != TradingOptions.capital and not trading.costs().has_impact:
        raise ValueError(
            "A frontier of agents is scored on returns, so it takes no --capital without --impact."
        )
    if retrain and (frontier or conditioned or seeds > 1 or test != _USUAL_HOLDOUT):
        raise ValueError("--retrain takes no --frontier, --conditioned, --seeds or --holdout.")
    if not retrain and (trading.trade_from or lookback is not None):
        raise ValueError(
            "--trade-from and --lookback need --retrain. One agent is tested on its --holdout."
        )

    setup = _Setup(invocation, data.market(sources), agent, trading, data.date_format, seed)
    if retrain:
        _retrain(setup, parse_period(retrain), lookback)
    elif frontier:
        choice = ChoiceOptions(choose=choose, limit=limit, prefer=agent.prefer, goal=goal)
        _train_frontier(setup, choice, test, seeds, points, conditioned)
    else:
        _train_agent(setup, test, seeds, conditioned)


def _retrain(setup: _Setup, every: str | int, lookback: int | None) -> None:
    from mofin.rl import DEFAULT_LOOKBACK, Retrain, finishing

    strategy = Retrain(
        every=every,
        lookback=DEFAULT_LOOKBACK if lookback is None else lookback,
        costs=setup.trading.costs(),
        delay=setup.trading.delay,
        seed=setup.seed,
        **setup.agent.keywords(setup.date_format),
    )
    result = setup.trading.backtest(setup.market, strategy)
    with finishing():
        report_backtest(setup.invocation, setup.market, result)


def _train_frontier(
    setup: _Setup,
    choice: ChoiceOptions,
    test: float | str,
    seeds: int,
    points: int | None,
    conditioned: bool,
) -> None:
    from mofin.pareto import AGENT
    from mofin.rl import axes_for, finishing, objectives_for
    from mofin.workflows import agent_frontier

    method = setup.agent.method or "direct"
    agent = replace(setup.agent, method=method, prefer=None)  # --prefer chooses from the front
    # A mistake in the choice is reported before the long training.
    row_choice = choice.row_choice()
    rule = row_choice.rule_on(axes_for(objectives_for(method, agent.objectives)), AGENT)
    front = agent_frontier(
        setup.market,
        conditioned=conditioned or None,
        points=points,
        costs=setup.trading.costs(),
        capital=setup.trading.capital,
        delay=setup.trading.delay,
        test=test,
        seeds=seeds,
        seed=setup.seed,
        n_jobs=setup.trading.jobs,
        progress=shows_progress(),
        **agent.keywords(setup.date_format),
    )
    with finishing():
        report_front(setup.invocation, setup.market, front, row_choice, rule)


def _train_agent(setup: _Setup, test: float | str, seeds: int, conditioned: bool) -> None:
    from mofin.rl import finishing, inputs_table, seeds_table
    from mofin.workflows import train_best_of_seeds

    best = train_best_of_seeds(
        setup.market,
        conditioned=conditioned,
        costs=setup.trading.costs(),
        delay=setup.trading.delay,
        capital=setup.trading.capital,
        test=test,
        seeds=seeds,
        seed=setup.seed,
        checkpoint=setup.invocation.out,
        n_jobs=setup.trading.jobs,
        progress=shows_progress(),
        **setup.agent.keywords(setup.date_format),
    )
    with finishing():
        tables = []
        json_tables = {}
        if best.agent.config.network.is_shared and len(best.agent.inputs):
            tables.append(inputs_table(best.agent.inputs, best.result.periods_per_year))
            json_tables["inputs"] = best.agent.inputs
        if best.seeds is not None:
            tables.append(seeds_table(best.seeds, best.result.periods_per_year))
            json_tables["seeds"] = best.seeds
        report_backtest(
            setup.invocation, setup.market, best.result, tables, json_tables, agent=best.agent
        )
